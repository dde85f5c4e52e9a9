"""Lists the clients: how each is started, on which devices, and which kernels it must launch."""

import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
OPENCL_1_2 = ("0x0412", "0x1616")
NEO = ("0x1912@neo", "0x9a49")
#: Arc A770, Meteor Lake, Lunar Lake and Arc B580.
LATER = ("0x56a0", "0x7d55", "0x64a0", "0xe20b")
#: darktable falls back to the CPU module by module, so a late kernel of each module is named.
DARKTABLE_KERNELS = (
    "ppg_demosaic_redblue",
    "color_smoothing",
    "rcd_write_output",
    "write_blended_dual",
    "vng_interpolate",
    "markesteijn_final",
    "sharpen_mix",
    "basecurve_lut",
    "colorbalancergb",
    "graduatedndp",
    "channelmixerrgb_RGB",
    "colorzones_v3",
    "denoiseprofile_backtransform_Y0U0V0",
    "eaw_synthesize",
    "flip",
    "hazeremoval_dehaze",
    "laplacian_assemble",
    "filmic",
    "monochrome",
    "splittoning",
    "colorchecker",
    "colorbalance_cdl",
)


@dataclass(frozen=True)
class Client:
    """A program to run, the devices to run it on, and the kernels that it must launch."""

    name: str
    command: list[str]
    devices: tuple[str, ...]
    #: Each of these regular expressions must match the name of a launched kernel.
    kernels: tuple[str, ...] = (".*",)
    #: Each of these must match the name of a launched kernel that uses sub-groups.
    sub_group_kernels: tuple[str, ...] = ()
    #: This text in the output means failure, for a program that always exits with status 0.
    failure_text: str | None = None


def script(name: str, *args: str, python: str = sys.executable) -> list[str]:
    return [python, str(HERE / f"check_{name}.py"), *args]


def sycl_clients(folder: Path) -> list[Client]:
    """Return the clients that reach the driver through a SYCL runtime, as SPIR-V."""
    python = str(folder / "venv/bin/python")
    pytest = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "sampling", "--pyargs"]
    return [
        Client(
            "sycl-features",
            [str(folder / "features")],
            (*NEO, *LATER),
            (".*Buffers.*", ".*Images.*"),
            sub_group_kernels=(".*SubGroups.*",),
        ),
        Client(
            "sycl-applications",
            [str(folder / "applications")],
            NEO,
            (".*Clusters.*", ".*Heat.*", ".*Options.*", ".*Solver.*", ".*radix_sort.*"),
        ),
        Client("dpnp", script("dpnp", python=python), (*NEO, "0xe20b"), (".*dpnp.*", ".*gemm.*")),
        # The test that is left out needs Cython and a SYCL compiler.
        Client(
            "dpctl-suite",
            [*pytest, "dpctl", "--at-least=1547", "-k", "not test_cython_api"],
            ("0x1912@neo",),
        ),
        Client("dpnp-suite", [*pytest, "dpnp", "--every=12", "--at-least=5000"], ("0x1912@neo",)),
    ]


def clients(work: Path) -> list[Client]:
    pytest = [
        sys.executable,
        "-m",
        "pytest",
        "-v",
        "--capture=no",
        "--durations=10",
        "-p",
        "no:cacheprovider",
        "-p",
        "pyopencl_excuses",
    ]
    both_families = ("0x1616", "0x1912@neo")
    convolution = ("convolution_gpu.*",)
    return [
        # clpeak sizes its work by the device, and takes many minutes on one of full size.
        Client(
            "clpeak",
            ["clpeak"],
            ("0x1912@neo,eus=2,mem=256M",),
            ("global_bandwidth.*", "compute_sp.*"),
            failure_text="Tests skipped",
        ),
        Client(
            "pyopencl",
            script("pyopencl"),
            ("0x0166", *OPENCL_1_2, "0x1912", *LATER),
            ("reduce_kernel.*", "scan.*"),
        ),
        Client(
            "pyopencl-suite", [*pytest, str(work / "pyopencl-tests")], (*OPENCL_1_2, "0x1912@neo")
        ),
        *(
            Client(
                f"clblast-{routine}",
                [f"clblast_test_x{routine}", "-q"],
                OPENCL_1_2,
                (f"X{routine}.*",),
            )
            for routine in ("axpy", "dot", "gemv", "gemm")
        ),
        Client("clblast-later", ["clblast_test_xgemm", "-q"], LATER, ("Xgemm.*",)),
        Client(
            "clblast-shuffle",
            script("clblast"),
            ("0x1616", "0x1912@neo"),
            sub_group_kernels=("Xgemm",),
        ),
        Client("matrices", script("matrices"), ("0x56a0", "0xe20b"), sub_group_kernels=("gemm",)),
        Client("clfft", script("clfft"), OPENCL_1_2, ("fft_fwd", "fft_back")),
        Client(
            "ffmpeg",
            script("ffmpeg"),
            OPENCL_1_2,
            (
                "avgblur_horiz",
                "sobel_global",
                "erosion_global",
                "transpose",
                "unsharp_local",
                "unsharp_global",
            ),
        ),
        Client("tinygrad", script("tinygrad"), OPENCL_1_2, ("r_.*", "E_.*")),
        Client(
            "opencv-umat",
            script("opencv", "umat"),
            OPENCL_1_2,
            ("RGB2Gray", "resize.*", "warpAffine", "calculate_histogram", "medianFilter.*"),
        ),
        Client(
            "opencv-gemm",
            script("opencv", "gemm"),
            ("0x1616", "0x1912@neo"),
            sub_group_kernels=("intelblas_gemm.*",),
        ),
        Client(
            "opencv-dnn",
            script("opencv", "dnn"),
            ("0x1616", "0x1912@neo"),
            sub_group_kernels=("IDLF.*|U_GEMM_LIKE.*",),
        ),
        Client(
            "openvino",
            script("openvino", "small"),
            (*NEO, "0x4905", "0x7d55"),
            sub_group_kernels=convolution,
        ),
        # On a chip with matrix units, OpenVINO leaves convolutions to oneDNN.
        Client(
            "openvino-onednn",
            script("openvino", "small"),
            ("0x56a0", "0x64a0", "0xe20b"),
            ("ref_convolution.*",),
        ),
        Client(
            "openvino-resnet",
            script("openvino", "resnet"),
            ("0x9a49",),
            sub_group_kernels=convolution,
        ),
        Client(
            "openvino-int8",
            script("openvino", "int8"),
            ("0x9a49",),
            sub_group_kernels=("convolution_gpu.*imad.*",),
        ),
        Client("openvino-lstm", script("openvino", "lstm"), ("0x9a49",), (".*rnn.*",)),
        Client(
            "openmm",
            script("openmm"),
            ("0x0412", "0x1912", "0x5a84@neo"),
            (
                "computeBondedForces",
                "findBlocksWithInteractions",
                "computeNonbonded",
                "gridSpreadCharge",
            ),
        ),
        Client(
            "luxcore",
            script("luxcore"),
            ("0x9a49",),
            ("AdvancePaths_MK_.*", "Accelerator_Intersect_RayBuffer"),
        ),
        Client(
            "hashcat",
            script("hashcat", str(work / "hashcat")),
            ("0x1912@neo",),
            ("m00000_.*", "m01400_.*", "m01800_loop", "m03200_loop", "m22000_loop"),
        ),
        Client(
            "lightgbm",
            script("lightgbm"),
            ("0x9a49",),
            ("histogram16", "histogram64", "histogram256"),
        ),
        Client(
            "darktable",
            script("darktable"),
            both_families,
            DARKTABLE_KERNELS,
            failure_text="falling back to cpu",
        ),
        Client(
            "pyfai",
            script("pyfai"),
            both_families,
            (
                "histogram_2d_preproc",
                "csr_integrate4",
                "lut_integrate4",
                "csr_sigma_clip4",
                "csr_medfilt",
            ),
        ),
        Client(
            "sasmodels",
            script("sasmodels"),
            both_families,
            ("pringle_Iq", "core_shell_parallelepiped_Iqxy"),
        ),
        Client("xtrack", script("xtrack"), ("0x1912@neo",), ("track_line",)),
        Client("bempp", script("bempp"), both_families, ("kernel_function",)),
        *sycl_clients(work / "sycl"),
    ]

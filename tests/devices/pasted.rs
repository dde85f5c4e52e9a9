//! Tests `softgen import` on the output of other tools than the whole `clinfo`.

use crate::common::fresh_folder;
use crate::import::{Imported, import};
use crate::{refusal, softgen};
use serde_json::{Value, json};

const AMD_CLINFO: &str = include_str!("samples/amd-clinfo.txt");
const SYCL_LS: &str = include_str!("samples/sycl-ls.txt");

#[test]
fn each_tool_gives_its_chip_and_its_values() {
    let folder = fresh_folder("import-tools");
    let cases = [
        (
            AMD_CLINFO,
            &["--index", "1"][..],
            "0x5912@neo",
            json!({
                "MAX_COMPUTE_UNITS": 23, "MAX_WORK_ITEM_SIZES": [256, 128, 64], "LOCAL_MEM_TYPE": 1,
                "MAX_CLOCK_FREQUENCY": 1050, "GLOBAL_MEM_SIZE": 3_000_000_000u64, "VENDOR_ID": 0x8086,
            }),
        ),
        (
            include_str!("samples/darktable.txt"),
            &[],
            "0x56a5@neo-26.31",
            json!({
                "GLOBAL_MEM_SIZE": 5800u64 << 20, "MAX_MEM_ALLOC_SIZE": 4_294_959_104u64,
                "IMAGE2D_MAX_HEIGHT": 8192, "MAX_WORK_ITEM_SIZES": [1024, 1024, 512],
                "HOST_UNIFIED_MEMORY": false,
            }),
        ),
        (
            include_str!("samples/hashcat.txt"),
            &[],
            "0x46a6@neo-22.43",
            json!({
                "MAX_COMPUTE_UNITS": 80, "GLOBAL_MEM_SIZE": 6000u64 << 20, "VENDOR_ID": null,
                "MAX_MEM_ALLOC_SIZE": 3000u64 << 20, "LOCAL_MEM_SIZE": 65536,
            }),
        ),
        // Three families have this name, and the sizes of sub-groups tell them apart.
        (
            SYCL_LS,
            &[],
            "0x64a0@neo-26.31",
            json!({ "SUB_GROUP_SIZES_INTEL": [16, 32], "TYPE": 4 }),
        ),
    ];
    for (report, options, base, values) in cases {
        let Imported { profile, notes, .. } = import(&folder, report, options);
        assert_eq!(profile["based_on"], base, "{notes}");
        assert!(!notes.contains("ignored"), "{notes}");
        for (name, value) in values.as_object().unwrap() {
            let found = &profile["device"][format!("CL_DEVICE_{name}")];
            assert_eq!(found, value, "{name} of {base}");
        }
        let quoted: String = report.lines().map(|line| format!("> {line}\r\n")).collect();
        let in_a_mail = format!("Note: it fails here\r\n```\r\n{quoted}```\r\nName: A. User\r\n");
        assert_eq!(import(&folder, in_a_mail, options).profile, profile);
    }
    let intel = import(&folder, AMD_CLINFO, &["--index", "1"]).profile;
    let extensions = json!(["cl_khr_fp16", "cl_khr_fp64", "cl_intel_subgroups"]);
    assert_eq!(intel["extensions"], extensions);
    assert_eq!(intel["platform"]["CL_PLATFORM_VERSION"], "OpenCL 2.1");
}

#[test]
fn a_few_lines_identify_a_chip_or_say_that_it_is_a_guess() {
    const LIST: &str =
        "Platform #0: Intel(R) OpenCL Graphics\n `-- Device #0: Intel(R) Iris(R) Xe Graphics\n";
    const LSPCI: &str = "\
        00:00.0 Host bridge [0600]: Intel Corporation Device [8086:4621] (rev 02)\n\
        00:02.0 VGA compatible controller [0300]: Intel Corporation Example [8086:46a8] (rev 0c)\n\
        01:00.0 3D controller [0302]: NVIDIA Corporation Example [10de:25a2] (rev a1)\n";
    let folder = fresh_folder("import-lines");
    let summary = SYCL_LS.split("\n\n").next().unwrap();
    #[rustfmt::skip]
    let cases = [
        (LIST, "0x9a49@neo-26.31", true, "gives only the name"),
        (LSPCI, "0x46a8@neo-26.31", false, "gives only the PCI ID"),
        (&format!("{LIST}{LSPCI}"), "0x46a8@neo-26.31", false, ""),
        ("00:02.0 0300: 8086:3e92\n", "0x3e92@neo", false, ""),
        ("03:00.0 VGA compatible controller: Intel Corporation DG2 [Arc A750] (rev 08)", "0x56a1@neo-26.31", false, ""),
        (&"  Device Name   Intel(R) Arc(TM) B570 Graphics\n".repeat(4), "0xe20c@neo-26.31", false, ""),
        ("12:  Device Name  Intel(R) UHD Graphics 620", "0x5917@neo", false, ""),
        ("Device Name  Intel(R) Graphics\nDevice UUID  8680457d-0800-0000-0002-000000000000\n", "0x7d45@neo-26.31", false, ""),
        ("Device ID (Intel)  57867\n", "0xe20b@neo-26.31", false, ""),
        (summary, "0x7d55@neo-26.31", true, "several kinds"),
        ("Device Name  Intel(R) Gen11 HD Graphics NEO\nMax compute units  48\nAddress bits  64\n", "0x8a5a@neo", true, ""),
        ("Device Name  Intel(R) Graphics [0xd741]\nSub-group sizes (Intel)  16, 32\nThreads per EU (Intel)  10\n", "0xb080@neo-26.31", true, "0xd741"),
    ];
    for (report, base, is_guess, note) in cases {
        let Imported { profile, notes, .. } = import(&folder, report, &[]);
        assert_eq!(profile["based_on"], base, "{report}");
        assert_eq!(notes.contains("guess"), is_guess, "{report}: {notes}");
        assert!(notes.contains(note), "{notes}");
    }
}

#[test]
fn another_vendors_gpu_gains_no_extension_and_keeps_its_vendor() {
    let folder = fresh_folder("import-vendor");
    let report = "Device Name  QUALCOMM Example\nMax compute units  2\nLocal memory size  32768\n\
        Device Extensions  cl_khr_fp16 cl_qcom_example";
    let profile = import(&folder, report, &[]).profile;
    assert_eq!(
        profile["extensions"],
        json!(["cl_khr_fp16", "cl_qcom_example"])
    );
    assert_eq!(profile["device"]["CL_DEVICE_VENDOR_ID"], 0x5143);

    let amd = import(&folder, AMD_CLINFO, &["--index", "0"]).profile;
    assert_eq!(amd["device"]["CL_DEVICE_NAME"], "gfx000");
    let single = amd["device"]["CL_DEVICE_SINGLE_FP_CONFIG"].as_u64();
    assert_eq!(single.map(|bits| bits & 3), Some(2));
    assert_eq!(amd["device"]["CL_DEVICE_MAX_WORK_ITEM_SIZES"], Value::Null);
}

#[test]
fn an_unusable_report_is_refused_with_its_true_cause() {
    let path = fresh_folder("import-causes").join("report");
    #[rustfmt::skip]
    let cases = [
        ("Number of platforms:  0\n", "found none"),
        ("[opencl_init] found 0 devices\n", "found none"),
        ("Number of platforms  1\n  Platform Name  Example\n", "ends before"),
        ("Max compute units  24\nMax work group size  256\n", "not the line with its name"),
        ("bash: clinfo: command not found\n", "not installed"),
        ("Platform #0: Example\n `-- Device #0: Example 100\n", "no built-in chip"),
        ("01:00.0 3D controller [0302]: NVIDIA Corporation Example [10de:25a2]\n", "NVIDIA"),
    ];
    for (report, cause) in cases {
        std::fs::write(&path, report).unwrap();
        let message = refusal(softgen(&["import"]).arg(&path));
        assert!(message.contains(cause), "{report}: {message}");
    }
}

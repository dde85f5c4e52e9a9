//! Tests NEO 26.31, and what sets the chips after Tiger Lake apart.

use crate::common::*;
use crate::fidelity::NOT_REPORTED;
use crate::{json, refusal, rows, softgen, stdout};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

const A770: &str = "0x56a0";
const MAX: &str = "0x0bda";
const B580: &str = "0xe20b";
const LUNAR_LAKE: &str = "0x64a0";

const IP_VERSION: cl_uint = 0x4250;
const EUS_PER_SUBSLICE: cl_uint = 0x4254;
const THREADS_PER_EU: cl_uint = 0x4255;
const FEATURE_CAPABILITIES: cl_uint = 0x4256;
const SUB_GROUP_SIZES: cl_uint = 0x4108;
const PREFERRED_MULTIPLE: cl_uint = 0x1067;
const FEATURES: cl_uint = 0x106f;
const UUID: cl_uint = 0x106a;

/// Runs `body` on each of the devices that `specs` name.
fn on_each(specs: &[&str], body: impl Fn(&str, &Gpu)) {
    in_child(&[("SOFTGEN_DEVICE", &specs.join("+"))], || {
        specs.iter().for_each(|spec| body(spec, &Gpu::new(spec)));
    });
}

/// Returns the names in a list of `cl_name_version` structures.
fn listed_names(device: cl_device_id, query: cl_uint) -> Vec<String> {
    let entries = try_info::<[u8; 68]>(clGetDeviceInfo, device, query).unwrap();
    let name = |entry: &[u8; 68]| CStr::from_bytes_until_nul(&entry[4..]).unwrap().to_owned();
    let names = entries.iter().map(name);
    names.map(|name| name.into_string().unwrap()).collect()
}

/// Returns what a family reports under NEO 26.31 in one of the lists, less what softgen leaves out.
fn real_list(family: &str, kind: &str) -> Vec<&'static str> {
    let lists = rows(include_str!("expected/neo-26.31-lists.tsv"));
    let is_wanted = |row: &&Vec<&str>| row[1] == kind && row[0].split(' ').any(|f| f == family);
    let names = lists.iter().find(is_wanted).unwrap()[2].split(' ');
    names.filter(|name| !NOT_REPORTED.contains(name)).collect()
}

/// The two tables hold what the source of NEO 26.31 and published reports say. A `-` is unknown.
#[test]
fn every_chip_of_26_31_answers_as_its_source_says() {
    let table = include_str!("expected/neo-26.31-chips.tsv");
    let columns: Vec<&str> = table.lines().next().unwrap().split('\t').collect();
    let chips = rows(table);
    assert_eq!(chips.len(), 152);
    let specs = Vec::from_iter(chips.iter().map(|chip| format!("{}@neo-26.31", chip[0])));
    in_child(&[("SOFTGEN_DEVICE", &specs.join("+"))], || {
        assert_eq!(devices().len(), chips.len());
        for (chip, device) in chips.iter().zip(devices()) {
            let row = BTreeMap::from_iter(columns.iter().copied().zip(chip.iter().copied()));
            check_columns(&row, device);
            check_family(&row, device);
        }
    });
}

fn check_columns(row: &BTreeMap<&str, &str>, device: cl_device_id) {
    let small = |query| info::<cl_uint>(clGetDeviceInfo, device, query);
    let large = |query| info::<u64>(clGetDeviceInfo, device, query);
    let yes = |flag: bool| if flag { "yes" } else { "no" }.to_owned();
    let sizes = try_info::<usize>(clGetDeviceInfo, device, SUB_GROUP_SIZES).unwrap();
    let card_mib = (large(CL_DEVICE_GLOBAL_MEM_SIZE) as f64 / 0.95 / 1048576.0).round();
    #[rustfmt::skip]
    let found = [
        ("device_name", info_text(clGetDeviceInfo, device, CL_DEVICE_NAME)),
        ("compute_units", small(CL_DEVICE_MAX_COMPUTE_UNITS).to_string()),
        ("eus_per_subslice", small(EUS_PER_SUBSLICE).to_string()),
        ("threads_per_eu", small(THREADS_PER_EU).to_string()),
        ("ip_version", format!("{:#x}", small(IP_VERSION))),
        ("max_work_group_size", large(CL_DEVICE_MAX_WORK_GROUP_SIZE).to_string()),
        ("preferred_multiple", large(PREFERRED_MULTIPLE).to_string()),
        ("sub_group_sizes", Vec::from_iter(sizes.iter().map(usize::to_string)).join(" ")),
        ("local_memory_bytes", large(CL_DEVICE_LOCAL_MEM_SIZE).to_string()),
        ("cache_bytes", large(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE).to_string()),
        ("address_bits", small(CL_DEVICE_ADDRESS_BITS).to_string()),
        ("feature_capabilities", format!("{:#x}", large(FEATURE_CAPABILITIES))),
        ("fp64", yes(large(CL_DEVICE_DOUBLE_FP_CONFIG) == 0x3f)),
        ("fp64", yes(small(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE) == 1)),
        ("unified_memory", yes(small(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0)),
        ("device_memory_mib_seen", card_mib.to_string()),
        ("clock_mhz_seen", small(CL_DEVICE_MAX_CLOCK_FREQUENCY).to_string()),
    ];
    for (column, value) in found {
        if !matches!(row[column], "-" | "unconfirmed") {
            assert_eq!(value, row[column], "{column} of {}", row["pci_id"]);
        }
    }
    let id = u16::from_str_radix(&row["pci_id"][2..], 16).unwrap();
    assert_eq!(
        info::<[u16; 8]>(clGetDeviceInfo, device, UUID)[..2],
        [0x8086, id]
    );
}

fn check_family(row: &BTreeMap<&str, &str>, device: cl_device_id) {
    let family = row["family"];
    let text = |query| info_text(clGetDeviceInfo, device, query);
    let extensions = real_list(family, "device_extensions").join(" ") + " ";
    assert_eq!(text(CL_DEVICE_EXTENSIONS), extensions, "{family}");
    let features = real_list(family, "opencl_c_features");
    assert_eq!(listed_names(device, FEATURES), features, "{family}");
    assert_eq!(text(CL_DRIVER_VERSION), "26.31.39395.13");
    assert!(text(CL_DEVICE_IL_VERSION).starts_with("SPIR-V_1.5 SPIR-V_1.4 "));

    // The values are the single config, the most sub-groups, the width of a 3D image, the cache
    // line, and the capabilities of host USM and of cross-device USM.
    let expected = match family {
        "dg1" => [0x3f, 64, 2048, 64, 1, 0],
        "dg2" => [0xbf, 128, 16384, 64, 1, 3],
        "mtl" | "arlh" => [0xbf, 128, 16384, 64, 3, 3],
        "pvc" | "pvcxl" | "pvcvg" => [0xbf, 64, 0, 64, 1, 3],
        "bmg" | "lnl" | "ptl" => [0xbf, 64, 16384, 256, 3, 3],
        _ => [0x3f, 64, 2048, 64, 3, 0],
    };
    let small = |query| u64::from(info::<cl_uint>(clGetDeviceInfo, device, query));
    let large = |query| info::<u64>(clGetDeviceInfo, device, query);
    let found = [
        large(CL_DEVICE_SINGLE_FP_CONFIG),
        small(CL_DEVICE_MAX_NUM_SUB_GROUPS),
        large(CL_DEVICE_IMAGE3D_MAX_WIDTH),
        small(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE),
        large(0x4190),
        large(0x4193),
    ];
    assert_eq!(found, expected, "{family}");
}

#[test]
fn a_later_chip_is_under_26_31_unless_the_spec_names_22_43() {
    let listed = json(&stdout(&["list", "--json", "--driver", "neo-22.43"]));
    let listed = listed.as_array().unwrap();
    for chip in rows(include_str!("expected/neo-26.31-chips.tsv")) {
        let is_known = listed.iter().any(|row| row["pci_id"] == chip[0]);
        assert_eq!(is_known, chip.last() == Some(&"yes"), "{}", chip[0]);
    }
    for (spec, version) in [
        ("0x56a0", "26.31.39395.13"),
        ("0x56a0@neo", "26.31.39395.13"),
        ("0x56a0@neo-22.43", "22.43.24595"),
        ("0x9a49@neo", "22.43.24595"),
        ("0x9a49@neo-26.31", "26.31.39395.13"),
    ] {
        assert!(stdout(&["info", spec]).contains(version), "{spec}");
    }
    let message = refusal(&mut softgen(&["info", "0xe20b@neo-22.43"]));
    assert!(message.contains("try 0xe20b@neo-26.31"), "{message}");
}

#[test]
fn info_lists_the_assumed_values() {
    let assumed = |spec| {
        let text = stdout(&["info", spec]);
        let section = text.split("\n\n").find(|part| part.starts_with("Assumed"));
        section.unwrap_or_default().to_owned()
    };
    assert!(assumed("0x56a1").contains("CL_DEVICE_MAX_COMPUTE_UNITS"));
    assert!(!assumed("0x56a1,eus=400").contains("CL_DEVICE_MAX_COMPUTE_UNITS"));
    assert!(!assumed(A770).contains("CL_DEVICE_MAX_COMPUTE_UNITS"));
    assert!(assumed(A770).contains("CL_DEVICE_MAX_CLOCK_FREQUENCY"));
    assert_eq!(assumed(TGL), "");
}

#[test]
fn the_default_matrix_has_one_chip_of_each_later_family() {
    let distinct = json(&stdout(&["list", "--distinct", "--json"]));
    let rows = distinct.as_array().unwrap().iter();
    let later = rows.filter(|row| row["driver"] == "neo-26.31");
    let ids = Vec::from_iter(later.map(|row| row["pci_id"].as_str().unwrap()));
    for id in [
        TGL, DG1, A770, "0x7d55", "0x7d51", MAX, B580, LUNAR_LAKE, "0xb080",
    ] {
        assert!(ids.contains(&id), "{id} is not among {ids:?}");
    }
    // Two rare variants of Max lack some or all of the matrix functions.
    assert!(ids.len() <= 9 + 2, "{ids:?}");
}

#[test]
fn a_group_of_1024_can_use_all_local_memory() {
    on_each(&[A770, MAX, LUNAR_LAKE], |spec, gpu| {
        let kernel = gpu.kernel(
            "kernel void k(global uint *out, local uint *words, uint count) {
                for (uint i = get_local_id(0); i < count; i += 1024) words[i] = i;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[get_local_id(0)] = words[count - 1 - get_local_id(0)];
            }",
            "",
        );
        let size = if spec == A770 { 64 << 10 } else { 128 << 10 };
        let count = size as u32 / 4;
        let out = gpu.zeroed::<u32>(2048);
        let run =
            |size, items| kernel.try_run(&[&out, &Local(size), &count], &[items], Some(&[items]));
        assert_eq!(run(size, 1024), Ok(()));
        assert_eq!(
            out.read()[..1024],
            Vec::from_iter((count - 1024..count).rev())
        );
        assert!(run(size + 4, 1024).is_err() && run(size, 2048).is_err());
    });
}

#[test]
fn sub_groups_of_8_end_with_arc_a_and_meteor_lake() {
    on_each(&[A770, "0x7d55", MAX, B580, "0xb080"], |spec, gpu| {
        let has_8 = matches!(spec, A770 | "0x7d55");
        let requiring_8 = gpu.program(
            "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *p) { *p = 1; }",
        );
        let expected = if has_8 {
            Ok(())
        } else {
            Err(CL_BUILD_PROGRAM_FAILURE)
        };
        assert_eq!(requiring_8.try_build(""), expected, "{spec}");

        // A small group and a shuffle each narrow the code, but only on the chips that have 8.
        let kernel = gpu.kernel(
            "__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k(global uint *p) {
                *p = intel_sub_group_shuffle(get_max_sub_group_size(), 0);
            }",
            "",
        );
        let out = gpu.zeroed::<u32>(1);
        kernel.run(&[&out], &[8], Some(&[8]));
        let multiple: usize = kernel.group_info(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
        let expected = if has_8 { (8, 16) } else { (32, 32) };
        assert_eq!((out.read()[0], multiple), expected, "{spec}");
    });
}

/// The sizes for Arc A are those that NEO 22.43 gives.
#[test]
fn large_registers_halve_the_groups_of_narrow_kernels() {
    on_each(&[A770, B580], |spec, gpu| {
        let large = "-cl-intel-256-GRF-per-thread";
        for (width, options, expected) in [(16, "", 1024), (16, large, 512), (32, large, 1024)] {
            let attribute = format!("__attribute__((intel_reqd_sub_group_size({width})))");
            let kernel = gpu.kernel(attribute + " kernel void k() {}", options);
            let largest: usize = kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE);
            assert_eq!(largest, expected, "{spec} {width} {options}");
            assert_eq!(
                kernel.try_run(&[], &[1024], Some(&[1024])).is_ok(),
                expected == 1024
            );
        }
    });
}

#[test]
fn max_has_no_images() {
    on_each(&[MAX], |_, gpu| {
        // SAFETY: the context is valid.
        let sampler = created(|e| unsafe {
            clCreateSampler(gpu.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, e)
        });
        assert_eq!(sampler, Err(CL_INVALID_OPERATION));
        let source = "kernel void k(read_only image2d_t image) {}";
        let built = gpu.program(source).try_build("-cl-std=CL3.0");
        assert_eq!(built, Err(CL_BUILD_PROGRAM_FAILURE));
    });
}

#[test]
fn xmx_off_hides_the_matrix_units() {
    on_each(&["0xe20b,xmx=off"], |_, gpu| {
        assert_eq!(gpu.info::<u64>(FEATURE_CAPABILITIES), 1);
        let own = info_text(clGetDeviceInfo, gpu.device, CL_DEVICE_EXTENSIONS);
        let shared = info_text(clGetPlatformInfo, platforms()[0], CL_PLATFORM_EXTENSIONS);
        assert!(!own.contains("matrix") && !shared.contains("matrix"));
    });
    let message = refusal(&mut softgen(&["info", "0x7d55,xmx=on"]));
    assert!(message.contains("no matrix units"), "{message}");
}

#[test]
fn the_spirv_queries_follow_the_device() {
    const FLOAT64: u32 = 10;
    const IMAGE_BASIC: u32 = 13;
    on_each(&[A770, MAX], |spec, gpu| {
        let names = |query| {
            let addresses = try_info::<usize>(clGetDeviceInfo, gpu.device, query).unwrap();
            // SAFETY: the extension promises strings that last as long as the device.
            let name = |address| unsafe { CStr::from_ptr(address as *const c_char) };
            Vec::from_iter(addresses.into_iter().map(name))
        };
        assert_eq!(names(0x12b9), [c"OpenCL.std"]);
        assert!(names(0x12ba).contains(&c"SPV_INTEL_subgroups"));
        let capabilities = try_info::<u32>(clGetDeviceInfo, gpu.device, 0x12bb).unwrap();
        assert_eq!(capabilities.contains(&FLOAT64), spec == MAX);
        assert_eq!(capabilities.contains(&IMAGE_BASIC), spec == A770);
    });
}

#[test]
fn the_driver_survives_being_unloaded() {
    const UNLOADABLE: cl_uint = 0x0921;
    on_each(&[A770], |_, gpu| {
        let unloadable: cl_uint = info(clGetPlatformInfo, platforms()[0], UNLOADABLE);
        assert_eq!(unloadable, CL_TRUE);
        let kernel = gpu.kernel("kernel void k(global int *p) { ++*p; }", "");
        let word = gpu.zeroed::<i32>(1);
        kernel.run(&[&word], &[1], None);
        let path = std::ffi::CString::new(driver().to_str().unwrap()).unwrap();
        // SAFETY: the path is a C string, and the library is loaded already. The second `dlclose`
        // gives up the loader's reference, as a loader does that unloads its drivers.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD);
            assert!(!library.is_null());
            libc::dlclose(library);
            libc::dlclose(library);
        }
        kernel.run(&[&word], &[1], None);
        assert_eq!(word.read(), [2]);
    });
}

#[test]
fn a_kernel_lists_the_buffers_that_intels_function_made() {
    type Create = unsafe extern "C" fn(
        cl_context,
        *const u64,
        cl_mem_flags,
        usize,
        *mut c_void,
        *mut cl_int,
    ) -> cl_mem;
    const ALLOCATIONS: cl_uint = 0x425a;
    const HOST: u64 = 0x4197;
    const DEVICE: u64 = 0x4198;
    on_each(&[A770, LUNAR_LAKE], |spec, gpu| {
        let name = c"clCreateBufferWithPropertiesINTEL".as_ptr();
        // SAFETY: the extension gives the function this type, and it is given no host pointer.
        let buffer = created(|e| unsafe {
            let address = clGetExtensionFunctionAddressForPlatform(platforms()[0], name);
            let create: Create = std::mem::transmute(address);
            create(gpu.context, null(), 0, 24, null_mut(), e)
        })
        .unwrap();
        let kernel = gpu.kernel(
            "kernel void k(global ulong *out, int unused, global int *p) { *out = (ulong)p; }",
            "",
        );
        let out = gpu.zeroed::<u64>(1);
        kernel.run(&[&out, &0, &buffer], &[1], None);
        // SAFETY: `query` passes valid pointers.
        let entries = query::<[u64; 3]>(|size, value, needed| unsafe {
            clGetKernelWorkGroupInfo(kernel.raw, gpu.device, ALLOCATIONS, size, value, needed)
        });
        let kind = if spec == A770 { DEVICE } else { HOST };
        assert_eq!(entries.unwrap()[1..], [[out.read()[0], 24, kind | 2 << 32]]);
        // SAFETY: the test owns the buffer.
        ok(unsafe { clReleaseMemObject(buffer) });
    });
}

#[test]
fn hints_to_the_optimiser_change_no_result() {
    on_each(&[A770], |_, gpu| {
        let source = "kernel void k(global int *p) {
            __builtin_assume(*p > 0);
            *p = __builtin_expect(*p, 1) + cl_khr_expect_assume;
        }";
        let word = gpu.buffer(&[6]);
        gpu.kernel(source, "").run(&[&word], &[1], None);
        assert_eq!(word.read(), [7]);
    });
}

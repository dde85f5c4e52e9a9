//! Tests of device specs and of the platform and device queries, made through the ICD loader.

use crate::common::*;
use crate::rows;
use std::ptr::null_mut;

fn name(device: cl_device_id) -> String {
    info_text(clGetDeviceInfo, device, CL_DEVICE_NAME)
}

#[test]
fn every_chip_has_its_name_and_size_under_every_driver() {
    let chips = rows(include_str!("expected/chips.tsv"));
    assert_eq!(chips.len(), 154 + 154 + 140);
    let specs: Vec<&str> = chips.iter().map(|chip| chip[0]).collect();
    in_child(&[("SOFTGEN_DEVICE", &specs.join("+"))], || {
        assert_eq!(platforms().len(), 3);
        assert_eq!(devices().len(), chips.len());
        for (chip, device) in chips.iter().zip(devices()) {
            let eus: cl_uint = info(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
            let group: usize = info(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
            let found = [name(device), eus.to_string(), group.to_string()];
            assert_eq!(chip[1..], found, "{}", chip[0]);
        }
    });
}

#[test]
fn a_bad_spec_gives_no_device_and_one_line() {
    for (spec, advice) in [
        ("0x0102", "Sandy Bridge"),
        ("0x1911", "0x1912 (skl_gt2)"),
        ("skl-gt5", "skl-gt4"),
        ("0x0166@neo", "0x0166@beignet"),
        ("gen9@mesa", "beignet-1.4"),
        ("gen9,eus=0", "from 1 to"),
        ("gen9+", "a device is missing"),
        ("gen\n9", "gen9"),
    ] {
        let printed = in_child(&[("SOFTGEN_DEVICE", spec)], || {
            let found = try_devices(platforms()[0], CL_DEVICE_TYPE_ALL);
            assert_eq!(found, Err(CL_DEVICE_NOT_FOUND));
        });
        if let Some(Printed { stderr, .. }) = printed {
            assert_eq!(stderr.lines().count(), 1, "{stderr}");
            assert!(stderr.contains(advice), "{spec}: {stderr}");
        }
    }
}

#[test]
fn spellings_of_a_spec_name_the_same_chip() {
    let specs = "0x1912+1912+8086:1912+skl-gt2+SKL_GT2+gen9+ 0X1912 @ beignet-1.3.2";
    for specs in [specs, ""] {
        in_child(&[("SOFTGEN_DEVICE", specs)], || {
            let expected = "Intel(R) HD Graphics Skylake Desktop GT2";
            let names: Vec<String> = devices().into_iter().map(name).collect();
            assert_eq!(names, vec![expected; specs.split('+').count()]);
        });
    }
}

#[test]
fn a_bad_spec_gives_the_platform_of_the_default_device() {
    in_child(&[("SOFTGEN_DEVICE", "gen6@neo")], || {
        let text = |name| info_text(clGetPlatformInfo, platforms()[0], name);
        assert!(text(CL_PLATFORM_VERSION).starts_with("OpenCL 2.0 beignet 1.3 (softgen "));
        assert!(text(CL_PLATFORM_EXTENSIONS).contains("cl_khr_icd"));
    });
}

#[test]
fn overrides_replace_what_the_id_does_not_fix() {
    in_child(
        &[("SOFTGEN_DEVICE", "0x1912@neo,eus=23,clock=950,mem=2G")],
        || {
            let small = |name| info::<cl_uint>(clGetDeviceInfo, devices()[0], name);
            let large = |name| info::<cl_ulong>(clGetDeviceInfo, devices()[0], name);
            assert_eq!(small(CL_DEVICE_MAX_COMPUTE_UNITS), 23);
            assert_eq!(small(CL_DEVICE_MAX_CLOCK_FREQUENCY), 950);
            assert_eq!(large(CL_DEVICE_GLOBAL_MEM_SIZE), 2 << 30);
            assert_eq!(large(CL_DEVICE_MAX_MEM_ALLOC_SIZE), 1 << 30);
        },
    );
}

#[test]
fn devices_belong_to_their_drivers_platform() {
    let counts = platforms().into_iter().map(|platform| {
        let all = try_devices(platform, CL_DEVICE_TYPE_GPU).unwrap();
        for &device in &all {
            let owner: cl_platform_id = info(clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
            assert_eq!(owner, platform);
        }
        assert_eq!(
            try_devices(platform, CL_DEVICE_TYPE_DEFAULT).unwrap(),
            all[..1]
        );
        all.len()
    });
    assert_eq!(counts.collect::<Vec<_>>(), [4, 1, 4, 2]);

    // Only some of these devices have fp64, and a platform lists what all of its devices have.
    let shared = info_text(clGetPlatformInfo, platforms()[2], CL_PLATFORM_EXTENSIONS);
    assert!(shared.contains("cl_khr_fp16") && !shared.contains("cl_khr_fp64"));
}

#[test]
fn bad_arguments_get_the_specified_errors() {
    let platform = platforms()[0];
    let [old, new] = [HSW, TGL].map(device);
    assert_eq!(
        try_devices(platform, CL_DEVICE_TYPE_CPU),
        Err(CL_DEVICE_NOT_FOUND)
    );
    assert_eq!(try_devices(platform, 0), Err(CL_INVALID_DEVICE_TYPE));
    assert_eq!(try_devices(platform, 1 << 20), Err(CL_INVALID_DEVICE_TYPE));

    let ask = |object, name| try_info::<u8>(clGetDeviceInfo, object, name).map(drop);
    assert_eq!(ask(platform, CL_DEVICE_NAME), Err(CL_INVALID_DEVICE));
    assert_eq!(ask(old, 0x4000), Err(CL_INVALID_VALUE));
    // Beignet answers the queries of OpenCL 2.0 on any device, and none that came later.
    assert_eq!(ask(old, CL_DEVICE_SVM_CAPABILITIES), Ok(()));
    assert_eq!(
        ask(old, CL_DEVICE_MAX_NUM_SUB_GROUPS),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(ask(new, CL_DEVICE_MAX_NUM_SUB_GROUPS), Ok(()));

    let mut room = [null_mut(); 1];
    let list = room.as_mut_ptr();
    let equally = [CL_DEVICE_PARTITION_EQUALLY as isize, 2, 0];
    let gpu = CL_DEVICE_TYPE_GPU;
    // SAFETY: each pointer is null, or has as much room as its call is told.
    let statuses = unsafe {
        [
            clGetDeviceIDs(platform, gpu, 0, list, null_mut()),
            clGetDeviceIDs(platform, gpu, 1, null_mut(), null_mut()),
            clGetDeviceInfo(old, CL_DEVICE_NAME, 8, list.cast(), null_mut()),
            clCreateSubDevices(old, equally.as_ptr(), 1, list, null_mut()),
        ]
    };
    assert_eq!(statuses, [CL_INVALID_VALUE; 4]);
}

#[test]
fn a_root_device_outlives_any_release() {
    let device = device(IVB);
    // SAFETY: the handle is valid.
    ok(unsafe { clReleaseDevice(device) });
    assert_eq!(
        info::<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_REFERENCE_COUNT),
        1
    );
}

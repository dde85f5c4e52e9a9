//! Tests of devices that are read from a profile.

use crate::common::*;
use crate::{json, refusal, stdout};
use std::fs;

pub const SAMPLE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/devices/samples/profile-1.json"
);

#[test]
fn a_profile_of_version_1_is_reported_and_enforced() {
    in_child(&[("SOFTGEN_DEVICE", SAMPLE)], || {
        let gpu = Gpu::new(SAMPLE);
        let platform = info_text(clGetPlatformInfo, platforms()[0], CL_PLATFORM_VENDOR);
        assert_eq!(platform, "Example Graphics");
        assert_eq!(
            gpu.info::<[usize; 3]>(CL_DEVICE_MAX_WORK_ITEM_SIZES),
            [1024, 512, 64]
        );
        assert!(gpu.has_extension("cl_khr_fp64") && !gpu.has_extension("cl_example_warp_drive"));

        let source = "kernel void k(global double *out, local double *shared) {
            size_t i = get_local_id(0);
            shared[i] = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = shared[1023 - i] / 3;
        }";
        let kernel = gpu.kernel(source, "");
        let out = gpu.zeroed::<f64>(1024);
        kernel.run(&[&out, &Local(49152)], &[1024], Some(&[1024]));
        assert_eq!(
            out.read(),
            Vec::from_iter((0..1024).rev().map(|i| f64::from(i) / 3.0))
        );
        let too_much = kernel.try_run(&[&out, &Local(49160)], &[1024], Some(&[1024]));
        assert_eq!(too_much, Err(CL_OUT_OF_RESOURCES));
        let too_deep = kernel.try_run(&[&out, &Local(8192)], &[1, 1, 128], Some(&[1, 1, 128]));
        assert_eq!(too_deep, Err(CL_INVALID_WORK_ITEM_SIZE));
    });
}

#[test]
fn a_profile_is_found_by_a_relative_path_with_a_plus() {
    let folder = fresh_folder("profile-path");
    fs::create_dir(folder.join("c++")).unwrap();
    fs::copy(SAMPLE, folder.join("c++/gpu.json")).unwrap();
    let mut run = crate::softgen(&[
        "run",
        "-d",
        "gen7+c++/gpu.json+gen8",
        "sh",
        "-c",
        "cd /; clinfo -l",
    ]);
    let listed = succeed(run.current_dir(folder)).stdout;
    assert_eq!(listed.matches("Device #").count(), 3, "{listed}");
    assert!(listed.contains("Example Model 700"), "{listed}");
}

#[test]
fn a_bad_profile_is_refused_with_its_cause() {
    let path = fresh_folder("bad-profiles").join("gpu.json");
    let sample = fs::read_to_string(SAMPLE).unwrap();
    for (old, new, cause) in [
        (
            "\"softgen_profile\": 1",
            "\"softgen_profile\": 2",
            "version `2`",
        ),
        ("\"softgen_profile\": 1,", "", "`softgen import`"),
        ("0x9a49@neo", "0x9a48", "based_on: unknown PCI ID"),
        (
            "\"extensions\"",
            "\"extension\"",
            "unknown field `extension`",
        ),
        ("GROUP_SIZE\": 1024", "GROUP_SIZE\": 0", "must be above 0"),
        ("GROUP_SIZE\": 1024", "GROUP_SIZE\": \"1024\"", "wrong type"),
        ("GROUP_SIZE\": 1024,", "GROUP_SIZE\": 1024", "line 19"),
        (
            "CL_DEVICE_LOCAL_MEM_SIZE",
            "CL_DEVICE_LOCAL_SIZE",
            "`CL_DEVICE_LOCAL_SIZE` is no value",
        ),
        ("[1024, 512, 64]", "[1024, 512]", "wrong type"),
        ("ALIGN\": 4096", "ALIGN\": 1000", "a power of two"),
        ("Model 700", "Model\\u0000", "one line of text"),
        ("R/FLOAT", "R/REAL", "unknown name `REAL`"),
    ] {
        assert!(sample.contains(old), "{old}");
        fs::write(&path, sample.replace(old, new)).unwrap();
        let message = refusal(crate::softgen(&["info"]).arg(&path));
        assert!(
            message.contains(cause) && message.lines().count() == 1,
            "{new}: {message}"
        );
    }
    assert!(refusal(&mut crate::softgen(&["info", "/dev/zero"])).contains("regular file"));
}

#[test]
fn a_profile_reports_only_the_capabilities_that_work() {
    let path = fresh_folder("profile-capabilities").join("gpu.json");
    let profile = serde_json::json!({
        "softgen_profile": 1,
        "based_on": "0x9a49@neo",
        "device": {
            "CL_DEVICE_FEATURE_CAPABILITIES_INTEL": 3,
            "CL_DEVICE_SVM_CAPABILITIES": 15,
            "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES": 1,
            "CL_DEVICE_SUB_GROUP_SIZES_INTEL": [8, 16, 32, 64],
            "CL_DEVICE_IL_VERSION": "SPIR-V_1.2 SPIR-V_2.0",
        },
    });
    fs::write(&path, profile.to_string()).unwrap();
    let difference = stdout(&["diff", path.to_str().unwrap(), "0x9a49"]);
    let differing: Vec<&str> = difference.lines().skip(1).collect();
    assert!(
        differing.len() == 1 && differing[0].starts_with("Based on"),
        "{difference}"
    );
}

#[test]
fn a_profile_reports_only_the_formats_that_work() {
    let report = json(&stdout(&["info", "--json", SAMPLE]));
    let formats = report["device"]["imageformats"].as_array().unwrap();
    let orders: Vec<_> = formats
        .iter()
        .map(|format| &format["channelorder"])
        .collect();
    assert_eq!(orders, [CL_RGBA, CL_RGBA, CL_R, CL_R]);
}

//! Checking mode finds each kind of fault at its line, and is silent on the correct twin.

use crate::common::*;
use serde_json::Value;
use std::ptr::{null, null_mut};

/// The body of a kernel for two groups of 64 work-items. `«faulty|correct»` gives the two twins, and
/// the line that ends with `//!` is the one to be reported.
struct Case {
    kind: &'static str,
    object: Option<&'static str>,
    body: &'static str,
}

const fn case(kind: &'static str, object: &'static str, body: &'static str) -> Case {
    Case {
        kind,
        object: if object.is_empty() {
            None
        } else {
            Some(object)
        },
        body,
    }
}

const HEAD: &str = "(global int *data, global int *input, global int *output, local int *tile, \
    read_only image2d_t image) { int g = get_global_id(0), l = get_local_id(0), v = 0;";

const CASES: &[Case] = &[
    case("out-of-bounds", "data", "data[g + «1|0»] = 1; //!"),
    case(
        "out-of-bounds",
        "input",
        "v = vload4(«g|g / 4», input).w; //!",
    ),
    case("out-of-bounds", "tile", "tile[«g|l»] = 1; //!"),
    case(
        "out-of-bounds",
        "table",
        "constant int table[4] = {1, 2, 3, 4};\n v = table[l % «5|4»]; //!",
    ),
    case(
        "out-of-bounds",
        "",
        "int own[4] = {0};\n for (int i = 0; i «<=|<» 4; i++)\n v += own[i]; //!",
    ),
    case(
        "out-of-bounds",
        "image",
        "v = read_imagei(image, (int2)(l % «9|8», 0)).x; //!",
    ),
    case("read-only", "input", "«input|data»[g] = 1; //!"),
    case("write-only", "output", "output[g] «+=|=» 1; //!"),
    case(
        "misaligned",
        "input",
        "v = ((global int4 *)(input + «1|4»))[l % 8].y; //!",
    ),
    case(
        "unwritten",
        "tile",
        "if (l < «63|64») tile[l] = 1;\n barrier(CLK_LOCAL_MEM_FENCE);\n data[g] = tile[63 - l]; //!",
    ),
    case(
        "unwritten",
        "tile",
        "local int4 *p = (local int4 *)tile;\n if (l == 0) { p->xy = 1; data[g] = p->«z|y»; } //!",
    ),
    case(
        "race",
        "tile",
        "tile[l] = l;\n «|barrier(CLK_LOCAL_MEM_FENCE);»\n if (l > 40) v = tile[l - 40]; //!",
    ),
    case(
        "race",
        "tile",
        "tile[l] = l;\n «|sub_group_barrier(CLK_LOCAL_MEM_FENCE);»\n v = tile[l ^ 1]; //!",
    ),
    case(
        "race",
        "tile",
        "tile[l] = l; barrier(CLK_LOCAL_MEM_FENCE); v = tile[0];\n «|barrier(CLK_LOCAL_MEM_FENCE);»\n if (l == 63) tile[0] = 7; //!",
    ),
    case("race", "data", "data[«l|g»] = g; //!"),
    case("race", "data", "data[0] = «g|1»; //!"),
    case("race", "data", "«data[0]++|atomic_inc(data)»; //!"),
    case("race", "data", "((global char *)data)[g «/ 2|»] = g; //!"),
    case(
        "race",
        "data",
        "if (g == 0) ((global int4 *)data)->x = 1;\n if (g == 70) ((global int4 *)data)->«x|y» = 2; //!",
    ),
    case(
        "divergence",
        "",
        "if («l|get_group_id(0)» % 2)\n barrier(CLK_LOCAL_MEM_FENCE); //!",
    ),
    case(
        "divergence",
        "",
        "if («l|get_sub_group_id()» % 2)\n v = sub_group_reduce_add(l); //!",
    ),
];

/// Returns the faulty twin of a case for side 0, and the correct one for side 1.
pub fn twin(body: &str, side: usize) -> String {
    let parts = body.split(['«', '»']).enumerate();
    parts
        .map(|(index, part)| {
            if index % 2 == 0 {
                part
            } else {
                part.split('|').nth(side).unwrap()
            }
        })
        .collect()
}

pub fn buffer(gpu: &Gpu, flags: cl_mem_flags) -> cl_mem {
    // SAFETY: there is no host pointer.
    created(|e| unsafe { clCreateBuffer(gpu.context, flags, 512, null_mut(), e) }).unwrap()
}

fn image(gpu: &Gpu) -> cl_mem {
    let format = cl_image_format {
        image_channel_order: CL_R,
        image_channel_data_type: CL_SIGNED_INT32,
    };
    // SAFETY: the format is valid, and there is no host pointer.
    created(|e| unsafe {
        clCreateImage2D(
            gpu.context,
            0,
            (&raw const format).cast_mut(),
            8,
            8,
            0,
            null_mut(),
            e,
        )
    })
    .unwrap()
}

/// Runs `body` in a child with `variable` set, and returns its findings and what it printed.
#[track_caller]
pub fn findings(variable: (&str, &str), body: impl FnOnce()) -> Option<(Vec<Value>, String)> {
    let caller = std::panic::Location::caller();
    let name = format!(
        "check-{}-{}.json",
        caller.file().replace('/', "-"),
        caller.line()
    );
    let log = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&log, "").unwrap();
    let printed = in_child(
        &[variable, ("SOFTGEN_CHECK_LOG", log.to_str().unwrap())],
        body,
    )?;
    let lines = std::fs::read_to_string(log).unwrap();
    Some((
        lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect(),
        printed.stderr,
    ))
}

pub const CHECK: (&str, &str) = ("SOFTGEN_CHECK", "1");

#[test]
fn each_fault_is_found_at_its_line_and_its_twin_is_silent() {
    let found = findings(CHECK, || {
        let gpu = Gpu::new(SKL_NEO);
        let [data, input, output] = [CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY]
            .map(|flags| buffer(&gpu, flags));
        let image = image(&gpu);
        for (number, case) in CASES.iter().enumerate() {
            for (side, name) in ["faulty", "correct"].into_iter().enumerate() {
                let source = format!(
                    "kernel void {name}{number}{HEAD} {}\n output[g] = v; }}",
                    twin(case.body, side)
                );
                let kernel = gpu.kernel(source, "-cl-std=CL2.0");
                for _ in 0..2 {
                    kernel.run(
                        &[&data, &input, &output, &Local(256), &image],
                        &[128],
                        Some(&[64]),
                    );
                }
            }
        }
    });
    let Some((found, stderr)) = found else { return };
    for (number, case) in CASES.iter().enumerate() {
        let of = |name: &str| {
            found
                .iter()
                .filter(|finding| finding["kernel"] == format!("{name}{number}"))
                .collect::<Vec<_>>()
        };
        assert_eq!(of("correct"), Vec::<&Value>::new());
        let [finding] = of("faulty")[..] else {
            panic!("{}: {:#?}", case.body, of("faulty"))
        };
        let line = 1 + case
            .body
            .lines()
            .position(|line| line.ends_with("//!"))
            .unwrap();
        let seen = (
            finding["kind"].as_str(),
            finding["object"].as_str(),
            finding["line"].as_u64(),
        );
        assert_eq!(
            seen,
            (Some(case.kind), case.object, Some(line as u64)),
            "{finding}"
        );
    }
    let first = "error: 4-byte write at byte 512 of argument `data`, which has 512 bytes [out-of-bounds]\n  \
        in kernel `faulty0`, work-item [127]\n  <source>:1: kernel void faulty0(";
    assert!(stderr.contains(first), "{stderr}");
    assert!(
        stderr.contains("lock step") && stderr.contains("never released: 4 memory objects"),
        "{stderr}"
    );
}

#[test]
fn a_race_between_the_ends_of_a_large_launch_is_found() {
    let found = findings(CHECK, || {
        let gpu = Gpu::new(BDW);
        let source =
            "kernel void k(global int *p, int n) { int g = get_global_id(0);\n p[g % n] = g; }";
        for (name, n) in [("faulty", (1 << 20) - 1), ("correct", 1 << 20)] {
            let kernel = gpu.kernel(source, &format!("-D k={name}"));
            kernel.run(&[&gpu.zeroed::<i32>(1 << 20), &n], &[1 << 20], None);
        }
    });
    if let Some((found, _)) = found {
        let [finding] = &found[..] else {
            panic!("{found:#?}")
        };
        assert!(
            finding["kernel"] == "faulty" && finding["kind"] == "race" && finding["line"] == 2,
            "{finding}"
        );
        assert!(
            [0, (1 << 20) - 1]
                .iter()
                .any(|&end| finding["work_item"][0] == end),
            "{finding}"
        );
    }
}

#[test]
fn a_buffer_must_not_be_used_where_it_is_mapped() {
    let found = findings(CHECK, || {
        let gpu = Gpu::new(BDW);
        let source = "kernel void inside(global int *p) { p[1] = 1; }\n kernel void outside(global int *p) { p[2] = p[3]; }";
        let program = gpu.build(source, "");
        let data = gpu.zeroed::<i32>(4);
        // SAFETY: the handles are valid, and the mapping is not used.
        let mapped = created(|e| unsafe {
            clEnqueueMapBuffer(
                gpu.queue,
                data.raw,
                CL_TRUE,
                CL_MAP_READ,
                0,
                8,
                0,
                null(),
                null_mut(),
                e,
            )
        });
        for name in ["inside", "outside"] {
            program.kernel(name).run(&[&data], &[1], None);
        }
        // SAFETY: the handles are valid, and the pointer is that of the mapping.
        ok(unsafe {
            clEnqueueUnmapMemObject(gpu.queue, data.raw, mapped.unwrap(), 0, null(), null_mut())
        });
    });
    if let Some((found, _)) = found {
        let seen: Vec<_> = found
            .iter()
            .map(|finding| (finding["kind"].as_str(), finding["kernel"].as_str()))
            .collect();
        assert_eq!(seen, [(Some("mapped"), Some("inside"))]);
    }
}

#[test]
fn a_kernel_that_hangs_is_stopped_and_fails() {
    let found = findings(("SOFTGEN_HANG_AFTER", "0.5"), || {
        let gpu = Gpu::new(BDW);
        let source = "kernel void k(global int *n) {
            for (int i = 0; i != n[0]; i += 2) barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = 0; i != n[1] * (get_local_id(0) == 33); i += 2) {}
            for (int i = 0; i != n[3]; i += 2)
                for (int j = 0; j < n[3]; j++) atomic_inc(n + 2);
            n[2] = 1;
        }";
        let kernel = gpu.kernel(source, "");
        let failed = Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        for (bounds, expected) in [
            ([1, 0, 0, 0], failed),
            ([0, 1, 0, 0], failed),
            ([0, 0, 0, 99], failed),
            ([4, 4, 0, 4], Ok(())),
        ] {
            assert_eq!(
                kernel.try_run(&[&gpu.buffer(&bounds)], &[256], Some(&[64])),
                expected
            );
        }
    });
    if let Some((found, _)) = found {
        // Of nested loops, the one that does not end is named.
        let seen: Vec<_> = (found.iter())
            .map(|finding| (finding["kind"].as_str(), finding["line"].as_u64()))
            .collect();
        assert_eq!(seen, [2, 3, 4].map(|line| (Some("hang"), Some(line))));
    }
}

#[test]
fn a_recursion_without_a_loop_is_stopped() {
    let found = findings(("SOFTGEN_HANG_AFTER", "0.5"), || {
        let gpu = Gpu::new(SKL_NEO);
        let source =
            "long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
            kernel void k(global long *n) { *n = fibonacci(*n); }";
        let kernel = gpu.kernel(source, "");
        let failed = Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!(kernel.try_run(&[&gpu.buffer(&[90i64])], &[1], None), failed);
        let small = gpu.buffer(&[10i64]);
        kernel.run(&[&small], &[1], None);
        assert_eq!(small.read(), [55]);
    });
    if let Some((found, _)) = found {
        let kinds: Vec<_> = found.iter().map(|each| each["kind"].as_str()).collect();
        assert_eq!(kinds, [Some("hang")]);
    }
}

#[test]
fn batches_may_reach_a_barrier_in_any_order() {
    let found = findings(CHECK, || {
        let gpu = Gpu::new(SKL_NEO);
        let source =
            "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *turn) {
            int own = 2 - get_sub_group_id();
            while (atomic_add(turn, 0) < 8 * own) {}
            atomic_inc(turn);
            barrier(CLK_LOCAL_MEM_FENCE);
        }";
        gpu.kernel(source, "")
            .run(&[&gpu.zeroed::<i32>(1)], &[24], Some(&[24]));
    });
    if let Some((found, _)) = found {
        assert!(found.is_empty(), "{found:#?}");
    }
}

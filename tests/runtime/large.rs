//! Tests allocations of 4 GiB and more. Each test touches only a few of their pages.

use crate::calls::*;
use softgen_abi::record::{Finding, FindingKind, Record};
use std::collections::HashMap;

const GIB: usize = 1 << 30;
const SIZE: usize = 5 * GIB;
const UNRESTRICTED_SIZE: u64 = 1 << 23;
const OPTION: &str = "-cl-intel-greater-than-4GB-buffer-required";

/// Lunar Lake has such allocations by default, and Tiger Lake only on request.
const LUNAR_LAKE: &str = "0x64a0,mem=16G";
const TIGER_LAKE: &str = "0x9a49,mem=16G";

/// Runs `body` in a child that has only the device `spec` and the `variable`, and returns the findings.
#[track_caller]
fn run_on(spec: &str, variable: &str, body: impl FnOnce(&Gpu)) -> Option<Vec<Finding>> {
    let variables = [("SOFTGEN_DEVICE", spec), (variable, "1")];
    findings_of(&variables, || body(&Gpu::on(devices()[0])))
}

#[track_caller]
pub fn findings_of(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Vec<Finding>> {
    let faults = records_of_child(variables, body)?
        .into_iter()
        .filter_map(|record| match record {
            Record::Finding(finding) if finding.is_fault() => Some(Finding::clone(&finding)),
            _ => None,
        });
    Some(faults.collect())
}

fn large_buffer(gpu: &Gpu, flags: cl_mem_flags) -> Result<cl_mem, cl_int> {
    create!(clCreateBuffer(gpu.context, flags, SIZE, null_mut()))
}

fn word_at(gpu: &Gpu, buffer: cl_mem, offset: usize) -> u32 {
    let mut word = 0u32;
    let to = (&raw mut word).cast();
    enqueue!(clEnqueueReadBuffer(
        gpu.queue, buffer, CL_TRUE, offset, 4, to
    ))
    .unwrap();
    word
}

/// Writes and reads the last element and the one after it, as an argument, as an integer and through a
/// stored pointer.
fn use_the_end(gpu: &Gpu, flags: cl_mem_flags) {
    const SOURCE: &str = "
        void use(global uint *p, global uint *out, ulong last) {
            volatile global uint *own = p + last + get_global_id(0);
            *own = 7;
            out[get_global_id(0)] = *own + 1;
        }
        typedef struct { global uint *p; } Holder;
        kernel void direct(global uint *p, global uint *out, ulong last) { use(p, out, last); }
        kernel void held(ulong p, global uint *out, ulong last) { use((global uint *)p, out, last); }
        kernel void stored(global Holder *holder, global uint *out, ulong last) { use(holder->p, out, last); }";
    let program = gpu.build(SOURCE, &format!("-cl-std=CL3.0 {OPTION}"));
    let run = |kernel: &Kernel, first: &dyn Arg, size: usize| {
        let out = gpu.zeroed::<u32>(2);
        kernel.run(&[first, &out, &(size / 4 - 1)], &[2], None);
        assert_eq!(out.read(), [8, 1]);
    };

    let (buffer, direct) = (large_buffer(gpu, flags).unwrap(), program.kernel("direct"));
    run(&direct, &buffer, SIZE);
    assert_eq!([SIZE, GIB].map(|end| word_at(gpu, buffer, end - 4)), [7, 0]);
    for [origin, size] in [[4096, 4 * GIB], [4 * GIB + 8192, 4096]] {
        let region = [origin, size];
        let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast());
        let part = create!(clCreateSubBuffer(buffer, 0, kind, region)).unwrap();
        run(&direct, &part, size);
        assert_eq!(
            [4, 0].map(|back| word_at(gpu, buffer, origin + size - back)),
            [7, 0]
        );
        ok(call!(clReleaseMemObject(part)));
    }
    ok(call!(clReleaseMemObject(buffer)));

    let svm = call!(clSVMAlloc(gpu.context, flags, SIZE, 0));
    assert!(!svm.is_null());
    let holder = gpu.buffer(&[svm]);
    for (name, first) in [("held", &svm as &dyn Arg), ("stored", &holder)] {
        let kernel = program.kernel(name);
        let (name, list) = (CL_KERNEL_EXEC_INFO_SVM_PTRS, (&raw const svm).cast());
        ok(call!(clSetKernelExecInfo(kernel.raw, name, 8, list)));
        run(&kernel, first, SIZE);
    }
    call!(clSVMFree(gpu.context, svm));
}

#[test]
fn the_last_element_is_reached_and_the_next_is_not() {
    run_on(TIGER_LAKE, "SOFTGEN_CHECK_PROOFS", |gpu| {
        assert_eq!(large_buffer(gpu, 0), Err(CL_INVALID_BUFFER_SIZE));
        use_the_end(gpu, UNRESTRICTED_SIZE);
    });
    let Some(found) = run_on("0xe20b", "SOFTGEN_CHECK", |gpu| use_the_end(gpu, 0)) else {
        return;
    };
    assert!(
        found.iter().all(|it| it.kind == FindingKind::OutOfBounds),
        "{found:#?}"
    );
    for kernel in ["direct", "held", "stored"] {
        let is_expected = |finding: &Finding| {
            finding.kernel.as_deref() == Some(kernel)
                && finding.message.contains("write at byte 5368709120 of")
        };
        assert!(found.iter().any(is_expected), "{kernel}: {found:#?}");
    }
}

/// What work-item `g` adds to the index in each kind of access: contiguous, reversed, irregular,
/// probably contiguous, and with lanes that are gigabytes apart.
type Step = (&'static str, fn(i64) -> i64);
const STEPS: [Step; 5] = [
    ("g", |g| g),
    ("63 - g", |g| 63 - g),
    ("g * g", |g| g * g),
    ("min(g, most)", |g| g),
    ("g + ((g & 3) << 30)", |g| g + ((g & 3) << 30)),
];

/// Exchanges elements at indices of each type, and compares with the offsets that C prescribes.
fn exchange_across_the_marks(gpu: &Gpu, strays: bool) {
    type Narrow = fn(i64) -> i64;
    let types: [(&str, usize, &str, Narrow); 7] = [
        ("uchar", 1, "short", |i| (i as i16).into()),
        ("uchar", 1, "int", |i| (i as i32).into()),
        ("uchar", 1, "uint", |i| (i as u32).into()),
        ("uchar", 1, "long", |i| i),
        ("ushort", 2, "int", |i| (i as i32).into()),
        ("ushort", 2, "uint", |i| (i as u32).into()),
        ("uint", 4, "ulong", |i| i),
    ];
    for (element, size, index, narrow) in types {
        let unsigned = if index.ends_with("long") {
            "ulong"
        } else {
            "uint"
        };
        let mut body = String::new();
        for (n, (step, _)) in STEPS.iter().enumerate() {
            body += &format!(
                "if (chosen >> {n} & 1) {{
                    global {element} *p = (global {element} *)(bytes + bias) + ({index})(({unsigned})first + ({step}));
                    out[g] = *p;
                    *p = g + value;
                }}"
            );
        }
        let source = format!(
            "kernel void k(global uchar *bytes, global uint *out, long bias, long first, uint chosen,
                           uint limit, uint value) {{
                {unsigned} g = get_global_id(0), most = limit;
                {body}
            }}"
        );
        let kernel = gpu.kernel(source, "");
        let mut host = vec![0u8; SIZE];
        let (flags, start) = (CL_MEM_USE_HOST_PTR, host.as_mut_ptr());
        let buffer = create!(clCreateBuffer(gpu.context, flags, SIZE, start.cast())).unwrap();
        let out = gpu.zeroed::<u32>(64);
        let mut model = HashMap::new();
        let mut value = 0u32;
        let marks = [0, 1 << 30, 1 << 31, 1 << 32, (SIZE / size) as i64];
        let places = [0, SIZE as i64 / 2].map(|bias| marks.map(|mark| (bias, mark - 35)));
        for (bias, first) in places.concat() {
            for (n, (name, step)) in STEPS.iter().enumerate() {
                let offset = |g| usize::try_from(bias + narrow(first + step(g)) * size as i64).ok();
                let offsets: Vec<_> = (0..64).map(|g| offset(g).filter(|&it| it < SIZE)).collect();
                if offsets.contains(&None) && !strays {
                    continue;
                }
                value = (value + 67) % 191;
                kernel.run(
                    &[&buffer, &out, &bias, &first, &(1u32 << n), &63u32, &value],
                    &[64],
                    None,
                );
                let exchange =
                    |(g, offset): (u32, &Option<usize>)| model.insert((*offset)?, g + value);
                let old = (0..)
                    .zip(&offsets)
                    .map(exchange)
                    .map(|old| old.unwrap_or(0));
                assert_eq!(
                    out.read(),
                    Vec::from_iter(old),
                    "{element}[{index}], {bias}, {first} + {name}"
                );
            }
        }
        ok(call!(clReleaseMemObject(buffer)));
        assert!(
            model
                .iter()
                .all(|(&offset, &value)| u32::from(host[offset]) == value)
        );
    }
}

#[test]
fn indices_of_each_type_cross_2_and_4_gib() {
    run_on(LUNAR_LAKE, "SOFTGEN_CHECK_PROOFS", |gpu| {
        exchange_across_the_marks(gpu, true)
    });
    let found = run_on(LUNAR_LAKE, "SOFTGEN_CHECK", |gpu| {
        exchange_across_the_marks(gpu, false)
    });
    assert_eq!(found.unwrap_or_default(), []);
}

#[test]
fn addresses_that_are_4_gib_apart_do_not_race() {
    const SOURCE: &str = "
        kernel void apart(global uint *p, ulong far) { size_t g = get_global_id(0); p[g / 2 + g % 2 * far] = g; }
        kernel void count(global uint *p, ulong far) { atomic_inc(p + get_global_id(0) % 2 * far); }
        kernel void same(global uint *p, ulong far) { size_t g = get_global_id(0); p[g / 2 + far] = g; }";
    let found = run_on(LUNAR_LAKE, "SOFTGEN_CHECK", |gpu| {
        let (program, buffer) = (gpu.build(SOURCE, ""), large_buffer(gpu, 0).unwrap());
        let run = |name| {
            program
                .kernel(name)
                .run(&[&buffer, &GIB], &[64], Some(&[16]))
        };
        run("apart");
        run("count");
        assert_eq!([0, 4 * GIB].map(|at| word_at(gpu, buffer, at)), [32, 33]);
        run("same");
    });
    let Some(found) = found else { return };
    let kinds = found.iter().map(|it| (it.kind, it.kernel.as_deref()));
    assert_eq!(Vec::from_iter(kinds), [(FindingKind::Race, Some("same"))]);
    assert!(found[0].message.contains("4294967296"), "{found:#?}");
}

#[test]
fn a_large_argument_needs_the_option_on_earlier_chips() {
    let found = run_on(TIGER_LAKE, "SOFTGEN_CHECK", |gpu| {
        let buffer = large_buffer(gpu, UNRESTRICTED_SIZE).unwrap();
        for (name, options) in [("with", OPTION), ("without", "")] {
            let source = format!("kernel void {name}(global int *p) {{ *p = 1; }}");
            gpu.kernel(source, options).run(&[&buffer], &[1], None);
        }
    });
    let Some(found) = found else { return };
    let kinds = found.iter().map(|it| (it.kind, it.kernel.as_deref()));
    assert_eq!(
        Vec::from_iter(kinds),
        [(FindingKind::LargeBuffer, Some("without"))]
    );
}

//! Checking mode finds through stored and generic pointers what it finds through arguments.

use crate::checking::{CHECK, buffer, findings, twin};
use crate::common::*;
use crate::pointers::{Pointers, Svm, declare};
use crate::surfaces::sub_buffer;
use serde_json::Value;

/// The functions are recursive, so that they are not inlined. `HIDE` makes a pointer flat.
/// Each piece of global memory has 128 elements.
const PRELUDE: &str = "typedef struct { global int *svm, *again; } Args; \
    void put(int *p, int at, int value) { if (at > 999) put(p, 0, 0); else p[at] = value; } \
    int get_own(private int *p, int at) { return at > 999 ? get_own(p, 0) : p[at]; }
    #define HIDE(p) ((int *)((uintptr_t)(p) ^ zero))\n";
const HEAD: &str = "(global int *data, global const int *input, global int *half_of_data, \
    global int *output, Args args, global int *global *table, global const int *seen, uint zero) { \
    local int tile[64]; int g = get_global_id(0), l = get_local_id(0), v = 0;";

/// The kind of finding, a part of its message, and the body of a kernel for two groups of 64.
const CASES: &[(&str, &str, &str)] = &[
    ("race", "argument `data`", "HIDE(data)[«l|g»] = g;"),
    (
        "race",
        "argument `data`",
        "data[g] = 1; v = HIDE(data)[g «^ 1|»];",
    ),
    (
        "race",
        "argument `seen`",
        "HIDE(seen)[g] = 1; v = seen[g «^ 1|»];",
    ),
    (
        "race",
        "variable `tile`",
        "put(HIDE(tile), l, l); «|barrier(CLK_LOCAL_MEM_FENCE);» v = tile[63 - l];",
    ),
    (
        "race",
        "offset 0 in argument `args`",
        "args.svm[«l|g»] = g;",
    ),
    (
        "race",
        "offset 8 in argument `args`",
        "args.svm[g] = 1; v = args.again[g «^ 1|»];",
    ),
    (
        "race",
        "offset 0 in argument `args`",
        "put(g & 1 ? data : to_global((int *)args.svm), «l|g», g);",
    ),
    ("race", "the allocation at 0x", "table[0][«l|g»] = g;"),
    (
        "race",
        "the allocation at 0x",
        "«table[g & 1][0]++|atomic_inc(table[g & 1])»;",
    ),
    (
        "out-of-bounds",
        "byte 512 of argument `data`",
        "HIDE(data)[g + «1|0»] = 1;",
    ),
    (
        "out-of-bounds",
        "byte 256 of variable `tile`",
        "put(HIDE(tile), l + «1|0», 1);",
    ),
    (
        "out-of-bounds",
        "byte 512 of the allocation behind",
        "args.svm[g + «1|0»] = 1;",
    ),
    (
        "out-of-bounds",
        "byte -4 of the allocation behind",
        "v = args.svm[g - «1|0»];",
    ),
    (
        "out-of-bounds",
        "of the allocation behind",
        "v = args.svm[«g ? table[0] - args.svm : 0|g»];",
    ),
    (
        "out-of-bounds",
        "byte 512 of the allocation at",
        "table[0][g + «1|0»] = 1;",
    ),
    ("out-of-bounds", "in no allocation", "v = *table[«2|1»];"),
    (
        "out-of-bounds",
        "private variable",
        "int own[4] = {0}; put(own, l % «5|4», 1); v = own[0];",
    ),
    (
        "out-of-bounds",
        "private variable",
        "int own[4] = {0}; v = get_own(own, l % 4 - «1|0»);",
    ),
    (
        "out-of-bounds",
        "private variable",
        "int own[4] = {0}; v = HIDE(own)[l % «5|4»];",
    ),
    (
        "out-of-bounds",
        "private variable",
        "int a[4] = {0}, b[4] = {0}; v = (l & 1 ? a : b)[l % «9|4»];",
    ),
    (
        "read-only",
        "argument `input`",
        "HIDE(«input|data»)[g] = 1;",
    ),
    (
        "misaligned",
        "the allocation at",
        "v = ((global int4 *)(table[0] + «1|4»))[l % 8].y;",
    ),
    (
        "unwritten",
        "variable `tile`",
        "if (l < «63|64») tile[l] = 1; barrier(CLK_LOCAL_MEM_FENCE); v = HIDE(tile)[l];",
    ),
];

/// These are correct, although each looks like a fault from some point of view.
const HARMLESS: &[&str] = &[
    // The access straddles the end of a sub-buffer, but lies inside the parent.
    "v = vload4(0, HIDE(data) + 62).w;",
    // The pointer is biased into another allocation.
    "args.svm[table[0] - args.svm + g] = 1;",
    "int own[3] = {0}; put(own, 2, 1); v = get_own(own, 2) + HIDE(own + 3)[-1];",
    "int *p = HIDE(&args); v = p[l % 4];",
    "struct { private int *p; } holder = {&v}; put(HIDE(&v), 0, 1); v = **(private int *private *)HIDE(&holder);",
    "float own[3]; sincos(1.0f, (float *)HIDE(own + 2)); vstore3(1.0f, 0, (float *)HIDE(own)); v = own[l % 3];",
];

pub fn of_kernel<'a>(found: &'a [Value], name: &str) -> Vec<&'a Value> {
    let is_its = |finding: &&Value| finding["kernel"] == name;
    found.iter().filter(is_its).collect()
}

#[test]
fn each_fault_is_found_through_a_stored_pointer_and_its_twin_is_silent() {
    let found = findings(CHECK, || {
        let gpu = Gpu::new(SKL_NEO);
        let [data, input, output, seen] =
            [CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, 0, 0].map(|flags| buffer(&gpu, flags));
        let half = sub_buffer(data, 0, 256);
        let [svm, first, second] = [(); 3].map(|()| Svm::new(&gpu, 512));
        let table = gpu.buffer(&[first.address, second.address, 0]);
        let mut kernels = Vec::new();
        for (number, (.., body)) in CASES.iter().enumerate() {
            kernels.push((format!("faulty{number}"), twin(body, 0)));
            kernels.push((format!("correct{number}"), twin(body, 1)));
        }
        let harmless = HARMLESS.iter().enumerate();
        kernels.extend(harmless.map(|(number, &body)| (format!("harmless{number}"), body.into())));
        let text = |(name, body): &(String, String)| {
            format!("kernel void {name}{HEAD} {body} output[g] = v; }}\n")
        };
        let source: String = kernels.iter().map(text).collect();
        let program = gpu.build(PRELUDE.to_owned() + &source, "-cl-std=CL2.0");
        for (name, _) in &kernels {
            let args = Pointers([svm.address; 2]);
            let args: [&dyn Arg; 8] = [&data, &input, &half, &output, &args, &table, &seen, &0u32];
            let kernel = program.kernel(name);
            declare(&kernel, &[svm.address, first.address, second.address]);
            kernel.run(&args, &[128], Some(&[64]));
        }
    });
    let Some((found, _)) = found else { return };
    for (number, (kind, words, body)) in CASES.iter().enumerate() {
        let own = of_kernel(&found, &format!("faulty{number}"));
        let is_right = |finding: &&Value| {
            finding["kind"] == *kind && finding["message"].as_str().unwrap().contains(words)
        };
        assert!(own.iter().any(is_right), "{body}: {own:#?}");
    }
    let is_false_alarm = |finding: &&Value| {
        finding["kernel"]
            .as_str()
            .is_some_and(|name| !name.starts_with("faulty"))
    };
    let false_alarms: Vec<_> = found.iter().filter(is_false_alarm).collect();
    assert!(false_alarms.is_empty(), "{false_alarms:#?}");
}

#[test]
fn a_race_in_svm_between_the_ends_of_a_large_launch_is_found() {
    let found = findings(CHECK, || {
        let gpu = Gpu::new(SKL_NEO);
        let source = "kernel void k(global int *global *table, int n) {
            int g = get_global_id(0);
            table[g % n >> 16][g % n & 0xffff] = g;
        }";
        let parts = [(); 4].map(|()| Svm::new(&gpu, 4 << 16));
        let addresses = parts.each_ref().map(|part| part.address);
        let table = gpu.buffer(&addresses);
        for (name, n) in [("faulty", (1 << 18) - 1), ("correct", 1 << 18)] {
            let kernel = gpu.kernel(source, &format!("-cl-std=CL2.0 -D k={name}"));
            declare(&kernel, &addresses);
            kernel.run(&[&table, &n], &[1 << 18], None);
        }
    });
    if let Some((found, _)) = found {
        let seen: Vec<_> = found
            .iter()
            .map(|each| (each["kind"].as_str(), each["kernel"].as_str()))
            .collect();
        assert_eq!(seen, [(Some("race"), Some("faulty"))]);
    }
}

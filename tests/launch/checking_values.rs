//! Checking mode finds the faults that a kernel tests for by itself: the use of undefined data, and
//! operands for which an operation is undefined. It is silent on each correct twin.

use crate::checking::{CHECK, buffer, findings, twin};
use crate::common::*;
use serde_json::Value;
use std::ptr::null_mut;

/// The kind of finding, its object, a part of its message, and the body of a kernel for two groups of
/// 64 work-items. `«faulty|correct»` gives the two twins, and the line that ends with `//!` is the one
/// to be reported.
pub type Case = (&'static str, &'static str, &'static str, &'static str);

/// Nothing has written `fresh`, and `known` holds 0, 1, 2 and so on.
const HEAD: &str = "(global int *fresh, global int *known, global int *out, local int *tile, \
    write_only image2d_t image) { int g = get_global_id(0), l = get_local_id(0), v = 0;";
const TYPES: &str = "typedef struct { char tag; int value; } Padded; \
    typedef struct { int slots[2][2]; int count; } List; \
    typedef struct { int count; int items[1]; } Open; ";

#[rustfmt::skip]
const UNDEFINED: &[Case] = &[
    ("unwritten", "fresh", "a branch", "int x = «fresh|known»[g];\n if (x > 3) out[g] = 1; //!"),
    ("unwritten", "fresh", "an address", "v = known[«fresh|known»[g] & 7]; //!"),
    ("unwritten", "fresh", "an atomic", "atomic_inc(«fresh|known» + 5); //!"),
    ("unwritten", "fresh", "stored to global", "out[g] = fresh[g] «+ 1|»; //!"),
    ("unwritten", "fresh", "stored", "out[g] = fresh[g] * known[«1|0»]; //!"),
    ("unwritten", "fresh", "stored", "out[g] = as_int(as_float(«fresh|known»[g]) * known[0]); //!"),
    ("unwritten", "fresh", "stored",
        "float x = sin(as_float(fresh[g]));\n out[g] = select(1, (int)x, known[g] «>=|<» 0); //!"),
    ("unwritten", "fresh", "a branch",
        "tile[l] = l < «32|64» ? 1 : fresh[g]; barrier(CLK_LOCAL_MEM_FENCE);\n if (tile[63 - l]) out[g] = 1; //!"),
    ("unwritten", "tile", "stored",
        "if (l < «63|64») tile[l] = 1; barrier(CLK_LOCAL_MEM_FENCE);
         if (l < 32) tile[l] += tile[l + 32]; barrier(CLK_LOCAL_MEM_FENCE);\n out[g] = tile[31]; //!"),
    ("unwritten", "own", "a branch",
        "local int own[64]; if (g < «64|128») own[l] = l;\n if (own[l]) out[g] = 1; //!"),
    ("unwritten", "tile", "stored",
        "local int4 *p = (local int4 *)tile;\n if (l == 0) { p->xy = 1; out[g] = p->«z|y» + 1; } //!"),
    // A branch that only chooses a value is no use yet, and none at all if the choice is void.
    ("unwritten", "fresh", "stored",
        "int x = fresh[g], most = x > 3 ? x + 1 : 3;\n out[g] = l < «63|64» ? 0 : most; //!"),
    ("unwritten", "fresh", "a branch",
        "bool again = known[«0|1»]; for (int i = 0; i < known[2]; i++) if (fresh[i] > 3) again = true;
         if (again) out[g] = 1; //!"),
    ("unwritten", "i", "a branch", "int i«| = 0»;\n if (i < 4) out[g] = 1; //!"),
    ("unwritten", "sum", "stored",
        "int sum; if (l < «63|64») sum = 0; for (int i = 0; i < known[3]; i++) sum += i;\n out[g] = sum; //!"),
    ("unwritten", "slots", "stored",
        "int slots[8]; slots[l % 8] = l;\n out[g] = slots[(l + known[«1|0»]) % 8]; //!"),
    ("unwritten", "part", "stored",
        "int4 part; «|part.x = 1;»\n if (g < 32) ((global int4 *)out)[g] = part; //!"),
    ("unwritten", "b", "a branch",
        "int a[4] = {1}, b[4]; b[«1|2»] = 1; int *p = l & 1 ? a : b;\n if (p[known[2]]) out[g] = 1; //!"),
    ("unwritten", "one", "a branch",
        "Padded one, two; one.«tag|value» = 1; two = one;\n if (two.value) out[g] = 1; //!"),
    // Padding goes through global memory, and only a use of it is a fault.
    ("unwritten", "known", "a branch",
        "Padded one; one.tag = 1; one.value = 2; if (g < 64) { ((global Padded *)known)[g] = one;
         if (known[2 * g] & «0xff00|0xff») out[g] = 1; } //!"),
    ("unwritten", "word", "a branch",
        "uint word; word = (word & ~0xf0) | (l & 0xf0);\n if (word >> «8|4» & 15) out[g] = 1; //!"),
    ("unwritten", "colour", "stored",
        "float4 colour; colour.xyz = l; colour = sqrt(colour);\n out[g] = colour.«w|z»; //!"),
    ("unwritten", "fresh", "stored",
        "int x = l % 8 ? 1 : fresh[g];\n out[g] = sub_group_broadcast(x, «0|1») + 1; //!"),
    ("unwritten", "fresh", "stored",
        "out[g] = work_group_reduce_add(l < «63|64» ? 1 : fresh[g]); //!"),
    ("unwritten", "fresh", "a branch",
        "event_t e = async_work_group_copy(tile, «fresh|known», 64, 0); wait_group_events(1, &e);
         if (tile[l]) out[g] = 1; //!"),
    ("unwritten", "tile", "a branch",
        "int *p = known[1] ? (int *)tile : (int *)known; if (l < «63|64») p[l] = 1;\n if (p[l]) out[g] = 1; //!"),
    ("unwritten", "", "bytes of memory",
        "global int *p = (global int *)((ulong)fresh + known[4] * g); «|*p = 1;»\n if (*p) out[g] = 1; //!"),
    ("division-by-zero", "", "divided by zero", "int q = 100 / known[l «|+ 1»]; //!\n out[g] = q;"),
    ("division-by-zero", "", "divided by zero",
        "int2 d = (int2)(l, 1), q = 7 % d; //!\n out[g] = (d «>=|>» 0 ? q : 0).x;"),
];

#[rustfmt::skip]
const OPERANDS: &[Case] = &[
    ("out-of-bounds", "list", "index 4 is outside an array of 4",
        "List list = {{{1}}, 4};\n list.slots[0][l % «5|4»] = 1; //!\n v = list.count;"),
    ("out-of-bounds", "known", "index 4 is outside",
        "v = ((global List *)known)[l % 8].slots[l % «3|2»][0]; //!"),
    ("out-of-bounds", "list", "index -1 is outside",
        "local List list[2];\n if (l == 0) list[1].slots[0][known[0] «- 1|»] = 1; //!"),
    // The last member may stand for an array of any length.
    ("out-of-bounds", "known", "at byte 512", "v = ((global Open *)known)->items[«g|l»]; //!"),
    ("misaligned", "out", "block write at byte 8 of argument `out`, which is not aligned to 16",
        "if (g < get_sub_group_size())\n intel_sub_group_block_write((global uint *)out + «2|4», l); //!"),
    ("misaligned", "known", "block read at byte 2",
        "v = intel_sub_group_block_read_us((global ushort *)known + «1|2»); //!"),
    ("misaligned", "", "4-byte access at byte 2 of a private variable",
        "short own[4] = {0}; out[g] = (ulong)own;\n v = *(int *)(own + known[«1|2»]); //!"),
    ("image-type", "image", "write_imageui on argument `image`, whose format is R/FLOAT",
        "if (g == 0) write_image«ui|f»(image, (int2)0, 1); //!"),
    ("mul24-range", "", "mul24 is 8388608", "v = mul24(l + (1 << 23) - «63|64», -(1 << 23)); //!"),
    ("mul24-range", "", "mad24 is 16777216",
        "v = mad24((uint2)3, (uint2)(1, l + (1 << 24) - «63|64»), (uint2)(1 << 30)).y; //!"),
];

#[rustfmt::skip]
const NOT_FINITE: &[Case] = &[
    ("nan", "out", "a NaN is stored at byte 0 of argument `out`; it began on line 1",
        "float x = sqrt(known[g] - «1|0».0f);\n x = 2 * x + 1;\n ((global float *)out)[g] = x; //!"),
    ("nan", "out", "an infinity",
        "float x = 1.0f / known[g];\n ((global float *)out)[g] = «x|isinf(x) ? INFINITY : x»; //!"),
    ("nan", "tile", "it began on line 2",
        "float own[4] = {0};\n own[l % 4] = exp(«100.0f * l|as_float(known[0] + 0x7fc00000)»);
         ((local float *)tile)[l] = own[known[l] % 4]; //!"),
];

fn float_image(gpu: &Gpu) -> cl_mem {
    let mut format = cl_image_format {
        image_channel_order: CL_R,
        image_channel_data_type: CL_FLOAT,
    };
    // SAFETY: the format is valid, and there is no host pointer.
    created(|e| unsafe { clCreateImage2D(gpu.context, 0, &mut format, 1, 1, 0, null_mut(), e) })
        .unwrap()
}

fn run_twins(cases: &[Case]) {
    let gpu = Gpu::new(SKL_NEO);
    let image = float_image(&gpu);
    let numbers: Vec<i32> = (0..128).collect();
    for (number, (.., body)) in cases.iter().enumerate() {
        for (side, name) in ["faulty", "correct"].into_iter().enumerate() {
            let body = twin(body, side);
            let source = format!("{TYPES}kernel void {name}{number}{HEAD} {body}\n }}");
            let (fresh, known) = (buffer(&gpu, 0), gpu.buffer(&numbers));
            gpu.kernel(source, "-cl-std=CL2.0").run(
                &[&fresh, &known, &buffer(&gpu, 0), &Local(256), &image],
                &[128],
                Some(&[64]),
            );
        }
    }
}

pub fn compare(cases: &[Case], found: &[Value]) {
    let mut wrong = Vec::new();
    for (number, &(kind, object, words, body)) in cases.iter().enumerate() {
        let of = |name: &str| -> Vec<_> {
            let is_own = |finding: &&Value| finding["kernel"] == format!("{name}{number}");
            found.iter().filter(is_own).collect()
        };
        let line = 1 + body.lines().position(|l| l.ends_with("//!")).unwrap();
        let is_expected = |finding: &Value| {
            finding["kind"] == kind
                && finding["line"] == line
                && finding["object"].as_str().unwrap_or("") == object
                && finding["message"].as_str().unwrap().contains(words)
        };
        let (faulty, correct) = (of("faulty"), of("correct"));
        if !correct.is_empty() || !matches!(faulty[..], [only] if is_expected(only)) {
            let brief = |f: &Value| format!("\n  {}:{}: {}", f["kernel"], f["line"], f["message"]);
            let seen: String = faulty.into_iter().chain(correct).map(brief).collect();
            wrong.push(format!("{body}{seen}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn undefined_data_is_reported_where_it_is_used() {
    if let Some((found, _)) = findings(CHECK, || run_twins(UNDEFINED)) {
        compare(UNDEFINED, &found);
    }
}

#[test]
fn operands_outside_their_range_are_reported() {
    if let Some((found, _)) = findings(CHECK, || run_twins(OPERANDS)) {
        compare(OPERANDS, &found);
    }
}

#[test]
fn a_nan_is_reported_on_request_if_the_kernel_has_made_it() {
    let log = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("check-nan.json");
    let variables = [
        CHECK,
        ("SOFTGEN_FIND_NAN", "1"),
        ("SOFTGEN_CHECK_LOG", log.to_str().unwrap()),
    ];
    std::fs::write(&log, "").unwrap();
    if in_child(&variables, || run_twins(NOT_FINITE)).is_some() {
        let lines = std::fs::read_to_string(log).unwrap();
        let parse = |line| serde_json::from_str(line).unwrap();
        compare(NOT_FINITE, &lines.lines().map(parse).collect::<Vec<_>>());
    }
    if let Some((found, _)) = findings(CHECK, || run_twins(&NOT_FINITE[..1])) {
        assert!(found.iter().all(|finding| finding["kind"] == "leak"));
    }
}

//! Checking mode tests the rules of the matrix and 2D block functions, and follows named barriers. It
//! is silent on each correct twin.

use crate::checking::{CHECK, findings, twin};
use crate::checking_values::{Case, compare};
use crate::common::*;

const PRELUDE: &str = "uint own[8] = {0}; int l = get_local_id(0); local int tile[32];";

/// These are for two sub-groups of 16, on a device that has no smaller ones.
#[rustfmt::skip]
const AT_16: &[Case] = &[
    ("misaligned", "p", "64 bytes", "READ(p + «8|16», 64, 2, 64, (int2)0, own); //!"),
    ("misaligned", "p", "width of 66", "READ(p, «66|68», 2, 80, (int2)0, own); //!"),
    ("misaligned", "p", "pitch of 72", "READ(p, 64, 2, «72|80», (int2)0, own); //!"),
    ("misaligned", "p", "column 3", "intel_sub_group_2d_block_prefetch_16b_8r16x1c(p, 64, 2, 64, (int2)(«3|2», 0)); //!"),
    ("matrix-size", "p", "width of 60", "READ(p, «60|64», 2, 64, (int2)(3, -1), own); //!"),
    ("matrix-size", "p", "height of 0", "READ(p, 64, «0|1», 64, (int2)0, own); //!"),
    ("matrix-size", "p", "less than the width", "READ(p, 80, 2, «64|80», (int2)0, own); //!"),
    ("divergence", "p", "different arguments", "READ(p, 64, 2, 64, (int2)(0, l / «8|16»), own); //!"),
    ("out-of-bounds", "p", "read", "READ(p, 64, «17|16», 64, (int2)(0, 15), own); //!"),
    ("out-of-bounds", "", "private", "uint few[«1|2»];\n READ(p, 64, 2, 64, (int2)0, few); //!"),
    ("race", "p", "write",
        "own[0] = l; intel_sub_group_2d_block_write_32b_1r16x1c(p, 64, 2, 64, (int2)(0, l / «32|16»), own); //!"),
    ("matrix-size", "", "full sub-group of 8", "p[l] = MAD((«int|short»)l, (int8)1, 0); //!"),
    ("divergence", "", "sub-group", "if (l < «8|16») p[l] = MAD((short)l, (int8)1, 0); //!"),
    ("unwritten", "a", "stored", "short a; if (l != «3|32») a = 1;\n p[l] = MAD(a, (int8)1, 0); //!"),
    ("misaligned", "p", "4 bytes", "intel_sub_group_block_prefetch_uc((global uchar *)p + «2|4»); //!"),
    ("race", "tile", "read", "local NamedBarrier_t *team = named_barrier_init(2); if (l < 16) tile[l] = l;
        «|work_group_named_barrier(team, CLK_LOCAL_MEM_FENCE);»\n if (l >= 16) p[l] = tile[l - 16]; //!"),
    ("race", "tile", "read", "local NamedBarrier_t *team = named_barrier_init(2); if (l < 16) tile[l] = l;
        work_group_named_barrier(team, «0|CLK_LOCAL_MEM_FENCE»);\n if (l >= 16) p[l] = tile[l - 16]; //!"),
];

/// These are for four sub-groups of 8, unless `SIZE` says otherwise.
#[rustfmt::skip]
const AT_8: &[Case] = &[
    ("matrix-size", "", "one of 16", "SIZE(«16|8») p[l] = MAD(l, (int8)1, 0); //!"),
    ("matrix-size", "", "smaller ones", "SIZE(«16|8») p[l] = MAD((«short|int»)l, (int8)1, 0); //!"),
    ("divergence", "", "sub-group",
        "SIZE(8) if (l % 8 < «4|8») p[l] = intel_sub_group_i8_i8_split_matrix_mad_k32(l, (int8)1, (int2)0).y; //!"),
];

fn run_twins(spec: &str, cases: &[Case]) {
    let gpu = Gpu::new(spec);
    for (number, (.., body)) in cases.iter().enumerate() {
        for (side, name) in ["faulty", "correct"].into_iter().enumerate() {
            let body = twin(body, side);
            let sized = body
                .strip_prefix("SIZE(")
                .and_then(|rest| rest.split_once(')'));
            let (size, body) = sized.unwrap_or(("16", &body));
            let source = format!(
                "__attribute__((intel_reqd_sub_group_size({size}))) \
                kernel void {name}{number}(global int *p) {{ {PRELUDE} {body}\n }}"
            );
            let options = "-cl-std=CL3.0 -DREAD=intel_sub_group_2d_block_read_32b_2r16x1c \
                -DMAD=intel_sub_group_i8_i8_matrix_mad_k32";
            gpu.kernel(source, options)
                .run(&[&gpu.zeroed::<i32>(256)], &[32], Some(&[32]));
        }
    }
}

#[test]
fn each_rule_is_tested_in_sub_groups_of_16() {
    if let Some((found, _)) = findings(CHECK, || run_twins(BMG, AT_16)) {
        compare(AT_16, &found);
    }
}

#[test]
fn each_rule_is_tested_in_sub_groups_of_8() {
    if let Some((found, _)) = findings(CHECK, || run_twins(DG2, AT_8)) {
        compare(AT_8, &found);
    }
}

//! The freedom `sub-groups`: a kernel that requires no size gets any that it could get.

use crate::common::*;
use crate::{assert_exposed, run_on};
use softgen_abi::settings;

#[test]
fn a_size_that_is_assumed_shows() {
    assert_exposed("2:sub-groups", |mended| {
        let source = "
            #if MENDED
            __attribute__((intel_reqd_sub_group_size(32)))
            #endif
            kernel void k(global int *p) { p[get_global_id(0)] = sub_group_reduce_add(1); }";
        run_on(TGL, source, mended, &[0; 64], 64) == [32; 64]
    });
}

#[test]
fn lock_step_that_is_assumed_shows() {
    assert_exposed("1:sub-groups", |mended| {
        let source = "kernel void k(global int *p) {
            volatile local int shared[16];
            size_t i = get_local_id(0);
            shared[i] = p[i];
            if (MENDED) barrier(CLK_LOCAL_MEM_FENCE);
            p[i] = shared[i ^ 8];
        }";
        // On a host with narrow registers, a plain run shows this fault too.
        let is_plain = settings::VARY.get().is_none();
        run_on(SKL, source, mended || is_plain, &[4; 16], 16) == [4; 16]
    });
}

#[test]
fn the_first_seeds_give_each_possible_size_and_the_queries_agree() {
    for (spec, value, seed, size) in [
        (SKL_NEO, "1", "1", 8),
        (SKL_NEO, "1", "2", 16),
        (SKL_NEO, "intel_sub_group_shuffle(1, p[0])", "1", 8),
        (SKL, "1", "1", 8),
    ] {
        let variables = [
            (settings::VARY.name(), seed),
            ("CASE", &format!("{spec} {value}")),
        ];
        in_child(&variables, || {
            let source = format!(
                "kernel void k(global int *p) {{ p[get_global_id(0)] = sub_group_reduce_add({value}); }}"
            );
            let gpu = Gpu::new(spec);
            let kernel = gpu.kernel(&source, "");
            let multiple: usize = kernel.group_info(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
            assert_eq!(multiple, size as usize);
            assert_eq!(run_on(spec, &source, true, &[0; 32], 32), [size; 32]);
        });
    }
}

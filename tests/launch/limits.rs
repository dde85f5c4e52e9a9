//! A launch works up to each reported limit, and is refused beyond it.

use crate::common::*;
use std::ptr::{null, null_mut};

const SIZES: &str = "kernel void k(global uint *out) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
        for (int dim = 0; dim < 3; dim++) out[dim] = get_local_size(dim);
    atomic_inc(out + 3);
}";

#[test]
fn sizes_are_checked() {
    let gpu = Gpu::new(BDW);
    let kernel = gpu.kernel(SIZES, "");
    let out = gpu.zeroed::<u32>(4);
    for (global, local, error) in [
        (&[][..], None, CL_INVALID_WORK_DIMENSION),
        (&[1, 1, 1, 1], None, CL_INVALID_WORK_DIMENSION),
        (&[4, 0], None, CL_INVALID_GLOBAL_WORK_SIZE),
        (&[1 << 32], None, CL_INVALID_GLOBAL_WORK_SIZE),
        (&[8], Some(&[0][..]), CL_INVALID_WORK_GROUP_SIZE),
        (&[8], Some(&[3]), CL_INVALID_WORK_GROUP_SIZE),
        (&[32, 32], Some(&[32, 32]), CL_INVALID_WORK_GROUP_SIZE),
        (
            &[8, 8],
            Some(&[1 << 32, 1 << 32]),
            CL_INVALID_WORK_GROUP_SIZE,
        ),
    ] {
        assert_eq!(
            kernel.try_run(&[&out], global, local),
            Err(error),
            "{global:?} {local:?}"
        );
    }
    let offset = u32::MAX as usize - 7;
    // SAFETY: there is one dimension, and no list.
    let status = unsafe {
        clEnqueueNDRangeKernel(
            gpu.queue,
            kernel.raw,
            1,
            &offset,
            &8,
            null(),
            0,
            null(),
            null_mut(),
        )
    };
    assert_eq!(status, CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(out.read(), [0; 4]);
}

#[test]
fn a_missing_local_size_follows_the_driver() {
    for (spec, expected) in [(BDW, [50, 4, 1, 1200]), (SKL_NEO, [100, 2, 1, 1200])] {
        let gpu = Gpu::new(spec);
        let out = gpu.zeroed::<u32>(4);
        gpu.kernel(SIZES, "").run(&[&out], &[100, 12], None);
        assert_eq!(out.read(), expected, "{spec}");
    }
}

#[test]
fn the_suggested_local_size_is_the_one_that_a_launch_gets() {
    type Suggest = unsafe extern "C" fn(
        cl_command_queue,
        cl_kernel,
        cl_uint,
        *const usize,
        *const usize,
        *mut usize,
    ) -> cl_int;
    let gpu = Gpu::new(TGL);
    let kernel = gpu.kernel(SIZES, "");
    let out = gpu.zeroed::<u32>(4);
    let name = c"clGetKernelSuggestedLocalWorkSizeKHR";
    // SAFETY: the function of this name has this type.
    let suggest: Option<Suggest> = unsafe {
        std::mem::transmute(clGetExtensionFunctionAddressForPlatform(
            gpu.info(CL_DEVICE_PLATFORM),
            name.as_ptr(),
        ))
    };
    let global = [30, 35, 4];
    let mut local = [0; 3];
    // SAFETY: both arrays have three entries.
    let mut ask = || unsafe {
        suggest.unwrap()(
            gpu.queue,
            kernel.raw,
            3,
            null(),
            global.as_ptr(),
            local.as_mut_ptr(),
        )
    };
    assert_eq!(ask(), CL_INVALID_KERNEL_ARGS);
    kernel.run(&[&out], &global, None);
    ok(ask());
    assert_eq!((local, out.read()), ([30, 7, 2], vec![30, 7, 2, 4200]));
}

#[test]
fn a_required_size_is_used_and_enforced() {
    let gpu = Gpu::new(SKL_NEO);
    let source = format!("__attribute__((reqd_work_group_size(2, 3, 1))) {SIZES}");
    let kernel = gpu.kernel(source, "");
    let out = gpu.zeroed::<u32>(4);
    assert_eq!(
        kernel.try_run(&[&out], &[6, 6], Some(&[3, 2])),
        Err(CL_INVALID_WORK_GROUP_SIZE)
    );
    assert_eq!(
        kernel.try_run(&[&out], &[6], None),
        Err(CL_INVALID_WORK_GROUP_SIZE)
    );
    kernel.run(&[&out], &[6, 6], None);
    assert_eq!(out.read(), [2, 3, 1, 36]);
}

#[test]
fn newer_devices_take_empty_ranges_and_remainders() {
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.zeroed::<u32>(4);
    assert_eq!(
        gpu.kernel(SIZES, "").try_run(&[&out], &[10], Some(&[4])),
        Err(CL_INVALID_WORK_GROUP_SIZE)
    );
    let kernel = gpu.kernel(SIZES, "-cl-std=CL3.0");
    kernel.run(&[&out], &[0], None);
    kernel.run(&[&out], &[10, 3], Some(&[4, 2]));
    assert_eq!(out.read(), [4, 2, 1, 30]);
}

#[test]
fn many_local_sizes_share_a_few_variants() {
    let printed = in_child(&[("SOFTGEN_LOG", "softgen::exec=debug")], || {
        let gpu = Gpu::new(BDW);
        let kernel = gpu.kernel(SIZES, "");
        for size in 2..60 {
            let out = gpu.zeroed::<u32>(4);
            kernel.run(&[&out], &[3 * size], Some(&[size]));
            assert_eq!(out.read(), [size, 1, 1, 3 * size].map(|value| value as u32));
        }
    });
    if let Some(Printed { stderr, .. }) = printed {
        assert_eq!(stderr.matches("loaded `k`").count(), 5, "{stderr}");
    }
}

#[test]
fn local_variables_and_arguments_share_one_limit() {
    let gpu = Gpu::new(IVB);
    let source = "kernel void k(global int *out, local int *more) {
        volatile local int fixed[256];
        fixed[0] = 3;
        more[16127] = 4;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = fixed[0] + more[16127];
    }";
    let kernel = gpu.kernel(source, "");
    let out = gpu.zeroed::<i32>(1);
    assert_eq!(kernel.group_info::<u64>(CL_KERNEL_LOCAL_MEM_SIZE), 1024);
    kernel.run(&[&out, &Local(64512)], &[1], None);
    assert_eq!(kernel.group_info::<u64>(CL_KERNEL_LOCAL_MEM_SIZE), 65536);
    assert_eq!(out.read(), [7]);
    for size in [64513, usize::MAX] {
        assert_eq!(
            kernel.try_run(&[&out, &Local(size)], &[1], None),
            Err(CL_OUT_OF_RESOURCES)
        );
    }
}

#[test]
fn constant_arguments_are_counted() {
    let gpu = Gpu::new(BDW);
    let limit = gpu.info::<u32>(CL_DEVICE_MAX_CONSTANT_ARGS) as usize;
    let one = gpu.buffer(&[1u32]);
    let out = gpu.zeroed::<u32>(1);
    let run = |count: usize| {
        let list = |pattern: &str| {
            (0..count)
                .map(|n| pattern.replace('#', &n.to_string()))
                .collect::<String>()
        };
        let program = gpu.program(format!(
            "kernel void k(global uint *out{}) {{ *out = 0{}; }}",
            list(", constant uint *c#"),
            list(" + *c#")
        ));
        program.try_build("")?;
        let mut args: Vec<&dyn Arg> = vec![&one; count + 1];
        args[0] = &out;
        program.kernel("k").try_run(&args, &[1], None)
    };
    assert_eq!(run(limit), Ok(()));
    assert_eq!(run(limit + 1), Err(CL_OUT_OF_RESOURCES));
    assert_eq!(out.read(), [limit as u32]);
}

#[test]
fn sub_group_queries_agree_with_the_kernel() {
    let body = "kernel void k(global uint *out) { out[0] = get_max_sub_group_size(); out[1] = get_num_sub_groups(); }";
    let gpu = Gpu::new(SKL_NEO);
    for (attribute, size) in [
        ("", 32),
        ("work_group_size_hint(8, 1, 1)", 8),
        ("intel_reqd_sub_group_size(16)", 16),
    ] {
        let kernel = gpu.kernel(format!("__attribute__(({attribute})) {body}"), "");
        let out = gpu.zeroed::<u32>(2);
        let local = [8usize, 5];
        kernel.run(&[&out], &local, Some(&local));
        let ask = |name| {
            // SAFETY: the input has the size given, and `query` passes valid pointers.
            query::<usize>(|size, value, needed| unsafe {
                clGetKernelSubGroupInfo(
                    kernel.raw,
                    gpu.device,
                    name,
                    16,
                    local.as_ptr().cast(),
                    size,
                    value,
                    needed,
                )
            })
            .unwrap()[0] as u32
        };
        let expected = [size, 40u32.div_ceil(size)];
        assert_eq!(out.read(), expected);
        assert_eq!(
            [
                CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE
            ]
            .map(ask),
            expected
        );
    }
}

//! Tests kernel objects and their arguments.

use crate::common::*;
use std::ptr::{null, null_mut};

const ADD: &str = "kernel void k(global int *out, int step) { out[get_global_id(0)] += step; }";

#[test]
fn each_kind_of_argument_refuses_the_others() {
    let gpu = Gpu::new(BDW);
    let other = Gpu::new(BDW);
    let source = "kernel void k(global int *g, local int *l, short3 v, read_only image2d_t i, sampler_t s) {}";
    let kernel = gpu.kernel(source, "");
    let buffer = gpu.zeroed::<i32>(1);
    let cases: [(u32, &dyn Arg, cl_int); 12] = [
        (0, &1u32, CL_INVALID_ARG_SIZE),
        (0, &gpu.queue, CL_INVALID_MEM_OBJECT),
        (0, &other.zeroed::<i32>(1), CL_INVALID_CONTEXT),
        (1, &buffer, CL_INVALID_ARG_VALUE),
        (1, &Local(0), CL_INVALID_ARG_SIZE),
        (2, &[0i16; 3], CL_INVALID_ARG_SIZE),
        (2, &Local(8), CL_INVALID_ARG_VALUE),
        (3, &buffer, CL_INVALID_MEM_OBJECT),
        (3, &null_mut::<c_void>(), CL_INVALID_MEM_OBJECT),
        (4, &buffer, CL_INVALID_SAMPLER),
        (4, &0u32, CL_INVALID_ARG_SIZE),
        (5, &buffer, CL_INVALID_ARG_INDEX),
    ];
    for (index, value, error) in cases {
        assert_eq!(kernel.try_set(index, value), Err(error), "argument {index}");
    }
    assert_eq!(
        kernel.try_run(&[&buffer], &[1], None),
        Err(CL_INVALID_KERNEL_ARGS)
    );
}

#[test]
fn a_launch_keeps_its_arguments_and_a_kernel_does_not() {
    let gpu = Gpu::new(SKL_NEO);
    let kernel = gpu.kernel(ADD, "");
    let kept = gpu.zeroed::<i32>(1);
    let dropped = gpu.zeroed::<i32>(1);
    // SAFETY: the handles are valid, and the wait list has one event.
    unsafe {
        let gate = created(|e| clCreateUserEvent(gpu.context, e)).unwrap();
        for (buffer, step) in [(&kept, 1), (&kept, 20), (&dropped, 300)] {
            kernel
                .try_set(0, buffer)
                .and(kernel.try_set(1, &step))
                .unwrap();
            ok(clEnqueueTask(gpu.queue, kernel.raw, 1, &gate, null_mut()));
        }
        drop(dropped);
        ok(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    assert_eq!(kept.read(), [21]);
    assert_eq!(kernel.try_run(&[], &[1], None), Err(CL_INVALID_MEM_OBJECT));
}

#[test]
fn a_clone_has_arguments_of_its_own() {
    let gpu = Gpu::new(SKL_NEO);
    let kernel = gpu.kernel(ADD, "");
    let out = gpu.zeroed::<i32>(1);
    kernel.run(&[&out, &1], &[1], None);
    // SAFETY: the kernel is valid.
    let raw = created(|e| unsafe { clCloneKernel(kernel.raw, e) }).unwrap();
    let clone = Kernel { raw, gpu: &gpu };
    kernel.run(&[&out, &20], &[1], None);
    clone.run(&[], &[1], None);
    assert_eq!(out.read(), [22]);
}

#[test]
fn kernels_need_an_executable_and_a_known_name() {
    let gpu = Gpu::new(BDW);
    let program = gpu.program(ADD);
    // SAFETY: the name is null or a C string.
    let create = |name| created(|e| unsafe { clCreateKernel(program.raw, name, e) }).err();
    assert_eq!(create(c"k".as_ptr()), Some(CL_INVALID_PROGRAM_EXECUTABLE));
    program.try_build("").unwrap();
    assert_eq!(create(c"K".as_ptr()), Some(CL_INVALID_KERNEL_NAME));
    assert_eq!(create(null()), Some(CL_INVALID_VALUE));
}

#[test]
fn program_variables_are_shared_between_kernels() {
    let gpu = Gpu::new(SKL_NEO);
    let source = "global int total = 5, *global alias = &total;
        kernel void add(int step) { atomic_add(alias, step); }
        kernel void get(global int *out) { *out = total; }";
    let out = gpu.zeroed::<i32>(1);
    for _ in 0..2 {
        let program = gpu.build(source, "-cl-std=CL2.0");
        program.kernel("add").run(&[&2], &[100], None);
        program.kernel("get").run(&[&out], &[1], None);
        assert_eq!(out.read(), [205]);
    }
}

//! Tests arrays at odd addresses, which a packed structure or a language binding may pass.

use crate::calls::*;

/// A copy of some values that starts one byte after an aligned address.
struct Misaligned(Vec<u128>);

impl Misaligned {
    fn new<T: Copy>(values: &[T]) -> Self {
        let mut copy = Self(vec![0; size_of_val(values) / 16 + 1]);
        let start = copy.at::<u8>();
        // SAFETY: the words have room for one byte more than the values.
        unsafe { start.copy_from(values.as_ptr().cast(), size_of_val(values)) };
        copy
    }

    fn at<T>(&mut self) -> *mut T {
        self.0.as_mut_ptr().wrapping_byte_add(1).cast()
    }

    fn first<T: Plain>(&mut self) -> T {
        assert!(size_of::<T>() < size_of_val(&*self.0));
        // SAFETY: the bytes are inside the words, and any bytes are a value of a `Plain` type.
        unsafe { self.at::<T>().read_unaligned() }
    }
}

#[test]
fn a_launch_reads_its_sizes_and_events() {
    let gpu = Gpu::new(SKL_NEO);
    let source = "__attribute__((intel_reqd_sub_group_size(16))) kernel void k(global uint4 *out) {
        *out = (uint4)(get_global_offset(1), get_global_size(1), get_local_size(1), get_num_sub_groups());
    }";
    let kernel = gpu.kernel(source, "");
    let out = gpu.zeroed::<u32>(4);
    ok(call!(clSetKernelArg(
        kernel.raw,
        0,
        8,
        Misaligned::new(&[out.raw]).at()
    )));
    let [mut offset, mut global, mut local] =
        [[0usize, 7], [8, 10], [4, 5]].map(|sizes| Misaligned::new(&sizes));
    let gate = Event::user(&gpu);
    let mut event = Misaligned::new(&[0usize]);
    ok(call!(clEnqueueNDRangeKernel(
        gpu.queue,
        kernel.raw,
        2,
        offset.at(),
        global.at(),
        local.at(),
        1,
        Misaligned::new(&[gate.0]).at(),
        event.at()
    )));
    let launch = Event(event.first());
    assert_eq!(launch.status(), CL_QUEUED);
    gate.set(CL_COMPLETE);
    ok(call!(clWaitForEvents(1, event.at())));
    assert_eq!(out.read(), [7, 10, 5, 2]);

    let mut count = Misaligned::new(&[0usize]);
    ok(call!(clGetKernelSubGroupInfo(
        kernel.raw,
        gpu.device,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
        16,
        local.at(),
        8,
        count.at(),
        null_mut()
    )));
    assert_eq!(count.first::<usize>(), 2);
}

#[test]
fn a_source_ends_at_its_length() {
    let gpu = Gpu::new(BDW);
    let source = |length: usize| {
        let mut strings = Misaligned::new(&[c"wanted, and not the rest".as_ptr()]);
        let raw = create!(clCreateProgramWithSource(
            gpu.context,
            1,
            strings.at(),
            Misaligned::new(&[length]).at()
        ))?;
        let program = Program { raw, gpu: &gpu };
        Ok(info_text(clGetProgramInfo, program.raw, CL_PROGRAM_SOURCE))
    };
    assert_eq!(source(6), Ok("wanted".into()));
    assert_eq!(source(usize::MAX), Err(CL_INVALID_VALUE));
}

#[test]
fn a_migration_checks_its_sizes() {
    let gpu = Gpu::new(SKL_NEO);
    let svm = call!(clSVMAlloc(gpu.context, 0, 64, 0));
    for (size, expected) in [(64usize, CL_SUCCESS), (65, CL_INVALID_VALUE)] {
        let mut pointers = Misaligned::new(&[svm]);
        let mut sizes = Misaligned::new(&[size]);
        let result = enqueue!(clEnqueueSVMMigrateMem(
            gpu.queue,
            1,
            pointers.at(),
            sizes.at(),
            0
        ));
        assert_eq!(result.map(drop), checked(expected));
    }
}

#[test]
fn a_kernel_works_on_host_memory_at_any_address() {
    let gpu = Gpu::new(BDW);
    let mut host = Misaligned::new(&[1.5f32; 1024]);
    let buffer = create!(clCreateBuffer(
        gpu.context,
        CL_MEM_USE_HOST_PTR,
        4096,
        host.at()
    ))
    .unwrap();
    let source =
        "kernel void k(global float16 *x) { x[get_global_id(0)] += x[get_global_id(0)].s7; }";
    gpu.kernel(source, "").run(&[&buffer], &[64], None);
    release(buffer);
    assert_eq!(host.first::<[f32; 1024]>(), [3.0; 1024]);
}

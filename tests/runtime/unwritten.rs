//! Tests that checking mode follows unwritten bytes through commands and from kernel to kernel, and
//! takes none for unwritten that the host has written.

use crate::calls::*;
use softgen_abi::record::{FindingKind, Record};
use std::collections::BTreeSet;

type P = *mut c_void;

const CHECK: (&str, &str) = ("SOFTGEN_CHECK", "1");
/// The bytes in each piece of memory. Half of it is a whole number of pages on every host.
const SIZE: usize = 128 << 10;
const HALF: usize = SIZE / 2;

/// A buffer, or a pointer into shared memory.
#[derive(Clone, Copy)]
enum Place {
    Buffer(cl_mem),
    Shared(P),
}

fn set(kernel: &Kernel, index: u32, place: Place) {
    ok(match place {
        Place::Buffer(buffer) => return kernel.try_set(index, &buffer).unwrap(),
        Place::Shared(pointer) => call!(clSetKernelArgSVMPointer(kernel.raw, index, pointer)),
    });
}

/// Has a kernel branch on each half of `place`. Each half has a line of its own, and `name` is the
/// kernel's, followed by the halves that are to be reported.
fn use_halves(gpu: &Gpu, name: &str, place: Place) {
    let last = SIZE / 4 - 1;
    let source = format!(
        "kernel void {name}(global int *p, global int *out) {{ if (p[0] == 7) out[0] = 1;
            if (p[{last}] == 7) out[1] = 1; }}"
    );
    let kernel = gpu.kernel(source, "");
    let out = gpu.zeroed::<i32>(2);
    set(&kernel, 0, place);
    set(&kernel, 1, Place::Buffer(out.raw));
    kernel.run(&[], &[1], None);
}

/// Returns the kernel and the half of each finding of unwritten data.
fn reported(records: Vec<Record>) -> BTreeSet<String> {
    let describe = |record| match record {
        Record::Finding(finding) if finding.kind == FindingKind::Unwritten => {
            let half = ["first", "second"][finding.location?.line as usize - 1];
            Some(format!("{} {half}", finding.kernel?))
        }
        _ => None,
    };
    records.into_iter().filter_map(describe).collect()
}

fn expected(list: &str) -> BTreeSet<String> {
    list.split(',').map(|each| each.trim().into()).collect()
}

fn fresh(gpu: &Gpu) -> cl_mem {
    create!(clCreateBuffer(gpu.context, 0, SIZE, null_mut())).unwrap()
}

fn fill(gpu: &Gpu, buffer: cl_mem, offset: usize, size: usize) {
    let zero = [0u8].as_ptr().cast();
    enqueue!(clEnqueueFillBuffer(
        gpu.queue, buffer, zero, 1, offset, size
    ))
    .unwrap();
}

fn map(gpu: &Gpu, buffer: cl_mem, flags: cl_map_flags, size: usize) -> P {
    let (queue, no_event) = (gpu.queue, null_mut());
    create!(clEnqueueMapBuffer(
        queue,
        buffer,
        CL_TRUE,
        flags,
        0,
        size,
        0,
        null(),
        no_event
    ))
    .unwrap()
}

#[test]
fn commands_and_kernels_carry_unwritten_bytes_between_buffers() {
    for spec in [BDW, DG1] {
        let records = records_of_child(&[CHECK, ("DEVICE", spec)], || {
            let gpu = Gpu::new(spec);
            let queue = gpu.queue;
            let check = |name, buffer| use_halves(&gpu, name, Place::Buffer(buffer));
            let mut host = vec![0u8; SIZE];
            let data: P = host.as_mut_ptr().cast();

            let half = fresh(&gpu);
            check("fresh", half);
            fill(&gpu, half, 0, HALF);
            check("filled", half);

            let copy = fresh(&gpu);
            fill(&gpu, copy, 0, SIZE);
            enqueue!(clEnqueueCopyBuffer(queue, half, copy, HALF, 0, HALF)).unwrap();
            check("copied", copy);
            enqueue!(clEnqueueWriteBuffer(queue, copy, CL_TRUE, 0, HALF, data)).unwrap();
            check("rewritten", copy);

            let source = "kernel void k(global int *to, global int *from) {
                to[get_global_id(0)] = from[get_global_id(0)]; }";
            gpu.kernel(source, "")
                .run(&[&copy, &half], &[SIZE / 4], None);
            check("copied_by_kernel", copy);
            let region = [HALF, HALF];
            let (kind, at) = (CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast());
            let sub = create!(clCreateSubBuffer(copy, 0, kind, at)).unwrap();
            let source = "kernel void k(global int *to) { to[get_global_id(0)] = 0; }";
            gpu.kernel(source, "").run(&[&sub], &[HALF / 4], None);
            check("written_by_kernel", copy);

            for (name, flags) in [("read_map", CL_MAP_READ), ("write_map", CL_MAP_WRITE)] {
                let buffer = fresh(&gpu);
                let mapped = map(&gpu, buffer, flags, HALF);
                enqueue!(clEnqueueUnmapMemObject(queue, buffer, mapped)).unwrap();
                check(name, buffer);
            }

            // A mapping serves as the host's memory for transfers, and the host writes it between.
            let (staging, buffer) = (fresh(&gpu), fresh(&gpu));
            let mapped = map(&gpu, staging, CL_MAP_READ | CL_MAP_WRITE, SIZE);
            enqueue!(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE, mapped)).unwrap();
            // SAFETY: this many bytes are mapped for writing.
            unsafe { mapped.write_bytes(0, SIZE) };
            enqueue!(clEnqueueWriteBuffer(
                queue, buffer, CL_TRUE, 0, SIZE, mapped
            ))
            .unwrap();
            check("staged", buffer);

            let flags = CL_MEM_USE_HOST_PTR;
            let borrowed = create!(clCreateBuffer(gpu.context, flags, SIZE, data)).unwrap();
            check("borrowed", borrowed);
            ok(call!(clReleaseMemObject(borrowed)));
        });
        if let Some(records) = records {
            let list = "fresh first, fresh second, filled second, copied first, \
                copied_by_kernel second, read_map first, read_map second, write_map second";
            assert_eq!(reported(records), expected(list), "{spec}");
        }
    }
}

#[test]
fn shared_memory_is_unwritten_only_where_the_host_cannot_have_written_it() {
    let records = records_of_child(&[CHECK], || {
        let gpu = Gpu::new(SKL_NEO);
        let queue = gpu.queue;
        let check = |name, pointer| use_halves(&gpu, name, Place::Shared(pointer));
        let svm = || call!(clSVMAlloc(gpu.context, 0, SIZE, 0));
        let usm = |name| {
            type Allocate = unsafe extern "C" fn(P, P, *const u64, usize, u32, *mut i32) -> P;
            let allocate: Allocate = extension(&gpu, name);
            create!(allocate(gpu.context, gpu.device, null(), SIZE, 0)).unwrap()
        };
        // SAFETY: each allocation has `SIZE` bytes, which the host can reach on this device.
        let clear = |pointer: P, size| unsafe { pointer.write_bytes(0, size) };

        let mapped = svm();
        enqueue!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, mapped, HALF)).unwrap();
        clear(mapped, HALF);
        enqueue!(clEnqueueSVMUnmap(queue, mapped)).unwrap();
        check("mapped", mapped);

        let device = usm(c"clDeviceMemAllocINTEL");
        enqueue!(clEnqueueSVMMemcpy(queue, CL_TRUE, device, mapped, SIZE)).unwrap();
        check("device", device);

        let unmapped = svm();
        clear(unmapped, SIZE);
        check("unmapped", unmapped);

        let shared = usm(c"clSharedMemAllocINTEL");
        clear(shared, HALF);
        check("shared", shared);
        clear(shared, SIZE);
        check("shared_again", shared);
    });
    if let Some(records) = records {
        let list = "mapped second, device second, shared second";
        assert_eq!(reported(records), expected(list));
    }
}

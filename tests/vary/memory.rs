//! The freedom `memory`: junk in new memory, and copies in place of shared bytes.

use crate::common::*;
use crate::{assert_correct, assert_exposed, run_on};
use softgen_abi::settings;
use std::ptr::{null, null_mut};

const LENGTH: usize = 64;
const SIZE: usize = LENGTH * size_of::<u32>();

fn create(gpu: &Gpu, flags: cl_mem_flags, host: *mut u32) -> cl_mem {
    // SAFETY: `host` is null or has `SIZE` bytes, and outlives every use of the buffer.
    created(|e| unsafe { clCreateBuffer(gpu.context, flags, SIZE, host.cast(), e) }).unwrap()
}

fn map(gpu: &Gpu, buffer: cl_mem, flags: cl_map_flags) -> *mut [u32; LENGTH] {
    // SAFETY: the buffer has `SIZE` bytes.
    let pointer = created(|e| unsafe {
        clEnqueueMapBuffer(
            gpu.queue,
            buffer,
            CL_TRUE,
            flags,
            0,
            SIZE,
            0,
            null(),
            null_mut(),
            e,
        )
    });
    pointer.unwrap().cast()
}

fn unmap(gpu: &Gpu, buffer: cl_mem, view: *mut [u32; LENGTH]) {
    // SAFETY: the driver checks the handle and the pointer.
    ok(unsafe { clEnqueueUnmapMemObject(gpu.queue, buffer, view.cast(), 0, null(), null_mut()) });
    gpu.finish();
}

fn read(view: *mut [u32; LENGTH]) -> [u32; LENGTH] {
    // SAFETY: the buffer is alive, so softgen keeps the bytes of its mappings.
    unsafe { view.read() }
}

#[test]
fn a_new_buffer_is_not_zero() {
    assert_exposed("1:memory", |mended| {
        let gpu = Gpu::new(TGL);
        let source = "kernel void k(global int *sums, int is_first) {
            size_t i = get_global_id(0);
            sums[i] = (is_first ? 0 : sums[i]) + 5;
        }";
        let buffer = create(&gpu, 0, null_mut());
        gpu.kernel(source, "")
            .run(&[&buffer, &i32::from(mended)], &[LENGTH], None);
        read(map(&gpu, buffer, CL_MAP_READ)) == [5; LENGTH]
    });
}

#[test]
fn junk_has_nans_and_no_zeros_and_follows_the_seed() {
    let print_junk = || {
        let gpu = Gpu::new(TGL);
        // SAFETY: the context is valid.
        let shared = unsafe { clSVMAlloc(gpu.context, CL_MEM_READ_WRITE, SIZE, 0) };
        let buffer = map(&gpu, create(&gpu, 0, null_mut()), CL_MAP_READ);
        for words in [read(shared.cast()), read(buffer)] {
            assert!(words.iter().any(|&word| f32::from_bits(word).is_nan()));
            assert!(!words.contains(&0));
            println!("{words:?}");
        }
    };
    let runs = ["5", "5:memory", "6"].map(|seed| {
        in_child(&[(settings::VARY.name(), seed)], print_junk).map(|printed| printed.stdout)
    });
    if let [Some(first), Some(again), Some(other)] = runs {
        assert!(first == again && first != other);
    }
}

#[test]
fn local_memory_is_not_zero() {
    assert_exposed("1:memory", |mended| {
        let source = "kernel void k(global int *out) {
            local int count;
            if (MENDED && get_local_id(0) == 0) count = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_inc(&count);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = count;
        }";
        run_on(TGL, source, mended, &[0; 32], 32) == [32; 32]
    });
}

#[test]
fn a_private_variable_is_not_what_suits_the_program() {
    assert_exposed("1:memory", |mended| {
        let source = "kernel void k(global float *p) {
            float scale;
            if (p[get_global_id(0)] > 0 || MENDED) scale = 2;
            p[get_global_id(0)] = scale;
        }";
        run_on(BDW, source, mended, &[0f32; 8], 8) == [2.0; 8]
    });
}

#[test]
fn a_private_array_is_not_zero() {
    assert_exposed("2:memory", |mended| {
        let source = "typedef struct { global int *p; int bins[100]; } State;
        kernel void k(global int *p) {
            State s;
            s.p = p + get_global_id(0);
            for (int i = 0; MENDED && i < 100; i++) s.bins[i] = 0;
            s.bins[*s.p]++;
            *s.p = s.bins[*s.p * 2 - 7];
        }";
        run_on(TGL, source, mended, &[7; 1], 1) == [1]
    });
}

#[test]
fn host_memory_gets_results_only_through_a_map() {
    assert_exposed("1:memory", |mended| {
        let gpu = Gpu::new(SKL);
        let host = Box::into_raw(Box::new([1; LENGTH]));
        let buffer = create(&gpu, CL_MEM_USE_HOST_PTR, host.cast());
        let kernel = gpu.kernel(
            "kernel void k(global int *p) { p[get_global_id(0)]++; }",
            "",
        );
        kernel.run(&[&buffer], &[LENGTH], None);
        if mended {
            unmap(&gpu, buffer, map(&gpu, buffer, CL_MAP_READ));
        }
        // SAFETY: the buffer is not used again.
        ok(unsafe { clReleaseMemObject(buffer) });
        read(host) == [2; LENGTH]
    });
}

#[test]
fn an_unmap_spoils_its_mapping() {
    assert_exposed("1:memory", |mended| {
        let gpu = Gpu::new(TGL);
        let buffer = gpu.buffer(&[3u32; LENGTH]);
        let view = map(&gpu, buffer.raw, CL_MAP_READ);
        let in_time = read(view);
        unmap(&gpu, buffer.raw, view);
        (if mended { in_time } else { read(view) }) == [3; LENGTH]
    });
}

#[test]
fn a_map_that_invalidates_has_no_data() {
    assert_exposed("1:memory", |mended| {
        let gpu = Gpu::new(TGL);
        let buffer = gpu.buffer(&[3u32; LENGTH]);
        let flags = if mended {
            CL_MAP_WRITE
        } else {
            CL_MAP_WRITE_INVALIDATE_REGION
        };
        unmap(&gpu, buffer.raw, map(&gpu, buffer.raw, flags));
        buffer.read() == [3; LENGTH]
    });
}

#[test]
fn a_mapping_outlasts_the_unmap_of_one_that_overlaps_it() {
    assert_correct(|| {
        let gpu = Gpu::new(TGL);
        let buffer = gpu.buffer(&[3u32; LENGTH]);
        let region = [0, SIZE];
        // SAFETY: a region is an origin and a size.
        let part = created(|e| unsafe {
            let kind = CL_BUFFER_CREATE_TYPE_REGION;
            clCreateSubBuffer(buffer.raw, 0, kind, region.as_ptr().cast(), e)
        });
        let kept = map(&gpu, part.unwrap(), CL_MAP_READ);
        unmap(&gpu, buffer.raw, map(&gpu, buffer.raw, CL_MAP_READ));
        assert_eq!(read(kept), [3; LENGTH]);
        unmap(&gpu, part.unwrap(), kept);
    });
}

#[test]
fn freeing_the_hosts_memory_before_its_last_unmap_has_run_does_not_crash() {
    in_child(&[(settings::VARY.name(), "1")], || {
        let gpu = Gpu::new(TGL);
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: this makes a new mapping.
        let host = unsafe { libc::mmap(null_mut(), SIZE, protection, flags, -1, 0) };
        let buffer = create(&gpu, CL_MEM_USE_HOST_PTR, host.cast());
        let view = map(&gpu, buffer, CL_MAP_WRITE).cast();
        // SAFETY: the driver checks the handle and the pointer, and the test no longer uses `host`.
        unsafe {
            ok(clEnqueueUnmapMemObject(
                gpu.queue,
                buffer,
                view,
                0,
                null(),
                null_mut(),
            ));
            ok(clReleaseMemObject(buffer));
            assert_eq!(libc::munmap(host, SIZE), 0);
        }
        gpu.finish();
    });
}

//! Tests buffers: their flags, limits, rectangles, mapping and lifetime.

use crate::calls::*;
use fastrand::Rng;
use std::collections::HashSet;
use std::sync::Mutex;

#[test]
fn creation_checks_flags_size_and_pointer() {
    let gpu = Gpu::new(IVB);
    let limit = gpu.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) as usize;
    let mut bytes = [0u8; 4];
    let host = bytes.as_mut_ptr().cast();
    for (flags, size, host, expected) in [
        (
            CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
            4,
            null_mut(),
            CL_INVALID_VALUE,
        ),
        (
            CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
            4,
            null_mut(),
            CL_INVALID_VALUE,
        ),
        (
            CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
            4,
            host,
            CL_INVALID_VALUE,
        ),
        (1 << 20, 4, null_mut(), CL_INVALID_VALUE),
        (0, 0, null_mut(), CL_INVALID_BUFFER_SIZE),
        (0, limit + 1, null_mut(), CL_INVALID_BUFFER_SIZE),
        (0, 4, host, CL_INVALID_HOST_PTR),
        (CL_MEM_COPY_HOST_PTR, 4, null_mut(), CL_INVALID_HOST_PTR),
    ] {
        assert_eq!(
            create!(clCreateBuffer(gpu.context, flags, size, host)),
            Err(expected),
            "{flags:#x} {size}"
        );
    }
}

#[test]
fn all_contexts_share_the_global_memory() {
    let spec = "0x1912@neo,mem=64M";
    in_child(&[("SOFTGEN_DEVICE", spec)], || {
        let gpus = [Gpu::new(spec), Gpu::new(spec)];
        let half = gpus[0].info::<u64>(CL_DEVICE_GLOBAL_MEM_SIZE) as usize / 2;
        let allocate = |gpu: &Gpu, size| create!(clCreateBuffer(gpu.context, 0, size, null_mut()));
        let halves = gpus.each_ref().map(|gpu| allocate(gpu, half).unwrap());
        assert_eq!(allocate(&gpus[0], 1), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        assert!(call!(clSVMAlloc(gpus[0].context, 0, 1, 0)).is_null());
        release(halves[1]);
        assert!(allocate(&gpus[0], half).is_ok());
    });
}

#[test]
fn a_sub_buffer_narrows_access_and_keeps_its_parent() {
    // This runs in a process of its own, because another test could be given a released handle
    // again.
    in_child(&[], || {
        let gpu = Gpu::new(BDW);
        let flags = CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_COPY_HOST_PTR;
        let mut bytes: Vec<u8> = (0..=255).collect();
        let parent = create!(clCreateBuffer(
            gpu.context,
            flags,
            256,
            bytes.as_mut_ptr().cast()
        ))
        .unwrap();
        for (flags, origin, size, expected) in [
            (CL_MEM_READ_WRITE, 0, 4, CL_INVALID_VALUE),
            (CL_MEM_HOST_WRITE_ONLY, 0, 4, CL_INVALID_VALUE),
            (0, 128, 129, CL_INVALID_VALUE),
            (0, 128, usize::MAX, CL_INVALID_VALUE),
            (0, 128, 0, CL_INVALID_BUFFER_SIZE),
            (0, 64, 4, CL_MISALIGNED_SUB_BUFFER_OFFSET),
        ] {
            assert_eq!(
                sub_buffer(parent, flags, origin, size),
                Err(expected),
                "{flags:#x} {origin} {size}"
            );
        }
        let sub = sub_buffer(parent, 0, 128, 2).unwrap();
        release(parent);
        assert_eq!(info::<u64>(clGetMemObjectInfo, sub, CL_MEM_FLAGS), flags);
        assert_eq!(info::<usize>(clGetMemObjectInfo, parent, CL_MEM_SIZE), 256);
        assert_eq!(read(gpu.queue, sub, 2).unwrap(), [128, 129]);
        assert_eq!(
            map(&gpu, sub, CL_MAP_WRITE, 0, 1),
            Err(CL_INVALID_OPERATION)
        );
        release(sub);
        assert_eq!(call!(clRetainMemObject(parent)), CL_INVALID_MEM_OBJECT);
    });
}

#[test]
fn a_rectangle_is_copied_exactly_when_it_fits_and_shares_no_byte() {
    const SIZE: usize = 400;
    let gpu = Gpu::new(BDW);
    let rng = &mut Rng::with_seed(1);
    let mut model = random_bytes(rng, SIZE);
    let buffer = gpu.buffer(&model);
    let mut codes_seen = HashSet::new();
    for _ in 0..1000 {
        let extent = [rng.usize(1..6), rng.usize(1..4), rng.usize(1..4)];
        let row = extent[0] + rng.usize(..8);
        let pitches @ [_, slice] = [row, row * (extent[1] + rng.usize(..4))];
        let [from, to] = [(); 2].map(|()| [rng.usize(..12), rng.usize(..5), rng.usize(..4)]);
        let [source, target]: [HashSet<_>; 2] =
            [from, to].map(|origin| rect_offsets(origin, pitches, extent).collect());
        let expected = match () {
            () if source.union(&target).any(|&byte| byte >= SIZE) => CL_INVALID_VALUE,
            () if !source.is_disjoint(&target) => CL_MEM_COPY_OVERLAP,
            () => CL_SUCCESS,
        };
        let result = enqueue!(clEnqueueCopyBufferRect(
            gpu.queue,
            buffer.raw,
            buffer.raw,
            from.as_ptr(),
            to.as_ptr(),
            extent.as_ptr(),
            row,
            slice,
            row,
            slice
        ));
        assert_eq!(
            result.map(drop),
            checked(expected),
            "{extent:?} {from:?} {to:?} {pitches:?}"
        );
        if expected == CL_SUCCESS {
            copy_rect(
                (&model.clone(), from, pitches),
                (&mut model, to, pitches),
                extent,
            );
        }
        assert_eq!(buffer.read(), model);
        codes_seen.insert(expected);
    }
    assert_eq!(codes_seen.len(), 3);
}

#[test]
fn transfers_that_are_spread_over_the_cores_are_whole() {
    let gpu = Gpu::new(BDW);
    let size = (5 << 20) + 384;
    let pattern = random_bytes(&mut Rng::with_seed(2), 128);
    let from = gpu.buffer(&vec![0u8; size]);
    let to = gpu.buffer(&vec![0u8; size]);
    enqueue!(clEnqueueFillBuffer(
        gpu.queue,
        from.raw,
        pattern.as_ptr().cast(),
        128,
        128,
        size - 256
    ))
    .unwrap();
    enqueue!(clEnqueueCopyBuffer(
        gpu.queue,
        from.raw,
        to.raw,
        5,
        0,
        size - 5
    ))
    .unwrap();
    assert!(to.read() == [vec![0; 123], pattern.repeat(size / 128 - 2), vec![0; 133]].concat());
}

#[test]
fn only_a_discrete_device_needs_map_and_unmap() {
    const FORCE_HOST_MEMORY: u64 = 1 << 20;
    for (spec, flags, copies) in [
        (TGL, 0, false),
        (DG1, 0, true),
        (DG1, FORCE_HOST_MEMORY, false),
    ] {
        let gpu = Gpu::new(spec);
        let mut bytes = [1u8; 4];
        let host = bytes.as_mut_ptr();
        // SAFETY: `host` has four bytes, and no command is running when this reads one.
        let peek = || unsafe { host.add(2).read() };
        // SAFETY: `host` has four bytes, and no command is running when this writes one.
        let poke = |value| unsafe { host.add(2).write(value) };
        let buffer = create!(clCreateBuffer(
            gpu.context,
            CL_MEM_USE_HOST_PTR | flags,
            4,
            host.cast()
        ))
        .unwrap();
        ok(fill(gpu.queue, buffer, [1, 3], 2, &[]).unwrap().wait());
        assert_eq!(peek(), if copies { 1 } else { 2 });

        let address = map(&gpu, buffer, CL_MAP_WRITE, 2, 2).unwrap();
        assert_eq!((address, peek()), (host.wrapping_add(2), 2));
        assert_eq!(
            map(&gpu, buffer, CL_MAP_WRITE, 3, 1),
            Err(CL_INVALID_OPERATION)
        );
        poke(3);
        assert_eq!(
            read(gpu.queue, buffer, 4).unwrap(),
            [1, 2, if copies { 2 } else { 3 }, 2]
        );
        unmap(&gpu, buffer, address).unwrap();
        assert_eq!(read(gpu.queue, buffer, 4).unwrap(), [1, 2, 3, 2]);
        assert_eq!(unmap(&gpu, buffer, address), Err(CL_INVALID_VALUE));
        release(buffer);
    }
}

#[test]
fn a_released_buffer_lives_until_its_work_ends() {
    static CALLED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn note(_: cl_mem, number: *mut c_void) {
        CALLED.lock().unwrap().push(number.addr());
    }
    let gpu = Gpu::new(BDW);
    let from = gpu.buffer(&[7u8; 8]);
    let to = gpu.zeroed::<u8>(8);
    let gate = Event::user(&gpu);
    for number in [1, 2] {
        ok(call!(clSetMemObjectDestructorCallback(
            from.raw,
            Some(note),
            std::ptr::without_provenance_mut(number)
        )));
    }
    enqueue!(
        clEnqueueCopyBuffer(gpu.queue, from.raw, to.raw, 0, 0, 8),
        &[gate.0]
    )
    .unwrap();
    let handle = from.raw;
    drop(from);
    assert_eq!(read(gpu.queue, handle, 8), Err(CL_INVALID_MEM_OBJECT));
    assert!(CALLED.lock().unwrap().is_empty());
    gate.set(CL_COMPLETE);
    assert_eq!(to.read(), [7; 8]);
    assert_eq!(*CALLED.lock().unwrap(), [2, 1]);
}

#[test]
fn a_native_kernel_gets_the_address_of_a_buffer() {
    extern "C" fn add(arguments: *mut c_void) {
        // SAFETY: these are the test's two words, and the driver has made the second a buffer's
        // address.
        unsafe {
            let [amount, address] = *arguments.cast::<[usize; 2]>();
            *(address as *mut usize) += amount;
        }
    }
    for (spec, expected) in [(BDW, Ok(vec![42])), (SKL_NEO, Err(CL_INVALID_OPERATION))] {
        let gpu = Gpu::new(spec);
        let buffer = gpu.buffer(&[40usize]);
        let mut arguments = [2, buffer.raw.addr()];
        let start = arguments.as_mut_ptr();
        let handle_address = start.wrapping_add(1).cast_const().cast();
        let result = enqueue!(clEnqueueNativeKernel(
            gpu.queue,
            Some(add),
            start.cast(),
            16,
            1,
            &buffer.raw,
            &handle_address
        ));
        assert_eq!(result.map(|_| buffer.read()), expected);
    }
}

#[test]
fn checking_mode_finds_a_transfer_of_mapped_bytes() {
    for (case, flags, written, has_finding) in [
        ("write to a map", CL_MAP_READ, Some(3), true),
        ("write beside a map", CL_MAP_WRITE, Some(4), false),
        ("read a written map", CL_MAP_WRITE, None, true),
        ("read a read map", CL_MAP_READ, None, false),
    ] {
        let output = child_output(&[("SOFTGEN_CHECK", "1"), ("CASE", case)], || {
            let gpu = Gpu::new(BDW);
            let buffer = gpu.zeroed::<u8>(8);
            let address = map(&gpu, buffer.raw, flags, 0, 4).unwrap();
            match written {
                Some(offset) => drop(fill(gpu.queue, buffer.raw, [offset, 2], 1, &[]).unwrap()),
                None => drop(buffer.read()),
            }
            unmap(&gpu, buffer.raw, address).unwrap();
            eprintln!("done");
        });
        if let Some(Printed { stderr, .. }) = output.as_ref().map(Printed::from) {
            assert!(
                stderr.contains("done") && stderr.contains("still mapped") == has_finding,
                "{case}: {stderr}"
            );
        }
    }
}

/// The hints are those of `cl_intel_driver_diagnostics`.
#[test]
fn a_context_gets_the_hints_that_it_asks_for() {
    static HINTS: Mutex<String> = Mutex::new(String::new());
    extern "C" fn note(text: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the driver passes a C string.
        *HINTS.lock().unwrap() += unsafe { std::ffi::CStr::from_ptr(text) }.to_str().unwrap();
    }
    let [show_diagnostics, good, bad] = [0x4106, 1, 2];
    for (spec, level, expected) in [
        (
            TGL,
            good,
            Ok("Performance hint: the device uses host_ptr without a copy"),
        ),
        (TGL, bad, Ok("")),
        (
            DG1,
            bad,
            Ok("Performance hint: the device works on a copy of host_ptr"),
        ),
        (SKL, good, Err(CL_INVALID_PROPERTY)),
    ] {
        let properties = [show_diagnostics, level, 0];
        let mut bytes = [0u8; 4];
        let context = create!(clCreateContext(
            properties.as_ptr(),
            1,
            &device(spec),
            Some(note),
            null_mut()
        ));
        let hints = context.map(|context| {
            release(
                create!(clCreateBuffer(
                    context,
                    CL_MEM_USE_HOST_PTR,
                    4,
                    bytes.as_mut_ptr().cast()
                ))
                .unwrap(),
            );
            std::mem::take(&mut *HINTS.lock().unwrap())
        });
        assert_eq!(hints, expected.map(str::to_owned));
    }
}

#[test]
fn many_mappings_of_all_lengths_conflict_only_where_both_write() {
    const SIZE: usize = 4096;
    let gpu = Gpu::new(SKL_NEO);
    let buffer = gpu.zeroed::<u8>(SIZE);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut mapped: Vec<(*mut u8, std::ops::Range<usize>, bool)> = Vec::new();
    for _ in 0..3000 {
        let start = rng.usize(..SIZE);
        let longest = 1 << rng.u32(..10);
        let bytes = start..SIZE.min(start + rng.usize(1..=longest));
        let writes = rng.bool();
        let conflicts = mapped.iter().any(|(_, other, other_writes)| {
            writes && *other_writes && other.start < bytes.end && bytes.start < other.end
        });
        let flags = if writes { CL_MAP_WRITE } else { CL_MAP_READ };
        let result = map(&gpu, buffer.raw, flags, start, bytes.len());
        assert_eq!(result.err(), conflicts.then_some(CL_INVALID_OPERATION));
        mapped.extend(result.map(|address| (address, bytes, writes)));
        if mapped.len() > 200 {
            let address = mapped[rng.usize(..mapped.len())].0;
            unmap(&gpu, buffer.raw, address).unwrap();
            mapped.remove(mapped.iter().rposition(|each| each.0 == address).unwrap());
        }
    }
    let count = info::<u32>(clGetMemObjectInfo, buffer.raw, CL_MEM_MAP_COUNT);
    assert_eq!(count as usize, mapped.len());
}

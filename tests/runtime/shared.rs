//! Tests SVM and Intel's USM.

use crate::calls::*;

type P = *mut c_void;

#[test]
fn svm_needs_opencl_2_and_fits_the_kernels_pointers() {
    let allocate =
        |gpu: &Gpu, flags, align| call!(clSVMAlloc(gpu.context, flags, 1 << 20, align)).addr();
    assert_eq!(allocate(&Gpu::new(BDW), 0, 0), 0);
    assert_eq!(allocate(&Gpu::new(SKL), CL_MEM_SVM_FINE_GRAIN_BUFFER, 0), 0);
    assert_eq!(allocate(&Gpu::new(SKL), 0, 48), 0);
    for (spec, end) in [(SKL, usize::MAX), (BXT_NEO, 1 << 32)] {
        let gpu = Gpu::new(spec);
        for align in [0, 4096, 1 << 17] {
            let address = allocate(&gpu, 0, align);
            assert!(
                address != 0
                    && address + (1 << 20) <= end
                    && address % align.max(128) as usize == 0,
                "{address:#x}"
            );
        }
    }
}

#[test]
fn svm_commands_stay_inside_their_allocation_and_keep_it_alive() {
    let gpu = Gpu::new(SKL_NEO);
    let svm = call!(clSVMAlloc(gpu.context, 0, 1 << 20, 0));
    let gate = Event::user(&gpu);
    let end = svm.wrapping_byte_add((1 << 20) - 4);
    let fill = |size| {
        enqueue!(
            clEnqueueSVMMemFill(gpu.queue, end, [1u8, 2].as_ptr().cast(), 2, size),
            &[gate.0]
        )
        .map(drop)
    };
    assert_eq!(
        [fill(6), fill(3), fill(4)],
        [Err(CL_INVALID_VALUE), Err(CL_INVALID_VALUE), Ok(())]
    );
    let overlapping = enqueue!(clEnqueueSVMMemcpy(
        gpu.queue,
        CL_FALSE,
        svm,
        svm.wrapping_byte_add(3),
        4
    ));
    assert_eq!(overlapping.unwrap_err(), CL_MEM_COPY_OVERLAP);
    let mut result = [0u8; 4];
    enqueue!(clEnqueueSVMMemcpy(
        gpu.queue,
        CL_FALSE,
        result.as_mut_ptr().cast(),
        end,
        4
    ))
    .unwrap();
    call!(clSVMFree(gpu.context, svm));
    gate.set(CL_COMPLETE);
    gpu.finish();
    assert_eq!(result, [1, 2, 1, 2]);
}

#[test]
fn mapped_svm_reaches_a_kernel_and_a_command_frees_it() {
    for (spec, options) in [(SKL, "-cl-std=CL2.0"), (BXT_NEO, ""), (DG1, "")] {
        let gpu = Gpu::new(spec);
        let kernel = gpu.kernel("kernel void k(global uint *p) { *p *= 3; }", options);
        let mut svm = call!(clSVMAlloc(gpu.context, 0, 4, 0));
        let exchange = |value: u32| {
            enqueue!(clEnqueueSVMMap(
                gpu.queue,
                CL_TRUE,
                CL_MAP_READ | CL_MAP_WRITE,
                svm,
                4
            ))
            .unwrap();
            // SAFETY: the allocation has four bytes, and they are mapped.
            let old = unsafe { svm.cast::<u32>().replace(value) };
            enqueue!(clEnqueueSVMUnmap(gpu.queue, svm)).unwrap();
            old
        };
        exchange(5);
        ok(call!(clSetKernelArgSVMPointer(kernel.raw, 0, svm)));
        kernel.run(&[], &[1], None);
        assert_eq!(exchange(0), 15, "{spec}");

        let list = (&raw mut svm).cast();
        ok(
            enqueue!(clEnqueueSVMFree(gpu.queue, 1, list, None, null_mut()))
                .unwrap()
                .wait(),
        );
        let stale = call!(clSetKernelArgSVMPointer(kernel.raw, 0, svm));
        assert_eq!(stale, CL_INVALID_ARG_VALUE);
    }
}

#[test]
fn a_kernel_makes_atomic_accesses_to_each_type_of_usm() {
    type OnDevice = unsafe extern "C" fn(P, P, *const u64, usize, u32, *mut i32) -> P;
    for spec in [SKL_NEO, DG1] {
        let gpu = Gpu::new(spec);
        let on_host: unsafe extern "C" fn(P, *const u64, usize, u32, *mut i32) -> P =
            extension(&gpu, c"clHostMemAllocINTEL");
        let on_device: OnDevice = extension(&gpu, c"clDeviceMemAllocINTEL");
        let on_both: OnDevice = extension(&gpu, c"clSharedMemAllocINTEL");
        let set: unsafe extern "C" fn(P, u32, P) -> i32 =
            extension(&gpu, c"clSetKernelArgMemPointerINTEL");
        let fill: unsafe extern "C" fn(
            P,
            P,
            *const u32,
            usize,
            usize,
            u32,
            *const P,
            *mut P,
        ) -> i32 = extension(&gpu, c"clEnqueueMemFillINTEL");
        let migrate: unsafe extern "C" fn(P, P, usize, u64, u32, *const P, *mut P) -> i32 =
            extension(&gpu, c"clEnqueueMigrateMemINTEL");
        let advise: unsafe extern "C" fn(P, P, usize, u32, u32, *const P, *mut P) -> i32 =
            extension(&gpu, c"clEnqueueMemAdviseINTEL");
        let memcpy: unsafe extern "C" fn(P, u32, P, P, usize, u32, *const P, *mut P) -> i32 =
            extension(&gpu, c"clEnqueueMemcpyINTEL");
        let free: unsafe extern "C" fn(P, P) -> i32 = extension(&gpu, c"clMemFreeINTEL");

        let kernel = gpu.kernel("kernel void k(global uint *p) { atomic_inc(p); }", "");
        let shared = create!(on_both(gpu.context, gpu.device, null(), 8, 0)).unwrap();
        enqueue!(migrate(gpu.queue, shared, 8, CL_MIGRATE_MEM_OBJECT_HOST)).unwrap();
        enqueue!(advise(gpu.queue, shared, 8, 0)).unwrap();
        for usm in [
            create!(on_host(gpu.context, null(), 8, 0)).unwrap(),
            create!(on_device(gpu.context, gpu.device, null(), 8, 0)).unwrap(),
            shared,
        ] {
            enqueue!(fill(gpu.queue, usm, &7, 4, 8)).unwrap();
            ok(call!(set(kernel.raw, 0, usm.wrapping_byte_add(4))));
            kernel.run(&[], &[1000], None);
            let mut words = [0u32; 2];
            enqueue!(memcpy(
                gpu.queue,
                CL_TRUE,
                words.as_mut_ptr().cast(),
                usm,
                8
            ))
            .unwrap();
            assert_eq!(words, [7, 1007], "{spec}");
            ok(call!(free(gpu.context, usm)));
        }
    }
}

#[test]
fn usm_is_allocated_described_filled_and_freed() {
    const ALLOC_TYPE: u32 = 0x419a;
    const ALLOC_BASE: u32 = 0x419b;
    const TYPE_UNKNOWN: u32 = 0x4196;
    const TYPE_DEVICE: u32 = 0x4198;
    let gpu = Gpu::new(DG1);
    let allocate: unsafe extern "C" fn(P, P, *const u64, usize, u32, *mut i32) -> P =
        extension(&gpu, c"clDeviceMemAllocINTEL");
    let describe: unsafe extern "C" fn(P, P, u32, usize, P, *mut usize) -> i32 =
        extension(&gpu, c"clGetMemAllocInfoINTEL");
    let memset: unsafe extern "C" fn(P, P, i32, usize, u32, *const P, *mut P) -> i32 =
        extension(&gpu, c"clEnqueueMemsetINTEL");
    let memcpy: unsafe extern "C" fn(P, u32, P, P, usize, u32, *const P, *mut P) -> i32 =
        extension(&gpu, c"clEnqueueMemcpyINTEL");
    let free: unsafe extern "C" fn(P, P) -> i32 = extension(&gpu, c"clMemBlockingFreeINTEL");

    let without_usm = Gpu::new(BXT_NEO);
    assert_eq!(
        create!(allocate(
            without_usm.context,
            without_usm.device,
            null(),
            8,
            0
        )),
        Err(CL_INVALID_OPERATION)
    );
    assert_eq!(
        create!(allocate(gpu.context, without_usm.device, null(), 8, 0)),
        Err(CL_INVALID_DEVICE)
    );
    assert_eq!(
        create!(allocate(gpu.context, gpu.device, null(), 8, 48)),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(
        create!(allocate(
            gpu.context,
            gpu.device,
            [0x4194, 2, 0].as_ptr(),
            8,
            0
        )),
        Err(CL_INVALID_PROPERTY)
    );
    let base = create!(allocate(gpu.context, gpu.device, null(), 8, 0)).unwrap();
    let inside = base.wrapping_byte_add(7);
    let outside = base.wrapping_byte_add(8);
    let type_of = |pointer| {
        query::<u32>(|size, value, needed| {
            call!(describe(
                gpu.context,
                pointer,
                ALLOC_TYPE,
                size,
                value,
                needed
            ))
        })
        .unwrap()[0]
    };
    assert_eq!(
        [type_of(inside), type_of(outside)],
        [TYPE_DEVICE, TYPE_UNKNOWN]
    );
    assert_eq!(
        query(|size, value, needed| call!(describe(
            gpu.context,
            inside,
            ALLOC_BASE,
            size,
            value,
            needed
        ))),
        Ok(vec![base])
    );

    let gate = Event::user(&gpu);
    let mut result = [9u8; 8];
    enqueue!(memset(gpu.queue, inside, 5, 1), &[gate.0]).unwrap();
    enqueue!(memcpy(
        gpu.queue,
        CL_FALSE,
        result.as_mut_ptr().cast(),
        base,
        8
    ))
    .unwrap();
    assert_eq!(call!(free(gpu.context, inside)), CL_INVALID_VALUE);
    gate.set(CL_COMPLETE);
    ok(call!(free(gpu.context, base)));
    assert_eq!(
        (result, type_of(base)),
        ([0, 0, 0, 0, 0, 0, 0, 5], TYPE_UNKNOWN)
    );
}

/// Allocates `size` bytes of host USM.
fn host_usm(gpu: &Gpu, size: usize) -> Result<P, cl_int> {
    let allocate: unsafe extern "C" fn(P, *const u64, usize, u32, *mut i32) -> P =
        extension(gpu, c"clHostMemAllocINTEL");
    create!(allocate(gpu.context, null(), size, 0))
}

#[test]
fn a_blocking_free_waits_for_a_user_event_only_if_the_command_was_given_the_allocation() {
    let gpu = Gpu::new(TGL);
    let free: unsafe extern "C" fn(P, P) -> i32 = extension(&gpu, c"clMemBlockingFreeINTEL");
    let [given, indirect] = [(); 2].map(|()| host_usm(&gpu, 4).unwrap());
    let set = |pointer, after: &[cl_event]| {
        let pattern = (&raw const *b"\x07").cast();
        enqueue!(
            clEnqueueSVMMemFill(gpu.queue, pointer, pattern, 1, 4),
            after
        )
        .unwrap()
    };
    let source = "kernel void k(global ulong *p) { *p = *(global uchar *)*p; }";
    let kernel = gpu.kernel(source, "");
    let table = gpu.buffer(&[indirect]);
    kernel.try_set(0, &table).unwrap();

    let slow = gpu.zeroed::<u8>(16 << 20);
    fill(gpu.queue, slow.raw, [0, slow.len], 1, &[]).unwrap();
    let earlier = set(indirect, &[]);
    let gate = Event::user(&gpu);
    marker(gpu.queue, &[gate.0]);
    let launch = enqueue!(clEnqueueTask(gpu.queue, kernel.raw)).unwrap();
    let last = set(given, &[]);
    ok(call!(free(gpu.context, indirect)));
    assert_eq!(
        [earlier.status(), launch.status()],
        [CL_COMPLETE, CL_QUEUED]
    );
    assert_eq!(call!(free(gpu.context, indirect)), CL_INVALID_VALUE);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(TIMEOUT / 3000);
            gate.set(CL_COMPLETE);
        });
        ok(call!(free(gpu.context, given)));
        assert_eq!(last.status(), CL_COMPLETE);
    });
    assert_eq!(table.read()[0].addr(), 7);
}

#[test]
fn commands_refuse_memory_that_is_freed_or_was_never_shared() {
    // This runs in a process of its own, because another test could be given the freed addresses.
    in_child(&[], || {
        for spec in [SKL, BXT_NEO, DG1] {
            let gpu = Gpu::new(spec);
            let mut ordinary = [1u8; 4];
            let host: P = ordinary.as_mut_ptr().cast();
            let pattern = (&raw const *b"\x07").cast();
            let live = call!(clSVMAlloc(gpu.context, 0, 4, 0));
            let freed =
                [4, 1 << 20, 4 << 20].map(|size| call!(clSVMAlloc(gpu.context, 0, size, 0)));
            for pointer in freed {
                call!(clSVMFree(gpu.context, pointer));
                let from = enqueue!(clEnqueueSVMMemcpy(gpu.queue, CL_TRUE, host, pointer, 4));
                let to = enqueue!(clEnqueueSVMMemcpy(gpu.queue, CL_TRUE, pointer, host, 4));
                assert_eq!([from.err(), to.err()], [Some(CL_INVALID_VALUE); 2]);
            }
            for pointer in [host, live.wrapping_byte_add(4), freed[0], freed[2]] {
                let results = [
                    enqueue!(clEnqueueSVMMemFill(gpu.queue, pointer, pattern, 1, 4)),
                    enqueue!(clEnqueueSVMMap(gpu.queue, CL_TRUE, CL_MAP_READ, pointer, 4)),
                    enqueue!(clEnqueueSVMUnmap(gpu.queue, pointer)),
                ];
                assert_eq!(results.map(Result::err), [Some(CL_INVALID_VALUE); 3]);
            }
            assert_eq!(ordinary, [1; 4]);
        }
    });
}

#[test]
fn host_memory_takes_nothing_from_a_discrete_gpu() {
    let spec = "0x4905,mem=64M";
    in_child(&[("SOFTGEN_DEVICE", spec)], || {
        let gpu = Gpu::new(spec);
        let size = gpu.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) as usize;
        let buffer = |flags| create!(clCreateBuffer(gpu.context, flags, size, null_mut()));
        for _ in 0..4 {
            host_usm(&gpu, size).unwrap();
            buffer(opencl_sys::CL_MEM_FORCE_HOST_MEMORY_INTEL).unwrap();
        }
        assert_eq!(host_usm(&gpu, size + 1), Err(CL_INVALID_BUFFER_SIZE));
        assert_eq!(
            (0..9).map_while(|_| buffer(0).ok()).count(),
            (64 << 20) / size
        );
    });
}

#[test]
fn very_many_allocations_with_32_bit_pointers_are_zeroed_and_apart() {
    let gpu = Gpu::new(BXT_NEO);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut live = Vec::new();
    for round in 0..60_000 {
        let size = rng.usize(1..if round % 500 == 0 { 600_000 } else { 300 });
        let align = 1 << rng.u32(..if round % 100 == 0 { 18 } else { 8 });
        let start = call!(clSVMAlloc(gpu.context, 0, size, align));
        assert!(!start.is_null() && start.addr() % align as usize == 0);
        assert!(start.addr() + size <= 1 << 32);
        // SAFETY: the allocation has `size` bytes, which the host can use without mapping them.
        let bytes = unsafe { std::slice::from_raw_parts_mut(start.cast::<u8>(), size) };
        assert!(bytes.iter().all(|&byte| byte == 0));
        bytes.fill(0xff);
        live.push(start);
        if round % 4 == 0 {
            call!(clSVMFree(
                gpu.context,
                live.swap_remove(rng.usize(..live.len()))
            ));
        }
    }
}

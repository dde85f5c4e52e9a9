//! SVM and Intel's USM.

use crate::calls::*;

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
    let (svm, gate) = (
        call!(clSVMAlloc(gpu.context, 0, 1 << 20, 0)),
        Event::user(&gpu),
    );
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
fn usm_is_allocated_described_filled_and_freed() {
    type P = *mut c_void;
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

    let without = Gpu::new(BXT_NEO);
    assert_eq!(
        create!(allocate(without.context, without.device, null(), 8, 0)),
        Err(CL_INVALID_OPERATION)
    );
    assert_eq!(
        create!(allocate(gpu.context, without.device, null(), 8, 0)),
        Err(CL_INVALID_DEVICE)
    );
    assert_eq!(
        create!(allocate(gpu.context, gpu.device, null(), 8, 256)),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(
        create!(allocate(
            gpu.context,
            gpu.device,
            [0x4195, 2, 0].as_ptr(),
            8,
            0
        )),
        Err(CL_INVALID_PROPERTY)
    );
    let base = create!(allocate(gpu.context, gpu.device, null(), 8, 0)).unwrap();
    let (inside, outside) = (base.wrapping_byte_add(7), base.wrapping_byte_add(8));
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

    let (gate, mut result) = (Event::user(&gpu), [9u8; 8]);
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

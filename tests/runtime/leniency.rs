//! Tests the calls that a real driver accepts against the specification, and the warnings about
//! calls. What NEO accepts was found by making the same calls to NEO 22.43.

use crate::calls::*;
use crate::images::Shape;
use opencl_sys::{CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, CL_KERNEL_MAX_NUM_SUB_GROUPS};
use softgen_abi::record::{Finding, FindingKind, Record};

type P = *mut c_void;
/// Makes a borderline call, and checks what it did if it is accepted.
type Case = fn(&Gpu) -> Result<(), cl_int>;

const RGBA8: [u32; 2] = [CL_RGBA, CL_UNORM_INT8];
const FLAGS_INTEL: u64 = 0x10001;
const UNRESTRICTED_SIZE: u64 = 1 << 23;
const SOURCE: &str = "kernel void k(global ulong *out, uint2 n, local int *l) {
    *out = upsample(n.y, n.x);
}";

/// Each case with a part of its warning, and with the result under Beignet.
const CASES: [(Case, &str, cl_int); 18] = [
    (
        long_value,
        "argument 1 (`uint2 n`) of kernel `k`: arg_size is 16, not 8",
        CL_INVALID_ARG_SIZE,
    ),
    (short_value, "arg_size is 4, not 8", CL_INVALID_ARG_SIZE),
    (empty_local_memory, "arg_size is 0", CL_INVALID_ARG_SIZE),
    (
        argument_name,
        "-cl-kernel-arg-info",
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    ),
    (arbitration_policy, "0x10025", CL_INVALID_VALUE),
    (read_only_image_for_both, "access qualifier", CL_SUCCESS),
    (compression_hint, "0x200000", CL_INVALID_VALUE),
    (intel_property, "CL_MEM_FLAGS_INTEL", CL_INVALID_OPERATION),
    (
        intel_functions,
        "clCreateBufferWithPropertiesINTEL",
        CL_INVALID_OPERATION,
    ),
    (page_aligned_usm, "alignment 65536", CL_INVALID_OPERATION),
    (sub_buffer_at_4, "origin", CL_MISALIGNED_SUB_BUFFER_OFFSET),
    (image_aligned_in_bytes, "host_ptr", CL_SUCCESS),
    (slice_pitch_of_a_flat_image, "slice pitch", CL_INVALID_VALUE),
    (
        invalidating_write_map,
        "CL_MAP_WRITE_INVALIDATE_REGION",
        CL_SUCCESS,
    ),
    (empty_map, "size of a map", CL_INVALID_VALUE),
    (copy_in_place, "same bytes", CL_MEM_COPY_OVERLAP),
    (copy_with_two_pitches, "pitches", CL_INVALID_VALUE),
    (
        empty_wait_list,
        "event_wait_list",
        CL_INVALID_EVENT_WAIT_LIST,
    ),
];

/// Returns what the kernel makes of each of `values` in turn.
fn pass(gpu: &Gpu, values: &[&dyn Arg], local: usize) -> Result<u64, cl_int> {
    let kernel = gpu.kernel(SOURCE, "");
    let out = gpu.zeroed::<u64>(1);
    for &value in values {
        kernel.try_run(&[&out, value, &Local(local)], &[1], None)?;
    }
    Ok(out.read()[0])
}

fn long_value(gpu: &Gpu) -> Result<(), cl_int> {
    pass(gpu, &[&[5u64, 6]], 4).map(|seen| assert_eq!(seen, 5))
}

fn short_value(gpu: &Gpu) -> Result<(), cl_int> {
    pass(gpu, &[&[1u32, 2], &3u32], 4).map(|seen| assert_eq!(seen, 2 << 32 | 3))
}

fn empty_local_memory(gpu: &Gpu) -> Result<(), cl_int> {
    pass(gpu, &[&7u64], 0).map(|seen| assert_eq!(seen, 7))
}

fn argument_name(gpu: &Gpu) -> Result<(), cl_int> {
    let kernel = gpu.kernel(SOURCE, "");
    let name = query(|size, value, needed| {
        call!(clGetKernelArgInfo(
            kernel.raw,
            0,
            CL_KERNEL_ARG_NAME,
            size,
            value,
            needed
        ))
    });
    name.map(|name| assert_eq!(text(name), "out"))
}

fn arbitration_policy(gpu: &Gpu) -> Result<(), cl_int> {
    let kernel = gpu.kernel(SOURCE, "");
    let round_robin = [0x10023u32];
    checked(call!(clSetKernelExecInfo(
        kernel.raw,
        0x10025,
        4,
        round_robin.as_ptr().cast()
    )))
}

fn read_only_image_for_both(gpu: &Gpu) -> Result<(), cl_int> {
    let kernel = gpu.kernel("kernel void k(read_write image2d_t i) {}", "-cl-std=CL2.0");
    let shape = Shape::new(CL_MEM_OBJECT_IMAGE2D, [1; 3]);
    let image = shape.create(gpu, CL_MEM_READ_ONLY, RGBA8, null_mut())?;
    let result = kernel.try_set(0, &image);
    release(image);
    result
}

fn compression_hint(gpu: &Gpu) -> Result<(), cl_int> {
    create!(clCreateBuffer(gpu.context, 1 << 21, 4, null_mut())).map(release)
}

fn buffer_with(
    gpu: &Gpu,
    name: &std::ffi::CStr,
    property: [u64; 2],
    size: usize,
) -> Result<P, cl_int> {
    type Create = unsafe extern "C" fn(P, *const u64, u64, usize, P, *mut i32) -> P;
    let make: Create = match name.is_empty() {
        true => clCreateBufferWithProperties,
        false => extension(gpu, name),
    };
    let list = [property[0], property[1], 0];
    create!(make(gpu.context, list.as_ptr(), 0, size, null_mut()))
}

// `cl-sys` ends before OpenCL 3.0.
unsafe extern "C" {
    fn clCreateBufferWithProperties(_: P, _: *const u64, _: u64, _: usize, _: P, _: *mut i32) -> P;
}

fn intel_property(gpu: &Gpu) -> Result<(), cl_int> {
    buffer_with(gpu, c"", [FLAGS_INTEL, 1 << 18], 4).map(release)
}

fn intel_functions(gpu: &Gpu) -> Result<(), cl_int> {
    let buffer = buffer_with(gpu, c"clCreateBufferWithPropertiesINTEL", [0; 2], 64)?;
    let make: unsafe extern "C" fn(P, *const u64, u64, *const u32, *const usize, P, *mut i32) -> P =
        extension(gpu, c"clCreateImageWithPropertiesINTEL");
    let desc = [CL_MEM_OBJECT_IMAGE1D as usize, 9, 0, 0, 0, 0, 0, 0, 0];
    let image = create!(make(
        gpu.context,
        null(),
        0,
        RGBA8.as_ptr(),
        desc.as_ptr(),
        null_mut()
    ))?;
    assert_eq!(info::<usize>(clGetImageInfo, image, CL_IMAGE_WIDTH), 9);
    [image, buffer].into_iter().for_each(release);
    Ok(())
}

fn page_aligned_usm(gpu: &Gpu) -> Result<(), cl_int> {
    let allocate: unsafe extern "C" fn(P, *const u64, usize, u32, *mut i32) -> P =
        extension(gpu, c"clHostMemAllocINTEL");
    create!(allocate(gpu.context, null(), 4, 1 << 16))
        .map(|start| assert_eq!(start.addr() % (1 << 16), 0))
}

fn sub_buffer_at_4(gpu: &Gpu) -> Result<(), cl_int> {
    let parent = gpu.buffer(&[1u32; 40]);
    let sub = sub_buffer(parent.raw, 0, 4, 128)?;
    let kernel = gpu.kernel(
        "kernel void k(global uint4 *p) { p[get_global_id(0)] += 1; }",
        "",
    );
    kernel.run(&[&sub], &[8], None);
    assert_eq!(parent.read(), [&[1][..], &[2; 32], &[1; 7]].concat());
    release(sub);
    Ok(())
}

fn image_aligned_in_bytes(gpu: &Gpu) -> Result<(), cl_int> {
    let align = gpu.info::<u32>(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT) as usize;
    let mut host = vec![0u8; 6 * align + 16];
    let offset = host.as_ptr().align_offset(4 * align) + align;
    let start = host[offset..].as_mut_ptr().cast();
    let parent = create!(clCreateBuffer(gpu.context, CL_MEM_USE_HOST_PTR, 16, start))?;
    let shape = Shape {
        parent,
        ..Shape::new(CL_MEM_OBJECT_IMAGE2D, [4, 1, 1])
    };
    let result = shape.create(gpu, 0, RGBA8, null_mut()).map(release);
    release(parent);
    result
}

fn slice_pitch_of_a_flat_image(gpu: &Gpu) -> Result<(), cl_int> {
    let mut pixels = [[3u8; 4], [4; 4]];
    let host = pixels.as_mut_ptr().cast();
    let shape = Shape::new(CL_MEM_OBJECT_IMAGE2D, [1, 2, 1]);
    let image = shape.create(gpu, CL_MEM_COPY_HOST_PTR, RGBA8, host)?;
    let (origin, size) = ([0, 1, 0], [1; 3]);
    let result = enqueue!(clEnqueueReadImage(
        gpu.queue,
        image,
        CL_TRUE,
        origin.as_ptr(),
        size.as_ptr(),
        0,
        1,
        host.cast()
    ));
    release(image);
    result.map(|_| assert_eq!(pixels, [[4; 4]; 2]))
}

fn invalidating_write_map(gpu: &Gpu) -> Result<(), cl_int> {
    let buffer = gpu.zeroed::<u8>(1);
    let address = map(
        gpu,
        buffer.raw,
        CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION,
        0,
        1,
    )?;
    // SAFETY: the byte is mapped.
    unsafe { address.write(8) };
    unmap(gpu, buffer.raw, address).map(|()| assert_eq!(buffer.read(), [8]))
}

fn empty_map(gpu: &Gpu) -> Result<(), cl_int> {
    let buffer = gpu.zeroed::<u8>(1);
    unmap(gpu, buffer.raw, map(gpu, buffer.raw, CL_MAP_WRITE, 1, 0)?)
}

fn copy_in_place(gpu: &Gpu) -> Result<(), cl_int> {
    let buffer = gpu.buffer(&[1u8, 2]);
    enqueue!(clEnqueueCopyBuffer(
        gpu.queue, buffer.raw, buffer.raw, 0, 0, 2
    ))
    .map(|_| assert_eq!(buffer.read(), [1, 2]))
}

fn copy_with_two_pitches(gpu: &Gpu) -> Result<(), cl_int> {
    let buffer = gpu.buffer(&[1u8, 2, 0, 0, 0]);
    let (raw, arrays) = (buffer.raw, [[0, 0, 0], [2, 0, 0], [1, 2, 1]]);
    let [from, to, size] = arrays.each_ref().map(|array| array.as_ptr());
    enqueue!(clEnqueueCopyBufferRect(
        gpu.queue, raw, raw, from, to, size, 1, 0, 2, 0
    ))
    .map(|_| assert_eq!(buffer.read(), [1, 2, 1, 0, 2]))
}

fn empty_wait_list(gpu: &Gpu) -> Result<(), cl_int> {
    let buffer = gpu.buffer(&[6u8]);
    let mut byte = 0u8;
    let (host, list) = ((&raw mut byte).cast(), std::ptr::dangling());
    let status = call!(clEnqueueReadBuffer(
        gpu.queue,
        buffer.raw,
        CL_TRUE,
        0,
        1,
        host,
        0,
        list,
        null_mut()
    ));
    checked(status).map(|()| assert_eq!(byte, 6))
}

/// Runs `body` in checking mode, and returns its findings apart from leaks.
#[track_caller]
fn findings(body: impl FnOnce()) -> Option<Vec<Finding>> {
    let records = records_of_child(&[("SOFTGEN_CHECK", "1")], body)?;
    let finding = |record| match record {
        Record::Finding(finding) if finding.kind != FindingKind::Leak => Some(finding),
        _ => None,
    };
    Some(records.into_iter().filter_map(finding).collect())
}

#[test]
fn each_driver_accepts_what_the_real_one_does() {
    for spec in [SKL_NEO, DG1, SKL] {
        let gpu = Gpu::new(spec);
        for (case, name, under_beignet) in CASES {
            let expected = if spec == SKL {
                under_beignet
            } else {
                CL_SUCCESS
            };
            assert_eq!(case(&gpu), checked(expected), "{spec}: {name}");
        }
    }
}

#[test]
fn checking_mode_warns_of_each_leniency() {
    let found = findings(|| {
        let gpu = Gpu::new(TGL);
        CASES.iter().for_each(|(case, ..)| case(&gpu).unwrap());
    });
    let Some(found) = found else { return };
    assert_eq!(found.len(), CASES.len(), "{found:#?}");
    for (finding, (_, part, _)) in found.iter().zip(CASES) {
        let is_warning = finding.kind == FindingKind::NonStandard && !finding.is_fault();
        assert!(is_warning && finding.message.contains(part), "{finding}");
    }
}

#[test]
fn checking_mode_warns_of_a_failed_call_but_not_of_a_failed_query() {
    let found = findings(|| {
        let gpu = Gpu::new(TGL);
        try_info::<u8>(clGetDeviceInfo, gpu.device, 1).unwrap_err();
        let buffer = gpu.zeroed::<u8>(4);
        for byte in &mut [0u8; 3] {
            unmap(&gpu, buffer.raw, byte).unwrap_err();
        }
    });
    let Some(found) = found else { return };
    let [finding] = &found[..] else {
        panic!("{found:#?}")
    };
    assert!(finding.kind == FindingKind::ApiError && !finding.is_fault());
    assert_eq!(
        finding.message,
        "clEnqueueUnmapMemObject failed with CL_INVALID_VALUE: ADDRESS is no mapping of this object"
    );
}

#[test]
fn intels_flag_lifts_the_limit_on_a_buffer_but_not_that_on_global_memory() {
    let spec = "0x9a49,mem=64M";
    in_child(&[("SOFTGEN_DEVICE", spec)], || {
        let gpu = Gpu::new(spec);
        let size = gpu.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) as usize + 1;
        let flags = u64::from(CL_MEM_FLAGS);
        for (property, size, expected) in [
            ([FLAGS_INTEL, 0], size, CL_INVALID_BUFFER_SIZE),
            ([FLAGS_INTEL, UNRESTRICTED_SIZE], size, CL_SUCCESS),
            ([flags, UNRESTRICTED_SIZE], size, CL_SUCCESS),
            (
                [flags, UNRESTRICTED_SIZE],
                65 << 20,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
            ),
            (
                [flags, UNRESTRICTED_SIZE],
                1 << 32,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
            ),
            ([FLAGS_INTEL, CL_MEM_READ_ONLY], 4, CL_INVALID_PROPERTY),
            ([flags, 3 << 21], 4, CL_INVALID_VALUE),
        ] {
            let result = buffer_with(&gpu, c"", property, size).map(release);
            assert_eq!(result, checked(expected), "{property:x?}");
        }
    });
}

#[test]
fn the_local_size_for_a_count_of_sub_groups_has_that_count_or_is_zero() {
    let gpu = Gpu::new(TGL);
    let ask: unsafe extern "C" fn(
        P,
        P,
        u32,
        usize,
        *const usize,
        usize,
        *mut usize,
        *mut usize,
    ) -> i32 = extension(&gpu, c"clGetKernelSubGroupInfoKHR");
    for (required, count, expected, most) in [
        ("16, 4, 1", 4, &[0][..], 4),
        ("16, 4, 1", 4, &[16, 4], 4),
        ("16, 4, 1", 3, &[0, 0, 0], 4),
        ("20, 1, 1", 2, &[20], 2),
    ] {
        let source = format!(
            "__attribute__((reqd_work_group_size({required}), intel_reqd_sub_group_size(16)))
            kernel void k(global uint *out) {{ *out = get_sub_group_id(); }}"
        );
        let kernel = gpu.kernel(source, "");
        let answer = |name, len| {
            let mut sizes = vec![99; len];
            let out = sizes.as_mut_ptr();
            ok(call!(ask(
                kernel.raw,
                gpu.device,
                name,
                8,
                &count,
                8 * len,
                out,
                null_mut()
            )));
            sizes
        };
        let local = answer(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, expected.len());
        assert_eq!(local, expected, "{required}");
        assert_eq!(answer(CL_KERNEL_MAX_NUM_SUB_GROUPS, 1), [most]);
    }
}

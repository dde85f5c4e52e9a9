//! Tests that each count and size that a device reports works at its value, and is refused one
//! beyond.
//!
//! The limits of a launch's range, of local memory and of `printf` are tested in `tests/launch/`,
//! those of allocations in `tests/runtime/`, and that of a kernel's events in
//! `tests/builtins/enqueue.rs`.

use crate::common::*;
use std::ptr::{null, null_mut};

/// The handle of an OpenCL object, and the function that releases it when this value is dropped.
struct Owned(
    *mut c_void,
    unsafe extern "system" fn(*mut c_void) -> cl_int,
);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this value owns one reference to the object.
        ok(unsafe { self.1(self.0) });
    }
}

fn memory(call: impl FnOnce(*mut cl_int) -> cl_mem) -> Result<Owned, cl_int> {
    created(call).map(|raw| Owned(raw, clReleaseMemObject))
}

/// Creates a buffer without writing to it, so that even a huge one uses no RAM.
fn untouched_buffer(gpu: &Gpu, size: usize) -> Owned {
    // SAFETY: there is no host pointer.
    memory(|e| unsafe { clCreateBuffer(gpu.context, 0, size, null_mut(), e) }).unwrap()
}

/// Creates an image with one byte for each pixel. In an array, the last dimension of `size` that
/// the image type uses is the number of layers.
fn image(
    gpu: &Gpu,
    kind: cl_mem_object_type,
    size: [usize; 3],
    buffer: cl_mem,
) -> Result<Owned, cl_int> {
    let format = cl_image_format {
        image_channel_order: CL_R,
        image_channel_data_type: CL_UNSIGNED_INT8,
    };
    // SAFETY: the description is made of numbers and a handle, which may be null.
    let mut desc: cl_image_desc = unsafe { std::mem::zeroed() };
    [desc.image_width, desc.image_height, desc.image_depth] = size;
    desc.image_array_size = size[2 - usize::from(kind == CL_MEM_OBJECT_IMAGE1D_ARRAY)];
    (desc.image_type, desc.buffer) = (kind, buffer);
    // SAFETY: there is no host pointer.
    memory(|e| unsafe { clCreateImage(gpu.context, 0, &format, &desc, null_mut(), e) })
}

fn pipe(gpu: &Gpu, packet_size: u32, packets: u32) -> Result<Owned, cl_int> {
    // SAFETY: there are no properties.
    memory(|e| unsafe { clCreatePipe(gpu.context, 0, packet_size, packets, null(), e) })
}

/// Runs a kernel that has `count` arguments declared as `parameter`, all set to `value`, and
/// returns the sum of `term` over them. In both patterns, `#` stands for the argument's number.
fn sum(gpu: &Gpu, [parameter, term]: [&str; 2], value: &Owned, count: u32) -> Result<u32, cl_int> {
    let list = |pattern: String| -> String {
        let numbered = |n: u32| pattern.replace('#', &n.to_string());
        (0..count).map(numbered).collect()
    };
    let source = format!(
        "kernel void k(global uint *out, read_only image2d_t first{}) {{ *out = 0{}; }}",
        list(format!(", {parameter}")),
        list(format!(" + {term}"))
    );
    let has_2_0 = info_text(clGetDeviceInfo, gpu.device, CL_DEVICE_VERSION) >= "OpenCL 2".into();
    let kernel = gpu.kernel(source, if has_2_0 { "-cl-std=CL2.0" } else { "" });
    let first = image(gpu, CL_MEM_OBJECT_IMAGE2D, [1; 3], null_mut())?;
    let out = gpu.zeroed::<u32>(1);
    let mut args: Vec<&dyn Arg> = vec![&out, &first.0];
    args.resize(2 + count as usize, &value.0);
    kernel.try_run(&args, &[1], None).map(|()| out.read()[0])
}

#[test]
fn images_samplers_and_pipes_are_counted() {
    const WIDTH: &str = "get_image_width(a#)";
    const ALPHA: &str = "read_imageui(first, a#, (int2)0).w";
    for spec in [IVB, SKL, SKL_NEO] {
        let gpu = Gpu::new(spec);
        let pixel = image(&gpu, CL_MEM_OBJECT_IMAGE2D, [1; 3], null_mut()).unwrap();
        // SAFETY: the context is valid.
        let sampler = created(|e| unsafe {
            clCreateSampler(gpu.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, e)
        });
        let sampler = Owned(sampler.unwrap(), clReleaseSampler);
        let short_pipe = pipe(&gpu, 4, 1).ok();
        assert_eq!(short_pipe.is_some(), spec != IVB);

        let limit = |name| gpu.info::<u32>(name);
        #[rustfmt::skip]
        let mut cases = vec![
            (limit(CL_DEVICE_MAX_READ_IMAGE_ARGS) - 1, ["read_only image2d_t a#", WIDTH], &pixel),
            (limit(CL_DEVICE_MAX_WRITE_IMAGE_ARGS), ["write_only image2d_t a#", WIDTH], &pixel),
            (limit(CL_DEVICE_MAX_SAMPLERS), ["sampler_t a#", ALPHA], &sampler),
        ];
        if let Some(pipe) = &short_pipe {
            #[rustfmt::skip]
            cases.extend([
                (limit(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS), ["read_write image2d_t a#", WIDTH], &pixel),
                (limit(CL_DEVICE_MAX_PIPE_ARGS), ["read_only pipe int a#", "get_pipe_max_packets(a#)"], pipe),
            ]);
        }
        for (most, text, value) in cases {
            let results = [most, most + 1].map(|count| sum(&gpu, text, value, count));
            let expected = [Ok(most), Err(CL_OUT_OF_RESOURCES)];
            assert_eq!(results, expected, "{spec} {text:?}");
        }
    }
}

#[test]
fn a_kernel_reads_the_last_pixel_of_the_longest_images() {
    const SOURCE: &str = "#define LAST(type, at) kernel void read_##type( \
            global uint *out, read_only type##_t image, int4 last) { *out = read_imageui(image, at).x; }
        LAST(image1d, last.x) LAST(image1d_buffer, last.x) LAST(image1d_array, last.xy)
        LAST(image2d, last.xy) LAST(image2d_array, last) LAST(image3d, last)";
    let width = CL_DEVICE_IMAGE2D_MAX_WIDTH;
    let height = CL_DEVICE_IMAGE2D_MAX_HEIGHT;
    let layers = CL_DEVICE_IMAGE_MAX_ARRAY_SIZE;
    #[rustfmt::skip]
    let kinds = [
        ("image1d", CL_MEM_OBJECT_IMAGE1D, &[width][..]),
        ("image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, &[CL_DEVICE_IMAGE_MAX_BUFFER_SIZE]),
        ("image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, &[width, layers]),
        ("image2d", CL_MEM_OBJECT_IMAGE2D, &[width, height]),
        ("image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, &[width, height, layers]),
        ("image3d", CL_MEM_OBJECT_IMAGE3D, &[CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH]),
    ];
    for spec in [IVB, SKL_NEO] {
        let gpu = Gpu::new(spec);
        let program = gpu.build(SOURCE, "");
        let out = gpu.zeroed::<u32>(1);
        for (name, kind, limits) in kinds {
            let kernel = program.kernel(&format!("read_{name}"));
            for (dim, &limit) in limits.iter().enumerate() {
                let mut size = [1; 3];
                size[dim] = gpu.info::<usize>(limit);
                let buffer = (kind == CL_MEM_OBJECT_IMAGE1D_BUFFER)
                    .then(|| untouched_buffer(&gpu, size[0] + 1));
                let buffer = buffer.as_ref().map_or(null_mut(), |buffer| buffer.0);
                let longest = image(&gpu, kind, size, buffer).unwrap();
                let last = size.map(|extent| extent - 1);
                let colour = [7 + dim as u32; 4];
                // SAFETY: the colour has four words, and the origin and the region three.
                ok(unsafe {
                    clEnqueueFillImage(
                        gpu.queue,
                        longest.0,
                        colour.as_ptr().cast(),
                        last.as_ptr(),
                        [1; 3].as_ptr(),
                        0,
                        null(),
                        null_mut(),
                    )
                });
                let at = [last[0], last[1], last[2], 0].map(|index| index as i32);
                kernel.run(&[&out, &longest.0, &at], &[1], None);
                assert_eq!(out.read(), colour[..1], "{spec} {name} {size:?}");
                size[dim] += 1;
                let refused = image(&gpu, kind, size, buffer).err();
                assert_eq!(refused, Some(CL_INVALID_IMAGE_SIZE), "{spec} {name}");
            }
        }
    }
}

#[test]
fn an_image_in_a_buffer_keeps_to_both_alignments() {
    let gpu = Gpu::new(TGL);
    let pitch = gpu.info::<u32>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT) as usize;
    let base = gpu.info::<u32>(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT) as usize;
    let mut host = [0u64; 16];
    let misfit = Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    for (width, offset, error) in [
        (pitch, base, None),
        (pitch + 1, base, misfit),
        (pitch, base / 2, misfit),
    ] {
        let start = host.as_mut_ptr().wrapping_byte_add(offset).cast();
        // SAFETY: `host` has 64 bytes from `start`, and outlives the buffer.
        let buffer =
            memory(|e| unsafe { clCreateBuffer(gpu.context, CL_MEM_USE_HOST_PTR, 64, start, e) });
        let view = image(
            &gpu,
            CL_MEM_OBJECT_IMAGE2D,
            [width, 2, 1],
            buffer.unwrap().0,
        );
        assert_eq!(view.err(), error, "{width} pixels at byte {offset}");
    }
}

#[test]
fn kernels_reach_the_end_of_the_largest_buffers() {
    const SOURCE: &str = "
        kernel void put(global uchar *bytes, ulong last) { bytes[last - get_global_id(0)] = 9; }
        kernel void get(global uint *out, constant uchar *bytes, ulong last) {
            out[get_global_id(0)] = bytes[last - get_global_id(0) * get_global_id(0)];
        }";
    for spec in [BDW, SKL_NEO, BXT_NEO] {
        let gpu = Gpu::new(spec);
        let program = gpu.build(SOURCE, "");
        let out = gpu.zeroed::<u32>(4);
        let size = gpu.info::<u64>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
        let largest = untouched_buffer(&gpu, size as usize);
        let last = size - 1;
        program.kernel("put").run(&[&largest.0, &last], &[5], None);
        let get = program.kernel("get");
        get.run(&[&out, &largest.0, &last], &[4], None);
        assert_eq!(out.read(), [9, 9, 9, 0], "{spec}");
        // Under NEO the two limits are equal, so a larger buffer cannot be created.
        if size < gpu.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) {
            let larger = untouched_buffer(&gpu, size as usize + 1);
            let refused = get.try_run(&[&out, &larger.0, &last], &[4], None);
            assert_eq!(refused, Err(CL_OUT_OF_RESOURCES));
        }
    }
}

#[test]
fn a_kernel_reaches_the_end_of_the_largest_allocation() {
    const SOURCE: &str = "kernel void k(global uchar *bytes, ulong last, global uint *out) {
        *out = bytes[last]++;
    }";
    // All contexts of a process share a device's memory, so this would starve the other tests.
    in_child(&[], || {
        for spec in [IVB, SKL, DG1] {
            let gpu = Gpu::new(spec);
            let kernel = gpu.kernel(SOURCE, "");
            let out = gpu.zeroed::<u32>(1);
            let size = gpu.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
            let largest = untouched_buffer(&gpu, size as usize);
            for count in 0..2 {
                kernel.run(&[&largest.0, &(size - 1), &out], &[1], None);
                assert_eq!(out.read(), [count], "{spec}");
            }
        }
    });
}

#[test]
fn arguments_can_fill_the_parameter_size() {
    const SOURCE: &str = "typedef struct { uchar bytes[SIZE]; } Rest;
        kernel void k(global uint *out, Rest rest) { *out = rest.bytes[SIZE - 1]; }";
    fn check<const SIZE: usize>(spec: &str) {
        let gpu = Gpu::new(spec);
        let pointer = gpu.info::<u32>(CL_DEVICE_ADDRESS_BITS) as usize / 8;
        assert_eq!(
            pointer + SIZE,
            gpu.info::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE)
        );
        let mut rest = [0u8; SIZE];
        let out = gpu.zeroed::<u32>(1);
        rest[SIZE - 1] = 6;
        gpu.kernel(SOURCE, &format!("-DSIZE={SIZE}"))
            .run(&[&out, &rest], &[1], None);
        assert_eq!(out.read(), [6], "{spec}");
        let refused = gpu
            .program(SOURCE)
            .try_build(&format!("-DSIZE={}", SIZE + 1));
        assert_eq!(refused, Err(CL_BUILD_PROGRAM_FAILURE), "{spec}");
    }
    check::<1020>(IVB);
    check::<2040>(SKL_NEO);
}

#[test]
fn a_variable_and_a_packet_can_have_their_largest_size() {
    const SOURCE: &str = "
        global uchar variable[VARIABLE];
        typedef struct { uchar bytes[PACKET]; } Packet;
        kernel void put(write_only pipe Packet out) {
            Packet packet = {0};
            packet.bytes[PACKET - 1] = variable[VARIABLE - 1] = 5;
            write_pipe(out, &packet);
        }
        kernel void take(read_only pipe Packet in, global uint *out) {
            Packet packet;
            read_pipe(in, &packet);
            *out = packet.bytes[PACKET - 1] + variable[VARIABLE - 1];
        }";
    let gpu = Gpu::new(SKL_NEO);
    let variable = gpu.info::<usize>(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
    let packet = gpu.info::<u32>(CL_DEVICE_PIPE_MAX_PACKET_SIZE);
    let options = |variable| format!("-cl-std=CL3.0 -DVARIABLE={variable} -DPACKET={packet}");
    let program = gpu.build(SOURCE, &options(variable));
    let widest = pipe(&gpu, packet, 1).unwrap();
    let out = gpu.zeroed::<u32>(1);
    program.kernel("put").run(&[&widest.0], &[1], None);
    program.kernel("take").run(&[&widest.0, &out], &[1], None);
    assert_eq!(out.read(), [10]);

    // NEO does not enforce the size of a variable.
    gpu.build(SOURCE, &options(variable + 1));
    let beignet = Gpu::new(SKL);
    let variable = beignet.info::<usize>(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
    let options = |variable| options(variable).replace("CL3.0", "CL2.0");
    beignet.build(SOURCE, &options(variable));
    let refused = beignet.program(SOURCE).try_build(&options(variable + 1));
    assert_eq!(refused, Err(CL_BUILD_PROGRAM_FAILURE));
    assert_eq!(pipe(&gpu, packet + 1, 1).err(), Some(CL_INVALID_PIPE_SIZE));
}

#[test]
fn device_queues_are_limited_in_size_and_number() {
    let gpu = Gpu::new(SKL);
    let create = |size: u32| {
        let flags = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let flags_name = CL_QUEUE_PROPERTIES.into();
        let size_name = CL_QUEUE_SIZE.into();
        let list = [flags_name, flags, size_name, size.into(), 0];
        // SAFETY: the list ends with 0.
        let queue = created(|e| unsafe {
            clCreateCommandQueueWithProperties(gpu.context, gpu.device, list.as_ptr(), e)
        });
        queue.map(|raw| Owned(raw, clReleaseCommandQueue))
    };
    let size = gpu.info::<u32>(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE);
    assert_eq!(create(size + 1).err(), Some(CL_INVALID_VALUE));
    let count = gpu.info::<u32>(CL_DEVICE_MAX_ON_DEVICE_QUEUES);
    let _all: Vec<_> = (0..count).map(|_| create(size).unwrap()).collect();
    assert_eq!(create(size).err(), Some(CL_OUT_OF_RESOURCES));
}

#[test]
fn a_group_can_be_longest_in_any_dimension_and_have_the_most_sub_groups() {
    const SOURCE: &str = "__attribute__((intel_reqd_sub_group_size(8)))
        kernel void k(global uint *out) {
            out[0] = work_group_reduce_add(1);
            out[1] = work_group_reduce_max(get_sub_group_id()) + 1;
        }";
    for spec in [SKL_NEO, TGL] {
        let gpu = Gpu::new(spec);
        let kernel = gpu.kernel(SOURCE, "-cl-std=CL3.0");
        let out = gpu.zeroed::<u32>(2);
        let longest = gpu.info::<[usize; 3]>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
        let sub_groups = gpu.info::<u32>(CL_DEVICE_MAX_NUM_SUB_GROUPS);
        for dim in 0..3 {
            let mut size = [1; 3];
            size[dim] = longest[dim];
            kernel.run(&[&out], &size, Some(&size));
            assert_eq!(out.read(), [longest[dim] as u32, sub_groups], "{spec}");
        }
    }
}

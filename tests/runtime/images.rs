//! Tests images and what the host can do with them.

use crate::calls::*;
use fastrand::Rng;

const RGBA8: [u32; 2] = [CL_RGBA, CL_UNORM_INT8];

/// The fields of an image descriptor that these tests vary.
#[derive(Clone, Copy)]
pub struct Shape {
    pub kind: cl_mem_object_type,
    /// The number of pixels along each of the API's three coordinates.
    pub size: [usize; 3],
    pub pitches: [usize; 2],
    pub parent: cl_mem,
    pub levels: u32,
}

impl Shape {
    pub fn new(kind: cl_mem_object_type, size: [usize; 3]) -> Self {
        Self {
            kind,
            size,
            pitches: [0, 0],
            parent: null_mut(),
            levels: 0,
        }
    }

    pub fn create(
        self,
        gpu: &Gpu,
        flags: cl_mem_flags,
        format: [u32; 2],
        host: *mut u8,
    ) -> Result<cl_mem, cl_int> {
        let desc = cl_image_desc {
            image_type: self.kind,
            image_width: self.size[0],
            image_height: self.size[1],
            image_depth: self.size[2],
            image_array_size: self.size[if self.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY {
                1
            } else {
                2
            }],
            image_row_pitch: self.pitches[0],
            image_slice_pitch: self.pitches[1],
            num_mip_levels: self.levels,
            num_samples: 0,
            buffer: self.parent,
        };
        create!(clCreateImage(
            gpu.context,
            flags,
            format.as_ptr().cast(),
            &desc,
            host.cast()
        ))
    }
}

pub fn read_image(
    gpu: &Gpu,
    image: cl_mem,
    origin: [usize; 3],
    size: [usize; 3],
) -> Result<Vec<u8>, cl_int> {
    let pixel: usize = info(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
    let mut bytes = vec![0u8; pixel * size.iter().product::<usize>()];
    enqueue!(clEnqueueReadImage(
        gpu.queue,
        image,
        CL_TRUE,
        origin.as_ptr(),
        size.as_ptr(),
        0,
        0,
        bytes.as_mut_ptr().cast()
    ))?;
    Ok(bytes)
}

#[test]
fn every_type_reads_and_maps_padded_host_memory() {
    let rng = &mut Rng::with_seed(3);
    for (kind, size, pitches, rect_pitches) in [
        (CL_MEM_OBJECT_IMAGE1D, [9, 1, 1], [0, 0], [0, 0]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, [9, 5, 1], [40, 80], [80, 0]),
        (CL_MEM_OBJECT_IMAGE2D, [9, 5, 1], [44, 0], [44, 0]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [9, 5, 3], [40, 240], [40, 240]),
        (CL_MEM_OBJECT_IMAGE3D, [9, 5, 3], [48, 0], [48, 240]),
    ] {
        for (spec, flags) in [
            (BDW, CL_MEM_USE_HOST_PTR),
            (BDW, CL_MEM_COPY_HOST_PTR),
            (DG1, CL_MEM_USE_HOST_PTR),
            (DG1, CL_MEM_COPY_HOST_PTR),
        ] {
            let gpu = Gpu::new(spec);
            let mut host = random_bytes(rng, 720);
            let origin = size.map(|extent| rng.usize(..extent));
            let part = [0, 1, 2].map(|dim| rng.usize(1..=size[dim] - origin[dim]));
            let offsets = rect_offsets(
                [origin[0] * 4, origin[1], origin[2]],
                rect_pitches,
                [part[0] * 4, part[1], part[2]],
            );
            let mut expected: Vec<u8> = offsets.map(|offset| host[offset]).collect();
            let image = Shape {
                pitches,
                ..Shape::new(kind, size)
            }
            .create(&gpu, flags, RGBA8, host.as_mut_ptr())
            .unwrap();
            assert_eq!(
                read_image(&gpu, image, origin, part).unwrap(),
                expected,
                "{kind:#x}"
            );
            assert_eq!(
                read_image(&gpu, image, [0, 0, 1], size),
                Err(CL_INVALID_VALUE)
            );

            let mut row = 0;
            let mut slice = 0;
            let address = create!(clEnqueueMapImage(
                gpu.queue,
                image,
                CL_TRUE,
                CL_MAP_WRITE,
                origin.as_ptr(),
                part.as_ptr(),
                &mut row,
                &mut slice,
                0,
                null(),
                null_mut()
            ));
            let address = address.unwrap().cast::<u8>();
            let down = if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY {
                slice
            } else {
                row
            };
            // SAFETY: this is the last byte of the mapped region.
            unsafe {
                *address.add(part[0] * 4 - 1 + (part[1] - 1) * down + (part[2] - 1) * slice) ^= 0xff
            };
            *expected.last_mut().unwrap() ^= 0xff;
            unmap(&gpu, image, address).unwrap();
            assert_eq!(
                read_image(&gpu, image, origin, part).unwrap(),
                expected,
                "{kind:#x}"
            );
            release(image);
        }
    }
}

#[test]
fn a_fill_converts_the_colour_to_the_format() {
    let gpu = Gpu::new(SKL_NEO);
    let floats = [0.5f32, -2.0, 1.5, 0.25].map(f32::to_bits);
    let integers = [300, -300, 7, -1].map(|value: i32| value as u32);
    for (format, color, expected) in [
        (RGBA8, floats, &[128, 0, 255, 64][..]),
        ([CL_BGRA, CL_UNORM_INT8], floats, &[255, 0, 128, 64]),
        ([CL_sRGBA, CL_UNORM_INT8], floats, &[188, 0, 255, 64]),
        ([CL_RGBA, CL_SNORM_INT8], floats, &[64, 0x80, 127, 32]),
        ([CL_A, CL_UNORM_INT16], floats, &[0, 0x40]),
        ([CL_RG, CL_HALF_FLOAT], floats, &[0, 0x38, 0, 0xc0]),
        ([CL_DEPTH, CL_FLOAT], floats, &[0, 0, 0, 0x3f]),
        ([CL_RGBA, CL_SIGNED_INT8], integers, &[127, 0x80, 7, 0xff]),
        ([CL_RG, CL_UNSIGNED_INT16], integers, &[44, 1, 0xff, 0xff]),
    ] {
        let image = Shape::new(CL_MEM_OBJECT_IMAGE2D, [3, 1, 1])
            .create(&gpu, CL_MEM_READ_ONLY, format, null_mut())
            .unwrap();
        enqueue!(clEnqueueFillImage(
            gpu.queue,
            image,
            color.as_ptr().cast(),
            [1, 0, 0].as_ptr(),
            [2, 1, 1].as_ptr()
        ))
        .unwrap();
        let row = [&vec![0; expected.len()], expected, expected].concat();
        assert_eq!(
            read_image(&gpu, image, [0; 3], [3, 1, 1]).unwrap(),
            row,
            "{format:x?}"
        );
        release(image);
    }
}

#[test]
fn an_image_from_a_buffer_shares_its_bytes() {
    let gpu = Gpu::new(DG1);
    let buffer = gpu.buffer(&(0..64).collect::<Vec<u8>>());
    let from_buffer = |height, row| {
        let shape = Shape {
            pitches: [row, 0],
            parent: buffer.raw,
            ..Shape::new(CL_MEM_OBJECT_IMAGE2D, [2, height, 1])
        };
        shape.create(&gpu, 0, RGBA8, null_mut())
    };
    assert_eq!(from_buffer(2, 10), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    assert!(from_buffer(2, 12).is_ok());
    assert_eq!(from_buffer(5, 16), Err(CL_INVALID_IMAGE_SIZE));
    let image = from_buffer(4, 16).unwrap();
    fill(gpu.queue, buffer.raw, [53, 1], 0, &[]).unwrap();
    assert_eq!(
        read_image(&gpu, image, [1, 3, 0], [1; 3]).unwrap(),
        [52, 0, 54, 55]
    );
}

#[test]
fn creation_keeps_to_the_reported_sizes_and_formats() {
    let gpu = Gpu::new(HSW);
    let flat = |width| Shape::new(CL_MEM_OBJECT_IMAGE2D, [width, 1, 1]);
    for (shape, flags, format, expected) in [
        (flat(8192), 0, RGBA8, CL_SUCCESS),
        (flat(8193), 0, RGBA8, CL_INVALID_IMAGE_SIZE),
        (flat(usize::MAX), 0, RGBA8, CL_INVALID_IMAGE_SIZE),
        (flat(0), 0, RGBA8, CL_INVALID_IMAGE_SIZE),
        (
            flat(1),
            0,
            [CL_RGBA, CL_SNORM_INT8],
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
        ),
        (
            flat(1),
            CL_MEM_READ_ONLY,
            [CL_sRGBA, CL_UNORM_INT8],
            CL_SUCCESS,
        ),
        (
            flat(1),
            CL_MEM_WRITE_ONLY,
            [CL_sRGBA, CL_UNORM_INT8],
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
        ),
        (
            flat(1),
            0,
            [CL_BGRA, CL_FLOAT],
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        ),
        (
            Shape {
                pitches: [8, 0],
                ..flat(1)
            },
            0,
            RGBA8,
            CL_INVALID_IMAGE_DESCRIPTOR,
        ),
        (
            Shape::new(CL_MEM_OBJECT_IMAGE1D_BUFFER, [1; 3]),
            0,
            RGBA8,
            CL_INVALID_IMAGE_DESCRIPTOR,
        ),
        (
            Shape::new(CL_MEM_OBJECT_IMAGE3D, [8192, 8192, 2048]),
            0,
            RGBA8,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
        ),
    ] {
        assert_eq!(
            shape.create(&gpu, flags, format, null_mut()).map(release),
            checked(expected),
            "{:?} {format:x?}",
            shape.size
        );
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_fill_neither_uses_nor_changes_the_callers_floating_point_mode() {
    const UPWARD: i32 = 0x800;
    const INVALID_AND_INEXACT: i32 = 0x21;
    unsafe extern "C" {
        safe fn fesetround(mode: i32) -> i32;
        safe fn fegetround() -> i32;
        safe fn feclearexcept(exceptions: i32) -> i32;
        safe fn feenableexcept(exceptions: i32) -> i32;
        safe fn fedisableexcept(exceptions: i32) -> i32;
    }
    in_child(&[], || {
        let gpu = Gpu::new(BDW);
        let image = Shape::new(CL_MEM_OBJECT_IMAGE2D, [1; 3])
            .create(&gpu, 0, RGBA8, null_mut())
            .unwrap();
        let color = [0.001f32, f32::NAN, 1e30, 0.202];
        fesetround(UPWARD);
        feclearexcept(INVALID_AND_INEXACT);
        feenableexcept(INVALID_AND_INEXACT);
        enqueue!(clEnqueueFillImage(
            gpu.queue,
            image,
            color.as_ptr().cast(),
            [0; 3].as_ptr(),
            [1; 3].as_ptr()
        ))
        .unwrap();
        assert_eq!(
            (fedisableexcept(INVALID_AND_INEXACT), fegetround()),
            (INVALID_AND_INEXACT, UPWARD)
        );
        assert_eq!(
            read_image(&gpu, image, [0; 3], [1; 3]).unwrap(),
            [0, 0, 255, 52]
        );
    });
}

/// NEO lists these formats without the extension that defines them.
#[test]
fn depth_is_read_past_the_stencil() {
    const DEPTH_STENCIL: cl_uint = 0x10be;
    const UNORM_INT24: cl_uint = 0x10df;
    const SOURCE: &str = "
        constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
        kernel void k(global float4 *out, image2d_depth_t flat, image2d_array_depth_t layers) {
            *out = (float4)(read_imagef(flat, (int2)(1, 0)), read_imagef(flat, linear, (float2)(1, 0.5f)),
                            read_imagef(layers, (int4)(0, 0, 1, 0)), read_imagef(layers, (int4)0));
        }";
    let gpu = Gpu::new(TGL);
    let kernel = gpu.kernel(SOURCE, "-cl-std=CL3.0");
    let out = gpu.zeroed::<f32>(4);
    // Each image has two pixels with a stencil of 0x77. The first has a depth of 0.
    for (channel_type, mut words, depth) in [
        (UNORM_INT24, [0x7700_0000, 0x77ff_ffff, 0, 0], 1.0),
        (CL_FLOAT, [0, 0x77, 0.25f32.to_bits(), 0x77], 0.25),
    ] {
        let flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
        let format = [DEPTH_STENCIL, channel_type];
        let host = words.as_mut_ptr().cast();
        let [flat, layers] = [
            Shape::new(CL_MEM_OBJECT_IMAGE2D, [2, 1, 1]),
            Shape::new(CL_MEM_OBJECT_IMAGE2D_ARRAY, [1, 1, 2]),
        ]
        .map(|shape| shape.create(&gpu, flags, format, host).unwrap());
        kernel.run(&[&out, &flat, &layers], &[1], None);
        assert_eq!(out.read(), [depth, depth / 2.0, depth, 0.0]);

        let colour = (&raw const depth).cast();
        let origin = [0; 3];
        let region = [1; 3];
        enqueue!(clEnqueueFillImage(
            gpu.queue,
            layers,
            colour,
            origin.as_ptr(),
            region.as_ptr()
        ))
        .unwrap();
        kernel.run(&[], &[1], None);
        assert_eq!(out.read()[3], depth);
        release(flat);
        release(layers);
    }
}

#[test]
fn an_image_in_shared_memory_must_fit_its_allocation() {
    let gpu = Gpu::new(SKL_NEO);
    let svm = call!(clSVMAlloc(gpu.context, 0, 4096, 0)).cast::<u8>();
    let create = |offset: usize, row_pitch: usize| {
        let shape = Shape {
            pitches: [row_pitch, 0],
            ..Shape::new(CL_MEM_OBJECT_IMAGE2D, [16, 16, 1])
        };
        let image = shape.create(&gpu, CL_MEM_USE_HOST_PTR, RGBA8, svm.wrapping_add(offset));
        image.map(|image| ok(call!(clReleaseMemObject(image))))
    };
    assert_eq!([create(3072, 0), create(0, 256)], [Ok(()); 2]);
    assert_eq!(
        [create(3076, 0), create(0, 320)],
        [Err(CL_INVALID_IMAGE_SIZE); 2]
    );
}

//! Tests mipmapped images, against the formulas of OpenGL that `cl_khr_mipmap_image` refers to.

use crate::calls::*;
use crate::images::Shape;
use crate::large::findings_of;
use softgen_abi::record::FindingKind;

const R_FLOAT: [u32; 2] = [CL_R, CL_FLOAT];
const LEVELS: usize = 4;

/// Each type of image with its name in OpenCL C, its size, and its numbers of dimensions and coordinates.
const TYPES: [(cl_mem_object_type, &str, [usize; 3], usize, usize); 5] = [
    (CL_MEM_OBJECT_IMAGE1D, "1d", [13, 1, 1], 1, 1),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, "1d_array", [8, 3, 1], 1, 2),
    (CL_MEM_OBJECT_IMAGE2D, "2d", [13, 3, 1], 2, 2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, "2d_array", [5, 8, 2], 2, 3),
    (CL_MEM_OBJECT_IMAGE3D, "3d", [6, 9, 7], 3, 3),
];

fn mipmapped(kind: cl_mem_object_type, size: [usize; 3]) -> Shape {
    Shape {
        levels: LEVELS as u32,
        ..Shape::new(kind, size)
    }
}

fn size_at(size: [usize; 3], dims: usize, level: usize) -> [usize; 3] {
    [0, 1, 2].map(|dim| {
        if dim < dims {
            (size[dim] >> level).max(1)
        } else {
            size[dim]
        }
    })
}

fn pixel(level: usize, [x, y, z]: [usize; 3]) -> f32 {
    (4096 * level + 256 * z + 16 * y + x) as f32
}

fn read_level(
    gpu: &Gpu,
    image: cl_mem,
    origin: [usize; 4],
    size: [usize; 3],
) -> Result<Vec<f32>, cl_int> {
    let mut pixels = vec![0f32; size.iter().product()];
    let to = pixels.as_mut_ptr().cast();
    enqueue!(clEnqueueReadImage(
        gpu.queue,
        image,
        CL_TRUE,
        origin.as_ptr(),
        size.as_ptr(),
        0,
        0,
        to
    ))?;
    Ok(pixels)
}

fn sampler(gpu: &Gpu, filter: u32, limits: [f32; 2]) -> Result<cl_sampler, cl_int> {
    let list = [
        [CL_SAMPLER_MIP_FILTER_MODE, filter],
        [CL_SAMPLER_LOD_MIN, limits[0].to_bits()],
        [CL_SAMPLER_LOD_MAX, limits[1].to_bits()],
        [0, 0],
    ]
    .map(|pair| pair.map(u64::from));
    create!(clCreateSamplerWithProperties(
        gpu.context,
        list.as_ptr().cast()
    ))
}

#[test]
fn kernels_write_and_sample_each_level() {
    let gpu = Gpu::new(TGL);
    for (kind, name, size, dims, coordinates) in TYPES {
        let [part, gradient] = [coordinates, dims].map(|count| ["x", "xy", "xyzw"][count - 1]);
        let source = format!(
            "kernel void fill(write_only image{name}_t image, int level) {{
                int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
                write_imagef(image, at.{part}, level, (float4)(4096 * level + 256 * at.z + 16 * at.y + at.x));
            }}
            kernel void look(read_only image{name}_t image, sampler_t sampler, float4 at, global float4 *io) {{
                global float4 *own = io + get_global_id(0);
                float4 along = (float4)(exp2(own->x) / get_image_width(image), 0, 0, 0);
                *own = (float4)(read_imagef(image, sampler, at.{part}, own->x).x,
                    read_imagef(image, sampler, at.{part}, along.{gradient} / 3, -along.{gradient}).x,
                    get_image_num_mip_levels(image), 0);
            }}"
        );
        let program = gpu.build(source, "-cl-std=CL3.0");
        let image = mipmapped(kind, size)
            .create(&gpu, 0, R_FLOAT, null_mut())
            .unwrap();
        assert_eq!(
            info::<u32>(clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS),
            4
        );
        // The writes that lie outside a level, or name none, must be dropped.
        for level in [3, 0, 2, 1, 4, -1] {
            program.kernel("fill").run(&[&image, &level], &size, None);
        }
        for level in 0..=LEVELS {
            let mut origin = [0; 4];
            origin[coordinates] = level;
            let [width, height, depth] = size_at(size, dims, level);
            let all = 0..width * height * depth;
            let pixels =
                all.map(|n| pixel(level, [n % width, n / width % height, n / width / height]));
            let expected = (level < LEVELS)
                .then(|| pixels.collect())
                .ok_or(CL_INVALID_MIP_LEVEL);
            assert_eq!(
                read_level(&gpu, image, origin, [width, height, depth]),
                expected,
                "{name}"
            );
            let too_wide = read_level(&gpu, image, origin, [width + 1, 1, 1]);
            assert!(too_wide.is_err());
        }

        // A layer is not normalised.
        let at = [0, 1, 2, 3].map(|dim| {
            if dim < dims {
                0.7
            } else {
                f32::from(dim < coordinates)
            }
        });
        let nearest = |level: usize| {
            let size = size_at(size, dims, level);
            let scale = |dim: usize| if dim < dims { size[dim] as f32 } else { 1.0 };
            pixel(level, [0, 1, 2].map(|dim| (at[dim] * scale(dim)) as usize))
        };
        let lods = [-2.0, 0.0, 0.25, 0.75, 1.0, 1.375, 2.0, 2.625, 3.0, 9.0f32];
        for (filter, limits) in [
            (CL_FILTER_NEAREST, [0.0, f32::MAX]),
            (CL_FILTER_LINEAR, [0.5, 2.75]),
        ] {
            let io = gpu.buffer(&lods.map(|lod| [lod; 4]));
            let sampler = sampler(&gpu, filter, limits).unwrap();
            program
                .kernel("look")
                .run(&[&image, &sampler, &at, &io], &[lods.len()], None);
            for (lod, [by_lod, by_gradient, levels, _]) in lods.into_iter().zip(io.read()) {
                let lod = lod.clamp(limits[0], limits[1]).min(3.0);
                let [finer, coarser] = [lod.floor(), lod.ceil()].map(|it| nearest(it as usize));
                let expected = match filter {
                    CL_FILTER_NEAREST => nearest(lod.round() as usize),
                    _ => finer + lod.fract() * (coarser - finer),
                };
                assert_eq!([by_lod, levels], [expected, 4.0], "{name} at {lod}");
                assert!(
                    (by_gradient - expected).abs() < 0.1,
                    "{name} at {lod}: {by_gradient}"
                );
            }
        }
    }
}

#[test]
fn a_level_is_filled_copied_and_mapped() {
    for spec in [TGL, DG1] {
        let gpu = Gpu::new(spec);
        let shape = mipmapped(CL_MEM_OBJECT_IMAGE2D, [8, 8, 1]);
        let image = shape.create(&gpu, 0, R_FLOAT, null_mut()).unwrap();
        let (color, region) = ([5f32; 4], [2, 1, 1]);
        let [from, to, start] = [[2, 3, 1], [0, 1, 2], [0, 0, 2]];
        enqueue!(clEnqueueFillImage(
            gpu.queue,
            image,
            color.as_ptr().cast(),
            from.as_ptr(),
            region.as_ptr()
        ))
        .unwrap();
        enqueue!(clEnqueueCopyImage(
            gpu.queue,
            image,
            image,
            from.as_ptr(),
            to.as_ptr(),
            region.as_ptr()
        ))
        .unwrap();
        let (mut pitch, region) = (0, [2, 2, 1]);
        let mapped = create!(clEnqueueMapImage(
            gpu.queue,
            image,
            CL_TRUE,
            CL_MAP_READ,
            start.as_ptr(),
            region.as_ptr(),
            &mut pitch,
            null_mut(),
            0,
            null(),
            null_mut()
        ))
        .unwrap();
        // SAFETY: the mapping has two rows of two pixels.
        let rows = [0, pitch].map(|offset| unsafe { *mapped.byte_add(offset).cast::<[f32; 2]>() });
        assert_eq!(rows, [[0.0; 2], [5.0; 2]]);
        assert_eq!(
            read_level(&gpu, image, [0; 4], [8, 8, 1]),
            Ok(vec![0.0; 64])
        );
    }
}

#[test]
fn mipmaps_need_the_extension_and_valid_arguments() {
    let (gpu, old) = (Gpu::new(TGL), Gpu::new(SKL));
    let shape = mipmapped(CL_MEM_OBJECT_IMAGE2D, [64, 8, 1]);
    let (parent, mut host) = (gpu.zeroed::<f32>(4096), [0u8; 2048]);
    for (gpu, shape, flags, expected) in [
        (&old, shape, 0, CL_INVALID_IMAGE_DESCRIPTOR),
        (
            &gpu,
            Shape {
                levels: 33,
                ..shape
            },
            0,
            CL_INVALID_IMAGE_DESCRIPTOR,
        ),
        (
            &gpu,
            Shape {
                parent: parent.raw,
                ..shape
            },
            0,
            CL_INVALID_IMAGE_DESCRIPTOR,
        ),
        (&gpu, shape, CL_MEM_USE_HOST_PTR, CL_INVALID_VALUE),
        (&gpu, shape, CL_MEM_COPY_HOST_PTR, CL_SUCCESS),
        (
            &gpu,
            Shape {
                levels: 32,
                ..shape
            },
            0,
            CL_SUCCESS,
        ),
    ] {
        let host = if flags == 0 {
            null_mut()
        } else {
            host.as_mut_ptr()
        };
        assert_eq!(
            shape.create(gpu, flags, R_FLOAT, host).map(drop),
            checked(expected)
        );
    }
    for (gpu, filter, least) in [
        (&old, CL_FILTER_LINEAR, 0.0),
        (&gpu, 7, 0.0),
        (&gpu, CL_FILTER_LINEAR, -1.0),
    ] {
        assert_eq!(sampler(gpu, filter, [least, 1.0]), Err(CL_INVALID_VALUE));
    }
    let sampler = sampler(&gpu, CL_FILTER_LINEAR, [0.5, 2.0]).unwrap();
    let limits = [CL_SAMPLER_LOD_MIN, CL_SAMPLER_LOD_MAX];
    assert_eq!(
        limits.map(|name| info::<f32>(clGetSamplerInfo, sampler, name)),
        [0.5, 2.0]
    );
}

#[test]
fn checking_finds_a_write_outside_a_level() {
    const SOURCE: &str = "kernel void k(write_only image2d_t image, int x, int level) {
        write_imagef(image, (int2)(x, 0), level, (float4)1);
        write_imagef(image, (int2)0, 2 * level, (float4)1);
    }";
    let found = findings_of(&[("SOFTGEN_CHECK", "1")], || {
        let gpu = Gpu::new(TGL);
        let shape = mipmapped(CL_MEM_OBJECT_IMAGE2D, [9, 1, 1]);
        let image = shape.create(&gpu, 0, R_FLOAT, null_mut()).unwrap();
        let kernel = gpu.kernel(SOURCE, "-cl-std=CL3.0");
        for [x, level] in [[8, 0], [3, 1], [2, 2]] {
            kernel.run(&[&image, &x, &level], &[1], None);
        }
    });
    let Some(found) = found else { return };
    assert!(found.iter().all(|it| it.kind == FindingKind::OutOfBounds));
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| &it.message)),
        [
            "a pixel is written outside mip level 2 of argument `image`",
            "the mip level is 4 in argument `image`, whose last is 3"
        ]
    );
}

//! Tests image formats, addressing and filtering.

use crate::common::*;
use half::f16;
use std::ptr::{null, null_mut};

pub struct Image<'a> {
    pub raw: cl_mem,
    gpu: &'a Gpu,
    region: [usize; 3],
    size: usize,
}

/// A channel order and a channel type.
type Format = (cl_uint, cl_uint);

impl<'a> Image<'a> {
    /// The last extent that an array uses in `region` is the number of its layers.
    pub fn new<T: Plain>(
        gpu: &'a Gpu,
        kind: cl_uint,
        format: Format,
        region: [usize; 3],
        data: &[T],
    ) -> Self {
        let create = |access| Self::with_access(gpu, access, kind, format, region, data);
        create(CL_MEM_READ_WRITE)
            .or_else(|_| create(CL_MEM_READ_ONLY))
            .unwrap()
    }

    pub fn with_access<T: Plain>(
        gpu: &'a Gpu,
        access: cl_mem_flags,
        kind: cl_uint,
        format: Format,
        region: [usize; 3],
        data: &[T],
    ) -> Result<Self, cl_int> {
        let format = cl_image_format {
            image_channel_order: format.0,
            image_channel_data_type: format.1,
        };
        // SAFETY: the description is made of numbers and a pointer, which may be null.
        let mut description: cl_image_desc = unsafe { std::mem::zeroed() };
        description.image_type = kind;
        [
            description.image_width,
            description.image_height,
            description.image_depth,
        ] = region;
        description.image_array_size = region[if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            1
        } else {
            2
        }];
        let flags = CL_MEM_COPY_HOST_PTR | access;
        let start = data.as_ptr().cast_mut().cast();
        // SAFETY: `data` has all the pixels, and the call only reads it.
        let raw = created(|e| unsafe {
            clCreateImage(gpu.context, flags, &format, &description, start, e)
        })?;
        Ok(Self {
            raw,
            gpu,
            region,
            size: size_of_val(data),
        })
    }

    pub fn read(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size];
        let origin = [0; 3].as_ptr();
        let region = self.region.as_ptr();
        let start = bytes.as_mut_ptr().cast();
        // SAFETY: the read blocks, and `bytes` has room for all the pixels.
        ok(unsafe {
            clEnqueueReadImage(
                self.gpu.queue,
                self.raw,
                CL_TRUE,
                origin,
                region,
                0,
                0,
                start,
                0,
                null(),
                null_mut(),
            )
        });
        bytes
    }
}

impl Drop for Image<'_> {
    fn drop(&mut self) {
        // SAFETY: the wrapper owns one reference.
        unsafe { clReleaseMemObject(self.raw) };
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Unorm,
    Snorm,
    Float,
    Signed,
    Unsigned,
}

/// How a channel type stores numbers.
#[derive(Clone, Copy)]
struct Channel {
    class: Class,
    bytes: usize,
}

impl Channel {
    fn of(channel_type: cl_uint) -> Self {
        let (class, bytes) = match channel_type {
            CL_UNORM_INT8 => (Class::Unorm, 1),
            CL_UNORM_INT16 => (Class::Unorm, 2),
            CL_SNORM_INT8 => (Class::Snorm, 1),
            CL_SNORM_INT16 => (Class::Snorm, 2),
            CL_HALF_FLOAT => (Class::Float, 2),
            CL_FLOAT => (Class::Float, 4),
            CL_SIGNED_INT8 => (Class::Signed, 1),
            CL_SIGNED_INT16 => (Class::Signed, 2),
            CL_SIGNED_INT32 => (Class::Signed, 4),
            CL_UNSIGNED_INT8 => (Class::Unsigned, 1),
            CL_UNSIGNED_INT16 => (Class::Unsigned, 2),
            _ => (Class::Unsigned, 4),
        };
        Self { class, bytes }
    }

    /// Returns the least and the greatest integer that it stores.
    fn range(self) -> (f64, f64) {
        let size = 256f64.powi(self.bytes as i32);
        match self.class {
            Class::Snorm | Class::Signed => (-size / 2.0, size / 2.0 - 1.0),
            _ => (0.0, size - 1.0),
        }
    }

    /// Returns the stored integer that stands for 1.
    fn unit(self) -> f64 {
        if matches!(self.class, Class::Unorm | Class::Snorm) {
            self.range().1
        } else {
            1.0
        }
    }

    /// Returns the bytes that a write stores for `value`, and what a read makes of them.
    fn store(self, value: f64) -> (Vec<u8>, f64) {
        let (bits, stored) = match (self.class, self.bytes) {
            (Class::Float, 2) => (
                f16::from_f64(value).to_bits().into(),
                f16::from_f64(value).into(),
            ),
            (Class::Float, _) => ((value as f32).to_bits().into(), value),
            (class, _) => {
                let (least, most) = self.range();
                let least = if class == Class::Snorm { -most } else { least };
                let integer = (value * self.unit()).round_ties_even().clamp(least, most);
                (integer as i64, integer / self.unit())
            }
        };
        (bits.to_le_bytes()[..self.bytes].to_vec(), stored)
    }
}

/// Each row has an order, the colour components that its channels hold, and the channels (or the
/// constants `_` for 0 and `!` for 1) that make up a colour.
const ORDERS: [(cl_uint, &[usize], &[u8; 4]); 9] = [
    (CL_R, &[0], b"0__!"),
    (CL_A, &[3], b"___0"),
    (CL_RG, &[0, 1], b"01_!"),
    (CL_RGBA, &[0, 1, 2, 3], b"0123"),
    (CL_BGRA, &[2, 1, 0, 3], b"2103"),
    (CL_INTENSITY, &[0], b"0000"),
    (CL_LUMINANCE, &[0], b"000!"),
    (CL_sRGBA, &[0, 1, 2, 3], b"0123"),
    (CL_sBGRA, &[2, 1, 0, 3], b"2103"),
];

fn supported(gpu: &Gpu, access: cl_mem_flags) -> Vec<Format> {
    let mut list = [[0; 2]; 100];
    let mut count = 0;
    let start = list.as_mut_ptr().cast();
    // SAFETY: a format is two `cl_uint`s, and there is room for 100.
    ok(unsafe {
        clGetSupportedImageFormats(
            gpu.context,
            access,
            CL_MEM_OBJECT_IMAGE2D,
            100,
            start,
            &mut count,
        )
    });
    list[..count as usize]
        .iter()
        .map(|&[order, channel_type]| (order, channel_type))
        .collect()
}

fn from_srgb(value: f64) -> f64 {
    if value <= 0.04045 {
        value / 12.92
    } else {
        ((value + 0.055) / 1.055).powf(2.4)
    }
}

/// The first few formats each get a variant of the kernel. The rest share one that handles them all.
#[test]
fn every_colour_format_reads_and_writes() {
    const PIXELS: usize = 40;
    let gpu = Gpu::new(SKL_NEO);
    let source = "
    #define KERNELS(s, T) \\
    kernel void read##s(read_only image2d_t image, global double4 *colors) { \\
        const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST; \\
        int i = get_global_id(0); \\
        colors[i] = convert_double4(read_image##s(image, border, (int2)(i % 8, i / 8))); \\
    } \\
    kernel void write##s(write_only image2d_t image, global double4 *colors) { \\
        int i = get_global_id(0); \\
        write_image##s(image, (int2)(i % 8, i / 8), convert_##T(colors[i])); \\
    }
    KERNELS(f, float4) KERNELS(i, int4) KERNELS(ui, uint4)";
    let program = gpu.build(source, "");
    let writable = supported(&gpu, CL_MEM_WRITE_ONLY);
    let mut random = fastrand::Rng::with_seed(8);
    let mut tested = 0;
    for format in supported(&gpu, CL_MEM_READ_ONLY) {
        let Some(&(_, components, sources)) = ORDERS.iter().find(|row| row.0 == format.0) else {
            continue;
        };
        let channel = Channel::of(format.1);
        // Values go beyond the range of most formats.
        let (suffix, value): (_, fn(&mut fastrand::Rng) -> f64) = match channel.class {
            Class::Signed => ("i", |random| (random.i32(..) >> random.u32(0..32)).into()),
            Class::Unsigned => ("ui", |random| (random.u32(..) >> random.u32(0..32)).into()),
            _ => ("f", |random| f64::from(random.i32(-80..=80)) / 64.0),
        };
        let colors: Vec<_> = (0..=PIXELS)
            .map(|_| [(); 4].map(|()| value(&mut random)))
            .collect();
        let stored = colors[..PIXELS]
            .iter()
            .flat_map(|color| components.iter().map(|&c| channel.store(color[c])));
        let (bytes, mut values): (Vec<_>, Vec<_>) = stored.unzip();
        let bytes = bytes.concat();
        let image = |bytes: &[u8]| {
            Image::new(
                &gpu,
                CL_MEM_OBJECT_IMAGE2D,
                format,
                [8, PIXELS / 8, 1],
                bytes,
            )
        };
        // The last work-item is outside the image.
        let run = |verb: &str, image: &Image| {
            let colors = gpu.buffer(&colors);
            program.kernel(&format!("{verb}{suffix}")).run(
                &[&image.raw, &colors],
                &[PIXELS + 1],
                None,
            );
            colors.read()
        };

        if writable.contains(&format) {
            let target = image(&vec![0; bytes.len()]);
            run("write", &target);
            assert_eq!(target.read(), bytes, "{format:x?}");
        }
        values.resize(values.len() + components.len(), 0.0);
        for (color, channels) in run("read", &image(&bytes))
            .into_iter()
            .zip(values.chunks(components.len()))
        {
            for (component, (got, source)) in color.into_iter().zip(sources).enumerate() {
                let value = match source {
                    b'_' => 0.0,
                    b'!' => 1.0,
                    digit => channels[usize::from(digit - b'0')],
                };
                let (expected, tolerance) = match format.0 {
                    _ if value == 1.0 || channel.unit() == 1.0 => (value, 0.0),
                    order if (order == CL_sRGBA || order == CL_sBGRA) && component < 3 => {
                        (from_srgb(value), 1e-5)
                    }
                    _ => (value, 1.5 * f64::from(f32::EPSILON)),
                };
                assert!(
                    (got - expected).abs() <= tolerance * expected.abs(),
                    "{format:x?}: {got} for {expected}"
                );
            }
        }
        tested += 1;
    }
    assert_eq!(tested, 51);
}

/// Returns the pixels along an axis that a coordinate draws on, with their weights. `None` stands
/// for the border.
fn taps(addressing: cl_uint, linear: bool, coord: f64, size: i64) -> Vec<(Option<i64>, f64)> {
    let pixel = |index: f64| match (addressing, index as i64) {
        (CL_ADDRESS_CLAMP_TO_EDGE, index) => Some(index.clamp(0, size - 1)),
        (CL_ADDRESS_REPEAT, index) => Some(index.rem_euclid(size)),
        (CL_ADDRESS_MIRRORED_REPEAT, index) => {
            let index = index.rem_euclid(2 * size);
            Some(index.min(2 * size - 1 - index))
        }
        (_, index) => (0..size).contains(&index).then_some(index),
    };
    let left = (coord - 0.5).floor();
    match linear {
        true => vec![
            (pixel(left), left + 1.5 - coord),
            (pixel(left + 1.0), coord - 0.5 - left),
        ],
        false => vec![(pixel(coord.floor()), 1.0)],
    }
}

fn check_sampling(gpu: &Gpu, kind: cl_uint, name: &str, region: [usize; 3], swizzle: &str) {
    let source = format!(
        "kernel void k(read_only {name} image, sampler_t sampler, global float4 *at, global float *out) {{
            size_t i = get_global_id(0);
            out[i] = ((float4)read_imagef(image, sampler, at[i].{swizzle})).x;
        }}"
    );
    let kernel = gpu.kernel(source, "");
    let axes = region.iter().filter(|&&extent| extent > 1).count();
    let layer_axis = name.contains("array").then_some(axes - 1);
    let mut random = fastrand::Rng::with_seed(9);
    let pixels: Vec<_> = (0..region.iter().product()).map(|_| random.f32()).collect();
    let order = if name.contains("depth") {
        CL_DEPTH
    } else {
        CL_R
    };
    let image = Image::new(gpu, kind, (order, CL_FLOAT), region, &pixels);
    // These avoid the edges of pixels and layers, where rounding would decide.
    let points: Vec<_> = (0..200)
        .map(|_| [(); 3].map(|()| f64::from(random.i32(-50..70)) / 8.0 + 0.06))
        .collect();

    let samplers = [
        (CL_ADDRESS_CLAMP_TO_EDGE, true, true),
        (CL_ADDRESS_CLAMP_TO_EDGE, false, false),
        (CL_ADDRESS_CLAMP, false, true),
        (CL_ADDRESS_CLAMP, true, false),
        (CL_ADDRESS_REPEAT, true, true),
        (CL_ADDRESS_REPEAT, true, false),
        (CL_ADDRESS_MIRRORED_REPEAT, true, true),
        (CL_ADDRESS_MIRRORED_REPEAT, true, false),
    ];
    for (addressing, normalized, linear) in samplers {
        let filter = if linear {
            CL_FILTER_LINEAR
        } else {
            CL_FILTER_NEAREST
        };
        // SAFETY: the context is valid.
        let sampler = created(|e| unsafe {
            clCreateSampler(gpu.context, normalized.into(), addressing, filter, e)
        })
        .unwrap();
        let scale = |axis: usize| {
            if normalized && Some(axis) != layer_axis {
                region[axis] as f64
            } else {
                1.0
            }
        };
        let coords = points
            .iter()
            .map(|point| [0, 1, 2, 2].map(|axis| (point[axis] / scale(axis)) as f32));
        let output = gpu.zeroed::<f32>(points.len());
        let coords = gpu.buffer(&coords.collect::<Vec<_>>());
        kernel.run(
            &[&image.raw, &sampler, &coords, &output],
            &[points.len()],
            None,
        );
        // SAFETY: this is the test's own reference.
        ok(unsafe { clReleaseSampler(sampler) });

        for (point, got) in points.iter().zip(output.read()) {
            let mut corners = vec![(Some(0), 1.0)];
            for axis in (0..axes).rev() {
                let size = region[axis] as i64;
                let taps = match Some(axis) == layer_axis {
                    true => taps(CL_ADDRESS_CLAMP_TO_EDGE, false, point[axis] + 0.5, size),
                    false => taps(addressing, linear, point[axis], size),
                };
                let pairs = corners
                    .iter()
                    .flat_map(|corner| taps.iter().map(move |tap| (corner, tap)));
                corners = pairs
                    .map(|(outer, tap)| {
                        (
                            outer.0.zip(tap.0).map(|(row, x)| row * size + x),
                            outer.1 * tap.1,
                        )
                    })
                    .collect();
            }
            let shares = corners
                .iter()
                .filter_map(|&(index, weight)| Some(f64::from(pixels[index? as usize]) * weight));
            let expected: f64 = shares.sum();
            let sampler = (addressing, normalized, linear);
            assert!(
                (f64::from(got) - expected).abs() < 1e-5,
                "{name} {sampler:x?} at {point:?}: {got} for {expected}"
            );
        }
    }
}

#[test]
fn every_image_type_is_addressed_and_filtered() {
    let gpu = Gpu::new(BXT_NEO);
    for (kind, name, region, swizzle) in [
        (CL_MEM_OBJECT_IMAGE1D, "image1d_t", [5, 1, 1], "x"),
        (
            CL_MEM_OBJECT_IMAGE1D_ARRAY,
            "image1d_array_t",
            [5, 3, 1],
            "xy",
        ),
        (CL_MEM_OBJECT_IMAGE2D, "image2d_t", [5, 3, 1], "xy"),
        (
            CL_MEM_OBJECT_IMAGE2D_ARRAY,
            "image2d_array_depth_t",
            [5, 3, 4],
            "xyzw",
        ),
        (CL_MEM_OBJECT_IMAGE3D, "image3d_t", [5, 3, 4], "xyzw"),
    ] {
        check_sampling(&gpu, kind, name, region, swizzle);
    }
}

#[test]
fn a_read_write_image_is_queried_and_changed_in_place() {
    let gpu = Gpu::new(TGL);
    let source = "kernel void k(read_write image2d_array_t image, global int4 *facts) {
        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
        write_imageui(image, at, read_imageui(image, at) + 1);
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
        write_imageui(image, at, read_imageui(image, at) * 2);
        *facts = (int4)(get_image_dim(image), get_image_array_size(image), get_image_channel_order(image));
    }";
    let format = (CL_R, CL_UNSIGNED_INT8);
    let image = Image::new(
        &gpu,
        CL_MEM_OBJECT_IMAGE2D_ARRAY,
        format,
        [5, 3, 2],
        &Vec::from_iter(0..30u8),
    );
    let facts = gpu.zeroed::<u32>(4);
    gpu.kernel(source, "-cl-std=CL3.0")
        .run(&[&image.raw, &facts], &[5, 3, 2], None);
    assert_eq!(image.read(), Vec::from_iter((2..=60).step_by(2)));
    assert_eq!(facts.read(), [5, 3, 2, CL_R]);
}

#[test]
fn volumes_and_depth_images_are_written() {
    let gpu = Gpu::new(SKL_NEO);
    let source = "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
    #pragma OPENCL EXTENSION cl_khr_depth_images : enable
    kernel void k(write_only image3d_t volume, write_only image2d_depth_t depth) {
        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
        write_imagei(volume, at, at.x + 3 * at.y + 6 * at.z);
        write_imagef(depth, at.xy, (at.x + 3 * at.y) / 5.0f);
    }";
    let volume = Image::new(
        &gpu,
        CL_MEM_OBJECT_IMAGE3D,
        (CL_R, CL_SIGNED_INT8),
        [3, 2, 4],
        &[0u8; 24],
    );
    let depth = Image::new(
        &gpu,
        CL_MEM_OBJECT_IMAGE2D,
        (CL_DEPTH, CL_UNORM_INT16),
        [3, 2, 1],
        &[0u16; 6],
    );
    // The range is larger than the images.
    gpu.kernel(source, "")
        .run(&[&volume.raw, &depth.raw], &[4, 3, 5], None);
    assert_eq!(volume.read(), Vec::from_iter(0..24));
    assert_eq!(
        depth.read(),
        Vec::from_iter((0..6).flat_map(|n| [0x33 * n; 2]))
    );
}

/// The specification leaves this undefined, but programs that were written on the GPU rely on it.
#[test]
fn the_format_decides_the_conversion_and_not_the_function() {
    const PIXELS: usize = 16;
    let gpu = Gpu::new(SKL_NEO);
    let source = "
    #define KERNELS(s, T) \\
    kernel void read##s(read_only image2d_t image, global T *words) { \\
        const sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST; \\
        int i = get_global_id(0); \\
        words[i] = i % 2 ? read_image##s(image, (int2)(i, 0)) \\
                         : read_image##s(image, nearest, (float2)(i + 0.5f, 0.5f)); \\
    } \\
    kernel void write##s(write_only image2d_t image, global T *words) { \\
        write_image##s(image, (int2)(get_global_id(0), 0), words[get_global_id(0)]); \\
    }
    KERNELS(f, float4) KERNELS(i, int4) KERNELS(ui, uint4)";
    let program = gpu.build(source, "");
    let mut random = fastrand::Rng::with_seed(9);
    for channel_type in [
        CL_UNSIGNED_INT8,
        CL_SIGNED_INT16,
        CL_UNSIGNED_INT32,
        CL_UNORM_INT8,
        CL_HALF_FLOAT,
    ] {
        let channel = Channel::of(channel_type);
        let to_word = |value: f64| match channel.class {
            Class::Signed | Class::Unsigned => value as i64 as u32,
            _ => (value as f32).to_bits(),
        };
        let values = [(); PIXELS].map(|()| match channel.class {
            Class::Signed => f64::from(random.i32(..) >> random.u32(0..32)),
            Class::Unsigned => f64::from(random.u32(..) >> random.u32(0..32)),
            _ => f64::from(random.i32(-2..=2)),
        });
        let (bytes, stored): (Vec<_>, Vec<_>) = values.iter().map(|&v| channel.store(v)).unzip();
        let colors: Vec<_> = stored.iter().map(|&red| [red, 0.0, 0.0, 1.0]).collect();
        let colors: Vec<_> = colors.iter().map(|color| color.map(to_word)).collect();
        for suffix in ["f", "i", "ui"] {
            let zeros = vec![0u8; PIXELS * channel.bytes];
            let format = (CL_R, channel_type);
            let image = Image::new(&gpu, CL_MEM_OBJECT_IMAGE2D, format, [PIXELS, 1, 1], &zeros);
            let words = gpu.buffer(&values.map(|value| [to_word(value); 4]));
            for verb in ["write", "read"] {
                let kernel = program.kernel(&format!("{verb}{suffix}"));
                kernel.run(&[&image.raw, &words], &[PIXELS], None);
            }
            assert_eq!(image.read(), bytes.concat(), "{suffix} {channel_type:#x}");
            assert_eq!(words.read(), colors, "{suffix} {channel_type:#x}");
        }
    }
}

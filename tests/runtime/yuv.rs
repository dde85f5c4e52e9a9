//! Tests planar and packed YUV images, against the layouts that their extensions draw.

use crate::calls::*;
use crate::images::{Shape, read_image};
use fastrand::Rng;

const CL_NV12_INTEL: u32 = 0x410e;
const CL_YUYV_INTEL: u32 = 0x4076;
const CL_UYVY_INTEL: u32 = 0x4077;
const CL_YVYU_INTEL: u32 = 0x4078;
const CL_VYUY_INTEL: u32 = 0x4079;
const NO_ACCESS: cl_mem_flags = 1 << 24;
const UNRESTRICTED: cl_mem_flags = 1 << 25;
const NV12: [u32; 2] = [CL_NV12_INTEL, CL_UNORM_INT8];
const YUYV: [u32; 2] = [CL_YUYV_INTEL, CL_UNORM_INT8];
const PITCH: usize = 20;

fn frame() -> Shape {
    Shape::new(CL_MEM_OBJECT_IMAGE2D, [8, 4, 1])
}

fn padded_frame() -> Shape {
    Shape {
        pitches: [PITCH, 0],
        ..frame()
    }
}

fn plane(parent: cl_mem, number: usize) -> Shape {
    Shape {
        parent,
        ..Shape::new(CL_MEM_OBJECT_IMAGE2D, [0, 0, number])
    }
}

#[test]
fn a_kernel_reads_v_y_and_u_from_each_format() {
    const SOURCE: &str = "kernel void k(read_only image2d_t image, global uchar4 *out) {
        int n = get_global_id(0);
        out[n] = convert_uchar4_rte(255 * read_imagef(image, (int2)(n % 8, n / 8)));
        out[32] = (uchar4)(get_image_channel_order(image) == CLK_NV12_INTEL);
    }";
    let gpu = Gpu::new(TGL);
    let kernel = gpu.kernel(SOURCE, "");
    let mut host = random_bytes(&mut Rng::with_seed(16), 6 * PITCH);
    for (order, layout) in [
        (CL_NV12_INTEL, ""),
        (CL_YUYV_INTEL, "YUyV"),
        (CL_UYVY_INTEL, "UYVy"),
        (CL_YVYU_INTEL, "YVyU"),
        (CL_VYUY_INTEL, "VYUy"),
    ] {
        let color = |n: usize| {
            let (x, y) = (n % 8, n / 8);
            let chroma = (4 + y / 2) * PITCH + x / 2 * 2;
            let packed = |name| y * PITCH + x / 2 * 4 + layout.find(name).unwrap();
            let [v, y, u] = match order {
                CL_NV12_INTEL => [chroma + 1, y * PITCH + x, chroma],
                _ => ['V', ['Y', 'y'][x % 2], 'U'].map(packed),
            };
            [host[v], host[y], host[u], 255]
        };
        let mut expected = Vec::from_iter((0..32).map(color));
        expected.push([u8::from(order == CL_NV12_INTEL); 4]);
        for pointer in [CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR] {
            let flags = pointer | CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
            let image = padded_frame()
                .create(&gpu, flags, [order, CL_UNORM_INT8], host.as_mut_ptr())
                .unwrap();
            let out = gpu.zeroed::<[u8; 4]>(33);
            kernel.run(&[&image, &out], &[32], None);
            assert_eq!(out.read(), expected, "{order:#x}");
            ok(call!(clReleaseMemObject(image)));
        }
    }
}

#[test]
fn the_planes_of_nv12_are_images_of_their_own() {
    const SOURCE: &str = "kernel void k(write_only image2d_t chroma) {
        write_imagef(chroma, (int2)(3, 1), (float4)(0, 1, 0, 0));
    }";
    for spec in [SKL_1_4, TGL, DG1] {
        let gpu = Gpu::new(spec);
        let mut host = random_bytes(&mut Rng::with_seed(12), 6 * PITCH);
        let flags = CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS | NO_ACCESS | UNRESTRICTED;
        let image = padded_frame()
            .create(&gpu, flags, NV12, host.as_mut_ptr())
            .unwrap();
        let create = |number, order| {
            plane(image, number).create(&gpu, CL_MEM_READ_WRITE, [order, CL_UNORM_INT8], null_mut())
        };
        let [luma, chroma] = [create(0, CL_R), create(1, CL_RG)].map(Result::unwrap);
        assert_eq!(
            [create(2, CL_RG), create(0, CL_RG)],
            [Err(CL_INVALID_IMAGE_DESCRIPTOR); 2]
        );
        let extents = [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT];
        assert_eq!(
            extents.map(|name| info::<usize>(clGetImageInfo, chroma, name)),
            [4, 2]
        );
        gpu.kernel(SOURCE, "").run(&[&chroma], &[1], None);

        let mut expected = Vec::from_iter(host.chunks(PITCH).flat_map(|row| &row[..8]).copied());
        expected[46..].copy_from_slice(&[0, 255]);
        let planes = [(luma, [8, 4, 1]), (chroma, [4, 2, 1])];
        let read = planes.map(|(plane, size)| read_image(&gpu, plane, [0; 3], size).unwrap());
        assert_eq!(read.concat(), expected);
    }
}

#[test]
fn yuv_images_have_rules_of_their_own() {
    let gpu = Gpu::new(TGL);
    let hidden = CL_MEM_HOST_NO_ACCESS;
    let sized = |size| Shape { size, ..frame() };
    let volume = Shape::new(CL_MEM_OBJECT_IMAGE3D, [8, 4, 2]);
    for (shape, flags, format, expected) in [
        (frame(), hidden, NV12, CL_SUCCESS),
        (frame(), CL_MEM_READ_ONLY, NV12, CL_INVALID_VALUE),
        (
            frame(),
            hidden | NO_ACCESS | CL_MEM_READ_ONLY,
            NV12,
            CL_INVALID_VALUE,
        ),
        (
            frame(),
            hidden,
            [CL_NV12_INTEL, CL_FLOAT],
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        ),
        (sized([8, 6, 1]), hidden, NV12, CL_INVALID_IMAGE_DESCRIPTOR),
        (sized([8, 16384, 1]), hidden, NV12, CL_INVALID_IMAGE_SIZE),
        (volume, hidden, NV12, CL_INVALID_IMAGE_DESCRIPTOR),
        (frame(), CL_MEM_READ_WRITE, YUYV, CL_INVALID_VALUE),
        (
            sized([7, 4, 1]),
            CL_MEM_READ_ONLY,
            YUYV,
            CL_INVALID_IMAGE_DESCRIPTOR,
        ),
    ] {
        let result = shape.create(&gpu, flags, format, null_mut());
        assert_eq!(
            result.map(drop),
            checked(expected),
            "{flags:#x} {format:x?}"
        );
    }
    let old = frame().create(&Gpu::new(SKL), hidden, NV12, null_mut());
    assert_eq!(old, Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));

    let closed = frame()
        .create(&gpu, hidden | NO_ACCESS, NV12, null_mut())
        .unwrap();
    let opened = plane(closed, 0).create(&gpu, CL_MEM_READ_ONLY, [CL_R, CL_UNORM_INT8], null_mut());
    assert_eq!(opened, Err(CL_INVALID_VALUE));

    let packed = frame()
        .create(&gpu, CL_MEM_READ_ONLY, YUYV, null_mut())
        .unwrap();
    let read = |x, width| read_image(&gpu, packed, [x, 0, 0], [width, 1, 1]).map(|it| it.len());
    assert_eq!(
        [read(2, 4), read(1, 2), read(0, 3)],
        [Ok(8), Err(CL_INVALID_VALUE), Err(CL_INVALID_VALUE)]
    );
}

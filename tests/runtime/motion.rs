//! Tests `cl_intel_motion_estimation` on frames that are rendered from a formula at any shift.

use crate::calls::*;
use crate::images::Shape;

type P = *mut c_void;

const NAME: &std::ffi::CStr = c"block_motion_estimate_intel";
const WIDTH: usize = 96;
const HEIGHT: usize = 80;
// The region of interest has 3 by 2 macroblocks, of which the last column is partial.
const ORIGIN: [usize; 2] = [24, 24];
const SIZE: [usize; 2] = [40, 32];

// These are values for the four fields of a descriptor. A block type comes with its side in pixels.
const BLOCK_TYPES: [(u32, usize); 3] = [(0, 16), (1, 8), (2, 4)];
const WHOLE: u32 = 0;
const HALF: u32 = 1;
const QUARTER: u32 = 2;
const SAD: u32 = 0;
const HAAR: u32 = 1;
const RADIUS_2: u32 = 0;
const RADIUS_4: u32 = 1;
const RADIUS_16_12: u32 = 5;

/// Returns the pixels of a texture that has moved by `shift` quarters of a pixel.
fn texture(shift: [i16; 2]) -> impl Fn(usize, usize) -> u8 {
    move |x, y| {
        let x = x as f64 - f64::from(shift[0]) / 4.0;
        let y = y as f64 - f64::from(shift[1]) / 4.0;
        let waves = (0.71 * x + 0.004 * y * y).sin()
            + (0.67 * y - 0.003 * x * x).sin()
            + (0.23 * x + 0.31 * y).cos();
        (128.0 + 40.0 * waves).round() as u8
    }
}

fn accelerator(gpu: &Gpu, descriptor: [u32; 4]) -> Result<P, cl_int> {
    let make: unsafe extern "C" fn(P, u32, usize, *const u32, *mut i32) -> P =
        extension(gpu, c"clCreateAcceleratorINTEL");
    create!(make(gpu.context, 0, 16, descriptor.as_ptr()))
}

fn program(gpu: &Gpu) -> Result<Program<'_>, cl_int> {
    let raw = create!(clCreateProgramWithBuiltInKernels(
        gpu.context,
        1,
        &gpu.device,
        NAME.as_ptr().cast()
    ))?;
    Ok(Program { raw, gpu })
}

fn frame(gpu: &Gpu, pixel: impl Fn(usize, usize) -> u8) -> cl_mem {
    let mut pixels: Vec<u8> = (0..WIDTH * HEIGHT)
        .map(|index| pixel(index % WIDTH, index / WIDTH))
        .collect();
    let shape = Shape::new(CL_MEM_OBJECT_IMAGE2D, [WIDTH, HEIGHT, 1]);
    shape
        .create(
            gpu,
            CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
            [CL_R, CL_UNORM_INT8],
            pixels.as_mut_ptr(),
        )
        .unwrap()
}

/// Runs the kernel, and returns the motion vectors and the residuals of the region of interest.
fn estimate(
    descriptor: [u32; 4],
    source: impl Fn(usize, usize) -> u8,
    reference: impl Fn(usize, usize) -> u8,
    prediction: Option<[i16; 2]>,
) -> (Vec<[i16; 2]>, Vec<u16>) {
    let gpu = Gpu::new(IVB);
    let kernel = program(&gpu).unwrap().kernel(NAME.to_str().unwrap());
    let count = 6 << (2 * descriptor[0]);
    let motions = gpu.buffer(&vec![[99i16; 2]; count]);
    let residuals = gpu.buffer(&vec![9999u16; count]);
    let predictions = prediction.map(|motion| gpu.buffer(&[motion; 6]));
    let predicted = predictions.as_ref().map_or(null_mut(), |buffer| buffer.raw);
    let args = [
        accelerator(&gpu, descriptor).unwrap(),
        frame(&gpu, source),
        frame(&gpu, reference),
        predicted,
        motions.raw,
        residuals.raw,
    ];
    (0..)
        .zip(args)
        .for_each(|(index, arg)| kernel.try_set(index, &arg).unwrap());
    enqueue!(clEnqueueNDRangeKernel(
        gpu.queue,
        kernel.raw,
        2,
        ORIGIN.as_ptr(),
        SIZE.as_ptr(),
        null()
    ))
    .unwrap();
    (motions.read(), residuals.read())
}

#[test]
fn known_shifts_are_recovered() {
    for (precision, radius, prediction, shift) in [
        (WHOLE, RADIUS_2, None, [8, -4]),
        (WHOLE, RADIUS_16_12, None, [-64, 48]),
        (WHOLE, RADIUS_2, Some([40, -28]), [44, -36]),
        (HALF, RADIUS_4, None, [-10, 6]),
        (QUARTER, RADIUS_4, None, [13, -7]),
        (QUARTER, RADIUS_2, None, [-1, 2]),
    ] {
        for measure in [SAD, HAAR] {
            let (motions, residuals) = estimate(
                [0, precision, measure, radius],
                texture([0, 0]),
                texture(shift),
                prediction,
            );
            assert_eq!(motions, [shift; 6], "measure {measure}");
            assert!(precision != WHOLE || residuals == [0; 6], "{residuals:?}");
        }
    }
}

#[test]
fn the_search_keeps_to_its_radius_and_precision() {
    let (motions, _) = estimate(
        [0, WHOLE, SAD, RADIUS_2],
        texture([0, 0]),
        texture([13, 0]),
        None,
    );
    assert!(
        motions
            .as_flattened()
            .iter()
            .all(|part| part.abs() <= 8 && part % 4 == 0),
        "{motions:?}"
    );
}

#[test]
fn each_sub_block_has_its_own_motion_vector_in_row_major_order() {
    for (block_type, side) in BLOCK_TYPES {
        let shift = |column: usize, row: usize| [column as i16 % 5 * 4 - 8, row as i16 % 3 * 4];
        let noise = |x: usize, y: usize| fastrand::Rng::with_seed((y * WIDTH + x) as u64).u8(..);
        let source = |x: usize, y: usize| {
            let [right, down] = shift(
                x.saturating_sub(ORIGIN[0]) / side,
                y.saturating_sub(ORIGIN[1]) / side,
            );
            noise(
                x.saturating_add_signed(right as isize / 4),
                y + down as usize / 4,
            )
        };
        let (motions, _) = estimate([block_type, WHOLE, SAD, RADIUS_2], source, noise, None);
        let columns = 48 / side;
        assert!(
            (0..)
                .zip(&motions)
                .all(|(index, &found)| found == shift(index % columns, index / columns)),
            "{motions:?}"
        );
    }
}

/// Beignet's tests expect this of the hardware, on frames like these.
#[test]
fn of_equally_good_matches_the_first_in_row_order_wins() {
    let is_bright = |x, y| (40..56).contains(&x) && (24..40).contains(&y);
    let pixel = |x, y| if is_bright(x, y) { 200 } else { 30 };
    let (motions, _) = estimate([0, WHOLE, SAD, RADIUS_16_12], pixel, pixel, None);
    // The bright block matches only itself, and the others' matches must stay clear of it.
    let first = [-64, -48];
    assert_eq!(motions, [first, [0, 0], [0, -48], first, first, [0, -48]]);
}

#[test]
fn residuals_measure_what_is_left() {
    for (block_type, side) in BLOCK_TYPES {
        // An orthonormal transform gathers a constant difference d of 16 pixels into one term of 4
        // d.
        for (measure, expected) in [(SAD, 3 * side * side), (HAAR, 3 * side * side / 4)] {
            let (motions, residuals) = estimate(
                [block_type, QUARTER, measure, RADIUS_2],
                |_, _| 50,
                |_, _| 53,
                None,
            );
            assert!(motions.iter().all(|&motion| motion == [-8, -8]));
            assert!(
                residuals
                    .iter()
                    .all(|&residual| usize::from(residual) == expected),
                "{residuals:?}"
            );
        }
    }
}

#[test]
fn misuse_gets_the_extensions_errors() {
    let haswell = Gpu::new(HSW);
    assert_eq!(program(&haswell).err(), Some(CL_INVALID_VALUE));
    assert_eq!(
        accelerator(&haswell, [0; 4]),
        Err(opencl_sys::CL_ACCELERATOR_TYPE_NOT_SUPPORTED_INTEL)
    );

    let gpu = Gpu::new(IVB);
    assert_eq!(
        accelerator(&gpu, [0, 0, 0, 2]),
        Err(opencl_sys::CL_INVALID_ACCELERATOR_DESCRIPTOR_INTEL)
    );
    let kernel = program(&gpu).unwrap().kernel(NAME.to_str().unwrap());
    assert_eq!(
        kernel.try_set(0, &gpu.context),
        Err(opencl_sys::CL_INVALID_ACCELERATOR_INTEL)
    );
    let accelerator_handle = accelerator(&gpu, [0; 4]).unwrap();
    let luma = frame(&gpu, |_, _| 0);
    let none = null_mut::<c_void>();
    let colour = Shape::new(CL_MEM_OBJECT_IMAGE2D, [WIDTH, HEIGHT, 1])
        .create(&gpu, 0, [CL_RGBA, CL_UNORM_INT8], null_mut())
        .unwrap();
    let too_short = gpu.zeroed::<u8>(5);
    for (reference, global, local, expected) in [
        (luma, &[WIDTH, HEIGHT][..], None, CL_SUCCESS),
        (luma, &[WIDTH], None, CL_INVALID_WORK_DIMENSION),
        (
            luma,
            &[16, 16],
            Some(&[16, 16][..]),
            CL_INVALID_WORK_GROUP_SIZE,
        ),
        (luma, &[WIDTH + 1, 1], None, CL_INVALID_IMAGE_SIZE),
        (colour, &[16, 16], None, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
    ] {
        assert_eq!(
            kernel.try_run(
                &[
                    &accelerator_handle,
                    &luma,
                    &reference,
                    &none,
                    &too_short,
                    &none
                ],
                global,
                local
            ),
            checked(expected)
        );
    }
}

#[test]
fn an_accelerator_is_described_and_counted() {
    use opencl_sys::{CL_ACCELERATOR_DESCRIPTOR_INTEL, CL_INVALID_ACCELERATOR_INTEL};
    let gpu = Gpu::new(SKL_NEO);
    let describe: InfoCall = extension(&gpu, c"clGetAcceleratorInfoINTEL");
    let [retain, release]: [unsafe extern "C" fn(P) -> i32; 2] =
        [c"clRetainAcceleratorINTEL", c"clReleaseAcceleratorINTEL"]
            .map(|name| extension(&gpu, name));
    let descriptor = [1, HALF, HAAR, RADIUS_4];
    let accelerator_handle = accelerator(&gpu, descriptor).unwrap();
    ok(call!(retain(accelerator_handle)));
    ok(call!(release(accelerator_handle)));
    assert_eq!(
        info::<[u32; 4]>(
            describe,
            accelerator_handle,
            CL_ACCELERATOR_DESCRIPTOR_INTEL
        ),
        descriptor
    );
    assert_eq!(call!(release(gpu.context)), CL_INVALID_ACCELERATOR_INTEL);
    ok(call!(release(accelerator_handle)));
}

#[test]
fn neo_refuses_a_buffer_that_is_too_short_for_the_region() {
    let gpu = Gpu::new(SKL_NEO);
    let kernel = program(&gpu).unwrap().kernel(NAME.to_str().unwrap());
    let accelerator = accelerator(&gpu, [1, WHOLE, SAD, RADIUS_2]).unwrap();
    let luma = frame(&gpu, |_, _| 0);
    for (sizes, expected) in [
        ([24, 96, 48], CL_SUCCESS),
        ([23, 96, 48], CL_INVALID_BUFFER_SIZE),
        ([24, 95, 48], CL_INVALID_BUFFER_SIZE),
        ([24, 96, 47], CL_INVALID_BUFFER_SIZE),
    ] {
        let [predictions, motions, residuals] = sizes.map(|size| gpu.zeroed::<u8>(size));
        let args: [&dyn Arg; 6] = [
            &accelerator,
            &luma,
            &luma,
            &predictions,
            &motions,
            &residuals,
        ];
        assert_eq!(kernel.try_run(&args, &SIZE, None), checked(expected));
    }
}

//! The block-matching search of `cl_intel_motion_estimation`.
//!
//! Each block of the source is compared with the reference at every whole-pixel position within the
//! radius, and the best is then refined by half and by a quarter of a pixel. A vector leads from the
//! block to its match in the reference. Outside a frame, the nearest pixel is repeated.

use super::command::Work;
use super::context::Context;
use super::kernel::Kernel;
use super::kernel_args::Argument;
use super::launch_range::Sizes;
use super::memory::{Image, Memory};
use super::queue::Queue;
use crate::Result;
use crate::error::{bail, ensure};
use crate::exec::for_each_chunk;
use crate::handle::Identity;
use opencl_sys::*;
use std::ops::Range;
use std::sync::Arc;

/// The kernel's signature. The program of built-in kernels is built from it, so that queries and
/// arguments work as for any kernel; a launch then runs a [`Search`]. The first argument holds the
/// accelerator's descriptor.
pub const DECLARATION: &str = "
    typedef uint4 accelerator_intel_t;
    kernel void block_motion_estimate_intel(
        accelerator_intel_t accelerator, read_only image2d_t src_image, read_only image2d_t ref_image,
        global short2 *prediction_motion_vector_buffer, global short2 *motion_vector_buffer,
        global ushort *residuals) {}";

const MACROBLOCK: usize = 16;

/// In quarters of a pixel.
type Vector = [i32; 2];

pub struct Accelerator {
    pub identity: Identity,
    pub context: Arc<Context>,
    /// A `cl_motion_estimation_desc_intel`.
    pub descriptor: [cl_uint; 4],
}

#[derive(Clone, Copy)]
pub struct Settings {
    /// Pixels along the side of a block.
    block: usize,
    /// The steps of refinement, in quarters of a pixel.
    steps: &'static [i32],
    haar: bool,
    radius: [i32; 2],
}

impl Settings {
    #[allow(non_upper_case_globals, reason = "the specification names them")]
    pub fn new([block, subpixel, adjust, path]: [cl_uint; 4]) -> Result<Self> {
        let code = CL_INVALID_ACCELERATOR_DESCRIPTOR_INTEL;
        Ok(Self {
            block: match block {
                CL_ME_MB_TYPE_16x16_INTEL => 16,
                CL_ME_MB_TYPE_8x8_INTEL => 8,
                CL_ME_MB_TYPE_4x4_INTEL => 4,
                _ => bail!(code, "{block} is no mb_block_type"),
            },
            steps: match subpixel {
                CL_ME_SUBPIXEL_MODE_INTEGER_INTEL => &[],
                CL_ME_SUBPIXEL_MODE_HPEL_INTEL => &[2],
                CL_ME_SUBPIXEL_MODE_QPEL_INTEL => &[2, 1],
                _ => bail!(code, "{subpixel} is no subpixel_mode"),
            },
            haar: match adjust {
                CL_ME_SAD_ADJUST_MODE_NONE_INTEL => false,
                CL_ME_SAD_ADJUST_MODE_HAAR_INTEL => true,
                _ => bail!(code, "{adjust} is no sad_adjust_mode"),
            },
            radius: match path {
                CL_ME_SEARCH_PATH_RADIUS_2_2_INTEL => [2, 2],
                CL_ME_SEARCH_PATH_RADIUS_4_4_INTEL => [4, 4],
                CL_ME_SEARCH_PATH_RADIUS_16_12_INTEL => [16, 12],
                _ => bail!(code, "{path} is no search_path_type"),
            },
        })
    }
}

/// One launch of the built-in kernel.
pub struct Search {
    settings: Settings,
    frames: [Frame; 2],
    buffers: Buffers,
    origin: [usize; 2],
    macroblocks: [usize; 2],
}

/// Like any kernel's buffers, these read as 0 and drop writes beyond their ends.
struct Buffers {
    predictions: Option<Arc<Memory>>,
    vectors: Option<Arc<Memory>>,
    residuals: Option<Arc<Memory>>,
}

impl Search {
    /// The offset and the global size are the region of interest, in pixels.
    pub fn new(queue: &Queue, kernel: &Kernel, sizes: &Sizes) -> Result<Self> {
        queue.context().check_same(kernel.context(), "kernel")?;
        kernel.build_for(queue.device())?;
        let args = kernel.args().clone();
        let Argument::Value(descriptor) = &args[0] else {
            bail!(CL_INVALID_KERNEL_ARGS, "the accelerator is not set");
        };
        let words = descriptor.as_chunks().0;
        let settings = Settings::new(std::array::from_fn(|index| {
            u32::from_ne_bytes(words[index])
        }))?;
        let memory = |index: usize| match &args[index] {
            Argument::Address(0) => Ok(None),
            Argument::Memory(memory) if memory.strong_count() > 0 => Ok(memory.upgrade()),
            _ => bail!(
                CL_INVALID_KERNEL_ARGS,
                "argument {index} is not set to a memory object that exists"
            ),
        };
        let (source, reference) = (memory(1)?, memory(2)?);
        let buffers = Buffers {
            predictions: memory(3)?,
            vectors: memory(4)?,
            residuals: memory(5)?,
        };

        ensure!(
            sizes.dims == 2,
            CL_INVALID_WORK_DIMENSION,
            "motion estimation needs 2 dimensions"
        );
        ensure!(
            sizes.local.is_none(),
            CL_INVALID_WORK_GROUP_SIZE,
            "motion estimation takes no local size"
        );
        let [origin, size] = [sizes.offset, sizes.global].map(|[x, y, _]| [x, y]);
        ensure!(
            !size.contains(&0),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "the region is empty"
        );
        let frames = [
            Frame::new(source, origin, size)?,
            Frame::new(reference, origin, size)?,
        ];
        let macroblocks = size.map(|pixels| pixels.div_ceil(MACROBLOCK));
        Ok(Self {
            settings,
            frames,
            buffers,
            origin,
            macroblocks,
        })
    }

    /// The block in `column` and `row` of the field of vectors.
    fn estimate(&self, column: usize, row: usize) {
        let Settings { block, radius, .. } = self.settings;
        let parts = MACROBLOCK / block;
        let macroblock = row / parts * self.macroblocks[0] + column / parts;
        let prediction = element::<[i16; 2]>(&self.buffers.predictions, macroblock)
            // SAFETY: `element` gives only addresses inside the buffer.
            .map_or([0, 0], |address| unsafe { address.read_unaligned() });
        let corner = [
            self.origin[0] + column * block,
            self.origin[1] + row * block,
        ]
        .map(|at| at as i32);
        let centre = prediction.map(|quarters| i32::from(quarters) >> 2);

        // The margin is for a refinement of up to a pixel and for the filter's taps.
        let reach = radius.map(|radius| radius + 3);
        let window_corner = [0, 1].map(|dim| corner[dim] + centre[dim] - reach[dim]);
        let source = self.frames[0].patch(corner, [block; 2]);
        let window =
            self.frames[1].patch(window_corner, reach.map(|reach| block + 2 * reach as usize));
        let (found, cost) = best_match(self.settings, &source, &window, reach);

        let index = row * self.macroblocks[0] * parts + column;
        let vector = [0, 1].map(|dim| (found[dim] + centre[dim] * 4) as i16);
        store(&self.buffers.vectors, index, vector);
        store(
            &self.buffers.residuals,
            index,
            cost.min(u16::MAX.into()) as u16,
        );
    }
}

impl Work for Search {
    fn run(&self) -> Result<()> {
        let [columns, rows] = self
            .macroblocks
            .map(|count| count * MACROBLOCK / self.settings.block);
        for_each_chunk((columns * rows) as u64, &|blocks: Range<u64>| {
            for block in blocks.start as usize..blocks.end as usize {
                self.estimate(block % columns, block / columns);
            }
        });
        Ok(())
    }

    fn is_quick(&self) -> bool {
        false
    }
}

fn element<T>(buffer: &Option<Arc<Memory>>, index: usize) -> Option<*mut T> {
    let buffer = buffer
        .as_ref()
        .filter(|buffer| index < buffer.size() / size_of::<T>())?;
    Some(buffer.data().cast::<T>().wrapping_add(index))
}

fn store<T>(buffer: &Option<Arc<Memory>>, index: usize, value: T) {
    if let Some(address) = element::<T>(buffer, index) {
        // SAFETY: it is inside the buffer, and each element is written by one thread.
        unsafe { address.write_unaligned(value) };
    }
}

struct Frame {
    memory: Arc<Memory>,
    image: Image,
}

impl Frame {
    fn new(memory: Option<Arc<Memory>>, origin: [usize; 2], size: [usize; 2]) -> Result<Self> {
        let is_luma = |image: &&Image| {
            (image.format.order, image.format.channel_type) == (CL_R, CL_UNORM_INT8)
        };
        let image = memory
            .as_ref()
            .and_then(|memory| memory.image().filter(is_luma).copied());
        let Some((memory, image)) = memory.zip(image) else {
            bail!(
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "a frame must have the format CL_R with CL_UNORM_INT8"
            );
        };
        ensure!(
            (0..2).all(|dim| origin[dim].saturating_add(size[dim]) <= image.size[dim]),
            CL_INVALID_IMAGE_SIZE,
            "region {size:?} at {origin:?} is not inside a frame of {:?}",
            &image.size[..2]
        );
        Ok(Self { memory, image })
    }

    fn patch(&self, corner: [i32; 2], [width, height]: [usize; 2]) -> Patch {
        let inside = |dim: usize, step: usize| {
            (corner[dim] + step as i32).clamp(0, self.image.size[dim] as i32 - 1) as usize
        };
        let pixel = |index: usize| {
            let offset = inside(1, index / width) * self.image.row_pitch + inside(0, index % width);
            // SAFETY: both coordinates were clamped to the image, whose pixels have one byte.
            unsafe { self.memory.data().add(offset).read() }
        };
        Patch {
            pixels: (0..width * height).map(pixel).collect(),
            width,
        }
    }
}

struct Patch {
    pixels: Vec<u8>,
    width: usize,
}

impl Patch {
    fn row(&self, x: usize, y: usize, length: usize) -> &[u8] {
        &self.pixels[y * self.width + x..][..length]
    }

    /// A square whose corner is `at` quarters of a pixel into this patch.
    fn sample(&self, at: Vector, side: usize) -> Self {
        /// In sixteenths, by the fraction: the four pixels around a position.
        const TAPS: [[i32; 4]; 4] = [
            [0, 16, 0, 0],
            [-1, 13, 5, -1],
            [-2, 10, 10, -2],
            [-1, 5, 13, -1],
        ];
        let [left, top] = at.map(|quarters| (quarters >> 2) as usize - 1);
        let [across, down] = at.map(|quarters| TAPS[(quarters & 3) as usize]);
        let pixel = |index: usize| {
            let along_row = |tap: usize| -> i32 {
                let pixels = self.row(left + index % side, top + index / side + tap, 4);
                pixels
                    .iter()
                    .zip(across)
                    .map(|(&pixel, weight)| i32::from(pixel) * weight)
                    .sum()
            };
            let sum: i32 = (0..4).map(|tap| along_row(tap) * down[tap]).sum();
            ((sum + 128) >> 8).clamp(0, 255) as u8
        };
        Self {
            pixels: (0..side * side).map(pixel).collect(),
            width: side,
        }
    }
}

/// The best vector and its distortion. In `window`, the vector 0 leads to the pixel `reach`.
fn best_match(
    settings: Settings,
    source: &Patch,
    window: &Patch,
    reach: [i32; 2],
) -> (Vector, u32) {
    let rate = |vector: Vector| {
        let at = [0, 1].map(|dim| reach[dim] * 4 + vector[dim]);
        let cost = match at.map(|quarters| quarters & 3) {
            [0, 0] => distortion(
                settings.haar,
                source,
                window,
                at.map(|quarters| quarters as usize / 4),
            ),
            _ => distortion(
                settings.haar,
                source,
                &window.sample(at, source.width),
                [0, 0],
            ),
        };
        // Of equally good vectors the shortest wins, so a flat area does not seem to move.
        (cost, vector[0].abs() + vector[1].abs(), vector)
    };
    let best_around = |centre: Vector, radius: [i32; 2], step: i32| {
        let offsets =
            (-radius[1]..=radius[1]).flat_map(|y| (-radius[0]..=radius[0]).map(move |x| [x, y]));
        offsets
            .map(|[x, y]| rate([centre[0] + x * step, centre[1] + y * step]))
            .fold(rate(centre), Ord::min)
    };
    let whole = best_around([0, 0], settings.radius, 4);
    let (cost, _, vector) = settings
        .steps
        .iter()
        .fold(whole, |best, &step| best_around(best.2, [1, 1], step));
    (vector, cost)
}

/// Between the square `source` and as many pixels at `[left, top]` of `other`.
fn distortion(haar: bool, source: &Patch, other: &Patch, [left, top]: [usize; 2]) -> u32 {
    let side = source.width;
    if !haar {
        let row = |y| {
            source
                .row(0, y, side)
                .iter()
                .zip(other.row(left, top + y, side))
        };
        return (0..side)
            .map(|y| row(y).map(|(a, &b)| u32::from(a.abs_diff(b))).sum::<u32>())
            .sum();
    }
    let tile = |index: usize| {
        let (x, y) = (index % (side / 4) * 4, index / (side / 4) * 4);
        haar_sum(std::array::from_fn(|row| {
            let (ours, theirs) = (
                source.row(x, y + row, 4),
                other.row(left + x, top + y + row, 4),
            );
            std::array::from_fn(|column| i32::from(ours[column]) - i32::from(theirs[column]))
        }))
    };
    (0..side * side / 16).map(tile).sum()
}

/// The sum of the magnitudes in the orthonormal Haar transform of a tile.
fn haar_sum(tile: [[i32; 4]; 4]) -> u32 {
    // Gives twice the mean of the transform, and twice the sum of the three details.
    let level = |[a, b, c, d]: [i32; 4]| {
        (
            a + b + c + d,
            (a - b + c - d).abs() + (a + b - c - d).abs() + (a - b - c + d).abs(),
        )
    };
    let quarters = [(0, 0), (0, 2), (2, 0), (2, 2)].map(|(y, x)| {
        level([
            tile[y][x],
            tile[y][x + 1],
            tile[y + 1][x],
            tile[y + 1][x + 1],
        ])
    });
    let fine: i32 = quarters.iter().map(|quarter| quarter.1).sum();
    let (mean, coarse) = level(quarters.map(|quarter| quarter.0));
    (2 * fine + mean.abs() + coarse + 2).unsigned_abs() / 4
}

//! The built-in kernel of `cl_intel_motion_estimation`, and the accelerator that configures it.
//!
//! A vector leads from a block of the source to its match in the reference. Outside a frame, the
//! nearest pixel is repeated.

mod matching;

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
use matching::{Patch, best_match};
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

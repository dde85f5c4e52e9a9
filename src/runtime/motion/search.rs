//! One launch of the motion estimation kernel: its arguments, its frames and its results.

use super::matching::{Patch, best_match};
use super::settings::SearchSettings;
use crate::Result;
use crate::check::unwritten;
use crate::error::{bail, ensure};
use crate::exec::for_each_chunk;
use crate::runtime::command::Work;
use crate::runtime::kernel::Kernel;
use crate::runtime::kernel_args::Argument;
use crate::runtime::launch_range::LaunchSizes;
use crate::runtime::memory::{Image, Memory};
use crate::runtime::queue::Queue;
use crate::runtime::tolerate::ensure_or_tolerate;
use opencl_sys::*;
use softgen_abi::totals::{LaunchShape, Subject};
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

/// The number of pixels along each side of a macroblock.
const MACROBLOCK: usize = 16;

/// One launch of the built-in kernel.
pub struct Search {
    settings: SearchSettings,
    source: Frame,
    reference: Frame,
    buffers: Buffers,
    /// The first pixel of the region of interest.
    origin: [usize; 2],
    /// The number of macroblocks across and down that region.
    macroblocks: [usize; 2],
}

/// The buffer arguments. As with any kernel, a read beyond the end of one gives 0 and a write there
/// is dropped.
struct Buffers {
    predictions: Option<Arc<Memory>>,
    motion_vectors: Option<Arc<Memory>>,
    residuals: Option<Arc<Memory>>,
}

impl Search {
    /// Checks a launch, whose offset and global size are the region of interest, in pixels.
    pub fn new(queue: &Queue, kernel: &Kernel, sizes: &LaunchSizes) -> Result<Self> {
        queue.context().check_same(kernel.context(), "kernel")?;
        kernel.build_for(queue.device())?;
        let args = kernel.args().clone();
        let Argument::Value(descriptor) = &args[0] else {
            bail!(CL_INVALID_KERNEL_ARGS, "the accelerator is not set");
        };
        let words = descriptor.as_chunks().0;
        let settings = SearchSettings::new(std::array::from_fn(|index| {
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
        let source = memory(1)?;
        let reference = memory(2)?;
        let buffers = Buffers {
            predictions: memory(3)?,
            motion_vectors: memory(4)?,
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
        let macroblocks = size.map(|pixels| pixels.div_ceil(MACROBLOCK));
        let source = Frame::new(source, origin, size)?;
        let reference = Frame::new(reference, origin, size)?;
        let count = macroblocks[0] * macroblocks[1];
        let sub_blocks = count * (MACROBLOCK / settings.side).pow(2);
        for (name, buffer, needed) in [
            ("predictions", &buffers.predictions, 4 * count),
            ("motion vectors", &buffers.motion_vectors, 4 * sub_blocks),
            ("residuals", &buffers.residuals, 2 * sub_blocks),
        ] {
            let size = buffer.as_ref().map_or(needed, |buffer| buffer.size());
            ensure_or_tolerate!(
                queue.device(),
                ShortMotionBuffer,
                size >= needed,
                CL_INVALID_BUFFER_SIZE,
                "the buffer of {name} has {size} bytes, and the region needs {needed}"
            );
        }
        Ok(Self {
            settings,
            source,
            reference,
            buffers,
            origin,
            macroblocks,
        })
    }

    /// Finds and stores the motion vector of the sub-block in `column` and `row` of the region.
    fn estimate(&self, column: usize, row: usize) {
        let SearchSettings { side, radius, .. } = self.settings;
        let per_macroblock = MACROBLOCK / side;
        let macroblock = row / per_macroblock * self.macroblocks[0] + column / per_macroblock;
        let prediction = element::<[i16; 2]>(&self.buffers.predictions, macroblock)
            // SAFETY: `element` gives only addresses inside the buffer, and any bytes are numbers.
            .map_or([0, 0], |address| unsafe { address.read_unaligned() });
        let corner =
            [self.origin[0] + column * side, self.origin[1] + row * side].map(|at| at as i32);
        let centre = prediction.map(|quarters| i32::from(quarters) >> 2);

        // The three extra pixels allow for a refinement of up to a pixel and for the filter's taps.
        let margin = radius.map(|radius| radius + 3);
        let window_corner = [0, 1].map(|dim| corner[dim] + centre[dim] - margin[dim]);
        let source = self.source.patch(corner, [side; 2]);
        let window = self.reference.patch(
            window_corner,
            margin.map(|margin| side + 2 * margin as usize),
        );
        let (found, cost) = best_match(self.settings, &source, &window, margin);

        let index = row * self.macroblocks[0] * per_macroblock + column;
        let motion = [0, 1].map(|dim| (found[dim] + centre[dim] * 4) as i16);
        store(&self.buffers.motion_vectors, index, motion);
        store(
            &self.buffers.residuals,
            index,
            cost.min(u16::MAX.into()) as u16,
        );
    }
}

impl Work for Search {
    fn launch_subject(&self) -> Option<Subject> {
        let shape = Some(LaunchShape {
            global_size: self.macroblocks.map(|count| count * MACROBLOCK).into(),
            local_size: None,
            sub_group_size: None,
        });
        let kernel = "block_motion_estimate_intel".into();
        Some(Subject::Launch { kernel, shape })
    }

    fn run(&self) -> Result<()> {
        let [columns, rows] = self
            .macroblocks
            .map(|count| count * MACROBLOCK / self.settings.side);
        for_each_chunk((columns * rows) as u64, &|indices: Range<u64>| {
            for index in indices.start as usize..indices.end as usize {
                self.estimate(index % columns, index / columns);
            }
        });
        Ok(())
    }

    fn is_short(&self) -> bool {
        false
    }
}

/// Returns the address of an element, if there is a buffer and the element is inside it.
fn element<T>(buffer: &Option<Arc<Memory>>, index: usize) -> Option<*mut T> {
    let buffer = buffer
        .as_ref()
        .filter(|buffer| index < buffer.size() / size_of::<T>())?;
    Some(buffer.data().cast::<T>().wrapping_add(index))
}

fn store<T>(buffer: &Option<Arc<Memory>>, index: usize, value: T) {
    if let Some(address) = element::<T>(buffer, index) {
        // SAFETY: the address is inside the buffer, and each element is written by one thread.
        unsafe { address.write_unaligned(value) };
        unwritten::written(address.addr(), size_of::<T>());
    }
}

/// An image of one byte for each pixel.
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

    /// Copies a rectangle of pixels. Outside the frame, the nearest pixel is repeated.
    fn patch(&self, corner: [i32; 2], [width, height]: [usize; 2]) -> Patch {
        let clamp = |dim: usize, step: usize| {
            (corner[dim] + step as i32).clamp(0, self.image.size[dim] as i32 - 1) as usize
        };
        let pixel = |index: usize| {
            let offset = clamp(1, index / width) * self.image.row_pitch + clamp(0, index % width);
            assert!(offset < self.memory.size());
            // SAFETY: the byte is inside the memory object.
            unsafe { self.memory.data().add(offset).read() }
        };
        Patch {
            pixels: (0..width * height).map(pixel).collect(),
            width,
        }
    }
}

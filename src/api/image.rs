//! Creates and describes images.

use super::memory::{self, check_flags, check_host_pointer, inherit_flags, read_properties};
use super::prelude::*;
use super::transfer::host_rect;
use crate::device::{Device, ImageFormat, Version};
use crate::runtime::command::Work;
use crate::runtime::memory::region::Transfer;
use crate::runtime::memory::{Description, Format, Image, Kind};

/// The arguments that all calls to create an image have in common.
struct Request {
    context: Arc<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    host: *mut u8,
}

impl Request {
    fn create(self, desc: Option<cl_image_desc>) -> Created<Memory> {
        let context = &self.context;
        context.require("images", |device| device.info.image_support)?;
        check_image_flags(context, self.flags)?;
        let Some(format) = self.format.get() else {
            bail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null");
        };
        let format = Format::new(format)?;
        let Some(desc) = desc else {
            bail!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null");
        };
        ensure!(
            desc.num_mip_levels == 0 && desc.num_samples == 0,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "num_mip_levels and num_samples must be 0"
        );
        let image = Image::new(&desc, format)?;
        context.check_some_device(|device| image.check_size(device))?;

        let pitches = [desc.image_row_pitch, desc.image_slice_pitch];
        if desc.buffer.is_null() && desc.image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER {
            return self.create_own(image, pitches);
        }
        let parent = Memory::from_handle(desc.buffer).map_err(bad_descriptor)?;
        context
            .check_same(parent.context(), "mem_object")
            .map_err(bad_descriptor)?;
        self.create_view(&parent, image, pitches)
    }

    fn create_own(self, tight: Image, pitches: [usize; 2]) -> Created<Memory> {
        let Self {
            context,
            flags,
            host,
            ..
        } = &self;
        check_host_pointer(*flags, *host)?;
        let given = if tight.has_slices() {
            pitches != [0, 0]
        } else {
            pitches[0] != 0
        };
        ensure!(
            !(given && host.is_null()),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "there is a pitch, but no host_ptr"
        );
        let in_host = tight.with_pitches(pitches).map_err(bad_descriptor)?;
        let image = if flags & CL_MEM_USE_HOST_PTR != 0 {
            in_host
        } else {
            tight
        };
        let description = self.describe(image, *flags)?;

        let memory = memory::allocate(context.clone(), description, *host)?;
        if flags & CL_MEM_COPY_HOST_PTR != 0 {
            let to = memory.region(memory.pixels([0; 3], image.size)?);
            let from = host_rect(
                context,
                *host,
                [0; 3],
                to.extent(),
                image.host_steps(image.size, pitches)?,
            )?;
            Transfer::new(from, to).run()?;
        }
        Ok(memory)
    }

    fn create_view(
        self,
        parent: &Arc<Memory>,
        tight: Image,
        pitches: [usize; 2],
    ) -> Created<Memory> {
        let flags = inherit_flags(parent, self.flags & !CL_MEM_KERNEL_READ_AND_WRITE)? | self.flags;
        check_host_pointer(self.flags, self.host)?;
        let context = &self.context;
        let image = match (tight.image_type, parent.kind) {
            (CL_MEM_OBJECT_IMAGE1D_BUFFER, Kind::Buffer) => tight,
            (CL_MEM_OBJECT_IMAGE2D, Kind::Buffer) => {
                let image = tight.with_pitches(pitches).map_err(bad_descriptor)?;
                context.require("cl_khr_image2d_from_buffer", |device| {
                    device.has_extension("cl_khr_image2d_from_buffer")
                })?;
                context
                    .devices()
                    .iter()
                    .try_for_each(|device| check_alignment(device, &image, parent))?;
                image
            }
            (CL_MEM_OBJECT_IMAGE2D, Kind::Image(viewed))
                if context.any_device(|device| device.version >= Version::V2_0) =>
            {
                let same = (viewed.image_type, viewed.size) == (tight.image_type, tight.size)
                    && [0, viewed.row_pitch].contains(&pitches[0]);
                ensure!(
                    same,
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "image_desc differs from that of mem_object"
                );
                ensure!(
                    tight.format.can_view(viewed.format),
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "the format does not fit that of mem_object"
                );
                Image {
                    format: tight.format,
                    ..viewed
                }
            }
            _ => bail!(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "this type of image cannot be made from that mem_object"
            ),
        };
        let (size, room) = (image.bytes(), parent.size());
        ensure!(
            size <= room,
            CL_INVALID_IMAGE_SIZE,
            "the image has {size} bytes, and the buffer {room}"
        );
        parent.view(0, self.describe(image, flags)?)
    }

    fn describe(&self, image: Image, flags: cl_mem_flags) -> Result<Description> {
        let size = image.bytes();
        self.context
            .check_some_device(|device| image.check_format(device, flags))?;
        self.context.check_some_device(|device| {
            let limit = device.info.max_mem_alloc_size;
            ensure!(
                size as u64 <= limit,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "an image of {size} bytes is over this device's {limit}"
            );
            Ok(())
        })?;
        Ok(Description {
            kind: Kind::Image(image),
            size,
            flags,
            properties: self.properties.clone(),
        })
    }
}

fn bad_descriptor(error: Error) -> Error {
    error.with_code(CL_INVALID_IMAGE_DESCRIPTOR)
}

fn check_image_flags(context: &Context, flags: cl_mem_flags) -> Result<()> {
    let has_read_write = context.any_device(|device| device.version >= Version::V2_0);
    check_flags(
        context,
        if has_read_write {
            flags & !CL_MEM_KERNEL_READ_AND_WRITE
        } else {
            flags
        },
    )
}

/// The rules for a 2D image that lies in `buffer`. Both alignments are in pixels.
fn check_alignment(device: &Device, image: &Image, buffer: &Memory) -> Result<()> {
    let bytes = |pixels: u32| pixels.max(1) as usize * image.format.size;
    let (pitch, align) = (image.row_pitch, bytes(device.info.image_pitch_alignment));
    ensure!(
        pitch.is_multiple_of(align),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "row pitch {pitch} is no multiple of this device's {align}"
    );
    let (host, align) = (
        buffer.host_pointer().unwrap_or_default(),
        bytes(device.info.image_base_address_alignment),
    );
    ensure!(
        host.addr().is_multiple_of(align),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "the buffer's host_ptr {host:p} is no multiple of this device's {align}"
    );
    Ok(())
}

/// The calls of OpenCL 1.1, which have no descriptor to blame.
fn create_old(
    request: Request,
    image_type: cl_mem_object_type,
    size: [usize; 3],
    pitches: [usize; 2],
) -> Created<Memory> {
    let desc = cl_image_desc {
        image_type,
        image_width: size[0],
        image_height: size[1],
        image_depth: size[2],
        image_array_size: 0,
        image_row_pitch: pitches[0],
        image_slice_pitch: pitches[1],
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    request
        .create(Some(desc))
        .map_err(|error| match error.code {
            CL_INVALID_IMAGE_DESCRIPTOR => error.with_code(CL_INVALID_IMAGE_SIZE),
            _ => error,
        })
}

pub(super) fn image_of(memory: &Memory) -> Result<&Image> {
    memory
        .image()
        .ok_or_else(|| Error::new(CL_INVALID_MEM_OBJECT, "the memory object is no image"))
}

entry_points!(
    fn clCreateImage(
        context: Arc<Context>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        desc: In<cl_image_desc>,
        host: *mut u8,
    ) -> Created<Memory> {
        Request {
            context,
            properties: Vec::new(),
            flags,
            format,
            host,
        }
        .create(desc.get())
    }

    fn clCreateImageWithProperties(
        context: Arc<Context>,
        list: In<cl_mem_properties>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        desc: In<cl_image_desc>,
        host: *mut u8,
    ) -> Created<Memory> {
        let properties = read_properties(&context, list)?;
        Request {
            context,
            properties,
            flags,
            format,
            host,
        }
        .create(desc.get())
    }

    fn clCreateImage2D(
        context: Arc<Context>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        width: usize,
        height: usize,
        row_pitch: usize,
        host: *mut u8,
    ) -> Created<Memory> {
        let request = Request {
            context,
            properties: Vec::new(),
            flags,
            format,
            host,
        };
        create_old(
            request,
            CL_MEM_OBJECT_IMAGE2D,
            [width, height, 1],
            [row_pitch, 0],
        )
    }

    fn clCreateImage3D(
        context: Arc<Context>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        width: usize,
        height: usize,
        depth: usize,
        row_pitch: usize,
        slice_pitch: usize,
        host: *mut u8,
    ) -> Created<Memory> {
        ensure!(
            depth > 1,
            CL_INVALID_IMAGE_SIZE,
            "depth is {depth}, and must be above 1"
        );
        let request = Request {
            context,
            properties: Vec::new(),
            flags,
            format,
            host,
        };
        create_old(
            request,
            CL_MEM_OBJECT_IMAGE3D,
            [width, height, depth],
            [row_pitch, slice_pitch],
        )
    }

    fn clGetSupportedImageFormats(
        context: Arc<Context>,
        flags: cl_mem_flags,
        image_type: cl_mem_object_type,
        capacity: cl_uint,
        formats: Out<cl_image_format>,
        count: Out<cl_uint>,
    ) -> Status {
        // Beignet answers for this flag on its OpenCL 1.2 devices too.
        check_flags(&context, flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        ensure!(
            ImageFormat::ALL_TYPES.contains(&image_type),
            CL_INVALID_VALUE,
            "{image_type:#x} is no image type"
        );
        ensure!(
            capacity > 0 || formats.is_null(),
            CL_INVALID_VALUE,
            "num_entries is 0, but there is a list to fill"
        );
        let mut union = Vec::new();
        for format in context
            .devices()
            .iter()
            .flat_map(|device| device.formats(image_type, flags))
        {
            if !union.contains(&(format.order, format.channel_type)) {
                union.push((format.order, format.channel_type));
            }
        }
        count.set(union.len() as cl_uint);
        let raw = |(image_channel_order, image_channel_data_type)| cl_image_format {
            image_channel_order,
            image_channel_data_type,
        };
        formats.set_all(union.into_iter().take(capacity as usize).map(raw));
        Ok(())
    }

    fn clGetImageInfo(memory: Arc<Memory>, name: cl_image_info) -> Answer {
        let image = image_of(&memory)?;
        Ok(match name {
            CL_IMAGE_FORMAT => Info::of::<cl_image_format>(image.format.raw()),
            CL_IMAGE_ELEMENT_SIZE => Info::of::<usize>(image.format.size),
            CL_IMAGE_ROW_PITCH => Info::of::<usize>(image.row_pitch),
            CL_IMAGE_SLICE_PITCH => Info::of::<usize>(image.reported_slice_pitch()),
            CL_IMAGE_WIDTH => Info::of::<usize>(image.size[0]),
            CL_IMAGE_HEIGHT => Info::of::<usize>(image.height().unwrap_or(0)),
            CL_IMAGE_DEPTH => Info::of::<usize>(image.depth().unwrap_or(0)),
            CL_IMAGE_ARRAY_SIZE => Info::of::<usize>(image.array_size().unwrap_or(0)),
            CL_IMAGE_BUFFER => Info::handle(memory.parent().filter(|parent| parent.is_buffer())),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::of::<cl_uint>(0),
            _ => return Err(Info::unknown(name)),
        })
    }
);

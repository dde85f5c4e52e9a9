//! Creates images, either with bytes of their own or from another memory object.

use super::memory::allocate;
use super::memory_flags::{check_flags, check_host_pointer, inherit_flags, without_planar_flags};
use super::memory_request::{IMAGE_FLAGS, MemoryRequest};
use super::prelude::*;
use super::shim::{check_host_span, host_rect};
use super::yuv;
use crate::device::{Device, Version};
use crate::runtime::command::Work;
use crate::runtime::memory::{Format, Image, MemoryDescription, MemoryKind, Pitches, Transfer};
use softgen_abi::frame::LARGE_SURFACE;

/// No extent of an image has more bits than this, so further levels would only repeat the last.
const MAX_LEVELS: u32 = 32;

entry_points!(
    fn clCreateImage(
        context: Arc<Context>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        desc: In<cl_image_desc>,
        host: *mut c_void,
    ) -> Created<Memory> {
        let new_image = NewImage {
            context,
            request: MemoryRequest::of_flags(flags),
            format,
            host,
        };
        // SAFETY: the application promises the pixels at `host` for as long as its flags need them.
        unsafe { new_image.create(desc.get()) }
    }

    fn clCreateImageWithProperties(
        context: Arc<Context>,
        list: InProperties<cl_mem_properties>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        desc: In<cl_image_desc>,
        host: *mut c_void,
    ) -> Created<Memory> {
        let request = MemoryRequest::read(&context, list, flags)?;
        let new_image = NewImage {
            context,
            request,
            format,
            host,
        };
        // SAFETY: the application promises the pixels at `host` for as long as its flags need them.
        unsafe { new_image.create(desc.get()) }
    }

    fn clCreateImageWithPropertiesINTEL(
        context: Arc<Context>,
        list: InProperties<cl_mem_properties_intel>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        desc: In<cl_image_desc>,
        host: *mut c_void,
    ) -> Created<Memory> {
        let new_image = NewImage {
            request: MemoryRequest::read_for_intel(&context, list, flags)?,
            context,
            format,
            host,
        };
        // SAFETY: the application promises the pixels at `host` for as long as its flags need them.
        unsafe { new_image.create(desc.get()) }
    }

    fn clCreateImage2D(
        context: Arc<Context>,
        flags: cl_mem_flags,
        format: In<cl_image_format>,
        width: usize,
        height: usize,
        row_pitch: usize,
        host: *mut c_void,
    ) -> Created<Memory> {
        let new_image = NewImage {
            context,
            request: MemoryRequest::of_flags(flags),
            format,
            host,
        };
        // SAFETY: the application promises the pixels at `host` for as long as its flags need them.
        unsafe {
            create_without_descriptor(
                new_image,
                CL_MEM_OBJECT_IMAGE2D,
                [width, height, 1],
                [row_pitch, 0],
            )
        }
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
        host: *mut c_void,
    ) -> Created<Memory> {
        ensure_or_tolerate!(
            &context.devices()[0],
            SingleSlice,
            depth != 1,
            CL_INVALID_IMAGE_SIZE,
            "the depth of a 3D image is 1"
        );
        let new_image = NewImage {
            context,
            request: MemoryRequest::of_flags(flags),
            format,
            host,
        };
        // SAFETY: the application promises the pixels at `host` for as long as its flags need them.
        unsafe {
            create_without_descriptor(
                new_image,
                CL_MEM_OBJECT_IMAGE3D,
                [width, height, depth],
                [row_pitch, slice_pitch],
            )
        }
    }
);

/// The arguments that all calls to create an image have in common.
struct NewImage {
    context: Arc<Context>,
    request: MemoryRequest,
    format: In<cl_image_format>,
    host: *mut c_void,
}

impl NewImage {
    /// # Safety
    /// `self.host` must be null or hold the pixels that `desc` describes, in `self.format`. They
    /// must be readable during the call for `CL_MEM_COPY_HOST_PTR`, and stay valid until the image
    /// is deleted for `CL_MEM_USE_HOST_PTR`.
    unsafe fn create(self, desc: Option<cl_image_desc>) -> Created<Memory> {
        let context = &self.context;
        context.require("images", |device| device.info.image_support)?;
        check_image_flags(context, self.request.standard_flags(context, IMAGE_FLAGS)?)?;
        let Some(format) = self.format.get() else {
            bail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null");
        };
        let format = Format::new(format)?;
        let Some(desc) = desc else {
            bail!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null");
        };
        ensure!(
            desc.num_samples == 0,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "num_samples must be 0"
        );
        self.check_levels(&desc, format)?;
        let parent = Memory::from_handle(desc.buffer).map_err(as_descriptor_error);
        if let Ok(parent) = &parent {
            context
                .check_same(parent.context(), "mem_object")
                .map_err(as_descriptor_error)?;
            if let Some(planar) = parent.image().filter(|image| image.format.is_planar_yuv()) {
                let (origin, plane) = yuv::plane(planar, &desc, format)?;
                let flags = self.inherit_flags(parent)?;
                return parent.child(origin, self.describe(plane, flags)?);
            }
        }
        let size = [desc.image_width, desc.image_height, desc.image_depth];
        let image = Image::packed(desc.image_type, format, size, desc.image_array_size)?;
        yuv::check_new(context, &image, self.request.flags, parent.is_ok())?;
        context.check_some_device(|device| image.check_size(device))?;

        let pitches = [desc.image_row_pitch, desc.image_slice_pitch];
        if desc.buffer.is_null() && desc.image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER {
            // SAFETY: this function has the same contract.
            return unsafe { self.create_with_storage(image, pitches, desc.num_mip_levels) };
        }
        self.create_from_parent(&parent?, image.with_levels(desc.num_mip_levels), pitches)
    }

    /// Checks the descriptor's number of mip levels against the other arguments.
    fn check_levels(&self, desc: &cl_image_desc, format: Format) -> Result<()> {
        let (levels, flags) = (desc.num_mip_levels, self.request.flags);
        ensure!(
            levels == 0 || has_mipmaps(&self.context),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "num_mip_levels must be 0 without cl_khr_mipmap_image"
        );
        if levels <= 1 {
            return Ok(());
        }
        ensure!(
            levels <= MAX_LEVELS,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "num_mip_levels is {levels}, which is over {MAX_LEVELS}"
        );
        let is_in_buffer = Memory::from_handle(desc.buffer).is_ok_and(|parent| parent.is_buffer());
        ensure!(
            !(is_in_buffer || format.is_planar_yuv() || format.is_packed_yuv()),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a YUV image, or one in a buffer, cannot have mipmaps"
        );
        ensure!(
            flags & CL_MEM_USE_HOST_PTR == 0,
            CL_INVALID_VALUE,
            "a mipmapped image cannot use the host's memory"
        );
        let device = &self.context.devices()[0];
        ensure_or_tolerate!(
            device,
            MipmappedImage,
            flags & CL_MEM_COPY_HOST_PTR == 0,
            CL_INVALID_VALUE,
            "a mipmapped image is made with CL_MEM_COPY_HOST_PTR"
        );
        ensure_or_tolerate!(
            device,
            MipmappedImage,
            !format.is_depth(),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a depth image has mipmaps"
        );
        Ok(())
    }

    /// Creates an image that has no parent. `packed` is its shape without the application's
    /// pitches and its mip `levels`.
    ///
    /// # Safety
    /// The contract is that of [`Self::create`], for the pixels of `packed` at `pitches`.
    unsafe fn create_with_storage(
        self,
        packed: Image,
        pitches: Pitches,
        levels: u32,
    ) -> Created<Memory> {
        let Self {
            context,
            request: MemoryRequest { flags, .. },
            host,
            ..
        } = &self;
        check_host_pointer(*flags, *host)?;
        let has_pitch = if packed.has_slices() {
            pitches != [0, 0]
        } else {
            pitches[0] != 0
        };
        ensure!(
            !(has_pitch && host.is_null()),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "there is a pitch, but no host_ptr"
        );
        let in_host = packed.with_pitches(pitches).map_err(as_descriptor_error)?;
        let image = if flags & CL_MEM_USE_HOST_PTR != 0 {
            in_host
        } else {
            packed
        };
        let image = image.with_levels(levels);
        let description = self.describe(image, *flags)?;
        if flags & CL_MEM_USE_HOST_PTR != 0 {
            // Kernels can reach every byte of the image, so a shared allocation must hold them all.
            check_host_span(context, host.addr(), description.size)
                .map_err(|error| error.with_code(CL_INVALID_IMAGE_SIZE))?;
        }

        // SAFETY: if the image uses `host`, it has the size of the promised pixels.
        let memory = unsafe { allocate(context.clone(), description, *host) }?;
        if flags & CL_MEM_COPY_HOST_PTR != 0 {
            let image = yuv::with_all_planes(image);
            let to = memory.region(image.pixels([0; 3], image.size)?);
            let pitches = image.host_rect_pitches(image.size, pitches)?;
            // SAFETY: these are the promised pixels, and they are read before this call returns.
            let from =
                unsafe { host_rect(context, host.cast_const(), [0; 3], to.extent(), pitches) }?;
            Transfer::new(from, to).run()?;
        }
        Ok(memory)
    }

    /// Creates an image that shares the bytes of a buffer or of another image.
    fn create_from_parent(
        self,
        parent: &Arc<Memory>,
        packed: Image,
        pitches: Pitches,
    ) -> Created<Memory> {
        let flags = self.inherit_flags(parent)?;
        let context = &self.context;
        let image = match (packed.image_type, parent.kind) {
            (CL_MEM_OBJECT_IMAGE1D_BUFFER, MemoryKind::Buffer) => packed,
            (CL_MEM_OBJECT_IMAGE2D, MemoryKind::Buffer) => {
                let image = packed.with_pitches(pitches).map_err(as_descriptor_error)?;
                context.require("cl_khr_image2d_from_buffer", |device| {
                    device.has_extension("cl_khr_image2d_from_buffer")
                })?;
                context
                    .devices()
                    .iter()
                    .try_for_each(|device| check_alignment(device, &image, parent))?;
                image
            }
            (CL_MEM_OBJECT_IMAGE2D, MemoryKind::Image(parent_image))
                if context.any_device(|device| device.version >= Version::V2_0) =>
            {
                let same = (
                    parent_image.image_type,
                    parent_image.size,
                    parent_image.levels,
                ) == (packed.image_type, packed.size, packed.levels)
                    && [0, parent_image.row_pitch].contains(&pitches[0]);
                ensure!(
                    same,
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "image_desc differs from that of mem_object"
                );
                ensure!(
                    packed.format.can_view(parent_image.format),
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "the format does not fit that of mem_object"
                );
                Image {
                    format: packed.format,
                    ..parent_image
                }
            }
            _ => bail!(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "this type of image cannot be made from that mem_object"
            ),
        };
        let size = image.bytes();
        let room = parent.size();
        ensure!(
            size <= room,
            CL_INVALID_IMAGE_SIZE,
            "the image has {size} bytes, and the buffer {room}"
        );
        parent.child(0, self.describe(image, flags)?)
    }

    /// Returns the flags of an image that is made from `parent`.
    fn inherit_flags(&self, parent: &Memory) -> Result<cl_mem_flags> {
        let own = self.request.flags;
        let standard = without_planar_flags(&self.context, own)?;
        let standard = standard & !(CL_MEM_KERNEL_READ_AND_WRITE | IMAGE_FLAGS);
        let flags = inherit_flags(parent, standard)? | own;
        check_host_pointer(own, self.host)?;
        Ok(flags)
    }

    /// Checks that some device has the format and the room, and describes the memory object.
    fn describe(&self, image: Image, flags: cl_mem_flags) -> Result<MemoryDescription> {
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
        ensure!(
            (size as u64) < LARGE_SURFACE,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the image has {size} bytes, but softgen's images must be smaller than 4 GiB"
        );
        Ok(MemoryDescription {
            kind: MemoryKind::Image(image),
            size,
            flags,
            properties: self.request.properties.clone(),
        })
    }
}

pub(super) fn has_mipmaps(context: &Context) -> bool {
    context.any_device(|device| device.has_extension("cl_khr_mipmap_image"))
}

fn as_descriptor_error(error: Error) -> Error {
    error.with_code(CL_INVALID_IMAGE_DESCRIPTOR)
}

/// Checks the flags of an image, which from OpenCL 2.0 on may have one more than a buffer's.
fn check_image_flags(context: &Context, flags: cl_mem_flags) -> Result<()> {
    let flags = without_planar_flags(context, flags)?;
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

/// Checks the alignment of a 2D image that is made from `buffer`.
fn check_alignment(device: &Device, image: &Image, buffer: &Memory) -> Result<()> {
    let limits = &device.info;
    let host = buffer.host_pointer().unwrap_or_default().addr();
    for (what, value, align) in [
        ("row pitch", image.row_pitch, limits.image_pitch_alignment),
        ("host_ptr", host, limits.image_base_address_alignment),
    ] {
        let align = align.max(1) as usize;
        ensure!(
            value.is_multiple_of(align),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "{what} {value:#x} is no multiple of this device's {align}"
        );
        ensure_or_tolerate!(
            device,
            ImageAlignment,
            value.is_multiple_of(align * image.format.pixel_size),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the {what} of an image in a buffer is a multiple of {align} bytes, but not of {align} pixels"
        );
    }
    Ok(())
}

/// Creates an image for the calls of OpenCL 1.1, which report a bad descriptor as a bad size.
///
/// # Safety
/// The contract is that of [`NewImage::create`], for `size` pixels at `pitches`.
unsafe fn create_without_descriptor(
    new_image: NewImage,
    image_type: cl_mem_object_type,
    size: [usize; 3],
    pitches: Pitches,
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
    // SAFETY: this function has the same contract.
    unsafe { new_image.create(Some(desc)) }.map_err(|error| match error.code {
        CL_INVALID_IMAGE_DESCRIPTOR => error.with_code(CL_INVALID_IMAGE_SIZE),
        _ => error,
    })
}

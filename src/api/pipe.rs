//! Creates and describes pipes. Only kernels read and write them.

use super::prelude::*;
use crate::device::{Device, Version};
use crate::runtime::command::Work;
use crate::runtime::memory::{Fill, MemoryDescription, MemoryKind};
use softgen_abi::service::PIPE_HEADER_SIZE;

/// The only flags that a pipe can have, and also its default.
const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;

entry_points!(
    fn clCreatePipe(
        context: Arc<Context>,
        flags: cl_mem_flags,
        packet_size: cl_uint,
        packets: cl_uint,
        properties: InProperties<cl_pipe_properties>,
    ) -> Created<Memory> {
        context.require("pipes", Device::supports_pipes)?;
        ensure!(
            flags & !FLAGS == 0,
            CL_INVALID_VALUE,
            "flags {flags:#x} are not valid for a pipe"
        );
        ensure!(
            properties.is_null(),
            CL_INVALID_VALUE,
            "properties is not null"
        );
        ensure!(
            packet_size > 0 && packets > 0,
            CL_INVALID_PIPE_SIZE,
            "the pipe has no room"
        );
        let size = PIPE_HEADER_SIZE as u64 + u64::from(packet_size) * u64::from(packets);
        context.check_some_device(|device| {
            let limit = device.info.pipe_max_packet_size;
            ensure!(
                packet_size <= limit,
                CL_INVALID_PIPE_SIZE,
                "packet size {packet_size} is over this device's {limit}"
            );
            // The functions on pipes compute 32-bit offsets.
            let limit = device.info.max_mem_alloc_size.min(u32::MAX.into());
            ensure!(
                size <= limit,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "a pipe of {size} bytes is over this device's {limit}"
            );
            Ok(())
        })?;
        let description = MemoryDescription {
            kind: MemoryKind::Pipe {
                packet_size,
                packets,
            },
            size: size as usize,
            flags: if flags == 0 { FLAGS } else { flags },
            properties: Vec::new(),
        };
        let pipe = Memory::zeroed(context, description)?;
        // The header begins with the number of packets that the pipe can hold.
        let mut header = u64::from(packets).to_ne_bytes().to_vec();
        header.resize(PIPE_HEADER_SIZE, 0);
        Fill::new(pipe.region(pipe.span(0, header.len())?), &header).run()?;
        Ok(pipe)
    }

    fn clGetPipeInfo(pipe: Arc<Memory>, name: cl_pipe_info) -> Answer {
        let MemoryKind::Pipe {
            packet_size,
            packets,
        } = pipe.kind
        else {
            bail!(CL_INVALID_MEM_OBJECT, "the memory object is no pipe");
        };
        Ok(match name {
            CL_PIPE_PACKET_SIZE => Info::of::<cl_uint>(packet_size),
            CL_PIPE_MAX_PACKETS => Info::of::<cl_uint>(packets),
            CL_PIPE_PROPERTIES if pipe.context().version() >= Version::V3_0 => {
                Info::list::<cl_pipe_properties>(&[])
            }
            _ => return Err(Info::unknown(name)),
        })
    }
);

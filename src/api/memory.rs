//! What all memory objects share: flags, creation, queries, unmapping and migration.

use super::context::{DestructorFn, add_destructor, require_version};
use super::enqueue::Admission;
use super::prelude::*;
use crate::device::Version;
use crate::runtime::command::Nothing;
use crate::runtime::memory::region::{Region, Transfer};
use crate::runtime::memory::{Description, Kind, Place};

impl Object for Memory {
    const NAME: &'static str = "memory object";
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    /// A sub-buffer or an image can still give it back.
    fn outlives_release(&self) -> bool {
        self.has_children()
    }
}

pub(super) const KERNEL_ACCESS: cl_mem_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub(super) fn check_flags(context: &Context, flags: cl_mem_flags) -> Result<()> {
    let mut unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER);
    if unknown != 0
        && context.any_device(|device| device.has_extension("cl_intel_mem_force_host_memory"))
    {
        unknown &= !CL_MEM_FORCE_HOST_MEMORY_INTEL;
    }
    ensure!(
        unknown == 0,
        CL_INVALID_VALUE,
        "{unknown:#x} is no memory flag"
    );
    let exclusive = [
        KERNEL_ACCESS,
        HOST_ACCESS,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
    ];
    for chosen in exclusive.map(|group| flags & group) {
        ensure!(
            chosen.count_ones() <= 1,
            CL_INVALID_VALUE,
            "the flags in {chosen:#x} exclude each other"
        );
    }
    Ok(())
}

/// The flags of a sub-buffer or image that lies in `parent`: it may only narrow the access.
pub(super) fn inherit_flags(parent: &Memory, flags: cl_mem_flags) -> Result<cl_mem_flags> {
    check_flags(parent.context(), flags)?;
    ensure!(
        flags & HOST_POINTER == 0,
        CL_INVALID_VALUE,
        "flags about the host pointer can only be inherited"
    );
    let narrow = |group: cl_mem_flags| {
        let (own, inherited) = (flags & group, parent.flags & group);
        let narrower = matches!(inherited, 0 | CL_MEM_READ_WRITE) || own == CL_MEM_HOST_NO_ACCESS;
        ensure!(
            own == 0 || own == inherited || narrower,
            CL_INVALID_VALUE,
            "flag {own:#x} allows what the parent's {inherited:#x} does not"
        );
        Ok(if own == 0 { inherited } else { own })
    };
    Ok(narrow(KERNEL_ACCESS)? | narrow(HOST_ACCESS)? | parent.flags & HOST_POINTER)
}

/// No property of a memory object is supported, but an empty list is told from none.
pub(super) fn read_properties(
    context: &Context,
    list: In<cl_mem_properties>,
) -> Result<Vec<cl_mem_properties>> {
    require_version(context, Version::V3_0)?;
    let properties = list.properties(CL_INVALID_PROPERTY)?;
    if let Some((name, _)) = properties.pairs().next() {
        bail!(CL_INVALID_PROPERTY, "property {name:#x} is not supported");
    }
    Ok(properties.0)
}

pub(super) fn check_host_pointer(flags: cl_mem_flags, host: *mut u8) -> Result<()> {
    let expected = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    ensure!(
        !(expected && host.is_null()),
        CL_INVALID_HOST_PTR,
        "host_ptr is null, but the flags use or copy it"
    );
    ensure!(
        expected || host.is_null(),
        CL_INVALID_HOST_PTR,
        "there is a host_ptr, but no flag to use or copy it"
    );
    Ok(())
}

/// An object of its own, which uses `host` if the flags say so.
pub(super) fn allocate(
    context: Arc<Context>,
    description: Description,
    host: *mut u8,
) -> Created<Memory> {
    let used = (description.flags & CL_MEM_USE_HOST_PTR != 0).then_some(host);
    // SAFETY: that is what the application promises with CL_MEM_USE_HOST_PTR.
    let memory = unsafe { Memory::new(context, description, used) }?;
    if used.is_some() {
        let (level, hint) = match memory.is_mirrored() {
            true => (
                CL_CONTEXT_DIAGNOSTICS_LEVEL_BAD_INTEL,
                "the device works on a copy of host_ptr",
            ),
            false => (
                CL_CONTEXT_DIAGNOSTICS_LEVEL_GOOD_INTEL,
                "the device uses host_ptr without a copy",
            ),
        };
        memory.context().hint(level, hint);
    }
    Ok(memory)
}

/// What the host does to an object.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

impl Access {
    pub fn check(self, memory: &Memory) -> Result<()> {
        let (allowing, verb) = match self {
            Self::Read => (CL_MEM_HOST_READ_ONLY, "read"),
            Self::Write => (CL_MEM_HOST_WRITE_ONLY, "write"),
        };
        let limit = memory.flags & HOST_ACCESS;
        ensure!(
            limit & !allowing == 0,
            CL_INVALID_OPERATION,
            "flag {limit:#x} forbids the host to {verb} this object"
        );
        Ok(())
    }

    /// The command that moves bytes between an object and the host.
    pub fn transfer(self, object: Region, host: Region) -> Transfer {
        let (from, to) = if self == Self::Read {
            (object, host)
        } else {
            (host, object)
        };
        Transfer::new(from, to)
    }
}

pub(super) fn check_map_flags(flags: cl_map_flags) -> Result<()> {
    let valid =
        flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure!(
        valid,
        CL_INVALID_VALUE,
        "{flags:#x} is no valid set of map flags"
    );
    Ok(())
}

pub(super) fn map(
    admission: Admission,
    memory: &Arc<Memory>,
    place: Place,
    flags: cl_map_flags,
    blocking: bool,
) -> Pointer {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        Access::Read.check(memory)?;
    }
    if flags & !CL_MAP_READ != 0 {
        Access::Write.check(memory)?;
    }
    let (address, work) = memory.map(place, flags)?;
    // The application never gets the address of a map that failed, so it cannot unmap it.
    admission
        .submit(work, blocking)
        .inspect_err(|_| drop(memory.unmap(address)))?;
    Ok(address.cast())
}

/// All devices work in the host's memory, so a migration only has to be valid.
pub(super) fn migrate(
    queue: Arc<Queue>,
    command_type: cl_command_type,
    flags: cl_mem_migration_flags,
) -> Enqueued {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(
        flags & !known == 0,
        CL_INVALID_VALUE,
        "{flags:#x} is no valid set of migration flags"
    );
    Ok(Submission::new(queue, command_type, Nothing))
}

entry_points!(
    fn clRetainMemObject(memory: Arc<Memory>) -> Status {
        memory.retain();
        Ok(())
    }

    fn clReleaseMemObject(memory: Arc<Memory>) -> Status {
        memory.release()
    }

    fn clSetMemObjectDestructorCallback(
        memory: Arc<Memory>,
        destructor: Option<DestructorFn>,
        data: UserData,
    ) -> Status {
        add_destructor(&memory.destructors, destructor, data)
    }

    fn clGetMemObjectInfo(memory: Arc<Memory>, name: cl_mem_info) -> Answer {
        Ok(match name {
            CL_MEM_TYPE => Info::of::<cl_mem_object_type>(match memory.kind {
                Kind::Buffer => CL_MEM_OBJECT_BUFFER,
                Kind::Image(image) => image.image_type,
                Kind::Pipe { .. } => CL_MEM_OBJECT_PIPE,
            }),
            CL_MEM_FLAGS => Info::of::<cl_mem_flags>(memory.flags),
            CL_MEM_SIZE => Info::of::<usize>(memory.size()),
            CL_MEM_HOST_PTR => {
                Info::of::<*mut c_void>(memory.host_pointer().unwrap_or_default().cast())
            }
            CL_MEM_MAP_COUNT => Info::of::<cl_uint>(memory.map_count() as cl_uint),
            CL_MEM_REFERENCE_COUNT => Info::of::<cl_uint>(memory.references()),
            CL_MEM_CONTEXT => Info::of::<Handle>(memory.context().handle()),
            CL_MEM_ASSOCIATED_MEMOBJECT => Info::handle(memory.parent()),
            CL_MEM_OFFSET => Info::of::<usize>(memory.origin()),
            CL_MEM_USES_SVM_POINTER => Info::flag(memory.uses_svm()),
            CL_MEM_PROPERTIES if memory.context().version() >= Version::V3_0 => {
                Info::list::<cl_mem_properties>(&memory.properties)
            }
            _ => return Err(Info::unknown(name)),
        })
    }

    fn clEnqueueUnmapMemObject(
        queue: Arc<Queue>,
        memory: Arc<Memory>,
        address: *mut u8,
        count: cl_uint,
        list: In<Handle>,
        event: Out<Handle>,
    ) -> Status {
        ensure!(
            !matches!(memory.kind, Kind::Pipe { .. }),
            CL_INVALID_MEM_OBJECT,
            "a pipe cannot be mapped"
        );
        queue
            .context()
            .check_same(memory.context(), "memory object")?;
        let admission = Admission::new(&queue, CL_COMMAND_UNMAP_MEM_OBJECT, count, list, event)?;
        admission.submit(memory.unmap(address)?, false)
    }

    fn clEnqueueMigrateMemObjects(
        queue: Arc<Queue>,
        count: cl_uint,
        handles: In<Handle>,
        flags: cl_mem_migration_flags,
    ) -> Enqueued {
        for memory in Memory::from_handles(&handles.non_empty(count, "mem_objects")?)? {
            queue
                .context()
                .check_same(memory.context(), "memory object")?;
        }
        migrate(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, flags)
    }
);

//! The calls that take a memory object of any kind, and the allocation that all kinds share.

use super::object::add_destructor;
use super::prelude::*;
use super::shim::ObjectCallback;
use crate::device::Version;
use crate::runtime::command::Nothing;
use crate::runtime::memory::{MemoryDescription, MemoryKind};

impl Object for Memory {
    const NAME: &'static str = "memory object";
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;

    fn identity(&self) -> &Identity {
        &self.identity
    }

    /// A sub-buffer or an image can still return its parent's handle.
    fn outlives_release(&self) -> bool {
        self.has_children()
    }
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
        #[user_data(data)] callback: ObjectCallback,
        data: *mut c_void,
    ) -> Status {
        add_destructor(&memory, &memory.destructors, callback)
    }

    fn clGetMemObjectInfo(memory: Arc<Memory>, name: cl_mem_info) -> Answer {
        Ok(match name {
            CL_MEM_TYPE => Info::of::<cl_mem_object_type>(match memory.kind {
                MemoryKind::Buffer => CL_MEM_OBJECT_BUFFER,
                MemoryKind::Image(image) => image.image_type,
                MemoryKind::Pipe { .. } => CL_MEM_OBJECT_PIPE,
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

    fn clEnqueueMigrateMemObjects(
        queue: Arc<Queue>,
        count: cl_uint,
        #[len(count)] handles: InArray<Handle>,
        flags: cl_mem_migration_flags,
    ) -> Enqueued {
        for memory in Memory::from_handles(&handles.non_empty("mem_objects")?)? {
            queue
                .context()
                .check_same(memory.context(), "memory object")?;
        }
        migrate(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, flags)
    }
);

/// Creates an object that has no parent. It uses `host` if its flags have `CL_MEM_USE_HOST_PTR`.
///
/// # Safety
/// With that flag, `host` must be valid for the object's size until the object is deleted.
pub(super) unsafe fn allocate(
    context: Arc<Context>,
    description: MemoryDescription,
    host: *mut c_void,
) -> Created<Memory> {
    if description.flags & CL_MEM_USE_HOST_PTR == 0 {
        return Memory::zeroed(context, description);
    }
    // SAFETY: this function has the same contract.
    let memory = unsafe { Memory::using_host_memory(context, description, host.cast()) }?;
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
    Ok(memory)
}

/// Enqueues a migration, which has nothing to move because every device works in host memory.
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

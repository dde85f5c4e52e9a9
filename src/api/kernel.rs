//! Creates kernel objects and counts their references.

use super::prelude::*;
use crate::device::Version;
use crate::runtime::kernel::Kernel;
use crate::runtime::program::Program;

impl Object for Kernel {
    const NAME: &'static str = "kernel";
    const INVALID: cl_int = CL_INVALID_KERNEL;

    fn identity(&self) -> &Identity {
        &self.identity
    }
}

entry_points!(
    fn clCreateKernel(program: Arc<Program>, name: InString) -> Created<Kernel> {
        let Some(name) = name.get() else {
            bail!(CL_INVALID_VALUE, "kernel_name is null");
        };
        Kernel::new(&program, &name)
    }

    fn clCreateKernelsInProgram(
        program: Arc<Program>,
        capacity: cl_uint,
        #[len(capacity)] list: OutArray<Handle>,
        count: Out<cl_uint>,
    ) -> Status {
        let kernels = Kernel::all(&program)?;
        let found = kernels.len() as cl_uint;
        if !list.is_null() {
            ensure!(
                capacity >= found,
                CL_INVALID_VALUE,
                "num_kernels is {capacity}, but the program has {found}"
            );
            list.fill(kernels.iter().map(Object::retain));
        }
        count.set(found);
        Ok(())
    }

    fn clCloneKernel(kernel: Arc<Kernel>) -> Created<Kernel> {
        kernel
            .context()
            .require("OpenCL 2.1", |device| device.version >= Version::V2_1)?;
        Ok(kernel.duplicate())
    }

    fn clRetainKernel(kernel: Arc<Kernel>) -> Status {
        kernel.retain();
        Ok(())
    }

    fn clReleaseKernel(kernel: Arc<Kernel>) -> Status {
        kernel.release()
    }
);

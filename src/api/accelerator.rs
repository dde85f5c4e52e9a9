//! The calls of `cl_intel_accelerator`, whose one type of accelerator configures motion estimation.

use super::prelude::*;
use crate::runtime::motion::{Accelerator, SearchSettings};

impl Object for Accelerator {
    const NAME: &'static str = "accelerator";
    const INVALID: cl_int = CL_INVALID_ACCELERATOR_INTEL;

    fn identity(&self) -> &Identity {
        &self.identity
    }
}

entry_points!(
    fn clCreateAcceleratorINTEL(
        context: Arc<Context>,
        accelerator_type: cl_accelerator_type_intel,
        size: usize,
        #[len(size)] descriptor: InBytes,
    ) -> Created<Accelerator> {
        context.require("accelerators", |device| {
            device.has_extension("cl_intel_accelerator")
        })?;
        ensure!(
            accelerator_type == CL_ACCELERATOR_TYPE_MOTION_ESTIMATION_INTEL,
            CL_INVALID_ACCELERATOR_TYPE_INTEL,
            "{accelerator_type:#x} is no type of accelerator"
        );
        let expected = size_of::<[cl_uint; 4]>();
        ensure!(
            size == expected,
            CL_INVALID_ACCELERATOR_DESCRIPTOR_INTEL,
            "descriptor_size is {size}, not {expected}"
        );
        let Some(descriptor) = descriptor.as_value::<[cl_uint; 4]>() else {
            bail!(
                CL_INVALID_ACCELERATOR_DESCRIPTOR_INTEL,
                "descriptor is null"
            );
        };
        SearchSettings::new(descriptor)?;
        context
            .require("motion estimation", |device| {
                device.has_extension("cl_intel_motion_estimation")
            })
            .map_err(|error| error.with_code(CL_ACCELERATOR_TYPE_NOT_SUPPORTED_INTEL))?;
        Ok(Arc::new(Accelerator {
            identity: Identity::default(),
            context,
            descriptor,
        }))
    }

    fn clRetainAcceleratorINTEL(accelerator: Arc<Accelerator>) -> Status {
        accelerator.retain();
        Ok(())
    }

    fn clReleaseAcceleratorINTEL(accelerator: Arc<Accelerator>) -> Status {
        accelerator.release()
    }

    fn clGetAcceleratorInfoINTEL(
        accelerator: Arc<Accelerator>,
        name: cl_accelerator_info_intel,
    ) -> Answer {
        Ok(match name {
            CL_ACCELERATOR_DESCRIPTOR_INTEL => Info::list::<cl_uint>(&accelerator.descriptor),
            CL_ACCELERATOR_REFERENCE_COUNT_INTEL => Info::of::<cl_uint>(accelerator.references()),
            CL_ACCELERATOR_CONTEXT_INTEL => Info::of::<Handle>(accelerator.context.handle()),
            CL_ACCELERATOR_TYPE_INTEL => {
                Info::of::<cl_accelerator_type_intel>(CL_ACCELERATOR_TYPE_MOTION_ESTIMATION_INTEL)
            }
            _ => return Err(Info::unknown(name)),
        })
    }
);

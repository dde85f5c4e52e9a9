//! Creates samplers, counts their references and answers queries about them.

use super::prelude::*;
use crate::device::Version;
use crate::runtime::sampler::Sampler;

impl Object for Sampler {
    const NAME: &'static str = "sampler";
    const INVALID: cl_int = CL_INVALID_SAMPLER;

    fn identity(&self) -> &Identity {
        &self.identity
    }
}

entry_points!(
    fn clCreateSampler(
        context: Arc<Context>,
        normalized: cl_bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> Created<Sampler> {
        create(context, normalized, addressing, filter, Vec::new())
    }

    fn clCreateSamplerWithProperties(
        context: Arc<Context>,
        list: InProperties<cl_sampler_properties>,
    ) -> Created<Sampler> {
        let properties = list.read(CL_INVALID_VALUE)?;
        let mut normalized = CL_TRUE;
        let mut addressing = CL_ADDRESS_CLAMP;
        let mut filter = CL_FILTER_NEAREST;
        for (name, value) in properties.pairs() {
            match (name.try_into(), value.try_into()) {
                (Ok(CL_SAMPLER_NORMALIZED_COORDS), Ok(value)) => normalized = value,
                (Ok(CL_SAMPLER_ADDRESSING_MODE), Ok(value)) => addressing = value,
                (Ok(CL_SAMPLER_FILTER_MODE), Ok(value)) => filter = value,
                _ => bail!(
                    CL_INVALID_VALUE,
                    "property {name:#x} with value {value:#x} is not supported"
                ),
            }
        }
        create(context, normalized, addressing, filter, properties.0)
    }

    fn clRetainSampler(sampler: Arc<Sampler>) -> Status {
        sampler.retain();
        Ok(())
    }

    fn clReleaseSampler(sampler: Arc<Sampler>) -> Status {
        sampler.release()
    }

    fn clGetSamplerInfo(sampler: Arc<Sampler>, name: cl_sampler_info) -> Answer {
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => Info::of::<cl_uint>(sampler.references()),
            CL_SAMPLER_CONTEXT => Info::of::<Handle>(sampler.context.handle()),
            CL_SAMPLER_NORMALIZED_COORDS => Info::flag(sampler.normalized_coords),
            CL_SAMPLER_ADDRESSING_MODE => Info::of::<cl_addressing_mode>(sampler.addressing),
            CL_SAMPLER_FILTER_MODE => Info::of::<cl_filter_mode>(sampler.filter),
            CL_SAMPLER_PROPERTIES if sampler.context.version() >= Version::V3_0 => {
                Info::list::<cl_sampler_properties>(&sampler.properties)
            }
            _ => return Err(Info::unknown(name)),
        })
    }
);

fn create(
    context: Arc<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<cl_sampler_properties>,
) -> Created<Sampler> {
    ensure!(
        normalized <= CL_TRUE,
        CL_INVALID_VALUE,
        "normalized_coords is {normalized}"
    );
    ensure!(
        (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&addressing),
        CL_INVALID_VALUE,
        "{addressing:#x} is no addressing mode"
    );
    ensure!(
        matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR),
        CL_INVALID_VALUE,
        "{filter:#x} is no filter mode"
    );
    context.require("images", |device| device.info.image_support)?;
    Ok(Arc::new(Sampler {
        identity: Identity::default(),
        context,
        normalized_coords: normalized == CL_TRUE,
        addressing,
        filter,
        properties,
    }))
}

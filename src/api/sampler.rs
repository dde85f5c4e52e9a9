//! Creates samplers, counts their references and answers queries about them.

use super::image::has_mipmaps;
use super::prelude::*;
use crate::device::Version;
use crate::runtime::sampler::{MipmapSampling, Sampler};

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
        let mipmap = MipmapSampling::default();
        create(context, normalized, addressing, filter, mipmap, Vec::new())
    }

    fn clCreateSamplerWithProperties(
        context: Arc<Context>,
        list: InProperties<cl_sampler_properties>,
    ) -> Created<Sampler> {
        let properties = list.read(CL_INVALID_VALUE)?;
        let mut normalized = CL_TRUE;
        let mut addressing = CL_ADDRESS_CLAMP;
        let mut filter = CL_FILTER_NEAREST;
        let mut mipmap = MipmapSampling::default();
        let has_mipmaps = has_mipmaps(&context);
        for (name, value) in properties.pairs() {
            match (name.try_into(), value.try_into()) {
                (Ok(CL_SAMPLER_NORMALIZED_COORDS), Ok(value)) => normalized = value,
                (Ok(CL_SAMPLER_ADDRESSING_MODE), Ok(value)) => addressing = value,
                (Ok(CL_SAMPLER_FILTER_MODE), Ok(value)) => filter = value,
                (Ok(CL_SAMPLER_MIP_FILTER_MODE), Ok(value)) if has_mipmaps => mipmap.filter = value,
                (Ok(CL_SAMPLER_LOD_MIN), _) if has_mipmaps => mipmap.lod_min = read_lod(value)?,
                (Ok(CL_SAMPLER_LOD_MAX), _) if has_mipmaps => mipmap.lod_max = read_lod(value)?,
                _ => bail!(
                    CL_INVALID_VALUE,
                    "property {name:#x} with value {value:#x} is not supported"
                ),
            }
        }
        create(
            context,
            normalized,
            addressing,
            filter,
            mipmap,
            properties.0,
        )
    }

    fn clRetainSampler(sampler: Arc<Sampler>) -> Status {
        sampler.retain();
        Ok(())
    }

    fn clReleaseSampler(sampler: Arc<Sampler>) -> Status {
        sampler.release()
    }

    fn clGetSamplerInfo(sampler: Arc<Sampler>, name: cl_sampler_info) -> Answer {
        let (mipmap, has_mipmaps) = (sampler.mipmap, has_mipmaps(&sampler.context));
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => Info::of::<cl_uint>(sampler.references()),
            CL_SAMPLER_CONTEXT => Info::of::<Handle>(sampler.context.handle()),
            CL_SAMPLER_NORMALIZED_COORDS => Info::flag(sampler.normalized_coords),
            CL_SAMPLER_ADDRESSING_MODE => Info::of::<cl_addressing_mode>(sampler.addressing),
            CL_SAMPLER_FILTER_MODE => Info::of::<cl_filter_mode>(sampler.filter),
            CL_SAMPLER_MIP_FILTER_MODE if has_mipmaps => Info::of::<cl_filter_mode>(mipmap.filter),
            CL_SAMPLER_LOD_MIN if has_mipmaps => Info::of::<u32>(mipmap.lod_min.to_bits()),
            CL_SAMPLER_LOD_MAX if has_mipmaps => Info::of::<u32>(mipmap.lod_max.to_bits()),
            CL_SAMPLER_PROPERTIES if sampler.context.version() >= Version::V3_0 => {
                Info::list::<cl_sampler_properties>(&sampler.properties)
            }
            _ => return Err(Info::unknown(name)),
        })
    }
);

/// Reads a limit of the level of detail, which is a `float` in the low half of a property.
fn read_lod(value: cl_sampler_properties) -> Result<f32> {
    let lod = f32::from_bits(value as u32);
    ensure!(
        lod.is_finite() && lod >= 0.0,
        CL_INVALID_VALUE,
        "a limit of the level of detail is {lod}"
    );
    Ok(lod)
}

fn create(
    context: Arc<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    mipmap: MipmapSampling,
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
    for filter in [filter, mipmap.filter] {
        ensure!(
            matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR),
            CL_INVALID_VALUE,
            "{filter:#x} is no filter mode"
        );
    }
    context.require("images", |device| device.info.image_support)?;
    Ok(Arc::new(Sampler {
        identity: Identity::default(),
        context,
        normalized_coords: normalized == CL_TRUE,
        addressing,
        filter,
        mipmap,
        properties,
    }))
}

//! Puts into words the faults that a kernel has found by itself.

use crate::exec::{Job, Resolver};
use softgen_abi::addresses::address_space;
use softgen_abi::check::ProbeEvent;
use softgen_abi::check::fault::{IS_NAN, KernelFault, MatrixRule, Use};
use softgen_abi::check::shadow::{
    DIVISION_ORIGINS, LOCAL_ORIGINS, ORIGIN, STRUCT_ORIGINS, SURFACE_ORIGINS, VARIABLE_ORIGINS,
};
use softgen_abi::frame::FIRST_ARG_SURFACE;
use softgen_abi::record::FindingKind;
use softgen_abi::service::AddressSpace;

/// The names of the channel orders from `CL_R` on, and of the channel types from `CL_SNORM_INT8` on.
const CHANNEL_ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH \
    DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR";
const CHANNEL_TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 \
    UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 \
    UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2";

/// One work-item's probe of a fault.
#[derive(Clone, Copy)]
pub struct FaultProbe<'a> {
    pub fault: &'a KernelFault,
    pub surface: u32,
    pub offset: u64,
    pub detail: u32,
}

/// What a finding says about a fault.
pub struct Description {
    pub message: String,
    pub object: Option<String>,
    /// The site that is to blame, if that is not the one of the probe.
    pub site: Option<usize>,
}

impl FaultProbe<'_> {
    pub fn kind(self) -> FindingKind {
        use KernelFault::*;
        match self.fault {
            UndefinedUse(_) if DIVISION_ORIGINS.contains(&self.origin()) => {
                FindingKind::DivisionByZero
            }
            UndefinedUse(_) | UnwrittenVariable { .. } => FindingKind::Unwritten,
            DivisionByZero { .. } => FindingKind::DivisionByZero,
            MemberOverrun { .. } | OutsideLevel => FindingKind::OutOfBounds,
            MisalignedBlock { .. } | MisalignedPrivate { .. } => FindingKind::Misaligned,
            ImageType { .. } => FindingKind::ImageType,
            Mul24Range { .. } => FindingKind::Mul24Range,
            Matrix { rule, .. } => match rule {
                MatrixRule::SameArguments => FindingKind::Divergence,
                MatrixRule::BaseAlignment
                | MatrixRule::WidthMultiple
                | MatrixRule::PitchMultiple
                | MatrixRule::ColumnMultiple(_) => FindingKind::Misaligned,
                _ => FindingKind::MatrixSize,
            },
            NotFinite => FindingKind::Nan,
            Hang { .. } => FindingKind::Hang,
        }
    }

    /// Returns the origin of the first undefined byte among the tags in the detail.
    fn origin(self) -> u8 {
        let origins = self.detail.to_le_bytes().map(|tag| tag & ORIGIN);
        origins.into_iter().find(|&origin| origin != 0).unwrap_or(0)
    }

    #[cold]
    pub fn describe(self, job: &Job, resolver: &Resolver) -> Description {
        use KernelFault::*;
        let Self {
            surface, detail, ..
        } = self;
        let has_name = surface >= FIRST_ARG_SURFACE;
        let place = match has_name {
            true => format!(
                "byte {} of {}",
                resolver.signed(self.offset),
                job.describe_surface(surface)
            ),
            false => format!("address {:#x}", resolver.address(surface, self.offset)),
        };
        let mut object = job.surface_name(surface).map(String::from);
        let message = match self.fault {
            &UndefinedUse(usage) => return describe_use(job, resolver, usage, self.origin()),
            MemberOverrun { length, variable } => {
                object = variable.clone().or(object);
                let holder = match variable {
                    Some(name) => format!(" in variable `{name}`"),
                    None if has_name => format!(" in {}", job.describe_surface(surface)),
                    None => String::new(),
                };
                let index = detail as i32;
                format!(
                    "index {index} is outside an array of {length} elements, which is a member of a struct{holder}"
                )
            }
            MisalignedBlock { writes, align } => {
                let action = if *writes { "write" } else { "read" };
                format!("block {action} at {place}, which is not aligned to {align} bytes")
            }
            MisalignedPrivate { size, align } => format!(
                "{size}-byte access at byte {detail} of a private variable, which is no multiple of {align}"
            ),
            OutsideLevel => {
                let levels = resolver.surface(surface).image.levels.max(1);
                let (name, level) = (job.describe_surface(surface), detail as i32);
                match detail < levels {
                    true => format!("a pixel is written outside mip level {level} of {name}"),
                    false => format!(
                        "the mip level is {level} in {name}, whose last is {}",
                        levels - 1
                    ),
                }
            }
            ImageType { function } => {
                let image = resolver.surface(surface).image;
                let order = name_in(CHANNEL_ORDERS, opencl_sys::CL_R, image.channel_order);
                let channels =
                    name_in(CHANNEL_TYPES, opencl_sys::CL_SNORM_INT8, image.channel_type);
                let name = job.describe_surface(surface);
                format!("{function} on {name}, whose format is {order}/{channels}")
            }
            Mul24Range {
                function,
                is_signed,
            } => {
                let value = match is_signed {
                    true => i64::from(detail as i32),
                    false => i64::from(detail),
                };
                format!("an operand of {function} is {value}, which does not fit in 24 bits")
            }
            Matrix { function, rule } => {
                format!("{function} {}", describe_rule(*rule, detail as i32, &place))
            }
            NotFinite => {
                let what = match detail & IS_NAN {
                    0 => "an infinity",
                    _ => "a NaN",
                };
                let line = detail & !IS_NAN;
                format!("{what} is stored at {place}; it began on line {line}, from finite values")
            }
            UnwrittenVariable { .. } | DivisionByZero { .. } | Hang { .. } => {
                unreachable!("these sites have no probe")
            }
        };
        Description {
            message,
            object,
            site: None,
        }
    }
}

/// Says how a call has broken `rule` with `value`. `place` is where its matrix starts.
fn describe_rule(rule: MatrixRule, value: i32, place: &str) -> String {
    use MatrixRule::*;
    match rule {
        SubGroupSize(size) => format!(
            "needs a full sub-group of {size} work-items, and is called by one of {value}; a kernel sets the size with intel_reqd_sub_group_size"
        ),
        SmallestSubGroup(size) => format!(
            "has the arguments for a device whose smallest sub-groups have {size} work-items, and this device has smaller ones"
        ),
        Pairs => format!("needs pairs of sub-groups, and the work-group has {value} sub-groups"),
        SameArguments => "gets different arguments from the work-items of a sub-group".into(),
        BaseAlignment => format!("gets a matrix at {place}, which is not aligned to 64 bytes"),
        WidthRange => format!("gets a width of {value} bytes, which is not from 64 to 2^24"),
        WidthMultiple => format!("gets a width of {value} bytes, which is no multiple of 4"),
        HeightRange => format!("gets a height of {value} rows, which is not from 1 to 2^24"),
        PitchBelowWidth => format!("gets a pitch of {value} bytes, which is less than the width"),
        PitchMultiple => format!("gets a pitch of {value} bytes, which is no multiple of 16"),
        ColumnMultiple(factor) => {
            format!("starts at column {value}, which is no multiple of {factor}")
        }
    }
}

/// Returns the name of a constant, given the `names` of those from `first` on.
fn name_in(names: &str, first: u32, constant: u32) -> String {
    let name = names.split(' ').nth(constant.wrapping_sub(first) as usize);
    name.map_or_else(|| format!("{constant:#x}"), String::from)
}

/// Returns the one surface that an origin stands for, if it does.
fn surface_of(job: &Job, resolver: &Resolver, origin: u8) -> Option<u32> {
    if !(LOCAL_ORIGINS.start..LOCAL_ORIGINS.end - 1).contains(&origin) {
        return SURFACE_ORIGINS.contains(&origin).then_some(origin.into());
    }
    let is_local = |&surface: &u32| {
        let base = resolver.surface(surface).base;
        address_space(base, job.kernel.pointer_bits) == AddressSpace::Local
    };
    let surfaces = FIRST_ARG_SURFACE..job.pointee_surfaces().start;
    surfaces
        .filter(is_local)
        .nth((origin - LOCAL_ORIGINS.start).into())
}

fn describe_use(job: &Job, resolver: &Resolver, usage: Use, origin: u8) -> Description {
    let user = match usage {
        Use::Branch => "a branch",
        Use::Address => "an address",
        Use::Atomic => "an atomic operation",
        Use::Store => "a value that is stored to global memory",
    };
    let mut sites = job.compiled().probe_sites.iter().enumerate();
    let source = sites.find_map(|(index, site)| match &site.event {
        ProbeEvent::Fault(KernelFault::UnwrittenVariable { origin: own, name })
            if *own == origin =>
        {
            Some((index, Some(name)))
        }
        ProbeEvent::Fault(KernelFault::DivisionByZero { origin: own }) if *own == origin => {
            Some((index, None))
        }
        _ => None,
    });
    if DIVISION_ORIGINS.contains(&origin) {
        return Description {
            message: format!("an integer is divided by zero, and {user} depends on the outcome"),
            object: None,
            site: source.map(|(index, _)| index),
        };
    }
    let is_private = STRUCT_ORIGINS.contains(&origin) || VARIABLE_ORIGINS.contains(&origin);
    let (object, holder) = match (source, surface_of(job, resolver, origin)) {
        (Some((_, Some(name))), _) => (Some(name.as_str()), format!("variable `{name}`")),
        (_, Some(surface)) => (job.surface_name(surface), job.describe_surface(surface)),
        _ if is_private => (None, "a private variable".into()),
        _ => (None, "memory".into()),
    };
    Description {
        message: format!("{user} depends on bytes of {holder} that nothing has written"),
        object: object.map(String::from),
        site: None,
    }
}

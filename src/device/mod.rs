//! The devices that softgen emulates, and what each of them reports.
//!
//! A [`Device`] is plain data, and the same data answers queries, configures the compiler and sets
//! the limits that are enforced. It is put together from three tables:
//!
//! - `drivers` lists the real drivers. Each is a family, a release and its rules. The release names
//!   the chips that it accepts and describes them (`beignet/`, `neo/`).
//! - `generation` lists the GPU generations.
//! - `implemented` lists what works in softgen. Whatever else a real driver reports is left out.
//!
//! `registry` joins these tables, `spec` and `profile` select devices from them, and `platform`
//! holds the devices of this process. `docs/internals/devices.md` says how to add to each table.

mod beignet;
mod chip_choice;
mod chip_spec;
mod description;
mod driver;
pub mod drivers;
mod features;
mod formats;
mod generation;
mod gpu;
mod implemented;
mod info;
mod language;
mod leniency;
mod matrix_units;
pub mod names;
mod neo;
mod platform;
pub mod profile;
mod query;
mod quote;
pub mod registry;
pub mod simd;
pub mod spec;
mod spirv_queries;
mod units;
mod version;

pub use description::{Overrides, PlatformInfo};
pub use driver::{Driver, Family, Rules};
pub use formats::{CL_DEPTH_STENCIL, CL_UNORM_INT24, ImageFormat};
pub use generation::{BinaryClass, Generation};
pub use gpu::Device;
pub use info::{DeviceInfo, QueryValue, QueueFamily, Requirement};
pub use language::Language;
pub use leniency::Leniency;
pub use platform::{Platform, platforms};
pub use query::Query;
pub use version::Version;

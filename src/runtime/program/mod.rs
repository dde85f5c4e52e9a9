//! Programs: what they were made from, and what has been built for each of their devices.

mod build;
mod device_build;
mod object;

pub use device_build::{BuiltProgram, DeviceBuild};
pub use object::{Attachment, Program, ProgramOrigin};

//! Programs: what they were made from, and what has been built for each of their devices.

mod build;
mod device_build;
mod object;
mod probe;

pub use device_build::{BuiltProgram, DeviceBuild};
pub use object::{Attachment, Program, ProgramOrigin};
pub use probe::is_probe;

//! The error of loading or running a kernel.

/// The reason why a kernel could not be loaded or run.
#[derive(Clone, Debug)]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl From<Error> for crate::Error {
    fn from(error: Error) -> Self {
        Self::new(opencl_sys::CL_OUT_OF_RESOURCES, error.0)
    }
}

//! The driver's error type: an OpenCL error code together with its cause.

use crate::logging::records;
use opencl_sys::{CL_OUT_OF_RESOURCES, cl_int};
use softgen_abi::record::{Failure, Record};
use std::borrow::Cow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An OpenCL error. The code goes to the caller. The message names the argument and the limit, and
/// goes to the log and the records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: cl_int,
    pub message: Cow<'static, str>,
    /// The line that stands for a message of several lines, if the first one does not.
    summary: Option<Box<str>>,
}

impl Error {
    #[cold]
    pub fn new(code: cl_int, message: impl Into<Cow<'static, str>>) -> Self {
        Self {
            code,
            message: message.into(),
            summary: None,
        }
    }

    /// Returns the same cause under another code, for a call whose specification names its own.
    pub fn with_code(self, code: cl_int) -> Self {
        Self { code, ..self }
    }

    /// Sets the line that records give in place of the whole message.
    pub fn with_summary(self, summary: Option<&str>) -> Self {
        Self {
            summary: summary.map(Box::from),
            ..self
        }
    }

    /// Returns this error as records hold it.
    pub fn to_failure(&self) -> Failure {
        let line = self.summary.as_deref().or(self.message.lines().next());
        Failure {
            code: self.code,
            error: self.name().into(),
            message: line.unwrap_or_default().into(),
        }
    }

    /// Records that the OpenCL function `call` has failed with this error.
    #[cold]
    pub fn record_for(&self, call: &str) {
        records::emit(|| Record::ApiError {
            call: call.into(),
            failure: self.to_failure(),
        });
    }

    fn name(&self) -> Cow<'static, str> {
        code_name(self.code).map_or_else(|| format!("error {}", self.code).into(), Cow::from)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name(), self.message)
    }
}

impl std::error::Error for Error {}

/// Runs `body`, and turns a panic into an error before it can reach the host program.
#[inline]
pub(crate) fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|_| Err(Error::new(CL_OUT_OF_RESOURCES, "the driver has a bug")))
}

/// Returns an [`Error`] from a code and a format string.
macro_rules! bail {
    ($code:expr, $($message:tt)+) => {
        return Err($crate::Error::new($code, format!($($message)+)))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $code:expr, $($message:tt)+) => {
        if !$condition {
            $crate::error::bail!($code, $($message)+);
        }
    };
}

pub(crate) use {bail, ensure};

macro_rules! code_names {
    ($($name:ident)*) => {
        fn code_name(code: cl_int) -> Option<&'static str> {
            match code {
                $(opencl_sys::$name => Some(stringify!($name)),)*
                _ => None,
            }
        }
    };
}

code_names! {
    CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_COMPILER_NOT_AVAILABLE
    CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY
    CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP CL_IMAGE_FORMAT_MISMATCH
    CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE CL_MAP_FAILURE
    CL_MISALIGNED_SUB_BUFFER_OFFSET CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    CL_COMPILE_PROGRAM_FAILURE CL_LINKER_NOT_AVAILABLE CL_LINK_PROGRAM_FAILURE
    CL_DEVICE_PARTITION_FAILED CL_KERNEL_ARG_INFO_NOT_AVAILABLE CL_INVALID_VALUE
    CL_INVALID_DEVICE_TYPE CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT
    CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE CL_INVALID_HOST_PTR CL_INVALID_MEM_OBJECT
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE CL_INVALID_SAMPLER CL_INVALID_BINARY
    CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_KERNEL_NAME
    CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE
    CL_INVALID_ARG_SIZE CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE
    CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET CL_INVALID_EVENT_WAIT_LIST CL_INVALID_EVENT
    CL_INVALID_OPERATION CL_INVALID_GL_OBJECT CL_INVALID_BUFFER_SIZE CL_INVALID_MIP_LEVEL
    CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_PROPERTY CL_INVALID_IMAGE_DESCRIPTOR
    CL_INVALID_COMPILER_OPTIONS CL_INVALID_LINKER_OPTIONS CL_INVALID_DEVICE_PARTITION_COUNT
    CL_INVALID_PIPE_SIZE CL_INVALID_DEVICE_QUEUE CL_INVALID_SPEC_ID CL_MAX_SIZE_RESTRICTION_EXCEEDED
    CL_PLATFORM_NOT_FOUND_KHR CL_INVALID_ACCELERATOR_INTEL CL_INVALID_ACCELERATOR_TYPE_INTEL
    CL_INVALID_ACCELERATOR_DESCRIPTOR_INTEL CL_ACCELERATOR_TYPE_NOT_SUPPORTED_INTEL
}

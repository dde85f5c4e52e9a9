//! The result of a program's latest build, compilation or link for one device.

use crate::compile::{Binary, BuildResult, CompiledProgram, Executable};
use crate::exec::{ProgramState, coverage};
use opencl_sys::{CL_BUILD_ERROR, CL_BUILD_NONE, CL_BUILD_SUCCESS, cl_build_status};
use std::sync::Arc;

/// What `clGetProgramBuildInfo` reports for one device.
#[derive(Clone)]
pub struct DeviceBuild {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    pub executable: Option<Arc<BuiltProgram>>,
}

/// A program that is ready to run on one device.
pub struct BuiltProgram {
    pub executable: Executable,
    pub state: ProgramState,
    /// Whether the options ask for 256 registers in each hardware thread, instead of 128.
    pub wants_large_registers: bool,
}

const LARGE_REGISTER_OPTIONS: [&str; 3] = [
    "-cl-intel-256-GRF-per-thread",
    "-ze-opt-256-GRF-per-thread",
    "-ze-opt-large-register-file",
];

impl DeviceBuild {
    /// Returns the state before any build. `loaded` is the binary that the program was made from.
    pub(super) fn none(loaded: Option<&Arc<Binary>>) -> Self {
        Self {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            binary: loaded.cloned(),
            executable: None,
        }
    }

    /// Returns the state after a build. One that failed leaves only the `loaded` binary.
    pub(super) fn finished(
        options: &str,
        result: BuildResult,
        loaded: Option<&Arc<Binary>>,
    ) -> Self {
        let mut words = options.split_whitespace();
        let wants_large_registers = words.any(|word| LARGE_REGISTER_OPTIONS.contains(&word));
        let options = options.into();
        match result {
            Ok(CompiledProgram {
                binary,
                executable,
                log,
                ..
            }) => {
                let executable = executable.map(|executable| {
                    if let Some(map) = executable.coverage_map() {
                        coverage::add_program(map);
                    }
                    Arc::new(BuiltProgram {
                        executable,
                        state: ProgramState::default(),
                        wants_large_registers,
                    })
                });
                Self {
                    status: CL_BUILD_SUCCESS as _,
                    options,
                    log,
                    binary: Some(binary),
                    executable,
                }
            }
            Err(log) => Self {
                status: CL_BUILD_ERROR,
                options,
                log,
                ..Self::none(loaded)
            },
        }
    }

    /// Returns the size of what [`Self::export`] returns.
    pub fn binary_size(&self) -> usize {
        self.binary
            .as_ref()
            .map_or(0, |binary| binary.to_bytes().len())
    }

    /// Returns the binary for the application to store. It is empty if there is none.
    pub fn export(&self) -> Vec<u8> {
        if let Some(built) = &self.executable {
            built.executable.cache_for_reload();
        }
        self.binary
            .as_deref()
            .map(Binary::to_bytes)
            .unwrap_or_default()
    }
}

//! Runs the build of softgen that is observed, in a folder of its own for each test.

use crate::common::{self, CHILD, Printed, fresh_folder, succeed};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn other_build() -> Option<PathBuf> {
    env::var_os("INTERFACE_BUILD").map(|folder| fs::canonicalize(folder).unwrap())
}

pub fn driver() -> PathBuf {
    other_build().map_or_else(common::driver, |folder| folder.join("libsoftgen.so"))
}

fn executable() -> PathBuf {
    other_build().map_or_else(common::softgen, |folder| folder.join("softgen"))
}

/// An empty folder in which one test runs its commands.
pub struct Workspace(PathBuf);

impl Workspace {
    pub fn new(name: &str) -> Self {
        Self(fresh_folder(&format!("interface-{name}")))
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.0.join(file)
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    /// Returns `softgen` with `arguments`, which are split at spaces outside single quotes.
    pub fn softgen(&self, arguments: &str) -> Command {
        let mut command = Command::new(executable());
        for (index, part) in arguments.split('\'').enumerate() {
            match index % 2 {
                0 => command.args(part.split_whitespace()),
                _ => command.arg(part),
            };
        }
        self.prepare(&mut command);
        command
    }

    /// Returns `softgen ARGUMENTS -- CLIENT`, where the client plays `scenario`.
    pub fn softgen_with_client(&self, arguments: &str, scenario: &str) -> Command {
        let mut command = self.softgen(arguments);
        command.arg("--").arg(env::current_exe().unwrap());
        select_scenario(&mut command, scenario);
        command
    }

    /// Returns the client alone, so that nothing but its variables configures the driver.
    pub fn client(&self, scenario: &str) -> Command {
        let mut command = Command::new(env::current_exe().unwrap());
        command.env("OCL_ICD_VENDORS", driver());
        self.prepare(&mut command);
        select_scenario(&mut command, scenario);
        command
    }

    #[track_caller]
    pub fn stdout(&self, arguments: &str) -> String {
        succeed(&mut self.softgen(arguments)).stdout
    }

    fn prepare(&self, command: &mut Command) {
        command
            .current_dir(&self.0)
            .env_remove("SOFTGEN_DEVICE")
            .env_remove("SOFTGEN_LOG")
            .env("SOFTGEN_DRIVER", driver())
            .env("XDG_DATA_HOME", self.path("data"));
    }
}

fn select_scenario(command: &mut Command, scenario: &str) {
    command
        .args([crate::client::TEST_NAME, "--exact", "--nocapture"])
        .env(CHILD, scenario);
}

/// Runs a command that may fail, and returns what it printed.
pub fn printed_by(command: &mut Command) -> Printed {
    Printed::from(&command.output().unwrap())
}

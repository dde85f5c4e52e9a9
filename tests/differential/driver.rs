//! Makes launches in a child process, so that a crash or a hang ends only that process.

use crate::common::CHILD;
use crate::guest;
use crate::launch::{Launch, Memory, read_bytes, write_bytes};
use crate::verdict::{Failure, Fault};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// How to start a child.
pub struct Recipe {
    /// The test that the child runs, which must call [`guest::serve`] there.
    pub test: String,
    /// The paths of `libsoftgen.so` and `softgen`.
    pub driver: PathBuf,
    pub compiler: PathBuf,
    /// The longest time that building and running one kernel may take.
    pub limit: Duration,
}

/// What a launch did, if its process survived.
pub struct Outcome {
    pub memory: Result<Memory, String>,
    pub stderr: String,
}

/// The driver under one choice of settings.
pub struct Driver<'a> {
    recipe: &'a Recipe,
    pub variables: Vec<(&'static str, String)>,
    log: PathBuf,
    process: Option<Process>,
}

struct Process {
    child: Child,
    socket: UnixStream,
    stderr: File,
}

impl<'a> Driver<'a> {
    /// The child's stderr is kept in `folder`.
    pub fn new(recipe: &'a Recipe, variables: Vec<(&'static str, String)>, folder: &Path) -> Self {
        Self {
            recipe,
            variables,
            log: folder.join("stderr"),
            process: None,
        }
    }

    pub fn run(&mut self, launch: &Launch) -> Result<Outcome, Failure> {
        let mut process = self.process.take().unwrap_or_else(|| self.start().unwrap());
        let reply = process.exchange(launch);
        let mut printed = Vec::new();
        process.stderr.read_to_end(&mut printed).unwrap();
        let stderr = String::from_utf8_lossy(&printed).into_owned();
        match reply {
            Ok(Err(error)) if error.starts_with(guest::ESCAPED) => Err(Fault::Escape.with(error)),
            Ok(memory) => {
                self.process = Some(process);
                Ok(Outcome { memory, stderr })
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Err(Fault::Hang.with(format!("there was no answer in {:?}", self.recipe.limit)))
            }
            Err(_) => {
                let status = process.child.wait().unwrap();
                Err(Fault::Crash.with(format!("the process ended with {status}\n{stderr}")))
            }
        }
    }

    /// Ends the child. The next one has forgotten which reports it has already printed.
    pub fn restart(&mut self) {
        self.process = None;
    }

    fn start(&self) -> io::Result<Process> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(self.recipe.limit))?;
        let child = Command::new(std::env::current_exe()?)
            .args([&self.recipe.test, "--exact", "--nocapture"])
            .env(CHILD, "guest")
            .env("OCL_ICD_VENDORS", &self.recipe.driver)
            .env("SOFTGEN_COMPILER", &self.recipe.compiler)
            .env("SOFTGEN_CACHE_DIR", "off")
            .envs(self.variables.iter().cloned())
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(File::create(&self.log)?)
            .spawn()?;
        let stderr = File::open(&self.log)?;
        Ok(Process {
            child,
            socket,
            stderr,
        })
    }
}

impl Process {
    fn exchange(&mut self, launch: &Launch) -> io::Result<Result<Memory, String>> {
        write_bytes(&mut self.socket, &serde_json::to_vec(launch)?)?;
        for bytes in &launch.memory {
            write_bytes(&mut self.socket, bytes)?;
        }
        let error = read_bytes(&mut self.socket)?;
        if !error.is_empty() {
            return Ok(Err(String::from_utf8_lossy(&error).into_owned()));
        }
        let memory = launch.memory.iter().map(|_| read_bytes(&mut self.socket));
        memory.collect::<io::Result<_>>().map(Ok)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

//! `softgen doctor`, which tries each part of an installation and says how to fix one that fails.

mod client;

use crate::cache;
use crate::environment::{DriverOptions, Environment};
use crate::installation::{ICD_FILE, Installation};
use crate::register::SYSTEM_VENDORS;
use crate::run::parse_devices;
use anyhow::{Context, Result, ensure};
use client::{Client, open_library};
use softgen_abi::settings;
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Default)]
struct Doctor {
    failed: bool,
}

pub fn execute() -> ExitCode {
    let mut doctor = Doctor::default();
    doctor.examine();
    u8::from(doctor.failed).into()
}

impl Doctor {
    /// Takes each step in turn, and stops early where the remaining steps could only fail too.
    fn examine(&mut self) -> Option<()> {
        let installation =
            self.step("driver", "reinstall softgen, or set SOFTGEN_DRIVER", || {
                let installation = Installation::find()?;
                open_library(installation.driver.as_os_str())?;
                Ok((installation.driver.display().to_string(), installation))
            })?;
        let environment = self.step(
            "device",
            "correct SOFTGEN_DEVICE; see `softgen list`",
            || {
                let devices = parse_devices(settings::DEVICE.get())?;
                Ok((
                    devices[0].spec.clone(),
                    Environment::new(&devices[..1], &DriverOptions::default())?,
                ))
            },
        );
        self.step(
            "cache",
            "make that folder writable, or set SOFTGEN_CACHE_DIR to another",
            check_cache,
        );
        self.step(
            "registration",
            "run `softgen register` again, or `softgen unregister`",
            || check_registration(&installation),
        );

        // A warm cache would hide a broken compiler.
        let environment = environment?.with(settings::CACHE_DIR.assign(PathBuf::from("off")));
        // SAFETY: this process has one thread, and the driver has not started any.
        unsafe { environment.apply() };
        let advice =
            "install an OpenCL loader (Debian: ocl-icd-libopencl1) that heeds OCL_ICD_VENDORS";
        let client = self.step("loader", advice, || {
            let client = Client::open()?;
            Ok((format!("finds {}", client.device_name()?), client))
        })?;
        let advice = "reinstall softgen: the driver and the executable must come from one build";
        let kernel = self.step("compiler", advice, || {
            Ok((
                installation.executable.display().to_string(),
                client.build()?,
            ))
        })?;
        let advice =
            "run again with SOFTGEN_LOG=warn, and report what it prints with `softgen host`";
        self.step("kernel", advice, || {
            Ok((format!("{} results are right", client.run(kernel)?), ()))
        })
    }

    /// Prints how one step went. `attempt` returns a line for the user and a value for later steps.
    fn step<T>(
        &mut self,
        name: &str,
        advice: &str,
        attempt: impl FnOnce() -> Result<(String, T)>,
    ) -> Option<T> {
        match attempt() {
            Ok((summary, value)) => {
                say!("ok      {name:13} {summary}");
                Some(value)
            }
            Err(error) => {
                say!(
                    "FAILED  {name:13} {error:#}\n{:21} To mend it, {advice}.",
                    ""
                );
                self.failed = true;
                None
            }
        }
    }
}

fn check_cache() -> Result<(String, ())> {
    let Some(usage) = softgen::compile::cache::usage() else {
        return Ok((cache::OFF.into(), ()));
    };
    let probe = usage.folder.join(format!("doctor-{}", std::process::id()));
    let created = fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&usage.folder);
    let written = created.and_then(|()| fs::write(&probe, "probe"));
    let removed = fs::remove_file(&probe);
    let folder = usage.folder.display();
    written
        .and(removed)
        .with_context(|| format!("cannot write to {folder}, so every build is slow"))?;
    Ok((cache::describe(&usage), ()))
}

fn check_registration(installation: &Installation) -> Result<(String, ())> {
    let file = Path::new(SYSTEM_VENDORS).join(ICD_FILE);
    let Ok(text) = fs::read(&file) else {
        return Ok((
            "none, so programs see softgen only under `softgen run`".into(),
            (),
        ));
    };
    let file = file.display();
    let named = String::from_utf8_lossy(text.trim_ascii());
    ensure!(
        Path::new(&*named).exists(),
        "{file} names {named}, which does not exist"
    );
    let whose = if text == installation.icd_text() {
        "this"
    } else {
        "another"
    };
    Ok((format!("{file} names {whose} installation"), ()))
}

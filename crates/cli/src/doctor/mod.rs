//! `softgen doctor`: tries each part of an installation, and says how to mend one that fails.

mod client;

use crate::cache;
use crate::installation::{ICD_FILE, Installation};
use crate::register::SYSTEM_VENDORS;
use crate::run::{Checks, Environment, parse_devices};
use anyhow::{Context, Result, ensure};
use client::{Library, Loader};
use softgen::device::spec;
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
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
    /// Stops early where the remaining steps could only fail too.
    fn examine(&mut self) -> Option<()> {
        let installation =
            self.step("driver", "reinstall softgen, or set SOFTGEN_DRIVER", || {
                let installation = Installation::find()?;
                Library::open(installation.driver.as_os_str())?;
                Ok((installation.driver.display().to_string(), installation))
            })?;
        let environment = self.step(
            "device",
            "correct SOFTGEN_DEVICE; see `softgen list`",
            || {
                let devices = parse_devices(&spec::from_environment())?;
                Ok((
                    devices[0].spec.clone(),
                    Environment::new(&devices[..1], &Checks::default())?,
                ))
            },
        );
        self.step(
            "cache",
            "make that folder writable, or set SOFTGEN_CACHE_DIR to another",
            try_cache,
        );
        self.step(
            "registration",
            "run `softgen register` again, or `softgen unregister`",
            || registration(&installation),
        );

        // SAFETY: this process has one thread, and the driver has not started any.
        unsafe {
            environment?.apply();
            // A warm cache would hide a broken compiler.
            std::env::set_var("SOFTGEN_CACHE_DIR", "off");
        }
        let advice =
            "install an OpenCL loader (Debian: ocl-icd-libopencl1) that heeds OCL_ICD_VENDORS";
        let loader = self.step("loader", advice, || {
            let loader = Loader::open()?;
            Ok((format!("finds {}", loader.device_name()?), loader))
        })?;
        let advice = "reinstall softgen: the driver and the executable must come from one build";
        let kernel = self.step("compiler", advice, || {
            Ok((
                installation.executable.display().to_string(),
                loader.build()?,
            ))
        })?;
        let advice =
            "run again with SOFTGEN_LOG=warn, and report what it prints with `softgen host`";
        self.step("kernel", advice, || {
            Ok((format!("{} results are right", loader.run(kernel)?), ()))
        })
    }

    /// `attempt` gives a line for the user and a value for later steps.
    fn step<T>(
        &mut self,
        name: &str,
        advice: &str,
        attempt: impl FnOnce() -> Result<(String, T)>,
    ) -> Option<T> {
        match attempt() {
            Ok((finding, value)) => {
                say!("ok      {name:13} {finding}");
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

fn try_cache() -> Result<(String, ())> {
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

fn registration(installation: &Installation) -> Result<(String, ())> {
    let file = Path::new(SYSTEM_VENDORS).join(ICD_FILE);
    let Ok(text) = fs::read(&file) else {
        return Ok((
            "none, so programs see softgen only under `softgen run`".into(),
            (),
        ));
    };
    let (file, named) = (file.display(), String::from_utf8_lossy(text.trim_ascii()));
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

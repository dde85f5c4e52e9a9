//! `softgen register` and `softgen unregister`, which add and remove the driver's `.icd` file.

use crate::installation::{ICD_FILE, Installation, write_if_changed};
use anyhow::{Context, Result};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

#[derive(clap::Args)]
pub struct Registration {
    /// The folder of .icd files; the default needs root
    #[arg(default_value = SYSTEM_VENDORS)]
    folder: PathBuf,
}

impl Registration {
    pub fn add(self) -> Result<()> {
        let installation = Installation::find()?;
        let file = self.folder.join(ICD_FILE);
        let write = || {
            fs::create_dir_all(&self.folder)?;
            write_if_changed(&file, &installation.icd_text())?;
            anyhow::Ok(fs::set_permissions(
                &file,
                fs::Permissions::from_mode(0o644),
            )?)
        };
        write().with_context(|| self.failure_message("register"))?;
        say!("{} names {}", file.display(), installation.driver.display());
        Ok(())
    }

    pub fn remove(self) -> Result<()> {
        let file = self.folder.join(ICD_FILE);
        match fs::remove_file(&file) {
            Ok(()) => say!("removed {}", file.display()),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                say!("softgen is not registered in {}", self.folder.display());
            }
            Err(error) => return Err(error).with_context(|| self.failure_message("unregister")),
        }
        Ok(())
    }

    fn failure_message(&self, verb: &str) -> String {
        let folder = self.folder.display();
        format!("cannot {verb} in {folder} (use sudo, or name a folder of your own)")
    }
}

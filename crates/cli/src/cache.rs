//! `softgen cache`, which shows and clears the cache of compiled programs.

use anyhow::{Context, Result};
use softgen::compile::cache::{self, Usage};

#[derive(clap::Args)]
pub struct Cache {
    #[arg(value_enum, default_value = "show")]
    action: Action,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Print its folder and size
    Show,
    /// Remove every entry
    Clear,
}

impl Cache {
    pub fn execute(self) -> Result<()> {
        let Some(usage) = cache::usage() else {
            say!("{OFF}");
            return Ok(());
        };
        match self.action {
            Action::Show => say!("{}", describe(&usage)),
            Action::Clear => {
                let folder = usage.folder.display();
                cache::clear().with_context(|| format!("cannot clear {folder}"))?;
                say!("removed {} entries from {folder}", usage.entries);
            }
        }
        Ok(())
    }
}

pub const OFF: &str = "the cache is off; SOFTGEN_CACHE_DIR can name a folder for it";

pub fn describe(usage: &Usage) -> String {
    format!(
        "{}: {} entries, {:.1} of {} MiB",
        usage.folder.display(),
        usage.entries,
        usage.bytes as f64 / f64::from(1 << 20),
        usage.limit >> 20
    )
}

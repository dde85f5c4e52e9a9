//! The `softgen` executable: the command line, and the compiler process that the driver starts.

#[macro_use]
mod stdout;

mod cache;
mod doctor;
mod environment;
mod exit_status;
mod findings;
mod glibc;
mod import;
mod inspection;
mod installation;
mod list;
mod matrix;
mod recording;
mod records;
mod register;
mod report;
mod run;
mod signals;
mod symbols;
mod table;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use softgen::exec::host;
use std::process::ExitCode;

/// Run OpenCL programs on an emulated Intel GPU
#[derive(Parser)]
#[command(name = "softgen", version, after_help = SPEC_HELP)]
enum Softgen {
    /// Run a command that sees only the emulated devices
    #[command(after_help = SPEC_HELP)]
    Run(run::Run),
    /// List the built-in devices
    List(list::List),
    /// Show what a device reports
    Info(report::InfoCommand),
    /// Show how two devices differ
    Diff(report::Diff),
    /// Run a command on many devices, and compare the results
    #[command(after_help = SPEC_HELP)]
    Matrix(matrix::Matrix),
    /// Make a device profile from a report of someone's machine
    Import(import::Import),
    /// Check the installation by running a kernel, and say how to fix what is wrong
    Doctor,
    /// Show or clear the cache of compiled programs
    Cache(cache::Cache),
    /// Show the processor that kernels are compiled for
    Host {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print shell exports that have the effect of `softgen run`
    Env(run::Env),
    /// Make the driver visible to every OpenCL program
    Register(register::Registration),
    /// Undo `softgen register`
    Unregister(register::Registration),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    Man { folder: std::path::PathBuf },
    /// List the compiler's optional passes, for `make bench-passes`
    #[command(name = "__passes", hide = true)]
    Passes,
    /// Name the frames of a host's stack, for the driver
    #[command(name = softgen_abi::record::SYMBOLS_SUBCOMMAND, hide = true)]
    Symbols { frames: String },
}

const SPEC_HELP: &str = "\
Device specs:
  0x1912, 8086:1912                    a PCI ID; 0x1912 is the default
  skl-gt2, gen7, gen75, gen8, gen9     a template or a generation
  0x1912@neo, 0x1912@beignet-1.4       under another driver than Beignet 1.3.2
  0x1912@neo,eus=23,clock=1150,mem=2G  with what the ID does not fix
  profile.json                         an imported device
  0x0166+0x9a49                        several devices";

impl Softgen {
    fn execute(self) -> Result<ExitCode> {
        match self {
            Self::Run(run) => return run.execute(),
            Self::List(list) => list.execute()?,
            Self::Info(info) => info.execute()?,
            Self::Diff(diff) => diff.execute()?,
            Self::Matrix(matrix) => return matrix.execute(),
            Self::Import(import) => import.execute()?,
            Self::Host { json: true } => {
                say!("{}", serde_json::to_string_pretty(host::detect())?)
            }
            Self::Host { json: false } => say!("{}", host::detect()),
            Self::Doctor => return Ok(doctor::execute()),
            Self::Cache(cache) => cache.execute()?,
            Self::Env(env) => env.execute()?,
            Self::Register(registration) => registration.add()?,
            Self::Unregister(registration) => registration.remove()?,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "softgen", &mut script);
                stdout::write(String::from_utf8_lossy(&script));
            }
            Self::Passes => {
                for name in softgen_compiler::backend::passes::optional_names() {
                    say!("{name}");
                }
            }
            Self::Symbols { frames } => symbols::print(&frames)?,
            Self::Man { folder } => {
                std::fs::create_dir_all(&folder)
                    .and_then(|()| clap_mangen::generate_to(Self::command(), &folder))
                    .with_context(|| format!("cannot write to {}", folder.display()))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn main() -> ExitCode {
    let subcommand = std::env::args_os().nth(1);
    if subcommand.is_some_and(|word| word == softgen_abi::wire::SUBCOMMAND) {
        softgen_compiler::server::run();
    }
    // SAFETY: restoring a default action is always sound. `softgen list | head` then ends quietly.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    Softgen::parse().execute().unwrap_or_else(|error| {
        eprintln!("softgen: {error:#}");
        ExitCode::from(exit_status::OWN_FAILURE)
    })
}

//! Finds the driver that belongs to this executable, and points the loader at it.

use crate::environment::EXTRA_DRIVERS;
use anyhow::{Context, Result, bail, ensure};
use softgen_abi::settings::{self, Assignment};
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs};

const DRIVER_FILE: &str = "libsoftgen.so";
const VENDORS: &str = "OCL_ICD_VENDORS";
pub const ICD_FILE: &str = "softgen.icd";

pub struct Installation {
    pub executable: PathBuf,
    pub driver: PathBuf,
}

impl Installation {
    pub fn find() -> Result<Self> {
        let executable = env::current_exe()
            .or_else(|_| started_as().canonicalize())
            .context("cannot find the softgen executable")?;
        let driver = match settings::DRIVER.get() {
            Some(path) => fs::canonicalize(path)
                .with_context(|| format!("{} names {}", settings::DRIVER.name(), path.display()))?,
            None => {
                let beside = |folder| {
                    executable
                        .parent()?
                        .join(folder)
                        .join(DRIVER_FILE)
                        .canonicalize()
                        .ok()
                };
                match [".", "../lib"].into_iter().find_map(beside) {
                    Some(driver) => driver,
                    None => unpack_driver(&executable)?,
                }
            }
        };
        Ok(Self { executable, driver })
    }

    /// Returns the text of an `.icd` file that names the driver.
    pub fn icd_text(&self) -> Vec<u8> {
        [self.driver.as_os_str().as_bytes(), b"\n"].concat()
    }

    /// Returns the variables under which a program sees this driver and no other.
    pub fn variables(&self) -> Vec<Assignment> {
        let mut variables = match self.vendors_folder() {
            // Older Khronos loaders append the file's name without a separator.
            Some(folder) => vec![(VENDORS, folder.join("").into())],
            // ocl-icd takes a driver in place of a folder. The Khronos loader finds no folder
            // there, and takes the driver from the second variable.
            None => [VENDORS, EXTRA_DRIVERS]
                .map(|name| (name, self.driver.clone().into()))
                .into(),
        };
        variables.push(settings::COMPILER.assign(self.executable.clone()));
        variables
    }

    /// Returns a folder with just this driver's `.icd` file, if one can be written. A command of
    /// root's may become another user, who must then be able to read it.
    fn vendors_folder(&self) -> Option<PathBuf> {
        let folder = data_folder(&self.driver).ok()?;
        let file = folder.join(ICD_FILE);
        write_if_changed(&file, &self.icd_text()).ok()?;
        let others_may = |path: &Path, bits| path.metadata().is_ok_and(|m| m.mode() & bits == bits);
        let is_public = || {
            others_may(&file, libc::S_IROTH)
                && others_may(&folder, libc::S_IROTH)
                && folder.ancestors().all(|f| others_may(f, libc::S_IXOTH))
        };
        (user() != 0 || is_public()).then_some(folder)
    }
}

fn user() -> libc::uid_t {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

/// Returns the path that this process was started by, for a chroot that has no `/proc`.
fn started_as() -> &'static Path {
    // SAFETY: Linux always passes this entry, a C string that lasts as long as the process.
    let path = unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const _) };
    Path::new(OsStr::from_bytes(path.to_bytes()))
}

// A release build embeds the driver in the executable. Unlike `include_bytes!`, the assembler reads
// nothing under `cargo check`, which builds no driver.
#[cfg(embeds_driver)]
std::arch::global_asm!(
    ".pushsection .rodata.softgen_driver, \"a\"",
    ".globl softgen_driver_size, softgen_driver",
    ".balign 8",
    "softgen_driver_size: .quad .Lsoftgen_driver_end - softgen_driver",
    concat!(
        "softgen_driver: .incbin \"",
        env!("SOFTGEN_BUILT_DRIVER"),
        "\""
    ),
    ".Lsoftgen_driver_end:",
    ".popsection",
);

#[cfg(embeds_driver)]
fn embedded_driver() -> Option<&'static [u8]> {
    unsafe extern "C" {
        static softgen_driver_size: usize;
        static softgen_driver: u8;
    }
    // SAFETY: the assembly above defines that many constant bytes at that symbol.
    Some(unsafe { std::slice::from_raw_parts(&raw const softgen_driver, softgen_driver_size) })
}

#[cfg(not(embeds_driver))]
fn embedded_driver() -> Option<&'static [u8]> {
    None
}

/// Writes the embedded driver to a file, for an executable that was installed without one.
fn unpack_driver(executable: &Path) -> Result<PathBuf> {
    let Some(bytes) = embedded_driver() else {
        bail!(
            "there is no {DRIVER_FILE} beside {} or in ../lib; `cargo build` makes it",
            executable.display()
        );
    };
    let folder = data_folder(executable).with_context(|| {
        format!("there is no {DRIVER_FILE} beside softgen, and no folder to unpack it into")
    })?;
    let driver = folder.join(DRIVER_FILE);
    write_if_changed(&driver, bytes)?;
    // With nothing but an `.icd` file, the driver looks for the compiler beside itself.
    match symlink(executable, folder.join("softgen")) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
            Err(error).with_context(|| format!("cannot write to {}", folder.display()))
        }
        _ => Ok(driver),
    }
}

/// Returns a folder of the user's, which outlasts this process, for the files that go with `owner`.
fn data_folder(owner: &Path) -> Result<PathBuf> {
    let name = &blake3::hash(owner.as_os_str().as_bytes()).to_hex()[..16];
    let absolute = |variable| {
        env::var_os(variable)
            .map(PathBuf::from)
            .filter(|p| p.is_absolute())
    };
    let data = absolute("XDG_DATA_HOME").or_else(|| Some(absolute("HOME")?.join(".local/share")));
    if let Some(folder) = data.map(|data| data.join("softgen").join(name))
        && fs::create_dir_all(&folder).is_ok()
        && can_hold_code(&folder)
    {
        return Ok(folder);
    }
    let folder = private_temporary_folder()?.join(name);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    ensure!(
        can_hold_code(&folder),
        "{} is mounted with noexec; set TMPDIR to another folder",
        folder.display()
    );
    Ok(folder)
}

/// Returns false for a folder on a file system that is mounted with `noexec`.
fn can_hold_code(folder: &Path) -> bool {
    // SAFETY: all zeros is a valid `statvfs`, and the path is a C string.
    CString::new(folder.as_os_str().as_bytes()).is_ok_and(|path| unsafe {
        let mut status: libc::statvfs = std::mem::zeroed();
        libc::statvfs(path.as_ptr(), &mut status);
        status.f_flag & libc::ST_NOEXEC == 0
    })
}

/// Returns the user's temporary folder for softgen. Programs load code from it, so no other user
/// may own it or be able to write to it.
pub fn private_temporary_folder() -> Result<PathBuf> {
    let user = user();
    let folder = std::path::absolute(env::temp_dir())?.join(format!("softgen-{user}"));
    let created = fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder);
    let metadata = created
        .and_then(|()| fs::symlink_metadata(&folder))
        .with_context(|| format!("cannot create {}", folder.display()))?;
    ensure!(
        metadata.is_dir() && metadata.uid() == user && metadata.mode() & 0o022 == 0,
        "{} is not private to this user; set TMPDIR to another folder",
        folder.display()
    );
    Ok(folder)
}

/// Replaces the file in one step, as other processes may be reading it or have it mapped.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    fs::write(&partial, bytes)
        .and_then(|()| fs::rename(&partial, path))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", path.display()))
}

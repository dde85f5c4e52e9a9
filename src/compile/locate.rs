//! Finds the `softgen` executable, which holds the compiler.

use object::NativeEndian;
use object::elf::{FileHeader64, NT_GNU_BUILD_ID};
use object::read::elf::{FileHeader, ProgramHeader};
use softgen_abi::settings;
use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::io::{self, Read};
use std::mem;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

/// Where the executable may be, relative to the driver's folder. These suit a driver in a build
/// tree, in Cargo's `deps`, in `lib/` and in `lib/softgen/`.
const CANDIDATES: [&str; 4] = [
    "softgen",
    "../softgen",
    "../bin/softgen",
    "../../bin/softgen",
];

/// Returns the path of the executable. The error says where it was looked for.
pub fn compiler_path() -> Result<PathBuf, String> {
    let variable = settings::COMPILER.name();
    if let Some(named) = settings::COMPILER.get() {
        let missing = || {
            format!(
                "the compiler is missing: {variable} names {}",
                named.display()
            )
        };
        return path::absolute(named)
            .ok()
            .filter(|path| path.is_file())
            .ok_or_else(missing);
    }
    let driver = driver_path()
        .ok_or_else(|| format!("the driver cannot find its own file: set {variable}"))?;
    let mut candidates = CANDIDATES
        .into_iter()
        .map(|path| driver.with_file_name(path));
    candidates.find(|path| path.is_file()).ok_or_else(|| {
        format!(
            "the compiler is missing: there is no `softgen` executable beside {} or in a `bin` \
             folder above it, and {variable} is not set",
            driver.display()
        )
    })
}

fn driver_path() -> Option<PathBuf> {
    // SAFETY: all zeros is a valid `Dl_info`. On success its name is a C string that lasts as long
    // as this library.
    let name = unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        let found =
            libc::dladdr(driver_path as *const _, &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| Path::new(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes())))
    };
    let absolute = name.filter(|name| name.is_absolute());
    absolute
        .and_then(|name| fs::canonicalize(name).ok())
        .or_else(mapped_path)
}

/// Finds the driver's file among the process's mappings. The name from `dladdr` may be relative,
/// and is then of no use once the host has changed its folder.
fn mapped_path() -> Option<PathBuf> {
    let address = mapped_path as *const () as usize;
    let maps = fs::read("/proc/self/maps").ok()?;
    String::from_utf8_lossy(&maps).lines().find_map(|line| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range
            .contains(&address)
            .then_some(PathBuf::from(&line[line.find('/')?..]))
    })
}

/// Tells one build of the executable from another without running it. The linker's build ID is
/// preferred to the file's time, because it survives a new installation of the same release.
pub(super) fn build_identity(executable: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(executable)?;
    let metadata = file.metadata()?;
    let mut head = Vec::with_capacity(4096);
    file.take(4096).read_to_end(&mut head)?;
    let time = [metadata.mtime(), metadata.mtime_nsec()].map(i64::to_le_bytes);
    let id = build_id(&head).unwrap_or(time.as_flattened());
    Ok([id, &metadata.len().to_le_bytes()].concat())
}

fn build_id(head: &[u8]) -> Option<&[u8]> {
    let endian = NativeEndian::default();
    let segments = FileHeader64::<NativeEndian>::parse(head)
        .ok()?
        .program_headers(endian, head)
        .ok()?;
    let lists = segments
        .iter()
        .filter_map(|segment| segment.notes(endian, head).ok()?);
    let mut notes = lists.flat_map(|list| list.map_while(Result::ok));
    let note =
        notes.find(|note| note.name() == b"GNU" && note.n_type(endian) == NT_GNU_BUILD_ID)?;
    Some(note.desc())
}

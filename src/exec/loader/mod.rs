//! Loads the object file of a kernel into this process.
//!
//! Kernels have no writable data. So their pages are first only writable and then only executable,
//! and never both at once.

mod gdb;
mod image;
mod libcalls;
mod link;
mod perf;
mod relocate;

pub use link::ObjectFile;

use super::error::Result;
use super::host;
use super::pages::Pages;
use softgen_abi::frame::Entry;
use softgen_abi::kernel::ENTRY_SYMBOL;

/// An object that is ready to run in this process.
pub(super) struct LoadedObject {
    /// This comes first, so that a debugger forgets the code before its pages are freed.
    _registration: gdb::Registration,
    pages: Pages,
    entry: Entry,
}

impl LoadedObject {
    /// A debugger or a profiler sees the entry point as `symbol`, if that is given.
    pub fn new(bytes: &[u8], symbol: Option<&str>) -> Result<Self> {
        let object = ObjectFile::parse(bytes, host::target().arch)?;
        let (mut pages, entry) = Pages::filled(object.size(), "a kernel's code", |destination| {
            let (code, entry) = object.link(destination.as_ptr() as u64, libcalls::address)?;
            destination.copy_from_slice(&code);
            Ok(entry)
        })?;
        pages.make_executable()?;
        let entry = pages.start().wrapping_add(entry as usize);
        // SAFETY: the pointer is not null, and calling an `Entry` is itself unsafe.
        let entry = unsafe { std::mem::transmute::<*mut u8, Entry>(entry) };
        let symbol = symbol.unwrap_or(ENTRY_SYMBOL);
        perf::map_from_file(&object, &mut pages, symbol);
        let image = image::for_debugger(&object, pages.start() as u64, symbol);
        Ok(Self {
            _registration: gdb::Registration::new(image.unwrap_or_else(|| bytes.into())),
            pages,
            entry,
        })
    }

    /// Returns the entry point, which may be called only while `self` lives.
    pub fn entry(&self) -> Entry {
        self.entry
    }

    /// Returns the address and the size of the code.
    pub fn extent(&self) -> (usize, usize) {
        (self.pages.start() as usize, self.pages.len())
    }
}

//! Gives names and lines to the addresses of a host's stack, and demangles names, for findings and
//! summaries.

use addr2line::{Loader, demangle_auto};
use anyhow::Result;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSymbol, ReadCache, SymbolKind};
use softgen_abi::file;
use softgen_abi::record::{Frame, Location};
use std::collections::HashMap;
use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Where distributions install the debug information that they split off their packages.
const DEBUG_FOLDER: &str = "/usr/lib/debug";

/// An executable or a library.
#[derive(Default)]
struct Module {
    lines: Option<Loader>,
    /// The addresses and the name of each function in the symbol tables.
    functions: Vec<(Range<u64>, String)>,
}

/// Prints, for each frame of the JSON list `frames`, the functions that are active there.
pub fn print(frames: &str) -> Result<()> {
    let mut modules = HashMap::new();
    let mut answer = Vec::new();
    for frame in serde_json::from_str::<Vec<Frame>>(frames)? {
        let module = modules.entry(frame.module.clone().unwrap_or_default());
        let module =
            module.or_insert_with_key(|path| Module::open(path.as_ref()).unwrap_or_default());
        answer.push(Vec::from_iter(
            module.describe(frame).into_iter().map(demangle),
        ));
    }
    say!("{}", serde_json::to_string(&answer)?);
    Ok(())
}

impl Module {
    fn open(path: &Path) -> Option<Self> {
        let data = ReadCache::new(File::open(path).ok()?);
        let elf = ElfFile64::<object::Endianness, _>::parse(&data).ok()?;
        let symbols = elf.symbols().chain(elf.dynamic_symbols());
        let functions = symbols.filter(|symbol| symbol.kind() == SymbolKind::Text);
        let functions = functions.filter_map(|symbol| {
            let addresses = symbol.address()..symbol.address().checked_add(symbol.size())?;
            Some((addresses, symbol.name().ok()?.into()))
        });
        let by_id = elf.build_id().ok().flatten().and_then(|id| {
            let id: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
            let (first, rest) = id.split_at_checked(2)?;
            Some(PathBuf::from(format!(
                "{DEBUG_FOLDER}/.build-id/{first}/{rest}.debug"
            )))
        });
        let by_link = elf.gnu_debuglink().ok().flatten();
        let by_link =
            by_link.and_then(|(name, _)| Some(path.with_file_name(str::from_utf8(name).ok()?)));
        let separate = by_id.into_iter().chain(by_link).find(|path| path.is_file());
        Some(Self {
            lines: Loader::new(separate.as_deref().unwrap_or(path)).ok(),
            functions: functions.collect(),
        })
    }

    /// Returns the functions that were inlined at a frame's address, and then the one that holds it.
    fn describe(&self, frame: Frame) -> Vec<Frame> {
        let address = frame.address.unwrap_or_default();
        let mut frames = Vec::new();
        if let Some(Ok(mut found)) = self.lines.as_ref().map(|lines| lines.find_frames(address)) {
            while let Ok(Some(found)) = found.next() {
                frames.push(Frame {
                    function: (found.function).and_then(|name| Some(name.raw_name().ok()?.into())),
                    location: (found.location).and_then(|at| Some(location(at.file?, at.line?))),
                    ..frame.clone()
                });
            }
        }
        let mut outermost = frames.pop().unwrap_or(frame);
        let mut functions = self.functions.iter();
        let symbol = functions.find(|(addresses, _)| addresses.contains(&address));
        let name = symbol.map(|(_, name)| name.clone());
        outermost.function = outermost.function.or(name);
        frames.push(outermost);
        frames
    }
}

fn demangle(mut frame: Frame) -> Frame {
    if let Some(name) = frame.function.as_deref().and_then(demangled) {
        frame.symbol = frame.function.replace(name);
    }
    frame
}

/// Returns the name that a symbol stands for, if it is mangled.
pub fn demangled(symbol: &str) -> Option<String> {
    // The demangler also reads a bare type, and would turn a function called `f` into `float`.
    if !symbol.starts_with('_') {
        return None;
    }
    let name = demangle_auto(symbol.into(), None);
    // A kernel of SYCL has the symbol of the string that holds the name of a type.
    let name = name.strip_prefix("typeinfo name for ").unwrap_or(&name);
    (name != symbol).then(|| name.into())
}

fn location(path: &str, line: u32) -> Location {
    Location::new(&direct(path), line, file::line(path.as_ref(), line))
}

/// Returns `path` without its detours through `..`, if the file is there.
fn direct(path: &str) -> String {
    let real = path.contains("/../").then(|| fs::canonicalize(path).ok());
    (real.flatten()).map_or(path.into(), |real| real.to_string_lossy().into())
}

//! The compiled library, and the index that says which of its units defines each symbol.

/// The bitcode of one source file.
struct Unit {
    /// The bitcode for 32-bit pointers, if the file depends on their width.
    narrow: Option<&'static [u8]>,
    /// The bitcode for 64-bit pointers, which otherwise serves both widths.
    wide: &'static [u8],
}

/// A function that the compiled library defines.
pub struct Symbol {
    pub name: &'static str,
    /// The number of the unit that defines it.
    pub unit: usize,
}

// The build script defines `UNITS` here, and `SYMBOLS`, which is sorted by name.
include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

pub fn find(name: &str) -> Option<&'static Symbol> {
    let position = SYMBOLS.binary_search_by_key(&name, |symbol| symbol.name);
    position.ok().map(|position| &SYMBOLS[position])
}

/// Returns the symbols of the function that OpenCL C calls `name`.
pub fn overloads(name: &str) -> impl Iterator<Item = &'static Symbol> + use<> {
    let prefix = crate::builtin::signature::mangle(name, "");
    let first = SYMBOLS.partition_point(|symbol| symbol.name < prefix.as_str());
    SYMBOLS[first..]
        .iter()
        .take_while(move |symbol| symbol.name.starts_with(&prefix))
}

pub fn bitcode(unit: usize, pointer_bits: u32) -> &'static [u8] {
    let Unit { narrow, wide } = UNITS[unit];
    narrow.filter(|_| pointer_bits == 32).unwrap_or(wide)
}

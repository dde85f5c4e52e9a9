//! The compiled library, and which of its units defines each symbol.

/// The bitcode of one source file.
struct Unit {
    /// For 32-bit pointers, if their width matters.
    narrow: Option<&'static [u8]>,
    wide: &'static [u8],
}

pub struct Symbol {
    pub name: &'static str,
    pub unit: usize,
}

// Defines `UNITS`, and `SYMBOLS` in the order of their names.
include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

pub fn find(name: &str) -> Option<&'static Symbol> {
    let position = SYMBOLS.binary_search_by_key(&name, |symbol| symbol.name);
    position.ok().map(|position| &SYMBOLS[position])
}

/// The symbols of the function that OpenCL C calls `name`.
pub fn overloads(name: &str) -> impl Iterator<Item = &'static Symbol> + use<> {
    let prefix = format!("_Z{}{name}", name.len());
    let first = SYMBOLS.partition_point(|symbol| symbol.name < prefix.as_str());
    SYMBOLS[first..]
        .iter()
        .take_while(move |symbol| symbol.name.starts_with(&prefix))
}

pub fn bitcode(unit: usize, pointer_bits: u32) -> &'static [u8] {
    let Unit { narrow, wide } = UNITS[unit];
    narrow.filter(|_| pointer_bits == 32).unwrap_or(wide)
}

//! The functions that the driver exports, which loaders and programs look up by name.

use crate::facts::assert_still_hold;
use crate::workspace::driver;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};

#[test]
fn exported_functions() {
    let bytes = std::fs::read(driver()).unwrap();
    let library = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    let names = library
        .dynamic_symbols()
        .filter(|symbol| symbol.is_definition())
        .map(|symbol| symbol.name().unwrap().into());
    assert_still_hold("symbols.txt", &names.collect());
}

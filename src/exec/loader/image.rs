//! Rewrites a kernel's object for the tools that read its symbols and its debug information.

use super::link::ObjectFile;
use crate::exec::pages::MAX_PAGE;
use object::elf::{FileHeader64, ProgramHeader64, SectionHeader64, Sym64};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SymbolIndex,
};
use softgen_abi::kernel::ENTRY_SYMBOL;
use std::mem::offset_of;

type FileHeader = FileHeader64<LittleEndian>;
type Section = SectionHeader64<LittleEndian>;
type Segment = ProgramHeader64<LittleEndian>;
type Symbol = Sym64<LittleEndian>;

const ET_DYN: u16 = 3;
const PT_LOAD: u32 = 1;
const READ_AND_EXECUTE: u32 = 5;

/// Returns the object with each section at the address that it has in code which is linked for
/// `address`. A debugger applies the relocations itself. The entry point is called `name`.
pub fn for_debugger(object: &ObjectFile, address: u64, name: &str) -> Option<Vec<u8>> {
    let mut image = Image::new(object, name)?;
    image.place_sections(address)?;
    Some(image.bytes)
}

/// Returns a shared library that holds the linked `code`, and the offset of that code in it.
pub fn for_profiler(object: &ObjectFile, code: &[u8], name: &str) -> Option<(Vec<u8>, u64)> {
    let mut image = Image::new(object, name)?;
    let segment = image.bytes.len().next_multiple_of(align_of::<u64>());
    let start = (segment + size_of::<Segment>()).next_multiple_of(MAX_PAGE);
    image.bytes.resize(start, 0);
    image.bytes.extend(code);
    // Each address is the same as the offset in the file.
    let (start, size) = (start as u64, code.len() as u64);
    let kind_and_flags = u64::from(READ_AND_EXECUTE) << 32 | u64::from(PT_LOAD);
    let fields = [
        kind_and_flags,
        start,
        start,
        start,
        size,
        size,
        MAX_PAGE as u64,
    ];
    image.put(segment, fields.map(u64::to_le_bytes).as_flattened())?;
    image.put(offset_of!(FileHeader, e_phoff), &segment.to_le_bytes())?;
    for (field, value) in [
        (offset_of!(FileHeader, e_type), ET_DYN),
        (
            offset_of!(FileHeader, e_phentsize),
            size_of::<Segment>() as u16,
        ),
        (offset_of!(FileHeader, e_phnum), 1),
    ] {
        image.put(field, &value.to_le_bytes())?;
    }
    image.place_sections(start)?;
    for &(section, offset) in &object.sections {
        image.set(section, offset_of!(Section, sh_offset), start + offset)?;
    }
    image.relocate(start)?;
    Some((image.bytes, start))
}

/// A copy of an object. Each method returns `None` if the object lacks what it changes.
struct Image<'a> {
    object: &'a ObjectFile<'a>,
    bytes: Vec<u8>,
}

impl<'a> Image<'a> {
    fn new(object: &'a ObjectFile<'a>, name: &str) -> Option<Self> {
        let mut bytes = object.file.data().to_vec();
        let strings = object.file.section_by_name(".strtab")?;
        let (old_names, start) = (strings.data().ok()?, bytes.len() as u64);
        bytes.extend([old_names, name.as_bytes(), b"\0"].concat());
        let size = bytes.len() as u64 - start;
        let mut image = Self { object, bytes };
        image.set(strings.index(), offset_of!(Section, sh_offset), start)?;
        image.set(strings.index(), offset_of!(Section, sh_size), size)?;
        let entry = image.symbol(object.file.symbol_by_name(ENTRY_SYMBOL)?.index())?;
        let name = (old_names.len() as u32).to_le_bytes();
        image.put(entry + offset_of!(Symbol, st_name), &name)?;
        Some(image)
    }

    fn place_sections(&mut self, address: u64) -> Option<()> {
        let mut sections = self.object.sections.iter();
        sections.try_for_each(|&(section, offset)| {
            self.set(section, offset_of!(Section, sh_addr), address + offset)
        })
    }

    /// Gives the symbols and the debug information their final addresses, for code at `address`.
    fn relocate(&mut self, address: u64) -> Option<()> {
        let ObjectFile { file, sections, .. } = self.object;
        let value_of = |index| {
            let symbol = file.symbol_by_index(index).ok()?;
            let loaded = sections
                .iter()
                .find(|it| Some(it.0) == symbol.section_index());
            Some(symbol.address() + loaded.map_or(0, |(_, offset)| address + offset))
        };
        for index in file.symbols().map(|symbol| symbol.index()) {
            let field = self.symbol(index)? + offset_of!(Symbol, st_value);
            self.put(field, &value_of(index)?.to_le_bytes())?;
        }
        for section in file.sections() {
            let name = section.name().ok()?;
            if name.starts_with(".rela") {
                // This clears the name and the type, so that nothing applies the section again.
                self.set(section.index(), offset_of!(Section, sh_name), 0)?;
            }
            // Debug information has only absolute relocations.
            for (offset, relocation) in section.relocations().filter(|_| name.starts_with(".debug"))
            {
                let RelocationTarget::Symbol(symbol) = relocation.target() else {
                    return None;
                };
                let value = value_of(symbol)?.wrapping_add_signed(relocation.addend());
                let field = (section.file_range()?.0 + offset) as usize;
                self.put(
                    field,
                    value
                        .to_le_bytes()
                        .get(..usize::from(relocation.size() / 8))?,
                )?;
            }
        }
        Some(())
    }

    /// Returns the position of a symbol's entry.
    fn symbol(&self, index: SymbolIndex) -> Option<usize> {
        let (table, _) = self.object.file.section_by_name(".symtab")?.file_range()?;
        Some(table as usize + index.0 * size_of::<Symbol>())
    }

    /// Changes a field of a section's header.
    fn set(&mut self, section: SectionIndex, field: usize, value: u64) -> Option<()> {
        let table = self.object.file.elf_header().e_shoff.get(LittleEndian) as usize;
        let header = table + section.0 * size_of::<Section>();
        self.put(header + field, &value.to_le_bytes())
    }

    fn put(&mut self, at: usize, bytes: &[u8]) -> Option<()> {
        let field = self.bytes.get_mut(at..at + bytes.len())?;
        field.copy_from_slice(bytes);
        Some(())
    }
}

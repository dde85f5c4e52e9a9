//! Links one relocatable ELF object for a given address.
//!
//! The linked code consists of the object's instructions and read-only data, followed by a stub for
//! each symbol that is undefined or is reached through the global offset table. All other sections,
//! such as debug information, are ignored along with their relocations.

use super::relocate::{self, STUB_ADDRESS_OFFSET, STUB_SIZE};
use crate::exec::error::{Error, Result};
use object::read::elf::ElfFile64;
use object::{
    Architecture, LittleEndian, Object as _, ObjectKind, ObjectSection, ObjectSymbol,
    RelocationFlags, RelocationTarget, SectionIndex, SectionKind, SymbolIndex, SymbolSection,
};
use softgen_abi::kernel::{Arch, ENTRY_SYMBOL};

/// This limit keeps every distance within the range of an AArch64 branch.
const MAX_SIZE: u64 = 128 << 20;
const MAX_ALIGN: u64 = 4096;

/// An object whose sections have been given their offsets in the linked code.
pub struct ObjectFile<'a> {
    pub(super) file: ElfFile64<'a, LittleEndian>,
    arch: Arch,
    /// The sections that are loaded, each with its offset.
    pub(super) sections: Vec<(SectionIndex, u64)>,
    /// The symbols that have a stub, in the order of the stubs.
    stubs: Vec<SymbolIndex>,
    /// The offset of the first stub.
    first_stub: u64,
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        bad_object(error)
    }
}

fn bad_object(cause: impl std::fmt::Display) -> Error {
    Error(format!("bad object file: {cause}"))
}

impl<'a> ObjectFile<'a> {
    pub fn parse(bytes: &'a [u8], arch: Arch) -> Result<Self> {
        let file = ElfFile64::<LittleEndian>::parse(bytes)?;
        let expected = match arch {
            Arch::X86_64 => Architecture::X86_64,
            Arch::Aarch64 => Architecture::Aarch64,
        };
        if file.architecture() != expected || file.kind() != ObjectKind::Relocatable {
            return Err(bad_object(format_args!(
                "it is not a relocatable object for {arch:?}"
            )));
        }

        let mut sections = Vec::new();
        let mut stubs = Vec::new();
        let mut end = 0u64;
        for section in file.sections() {
            let name = section.name()?;
            match section.kind() {
                // Only a debugger unwinds through a kernel, but it needs this table to have an address.
                _ if name == ".eh_frame" => {}
                SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => {}
                SectionKind::Data if name.starts_with(".data.rel.ro") => {}
                // `link` refuses an object whose loaded sections refer to any other section.
                _ => continue,
            }
            let align = section.align().max(1);
            let start = end.next_multiple_of(align.min(MAX_ALIGN));
            end = start + section.data()?.len() as u64;
            if align > MAX_ALIGN || end > MAX_SIZE {
                return Err(bad_object(format_args!(
                    "section {name} is too large or too aligned"
                )));
            }
            sections.push((section.index(), start));

            for (_, relocation) in section.relocations() {
                let (kind, symbol) = kind_and_symbol(&relocation)?;
                let undefined = file.symbol_by_index(symbol)?.is_undefined();
                if (undefined || relocate::uses_got(arch, kind)) && !stubs.contains(&symbol) {
                    stubs.push(symbol);
                }
            }
        }
        let first_stub = end.next_multiple_of(STUB_SIZE);
        Ok(Self {
            file,
            arch,
            sections,
            stubs,
            first_stub,
        })
    }

    /// Returns the size of the linked code, in bytes.
    pub fn size(&self) -> usize {
        self.first_stub as usize + self.stubs.len() * STUB_SIZE as usize
    }

    /// Returns the code as it must be to run at `address`, a multiple of 4096, and the offset of its
    /// entry point. `resolve` gives the address of each undefined symbol.
    pub fn link(
        &self,
        address: u64,
        mut resolve: impl FnMut(&str) -> Option<u64>,
    ) -> Result<(Vec<u8>, u64)> {
        let mut code = vec![0; self.size()];
        for (number, &index) in self.stubs.iter().enumerate() {
            let symbol = self.file.symbol_by_index(index)?;
            let target = if symbol.is_undefined() {
                let name = symbol.name()?;
                resolve(name)
                    .ok_or_else(|| bad_object(format_args!("undefined symbol `{name}`")))?
            } else {
                address.wrapping_add(self.offset_of(&symbol)?)
            };
            let start = self.stub_offset(number) as usize;
            code[start..][..STUB_SIZE as usize].copy_from_slice(&relocate::stub(self.arch, target));
        }

        for &(index, start) in &self.sections {
            let section = self.file.section_by_index(index)?;
            let data = section.data()?;
            let contents = &mut code[start as usize..][..data.len()];
            contents.copy_from_slice(data);
            for (offset, relocation) in section.relocations() {
                let (kind, symbol) = kind_and_symbol(&relocation)?;
                let target = self.target(kind, symbol, address)?;
                let target = target.wrapping_add_signed(relocation.addend());
                let field = contents.get_mut(offset as usize..).unwrap_or_default();
                let field_address = (address + start).wrapping_add(offset);
                relocate::apply(self.arch, kind, field, field_address, target).map_err(
                    |cause| {
                        bad_object(format_args!(
                            "relocation of type {kind} at {offset:#x} {cause}"
                        ))
                    },
                )?;
            }
        }

        let entry = self.file.symbol_by_name(ENTRY_SYMBOL);
        let entry = entry.ok_or_else(|| bad_object(format_args!("it lacks `{ENTRY_SYMBOL}`")))?;
        Ok((code, self.offset_of(&entry)?))
    }

    /// Returns the address that a relocation of this kind means by the symbol `index`: that of the
    /// symbol itself, of its stub, or of the address in its stub.
    fn target(&self, kind: u32, index: SymbolIndex, address: u64) -> Result<u64> {
        let symbol = self.file.symbol_by_index(index)?;
        let stub = self.stubs.iter().position(|&stub| stub == index);
        let offset = match stub.map(|number| self.stub_offset(number)) {
            Some(stub) if relocate::uses_got(self.arch, kind) => stub + STUB_ADDRESS_OFFSET,
            Some(stub) if symbol.is_undefined() => stub,
            _ => self.offset_of(&symbol)?,
        };
        Ok(address + offset)
    }

    fn stub_offset(&self, number: usize) -> u64 {
        self.first_stub + number as u64 * STUB_SIZE
    }

    /// Returns the offset of a defined symbol in the linked code.
    fn offset_of(&self, symbol: &impl ObjectSymbol<'a>) -> Result<u64> {
        let mut sections = self.sections.iter();
        let section =
            sections.find(|(index, _)| symbol.section() == SymbolSection::Section(*index));
        section
            .and_then(|(_, start)| start.checked_add(symbol.address()))
            .filter(|&offset| offset <= self.first_stub)
            .ok_or_else(|| {
                let name = symbol.name().unwrap_or_default();
                bad_object(format_args!(
                    "symbol `{name}` is not in code or read-only data"
                ))
            })
    }
}

fn kind_and_symbol(relocation: &object::Relocation) -> Result<(u32, SymbolIndex)> {
    match (relocation.flags(), relocation.target()) {
        (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) => {
            Ok((r_type.0, symbol))
        }
        _ => Err(bad_object("a relocation names no symbol")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use object::write::{self, Relocation, StandardSection, Symbol};
    use object::{BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope, elf};

    /// Says which relocations an object has between its code and a `.debug_line` section.
    #[derive(PartialEq)]
    enum DebugLines {
        Absent,
        ReferToCode,
        AreReferredToByCode,
    }

    fn object_with(arch: Arch, debug_lines: DebugLines) -> Vec<u8> {
        // DWARF uses the 32-bit relocations, which the loader cannot apply.
        let (architecture, absolute_64, absolute_32) = match arch {
            Arch::X86_64 => (Architecture::X86_64, elf::R_X86_64_64, elf::R_X86_64_32),
            Arch::Aarch64 => (
                Architecture::Aarch64,
                elf::R_AARCH64_ABS64,
                elf::R_AARCH64_ABS32,
            ),
        };
        let relocation = |offset, symbol, r_type| Relocation {
            offset,
            symbol,
            addend: 0,
            flags: RelocationFlags::Elf { r_type },
        };
        let mut object = write::Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
        let text = object.section_id(StandardSection::Text);
        object.append_section_data(text, &[7; 32], 16);
        let entry = object.add_symbol(Symbol {
            name: ENTRY_SYMBOL.into(),
            value: 16,
            size: 16,
            kind: SymbolKind::Text,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: write::SymbolSection::Section(text),
            flags: SymbolFlags::None,
        });
        if debug_lines != DebugLines::Absent {
            let [lines, strings] = [
                (".debug_line", SectionKind::Debug),
                (".debug_line_str", SectionKind::DebugString),
            ]
            .map(|(name, kind)| {
                let section = object.add_section(Vec::new(), name.into(), kind);
                object.append_section_data(section, &[0; 16], 1);
                section
            });
            let strings = object.section_symbol(strings);
            object
                .add_relocation(lines, relocation(0, entry, absolute_64))
                .unwrap();
            object
                .add_relocation(lines, relocation(8, strings, absolute_32))
                .unwrap();
            if debug_lines == DebugLines::AreReferredToByCode {
                object
                    .add_relocation(text, relocation(0, strings, absolute_64))
                    .unwrap();
            }
        }
        object.write().unwrap()
    }

    fn link(arch: Arch, debug_lines: DebugLines) -> Result<(Vec<u8>, u64)> {
        ObjectFile::parse(&object_with(arch, debug_lines), arch)?.link(1 << 40, |_| None)
    }

    #[test]
    fn debug_sections_and_their_relocations_are_ignored() {
        for arch in [Arch::X86_64, Arch::Aarch64] {
            for debug_lines in [DebugLines::Absent, DebugLines::ReferToCode] {
                assert_eq!(link(arch, debug_lines).unwrap(), (vec![7; 32], 16));
            }
        }
    }

    #[test]
    fn code_must_not_refer_to_a_section_that_is_not_loaded() {
        for arch in [Arch::X86_64, Arch::Aarch64] {
            let Error(message) = link(arch, DebugLines::AreReferredToByCode).unwrap_err();
            assert!(
                message.ends_with("is not in code or read-only data"),
                "{message}"
            );
        }
    }
}

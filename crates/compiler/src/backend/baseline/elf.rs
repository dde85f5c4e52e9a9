//! Wraps generated code in an ELF object, with the tables that debuggers and profilers read.

use super::dwarf::{self, Placed};
use crate::assembly::LineTable;
use gimli::write::{EndianVec, RelocateWriter, Relocation, RelocationTarget, Sections};
use gimli::{LittleEndian, SectionId};
use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationEncoding, RelocationFlags, RelocationKind,
    SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};
use softgen_abi::kernel::ENTRY_SYMBOL;

/// A section of DWARF, whose only symbol is the start of the code.
#[derive(Clone)]
struct Table {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Table {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// `text` starts with the entry point, and holds `functions`.
pub fn object(text: Vec<u8>, functions: &[Placed], lines: &LineTable) -> Option<Vec<u8>> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let text_section = object.section_id(StandardSection::Text);
    let size = text.len() as u64;
    object.set_section_data(text_section, text, 64);
    object.add_symbol(Symbol {
        name: ENTRY_SYMBOL.into(),
        value: 0,
        size,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(text_section),
        flags: SymbolFlags::None,
    });

    let mut tables = Sections::new(Table {
        bytes: EndianVec::new(LittleEndian),
        relocations: Vec::new(),
    });
    dwarf::write(&mut tables, functions, lines).ok()?;
    let mut added = Vec::new();
    let add = |id: SectionId, table: &Table| {
        if !table.bytes.slice().is_empty() {
            let (kind, align) = match id {
                SectionId::EhFrame => (SectionKind::ReadOnlyData, 8),
                _ => (SectionKind::Debug, 1),
            };
            let section = object.add_section(Vec::new(), id.name().into(), kind);
            object.append_section_data(section, table.bytes.slice(), align);
            added.push((id, section, table.relocations.clone()));
        }
        Ok::<_, ()>(())
    };
    tables.for_each(add).ok()?;
    for (_, section, relocations) in &added {
        for relocation in relocations {
            let target = match relocation.target {
                RelocationTarget::Symbol(_) => text_section,
                RelocationTarget::Section(id) => added.iter().find(|it| it.0 == id)?.1,
            };
            let relocation = object::write::Relocation {
                offset: relocation.offset as u64,
                symbol: object.section_symbol(target),
                addend: relocation.addend,
                flags: RelocationFlags::Generic {
                    kind: match relocation.eh_pe {
                        Some(_) => RelocationKind::Relative,
                        None => RelocationKind::Absolute,
                    },
                    encoding: RelocationEncoding::Generic,
                    size: 8 * relocation.size,
                },
            };
            object.add_relocation(*section, relocation).ok()?;
        }
    }
    object.write().ok()
}

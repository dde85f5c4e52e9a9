//! Links one relocatable ELF object into a block of code.
//!
//! The block holds the object's code and read-only data, then a [`Slot`] for each symbol that is
//! undefined or is reached through a global offset table. Kernels have no writable data, so the
//! whole block is first only writable and then only executable.

mod helpers;
mod relocate;

use super::mapping::Mapping;
use super::{Error, Result};
use object::read::elf::ElfFile64;
use object::{
    Architecture, LittleEndian, Object as _, ObjectKind, ObjectSection, ObjectSymbol,
    RelocationFlags, RelocationTarget, SectionIndex, SectionKind, SymbolIndex, SymbolSection,
};
use relocate::{SLOT_SIZE, Slot};
use softgen_abi::frame::Entry;
use softgen_abi::kernel::{Arch, ENTRY_SYMBOL};

/// Keeps every distance within the reach of an AArch64 branch.
const MAX_SIZE: u64 = 128 << 20;
const MAX_ALIGN: u64 = 4096;

/// An object whose sections have been given their offsets in the block.
pub struct Object<'a> {
    file: ElfFile64<'a, LittleEndian>,
    arch: Arch,
    sections: Vec<(SectionIndex, u64)>,
    slots: Vec<SymbolIndex>,
    first_slot: u64,
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        bad(error)
    }
}

fn bad(cause: impl std::fmt::Display) -> Error {
    Error(format!("bad object file: {cause}"))
}

impl<'a> Object<'a> {
    pub fn parse(bytes: &'a [u8], arch: Arch) -> Result<Self> {
        let file = ElfFile64::<LittleEndian>::parse(bytes)?;
        let expected = match arch {
            Arch::X86_64 => Architecture::X86_64,
            Arch::Aarch64 => Architecture::Aarch64,
        };
        if file.architecture() != expected || file.kind() != ObjectKind::Relocatable {
            return Err(bad(format_args!(
                "it is not a relocatable object for {arch:?}"
            )));
        }

        let (mut sections, mut slots, mut end) = (Vec::new(), Vec::new(), 0u64);
        for section in file.sections() {
            let name = section.name()?;
            match section.kind() {
                _ if name == ".eh_frame" => continue,
                SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => {}
                SectionKind::Data if name.starts_with(".data.rel.ro") => {}
                // A reference to any other section is refused when it is relocated.
                _ => continue,
            }
            let align = section.align().max(1);
            let start = end.next_multiple_of(align.min(MAX_ALIGN));
            end = start + section.data()?.len() as u64;
            if align > MAX_ALIGN || end > MAX_SIZE {
                return Err(bad(format_args!(
                    "section {name} is too large or too aligned"
                )));
            }
            sections.push((section.index(), start));

            for (_, relocation) in section.relocations() {
                let (kind, symbol) = kind_and_symbol(&relocation)?;
                let undefined = file.symbol_by_index(symbol)?.is_undefined();
                if (undefined || relocate::uses_table(arch, kind)) && !slots.contains(&symbol) {
                    slots.push(symbol);
                }
            }
        }
        let first_slot = end.next_multiple_of(SLOT_SIZE);
        Ok(Self {
            file,
            arch,
            sections,
            slots,
            first_slot,
        })
    }

    /// Bytes in the block.
    pub fn size(&self) -> usize {
        self.first_slot as usize + self.slots.len() * SLOT_SIZE as usize
    }

    /// Gives the block as it must be to run at `address`, a multiple of 4096, with the offset of
    /// its entry point. `resolve` gives the address of each undefined symbol.
    pub fn link(
        &self,
        address: u64,
        mut resolve: impl FnMut(&str) -> Option<u64>,
    ) -> Result<(Vec<u8>, u64)> {
        let mut block = vec![0; self.size()];
        for (number, &index) in self.slots.iter().enumerate() {
            let symbol = self.file.symbol_by_index(index)?;
            let target = if symbol.is_undefined() {
                let name = symbol.name()?;
                resolve(name).ok_or_else(|| bad(format_args!("undefined symbol `{name}`")))?
            } else {
                address.wrapping_add(self.offset_of(&symbol)?)
            };
            let start = self.slot_offset(number) as usize;
            block[start..][..SLOT_SIZE as usize].copy_from_slice(&Slot::bytes(self.arch, target));
        }

        for &(index, start) in &self.sections {
            let section = self.file.section_by_index(index)?;
            let data = section.data()?;
            let contents = &mut block[start as usize..][..data.len()];
            contents.copy_from_slice(data);
            for (offset, relocation) in section.relocations() {
                let (kind, symbol) = kind_and_symbol(&relocation)?;
                let target = self.target(kind, symbol, address)?;
                let target = target.wrapping_add_signed(relocation.addend());
                let field = contents.get_mut(offset as usize..).unwrap_or_default();
                let place = (address + start).wrapping_add(offset);
                relocate::apply(self.arch, kind, field, place, target).map_err(|cause| {
                    bad(format_args!(
                        "relocation of type {kind} at {offset:#x} {cause}"
                    ))
                })?;
            }
        }

        let entry = self.file.symbol_by_name(ENTRY_SYMBOL);
        let entry = entry.ok_or_else(|| bad(format_args!("it lacks `{ENTRY_SYMBOL}`")))?;
        Ok((block, self.offset_of(&entry)?))
    }

    /// The address that a relocation of this kind means by `index`.
    fn target(&self, kind: u32, index: SymbolIndex, address: u64) -> Result<u64> {
        let symbol = self.file.symbol_by_index(index)?;
        let slot = self.slots.iter().position(|&slot| slot == index);
        let offset = match slot.map(|number| self.slot_offset(number)) {
            Some(slot) if relocate::uses_table(self.arch, kind) => slot + Slot::ADDRESS,
            Some(slot) if symbol.is_undefined() => slot,
            _ => self.offset_of(&symbol)?,
        };
        Ok(address + offset)
    }

    fn slot_offset(&self, number: usize) -> u64 {
        self.first_slot + number as u64 * SLOT_SIZE
    }

    fn offset_of(&self, symbol: &impl ObjectSymbol<'a>) -> Result<u64> {
        let mut sections = self.sections.iter();
        let section =
            sections.find(|(index, _)| symbol.section() == SymbolSection::Section(*index));
        section
            .and_then(|(_, start)| start.checked_add(symbol.address()))
            .filter(|&offset| offset <= self.first_slot)
            .ok_or_else(|| {
                let name = symbol.name().unwrap_or_default();
                bad(format_args!(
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
        _ => Err(bad("a relocation names no symbol")),
    }
}

/// An object that is ready to run in this process.
pub struct LoadedObject {
    pages: Mapping,
    entry: Entry,
}

impl LoadedObject {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let object = Object::parse(bytes, super::host::target().arch)?;
        let pages = Mapping::new(object.size(), "a kernel's code")?;
        let (block, entry) = object.link(pages.start() as u64, helpers::address)?;
        // SAFETY: the pages are writable and have the size of the block.
        unsafe { pages.start().copy_from(block.as_ptr(), block.len()) };
        #[cfg(target_arch = "aarch64")]
        {
            unsafe extern "C" {
                fn __clear_cache(start: *mut u8, end: *mut u8);
            }
            // SAFETY: the range is mapped.
            unsafe { __clear_cache(pages.start(), pages.start().add(block.len())) };
        }
        pages.seal()?;
        let entry = pages.start().wrapping_add(entry as usize);
        // SAFETY: the compiler gives the entry symbol this type, and calling it is itself unsafe.
        let entry = unsafe { std::mem::transmute::<*mut u8, Entry>(entry) };
        Ok(Self { pages, entry })
    }

    /// Valid while `self` lives.
    pub fn entry(&self) -> Entry {
        self.entry
    }

    /// Start and size of the code.
    pub fn extent(&self) -> (usize, usize) {
        (self.pages.start() as usize, self.pages.len())
    }
}

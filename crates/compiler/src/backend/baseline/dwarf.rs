//! Describes generated code in DWARF: its lines, its inlined calls, and how to find a function's caller.

use crate::assembly::{LineTable, Metadata};
use gimli::write::{
    Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, DwarfUnit, FileId,
    FrameDescriptionEntry, FrameTable, LineProgram, LineString, Range, RangeList, Result, Sections,
    UnitEntryId, Writer,
};
use gimli::{Encoding, Format, X86_64};
use rustc_hash::FxHashMap;

const ENCODING: Encoding = Encoding {
    format: Format::Dwarf32,
    version: 4,
    address_size: 8,
};

/// Where a function's code lies, and where it comes from. It starts by setting up a frame pointer.
pub struct Placed {
    pub start: u64,
    /// The position at which `rbp` has been pushed, and that at which it has been set.
    pub prologue: [u64; 2],
    pub end: u64,
    /// The function of the source that it stands for.
    pub source: Option<Metadata>,
    /// Each position at which the source location changes.
    pub locations: Vec<(u64, Metadata)>,
}

pub fn write(
    sections: &mut Sections<impl Writer>,
    functions: &[Placed],
    lines: &LineTable,
) -> Result<()> {
    frame_table(functions).write_eh_frame(&mut sections.eh_frame)?;
    let mut described = functions
        .iter()
        .filter_map(|it| Some((it, it.source?)))
        .peekable();
    let (Some(&(_, first)), Some(last)) = (described.peek(), functions.last()) else {
        return Ok(());
    };
    let mut unit = Unit::new(lines, lines.declaration(first).file, last.end);
    described.for_each(|(function, source)| unit.add_function(function, source));
    unit.dwarf.write(sections)
}

fn address(position: u64) -> Address {
    let addend = position as i64;
    Address::Symbol { symbol: 0, addend }
}

fn frame_table(functions: &[Placed]) -> FrameTable {
    use CallFrameInstruction::{Cfa, CfaOffset, CfaRegister, Offset};
    let encoding = Encoding {
        version: 1,
        ..ENCODING
    };
    let mut common = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    common.add_instruction(Cfa(X86_64::RSP, 8));
    common.add_instruction(Offset(X86_64::RA, -8));
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for &Placed {
        start,
        prologue,
        end,
        ..
    } in functions
    {
        let [pushed, set] = prologue.map(|position| (position - start) as u32);
        let mut entry = FrameDescriptionEntry::new(address(start), (end - start) as u32);
        entry.add_instruction(pushed, CfaOffset(16));
        entry.add_instruction(pushed, Offset(X86_64::RBP, -16));
        entry.add_instruction(set, CfaRegister(X86_64::RBP));
        table.add_fde(common, entry);
    }
    table
}

/// DWARF's names can neither be empty nor hold a NUL, but the user's can.
fn name(text: &str) -> Vec<u8> {
    let text = if text.is_empty() { "?" } else { text };
    text.replace('\0', "?").into()
}

struct Unit<'a> {
    dwarf: DwarfUnit,
    lines: &'a LineTable,
    files: FxHashMap<&'a str, FileId>,
    /// The inlined calls of the current function, each after the one that it lies in.
    calls: Vec<InlinedCall>,
    /// The place in `calls` of each callee at each location of a call.
    call_numbers: FxHashMap<(Metadata, Metadata), usize>,
}

struct InlinedCall {
    entry: UnitEntryId,
    caller: Option<usize>,
    ranges: Vec<(u64, u64)>,
}

impl<'a> Unit<'a> {
    fn new(lines: &'a LineTable, file: &str, size: u64) -> Self {
        let mut dwarf = DwarfUnit::new(ENCODING);
        let [folder, main] = [Vec::new(), name(file)].map(LineString::String);
        dwarf.unit.line_program =
            LineProgram::new(ENCODING, Default::default(), folder, None, main, None);
        let root = dwarf.unit.get_mut(dwarf.unit.root());
        root.set(gimli::DW_AT_name, AttributeValue::String(name(file)));
        root.set(
            gimli::DW_AT_language,
            AttributeValue::Language(gimli::DW_LANG_OpenCL),
        );
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(address(0)));
        root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size));
        Self {
            dwarf,
            lines,
            files: FxHashMap::default(),
            calls: Vec::new(),
            call_numbers: FxHashMap::default(),
        }
    }

    fn file(&mut self, file: &'a str) -> FileId {
        let program = &mut self.dwarf.unit.line_program;
        let add = || {
            program.add_file(
                LineString::String(name(file)),
                program.default_directory(),
                None,
            )
        };
        *self.files.entry(file).or_insert_with(add)
    }

    fn add_function(&mut self, placed: &Placed, source: Metadata) {
        let Placed {
            start,
            end,
            ref locations,
            ..
        } = *placed;
        let declaration = self.lines.declaration(source);
        let unit = &mut self.dwarf.unit;
        let function = unit.add(unit.root(), gimli::DW_TAG_subprogram);
        let entry = unit.get_mut(function);
        entry.set(
            gimli::DW_AT_name,
            AttributeValue::String(name(declaration.name)),
        );
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(address(start)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(end - start));

        unit.line_program.begin_sequence(Some(address(start)));
        self.add_row(0, declaration.file, declaration.line, 0);
        let ends = locations.iter().skip(1).map(|&(next, _)| next).chain([end]);
        for (&(from, location), to) in locations.iter().zip(ends) {
            let place = self.lines.place(location);
            self.add_row(from - start, place.file, place.line, place.column);
            let mut call = self.call_around(function, location);
            while let Some(InlinedCall { caller, ranges, .. }) = call.map(|it| &mut self.calls[it])
            {
                match ranges.last_mut() {
                    Some((_, last)) if *last == from => *last = to,
                    _ => ranges.push((from, to)),
                }
                call = *caller;
            }
        }
        let unit = &mut self.dwarf.unit;
        unit.line_program.end_sequence(end - start);
        self.call_numbers.clear();
        for InlinedCall { entry, ranges, .. } in self.calls.drain(..) {
            let ranges = ranges
                .into_iter()
                .map(|(begin, end)| Range::OffsetPair { begin, end });
            let ranges = unit.ranges.add(RangeList(ranges.collect()));
            unit.get_mut(entry)
                .set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
    }

    fn add_row(&mut self, offset: u64, file: &'a str, line: u32, column: u16) {
        let file = self.file(file);
        let program = &mut self.dwarf.unit.line_program;
        let row = program.row();
        (row.address_offset, row.file) = (offset, file);
        (row.line, row.column) = (line.into(), column.into());
        program.generate_row();
    }

    /// Returns the place in `calls` of the inlined call that `location` lies in, if there is one.
    fn call_around(&mut self, function: UnitEntryId, location: Metadata) -> Option<usize> {
        let place = self.lines.place(location);
        let site = place.inlined_at?;
        if let Some(&known) = self.call_numbers.get(&(place.function, site)) {
            return Some(known);
        }
        let caller = self.call_around(function, site);
        let (callee, call) = (
            self.lines.declaration(place.function),
            self.lines.place(site),
        );
        let file = self.file(call.file);
        let parent = caller.map_or(function, |caller| self.calls[caller].entry);
        let entry = self
            .dwarf
            .unit
            .add(parent, gimli::DW_TAG_inlined_subroutine);
        let fields = self.dwarf.unit.get_mut(entry);
        fields.set(gimli::DW_AT_name, AttributeValue::String(name(callee.name)));
        fields.set(
            gimli::DW_AT_call_file,
            AttributeValue::FileIndex(Some(file)),
        );
        fields.set(
            gimli::DW_AT_call_line,
            AttributeValue::Udata(call.line.into()),
        );
        let (number, ranges) = (self.calls.len(), Vec::new());
        self.calls.push(InlinedCall {
            entry,
            caller,
            ranges,
        });
        self.call_numbers.insert((place.function, site), number);
        Some(number)
    }
}

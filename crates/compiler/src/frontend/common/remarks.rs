//! Keeps a program's remarks in its module, so that they follow it through linking and binaries.
//!
//! Each is a node of five strings: its kind, its message, and its line's file, number and text.

use super::references::{reachable, references};
use crate::llvm::{Module, Value};
use crate::location::Location;
use softgen_abi::program::SourceLine;
use softgen_abi::wire::{Remark, RemarkKind};
use std::collections::HashSet;

const LIST: &str = "softgen.remarks";

/// Program binaries hold these names.
const KINDS: [(RemarkKind, &str); 3] = [
    (RemarkKind::Refused, "refused"),
    (RemarkKind::NonStandard, "non-standard"),
    (RemarkKind::DeadCall, "dead-call"),
];

/// Makes a remark whose line has no text yet.
pub fn new(kind: RemarkKind, message: String, location: Option<Location>) -> Remark {
    let line = location.map(|location| SourceLine {
        file: location.file,
        number: location.line,
        text: String::new(),
    });
    Remark {
        kind,
        message,
        line,
    }
}

/// Adds those of `remarks` that the module does not have.
pub fn add(module: &mut Module, remarks: impl IntoIterator<Item = Remark>) {
    let known = read(module);
    for remark in remarks.into_iter().filter(|it| !known.contains(it)) {
        let kind = KINDS.iter().find(|(kind, _)| *kind == remark.kind);
        let (_, kind) = kind.expect("every kind has a name");
        let line = remark.line.unwrap_or_default();
        let number = line.number.to_string();
        let items = [*kind, &remark.message, &line.file, &number, &line.text];
        module.add_named_strings(LIST, &items);
    }
}

/// Returns the module's remarks, without any of a kind that only a later release knows.
pub fn read(module: &Module) -> Vec<Remark> {
    let nodes = module.named_metadata(LIST).into_iter();
    let remarks = nodes.filter_map(|node| {
        let mut items = (0..node.operand_count()).map(|at| node.optional_operand(at)?.as_str());
        let mut next = || items.next().flatten();
        let name = next()?;
        let &(kind, _) = KINDS.iter().find(|(_, known)| *known == name)?;
        let message = next()?.into();
        let line = SourceLine {
            file: next()?.into(),
            number: next()?.parse().ok()?,
            text: next()?.into(),
        };
        Some(Remark {
            kind,
            message,
            line: (line.number != 0).then_some(line),
        })
    });
    remarks.collect()
}

/// Returns the functions that a kernel can reach. A module with no kernel is there to be linked, so
/// any of its functions may be needed.
pub fn needed_functions(module: &Module) -> HashSet<Value<'_>> {
    let kernels: Vec<_> = module
        .defined_functions()
        .filter(|f| f.is_kernel())
        .collect();
    if kernels.is_empty() {
        return module.functions().collect();
    }
    reachable(kernels, references).into_iter().collect()
}

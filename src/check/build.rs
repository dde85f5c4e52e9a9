//! Reports where the real driver disagrees with softgen or with the specification about a program.

use super::checker::Checker;
use crate::device::Device;
use softgen_abi::record::{Finding, FindingKind, Location};
use softgen_abi::wire::{Remark, RemarkKind};

impl Checker {
    /// Reports the remarks about a program that has been built, compiled or linked for `device`.
    pub fn program_built(&self, device: &Device, remarks: impl IntoIterator<Item = Remark>) {
        let driver = device.driver.rules.language.name;
        let applies = |remark: &Remark| remark.kind != RemarkKind::Refused || device.is_intels();
        for remark in remarks.into_iter().filter(applies) {
            Self::report_call(|| finding(driver, remark));
        }
    }
}

fn finding(driver: &str, remark: Remark) -> Finding {
    let cause = remark.message;
    let (kind, message) = match remark.kind {
        RemarkKind::Refused => (
            FindingKind::Refused,
            format!("{driver} refuses this program: {cause}"),
        ),
        RemarkKind::NonStandard | RemarkKind::DeadCall => (
            FindingKind::NonStandard,
            format!("{cause}; {driver} accepts this, but other drivers need not"),
        ),
    };
    let location = remark.line.map(|line| {
        let text = Some(line.text).filter(|text| !text.is_empty());
        Location::new(&line.file, line.number, text)
    });
    Finding {
        location,
        ..Finding::new(kind, message)
    }
}

//! Lists the sites of a kernel's probes, each with its line and the calls that lead to it.

use super::source_lines::SourceLines;
use crate::llvm::DebugLocation;
use softgen_abi::check::{ProbeEvent, ProbeSite};
use softgen_abi::record::Location;
use std::collections::HashMap;

#[derive(Default)]
pub struct Sites {
    all: Vec<ProbeSite>,
    /// The numbers of the sites that stand for inlined calls, which many probes share.
    inlined_calls: HashMap<ProbeSite, u32>,
    lines: SourceLines,
}

impl Sites {
    /// Adds a site, and returns its number.
    pub fn add(&mut self, event: ProbeEvent, location: Option<DebugLocation>) -> u32 {
        let calls: Vec<_> = std::iter::successors(location.and_then(|at| at.inlined_at()), |at| {
            at.inlined_at()
        })
        .collect();
        let caller = calls.into_iter().rev().fold(None, |caller, call| {
            let site = self.describe(ProbeEvent::Call, Some(call), caller);
            let number = self.inlined_calls.entry(site).or_insert_with_key(|site| {
                self.all.push(site.clone());
                self.all.len() as u32 - 1
            });
            Some(*number)
        });
        let site = self.describe(event, location, caller);
        self.all.push(site);
        self.all.len() as u32 - 1
    }

    /// Removes all sites, and returns them.
    pub fn take(&mut self) -> Vec<ProbeSite> {
        self.inlined_calls.clear();
        std::mem::take(&mut self.all)
    }

    fn describe(
        &mut self,
        event: ProbeEvent,
        location: Option<DebugLocation>,
        caller: Option<u32>,
    ) -> ProbeSite {
        let function = location.and_then(DebugLocation::function);
        let Location { file, line, source } = match location.filter(|at| at.line() != 0) {
            Some(at) => Location::new(&self.lines.file_at(at), at.line(), self.lines.text_at(at)),
            None => Location::new("", 0, None),
        };
        ProbeSite {
            event,
            file,
            line,
            source,
            function: function.map(|function| function.name().into()),
            caller,
        }
    }
}

//! Follows the calls of work-items, so that a finding can give the chain that led to it.

use softgen_abi::check::ProbeSite;
use softgen_abi::file;
use softgen_abi::record::{Frame, Location};

/// The most frames in a chain. A deep recursion loses those in the middle.
const MAX_FRAMES: usize = 32;

/// For each work-item of a work-group, the sites of the calls that it is in. Inlined calls are not
/// among them.
#[derive(Default)]
pub struct CallStacks(Vec<Vec<u32>>);

impl CallStacks {
    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(Vec::clear);
    }

    pub fn enter(&mut self, item: usize, site: usize) {
        if self.0.len() <= item {
            self.0.resize_with(item + 1, Vec::new);
        }
        self.0[item].push(site as u32);
    }

    pub fn leave(&mut self, item: usize) {
        self.0.get_mut(item).and_then(Vec::pop);
    }

    pub fn of(&self, item: usize) -> &[u32] {
        self.0.get(item).map_or(&[], Vec::as_slice)
    }

    /// Returns the few latest calls of a work-item.
    pub fn innermost(&self, item: usize) -> &[u32] {
        self.of(item).rchunks(4).next().unwrap_or_default()
    }
}

/// Returns the frames from `site` outwards, for a work-item that is in the calls of `stack`.
pub fn chain(sites: &[ProbeSite], site: usize, stack: &[u32]) -> Vec<Frame> {
    let with_inlined_calls = |site: usize| {
        std::iter::successors(Some(&sites[site]), |site| {
            Some(&sites[site.caller? as usize])
        })
    };
    let callers = stack.iter().rev().map(|&site| site as usize);
    let all = std::iter::once(site).chain(callers);
    let mut chain: Vec<_> = all.flat_map(with_inlined_calls).collect();
    if chain.len() > MAX_FRAMES {
        chain.drain(MAX_FRAMES / 2..chain.len() - MAX_FRAMES / 2);
    }
    chain.into_iter().map(frame).collect()
}

fn frame(site: &ProbeSite) -> Frame {
    // A program binary need not hold its source, but the header that it names may still be there.
    let from_file = || file::line(site.file.as_ref(), site.line);
    let source = site.source.clone().or_else(from_file);
    Frame {
        function: site.function.clone(),
        location: Some(Location::new(&site.file, site.line, source)),
        ..Frame::default()
    }
}

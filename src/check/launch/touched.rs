//! Notes which bytes a launch reads and writes, so that it can be compared with other commands.

use super::calls::chain;
use crate::check::facts::Use;
use crate::check::host_launch::{Place, Touch};
use crate::exec::Job;
use softgen_abi::check::ProbedAccess;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The bytes of a line, which has one bit for each.
const LINE: usize = u64::BITS as usize;
const LINES_PER_CHUNK: usize = 256;

#[derive(Clone, Copy, Default)]
struct Line {
    bytes: u64,
    /// The first site that touched the line.
    site: u32,
}

/// A surface, a use, and the number of a chunk in the host's address space.
type ChunkKey = (u32, Use, usize);

/// The bytes that the work-items of one thread have touched.
#[derive(Default)]
pub struct Touched {
    chunks: Vec<Box<[Line; LINES_PER_CHUNK]>>,
    index: BTreeMap<ChunkKey, usize>,
    /// For each site, the chunk that it touched last.
    recent: Vec<Option<(ChunkKey, usize)>>,
}

impl Touched {
    /// Notes a valid access of `bytes`, which are addresses of the host.
    pub fn note(&mut self, surface: u32, bytes: Range<usize>, access: ProbedAccess, site: usize) {
        let usage = match (access.atomic, access.writes) {
            (true, true) => Use::AtomicWrite,
            (true, false) => Use::AtomicRead,
            (false, true) => Use::Write,
            (false, false) => Use::Read,
        };
        let mut start = bytes.start;
        while start < bytes.end {
            let count = (bytes.end - start).min(LINE - start % LINE);
            let chunk = self.chunk((surface, usage, start / LINE / LINES_PER_CHUNK), site);
            let line = &mut self.chunks[chunk][start / LINE % LINES_PER_CHUNK];
            if line.bytes == 0 {
                line.site = site as u32;
            }
            line.bytes |= u64::MAX >> (LINE - count) << (start % LINE);
            start += count;
        }
    }

    fn chunk(&mut self, key: ChunkKey, site: usize) -> usize {
        if self.recent.len() <= site {
            self.recent.resize(site + 1, None);
        }
        if let Some((recent, chunk)) = self.recent[site]
            && recent == key
        {
            return chunk;
        }
        let chunk = *self.index.entry(key).or_insert_with(|| {
            let empty = Box::new([Line::default(); LINES_PER_CHUNK]);
            self.chunks.push(empty);
            self.chunks.len() - 1
        });
        self.recent[site] = Some((key, chunk));
        chunk
    }

    /// Returns the runs of touched bytes. `describe` gives the words for a surface.
    pub fn runs(&self, job: &Job, describe: impl Fn(u32) -> String) -> Vec<Touch> {
        let mut places = BTreeMap::new();
        let mut runs: Vec<Touch> = Vec::new();
        for (&(surface, usage, number), &chunk) in &self.index {
            let lines = (number * LINES_PER_CHUNK..).zip(self.chunks[chunk].iter());
            for (number, line) in lines.filter(|(_, line)| line.bytes != 0) {
                let place = places.entry((surface, line.site)).or_insert_with(|| {
                    Arc::new(Place {
                        kernel: job.kernel.info.name.clone(),
                        calls: chain(&job.compiled().probe_sites, line.site as usize, &[]),
                        object: job.surface_name(surface).map(String::from),
                        words: describe(surface),
                    })
                });
                let mut rest = line.bytes;
                while rest != 0 {
                    let first = rest.trailing_zeros();
                    let count = (rest >> first).trailing_ones();
                    rest &= u64::MAX.checked_shl(first + count).unwrap_or(0);
                    let start = number * LINE + first as usize;
                    let end = start + count as usize;
                    match runs.last_mut() {
                        Some(last)
                            if (last.bytes.end, last.usage) == (start, usage)
                                && Arc::ptr_eq(&last.place, place) =>
                        {
                            last.bytes.end = end
                        }
                        _ => runs.push(Touch {
                            bytes: start..end,
                            usage,
                            place: place.clone(),
                        }),
                    }
                }
            }
        }
        runs
    }
}

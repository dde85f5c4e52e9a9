//! The tags of one allocation. It has none while it is wholly unwritten or wholly written.
//!
//! Kernels and commands use the tags when they use the data, so the application's own ordering covers
//! both. Like the data, the tags are reached only through raw pointers.

use super::HostWrites;
use super::untouched::touched_pages;
use crate::exec::Pages;
use parking_lot::Mutex;
use softgen_abi::check::shadow::WRITTEN;
use std::ops::Range;
use std::sync::Arc;

/// Memory that the host may write at any time is examined before this many launches.
const MOST_EXAMINATIONS: u32 = 8;

pub struct Allocation {
    pub bytes: Range<usize>,
    host: HostWrites,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tags: Tags,
    /// All bytes before this offset are written.
    written_until: usize,
    /// A kernel may have copied unwritten bytes to any place, so the tags must stay.
    has_copies: bool,
    /// The host has mapped some bytes for writing. It may pass their address to a command that reads
    /// a buffer, and write them afterwards, so what commands copy here counts as written.
    was_mapped: bool,
    /// How many more launches are to look for pages that the host has touched.
    examinations: u32,
}

#[derive(Default)]
enum Tags {
    Unwritten,
    Mixed(Arc<Pages>),
    #[default]
    Written,
}

/// Returns the tags for `size` unwritten bytes. If there is no room, the bytes go unchecked.
fn new_tags(size: usize) -> Option<Arc<Pages>> {
    Pages::new(size, "the tags of memory").ok().map(Arc::new)
}

fn mark_written(tags: &Pages, offsets: Range<usize>) {
    assert!(offsets.start <= offsets.end && offsets.end <= tags.len());
    // SAFETY: the range lies inside the pages.
    unsafe { (tags.start().add(offsets.start)).write_bytes(WRITTEN, offsets.len()) };
}

/// Returns the first offset in `offsets` whose tag is not `tag`.
fn first_other_than(tag: u8, tags: &Pages, offsets: Range<usize>) -> Option<usize> {
    const STEP: usize = 256;
    assert!(offsets.end <= tags.len());
    let expected = [tag; STEP];
    offsets.clone().step_by(STEP).find_map(|start| {
        let mut own = expected;
        let len = STEP.min(offsets.end - start);
        // SAFETY: the range lies inside the pages, and `own` has room for it.
        unsafe { tags.start().add(start).copy_to(own.as_mut_ptr(), len) };
        let position = (own != expected).then(|| own.iter().position(|&each| each != tag))?;
        Some(start + position?)
    })
}

impl State {
    /// Returns the tags of the `size` bytes, and makes them first if need be.
    fn make_tags(&mut self, size: usize) -> Option<Arc<Pages>> {
        if let Tags::Mixed(tags) = &self.tags {
            return Some(tags.clone());
        }
        let was_written = matches!(std::mem::take(&mut self.tags), Tags::Written);
        let tags = new_tags(size)?;
        self.written_until = if was_written { size } else { 0 };
        mark_written(&tags, 0..self.written_until);
        self.tags = Tags::Mixed(tags.clone());
        Some(tags)
    }

    /// Returns the tags, unless all `size` bytes prove to be written.
    fn needed_tags(&mut self, size: usize) -> Option<Arc<Pages>> {
        if matches!(self.tags, Tags::Written) {
            return None;
        }
        let tags = self.make_tags(size)?;
        if !self.has_copies {
            let unwritten = first_other_than(WRITTEN, &tags, self.written_until..size);
            self.written_until = unwritten.unwrap_or(size);
            if unwritten.is_none() {
                self.tags = Tags::Written;
                return None;
            }
        }
        Some(tags)
    }
}

impl Allocation {
    pub fn new(bytes: Range<usize>, host: HostWrites) -> Self {
        let (tags, examinations) = match host {
            HostWrites::Announced => (Tags::Unwritten, 0),
            // If the driver has touched the pages itself, they say nothing about the host.
            HostWrites::Mapped => {
                let first = touched_pages(bytes.start..bytes.start + 1);
                (
                    Tags::Unwritten,
                    first.is_some_and(|all| all.is_empty()).into(),
                )
            }
            HostWrites::Freely => (Tags::Written, MOST_EXAMINATIONS),
        };
        let state = State {
            tags,
            examinations,
            ..State::default()
        };
        Self {
            bytes,
            host,
            state: state.into(),
        }
    }

    fn offsets(&self, addresses: Range<usize>) -> Range<usize> {
        let offset = |address: usize| address.clamp(self.bytes.start, self.bytes.end);
        offset(addresses.start) - self.bytes.start..offset(addresses.end) - self.bytes.start
    }

    pub fn write(&self, addresses: Range<usize>) {
        let offsets = self.offsets(addresses);
        let mut state = self.state.lock();
        if offsets.len() == self.bytes.len() {
            state.tags = Tags::Written;
            state.has_copies = false;
        } else if !matches!(state.tags, Tags::Written)
            && let Some(tags) = state.make_tags(self.bytes.len())
        {
            mark_written(&tags, offsets);
        }
    }

    pub fn map(&self, addresses: Range<usize>) {
        self.state.lock().was_mapped = true;
        self.write(addresses);
    }

    /// If any of these bytes is unwritten, returns the tags and the offset of the first byte's.
    pub fn tags_of(&self, addresses: Range<usize>) -> Option<(Arc<Pages>, usize)> {
        let offsets = self.offsets(addresses);
        let mut state = self.state.lock();
        self.examine_once(&mut state);
        let tags = state.needed_tags(self.bytes.len())?;
        first_other_than(WRITTEN, &tags, offsets.clone())?;
        Some((tags, offsets.start))
    }

    /// Gives these bytes the tags from `offset` on in `source`.
    pub fn copy(&self, addresses: Range<usize>, source: &Pages, offset: usize) {
        let offsets = self.offsets(addresses.clone());
        let mut state = self.state.lock();
        let is_hosts = self.host == HostWrites::Freely || state.was_mapped;
        if is_hosts || offset + offsets.len() > source.len() {
            drop(state);
            return self.write(addresses);
        }
        self.examine_once(&mut state);
        if let Some(tags) = state.make_tags(self.bytes.len()) {
            state.written_until = state.written_until.min(offsets.start);
            // SAFETY: both ranges lie inside their pages, and `copy_to` lets them overlap.
            unsafe {
                let to = tags.start().add(offsets.start);
                source.start().add(offset).copy_to(to, offsets.len());
            }
        }
    }

    /// Returns the tags that a launch is to use. With `takes_copies`, the kernel may copy unwritten
    /// bytes into the allocation. `may_wait` tells whether it may read what the host writes meanwhile.
    pub fn tags_for_launch(
        &self,
        takes_copies: bool,
        may_wait: impl FnOnce() -> bool,
    ) -> Option<Arc<Pages>> {
        let mut state = self.state.lock();
        if self.host == HostWrites::Freely {
            state.examinations = state.examinations.checked_sub(1).filter(|_| !may_wait())?;
            let tags = self.tags_by_pages();
            if tags.is_none() {
                state.examinations = 0;
            }
            return tags;
        }
        self.examine_once(&mut state);
        state.has_copies |= takes_copies;
        match takes_copies {
            true => state.make_tags(self.bytes.len()),
            false => state.needed_tags(self.bytes.len()),
        }
    }

    /// Returns new tags in which the pages that nothing has touched are unwritten, if there are any.
    fn tags_by_pages(&self) -> Option<Arc<Pages>> {
        let touched = touched_pages(self.bytes.clone())?;
        let count: usize = touched.iter().map(Range::len).sum();
        let tags = (count < self.bytes.len()).then(|| new_tags(self.bytes.len()))??;
        for page in touched {
            mark_written(&tags, self.offsets(page));
        }
        Some(tags)
    }

    /// Stops following memory that should have been mapped, if the host has touched a page of it
    /// that no command or mapping has. Only the first use can tell, since reads touch pages too.
    fn examine_once(&self, state: &mut State) {
        if self.host != HostWrites::Mapped || std::mem::take(&mut state.examinations) == 0 {
            return;
        }
        let is_unexplained = |page: Range<usize>| match &state.tags {
            Tags::Mixed(tags) => first_other_than(0, tags, self.offsets(page)).is_none(),
            other => matches!(other, Tags::Unwritten),
        };
        let mut touched = touched_pages(self.bytes.clone()).into_iter().flatten();
        if touched.any(is_unexplained) {
            state.tags = Tags::Written;
        }
    }
}

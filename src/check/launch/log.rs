//! Owns one thread's log of probes, and reads its entries. `softgen_abi::check::log` has the format.

use super::probe::{BatchProbe, LaneProbe, lanes_of};
use softgen_abi::check::log::{
    EntryHeader, FAR_OFFSET, HEADER_WORDS, LISTED, MAX_ENTRY_WORDS, ProbeLog, SurfaceLimits,
};
use softgen_abi::frame::MAX_LANES;
use std::cell::Cell;
use std::rc::Rc;

/// The log holds this many words. Pages that a launch does not need are never touched.
const CAPACITY: usize = 1 << 20;
/// A log that has grown to this many words is replayed at the next barrier.
const BARRIER_CAPACITY: usize = 4 << 10;

pub struct Log {
    /// The log is this vector's spare capacity.
    memory: Vec<u32>,
    /// The kernel holds pointers to these two while it runs.
    shared: Rc<Cell<ProbeLog>>,
    limits: Rc<[Cell<SurfaceLimits>]>,
    lanes: usize,
}

impl Log {
    /// Makes an empty log for batches of `lanes`, with limits of 0 for each of the `surfaces`.
    pub fn new(lanes: usize, surfaces: usize) -> Self {
        let mut memory = Vec::<u32>::with_capacity(CAPACITY + MAX_ENTRY_WORDS);
        let limits: Rc<[Cell<_>]> = vec![Cell::default(); surfaces].into();
        let start = memory.as_mut_ptr();
        let shared = Rc::new(Cell::new(ProbeLog {
            next: start,
            end: start.wrapping_add(CAPACITY),
            barrier_end: start.wrapping_add(BARRIER_CAPACITY),
            limits: limits.as_ptr().cast(),
        }));
        Self {
            memory,
            shared,
            limits,
            lanes: lanes.min(MAX_LANES),
        }
    }

    /// Returns the pointer for `Frame::log`, which is valid for as long as the log lives.
    pub fn shared(&self) -> *mut ProbeLog {
        self.shared.as_ptr()
    }

    pub fn set_limits(&self, surface: u32, limits: SurfaceLimits) {
        self.limits[surface as usize].set(SurfaceLimits {
            read: limits.read.min(FAR_OFFSET),
            write: limits.write.min(FAR_OFFSET),
            update: limits.update.min(FAR_OFFSET),
            ..limits
        });
    }

    fn len(&self) -> usize {
        (self.shared.get().next.addr() - self.memory.as_ptr().addr()) / size_of::<u32>()
    }

    fn set_len(&mut self, words: usize) {
        let next = self.memory.as_mut_ptr().wrapping_add(words);
        self.shared.set(ProbeLog {
            next,
            ..self.shared.get()
        });
    }

    pub fn is_full(&self) -> bool {
        self.len() >= CAPACITY
    }

    /// Tells whether the log should be replayed up to its latest barrier.
    pub fn is_long(&self) -> bool {
        self.len() >= BARRIER_CAPACITY
    }

    pub fn words(&self) -> &[u32] {
        // SAFETY: the kernel and `append` move `next` only past words that they have written, and
        // start an entry only below `end`, after which there is room for the longest. The kernel
        // does not run while the log is borrowed.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr(), self.len()) }
    }

    /// Removes the first `count` words.
    pub fn discard(&mut self, count: usize) {
        let rest = self.words()[count..].len();
        let start = self.memory.as_mut_ptr();
        // SAFETY: both ranges lie among the log's words, as the line above has tested.
        unsafe { start.copy_from(start.add(count), rest) };
        self.set_len(rest);
    }

    /// Appends the lanes in `mask`, which share a surface. The log must not be full.
    pub fn append(&mut self, batch: BatchProbe, mask: u64) {
        assert!(!self.is_full());
        let (length, lanes) = (self.len(), self.lanes);
        let is_far = lanes_of(mask).any(|lane| batch.lane(lane).offset >= FAR_OFFSET);
        let header = EntryHeader {
            site: batch.site as u32,
            surface: batch.lane(mask.trailing_zeros() as usize).surface,
            stride: LISTED,
            words: (HEADER_WORDS + (2 + usize::from(is_far)) * lanes) as u16,
            detail: 0,
            offset: 0,
            item: batch.first_item() as u32,
            mask,
        };
        // SAFETY: a header has no padding, so all of its words are initialised.
        let words: [u32; HEADER_WORDS] = unsafe { std::mem::transmute(header) };
        let entry = &mut self.memory.spare_capacity_mut()[length..][..header.words.into()];
        let (start, lists) = entry.split_at_mut(HEADER_WORDS);
        let (offsets, lists) = lists.split_at_mut(lanes);
        let (details, high_words) = lists.split_at_mut(lanes);
        for (lane, word) in high_words.iter_mut().enumerate() {
            word.write((batch.lane(lane).offset >> 32) as u32);
        }
        start.write_copy_of_slice(&words);
        for (lane, (offset, detail)) in offsets.iter_mut().zip(details).enumerate() {
            let lane = batch.lane(lane);
            offset.write(lane.offset as u32);
            detail.write(lane.detail);
        }
        self.set_len(length + usize::from(header.words));
    }
}

/// One entry of a log.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub header: EntryHeader,
    /// This is empty unless the offsets are listed.
    pub offsets: &'a [u32],
    /// This is empty unless the details are listed.
    pub details: &'a [u32],
    /// The high word of each offset. This is empty unless the entry reaches [`FAR_OFFSET`].
    pub high_words: &'a [u32],
}

/// Returns the header of the first entry in `words`, if there is one.
#[inline]
pub fn first_header(words: &[u32]) -> Option<EntryHeader> {
    let words: [u32; HEADER_WORDS] = *words.first_chunk()?;
    // SAFETY: a header is made of integers, for which any bits are valid.
    Some(unsafe { std::mem::transmute::<[u32; HEADER_WORDS], EntryHeader>(words) })
}

/// Returns the entries in `words`, which batches of `lanes` have made.
#[inline]
pub fn entries(mut words: &[u32], lanes: usize) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let header = first_header(words)?;
        let entry;
        (entry, words) = words.split_at(header.words.into());
        let listed = if header.stride == LISTED { lanes } else { 0 };
        let (offsets, lists) = entry[HEADER_WORDS..].split_at(listed);
        let (details, high_words) = lists.split_at(lanes.min(lists.len()));
        Some(Entry {
            header,
            offsets,
            details,
            high_words,
        })
    })
}

impl Entry<'_> {
    #[inline]
    pub fn offset(&self, lane: usize) -> u64 {
        let distance = (lane as u32).wrapping_mul(self.header.stride as u32);
        let strided = self.header.offset.wrapping_add(distance);
        let low = self.offsets.get(lane).copied().unwrap_or(strided);
        let high = self.high_words.get(lane).copied().unwrap_or(0);
        u64::from(high) << 32 | u64::from(low)
    }

    #[inline]
    pub fn detail(&self, lane: usize) -> u32 {
        self.details
            .get(lane)
            .copied()
            .unwrap_or(self.header.detail)
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> LaneProbe {
        LaneProbe {
            site: self.header.site as usize,
            item: self.header.item as usize + lane,
            surface: self.header.surface,
            offset: self.offset(lane),
            detail: self.detail(lane),
        }
    }

    /// Returns the lowest lane that takes part.
    #[inline]
    pub fn first(&self) -> LaneProbe {
        self.lane(self.header.mask.trailing_zeros() as usize)
    }

    /// Returns the lanes that take part, in order.
    pub fn active(&self) -> impl Iterator<Item = LaneProbe> {
        lanes_of(self.header.mask).map(|lane| self.lane(lane))
    }

    pub fn count(&self) -> usize {
        self.header.mask.count_ones() as usize
    }

    /// Tells whether the lanes that take part are neighbours whose offsets are `stride` apart.
    #[inline]
    pub fn is_run(&self, stride: u32) -> bool {
        let mask = self.header.mask;
        let first = mask.trailing_zeros() as usize;
        let count = (mask >> first).trailing_ones() as usize;
        if mask >> first >> (count - 1) != 1 || !self.high_words.is_empty() {
            return false;
        }
        let Some(offsets) = self.offsets.get(first..first + count) else {
            return count == 1 || self.header.stride as u32 == stride;
        };
        let steps = offsets.iter().zip(&offsets[1..]);
        steps.fold(0, |odd, (one, next)| odd | next.wrapping_sub(*one) ^ stride) == 0
    }
}

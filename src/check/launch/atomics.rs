//! Follows the order that atomic operations give: a release on an object, and a later acquire of it.
//!
//! A vector clock with an element for each work-item would cost too much. Here a clock has an element
//! for each *class* of atomic objects instead. It holds the time of the latest release in that class
//! which its owner knows of, directly or through others. Each work-item also notes which of its own
//! accesses it has passed on in each class. An access is then ordered before the current one if its
//! work-item has passed it on in some class, and the current work-item knows of a release in that
//! class that came after the access.
//!
//! The first few objects of each address space get a class each, and further ones share those
//! classes. Like every other simplification here, that can hide a race but cannot invent one.
//!
//! All work-groups of a launch that synchronises between them run on one thread, so one time serves
//! all. It is the tick of the current group, added to the ticks of the groups before.

use super::order::{Passed, Space};
use super::stamp::Stamp;
use softgen_abi::check::ProbedAtomic;
use softgen_abi::check::ordering::Ordering;
use std::collections::HashMap;
use std::ops::Range;

/// The number of classes in each address space. Those of local memory come first.
const SPACE_CLASSES: usize = 8;
const CLASSES: usize = 2 * SPACE_CLASSES;
/// The releases of at most this many work-groups are kept. Those of later ones order everything.
const MOST_GROUPS: usize = 1 << 20;

type Clock = [u32; CLASSES];

fn join(clock: &mut Clock, other: &Clock) {
    for (own, &other) in clock.iter_mut().zip(other) {
        *own = other.max(*own);
    }
}

/// The releases that a work-item knows of. Each clock is at least as late as the next.
#[derive(Clone, Copy, Default)]
struct Knowledge {
    /// It has read their values, with any order.
    seen: Clock,
    /// It has acquired them.
    acquired: Clock,
    /// It has acquired them with a scope that reaches other work-groups.
    acquired_widely: Clock,
}

impl Knowledge {
    fn join(&mut self, other: &Self) {
        join(&mut self.seen, &other.seen);
        join(&mut self.acquired, &other.acquired);
        join(&mut self.acquired_widely, &other.acquired_widely);
    }

    /// Acquires all that was seen, as a fence does.
    fn fence(&mut self, is_wide: bool) {
        self.acquired = self.seen;
        if is_wide {
            self.acquired_widely = self.seen;
        }
    }

    fn pass_barrier(&mut self, ordering: Ordering) {
        if ordering.fences_local() || ordering.fences_global() {
            self.fence(ordering.fences_global());
        }
    }
}

#[derive(Clone, Copy, Default)]
struct WorkItem {
    /// Some field has changed in the current work-group.
    is_touched: bool,
    knows: Knowledge,
    /// Its accesses that it has passed on to its work-group, in each class.
    passed: [Passed; CLASSES],
    /// Its accesses that its fences have released.
    fenced: Passed,
    /// The tick of its latest fence of global memory that reaches other work-groups.
    fenced_widely: u32,
}

/// The accesses to global memory that a work-group has passed on to others, in one class.
#[derive(Clone)]
struct Published {
    class: usize,
    /// These have been passed on for every actor, through a barrier.
    by_all: Passed,
    /// These have been passed on for the work-items in `items`.
    by_items: Passed,
    items: Range<usize>,
}

/// Where and when a work-item makes an atomic operation.
pub struct Moment {
    pub item: usize,
    pub now: u32,
    pub sub_group: Range<usize>,
    /// What the work-group's and the sub-group's barriers have passed on to the work-item.
    pub by_barrier: Passed,
    pub by_sub_group_barrier: Passed,
}

/// What atomics do for two accesses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    None,
    /// A chain of atomics leads from one to the other, but does not release and acquire a write.
    TooWeak,
    Orders,
}

pub struct Atomics {
    /// The host addresses of the objects that have a class of their own, for each [`Space`].
    owners: [Vec<usize>; 2],
    /// What an acquire in each class gets to know.
    objects: [Clock; CLASSES],
    items: Vec<WorkItem>,
    /// The work-items that are touched.
    touched: Vec<usize>,
    /// What all actors know through the barriers so far.
    shared: Knowledge,
    /// A work-item has learnt something since the latest barrier.
    has_news: bool,
    /// The classes in which the current work-group has released only to itself.
    narrow_classes: u32,
    /// The time at which the current work-group's clock started.
    start: u32,
    published: Vec<Published>,
    /// The start and the releases of each earlier work-group that has had any.
    earlier: HashMap<u64, (u32, Box<[Published]>)>,
}

impl Atomics {
    pub fn new(items: usize) -> Self {
        Self {
            owners: Default::default(),
            objects: Default::default(),
            items: vec![WorkItem::default(); items],
            touched: Vec::new(),
            shared: Knowledge::default(),
            has_news: false,
            narrow_classes: 0,
            start: 0,
            published: Vec::new(),
            earlier: HashMap::new(),
        }
    }

    /// Ends the work-group `group`, whose clock has reached `ticks`. Tells whether there is time left
    /// for another.
    pub fn change_group(&mut self, group: u64, ticks: u32) -> bool {
        if !self.published.is_empty() && self.earlier.len() < MOST_GROUPS {
            let published = self.published.as_slice().into();
            self.earlier.insert(group, (self.start, published));
        }
        self.published.clear();
        for item in self.touched.drain(..) {
            self.items[item] = WorkItem::default();
        }
        self.objects[..SPACE_CLASSES].fill(Clock::default());
        self.shared = Knowledge::default();
        self.narrow_classes = 0;
        self.start = self.start.saturating_add(ticks);
        self.start < u32::MAX / 2
    }

    fn touch(&mut self, item: usize) -> &mut WorkItem {
        if !std::mem::replace(&mut self.items[item].is_touched, true) {
            self.touched.push(item);
        }
        &mut self.items[item]
    }

    fn class_of(&mut self, space: Space, address: usize) -> usize {
        let owners = &mut self.owners[space as usize];
        let index = owners.iter().position(|&owner| owner == address);
        let index = index.unwrap_or_else(|| match owners.len() {
            SPACE_CLASSES => address / size_of::<u32>() % SPACE_CLASSES,
            count => {
                owners.push(address);
                count
            }
        });
        space as usize * SPACE_CLASSES + index
    }

    pub fn pass_barrier(&mut self, ordering: Ordering) {
        if std::mem::take(&mut self.has_news) {
            for &item in &self.touched {
                self.shared.join(&self.items[item].knows);
            }
        }
        self.shared.pass_barrier(ordering);
    }

    pub fn pass_sub_group_barrier(&mut self, members: Range<usize>, ordering: Ordering) {
        if self.has_news {
            let mut knows = Knowledge::default();
            (self.items[members.clone()].iter()).for_each(|item| knows.join(&item.knows));
            knows.pass_barrier(ordering);
            members.for_each(|item| self.touch(item).knows = knows);
        }
    }

    pub fn pass_fence(&mut self, item: usize, now: u32, ordering: Ordering) {
        let is_wide = ordering.fences_global() && ordering.reaches_other_groups();
        let shared = self.shared.seen;
        let item = self.touch(item);
        if ordering.releases() {
            item.fenced.join(Passed::by_fence(ordering, now));
            item.fenced_widely = if is_wide { now } else { item.fenced_widely };
        }
        if ordering.acquires() {
            join(&mut item.knows.seen, &shared);
            item.knows.fence(is_wide);
            self.has_news = true;
        }
    }

    pub fn operate(
        &mut self,
        at: &Moment,
        space: Space,
        address: usize,
        atomic: ProbedAtomic,
        ordering: Ordering,
    ) {
        let class = self.class_of(space, address);
        self.touch(at.item);
        if atomic.observes {
            let (knows, object) = (&mut self.items[at.item].knows, &self.objects[class]);
            join(&mut knows.seen, object);
            if ordering.acquires() {
                join(&mut knows.acquired, object);
                if ordering.reaches_other_groups() || space == Space::Local {
                    join(&mut knows.acquired_widely, object);
                }
            }
            self.has_news = true;
        }
        if atomic.writes {
            self.release(at, class, space, ordering);
        }
    }

    fn release(&mut self, at: &Moment, class: usize, space: Space, ordering: Ordering) {
        let item = &mut self.items[at.item];
        let object = &mut self.objects[class];
        join(object, &item.knows.seen);
        join(object, &self.shared.seen);
        object[class] = self.start.saturating_add(at.now);

        let own = Passed {
            reads: at.now,
            writes: match ordering.releases() {
                true => [at.now; 2],
                false => item.fenced.writes,
            },
        };
        item.passed[class].join(own);
        let own_widely = match ordering.releases() && !ordering.is_counting() {
            true => at.now,
            false => item.fenced_widely,
        };
        let for_sub_group = at.by_sub_group_barrier.reads > at.by_barrier.reads;
        let items = match for_sub_group {
            true => at.sub_group.clone(),
            false => at.item..at.item + 1,
        };
        for member in items.clone().filter(|_| for_sub_group) {
            self.touch(member).passed[class].join(at.by_sub_group_barrier);
        }
        if space == Space::Global && ordering.reaches_other_groups() {
            let mut by_items = at.by_sub_group_barrier;
            by_items.join(Passed {
                reads: at.now,
                writes: [0, own_widely],
            });
            self.publish(at, class, by_items, items);
        } else {
            self.narrow_classes |= 1 << class;
        }
    }

    fn publish(&mut self, at: &Moment, class: usize, by_items: Passed, items: Range<usize>) {
        // A work-item also passes on what it has acquired from the rest of its work-group.
        let acquired = (0..CLASSES)
            .filter(|class| self.narrow_classes >> class & 1 == 1)
            .map(|class| self.known(at.item, |knows| knows.acquired[class]));
        let acquired = acquired.max().unwrap_or(0).saturating_sub(self.start);
        let mut by_all = at.by_barrier;
        by_all.join(Passed {
            reads: acquired,
            writes: [acquired; 2],
        });
        match self.published.iter_mut().find(|each| each.class == class) {
            Some(known) => {
                known.by_all.join(by_all);
                known.by_items.join(by_items);
                known.items = known.items.start.min(items.start)..known.items.end.max(items.end);
            }
            None => self.published.push(Published {
                class,
                by_all,
                by_items,
                items,
            }),
        }
    }

    /// Returns the latest time that `pick` finds in what `actor` knows.
    fn known(&self, actor: usize, pick: impl Fn(&Knowledge) -> u32) -> u32 {
        let own = self.items.get(actor).map_or(0, |item| pick(&item.knows));
        own.max(pick(&self.shared))
    }

    /// Links an `earlier` access, which `actor` of this work-group made at `tick`, to `current`.
    pub fn link_in_group(
        &self,
        actor: usize,
        tick: u32,
        earlier: Stamp,
        space: Space,
        current: usize,
    ) -> Link {
        let Some(item) = self.items.get(actor).filter(|item| item.is_touched) else {
            return Link::None;
        };
        let time = self.start + tick;
        let links = item.passed.iter().enumerate().map(|(class, passed)| {
            let is_linked =
                tick < passed.reads && time < self.known(current, |knows| knows.seen[class]);
            link(is_linked, earlier, || {
                passed.includes(tick, true, space)
                    && time < self.known(current, |knows| knows.acquired[class])
            })
        });
        links.max().unwrap_or(Link::None)
    }

    /// Links an `earlier` access, which `actor` of another `group` made at `tick`, to `current`.
    pub fn link_from_group(
        &self,
        group: u64,
        actor: usize,
        tick: u32,
        earlier: Stamp,
        current: usize,
    ) -> Link {
        if self.known(current, |knows| knows.seen.iter().fold(0, |a, b| a | b)) == 0 {
            return Link::None;
        }
        let Some((start, published)) = self.earlier.get(&group) else {
            return match self.earlier.len() {
                MOST_GROUPS => Link::Orders,
                _ => Link::None,
            };
        };
        let time = start + tick;
        let links = published.iter().map(|each| {
            let mut passed = each.by_all;
            if each.items.contains(&actor) {
                passed.join(each.by_items);
            }
            let class = each.class;
            let is_linked =
                tick < passed.reads && time < self.known(current, |knows| knows.seen[class]);
            link(is_linked, earlier, || {
                passed.includes(tick, true, Space::Global)
                    && time < self.known(current, |knows| knows.acquired_widely[class])
            })
        });
        links.max().unwrap_or(Link::None)
    }
}

/// Any chain of atomics orders a read or an atomic. A plain write needs a strong one.
fn link(is_linked: bool, earlier: Stamp, is_strong: impl FnOnce() -> bool) -> Link {
    match is_linked {
        false => Link::None,
        true if earlier.is_plain_write() && !is_strong() => Link::TooWeak,
        true => Link::Orders,
    }
}

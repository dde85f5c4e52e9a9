//! In checking mode, warns of the objects that the application never released.

use super::prelude::*;
use crate::exec::check::{self, Report};
use crate::handle::{AnyObject, Slot};
use crate::runtime::{kernel::Kernel, program::Program, sampler::Sampler};

/// A library's finalisers run after the host's exit handlers and static destructors, which often
/// release the last objects.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = report;

extern "C" fn report() {
    // A forked child holds copies of objects that its parent will release.
    if !check::enabled() || crate::exec::fork_generation() > 0 {
        return;
    }
    let objects: Vec<_> = Slot::referenced_objects().collect();
    let counts = [
        count::<Context>(&objects),
        count::<Queue>(&objects),
        count::<Memory>(&objects),
        count::<Sampler>(&objects),
        count::<Program>(&objects),
        count::<Kernel>(&objects),
        count::<Event>(&objects),
    ];
    let leaks: Vec<_> = counts.into_iter().flatten().collect();
    if !leaks.is_empty() {
        Report::warning("leak", format!("never released: {}", leaks.join(", "))).emit();
    }
}

fn count<T: Object>(objects: &[Arc<AnyObject>]) -> Option<String> {
    match objects.iter().filter(|object| object.is::<T>()).count() {
        0 => None,
        1 => Some(format!("1 {}", T::NAME)),
        count => Some(format!("{count} {}s", T::NAME)),
    }
}

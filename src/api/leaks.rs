//! Tells the checker, when the process exits, of the objects that the application never released.

use super::prelude::*;
use crate::check::Checker;
use crate::exec::fork_count;
use crate::handle::{AnyObject, HandleCell};
use crate::runtime::{kernel::Kernel, program::Program, sampler::Sampler};

/// A library's finalisers run after the host's exit handlers and static destructors, which often
/// release the last objects.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = count_leaks;

extern "C" fn count_leaks() {
    // Leaks concern the whole process, and its contexts may all be gone, so this has its own checker.
    let Some(checker) = Checker::from_settings() else {
        return;
    };
    // A forked child holds copies of objects that its parent will release.
    if fork_count() > 0 {
        return;
    }
    let objects: Vec<_> = HandleCell::referenced_objects().collect();
    checker.process_exiting(&[
        count::<Context>(&objects),
        count::<Queue>(&objects),
        count::<Memory>(&objects),
        count::<Sampler>(&objects),
        count::<Program>(&objects),
        count::<Kernel>(&objects),
        count::<Event>(&objects),
    ]);
}

/// Returns the name of a type, and how many of `objects` have it.
fn count<T: Object>(objects: &[Arc<AnyObject>]) -> (&'static str, usize) {
    let count = objects.iter().filter(|object| object.is::<T>()).count();
    (T::NAME, count)
}

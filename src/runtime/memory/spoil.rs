//! Spoils a mirror wherever the program has no right to its bytes, for the freedom `memory` of
//! `--vary`.
//!
//! Mappings that only read may overlap, also through sub-buffers, and their commands may run in any
//! order. So an object lists the *views* of its mirror that the host may still be using, and bytes
//! in such a view are left alone.

use super::object::Memory;
use super::rect::Rect;
use super::region::Region;
use crate::Result;
use crate::check::Footprint;
use crate::exec::Junk;
use crate::runtime::command::Work;
use opencl_sys::CL_MEM_USE_HOST_PTR;
use parking_lot::Mutex;
use std::sync::Arc;

/// The addresses of each mapping, from the call that enqueues its map until its unmap has ended.
#[derive(Default)]
pub struct Views(Mutex<Vec<Rect>>);

impl Memory {
    /// Returns the views of the object's mirror, if that is to be spoilt. Memory that the application
    /// gave with `CL_MEM_USE_HOST_PTR` never is, since programs read it after the object has gone.
    fn views(&self) -> Option<&Views> {
        Junk::get()?;
        let root = std::iter::successors(Some(self), |it| it.parent().map(|it| &**it)).last()?;
        let is_own = root.is_mirrored() && root.flags & CL_MEM_USE_HOST_PTR == 0;
        is_own.then_some(&root.mappings.views)
    }

    /// Notes that the host is about to be given `view`.
    pub(super) fn open_view(&self, view: &Region) {
        if let Some(views) = self.views() {
            views.0.lock().push(view.addresses());
        }
    }

    /// Returns `work`, followed by the spoiling of `rect` if `--vary` asks for that. An unmap
    /// `closes` its view.
    pub(super) fn then_spoil(
        self: &Arc<Self>,
        work: Box<dyn Work>,
        rect: Rect,
        closes: bool,
    ) -> Result<Box<dyn Work>> {
        if self.views().is_none() {
            return Ok(work);
        }
        Ok(Box::new(Spoiling {
            work,
            memory: self.clone(),
            view: self.host_region(rect)?,
            closes,
        }))
    }
}

struct Spoiling {
    work: Box<dyn Work>,
    memory: Arc<Memory>,
    view: Region,
    closes: bool,
}

impl Work for Spoiling {
    fn run(&self) -> Result<()> {
        self.work.run()?;
        let Some((junk, views)) = Junk::get().zip(self.memory.views()) else {
            return Ok(());
        };
        // The lock is held throughout, so a map that is enqueued meanwhile copies its bytes later.
        let views = views.0.lock();
        let own = self.view.addresses();
        if views.iter().filter(|view| view.overlaps(&own)).count() == 1 {
            let [bytes, rows, slices] = self.view.extent();
            for row in 0..rows * slices {
                // SAFETY: the row lies in the mirror, which is the driver's own memory.
                unsafe { junk.fill(self.view.row(row), bytes, row as u64) };
            }
        }
        Ok(())
    }

    fn is_short(&self) -> bool {
        self.work.is_short()
    }

    fn footprint(&self) -> Footprint {
        self.work.footprint()
    }
}

impl Drop for Spoiling {
    /// An unmap ends its view even if it fails without running.
    fn drop(&mut self) {
        if let Some(views) = self.memory.views().filter(|_| self.closes) {
            let mut views = views.0.lock();
            let own = views.iter().position(|&view| view == self.view.addresses());
            own.map(|index| views.swap_remove(index));
        }
    }
}

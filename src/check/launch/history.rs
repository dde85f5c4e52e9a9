//! Says which surfaces have a history of accesses, and in which shadow each one's is.

use super::order::Space;
use super::shadow::{Shadow, Shadows};
use crate::check::facts::LaunchFacts;
use crate::exec::Job;
use softgen_abi::addresses::address_space;
use softgen_abi::check::shadow::is_scratch;
use softgen_abi::frame::{Extent, FIRST_ARG_SURFACE, Surface};
use softgen_abi::program::{self, ArgKind, ImageAccess};
use softgen_abi::service::AddressSpace;
use std::ops::Range;
use std::sync::Arc;

/// What is kept about the accesses to one surface.
#[derive(Clone)]
pub struct History {
    pub space: Space,
    /// The host address of the first byte.
    pub host: usize,
    /// The shadow, and the offset in it of the first byte. Memory that cannot race has none, and is
    /// followed only for the sake of other commands.
    pub shadow: Option<(Arc<Shadow>, usize)>,
}

/// The history of each surface that has one, as one thread sees them.
pub struct Histories {
    by_surface: Vec<Option<History>>,
    /// The shadows of local memory, which are the thread's own.
    local: Vec<Arc<Shadow>>,
}

impl Histories {
    /// Surfaces that overlap share one shadow. Memory that no surface may write gets none.
    pub fn new(job: &Job, facts: &LaunchFacts, surfaces: &[Surface], shadows: &Shadows) -> Self {
        let mut indices: Vec<_> = (FIRST_ARG_SURFACE as usize..surfaces.len()).collect();
        indices.retain(|&index| surfaces[index].size > 0 && !is_exempt(job, index));
        indices.sort_by_key(|&index| surfaces[index].host);
        // Each run is a range of host addresses, with the overlapping surfaces that cover it.
        let mut runs: Vec<(Range<usize>, Vec<usize>)> = Vec::new();
        for index in indices {
            let start = surfaces[index].host.addr();
            let size = surfaces[index].size as usize;
            match runs.last_mut() {
                Some((run, members)) if start < run.end => {
                    run.end = run.end.max(start + size);
                    members.push(index);
                }
                _ => runs.push((start..start + size, vec![index])),
            }
        }
        let is_writable = |&index: &usize| {
            let restrictions = facts.restrictions_of(index as u32);
            may_write(job, index) && !restrictions.is_some_and(|it| it.read_only)
        };

        let mut by_surface = vec![None; surfaces.len()];
        let mut local = Vec::new();
        for (run, members) in runs {
            let space = match address_space(surfaces[members[0]].base, job.kernel.pointer_bits) {
                AddressSpace::Global => Space::Global,
                AddressSpace::Local => Space::Local,
                AddressSpace::Private => continue,
            };
            let shadow = members.iter().any(is_writable).then(|| match space {
                Space::Global => shadows.of(run.clone()),
                Space::Local => local.push_mut(Arc::new(Shadow::new(run.len()))).clone(),
            });
            if shadow.is_some() || space == Space::Global && facts.host.touches.is_some() {
                for index in members {
                    let host = surfaces[index].host.addr();
                    by_surface[index] = Some(History {
                        space,
                        host,
                        shadow: shadow.clone().map(|shadow| (shadow, host - run.start)),
                    });
                }
            }
        }
        Self { by_surface, local }
    }

    #[inline]
    pub fn of(&self, surface: u32) -> Option<&History> {
        self.by_surface.get(surface as usize)?.as_ref()
    }

    #[inline]
    pub fn space_of(&self, surface: u32) -> Option<Space> {
        self.of(surface).map(|history| history.space)
    }

    /// Starts the history of a surface of global memory that overlaps no other.
    #[cold]
    pub fn add(&mut self, surface: u32, extent: Extent, shadows: &Shadows) {
        let host = extent.host.addr();
        let length = self.by_surface.len().max(surface as usize + 1);
        self.by_surface.resize(length, None);
        self.by_surface[surface as usize] = Some(History {
            space: Space::Global,
            host,
            shadow: Some((shadows.of(host..host + extent.size as usize), 0)),
        });
    }

    pub fn forget_local_memory(&self) {
        self.local.iter().for_each(|shadow| shadow.clear());
    }
}

/// Returns whether a surface is a variable in which no race is looked for.
fn is_exempt(job: &Job, surface: usize) -> bool {
    let index = surface.checked_sub(FIRST_ARG_SURFACE as usize + job.bindings.len());
    let variable = index.and_then(|index| job.compiled().variables.get(index));
    variable.is_some_and(|variable| variable.is_constant || is_scratch(&variable.name))
}

/// Returns whether the kernel has a way to write to a surface.
fn may_write(job: &Job, surface: usize) -> bool {
    let compiled = job.compiled();
    let arg = (job.kernel.info.args).get(surface - FIRST_ARG_SURFACE as usize);
    let is_written =
        (compiled.written_surfaces.as_ref()).map(|written| written.contains(&(surface as u32)));
    match arg.map(|arg| (arg.kind, arg.is_const)) {
        // Only flat pointers lead to the surfaces after the pointees.
        None => is_written.unwrap_or_else(|| {
            compiled.has_flat_pointers || surface < job.pointee_surfaces().end as usize
        }),
        Some((ArgKind::Pointer(program::Space::Local), _)) => true,
        Some((ArgKind::Pointer(program::Space::Global), is_const)) => {
            is_written.unwrap_or(!is_const || compiled.has_flat_pointers)
        }
        Some((ArgKind::Image(_, access), _)) => is_written.unwrap_or(access != ImageAccess::Read),
        _ => false,
    }
}

//! Keeps the views through which a debugger sees work-items. `softgen_abi::debug` describes them.

use super::job::Job;
use super::private::{Place, PrivateMemory};
use super::resolver::Resolver;
use softgen_abi::debug::{MAY_STOP, Note};
use softgen_abi::frame::{FLAT_SURFACE, TransferKind};
use softgen_abi::service::SERVICE_OPERANDS;
use softgen_abi::settings;
use std::collections::{BTreeMap, HashMap};

/// The views of the work-group that a thread is running, by local id.
#[derive(Default)]
pub struct Views(HashMap<[u64; 3], View>);

#[derive(Default)]
struct View {
    global_id: Option<[u64; 3]>,
    /// The allocator aligns these, which leaves [`MAY_STOP`] clear in their address.
    bytes: Vec<u8>,
    /// The size and the device address of each variable in memory, by its offset in the view.
    in_memory: BTreeMap<usize, (usize, u64)>,
}

impl Views {
    /// Takes a note of a work-item, and returns its answer.
    ///
    /// # Safety
    ///
    /// `private` must be that work-item's part of the private surface.
    pub unsafe fn take(
        &mut self,
        job: &Job,
        resolver: &mut Resolver,
        private: PrivateMemory,
        note: Note,
        [x, y, z, offset, size, word]: [u64; SERVICE_OPERANDS],
    ) -> Option<u64> {
        // The operands are sign-extended.
        let global_id = [x, y, z].map(|id| resolver.address(FLAT_SURFACE, id));
        let view = self.view_of(job, global_id);
        let (offset, size) = (offset as usize, size as usize);
        match note {
            Note::Value => view.write(offset, word.to_le_bytes().get(..size)?)?,
            Note::Pointer => {
                let address = view.host_address(resolver, word);
                view.write(offset, &address.to_le_bytes())?;
            }
            Note::Memory => _ = view.in_memory.insert(offset, (size, word)),
            Note::Statement => {
                let may_stop = settings::DEBUG_ITEM.get().is_none_or(|it| it == global_id);
                for (&offset, &(size, address)) in view.in_memory.iter().filter(|_| may_stop) {
                    let copy = view.bytes.get_mut(offset..offset + size)?;
                    if let Some(place) = resolver.locate(FLAT_SURFACE, address, size as u64) {
                        // SAFETY: the place was found for these bytes, and the caller vouches for `private`.
                        unsafe { place.copy(TransferKind::Read, private, copy) };
                    }
                }
                return Some(view.bytes.as_ptr() as u64 | if may_stop { MAY_STOP } else { 0 });
            }
        }
        Some(0)
    }

    fn view_of(&mut self, job: &Job, global_id: [u64; 3]) -> &mut View {
        let range = &job.range;
        let position = |dim: usize| global_id[dim].wrapping_sub(range.offset[dim]);
        let local_id = std::array::from_fn(|dim| position(dim) % range.local[dim]);
        let view = self.0.entry(local_id).or_default();
        if view.global_id.replace(global_id) != Some(global_id) {
            let group_id = std::array::from_fn(|dim| position(dim) / range.local[dim]);
            let ids = [global_id, local_id, group_id].into_iter().flatten();
            view.in_memory.clear();
            view.bytes.clear();
            view.bytes.extend(ids.flat_map(u64::to_le_bytes));
            (view.bytes).resize(job.compiled().view_size as usize, 0);
        }
        view
    }
}

impl View {
    fn write(&mut self, offset: usize, bytes: &[u8]) -> Option<()> {
        let place = self.bytes.get_mut(offset..)?.get_mut(..bytes.len())?;
        place.copy_from_slice(bytes);
        Some(())
    }

    /// Returns where the debugger finds what a device address leads to. For a private variable, that
    /// is its copy in the view. An address that leads nowhere stays as it is.
    fn host_address(&self, resolver: &mut Resolver, address: u64) -> u64 {
        if let Some(Place::Host(host)) = resolver.locate(FLAT_SURFACE, address, 1) {
            return host as u64;
        }
        let copy = self.in_memory.iter().find_map(|(&offset, &(size, start))| {
            let within = address.checked_sub(start).filter(|&it| it < size as u64)?;
            Some(self.bytes.as_ptr() as u64 + offset as u64 + within)
        });
        copy.unwrap_or(address)
    }
}

//! Makes the accesses that a kernel cannot make itself: those that may leave their surface, and
//! those through pointers whose surface is not known.

use super::private::{Place, PrivateMemory};
use super::services::{Services, unpack};
use softgen_abi::frame::{
    Addressing, FLAT_CACHES, Frame, MAX_LANES, Staging, Transfer, TransferKind,
};
use softgen_abi::stderr::warn_user;

/// Implements [`Frame::transfer`].
///
/// # Safety
///
/// Only a running kernel may call this, with its own frame.
pub unsafe extern "C" fn transfer(
    frame: *mut Frame,
    request: u64,
    surface: u32,
    offset: u64,
    mask: u64,
) {
    // SAFETY: the kernel passes its own frame, and waits.
    let (services, staging) = unsafe { unpack(frame) };
    let request = Transfer::from_bits(request);
    if let Some(shadows) = &mut services.shadows
        && shadows.transfer(
            &mut services.resolver,
            staging,
            request,
            (surface, offset),
            mask,
        )
    {
        return;
    }
    // SAFETY: the kernel has stored the address of its private memory in the staging area.
    unsafe {
        match request.element_size {
            1 => services.transfer::<1>(staging, request, surface, offset, mask),
            2 => services.transfer::<2>(staging, request, surface, offset, mask),
            4 => services.transfer::<4>(staging, request, surface, offset, mask),
            _ => services.transfer::<8>(staging, request, surface, offset, mask),
        }
    }
    let found = services.resolver.last_found();
    if let Some(cache) = request.cache.filter(|_| services.job.suits(&found)) {
        // SAFETY: the frame is valid as above, and neither reference points into it.
        unsafe { (*frame).found[usize::from(cache) % FLAT_CACHES].write(found) };
    }
}

impl Services<'_, '_> {
    /// Makes an access whose elements have `SIZE` bytes, for each lane in `mask`.
    ///
    /// # Safety
    ///
    /// `staging.private` must point to the private memory of the batch that makes the access.
    unsafe fn transfer<const SIZE: usize>(
        &mut self,
        staging: &mut Staging,
        request: Transfer,
        surface: u32,
        offset: u64,
        mask: u64,
    ) {
        let elements = usize::from(request.elements);
        let lanes = usize::from(request.lanes);
        let (data, _) = staging.data.as_chunks_mut::<SIZE>();
        let offset_of = |offsets: &[u64; MAX_LANES], lane: usize| match request.addressing {
            Addressing::Strided(stride) => {
                offset.wrapping_add_signed(lane as i64 * i64::from(stride))
            }
            Addressing::Offsets => offsets[lane],
        };
        let batch_lanes = self.job.compiled().lanes;
        let mut is_dense = request.addressing == Addressing::Strided(SIZE as i16)
            && elements == 1
            && request.kind != TransferKind::Locate;
        let mut pending = mask;

        while pending != 0 {
            let lane = pending.trailing_zeros() as usize % MAX_LANES;
            let offset = offset_of(&staging.offsets, lane);
            let private = PrivateMemory::new(staging.private, lane, batch_lanes);

            // Neighbouring lanes of a dense access move in one piece, if they can.
            if is_dense {
                let run = (pending >> lane).trailing_ones() as usize;
                let piece = data[lane..lane + run].as_flattened_mut();
                let place = self.resolver.locate(surface, offset, piece.len() as u64);
                if let Some(place @ Place::Host(_)) = place {
                    // SAFETY: the place was found for the whole piece.
                    unsafe { place.copy(request.kind, private, piece) };
                    // The carry of the addition clears the lowest run of set bits.
                    pending &= pending.wrapping_add(1 << lane);
                    continue;
                }
                is_dense = false;
            }
            pending &= pending - 1;

            let whole = self
                .resolver
                .locate(surface, offset, (elements * SIZE) as u64);
            if request.kind == TransferKind::Locate {
                let host = whole.and_then(|place| place.contiguous(SIZE, private));
                let aligned = host.filter(|host| host.addr().is_multiple_of(SIZE));
                staging.offsets[lane] = aligned.unwrap_or_else(|| {
                    self.warn_once(request.kind, surface, offset);
                    self.spare = 0;
                    (&raw mut self.spare).cast()
                }) as u64;
                continue;
            }
            for element in 0..elements {
                let value = &mut data[element * lanes + lane];
                match whole {
                    // SAFETY: all of the lane's elements were found in valid memory.
                    Some(first) => unsafe {
                        first
                            .after(element * SIZE)
                            .copy(request.kind, private, value)
                    },
                    None => {
                        let offset = offset.wrapping_add((element * SIZE) as u64);
                        // SAFETY: `private` is this lane's part of what the caller vouches for.
                        unsafe { self.transfer_parts(request, surface, offset, private, value) };
                    }
                }
            }
        }
    }

    /// Moves those parts of one element that lie inside the surface.
    ///
    /// # Safety
    ///
    /// `private` must be that of the work-item that makes the access.
    unsafe fn transfer_parts(
        &mut self,
        request: Transfer,
        surface: u32,
        mut offset: u64,
        private: PrivateMemory,
        element: &mut [u8],
    ) {
        for part in element.chunks_mut(request.part_size.max(1).into()) {
            match self.resolver.locate(surface, offset, part.len() as u64) {
                // SAFETY: `locate` has found the part's bytes in a surface or in `private`.
                Some(place) => unsafe { place.copy(request.kind, private, part) },
                None => {
                    if request.kind == TransferKind::Read {
                        part.fill(0);
                    }
                    self.warn_once(request.kind, surface, offset);
                }
            }
            offset = offset.wrapping_add(part.len() as u64);
        }
    }

    /// Tells the user about a kernel's first access outside a surface.
    #[inline]
    fn warn_once(&self, kind: TransferKind, surface: u32, offset: u64) {
        if self.job.kernel.claim_bounds_warning() {
            let (action, consequence) = match kind {
                TransferKind::Read => ("reads", "such reads give 0"),
                TransferKind::Write => ("writes", "such writes are dropped"),
                TransferKind::Locate => (
                    "makes a stray or misaligned atomic access",
                    "it has no effect",
                ),
            };
            let kernel = &self.job.kernel.info.name;
            let destination = self.resolver.describe(self.job, surface, offset);
            warn_user(format_args!(
                "kernel `{kernel}` {action} {destination}; {consequence}"
            ));
        }
    }
}

//! The accesses that a kernel cannot make itself: those that may leave their surface, and those
//! through pointers whose surface is not known.

use super::memory::Window;
use super::services::{Services, parts};
use softgen_abi::frame::{Addressing, Frame, MAX_LANES, Staging, Transfer, TransferKind};
use std::sync::atomic::Ordering;

/// # Safety
///
/// Only for a kernel to call, as [`Frame::transfer`].
pub unsafe extern "C" fn transfer(
    frame: *mut Frame,
    access: u64,
    surface: u32,
    offset: u64,
    mask: u64,
) {
    // SAFETY: the kernel passes its own frame, and waits.
    let (services, staging) = unsafe { parts(frame) };
    let access = Transfer::from_bits(access);
    match access.element_size {
        1 => services.transfer::<1>(staging, access, surface, offset, mask),
        2 => services.transfer::<2>(staging, access, surface, offset, mask),
        4 => services.transfer::<4>(staging, access, surface, offset, mask),
        _ => services.transfer::<8>(staging, access, surface, offset, mask),
    }
    staging.found = services.memory.found();
}

impl Services<'_, '_> {
    fn transfer<const SIZE: usize>(
        &mut self,
        staging: &mut Staging,
        access: Transfer,
        surface: u32,
        offset: u64,
        mask: u64,
    ) {
        let (elements, lanes) = (usize::from(access.elements), usize::from(access.lanes));
        let (data, _) = staging.data.as_chunks_mut::<SIZE>();
        let pointer = |offsets: &[u64; MAX_LANES], lane: usize| match access.addressing {
            Addressing::Strided(stride) => (
                surface,
                offset.wrapping_add_signed(lane as i64 * i64::from(stride)),
            ),
            Addressing::Offsets => (surface, offsets[lane]),
            Addressing::Pointers => (staging.surfaces[lane], offsets[lane]),
        };
        let private_size = self.job.code().compiled.private_size as usize;
        let is_dense = access.addressing == Addressing::Strided(SIZE as i16) && elements == 1;
        let (mut window, mut rest) = (Window::NONE, mask);
        while rest != 0 {
            let lane = rest.trailing_zeros() as usize % MAX_LANES;
            let (surface, offset) = pointer(&staging.offsets, lane);
            let private = staging.private.wrapping_add(lane * private_size);
            let len = (elements * SIZE) as u64;
            let whole = window.locate(surface, offset, len).or_else(|| {
                let host = self.memory.locate(surface, offset, len, private);
                window = self.memory.window(surface);
                host
            });

            // Neighbouring lanes of a dense access move in one piece.
            let run = (rest >> lane).trailing_ones() as usize;
            if is_dense
                && access.kind != TransferKind::Locate
                && let Some(host) = window.locate(surface, offset, (run * SIZE) as u64)
            {
                // SAFETY: a window covers only memory that the launch keeps valid.
                unsafe { exchange(access.kind, host, data[lane..lane + run].as_flattened_mut()) };
                rest &= rest.wrapping_add(1 << lane);
                continue;
            }
            rest &= rest - 1;

            if access.kind == TransferKind::Locate {
                let aligned = whole.filter(|host| host.addr().is_multiple_of(SIZE));
                staging.offsets[lane] = aligned.unwrap_or_else(|| {
                    self.report(access.kind, surface, offset);
                    self.spare = 0;
                    (&raw mut self.spare).cast()
                }) as u64;
                continue;
            }
            for element in 0..elements {
                let value = &mut data[element * lanes + lane];
                match whole {
                    // SAFETY: `locate` gives only memory that the launch keeps valid.
                    Some(first) => unsafe {
                        exchange(access.kind, first.add(element * SIZE), value)
                    },
                    None => {
                        let offset = offset.wrapping_add((element * SIZE) as u64);
                        self.transfer_parts(access, surface, offset, private, value);
                    }
                }
            }
        }
    }

    /// Moves those parts of one element that lie inside the surface.
    fn transfer_parts(
        &mut self,
        access: Transfer,
        surface: u32,
        mut offset: u64,
        private: *mut u8,
        element: &mut [u8],
    ) {
        for part in element.chunks_mut(access.part_size.max(1).into()) {
            match self
                .memory
                .locate(surface, offset, part.len() as u64, private)
            {
                // SAFETY: `locate` gives only memory that the launch keeps valid.
                Some(host) => unsafe { exchange(access.kind, host, part) },
                None => {
                    if access.kind == TransferKind::Read {
                        part.fill(0);
                    }
                    self.report(access.kind, surface, offset);
                }
            }
            offset = offset.wrapping_add(part.len() as u64);
        }
    }

    /// Tells the user about a kernel's first access outside a surface.
    #[inline]
    fn report(&self, kind: TransferKind, surface: u32, offset: u64) {
        let warned = &self.job.kernel.warned;
        if !warned.load(Ordering::Relaxed) && !warned.swap(true, Ordering::Relaxed) {
            let (action, outcome) = match kind {
                TransferKind::Read => ("reads", "such reads give 0"),
                TransferKind::Write => ("writes", "such writes are dropped"),
                TransferKind::Locate => (
                    "makes a stray or misaligned atomic access",
                    "it has no effect",
                ),
            };
            let (kernel, place) = (
                &self.job.kernel.info.name,
                self.memory.describe(self.job, surface, offset),
            );
            super::warn_user(format_args!(
                "kernel `{kernel}` {action} {place}; {outcome}"
            ));
        }
    }
}

/// Reads into `staged`, or writes from it.
///
/// # Safety
///
/// `host` must be valid for as many bytes, which are not those of `staged`.
#[inline(always)]
unsafe fn exchange(kind: TransferKind, host: *mut u8, staged: &mut [u8]) {
    // SAFETY: the caller's promise.
    unsafe {
        match kind {
            TransferKind::Read => host.copy_to_nonoverlapping(staged.as_mut_ptr(), staged.len()),
            _ => host.copy_from_nonoverlapping(staged.as_ptr(), staged.len()),
        }
    }
}

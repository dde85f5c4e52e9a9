//! What a running kernel calls: the accesses that it cannot make itself, and the host services.

use super::check::Checker;
use super::children::CallerMemory;
use super::job::Job;
use super::printf::{self, Output};
use super::surfaces::{self, Memory};
use softgen_abi::frame::{Access, AccessKind, Addressing, FLAT_SURFACE, Frame, MAX_LANES, Staging};
use softgen_abi::{check, service};
use std::sync::atomic::Ordering;

/// Far more than the 32 vectors that a call of `printf` must be able to take.
const MAX_PRINTF_BLOCK: u64 = 1 << 20;

/// What `Frame::driver` points to.
pub struct Services<'a, 'c> {
    pub job: &'a Job,
    pub memory: Memory<'a>,
    pub output: &'a Output,
    pub checker: Option<&'a mut Checker<'c>>,
    /// What an atomic works on when its own element is out of reach.
    pub spare: u64,
}

/// # Safety
///
/// `frame` must be that of a running worker, and the staging area must not be in use otherwise.
unsafe fn parts<'a>(frame: *mut Frame) -> (&'a mut Services<'a, 'a>, &'a mut Staging) {
    // SAFETY: the worker has pointed these at values that outlive the call of the kernel.
    unsafe { (&mut *(*frame).driver.cast(), &mut *(*frame).staging) }
}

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
    let access = Access::from_bits(access);
    match access.element_size {
        1 => services.transfer::<1>(staging, access, surface, offset, mask),
        2 => services.transfer::<2>(staging, access, surface, offset, mask),
        4 => services.transfer::<4>(staging, access, surface, offset, mask),
        _ => services.transfer::<8>(staging, access, surface, offset, mask),
    }
}

/// # Safety
///
/// Only for a kernel to call, as [`Frame::host_call`].
pub unsafe extern "C" fn host_call(frame: *mut Frame, service: u32, args: *const [u64; 6]) -> u64 {
    // SAFETY: the kernel passes its own frame and six operands, and waits.
    let ((services, staging), [a, b, c, ..]) = unsafe { (parts(frame), args.read_unaligned()) };
    match service {
        service::ADDRESS_SPACE => {
            surfaces::address_space(a, services.job.kernel.pointer_bits) as u64
        }
        check::PROBE => {
            if let Some(checker) = &mut services.checker {
                checker.probe(&mut services.memory, staging, a as usize, b);
            }
            0
        }
        service::PRINTF => services
            .printf(staging.private, a, b, c)
            .map_or(u64::MAX, |()| 0),
        _ => services.job.enqueuer.as_ref().map_or(u64::MAX, |enqueuer| {
            let mut caller = Caller {
                memory: &mut services.memory,
                private: staging.private,
            };
            enqueuer.serve(service, [a, b], &mut caller)
        }),
    }
}

/// The work-item that makes a host call.
struct Caller<'a, 'm> {
    memory: &'a mut Memory<'m>,
    private: *mut u8,
}

impl CallerMemory for Caller<'_, '_> {
    fn read(&mut self, address: u64, size: u64) -> Option<Vec<u8>> {
        let host = self
            .memory
            .locate(FLAT_SURFACE, address, size, self.private)?;
        // SAFETY: `locate` gives only memory that the launch keeps valid.
        Some(unsafe { std::slice::from_raw_parts(host, size as usize) }.to_vec())
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        let host = self
            .memory
            .locate(FLAT_SURFACE, address, bytes.len() as u64, self.private)?;
        // SAFETY: as above.
        unsafe { host.copy_from(bytes.as_ptr(), bytes.len()) };
        Some(())
    }
}

impl Services<'_, '_> {
    fn transfer<const SIZE: usize>(
        &mut self,
        staging: &mut Staging,
        access: Access,
        surface: u32,
        offset: u64,
        mut mask: u64,
    ) {
        let (lanes, elements) = (usize::from(access.lanes), usize::from(access.elements));
        let private_size = self.job.code().compiled.private_size as usize;
        let (data, _) = staging.data.as_chunks_mut::<SIZE>();
        while mask != 0 {
            let lane = mask.trailing_zeros() as usize % MAX_LANES;
            mask &= mask - 1;
            let (surface, offset) = match access.addressing {
                Addressing::Strided(stride) => (
                    surface,
                    offset.wrapping_add_signed(lane as i64 * i64::from(stride)),
                ),
                Addressing::Offsets => (surface, staging.offsets[lane]),
                Addressing::Pointers => (staging.surfaces[lane], staging.offsets[lane]),
            };
            let private = staging.private.wrapping_add(lane * private_size);
            let whole = self
                .memory
                .locate(surface, offset, (elements * SIZE) as u64, private);

            if access.kind == AccessKind::Locate {
                let aligned = whole.filter(|host| host.addr().is_multiple_of(SIZE));
                staging.offsets[lane] = aligned.unwrap_or_else(|| {
                    self.report(access.kind, surface, offset);
                    self.spare = 0;
                    (&raw mut self.spare).cast()
                }) as u64;
                continue;
            }
            for element in 0..elements {
                let offset = offset.wrapping_add((element * SIZE) as u64);
                let host = match whole {
                    Some(first) => Some(first.wrapping_add(element * SIZE)),
                    None => self.memory.locate(surface, offset, SIZE as u64, private),
                };
                let value = &mut data[element * lanes + lane];
                match (host.map(<*mut u8>::cast::<[u8; SIZE]>), access.kind) {
                    // SAFETY: `locate` gives only memory that the launch keeps valid.
                    (Some(host), AccessKind::Read) => *value = unsafe { host.read() },
                    // SAFETY: as above.
                    (Some(host), _) => unsafe { host.write(*value) },
                    (None, kind) => {
                        if kind == AccessKind::Read {
                            *value = [0; SIZE];
                        }
                        self.report(kind, surface, offset);
                    }
                }
            }
        }
    }

    /// Tells the user about a kernel's first access outside a surface.
    #[inline]
    fn report(&self, kind: AccessKind, surface: u32, offset: u64) {
        let warned = &self.job.kernel.warned;
        if !warned.load(Ordering::Relaxed) && !warned.swap(true, Ordering::Relaxed) {
            let (action, outcome) = match kind {
                AccessKind::Read => ("reads", "such reads give 0"),
                AccessKind::Write => ("writes", "such writes are dropped"),
                AccessKind::Locate => (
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

    fn printf(&mut self, private: *mut u8, format: u64, block: u64, size: u64) -> Option<()> {
        let mut byte = |address: u64| {
            let host = self.memory.locate(FLAT_SURFACE, address, 1, private)?;
            // SAFETY: `locate` gives only memory that the launch keeps valid.
            Some(unsafe { host.read() })
        };
        let block = (0..size.min(MAX_PRINTF_BLOCK)).map(|index| byte(block.wrapping_add(index)));
        let block = block.collect::<Option<Vec<u8>>>()?;
        let limit = self.job.printf_limit;
        let mut string = |address: u64| {
            byte(address)?;
            let bytes = (0..limit as u64).map_while(|index| byte(address.wrapping_add(index)));
            Some(bytes.take_while(|&byte| byte != 0).collect())
        };
        let format: Vec<u8> = string(format)?;
        let mut text = Vec::new();
        let formatted = printf::format(&mut text, &format, &block, limit, &mut string);
        self.output.append(&text).and(formatted)
    }
}

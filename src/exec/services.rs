//! The host services that a running kernel calls: `printf`, probes and device-side enqueue.

use super::enqueuer::CallerMemory;
use super::job::Job;
use super::observer::ThreadObserver;
use super::printf::{self, Output};
use super::private::PrivateMemory;
use super::resolver::Resolver;
use super::shadows::ShadowTable;
use super::views::Views;
use softgen_abi::debug::Note;
use softgen_abi::frame::{FLAT_SURFACE, Fault, Frame, Staging, TransferKind};
use softgen_abi::service::Service;

/// The most bytes of arguments that one call of `printf` passes. This is far more than the 32
/// vectors that a call must be able to take.
const MAX_PRINTF_ARGS: u64 = 1 << 20;
/// The result of a service that has failed, which the kernel sees as -1.
const FAILURE: u64 = u64::MAX;

/// The driver's state during one call of a kernel. `Frame::driver` points to it.
pub struct Services<'a, 'o> {
    pub job: &'a Job,
    pub resolver: Resolver<'a>,
    pub output: &'a Output,
    pub observer: Option<&'a mut (dyn ThreadObserver + 'o)>,
    /// This is set for a checked variant.
    pub shadows: Option<&'a mut ShadowTable<'o>>,
    pub views: &'a mut Views,
    /// An atomic whose own element is out of bounds or misaligned works on these bytes instead.
    pub spare: u64,
}

/// Returns the services and the staging area that a frame points to.
///
/// # Safety
///
/// `frame` must be that of a running worker, whose kernel waits until the results are dropped.
pub unsafe fn unpack<'a>(frame: *mut Frame) -> (&'a mut Services<'a, 'a>, &'a mut Staging) {
    // SAFETY: the worker has pointed both fields at values that outlive the call of the kernel.
    unsafe { (&mut *(*frame).driver.cast(), &mut *(*frame).staging) }
}

/// Implements [`Frame::probe`].
///
/// # Safety
///
/// Only a running kernel may call this, with its own frame.
pub unsafe extern "C" fn probe(frame: *mut Frame, mask: u64, site: u32) {
    // SAFETY: the kernel passes its own frame, and waits.
    let (services, staging) = unsafe { unpack(frame) };
    if let Some(observer) = &mut services.observer {
        observer.probe(&mut services.resolver, staging, site as usize, mask);
    }
}

/// Implements [`Frame::host_call`].
///
/// # Safety
///
/// Only a running kernel may call this, with its own frame and a pointer to six operands.
pub unsafe extern "C" fn host_call(frame: *mut Frame, service: u32, args: *const [u64; 6]) -> u64 {
    if service == Service::Deadlock as u32 {
        // SAFETY: the kernel passes its own frame, and waits.
        unsafe { (*frame).fault = Fault::Deadlock.number() };
        return 0;
    }
    // SAFETY: the kernel passes its own frame, and waits.
    let (services, staging) = unsafe { unpack(frame) };
    // SAFETY: the kernel passes six operands.
    let operands @ [first, second, third, ..] = unsafe { args.read_unaligned() };
    let job = services.job;
    let private = PrivateMemory::new(staging.private, 0, job.compiled().lanes);
    if let Some(note) = Note::from_number(service) {
        let Services {
            views, resolver, ..
        } = services;
        // SAFETY: the kernel has stored the address of its private memory, as for any service.
        return unsafe { views.take(job, resolver, private, note, operands) }.unwrap_or(0);
    }
    // SAFETY: before it calls a service, the kernel stores the address of the work-item's first
    // private word in the staging area.
    let caller = &mut unsafe { Caller::new(&mut services.resolver, private) };
    match (Service::from_number(service), &job.enqueuer) {
        (Some(Service::Printf), _) => {
            print(caller, services.output, first, second, third).map_or(FAILURE, |()| 0)
        }
        (Some(service), Some(enqueuer)) => enqueuer.serve(service, [first, second], caller),
        _ => FAILURE,
    }
}

/// The memory of the work-item that makes a host call.
struct Caller<'a, 'r> {
    resolver: &'a mut Resolver<'r>,
    private: PrivateMemory,
}

impl<'a, 'r> Caller<'a, 'r> {
    /// # Safety
    ///
    /// `private` must be the work-item's part of the private surface, and that part must stay
    /// valid for as long as the result lives.
    unsafe fn new(resolver: &'a mut Resolver<'r>, private: PrivateMemory) -> Self {
        Self { resolver, private }
    }

    fn byte(&mut self, address: u64) -> Option<u8> {
        let mut byte = [0];
        let place = self.resolver.locate(FLAT_SURFACE, address, 1)?;
        // SAFETY: the place was found for one byte, and the caller of `new` vouches for `private`.
        unsafe { place.copy(TransferKind::Read, self.private, &mut byte) };
        Some(byte[0])
    }

    /// Reads a C string, which also ends after `limit` bytes or where valid memory ends.
    fn string(&mut self, address: u64, limit: usize) -> Option<Vec<u8>> {
        self.byte(address)?;
        let bytes = (0..limit as u64).map_while(|index| self.byte(address.wrapping_add(index)));
        Some(bytes.take_while(|&byte| byte != 0).collect())
    }
}

impl CallerMemory for Caller<'_, '_> {
    fn read(&mut self, address: u64, size: u64) -> Option<Vec<u8>> {
        let place = self.resolver.locate(FLAT_SURFACE, address, size)?;
        let mut bytes = vec![0; size as usize];
        // SAFETY: the place was found for `size` bytes, and the caller of `new` vouches for `private`.
        unsafe { place.copy(TransferKind::Read, self.private, &mut bytes) };
        Some(bytes)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        let place = self
            .resolver
            .locate(FLAT_SURFACE, address, bytes.len() as u64)?;
        // SAFETY: the place was found for these bytes, and the caller of `new` vouches for `private`.
        unsafe { place.copy(TransferKind::Write, self.private, &mut bytes.to_vec()) };
        Some(())
    }
}

/// Serves `printf`, given the addresses of its format and of its `args_size` bytes of arguments.
fn print(
    caller: &mut Caller,
    output: &Output,
    format: u64,
    args: u64,
    args_size: u64,
) -> Option<()> {
    let args = (0..args_size.min(MAX_PRINTF_ARGS))
        .map(|index| caller.byte(args.wrapping_add(index)))
        .collect::<Option<Vec<u8>>>()?;
    let limit = output.limit();
    let mut read_string = |address| caller.string(address, limit);
    let format = read_string(format)?;
    let mut text = Vec::new();
    let formatted = printf::format(&mut text, &format, &args, limit, &mut read_string);
    // The text before a faulty conversion is still printed.
    output.append(&text).and(formatted)
}

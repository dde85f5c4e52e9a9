//! The host services that a running kernel calls.

use super::check::Checker;
use super::children::CallerMemory;
use super::job::Job;
use super::memory::Reach;
use super::printf::{self, Output};
use super::surfaces;
use softgen_abi::frame::{FLAT_SURFACE, Frame, Staging};
use softgen_abi::{check, service};

/// Far more than the 32 vectors that a call of `printf` must be able to take.
const MAX_PRINTF_BLOCK: u64 = 1 << 20;

/// What `Frame::driver` points to.
pub struct Services<'a, 'c> {
    pub job: &'a Job,
    pub memory: Reach<'a>,
    pub output: &'a Output,
    pub checker: Option<&'a mut Checker<'c>>,
    /// What an atomic works on when its own element is out of reach.
    pub spare: u64,
}

/// # Safety
///
/// `frame` must be that of a running worker, and the staging area must not be in use otherwise.
pub unsafe fn parts<'a>(frame: *mut Frame) -> (&'a mut Services<'a, 'a>, &'a mut Staging) {
    // SAFETY: the worker has pointed these at values that outlive the call of the kernel.
    unsafe { (&mut *(*frame).driver.cast(), &mut *(*frame).staging) }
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
    memory: &'a mut Reach<'m>,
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

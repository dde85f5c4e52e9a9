//! Calls a kernel on the driver's own stack, and in the driver's own floating-point mode.
//!
//! The host's thread may have a small stack, unusual rounding or unmasked exceptions, and must
//! find its mode and its exception flags unchanged afterwards.

use softgen_abi::frame::{Entry, Frame};
use std::arch::asm;
use std::ops::Range;

/// Calls `entry` for `groups`.
///
/// # Safety
///
/// `entry` must be safe to call with `frame` and `groups`, and `stack` must be the top of a large
/// enough stack that nothing else uses, at a multiple of 16.
#[cfg(target_arch = "x86_64")]
pub unsafe fn call(
    entry: Entry,
    frame: *mut Frame,
    groups: Range<u64>,
    stack: *mut u8,
    flush_denormals: bool,
) {
    // These bits of MXCSR mask all exceptions, and flush denormal results and operands to zero.
    const ALL_MASKED: u32 = 0x1f80;
    const FLUSH: u32 = 0x8040;
    // The first word is the kernel's mode, and the second receives the host's.
    let modes = &mut [ALL_MASKED | if flush_denormals { FLUSH } else { 0 }, 0];
    // SAFETY: the caller vouches for the call. The stack pointer and the mode are restored through
    // registers that the callee preserves.
    unsafe {
        asm!(
            "stmxcsr [r13 + 4]",
            "ldmxcsr [r13]",
            "mov r12, rsp",
            "mov rsp, rcx",
            "call rax",
            "mov rsp, r12",
            "ldmxcsr [r13 + 4]",
            in("rax") entry,
            in("rdi") frame,
            in("rsi") groups.start,
            in("rdx") groups.end,
            in("rcx") stack,
            in("r13") modes.as_mut_ptr(),
            out("r12") _,
            clobber_abi("C"),
        );
    }
}

/// Calls `entry` for `groups`.
///
/// # Safety
///
/// The conditions are the same as on x86-64.
#[cfg(target_arch = "aarch64")]
pub unsafe fn call(
    entry: Entry,
    frame: *mut Frame,
    groups: Range<u64>,
    stack: *mut u8,
    flush_denormals: bool,
) {
    // This is the flush-to-zero bit of FPCR.
    const FLUSH: u64 = 1 << 24;
    // SAFETY: the caller vouches for the call. The stack pointer and the mode are restored from
    // registers that the callee preserves.
    unsafe {
        asm!(
            "mrs x21, fpcr",
            "mrs x22, fpsr",
            "msr fpcr, x5",
            "mov x20, sp",
            "mov sp, x3",
            "blr x4",
            "mov sp, x20",
            "msr fpcr, x21",
            "msr fpsr, x22",
            in("x0") frame,
            in("x1") groups.start,
            in("x2") groups.end,
            in("x3") stack,
            in("x4") entry,
            in("x5") if flush_denormals { FLUSH } else { 0 },
            out("x20") _,
            out("x21") _,
            out("x22") _,
            clobber_abi("C"),
        );
    }
}

//! Calls a kernel on the driver's own stack, and in the driver's own floating-point mode.
//!
//! The host's thread may have a small stack, unusual rounding or unmasked exceptions, and must
//! find its mode and its exception flags unchanged afterwards.

use softgen_abi::frame::{Entry, Frame};
use std::arch::{asm, naked_asm};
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
    // SAFETY: the caller vouches for the call. The mode is restored through a register that the
    // callee preserves.
    unsafe {
        asm!(
            "stmxcsr [r13 + 4]",
            "ldmxcsr [r13]",
            "call {call_on_stack}",
            "ldmxcsr [r13 + 4]",
            call_on_stack = sym call_on_stack,
            in("rax") entry,
            in("rdi") frame,
            in("rsi") groups.start,
            in("rdx") groups.end,
            in("rcx") stack,
            in("r13") modes.as_mut_ptr(),
            clobber_abi("C"),
        );
    }
}

/// Calls the function in `rax` on the stack in `rcx`.
///
/// It is a function of its own for the sake of its unwind table. That marks it as a signal's frame,
/// since gdb takes any other step to a lower address for a corrupt stack.
///
/// # Safety
///
/// Only [`call`] may call this.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn call_on_stack() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_signal_frame",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rcx",
        "call rax",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

/// Calls the function in `x4` on the stack in `x3`, as on x86-64.
///
/// # Safety
///
/// Only [`call`] may call this.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn call_on_stack() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_signal_frame",
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "mov sp, x3",
        "blr x4",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        ".cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
    )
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
    // SAFETY: the caller vouches for the call. The mode is restored from registers that the callee
    // preserves.
    unsafe {
        asm!(
            "mrs x21, fpcr",
            "mrs x22, fpsr",
            "msr fpcr, x5",
            "bl {call_on_stack}",
            "msr fpcr, x21",
            "msr fpsr, x22",
            call_on_stack = sym call_on_stack,
            in("x0") frame,
            in("x1") groups.start,
            in("x2") groups.end,
            in("x3") stack,
            in("x4") entry,
            in("x5") if flush_denormals { FLUSH } else { 0 },
            out("x21") _,
            out("x22") _,
            clobber_abi("C"),
        );
    }
}

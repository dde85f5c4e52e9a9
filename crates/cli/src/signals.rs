//! Handles the signals that ask the command line to end while it runs a user's command.

use libc::c_int;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, mem, ptr, thread};

/// Notes a termination signal, so that this process can end its children before it ends itself.
pub struct Interruption(Arc<AtomicUsize>);

impl Interruption {
    pub fn watch() -> io::Result<Self> {
        keep_exit_statuses();
        let received = Arc::new(AtomicUsize::new(0));
        for signal in termination_signals() {
            signal_hook::flag::register_usize(signal, received.clone(), signal as usize)?;
        }
        Ok(Self(received))
    }

    /// Returns the signal that has come, if any.
    pub fn signal(&self) -> Option<c_int> {
        Some(self.0.load(Ordering::Relaxed) as c_int).filter(|&signal| signal != 0)
    }
}

/// Runs the command to its end. A signal that would end this process goes to the command instead.
pub fn run_and_forward(command: &mut Command) -> io::Result<ExitStatus> {
    keep_exit_statuses();
    let mut signals = Signals::new(termination_signals())?;
    let handle = signals.handle();
    let mut child = command.spawn()?;
    let child_id = child.id() as libc::pid_t;
    thread::scope(|scope| {
        scope.spawn(|| {
            for signal in signals.forever() {
                // A terminal sends Ctrl-C to the command too, and a second one would cut its
                // clean-up short.
                if signal != SIGINT || !is_in_foreground() {
                    // SAFETY: `kill` takes no pointer, and the id is that of our own child.
                    unsafe { libc::kill(child_id, signal) };
                }
            }
        });
        let status = child.wait();
        handle.close();
        status
    })
}

/// Undoes an inherited disregard of `SIGCHLD`, under which Linux discards the status of each child.
fn keep_exit_statuses() {
    // SAFETY: restoring a default action is always sound.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

/// Leaves out a signal that is ignored, as under `nohup`, so that it stays ignored.
fn termination_signals() -> impl Iterator<Item = c_int> {
    [SIGINT, SIGTERM, SIGHUP]
        .into_iter()
        .filter(|&signal| !is_ignored(signal))
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

fn is_in_foreground() -> bool {
    // SAFETY: neither function has preconditions.
    unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() }
}

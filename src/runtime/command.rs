//! The work that a command does, which is all that a queue needs to know of it.

use crate::Result;
use crate::check::Footprint;
use crate::handle::AnyObject;
use softgen_abi::totals::Subject;

/// The body of a command. It owns everything that it uses, so the application may release those
/// objects at once. It runs on any thread, and is dropped before its event completes.
pub trait Work: Send {
    /// Waits for what profiling should not count as the command's time, such as a kernel's code.
    fn prepare(&self) {}

    fn run(&self) -> Result<()>;

    /// Returns whether the work takes no longer than handing it to another thread would. If so, the
    /// enqueue call may run it itself.
    fn is_short(&self) -> bool;

    /// Returns whether the work may wait, while it runs, for the application or for another command.
    fn may_block(&self) -> bool {
        false
    }

    /// Returns whether `object` is among the command's operands or its kernel's arguments.
    fn was_given(&self, _object: &AnyObject) -> bool {
        false
    }

    /// Describes the work for traces and totals, if it launches a kernel.
    fn launch_subject(&self) -> Option<Subject> {
        None
    }

    /// Returns how many bytes the work copies or fills, for traces and totals.
    fn bytes_written(&self) -> usize {
        0
    }

    /// Describes the memory that the command uses. Only checking mode asks.
    fn footprint(&self) -> Footprint {
        Footprint::default()
    }

    /// Returns whether the command uses bytes of a memory object in a way that a current mapping
    /// forbids. Only checking mode asks.
    fn uses_mapped_bytes(&self) -> bool {
        false
    }
}

/// The work of a command that only orders others: a marker, a barrier or a hint.
pub struct Nothing;

impl Work for Nothing {
    fn run(&self) -> Result<()> {
        Ok(())
    }

    fn is_short(&self) -> bool {
        true
    }
}

/// Work that calls into the application, and so may take any time.
pub struct Call<F>(pub F);

impl<F: Fn() + Send> Work for Call<F> {
    fn run(&self) -> Result<()> {
        (self.0)();
        Ok(())
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            calls_host: true,
            ..Footprint::default()
        }
    }

    fn is_short(&self) -> bool {
        false
    }

    fn may_block(&self) -> bool {
        true
    }
}

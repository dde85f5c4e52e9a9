//! Instruments a kernel with the probes of checking mode, and with the polls that let the driver
//! stop a kernel that hangs.
//!
//! Probes go in before optimisation, which may delete a faulty access but never its probe. The
//! accesses themselves stay as they are, so the kernel is optimised and vectorised as usual.
//!
//! There are two steps. [`Instrumenter::before_linking`] runs while built-ins are still calls, and
//! probes those that have rules of their own. [`Instrumenter::after_inlining`] probes each memory
//! access. An access inside a built-in then has the line of the program's call.

mod access;
mod calls;
mod chain;
mod idioms;
mod ordering;
mod poll;
mod probe;
mod sites;
mod source_lines;

use crate::Result;
use crate::llvm::{Module, Value};
use probe::Prober;
use sites::Sites;
use softgen_abi::check::ProbeSite;
use softgen_abi::kernel::Variant;

pub struct Instrumenter {
    adds_probes: bool,
    adds_polls: bool,
    sites: Sites,
}

impl Instrumenter {
    pub fn new(variant: &Variant) -> Self {
        Self {
            adds_probes: variant.checked,
            adds_polls: variant.interruptible,
            sites: Sites::default(),
        }
    }

    /// Runs before the built-ins get their bodies, so only the program's own loops and calls poll.
    pub fn before_linking(&mut self, module: &mut Module) -> Result<()> {
        if self.adds_polls {
            poll::add(module)?;
        }
        if self.adds_probes {
            module.edit(|editor| {
                let may_acquire = ordering::may_acquire(editor.module());
                let functions = editor.module().functions();
                let instructions: Vec<_> = functions.flat_map(Value::instructions).collect();
                for (number, call) in (0..).zip(instructions) {
                    calls::probe(Prober::before(editor, call, &mut self.sites));
                    let prober = Prober::before(editor, call, &mut self.sites);
                    ordering::probe(prober, number, may_acquire);
                }
            });
        }
        Ok(())
    }

    /// Returns the sites of all probes. Every built-in must have been inlined.
    pub fn after_inlining(mut self, module: &mut Module) -> Vec<ProbeSite> {
        if self.adds_probes {
            module.edit(|editor| {
                chain::renew_sites(editor, &mut self.sites);
                let functions = editor.module().functions();
                let instructions: Vec<_> = functions.flat_map(Value::instructions).collect();
                let idioms = idioms::find(&instructions);
                for &instruction in &instructions {
                    let prober = Prober::before(editor, instruction, &mut self.sites);
                    access::probe(prober, idioms.get(&instruction).copied());
                }
                chain::probe_calls(editor, &mut self.sites);
            });
        }
        self.sites.take()
    }
}

//! Instruments a kernel with the probes of checking mode, and with the polls that let the driver
//! stop a kernel that hangs.
//!
//! Probes go in before optimisation, which may delete a faulty access but never its probe. The
//! accesses themselves stay as they are, so the kernel is optimised and vectorised as usual.
//!
//! There are two steps. [`Instrumenter::before_linking`] runs while built-ins are still calls, and
//! probes those that have rules of their own. [`Instrumenter::after_inlining`] probes each memory
//! access. An access inside a built-in then has the line of the program's call. The second step also
//! adds the code that follows undefined data and NaNs, from the markers that the first has left.

mod access;
mod calls;
mod chain;
mod idioms;
mod markers;
mod members;
mod nan;
mod operands;
mod ordering;
mod poll;
mod probe;
mod sites;
mod source_lines;
mod undefined;
mod unused_reads;
mod values;

pub use source_lines::{SourceLines, embedded_sources};

use crate::Result;
use crate::llvm::{Module, Value};
use probe::Prober;
use sites::Sites;
use softgen_abi::check::ProbeSite;
use softgen_abi::check::ordering::Ordering;
use softgen_abi::kernel::Variant;
use unused_reads::GuardFinder;

pub struct Instrumenter {
    adds_probes: bool,
    adds_polls: bool,
    finds_nan: bool,
    /// The memory that a work-group function orders.
    collective_fences: Ordering,
    /// The private variable for each number in a marker.
    variables: Vec<markers::Variable>,
    sites: Sites,
}

impl Instrumenter {
    pub fn new(kernel: &str, variant: &Variant) -> Self {
        Self {
            adds_probes: variant.checked,
            adds_polls: variant.interruptible,
            finds_nan: variant.finds_nan,
            collective_fences: ordering::collective_fences(kernel),
            variables: Vec::new(),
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
                    ordering::probe(prober, number, may_acquire, self.collective_fences);
                    operands::probe(Prober::before(editor, call, &mut self.sites));
                    members::probe(Prober::before(editor, call, &mut self.sites));
                }
                self.variables = markers::add(editor);
            });
        }
        Ok(())
    }

    /// Returns the sites of all probes. Every built-in must have been inlined.
    pub fn after_inlining(mut self, module: &mut Module) -> Vec<ProbeSite> {
        if self.adds_probes {
            module.edit(|editor| {
                chain::renew_sites(editor, &mut self.sites);
                let defined = editor.module().defined_functions();
                let plans: Vec<_> = defined.map(|f| undefined::Plan::new(editor, f)).collect();
                let functions = editor.module().functions();
                let instructions: Vec<_> = functions.flat_map(Value::instructions).collect();
                let idioms = idioms::find(&instructions);
                let guards = GuardFinder::new(editor.module().functions().flat_map(Value::blocks));
                for &instruction in &instructions {
                    let prober = Prober::before(editor, instruction, &mut self.sites);
                    access::probe(prober, idioms.get(&instruction).copied(), &guards);
                }
                for plan in plans.iter().filter(|_| self.finds_nan) {
                    nan::probe(editor, &plan.instructions, &mut self.sites);
                }
                undefined::follow(editor, plans, &self.variables, &mut self.sites);
                markers::remove(editor);
                chain::probe_calls(editor, &mut self.sites);
            });
        }
        module.edit(|editor| poll::add_sites(editor, &mut self.sites));
        self.sites.take()
    }
}

//! Adds the probes of checking mode, and the polls that let the driver stop a kernel.
//!
//! Probes go in before optimisation, which may delete a faulty access but never its probe. The
//! accesses themselves stay as they are, so the kernel is optimised and vectorised as usual.
//!
//! There are two steps. [`Instruments::before_linking`] sees the calls of built-ins by name.
//! [`Instruments::after_linking`] inlines them and sees every access, those inside built-ins included, and each
//! has the line of the program that led to it.

mod access;
mod calls;
mod insert;

use crate::Result;
use crate::llvm::{Block, Module, Value};
use insert::Inserter;
use softgen_abi::check::{ProbeEvent, ProbeSite};
use softgen_abi::frame::STOP_SURFACE;
use softgen_abi::kernel::Variant;
use std::collections::HashMap;

/// `(i32 site, i1 active, ptr, i32 detail)`: see `abi::check`.
const PROBE: &str = "__sg_probe";
const POLL: &str = "softgen.poll";
/// Stands for a return from the kernel until the kernel is one function.
const STOP: &str = "__sg_stop";

pub struct Instruments {
    checked: bool,
    interruptible: bool,
    sites: Vec<ProbeSite>,
}

impl Instruments {
    /// `None` if the variant needs none.
    pub fn new(variant: &Variant) -> Option<Self> {
        let Variant {
            checked,
            interruptible,
            ..
        } = *variant;
        (checked || interruptible).then(|| Self {
            checked,
            interruptible,
            sites: Vec::new(),
        })
    }

    pub fn before_linking(&mut self, module: &Module) -> Result<()> {
        if self.interruptible {
            link_poll(module)?;
        }
        for function in module.functions() {
            if self.interruptible {
                poll_in_loops(module, function);
            }
            if self.checked {
                function
                    .instructions()
                    .for_each(|call| calls::probe(self, module, call));
            }
        }
        Ok(())
    }

    /// Every function but `kernel` must be marked for inlining.
    pub fn after_linking(mut self, module: &Module, kernel: &str) -> Result<Vec<ProbeSite>> {
        // Unlike `sroa`, this keeps an access that is certain to miss its variable.
        module.run_passes(
            "function(mem2reg),always-inline,globaldce,function(mem2reg)",
            None,
        )?;

        let instructions: Vec<_> = module
            .function(kernel)
            .into_iter()
            .flat_map(Value::instructions)
            .collect();
        if self.checked {
            instructions
                .iter()
                .for_each(|&instruction| access::probe(&mut self, module, instruction));
        }
        let stops = instructions
            .iter()
            .filter(|call| call.callee().is_some_and(|callee| callee.name() == STOP));
        for stop in stops.copied().collect::<Vec<_>>() {
            if let Some(unreachable) = stop.block().map(|block| block.terminator()) {
                Inserter::before(module, unreachable).return_void();
                unreachable.erase();
            }
            stop.erase();
        }
        Ok(self.sites)
    }

    /// Inserts a probe, which by default is always made, with a null pointer and no detail.
    fn probe<'m>(&mut self, at: &Inserter<'m>, event: ProbeEvent, operands: Operands<'m>) {
        let place = at.instruction().location();
        let (file, line) = place.map_or(("", 0), |place| (place.file, place.line));
        let site = at.int(32, self.sites.len() as u64);
        self.sites.push(ProbeSite {
            event,
            file: file.into(),
            line,
        });
        let active = operands.active.unwrap_or(at.int(1, 1));
        let detail = operands.detail.unwrap_or(at.int(32, 0));
        at.call(PROBE, &[site, active, at.generic(operands.pointer), detail]);
    }
}

#[derive(Default)]
struct Operands<'m> {
    active: Option<Value<'m>>,
    pointer: Option<Value<'m>>,
    detail: Option<Value<'m>>,
}

/// Every cycle has an edge to a block that is not later than its source.
fn poll_in_loops(module: &Module, function: Value) {
    let order: HashMap<_, _> = function.blocks().zip(0..).collect();
    let closes_cycle = |block: &Block| block.successors().any(|next| order[&next] <= order[block]);
    for block in function.blocks().filter(closes_cycle) {
        Inserter::before(module, block.terminator()).call(POLL, &[]);
    }
}

/// Defines the function that loops call.
fn link_poll(module: &Module) -> Result<()> {
    let text = format!(
        "declare spir_func void @{STOP}() nounwind
         declare spir_func ptr addrspace(1) @__sg_surface(i32) nounwind willreturn memory(none)
         define spir_func void @{POLL}() {{
           %flag = call spir_func ptr addrspace(1) @__sg_surface(i32 {STOP_SURFACE})
           %raised = load atomic i32, ptr addrspace(1) %flag monotonic, align 4
           %go_on = icmp eq i32 %raised, 0
           br i1 %go_on, label %back, label %stop
         stop:
           call spir_func void @{STOP}()
           unreachable
         back:
           ret void
         }}"
    );
    let poll = Module::parse_text(module.context(), &text)?;
    crate::llvm::edit::copy_target(module, &poll);
    module.link(poll)
}

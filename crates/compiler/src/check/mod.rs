//! Adds the probes of checking mode, and the polls that let the driver stop a kernel.
//!
//! Probes go in before optimisation, which may delete a faulty access but never its probe. The
//! accesses themselves stay as they are, so the kernel is optimised and vectorised as usual.
//!
//! There are two steps. [`Instruments::before_linking`] sees the calls of built-ins by name.
//! [`Instruments::after_inlining`] sees every access, those inside built-ins included, and each
//! has the line of the program that led to it.

mod access;
mod calls;
mod insert;

use crate::Result;
use crate::llvm::{Module, Value};
use insert::Inserter;
use softgen_abi::check::{Event, Site};
use softgen_abi::frame::STOP_SURFACE;
use softgen_abi::kernel::Variant;
use std::collections::HashMap;

/// `(i1 active, i32 site, ptr, i64 word)`: see `abi::check`.
pub const PROBE: &str = "__sg_probe";
const PROBE_ITEM: &str = "softgen.probe";
const POLL: &str = "softgen.poll";
/// Stands for a return from the kernel until the kernel is one function.
const STOP: &str = "softgen.stop";

pub struct Instruments {
    checked: bool,
    interruptible: bool,
    sites: Vec<Site>,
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
        let own: Vec<_> = module
            .functions()
            .filter(|function| !function.is_declaration())
            .map(|f| f.name().to_owned())
            .collect();
        link_helpers(module)?;
        for function in own.iter().filter_map(|name| module.function(name)) {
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

    /// `kernel` must call no function that has a body, and keep in memory no variable that could
    /// be a value. It is left with calls that need inlining.
    pub fn after_inlining(mut self, module: &Module, kernel: &str) -> Result<Vec<Site>> {
        link_helpers(module)?;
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
    fn probe<'m>(&mut self, at: &Inserter<'m>, event: Event, operands: Operands<'m>) {
        let place = at.instruction().location();
        let (file, line) = place.map_or(("", 0), |place| (place.file, place.line));
        let site = at.int(32, self.sites.len() as u64);
        self.sites.push(Site {
            event,
            file: file.into(),
            line,
        });
        let active = operands.active.unwrap_or(at.int(1, 1));
        let detail = operands.detail.unwrap_or(at.int(32, 0));
        at.call(
            PROBE_ITEM,
            &[active, site, at.generic(operands.pointer), detail],
        );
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
    let closes_cycle =
        |block: &crate::llvm::Block| block.successors().any(|next| order[&next] <= order[block]);
    for block in function.blocks().filter(closes_cycle) {
        Inserter::before(module, block.terminator()).call(POLL, &[]);
    }
}

/// Defines the functions that the inserted code calls, unless the module still has them.
fn link_helpers(module: &Module) -> Result<()> {
    let size_t = format!("i{}", module.layout().pointer_bits());
    let mut text = String::new();
    if module.function(PROBE_ITEM).is_none() {
        text += &format!(
            "declare spir_func void @{PROBE}(i1, i32, ptr addrspace(4) nocapture, i64)
                 convergent nounwind memory(inaccessiblemem: readwrite)
             declare spir_func {size_t} @_Z7__sg_idjj(i32, i32) nounwind willreturn memory(none)
             define spir_func void @{PROBE_ITEM}(i1 %active, i32 %site, ptr addrspace(4) %pointer, i32 %detail)
                 alwaysinline convergent {{
               %id = call spir_func {size_t} @_Z7__sg_idjj(i32 {LOCAL_LINEAR_ID}, i32 0)
               %narrow = trunc {size_t} %id to i16
               %item = zext i16 %narrow to i64
               %wide = zext i32 %detail to i64
               %high = shl i64 %wide, 32
               %word = or i64 %high, %item
               call spir_func void @{PROBE}(i1 %active, i32 %site, ptr addrspace(4) %pointer, i64 %word)
               ret void
             }}\n"
        );
    }
    if module.function(STOP).is_none() {
        text += &format!(
            "declare spir_func void @{STOP}() nounwind
             declare spir_func ptr addrspace(1) @_Z12__sg_surfacej(i32) nounwind willreturn memory(none)
             define weak spir_func void @{POLL}() alwaysinline {{
               %flag = call spir_func ptr addrspace(1) @_Z12__sg_surfacej(i32 {STOP_SURFACE})
               %raised = load atomic i32, ptr addrspace(1) %flag monotonic, align 4
               %go_on = icmp eq i32 %raised, 0
               br i1 %go_on, label %back, label %stop
             stop:
               call spir_func void @{STOP}()
               unreachable
             back:
               ret void
             }}\n"
        );
    }
    let helpers = Module::parse_text(module.context(), &text)?;
    crate::library::copy_target(module, &helpers);
    module.link(helpers)
}

/// `SG_LOCAL_LINEAR_ID` of `intrinsics.h`.
const LOCAL_LINEAR_ID: u32 = 9;

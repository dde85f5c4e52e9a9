//! Lets the driver tell through which calls a work-item has come to a probe.
//!
//! The calls that were inlined are part of the probe's site. Each call that remains has a probe
//! before it and one after it, from which the driver keeps a stack.

use super::probe::{ProbeOperands, Prober};
use super::sites::Sites;
use crate::builtin::Primitive;
use crate::llvm::{Editor, Value};
use softgen_abi::check::ProbeEvent;

/// Gives a new site to each probe that went in before inlining, since each of its copies has a
/// chain of its own.
pub fn renew_sites(editor: &Editor, sites: &mut Sites) {
    let old_sites = sites.take();
    let probe = editor.module().function(Primitive::Probe.name());
    let instructions = editor.module().functions().flat_map(Value::instructions);
    for call in instructions.filter(|call| probe.is_some() && call.callee() == probe) {
        if let Some(old) = call.operand(0).as_u64() {
            let event = old_sites[old as usize].event.clone();
            let new = sites.add(event, call.debug_location());
            editor.set_operand(call, 0, editor.int(32, new.into()));
        }
    }
}

/// Probes the start and the end of each call of one of the program's functions.
pub fn probe_calls(editor: &Editor, sites: &mut Sites) {
    let is_real_call = |call: &Value| call.callee().is_some_and(|callee| !callee.is_declaration());
    let instructions = editor.module().functions().flat_map(Value::instructions);
    for call in instructions.filter(is_real_call).collect::<Vec<_>>() {
        if let Some(next) = call.next_instruction() {
            for (place, event) in [(call, ProbeEvent::Call), (next, ProbeEvent::Return)] {
                Prober::before(editor, place, sites).insert(event, ProbeOperands::default());
            }
        }
    }
}

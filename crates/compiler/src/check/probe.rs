//! Inserts a probe and records its site. `softgen_abi::check` says what the driver receives.

use super::sites::Sites;
use crate::builtin::Primitive;
use crate::llvm::{Attribute, Builder, Editor, Value};
use crate::space;
use softgen_abi::check::ProbeEvent;

/// Inserts the probes of one instruction, just before it.
pub struct Prober<'e, 'm> {
    pub editor: &'e Editor<'m>,
    pub instruction: Value<'m>,
    /// Adds the code that computes a probe's operands.
    pub builder: Builder<'e, 'm>,
    sites: &'e mut Sites,
}

/// The values that each work-item passes to a probe.
#[derive(Default)]
pub struct ProbeOperands<'m> {
    /// An `i1` that says whether to make the probe. Without one, it is always made.
    pub condition: Option<Value<'m>>,
    /// A pointer in any address space. The default is null.
    pub pointer: Option<Value<'m>>,
    /// An `i32` whose meaning depends on the event. The default is 0.
    pub detail: Option<Value<'m>>,
}

impl<'e, 'm> Prober<'e, 'm> {
    pub fn before(editor: &'e Editor<'m>, instruction: Value<'m>, sites: &'e mut Sites) -> Self {
        Self {
            editor,
            instruction,
            builder: editor.before(instruction),
            sites,
        }
    }

    pub fn insert(&mut self, event: ProbeEvent, operands: ProbeOperands<'m>) {
        let editor = self.editor;
        let site = self.sites.add(event, self.instruction.debug_location());
        let site = editor.int(32, site.into());

        let pointer = match operands.pointer {
            Some(pointer) => self.builder.to_address_space(pointer, space::GENERIC),
            None => editor.pointer_type(space::GENERIC).null(),
        };
        let condition = operands.condition.unwrap_or(editor.int(1, 1));
        let detail = operands.detail.unwrap_or(editor.int(32, 0));
        let arguments = [site, condition, pointer, detail];
        let name = Primitive::Probe.name();
        let is_first = editor.module().function(name).is_none();
        let call = self
            .builder
            .call_named(name, editor.void_type(), &arguments);
        if is_first && let Some(probe) = call.callee() {
            // The work-items that reach a probe together must make it together.
            probe.add_attribute(Attribute::Convergent);
            probe.add_attribute(Attribute::NoUnwind);
        }
    }
}

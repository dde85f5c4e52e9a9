//! Gives a shadow to each private variable that stays in memory.
//!
//! The shadow is a second variable, which the optimiser can keep in registers whenever it can the
//! first. Each pointer into the variable gets a twin that points into the shadow. That works only if
//! every such pointer is in sight, so a variable whose address is stored, cast to an integer or passed
//! to a called function has no shadow, and counts as defined.

use crate::builtin::Primitive;
use crate::check::markers::Marker;
use crate::check::values::{is_lifetime_hint, is_phi, root_of};
use crate::llvm::{Editor, Layout, Opcode, Value};
use crate::space;
use rustc_hash::{FxHashMap, FxHashSet};

/// A larger variable has no shadow, since each work-item would have to fill it.
const LARGEST_VARIABLE: u64 = 64 << 10;

pub struct PrivateShadows<'m> {
    /// The pointers into variables that have a shadow.
    followed: FxHashSet<Value<'m>>,
    twins: FxHashMap<Value<'m>, Value<'m>>,
}

impl<'m> PrivateShadows<'m> {
    pub fn find(layout: Layout, function: Value<'m>, instructions: &[Value<'m>]) -> Self {
        // Shadows would use up the fixed stack that recursion has.
        let has_room = !is_recursive(function);
        let fits = |&value: &Value| {
            value.opcode() == Some(Opcode::LLVMAlloca)
                && value.operand(0).as_u64() == Some(1)
                && layout.size(value.value_type()) <= LARGEST_VARIABLE
                && has_room
        };
        let mut pending: Vec<_> = instructions.iter().copied().filter(fits).collect();
        let mut followed: FxHashSet<_> = pending.iter().copied().collect();
        while let Some(pointer) = pending.pop() {
            let derived = pointer.users().filter(|&user| is_derived(user));
            pending.extend(derived.filter(|&user| followed.insert(user)));
        }

        // One pointer that is lost takes with it all those that it is connected to.
        let is_lost = |&pointer: &Value<'m>| {
            pointer.users().any(|user| escapes(pointer, user))
                || sources(pointer).any(|source| !followed.contains(&source))
        };
        pending = followed.iter().copied().filter(is_lost).collect();
        while let Some(pointer) = pending.pop() {
            if followed.remove(&pointer) {
                pending.extend(pointer.users().chain(sources(pointer)));
            }
        }
        Self {
            followed,
            twins: FxHashMap::default(),
        }
    }

    /// Tells whether the memory at `pointer` may have tags, in a variable's shadow or a surface's.
    pub fn may_hold_tags(&self, pointer: Value<'m>) -> bool {
        let root = root_of(pointer);
        let space = root.ty().address_space();
        let is_initialised = root.is_global_variable() && space != Some(space::LOCAL);
        let is_drivers = Primitive::called_by(root) == Some(Primitive::Surface);
        self.followed.contains(&pointer)
            || !(space == Some(space::PRIVATE) || is_initialised || is_drivers)
    }

    /// Is like [`Self::may_hold_tags`], for a load. What comes from an image or a pipe counts as defined.
    pub fn may_give_tags(&self, pointer: Value<'m>) -> bool {
        self.may_hold_tags(pointer)
            && Primitive::called_by(root_of(pointer)) != Some(Primitive::Cast)
    }

    /// Returns the pointer to the tags, if `pointer` leads into a variable that has a shadow.
    pub fn twin_of(&self, pointer: Value<'m>) -> Option<Value<'m>> {
        self.twins.get(&pointer).copied()
    }

    /// Makes the shadows and the twins. Each of `instructions` but a phi follows its operands.
    pub fn add_shadows(&mut self, editor: &Editor<'m>, instructions: &[Value<'m>]) {
        let pointers = || instructions.iter().filter(|p| self.followed.contains(p));
        for &pointer in pointers() {
            self.twins
                .insert(pointer, editor.before(pointer).copy(pointer));
        }
        for &pointer in pointers() {
            let twin = self.twins[&pointer];
            for (index, operand) in (0..).zip(pointer.operands()) {
                if let Some(&source) = self.twins.get(&operand) {
                    editor.set_operand(twin, index, source);
                }
            }
            let starts = |user| Marker::called_by(user) == Some(Marker::UnwrittenBytes);
            if pointer.opcode() == Some(Opcode::LLVMAlloca) && !pointer.users().any(starts) {
                let size = editor.module().layout().size(pointer.value_type());
                let b = editor.before(pointer);
                b.fill(twin, 0, editor.int(32, size), pointer.alignment());
            }
        }
    }
}

fn is_derived(user: Value) -> bool {
    use Opcode::*;
    let derives = matches!(
        user.opcode(),
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMSelect)
    );
    (derives || is_phi(&user)) && user.ty().address_space().is_some()
}

/// Returns the pointers that `pointer` is derived from.
fn sources<'m>(pointer: Value<'m>) -> impl Iterator<Item = Value<'m>> {
    let operands = pointer.operands();
    operands.filter(|operand| operand.ty().address_space().is_some())
}

fn escapes(pointer: Value, user: Value) -> bool {
    use Opcode::*;
    match user.opcode() {
        Some(LLVMLoad | LLVMICmp) => false,
        Some(LLVMStore) => user.operand(0) == pointer,
        _ => {
            !(is_derived(user)
                || user.is_memory_copy()
                || user.is_memory_fill()
                || is_lifetime_hint(user)
                || Marker::called_by(user) == Some(Marker::UnwrittenBytes))
        }
    }
}

fn is_recursive<'m>(function: Value<'m>) -> bool {
    let callers = |callee: Value<'m>| {
        let calls = callee.users().filter_map(Value::block);
        calls.map(|block| block.function()).collect::<Vec<_>>()
    };
    let mut pending = callers(function);
    let mut seen = FxHashSet::default();
    while let Some(caller) = pending.pop() {
        if seen.insert(caller) {
            pending.extend(callers(caller));
        }
    }
    seen.contains(&function)
}

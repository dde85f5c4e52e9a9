//! Moves tags to and from memory, beside each access of the program.
//!
//! Tags are stored before their data and loaded after it. So a work-item that sees what another
//! thread has stored also sees the tags.

use super::Tracker;
use super::tags::{self, only_if};
use crate::builtin::Primitive;
use crate::check::markers::Marker;
use crate::check::values::{assigned_components, call_primitive, root_of};
use crate::llvm::Opcode::{LLVMAnd, LLVMAtomicRMW, LLVMOr, LLVMSub};
use crate::llvm::{AtomicOp, Builder, Effects, IntPredicate, Type, Value};
use crate::space;
use softgen_abi::check::fault::Use;
use softgen_abi::check::shadow::{COMPUTED, ORIGIN, UNSTORABLE_ORIGINS, repeated};
use softgen_abi::service::AddressSpace;

/// The most bytes whose tags follow one copy to or from a surface. After a longer one, the
/// destination counts as defined.
const LONGEST_COPY: u64 = 512;
/// The most elements in which tags are moved at once.
const LONGEST_RUN: u64 = 16;

/// What an instruction stores.
#[derive(Clone, Copy)]
enum Stored {
    /// It is the result of arithmetic for certain.
    Result,
    /// It is one number, pointer or vector.
    Value,
    /// It is a run of bytes, which may have padding among them.
    Bytes,
}

impl Stored {
    /// Tells for each element of `tags` whether it must be 0 for a store to global memory.
    fn is_forbidden<'m>(self, b: &Builder<'_, 'm>, tags: Value<'m>) -> Value<'m> {
        let is_computed = || b.is_set(b.each_const(LLVMAnd, tags, repeated(COMPUTED)));
        match self {
            Self::Result => tags.ty().with_int_elements(1).splat(1),
            Self::Bytes => is_computed(),
            Self::Value => {
                let origins = b.each_const(LLVMAnd, tags::only_whole(b, tags), ORIGIN.into());
                let rank = b.each_const(LLVMSub, origins, UNSTORABLE_ORIGINS.start.into());
                let count = tags.ty().splat(UNSTORABLE_ORIGINS.len() as u64);
                let each = b.elements(b.compare_each(IntPredicate::LLVMIntULT, rank, count));
                let all = each
                    .into_iter()
                    .reduce(|all, next| b.each(LLVMAnd, all, next));
                let all = b.broadcast(all.expect("no vector is empty"), tags.ty().vector_length());
                b.each(LLVMOr, all, is_computed())
            }
        }
    }
}

impl<'m> Tracker<'_, '_, 'm> {
    pub(super) fn load(&mut self, load: Value<'m>) {
        let pointer = load.operand(0);
        self.require(load, pointer, Use::Address);
        if self.flow.may_be_undefined(load) {
            let ty = self.stored_type(load.ty()).expect("the load has tags");
            let next = load.next_instruction().expect("a load ends no block");
            let tags = self.read(&self.before(next), pointer, 0, ty, load.alignment());
            self.tags.insert(load, tags);
        }
    }

    pub(super) fn store(&mut self, store: Value<'m>) {
        let (value, pointer) = (store.operand(0), store.operand(1));
        self.require(store, pointer, Use::Address);
        let layout = self.editor.module().layout();
        let b = &self.before(store);
        let align = store.alignment();
        if self.stored_type(value.ty()).is_none() {
            let length = self.editor.int(32, layout.store_size(value.ty()));
            return self.define(b, pointer, length, align);
        }
        let tags = self.full_tags(b, value);
        let stored = match self.flow.may_be_copy(value) {
            true => Stored::Value,
            false => Stored::Result,
        };
        let is_private = self.private.twin_of(pointer).is_some();
        match assigned_components(store).filter(|_| !is_private) {
            // The other components may belong to other work-items.
            Some(assigned) => {
                let size = layout.size(value.ty().scalar());
                for index in assigned {
                    let own = b.extract(tags, self.editor.int(32, index));
                    self.write(store, pointer, index * size, own, align, stored);
                }
            }
            None => self.write(store, pointer, 0, tags, align, stored),
        }
    }

    /// An exchange only writes. Any other update depends on the old value and on its operands.
    pub(super) fn atomic(&mut self, update: Value<'m>) {
        let pointer = update.operand(0);
        self.require(update, pointer, Use::Address);
        let Some(ty) = self.stored_type(update.operand(1).ty()) else {
            return;
        };
        let align = update.alignment();
        let is_exchange = update.opcode() == Some(LLVMAtomicRMW)
            && update.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpXchg;
        let b = &self.before(update);
        let mut used = ty.zero();
        if !is_exchange {
            used = self.read(b, pointer, 0, ty, align);
        }
        for operand in update.operands().skip(1) {
            used = b.larger(used, self.tags_of(operand));
        }
        self.report(update, used, Use::Atomic);
        self.write(update, pointer, 0, ty.zero(), align, Stored::Bytes);
    }

    pub(super) fn fill(&mut self, call: Value<'m>) {
        let pointer = call.operand(0);
        self.require(call, pointer, Use::Address);
        let align = call.argument_alignment(0);
        self.define(&self.before(call), pointer, call.operand(2), align);
    }

    pub(super) fn copy(&mut self, call: Value<'m>) {
        let (to, from, length) = (call.operand(0), call.operand(1), call.operand(2));
        self.require(call, to, Use::Address);
        self.require(call, from, Use::Address);
        let b = &self.before(call);
        if let [Some(to), Some(from)] = [to, from].map(|pointer| self.private.twin_of(pointer)) {
            let twin = b.copy(call);
            self.editor.set_operand(twin, 0, to);
            return self.editor.set_operand(twin, 1, from);
        }
        let is_followed = self.private.may_give_tags(from) && self.private.may_hold_tags(to);
        let size = length.as_u64();
        let Some(size) = size.filter(|&size| size <= LONGEST_COPY && is_followed) else {
            return self.define(b, to, length, call.argument_alignment(0));
        };
        let aligns = call.argument_alignment(0) | call.argument_alignment(1);
        let unit: u64 = 1 << (aligns | size | 4).trailing_zeros();
        let element = self.editor.int_type(8 * unit as u32);
        let read_run = |offset: u64| {
            let count = LONGEST_RUN.min((size - offset) / unit);
            let ty = element.vector_of(Some(count as u32));
            (offset, self.read(b, from, offset, ty, unit))
        };
        // All are read first, because the two ranges may overlap.
        let offsets = (0..size).step_by((LONGEST_RUN * unit) as usize);
        for (offset, tags) in offsets.map(read_run).collect::<Vec<_>>() {
            self.write(call, to, offset, tags, unit, Stored::Bytes);
        }
    }

    /// Makes all the bytes of a variable unwritten, where its marker says that it starts to exist.
    pub(super) fn start_variable(&mut self, call: Value<'m>) {
        if let Some(twin) = self.private.twin_of(call.operand(0)) {
            let origin = self.origin_of(call, Marker::UnwrittenBytes);
            let size = self.editor.module().layout().size(twin.value_type());
            let b = self.before(call);
            b.fill(twin, origin, self.editor.int(32, size), twin.alignment());
        }
    }

    fn stored_type(&self, ty: Type<'m>) -> Option<Type<'m>> {
        tags::stored_type_for(self.editor.module().layout(), ty)
    }

    /// Loads the tags that lie `offset` bytes after `pointer`, which is a multiple of `align`.
    fn read(
        &self,
        b: &Builder<'_, 'm>,
        pointer: Value<'m>,
        offset: u64,
        ty: Type<'m>,
        align: u64,
    ) -> Value<'m> {
        if let Some(twin) = self.private.twin_of(pointer) {
            let load = b.load(ty, advance(b, twin, offset));
            load.set_alignment(align_at(align, offset));
            return load;
        }
        if !self.private.may_give_tags(pointer) {
            return ty.zero();
        }
        let align = self.editor.int(32, align_at(align, offset));
        let arguments = [advance(b, pointer, offset), align];
        call_primitive(b, Primitive::LoadTags, &arguments, ty, Effects::ReadsHidden)
    }

    /// Stores `tags` for `instruction`. Those that may not enter global memory are reported there, and
    /// the bytes then count as defined, so that one fault gives one finding.
    fn write(
        &mut self,
        instruction: Value<'m>,
        pointer: Value<'m>,
        offset: u64,
        mut tags: Value<'m>,
        align: u64,
        stored: Stored,
    ) {
        let b = &self.before(instruction);
        let align = align_at(align, offset);
        if let Some(twin) = self.private.twin_of(pointer) {
            return b.store_aligned(tags, advance(b, twin, offset), align);
        }
        if !self.private.may_hold_tags(pointer) {
            return;
        }
        let space = root_of(pointer).ty().address_space();
        if space != Some(space::LOCAL) && !tags.is_zero() {
            let mut is_faulty = stored.is_forbidden(b, tags);
            if space == Some(space::GENERIC) {
                let is_global = self.is_global(b, pointer);
                let is_global = b.broadcast(is_global, tags.ty().vector_length());
                is_faulty = b.each(LLVMAnd, is_faulty, is_global);
            }
            let usage = match instruction.is_atomic() {
                true => Use::Atomic,
                false => Use::Store,
            };
            self.report(instruction, only_if(b, is_faulty, tags), usage);
            tags = b.choose(is_faulty, tags.ty().zero(), tags);
        }
        let align = self.editor.int(32, align);
        let arguments = [advance(b, pointer, offset), align, tags];
        let void = self.editor.void_type();
        call_primitive(b, Primitive::StoreTags, &arguments, void, Effects::Hidden);
    }

    /// Makes `length` bytes at `pointer` count as defined.
    fn define(&self, b: &Builder<'_, 'm>, pointer: Value<'m>, length: Value<'m>, align: u64) {
        if let Some(twin) = self.private.twin_of(pointer) {
            b.fill(twin, 0, length, align);
        } else if self.private.may_hold_tags(pointer) {
            let arguments = [pointer, self.editor.int(32, align), length];
            let void = self.editor.void_type();
            call_primitive(b, Primitive::ClearTags, &arguments, void, Effects::Hidden);
        }
    }

    fn is_global(&self, b: &Builder<'_, 'm>, pointer: Value<'m>) -> Value<'m> {
        let arguments = [pointer, self.editor.int(32, AddressSpace::Global as u64)];
        let ty = pointer.ty();
        let global = call_primitive(b, Primitive::ToSpace, &arguments, ty, Effects::None);
        b.is_not_null(global)
    }
}

fn advance<'m>(b: &Builder<'_, 'm>, pointer: Value<'m>, offset: u64) -> Value<'m> {
    match offset {
        0 => pointer,
        _ => b.offset(pointer, offset as u32),
    }
}

/// Returns the alignment at `offset` bytes after a multiple of `align`.
fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align.max(1) | offset).trailing_zeros()
}

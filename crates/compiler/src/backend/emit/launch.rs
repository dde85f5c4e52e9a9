//! Reads what the driver says about a launch: the frame, the arguments and the table of surfaces.
//!
//! None of these change while the entry point runs, but LLVM cannot know that the kernel's stores
//! leave them alone. Each is therefore read once, in the preamble, when it is first asked for.

use super::simd::{Simd, gather};
use crate::assembly::{BinaryOp, Intrinsic, Operand, Type, Writer};
use crate::backend::ir::{Field, Id};
use rustc_hash::FxHashMap;
use softgen_abi::frame::{Frame, Surface};
use std::cell::{OnceCell, RefCell};
use std::mem::offset_of;

/// The words in a block of arguments, of which the first is the address of the `Frame`.
pub const BLOCK_WORDS: usize = 5;

pub struct Launch {
    /// The pointer to the [`Frame`].
    pub frame: Operand,
    /// The fields that the preamble has read, by their structure, offset and type.
    fields: RefCell<FxHashMap<(Operand, usize, Type), Operand>>,
    /// The limits that the preamble has computed, by the surface's number and the span.
    limits: RefCell<FxHashMap<(u64, u32), Operand>>,
    argument_block: OnceCell<Operand>,
}

impl Launch {
    pub fn new(frame: Operand) -> Self {
        Self {
            frame,
            fields: RefCell::default(),
            limits: RefCell::default(),
            argument_block: OnceCell::new(),
        }
    }

    /// Reads a field of a structure whose address is known in the preamble.
    pub fn field(&self, w: &mut Writer, structure: Operand, offset: usize, ty: Type) -> Operand {
        let read = |w: &mut Writer| {
            let address = w.offset_by(structure, offset as u64);
            w.load(ty, address)
        };
        let mut fields = self.fields.borrow_mut();
        let field = fields.entry((structure, offset, ty));
        *field.or_insert_with(|| w.in_preamble(read))
    }

    /// Reads the pointer at `offset` in the [`Frame`].
    pub fn pointer(&self, w: &mut Writer, offset: usize) -> Operand {
        self.field(w, self.frame, offset, Type::POINTER)
    }

    /// Returns the address of the field at `offset` in the staging area.
    pub fn staging(&self, w: &mut Writer, offset: usize) -> Operand {
        let staging = self.pointer(w, offset_of!(Frame, staging));
        w.offset_by(staging, offset as u64)
    }

    /// Returns the stack space in which all calls of trampolines pass their arguments. It starts with the frame.
    pub fn argument_block(&self, w: &mut Writer) -> Operand {
        *self.argument_block.get_or_init(|| {
            let block = w.aligned_variable(Type::I8.array(8 * BLOCK_WORDS as u64), 8);
            w.in_preamble(|w| w.store(self.frame, block));
            block
        })
    }

    /// Reads one of the sizes and offsets that hold for the whole launch.
    pub fn id(&self, w: &mut Writer, id: Id, dim: u8, ty: Type) -> Operand {
        let array = match id {
            Id::WorkDim => offset_of!(Frame, work_dim),
            Id::GlobalSize => offset_of!(Frame, global_size),
            Id::GlobalOffset => offset_of!(Frame, global_offset),
            Id::EnqueuedLocalSize => offset_of!(Frame, local_size),
            Id::GroupCount => offset_of!(Frame, group_count),
            _ => unreachable!("`{}` is not the same throughout a launch", id.name()),
        };
        let offset = array + usize::from(dim) * size_of::<u64>();
        self.field(w, self.frame, offset, ty)
    }

    /// Reads the value at `offset` in the block of arguments.
    pub fn argument(&self, w: &mut Writer, offset: u32, ty: Type) -> Operand {
        let args = self.pointer(w, offset_of!(Frame, args));
        self.field(w, args, offset as usize, ty)
    }

    /// Reads a field of the surface with this number, or of each lane's if that is a SIMD vector.
    pub fn surface_field(
        &self,
        w: &mut Writer,
        simd: &Simd,
        surface: Operand,
        field: Field,
        ty: Type,
    ) -> Operand {
        let offset = match field {
            Field::Base => offset_of!(Surface, base),
            Field::Size => offset_of!(Surface, size),
            Field::Image(word) => offset_of!(Surface, image) + usize::from(word) * size_of::<u32>(),
        };
        if !surface.ty.is_vector() {
            return self.read_surface(w, surface, offset, ty);
        }
        let table = self.pointer(w, offset_of!(Frame, surfaces));
        let offsets = offset_in_table(w, surface, offset);
        gather::gather(w, simd, ty, table, offsets, None)
    }

    /// Returns the host address of the first byte of a uniform surface.
    pub fn host_address(&self, w: &mut Writer, surface: Operand) -> Operand {
        self.read_surface(w, surface, offset_of!(Surface, host), Type::POINTER)
    }

    /// Returns the [`limit_for`] `span` bytes in a uniform surface.
    pub fn limit(&self, w: &mut Writer, surface: Operand, span: u32) -> Operand {
        let size = self.read_surface(w, surface, offset_of!(Surface, size), Type::I64);
        let Some(number) = surface.as_constant() else {
            return limit_for(w, size, span);
        };
        let mut limits = self.limits.borrow_mut();
        let limit = limits.entry((number, span));
        *limit.or_insert_with(|| w.in_preamble(|w| limit_for(w, size, span)))
    }

    /// Returns the address of a uniform surface's entry in the table.
    pub fn entry(&self, w: &mut Writer, surface: Operand) -> Operand {
        let table = self.pointer(w, offset_of!(Frame, surfaces));
        let offset = offset_in_table(w, surface, 0);
        w.offset(table, offset)
    }

    fn read_surface(&self, w: &mut Writer, surface: Operand, offset: usize, ty: Type) -> Operand {
        let table = self.pointer(w, offset_of!(Frame, surfaces));
        if let Some(number) = surface.as_constant() {
            return self.field(
                w,
                table,
                number as usize * size_of::<Surface>() + offset,
                ty,
            );
        }
        let offset = offset_in_table(w, surface, offset);
        let address = w.offset(table, offset);
        w.load(ty, address)
    }
}

fn offset_in_table(w: &mut Writer, surface: Operand, field_offset: usize) -> Operand {
    let entry = w.binary_const(BinaryOp::Mul, surface, size_of::<Surface>() as u64);
    w.binary_const(BinaryOp::Add, entry, field_offset as u64)
}

/// Returns the *limit* for accesses of `span` bytes among `size` bytes: an access lies inside
/// exactly if its offset is below the limit, unsigned. The limit is 0 if no such access fits, and a
/// negative offset counts as a large one, so one comparison covers every case.
pub fn limit_for(w: &mut Writer, size: Operand, span: u32) -> Operand {
    let last_byte = span.saturating_sub(1).into();
    match size.as_constant() {
        Some(size) => Type::I64.constant(size.saturating_sub(last_byte)),
        None => w.intrinsic(Intrinsic::USubSat, &[size, Type::I64.constant(last_byte)]),
    }
}

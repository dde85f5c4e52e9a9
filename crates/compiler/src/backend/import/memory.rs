//! Translates pointer arithmetic, loads, stores, atomics and block copies.

use super::values::{is_pointer, members, scalar_type};
use super::*;
use crate::llvm::{AtomicOp, Type, TypeKind};
use softgen_abi::frame::PRIVATE_SURFACE;

/// The most elements in one access.
const LONGEST_RUN: usize = 16;
/// A longer copy or fill becomes a loop.
const MOST_UNROLLED_ELEMENTS: u64 = 64;

/// The parts of a pointer, with the alignment that the source promises for it.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub surface: Value,
    pub offset: Value,
    pub align: u64,
    pub privacy: Privacy,
}

/// Where the bytes of a copy or fill come from.
#[derive(Clone, Copy)]
pub enum Bytes {
    Copied(Pointer),
    /// The source may overlap the destination.
    Moved(Pointer),
    Repeated(Value),
}

impl<'m> Importer<'_, 'm> {
    pub fn variable(&mut self, alloca: llvm::Value<'m>) -> Result<Vec<Value>> {
        let count = alloca
            .operand(0)
            .as_u64()
            .ok_or("arrays of variable length are not allowed")?;
        let size = self.layout.size(alloca.value_type()).saturating_mul(count);
        Ok(self.new_variable(size, alloca.alignment()).into())
    }

    /// Returns the parts of a pointer to a new private variable.
    fn new_variable(&mut self, size: u64, align: u64) -> [Value; 2] {
        let number = self.f.private_variables.len() as u32;
        let pointer = self.pointer;
        self.f
            .private_variables
            .push(PrivateVariable { size, align });
        [
            self.f.variable(number),
            self.b().op(Op::VariableStart(number), pointer, &[]),
        ]
    }

    /// Copies the `size` bytes at `source` into a new private variable, and returns a pointer to it.
    pub fn private_copy(
        &mut self,
        source: llvm::Value<'m>,
        size: u64,
        align: u64,
    ) -> Result<Vec<Value>> {
        let from = self.aligned_pointer(source, align)?;
        let [surface, offset] = self.new_variable(size, align);
        let length = self.f.constant(self.pointer, size);
        self.write_bytes(
            Pointer {
                surface,
                offset,
                align,
                privacy: Privacy::Always,
            },
            Bytes::Copied(from),
            length,
        );
        Ok(vec![surface, offset])
    }

    pub fn element_pointer(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let [surface, mut offset] = self.parts(inst.operand(0))?[..] else {
            return Err(unsupported(inst));
        };
        if inst.operand(0).is_zero() {
            // Adding an address to the null pointer is a way to make a pointer of it.
            self.surfaces.note_flat_pointer();
        }
        let mut ty = inst.source_type();
        let pointer = self.pointer;
        for (position, index) in inst.operands().skip(1).enumerate() {
            if position > 0 && ty.kind() == TypeKind::LLVMStructTypeKind {
                let field = index.as_u64().ok_or_else(|| unsupported(inst))?;
                let start = self.layout.field_offset(ty, field as u32);
                offset = self.b().bin_const(Bin::Add, offset, start);
                ty = members(ty)[field as usize];
                continue;
            }
            if position > 0 {
                ty = scalar_type(ty);
            }
            let index = self.scalar(index)?;
            let size = self.layout.size(ty);
            let mut b = self.b();
            let index = b.resize(index, pointer, true);
            let step = b.bin_const(Bin::Mul, index, size);
            offset = b.bin(Bin::Add, offset, step);
        }
        Ok(vec![surface, offset])
    }

    pub fn aligned_pointer(&mut self, pointer: llvm::Value<'m>, align: u64) -> Result<Pointer> {
        let parts = self.parts(pointer)?;
        Ok(Pointer {
            surface: parts[0],
            offset: parts[1],
            align: align.max(1),
            privacy: self.privacy(pointer),
        })
    }

    fn advance(&mut self, target: Pointer, bytes: u64) -> Pointer {
        let offset = self.b().bin_const(Bin::Add, target.offset, bytes);
        Pointer {
            offset,
            align: 1 << (target.align | bytes).trailing_zeros(),
            ..target
        }
    }

    fn access(
        &mut self,
        op: impl Fn(Access) -> Op,
        ty: Ty,
        target: Pointer,
        count: usize,
        data: &[Value],
    ) -> Value {
        let no_index = self.f.constant(self.pointer, 0);
        let args = [&[target.surface, target.offset, no_index], data].concat();
        let mut access = Access::new(count, target.align);
        access.privacy = target.privacy;
        self.b().masked(op(access), ty, &args)
    }

    /// Returns the offset in the block of arguments of the `size` bytes at `target`, if they lie there.
    fn in_arguments(&self, target: Pointer, size: u64) -> Option<u32> {
        let surface = self.f.as_const(target.surface)? as u32;
        self.surfaces
            .in_arguments(surface, self.f.as_const(target.offset)?, size)
    }

    pub fn read(&mut self, target: Pointer, ty: Ty, count: usize) -> Vec<Value> {
        // A kernel that writes to a by-value argument has a copy of it, so this one never changes.
        if let Some(first) = self.in_arguments(target, count as u64 * u64::from(ty.bytes())) {
            let field = |index: u32| self.b().op(Op::Arg(first + index * ty.bytes()), ty, &[]);
            return (0..count as u32).map(field).collect();
        }
        let mut elements = Vec::new();
        for first in (0..count).step_by(LONGEST_RUN) {
            let target = self.advance(target, first as u64 * u64::from(ty.bytes()));
            let count = LONGEST_RUN.min(count - first);
            let load = self.access(Op::Load, ty, target, count, &[]);
            elements
                .extend((0..count).map(|index| self.b().op(Op::Element(index as u8), ty, &[load])));
        }
        elements
    }

    pub fn write(&mut self, mut target: Pointer, elements: &[Value]) {
        for run in elements.chunks(LONGEST_RUN) {
            self.access(Op::Store, Ty::Void, target, run.len(), run);
            target = self.advance(
                target,
                run.len() as u64 * u64::from(self.f[run[0]].ty.bytes()),
            );
        }
    }

    /// The scalars and vectors within a type, each with its offset.
    fn pieces(&self, ty: Type<'m>, start: u64) -> Vec<(Type<'m>, u64)> {
        let offset = |index: usize, member| match ty.kind() {
            TypeKind::LLVMStructTypeKind => self.layout.field_offset(ty, index as u32),
            _ => index as u64 * self.layout.size(member),
        };
        match ty.kind() {
            TypeKind::LLVMStructTypeKind | TypeKind::LLVMArrayTypeKind => members(ty)
                .into_iter()
                .enumerate()
                .flat_map(|(index, member)| self.pieces(member, start + offset(index, member)))
                .collect(),
            _ => vec![(ty, start)],
        }
    }

    /// Says how a scalar or vector is stored. Returns the types of its values, where a pointer counts
    /// as its address, and then the type and the number of the elements that hold them in memory.
    fn stored_form(&self, ty: Type<'m>) -> Result<(Vec<Ty>, Ty, usize)> {
        let mut types = self.types(ty)?;
        if is_pointer(ty) {
            types = vec![self.pointer; types.len() / 2];
        }
        if matches!(types[0].bits(), 8 | 16 | 32 | 64) {
            let (element, count) = (types[0], types.len());
            return Ok((types, element, count));
        }
        let bytes = (types[0].bits() * types.len() as u32).div_ceil(8);
        let unit = 1 << bytes.trailing_zeros().min(2);
        Ok((types, Ty::int(unit * 8), (bytes / unit) as usize))
    }

    pub fn load(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let whole = self.aligned_pointer(inst.operand(0), inst.alignment())?;
        let mut parts = Vec::new();
        for (ty, offset) in self.pieces(inst.ty(), 0) {
            let (types, element, count) = self.stored_form(ty)?;
            let target = self.advance(whole, offset);
            let stored = match inst.is_atomic() {
                true => vec![self.access(
                    |access| Op::Atomic(Atomic::Load, access),
                    element.as_int(),
                    target,
                    1,
                    &[],
                )],
                false => self.read(target, element, count),
            };
            for value in self.b().regroup(&stored, types[0], types.len()) {
                if is_pointer(ty) {
                    parts.extend(self.loaded_pointer(ty, value))
                } else {
                    parts.push(value)
                }
            }
        }
        if inst.is_volatile_load() {
            // The fence keeps the load inside its loop, and costs nothing on x86.
            self.b().op(Op::Fence { sequential: false }, Ty::Void, &[]);
        }
        Ok(parts)
    }

    pub fn store(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let whole = self.aligned_pointer(inst.operand(1), inst.alignment())?;
        let mut parts = self.parts(inst.operand(0))?.into_iter();
        for (ty, offset) in self.pieces(inst.operand(0).ty(), 0) {
            let (types, element, count) = self.stored_form(ty)?;
            let mut values: Vec<Value> = parts.by_ref().take(self.types(ty)?.len()).collect();
            if is_pointer(ty) {
                values = values
                    .chunks(2)
                    .map(|pointer| self.address(pointer))
                    .collect();
            }
            let target = self.advance(whole, offset);
            if inst.is_atomic() {
                let data = self.b().regroup(&values, types[0].as_int(), 1);
                self.access(
                    |access| Op::Atomic(Atomic::Exchange, access),
                    types[0].as_int(),
                    target,
                    1,
                    &data,
                );
            } else {
                let data = self.b().regroup(&values, element, count);
                self.write(target, &data);
            }
        }
        Ok(Vec::new())
    }

    pub fn atomic(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let target = self.aligned_pointer(inst.operand(0), inst.alignment())?;
        let data: Vec<Value> = inst
            .operands()
            .skip(1)
            .map(|operand| self.scalar(operand))
            .collect::<Result<_>>()?;
        let ty = self.f[data[0]].ty;
        let kind = match data.len() {
            2 => Atomic::CompareExchange,
            _ => read_modify_write(inst.atomic_op()).ok_or_else(|| unsupported(inst))?,
        };
        let data: Vec<Value> = data
            .into_iter()
            .map(|value| self.b().cast(Cast::Bits, value, ty.as_int()))
            .collect();
        // OpenCL C 1.2 has no atomic load, so programs add or `or` a zero. That needs no lock: other
        // threads learn of it only through a later atomic write, which is always a full fence.
        let changes_nothing = matches!(
            kind,
            Atomic::Update(Bin::Add | Bin::Sub | Bin::Or | Bin::Xor)
        ) && self.f.as_const(data[0]) == Some(0);
        let (kind, data) = match changes_nothing {
            true => (Atomic::Load, Vec::new()),
            false => (kind, data),
        };
        let old = self.access(
            |access| Op::Atomic(kind, access),
            ty.as_int(),
            target,
            1,
            &data,
        );
        let mut results = vec![self.b().cast(Cast::Bits, old, ty)];
        if kind == Atomic::CompareExchange {
            results.push(self.b().compare(IntCmp::Eq, old, data[0]));
        }
        Ok(results)
    }

    /// Translates `memcpy`, `memmove` or `memset`.
    pub fn copy_or_fill(&mut self, call: llvm::Value<'m>, name: &str) -> Result<Vec<Value>> {
        let align = |param: u32| call.argument_alignment(param);
        let to = self.aligned_pointer(call.operand(0), align(0))?;
        let source = match name {
            "memset" | "memset.inline" => Bytes::Repeated(self.scalar(call.operand(1))?),
            "memmove" => Bytes::Moved(self.aligned_pointer(call.operand(1), align(1))?),
            _ => Bytes::Copied(self.aligned_pointer(call.operand(1), align(1))?),
        };
        let length = self.scalar(call.operand(2))?;
        self.write_bytes(to, source, length);
        Ok(Vec::new())
    }

    pub fn write_bytes(&mut self, to: Pointer, source: Bytes, length: Value) {
        let from = match source {
            Bytes::Copied(from) | Bytes::Moved(from) => Some(from),
            Bytes::Repeated(_) => None,
        };
        let known_length = self.f.as_const(length);
        let unit = 1
            << (to.align | from.map_or(0, |from| from.align) | known_length.unwrap_or(1) | 4)
                .trailing_zeros();
        let ty = Ty::int(unit * 8);
        let fill = match source {
            Bytes::Repeated(byte) => Some(self.b().regroup(&vec![byte; unit as usize], ty, 1)[0]),
            _ => None,
        };
        let copy = |this: &mut Self, at: Value, count: usize| {
            let mut moved = |target: Pointer| Pointer {
                offset: this.b().bin(Bin::Add, target.offset, at),
                align: unit.into(),
                ..target
            };
            let (to, from) = (moved(to), from.map(moved));
            let data = from.map_or_else(
                || fill.as_slice().repeat(count),
                |from| this.read(from, ty, count),
            );
            this.write(to, &data);
        };

        let pointer = self.pointer;
        let zero = self.f.constant(pointer, 0);
        if let Some(count) = known_length
            .map(|length| length / u64::from(unit))
            .filter(|&count| count <= MOST_UNROLLED_ELEMENTS)
        {
            return copy(self, zero, count as usize);
        }

        let (body, after) = (self.f.add_block(), self.f.add_block());
        let backwards = match source {
            Bytes::Moved(from) => self.lies_after(to, from),
            _ => self.f.boolean(false),
        };
        let mut b = self.b();
        let length = b.resize(length, pointer, false);
        let is_empty = b.compare_const(IntCmp::Eq, length, 0);
        b.finish(Exit::Branch(
            is_empty,
            [Edge::to(after), Edge::new(body, vec![zero])],
        ));

        self.current = body;
        let done = self.f.add_param(body, pointer);
        let mut b = self.b();
        let next = b.bin_const(Bin::Add, done, unit.into());
        let from_end = b.bin(Bin::Sub, length, next);
        let at = b.select(backwards, from_end, done);
        let more = b.compare(IntCmp::Ult, next, length);
        copy(self, at, 1);
        self.b().finish(Exit::Branch(
            more,
            [Edge::new(body, vec![next]), Edge::to(after)],
        ));
        self.current = after;
    }

    /// Whether `to` lies after `from`. The answer matters only if their bytes overlap, which they may
    /// do in different surfaces.
    fn lies_after(&mut self, to: Pointer, from: Pointer) -> Value {
        // Taking the address of a private variable makes it escape, so that is avoided where possible.
        let is_variable = |surface: Value| matches!(self.f[surface].op, Op::Variable(_));
        let is_named = |surface: Value| {
            let number = self.f.as_const(surface);
            is_variable(surface) || number.is_some_and(|number| number > PRIVATE_SURFACE.into())
        };
        let surfaces = [to.surface, from.surface];
        let are_apart = surfaces.into_iter().any(is_variable) && surfaces.into_iter().all(is_named);
        let [to, from] = match to.surface == from.surface || are_apart {
            true => [to.offset, from.offset],
            false => [to, from].map(|each| self.address(&[each.surface, each.offset])),
        };
        self.b().compare(IntCmp::Ugt, to, from)
    }
}

fn read_modify_write(op: AtomicOp) -> Option<Atomic> {
    use AtomicOp::*;
    Some(Atomic::Update(match op {
        LLVMAtomicRMWBinOpXchg => return Some(Atomic::Exchange),
        LLVMAtomicRMWBinOpAdd => Bin::Add,
        LLVMAtomicRMWBinOpSub => Bin::Sub,
        LLVMAtomicRMWBinOpAnd => Bin::And,
        LLVMAtomicRMWBinOpOr => Bin::Or,
        LLVMAtomicRMWBinOpXor => Bin::Xor,
        LLVMAtomicRMWBinOpMax => Bin::SMax,
        LLVMAtomicRMWBinOpMin => Bin::SMin,
        LLVMAtomicRMWBinOpUMax => Bin::UMax,
        LLVMAtomicRMWBinOpUMin => Bin::UMin,
        LLVMAtomicRMWBinOpFAdd => Bin::FAdd,
        LLVMAtomicRMWBinOpFSub => Bin::FSub,
        LLVMAtomicRMWBinOpFMax => Bin::FMax,
        LLVMAtomicRMWBinOpFMin => Bin::FMin,
        _ => return None,
    }))
}

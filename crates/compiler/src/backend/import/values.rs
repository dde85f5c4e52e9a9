//! Takes constants, vectors and aggregates apart into scalars.
//!
//! Assumes: `undef` and poison can both become the IR's `undef`, and an index outside a vector can
//! give any element. A `freeze` fixes a literal at 0. Any other operand already has one value for
//! all its uses, so its `freeze` is dropped.

use super::*;
use crate::llvm::{Type, TypeKind};
use softgen_abi::frame::FLAT_SURFACE;

/// An aggregate of more bytes than this is refused as a value.
const MOST_PARTS: u64 = 1 << 16;

/// The type of the elements of a vector, or a scalar type itself.
pub fn scalar_type(ty: Type) -> Type {
    ty.elements().map_or(ty, |(element, _)| element)
}

pub fn is_half(ty: Type) -> bool {
    scalar_type(ty).kind() == TypeKind::LLVMHalfTypeKind
}

pub fn is_pointer(ty: Type) -> bool {
    matches!(
        scalar_type(ty).kind(),
        TypeKind::LLVMPointerTypeKind | TypeKind::LLVMTargetExtTypeKind
    )
}

/// The elements or fields of an aggregate or vector.
pub fn members(ty: Type) -> Vec<Type> {
    match ty.elements() {
        Some((element, count)) => vec![element; count as usize],
        None => ty.fields().collect(),
    }
}

impl<'m> Importer<'_, 'm> {
    /// The types of the parts of a value of type `ty`.
    pub fn types(&self, ty: Type<'m>) -> Result<Vec<Ty>> {
        use TypeKind::*;
        Ok(match ty.kind() {
            LLVMVoidTypeKind => Vec::new(),
            LLVMIntegerTypeKind | LLVMHalfTypeKind => vec![Ty::int(
                ty.bits()
                    .filter(|&bits| bits <= 1024)
                    .ok_or_else(|| unsupported(ty))?,
            )],
            LLVMFloatTypeKind => vec![Ty::F32],
            LLVMDoubleTypeKind => vec![Ty::F64],
            LLVMPointerTypeKind | LLVMTargetExtTypeKind => vec![I32, self.pointer],
            LLVMVectorTypeKind | LLVMArrayTypeKind | LLVMStructTypeKind
                if self.layout.size(ty) <= MOST_PARTS =>
            {
                members(ty)
                    .into_iter()
                    .map(|member| self.types(member))
                    .collect::<Result<Vec<_>>>()?
                    .concat()
            }
            _ => return Err(unsupported(ty)),
        })
    }

    /// The parts of a constant, or of a value that has been translated.
    pub fn parts(&mut self, value: llvm::Value<'m>) -> Result<Vec<Value>> {
        if let Some(parts) = self.values.get(&value) {
            return Ok(parts.clone());
        }
        let types = self.types(value.ty())?;
        if value.is_undefined() {
            return Ok(types.into_iter().map(|ty| self.f.undef(ty)).collect());
        }
        if value.is_zero() {
            return Ok(types.into_iter().map(|ty| self.f.constant(ty, 0)).collect());
        }
        if value.opcode().is_some() && value.is_constant() {
            return self.instruction(value);
        }
        if let Some(bits) = value.as_bits() {
            return Ok(vec![self.f.constant(types[0], bits)]);
        }
        if let Some(words) = value.as_words() {
            let words: Vec<Value> = words
                .into_iter()
                .map(|word| self.f.constant(I64, word))
                .collect();
            return Ok(self.b().regroup(&words, types[0], 1));
        }
        if value.is_function() {
            // Only its identity can matter, as nothing is called through a pointer.
            return Ok(self.start_of(FLAT_SURFACE));
        }
        let mut parts = Vec::new();
        for index in 0..members(value.ty()).len() {
            parts.extend(
                self.parts(
                    value
                        .element(index as u32)
                        .ok_or_else(|| unsupported(value))?,
                )?,
            );
        }
        if parts.len() == types.len() {
            Ok(parts)
        } else {
            Err(unsupported(value))
        }
    }

    pub fn scalar(&mut self, value: llvm::Value<'m>) -> Result<Value> {
        match self.parts(value)?[..] {
            [scalar] => Ok(scalar),
            _ => Err(unsupported(value)),
        }
    }

    /// A pointer's device address.
    pub fn address(&mut self, pointer: &[Value]) -> Value {
        let ty = self.pointer;
        let base = self.b().op(Op::Surface(Field::Base), ty, &[pointer[0]]);
        self.b().bin(Bin::Add, base, pointer[1])
    }

    pub fn freeze(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let parts = self.parts(inst.operand(0))?;
        Ok(parts
            .into_iter()
            .map(|part| {
                if self.f.is_undef(part) {
                    self.f.constant(self.f[part].ty, 0)
                } else {
                    part
                }
            })
            .collect())
    }

    pub fn select(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let (conditions, a, b) = (
            self.parts(inst.operand(0))?,
            self.parts(inst.operand(1))?,
            self.parts(inst.operand(2))?,
        );
        let each = a.len() / conditions.len();
        Ok((0..a.len())
            .map(|at| self.b().select(conditions[at / each], a[at], b[at]))
            .collect())
    }

    /// Translates `extractelement` and `insertelement`. A variable index becomes a select for each element.
    pub fn element(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let mut vector = self.parts(inst.operand(0))?;
        let width = self.types(scalar_type(inst.operand(0).ty()))?.len();
        let index = self.scalar(inst.operand(inst.operand_count() - 1))?;
        let index = self.b().resize(index, I32, false);
        let inserts = inst.opcode() == Some(Opcode::LLVMInsertElement);
        let mut single = if inserts {
            self.parts(inst.operand(1))?
        } else {
            vector[..width].to_vec()
        };
        for (at, part) in vector.iter_mut().enumerate() {
            let mut b = self.b();
            let chosen = b.compare_const(IntCmp::Eq, index, (at / width) as u64);
            let (to, from) = if inserts {
                (part, single[at % width])
            } else {
                (&mut single[at % width], *part)
            };
            *to = b.select(chosen, from, *to);
        }
        Ok(if inserts { vector } else { single })
    }

    /// Translates `extractvalue` and `insertvalue`.
    pub fn field(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let mut whole = self.parts(inst.operand(0))?;
        let mut ty = inst.operand(0).ty();
        let mut start = 0;
        for index in inst.indices() {
            let members = members(ty);
            for &earlier in &members[..index as usize] {
                start += self.types(earlier)?.len();
            }
            ty = members[index as usize];
        }
        let field = start..start + self.types(ty)?.len();
        if inst.opcode() == Some(Opcode::LLVMExtractValue) {
            return Ok(whole[field].to_vec());
        }
        whole.splice(field, self.parts(inst.operand(1))?);
        Ok(whole)
    }

    pub fn shuffle(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let both = [self.parts(inst.operand(0))?, self.parts(inst.operand(1))?].concat();
        let unset = self.parts(scalar_type(inst.ty()).poison())?;
        let pick = |index: Option<usize>| {
            index.map_or(&unset[..], |index| {
                &both[index * unset.len()..][..unset.len()]
            })
        };
        Ok(inst.shuffle_mask().flat_map(pick).copied().collect())
    }
}

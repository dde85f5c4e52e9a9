//! Lays out variables and works out their first contents.

use super::calls::{closure, references};
use crate::llvm::{Layout, Module, Opcode, TypeKind, Value};
use crate::{Result, space};
use softgen_abi::program::DataSegment;
use std::collections::HashMap;

const MAX_SEGMENT_SIZE: u64 = 256 << 20;

/// The variables that the initialiser of `variable` points to.
pub fn referents(variable: Value) -> Vec<Value> {
    let mut named = references(variable);
    named.retain(|value| value.is_global_variable());
    named
}

/// The variables in `ProgramInfo::globals`, with their offsets. These are the ones in the global
/// address space and, since a pointer cannot lead from one segment into another, the constants
/// that initialisers connect them with. Call it before any pass has dropped a variable.
pub fn shared_globals(module: &Module) -> Result<Vec<(Value<'_>, u64)>> {
    let variables = shared(module);
    let (offsets, ..) = place(module.layout(), &variables)?;
    Ok(variables.into_iter().zip(offsets).collect())
}

pub(super) fn in_global_space(module: &Module) -> impl Iterator<Item = Value<'_>> {
    let defined = module
        .globals()
        .filter(|variable| !variable.is_declaration());
    defined
        .filter(|variable| variable.ty().address_space() == Some(space::GLOBAL))
        .filter(|variable| !variable.name().starts_with("llvm."))
}

pub(super) fn shared(module: &Module) -> Vec<Value<'_>> {
    let mut neighbours: HashMap<Value, Vec<Value>> = HashMap::new();
    for variable in module
        .globals()
        .filter(|variable| !variable.name().starts_with("llvm."))
    {
        for referent in referents(variable) {
            neighbours.entry(variable).or_default().push(referent);
            neighbours.entry(referent).or_default().push(variable);
        }
    }
    closure(in_global_space(module), |variable| {
        neighbours.remove(&variable).unwrap_or_default()
    })
}

/// Lays out `variables`, which must include their own [`referents`], and gives their offsets.
pub fn data<'m>(module: &'m Module, variables: &[Value<'m>]) -> Result<(DataSegment, Vec<u64>)> {
    let layout = module.layout();
    let (offsets, size, align) = place(layout, variables)?;
    let mut writer = Writer {
        layout,
        homes: variables
            .iter()
            .copied()
            .zip(offsets.iter().copied())
            .collect(),
        segment: DataSegment {
            bytes: vec![0; size as usize],
            align,
            relocations: Vec::new(),
        },
    };
    for (variable, &offset) in variables.iter().zip(&offsets) {
        if let Some(initializer) = variable.initializer() {
            writer.write(initializer, offset).ok_or_else(|| {
                format!(
                    "the initialiser of '{}' cannot be worked out before a launch",
                    variable.name()
                )
            })?;
        }
    }
    Ok((writer.segment, offsets))
}

/// The offsets, and the size and alignment of the whole.
pub(super) fn place(layout: Layout, variables: &[Value]) -> Result<(Vec<u64>, u64, u64)> {
    let (mut offsets, mut end, mut most_aligned) = (Vec::new(), 0_u64, 0);
    for variable in variables {
        let ty = variable.value_type();
        let align = variable.alignment().max(layout.align(ty));
        let offset = end.next_multiple_of(align);
        end = offset.saturating_add(layout.size(ty));
        if end.max(align) > MAX_SEGMENT_SIZE {
            let (name, limit) = (variable.name(), MAX_SEGMENT_SIZE >> 20);
            return Err(format!(
                "with '{name}', the program's variables take more than {limit} MiB"
            )
            .into());
        }
        most_aligned = align.max(most_aligned);
        offsets.push(offset);
    }
    Ok((offsets, end, most_aligned))
}

struct Writer<'m> {
    layout: Layout<'m>,
    homes: HashMap<Value<'m>, u64>,
    segment: DataSegment,
}

/// A scalar constant.
struct Scalar {
    bits: u64,
    /// The bits are an offset into the segment.
    relative: bool,
}

impl<'m> Writer<'m> {
    fn write(&mut self, value: Value<'m>, offset: u64) -> Option<()> {
        let ty = value.ty();
        if value.is_zero() || value.is_undefined() {
            return Some(());
        }
        if let Some(bytes) = value.as_bytes() {
            self.put(bytes, offset);
        } else if let Some((element, count)) = ty.elements() {
            let stride = self.layout.size(element);
            for index in 0..count {
                self.write(value.element(index as u32)?, offset + index * stride)?;
            }
        } else if ty.kind() == TypeKind::LLVMStructTypeKind {
            for field in 0..ty.fields().len() as u32 {
                self.write(
                    value.element(field)?,
                    offset + self.layout.field_offset(ty, field),
                )?;
            }
        } else {
            let (scalar, size) = (self.evaluate(value)?, self.layout.store_size(ty));
            if scalar.relative {
                (size * 8 == self.layout.pointer_bits().into()).then_some(())?;
                self.segment.relocations.push(offset);
            }
            self.put(scalar.bits.to_le_bytes().get(..size as usize)?, offset);
        }
        Some(())
    }

    fn put(&mut self, bytes: &[u8], offset: u64) {
        self.segment.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn evaluate(&self, value: Value<'m>) -> Option<Scalar> {
        if value.is_zero() || value.is_undefined() {
            return Some(Scalar {
                bits: 0,
                relative: false,
            });
        }
        if let Some(bits) = value.as_bits() {
            return Some(Scalar {
                bits,
                relative: false,
            });
        }
        if let Some(&bits) = self.homes.get(&value) {
            return Some(Scalar {
                bits,
                relative: true,
            });
        }
        let opcode = value.opcode()?;
        let base = self.evaluate(value.operand(0))?;
        let step = match opcode {
            Opcode::LLVMAddrSpaceCast
            | Opcode::LLVMBitCast
            | Opcode::LLVMIntToPtr
            | Opcode::LLVMPtrToInt => 0,
            Opcode::LLVMAdd => value.operand(1).as_u64()?,
            Opcode::LLVMGetElementPtr => self.element_offset(value)?,
            _ => return None,
        };
        Some(Scalar {
            bits: base.bits.wrapping_add(step),
            ..base
        })
    }

    fn element_offset(&self, address: Value<'m>) -> Option<u64> {
        let (mut ty, mut offset) = (address.source_type(), 0_u64);
        for (depth, index) in address.operands().skip(1).enumerate() {
            let index = index.as_i64()? as u64;
            let step = if depth > 0 && ty.kind() == TypeKind::LLVMStructTypeKind {
                let step = self.layout.field_offset(ty, index as u32);
                ty = ty.fields().nth(index as usize)?;
                step
            } else {
                if depth > 0 {
                    ty = ty.elements()?.0;
                }
                index.wrapping_mul(self.layout.size(ty))
            };
            offset = offset.wrapping_add(step);
        }
        Some(offset)
    }
}

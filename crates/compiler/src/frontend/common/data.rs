//! Lays out variables in a data segment, and computes their first contents.

use super::references::{reachable, references};
use crate::llvm::{Layout, Module, Opcode, TypeKind, Value};
use crate::{Result, space};
use softgen_abi::program::DataSegment;
use std::collections::HashMap;

const MAX_SEGMENT_SIZE: u64 = 256 << 20;
/// No identifier starts with this.
pub const SHARED_PREFIX: &str = "shared:";

/// Returns the offset in `ProgramInfo::globals` of each variable that lies there, by its name.
///
/// Call this before any pass has dropped a variable. It starts their names with [`SHARED_PREFIX`],
/// so that a variable of the library cannot be taken for one that has been dropped.
pub fn shared_variables(module: &mut Module) -> Result<HashMap<String, u64>> {
    let names: Vec<String> = module.edit(|editor| {
        let variables = shared(editor.module()).into_iter();
        let renamed = variables.enumerate().map(|(index, variable)| {
            let name = match variable.name() {
                "" => format!("{SHARED_PREFIX}{index}"),
                name => format!("{SHARED_PREFIX}{name}"),
            };
            editor.rename(variable, &name);
            name
        });
        renamed.collect()
    });
    let by_name: HashMap<&str, Value> = module.globals().map(|v| (v.name(), v)).collect();
    let variables: Option<Vec<Value>> = names.iter().map(|n| by_name.get(&**n).copied()).collect();
    let variables = variables.ok_or("a variable has a reserved name")?;
    let offsets = lay_out(module.layout(), &variables)?.offsets;
    Ok(names.into_iter().zip(offsets).collect())
}

/// Returns the variables that the program defines in the global address space.
pub(super) fn in_global_space(module: &Module) -> impl Iterator<Item = Value<'_>> {
    in_space(module, space::GLOBAL)
}

fn in_space(module: &Module, space: u32) -> impl Iterator<Item = Value<'_>> {
    module
        .globals()
        .filter(|variable| !variable.is_declaration() && !variable.is_llvm_intrinsic())
        .filter(move |variable| variable.ty().address_space() == Some(space))
}

/// Returns the variables that all kernels of the program share, in the order of their addresses.
///
/// These are the ones in the global address space, and the constants, because one kernel may leave a
/// pointer to a constant for another. If the constants cannot all be laid out together, each variant
/// gets a copy of those that it uses, and fails only if it needs a faulty one.
pub(super) fn shared(module: &Module) -> Vec<Value<'_>> {
    let everything = in_global_space(module).chain(in_space(module, space::CONSTANT));
    let everything = connected_with(module, everything);
    match data_segment(module, &everything) {
        Ok(_) => everything,
        Err(_) => connected_with(module, in_global_space(module)),
    }
}

/// Returns `roots` and the variables that initialisers connect with them, in either direction. These
/// must lie together, because a relocation cannot lead from one segment into another.
fn connected_with<'m>(
    module: &'m Module,
    roots: impl Iterator<Item = Value<'m>>,
) -> Vec<Value<'m>> {
    let mut neighbours: HashMap<Value, Vec<Value>> = HashMap::new();
    for variable in module.globals().filter(|v| !v.is_llvm_intrinsic()) {
        let targets = references(variable).into_iter();
        for target in targets.filter(|target| target.is_global_variable()) {
            neighbours.entry(variable).or_default().push(target);
            neighbours.entry(target).or_default().push(variable);
        }
    }
    reachable(roots, |variable| {
        neighbours.remove(&variable).unwrap_or_default()
    })
}

/// Returns a segment that holds `variables`, and the offset of each. They must include every
/// variable that their initialisers point to.
pub fn data_segment<'m>(
    module: &'m Module,
    variables: &[Value<'m>],
) -> Result<(DataSegment, Vec<u64>)> {
    let layout = module.layout();
    let SegmentLayout {
        offsets,
        size,
        align,
    } = lay_out(layout, variables)?;
    let mut writer = SegmentWriter {
        layout,
        offsets: variables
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
                let name = variable.name();
                format!("the initialiser of '{name}' cannot be worked out before a launch")
            })?;
        }
    }
    Ok((writer.segment, offsets))
}

/// The offset of each variable in a segment, and the size and alignment of the whole.
#[derive(Default)]
pub(super) struct SegmentLayout {
    offsets: Vec<u64>,
    size: u64,
    align: u64,
}

/// Places `variables` one after the other, and fails if they take too much room.
pub(super) fn lay_out(layout: Layout, variables: &[Value]) -> Result<SegmentLayout> {
    let mut segment = SegmentLayout::default();
    for variable in variables {
        let ty = variable.value_type();
        let align = variable.alignment().max(layout.align(ty));
        let offset = segment.size.next_multiple_of(align);
        segment.size = offset.saturating_add(layout.size(ty));
        if segment.size.max(align) > MAX_SEGMENT_SIZE {
            let name = variable.name();
            let limit = MAX_SEGMENT_SIZE >> 20;
            return Err(format!(
                "with '{name}', the program's variables take more than {limit} MiB"
            )
            .into());
        }
        segment.align = segment.align.max(align);
        segment.offsets.push(offset);
    }
    Ok(segment)
}

/// Writes initialisers into a segment. Its methods return `None` for a constant whose value is not
/// known before a launch.
struct SegmentWriter<'m> {
    layout: Layout<'m>,
    offsets: HashMap<Value<'m>, u64>,
    segment: DataSegment,
}

/// The value of a scalar constant.
struct Scalar {
    bits: u64,
    /// Whether the bits are an offset into the segment, to which its address has yet to be added.
    needs_relocation: bool,
}

impl<'m> SegmentWriter<'m> {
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
            let scalar = self.evaluate(value)?;
            let size = self.layout.store_size(ty);
            if scalar.needs_relocation {
                if size * 8 != self.layout.pointer_bits().into() {
                    return None;
                }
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
                needs_relocation: false,
            });
        }
        if let Some(bits) = value.as_bits() {
            return Some(Scalar {
                bits,
                needs_relocation: false,
            });
        }
        if let Some(&bits) = self.offsets.get(&value) {
            return Some(Scalar {
                bits,
                needs_relocation: true,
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

    /// Returns the number of bytes that a constant `getelementptr` adds to its base.
    fn element_offset(&self, address: Value<'m>) -> Option<u64> {
        let mut ty = address.source_type();
        let mut offset = 0_u64;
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

//! Translates the loads of built-in variables, such as the global id, into work-item functions.
//!
//! Such a variable has no address. A pointer to it is followed through casts and access chains while
//! the module is translated, and only a load of it writes any code.

use super::binary::Operands;
use super::builtin_calls::Argument;
use super::fault::{Fault, Result};
use super::translator::{Item, Translator};
use super::types::Type;
use super::value::Value;
use spirv::{BuiltIn, Decoration, Op};

/// What the function for a built-in variable takes and returns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Query {
    /// It returns a `size_t` for each dimension.
    Dimensions,
    Size,
    Uint,
    /// It returns a `uint4`.
    Mask,
}

#[rustfmt::skip]
const VARIABLES: [(BuiltIn, &str, Query); 22] = {
    use {BuiltIn::*, Query::*};
    [
        (GlobalInvocationId, "get_global_id", Dimensions),
        (GlobalSize, "get_global_size", Dimensions),
        (GlobalOffset, "get_global_offset", Dimensions),
        (LocalInvocationId, "get_local_id", Dimensions),
        (WorkgroupSize, "get_local_size", Dimensions),
        (EnqueuedWorkgroupSize, "get_enqueued_local_size", Dimensions),
        (WorkgroupId, "get_group_id", Dimensions),
        (NumWorkgroups, "get_num_groups", Dimensions),
        (GlobalLinearId, "get_global_linear_id", Size),
        (LocalInvocationIndex, "get_local_linear_id", Size),
        (WorkDim, "get_work_dim", Uint),
        (SubgroupSize, "get_sub_group_size", Uint),
        (SubgroupMaxSize, "get_max_sub_group_size", Uint),
        (NumSubgroups, "get_num_sub_groups", Uint),
        (NumEnqueuedSubgroups, "get_enqueued_num_sub_groups", Uint),
        (SubgroupId, "get_sub_group_id", Uint),
        (SubgroupLocalInvocationId, "get_sub_group_local_id", Uint),
        (SubgroupEqMask, "get_sub_group_eq_mask", Mask),
        (SubgroupGeMask, "get_sub_group_ge_mask", Mask),
        (SubgroupGtMask, "get_sub_group_gt_mask", Mask),
        (SubgroupLeMask, "get_sub_group_le_mask", Mask),
        (SubgroupLtMask, "get_sub_group_lt_mask", Mask),
    ]
};

/// A pointer to a built-in variable, or to one of its elements.
#[derive(Clone)]
pub struct BuiltinPointer {
    function: &'static str,
    query: Query,
    /// The type of the pointer, and the size of one element of the variable.
    ty: Type,
    element_size: u64,
    /// The element that it points to, as an `i32`.
    element: Value,
}

impl BuiltinPointer {
    /// Recognises the variable that is being defined, by its decoration or by the name that it is
    /// imported under. `ty` is the type of its address.
    pub fn find(t: &Translator, ty: &Type, import: Option<&str>) -> Result<Option<Self>> {
        let number = t.index.decoration(t.result, Decoration::BuiltIn);
        let name = import.and_then(|name| name.strip_prefix("__spirv_BuiltIn"));
        let name = match (number, name) {
            (Some(number), _) => BuiltIn::from_u32(number)
                .map_or(number.to_string(), |builtin| format!("{builtin:?}")),
            (None, Some(name)) => name.into(),
            (None, None) => return Ok(None),
        };
        let element_size = t.pointee(ty)?.scalar().size().max(1);
        Self::named(&name, ty, element_size).map(Some)
    }

    pub fn named(name: &str, ty: &Type, element_size: u64) -> Result<Self> {
        let row = VARIABLES.iter().find(|row| format!("{:?}", row.0) == name);
        let unknown = || Fault::unsupported(format!("the built-in variable {name}"));
        let &(_, function, query) = row.ok_or_else(unknown)?;
        Ok(Self {
            function,
            query,
            ty: ty.clone(),
            element_size,
            element: Value::int(0),
        })
    }

    /// Translates an instruction whose first operand is this pointer.
    pub fn follow(self, t: &mut Translator, op: Op, ty: &Type, indices: Operands) -> Result<Item> {
        use Op::*;
        let mut pointer = match op {
            Load => return self.load(t, ty).map(Item::Value),
            Bitcast | CopyObject | PtrCastToGeneric | GenericCastToPtr if ty.space().is_some() => {
                self
            }
            AccessChain | InBoundsAccessChain => self.step(t, indices, 0, 1)?,
            PtrAccessChain | InBoundsPtrAccessChain => {
                let stride = t.pointee(&self.ty)?.size();
                let size = self.element_size;
                let bytes = t
                    .operand(indices, 0)?
                    .bits()
                    .map(|n| n.wrapping_mul(stride));
                let moved = match bytes {
                    Some(bytes) if bytes.is_multiple_of(size) => {
                        self.advanced(t, &Value::int((bytes / size) as u32))?
                    }
                    _ if stride.is_multiple_of(size) => self.step(t, indices, 0, stride / size)?,
                    _ => return Err(Fault::unsupported("reading a part of a built-in number")),
                };
                moved.step(t, indices, 1, 1)?
            }
            _ => return Err(Fault::unsupported("this use of a built-in variable")),
        };
        pointer.ty = ty.clone();
        Ok(Item::BuiltinPointer(pointer))
    }

    /// Moves on by `scale` elements times the index at `position`, if there is one.
    fn step(self, t: &mut Translator, all: Operands, position: usize, scale: u64) -> Result<Self> {
        let Some(id) = all.get(position) else {
            return Ok(self);
        };
        let index = t.value(id)?;
        let index = t.resize(&index, 32, true)?;
        let distance = t.binary_with("mul", &index, scale)?;
        self.advanced(t, &distance)
    }

    pub fn advanced(self, t: &mut Translator, distance: &Value) -> Result<Self> {
        let element = t.binary("add", &self.element, distance)?;
        Ok(Self { element, ..self })
    }

    /// Reads as many elements as `ty` has.
    pub fn load(&self, t: &mut Translator, ty: &Type) -> Result<Value> {
        let (size, uint) = (t.size_type(), Type::int(32));
        let mut elements = Vec::new();
        for position in 0..ty.width() {
            let at = t.binary_with("add", &self.element, position.into())?;
            let element = match self.query {
                Query::Dimensions => t.builtin(self.function, &size, &[Argument::new(at, "j")])?,
                Query::Size => t.builtin(self.function, &size, &[])?,
                Query::Uint => t.builtin(self.function, &uint, &[])?,
                Query::Mask => {
                    let mask = t.builtin(self.function, &Type::vector(&uint, 4), &[])?;
                    t.emit(&uint, format_args!("extractelement {mask}, {at}"))?
                }
            };
            elements.push(t.resize(&element, ty.bits()?, false)?);
        }
        t.compose(ty, elements)
    }
}

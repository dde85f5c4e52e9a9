//! Generates `vloadN`, `vstoreN` and their forms for `half`, each as one access, and `prefetch`.

use super::convert::split_rounding;
use super::function::{Generator, callee, scalar_type, vector_type};
use crate::assembly::{self, CastOp, Operand, Writer};
use crate::builtin::VectorLayout;
use crate::builtin::signature::{Scalar, Signature, Type, mangle, split_width};

/// The array of vectors that a function's last parameter points to.
#[derive(Clone, Copy)]
struct Array {
    layout: VectorLayout,
    scalar: Scalar,
    /// The number of elements in each vector.
    elements: u32,
}

impl Array {
    fn of(layout: VectorLayout, overload: &Signature) -> Option<Self> {
        let (_, elements) = split_width(split_rounding(overload.name).0)?;
        let (scalar, 1) = overload.params.last()?.pointee()? else {
            return None;
        };
        (layout == VectorLayout::Packed || scalar == Scalar::HALF).then_some(Self {
            layout,
            scalar,
            elements,
        })
    }

    /// Returns the address and the alignment of the vector at `index`.
    fn locate(self, w: &mut Writer, base: Operand, index: Operand) -> (Operand, u32) {
        let padded = self.elements.next_power_of_two();
        let (stride, align) = match self.layout {
            VectorLayout::AlignedHalf => (padded, self.scalar.bytes() * padded),
            VectorLayout::Packed | VectorLayout::PackedHalf => (self.elements, self.scalar.bytes()),
        };
        let vector = scalar_type(self.scalar).array(stride.into());
        (w.inbounds_element_address(vector, base, index), align)
    }

    fn vector_type(self) -> assembly::Type {
        vector_type(self.scalar, self.elements)
    }
}

pub fn load(layout: VectorLayout, overload: &Signature) -> Option<Generator> {
    let array = Array::of(layout, overload).filter(|_| overload.params.len() == 2)?;
    Some(Box::new(move |w| {
        let (address, align) = array.locate(w, w.param(1), w.param(0));
        let mut value = w.load_aligned(array.vector_type(), address, align);
        if layout != VectorLayout::Packed {
            value = w.cast(CastOp::FpExt, value, assembly::Type::FLOAT);
        }
        w.ret(value);
    }))
}

pub fn store(layout: VectorLayout, overload: &Signature) -> Option<Generator> {
    let array = Array::of(layout, overload)?;
    let from = match overload.params[..] {
        [Type::Number(from, given), _, _] if given == array.elements => from,
        _ => return None,
    };
    let conversion = (layout != VectorLayout::Packed).then(|| {
        let width = match array.elements {
            1 => String::new(),
            elements => elements.to_string(),
        };
        let (_, rounding) = split_rounding(overload.name);
        let name = format!("convert_half{width}{rounding}");
        mangle(&name, &from.mangle(array.elements))
    });
    Some(Box::new(move |w| {
        let mut value = w.param(0);
        if let Some(symbol) = &conversion {
            value = w.call(&callee(symbol, array.vector_type(), &[value]), &[value]);
        }
        let (address, align) = array.locate(w, w.param(2), w.param(1));
        w.store_aligned(value, address, align);
        w.ret_void();
    }))
}

/// `prefetch` does nothing: it is only a hint, and the host prefetches by itself.
pub fn prefetch(overload: &Signature) -> Option<Generator> {
    let is_valid = matches!(overload.params[..], [Type::Pointer(..), _]);
    is_valid.then(|| Box::new(Writer::ret_void) as Generator)
}

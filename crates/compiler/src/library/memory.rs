//! Generates `vloadN` and `vstoreN`, and their forms for `half`. Each is one access.

use super::Generator;
use super::convert::split_rounding;
use super::signature::{Scalar, Signature, Type, mangle, split_width};
use super::text::{Function, Operand};

/// Where the vectors of an array lie.
#[derive(Clone, Copy)]
struct Array {
    scalar: Scalar,
    elements: u32,
    /// Vectors are aligned to their size, which for three elements is that of four.
    aligned: bool,
}

impl Array {
    /// The address and alignment of the vector that the last two parameters name.
    fn locate(self, f: &mut Function) -> (Operand, u32) {
        let [index, base] = [2, 1].map(|back| f.param(f.params.len() - back));
        let Self {
            scalar,
            elements,
            aligned,
        } = self;
        let stride = if aligned {
            elements.next_power_of_two()
        } else {
            elements
        };
        let pointer = f.element(format!("[{stride} x {scalar}]"), &base, &index);
        (pointer, scalar.bytes() * if aligned { stride } else { 1 })
    }
}

pub fn generator(call: &Signature) -> Option<Generator> {
    let (name, rounding) = split_rounding(call.name);
    let (name, elements) = split_width(name)?;
    let (scalar, 1) = call.params.last()?.pointee()? else {
        return None;
    };
    let aligned = matches!(name, "vloada_half" | "vstorea_half");
    let array = Array {
        scalar,
        elements,
        aligned,
    };
    let converts = name.ends_with("_half");
    if converts && scalar != Scalar::HALF {
        return None;
    }
    match (name, &call.params[..]) {
        ("vload" | "vload_half" | "vloada_half", [_, _]) => Some(Box::new(move |f| {
            let (pointer, align) = array.locate(f);
            let value = f.load(scalar.llvm(elements), &pointer, align);
            let value = f.cast(
                "fpext",
                &value,
                if converts { Scalar::FLOAT } else { scalar },
            );
            f.ret(&value);
        })),
        ("vstore" | "vstore_half" | "vstorea_half", &[Type::Number(from, given), _, _])
            if given == elements =>
        {
            let width = if elements == 1 {
                String::new()
            } else {
                elements.to_string()
            };
            let convert = mangle(
                &format!("convert_half{width}{rounding}"),
                &from.mangle(elements),
            );
            Some(Box::new(move |f| {
                let mut value = f.param(0);
                if converts {
                    value = f.call(&scalar.llvm(elements), &convert, &[value]);
                }
                let (pointer, align) = array.locate(f);
                f.store(&value, &pointer, align);
                f.ret_void();
            }))
        }
        _ => None,
    }
}

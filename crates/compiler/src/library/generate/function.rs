//! What all generated functions share: their types, their calling convention and how they are linked.

use crate::Result;
use crate::assembly::{Assembly, Attribute, Convention, Operand, Signature, Type, Writer};
use crate::builtin::signature::{Class, Scalar};
use crate::llvm::{Module, Value};

/// Writes the body of a function.
pub type Generator = Box<dyn Fn(&mut Writer)>;

/// Returns LLVM's type for a scalar of OpenCL C.
pub fn scalar_type(scalar: Scalar) -> Type {
    match (scalar.class, scalar.bits) {
        (Class::Float, 16) => Type::HALF,
        (Class::Float, 32) => Type::FLOAT,
        (Class::Float, _) => Type::DOUBLE,
        (Class::Signed | Class::Unsigned, bits) => Type::int(bits),
    }
}

/// Returns LLVM's type for a vector of OpenCL C, or for a scalar if `elements` is 1.
pub fn vector_type(scalar: Scalar, elements: u32) -> Type {
    scalar_type(scalar).with_lanes((elements > 1).then_some(elements))
}

/// Describes a function of the library, or a primitive, that takes these arguments.
pub fn callee(symbol: &str, result: Type, args: &[Operand]) -> Signature {
    spir_function(symbol, result, args.iter().map(|arg| arg.ty))
}

/// Describes a function that a module declares or defines.
pub fn signature_of(function: Value) -> Signature {
    let result = function.value_type().result().expect("it is a function");
    let params = function.params().map(|param| param.ty().into());
    spir_function(function.name(), result.into(), params)
}

fn spir_function(symbol: &str, result: Type, params: impl Iterator<Item = Type>) -> Signature {
    Signature::new(symbol, result, params)
        .with_convention(Convention::SpirFunction)
        .with_attributes([Attribute::NoUnwind])
}

/// Adds to `assembly` a definition of the function that a module has as `declaration`.
pub fn define(assembly: &mut Assembly, declaration: Value, write_body: impl FnOnce(&mut Writer)) {
    let mut w = Writer::new(signature_of(declaration).with_attributes([Attribute::Convergent]));
    write_body(&mut w);
    assembly.define(w);
}

/// Moves the definitions in `assembly` into `module`.
pub fn link(module: &mut Module, assembly: &Assembly) -> Result<()> {
    if assembly.is_empty() {
        return Ok(());
    }
    // The text can be invalid only if the program declares a built-in with types of its own.
    let definitions = Module::parse_text(module.context(), &assembly.to_string())
        .map_err(|error| format!("a built-in function is declared wrongly: {error}"))?;
    module.link_all(definitions)
}

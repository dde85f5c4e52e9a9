//! Translates the calls of functions that a module imports and expects the driver to have.
//!
//! A producer leaves an intrinsic of LLVM's as an import if SPIR-V has no instruction for it. Such a
//! call is checked and written anew, since LLVM trusts the types of an intrinsic, and since the
//! producer's LLVM may have intrinsics that this one lacks.

use super::arithmetic::classify;
use super::binary::Operands;
use super::builtin_variables::BuiltinPointer;
use super::composites;
use super::fault::{Fault, Result, require};
use super::translator::{Translator, is_reserved};
use super::types::Type;
use super::value::Value;
use super::{opencl_std, table};
use crate::builtin::signature::Class;
use crate::builtin::source_name;
use crate::library;

/// What becomes of an intrinsic.
#[derive(Clone, Copy)]
enum Intrinsic {
    /// It only describes the program, and its result is never used.
    Hint,
    /// It returns its first operand.
    Identity,
    /// The back end has it. It takes this many integers of the type of its result.
    Integer(usize),
    /// The same, for floating-point numbers.
    Float(usize),
    /// The back end has it. It takes an integer, and a flag that lets it give poison.
    WithFlag,
    /// It returns the result of an integer operation, and whether that overflowed.
    WithOverflow,
    /// It compares two integers with these predicates, and returns 1, 0 or -1.
    ThreeWay([&'static str; 2]),
    /// It combines the elements of a vector with the operator that ends its name.
    Reduce,
    /// It is the built-in with this name, or with its own.
    Builtin(Option<&'static str>),
    Classify,
    /// It copies or fills memory.
    Bytes,
}

/// The names leave out `llvm.` and the types at the end.
#[rustfmt::skip]
const INTRINSICS: &[(&str, Intrinsic)] = {
    use Intrinsic::*;
    &[
        ("assume lifetime.start lifetime.end invariant.start invariant.end donothing sideeffect \
          prefetch trap debugtrap var.annotation experimental.noalias.scope.decl", Hint),
        ("expect expect.with.probability arithmetic.fence canonicalize annotation ptr.annotation", Identity),
        ("ctpop bswap bitreverse", Integer(1)),
        ("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat", Integer(2)),
        ("fshl fshr", Integer(3)),
        ("fabs floor ceil trunc rint nearbyint round roundeven", Float(1)),
        ("copysign minimum maximum", Float(2)),
        ("fmuladd", Float(3)),
        ("abs ctlz cttz", WithFlag),
        ("sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow \
          smul.with.overflow umul.with.overflow", WithOverflow),
        ("scmp", ThreeWay(["icmp sgt", "icmp slt"])),
        ("ucmp", ThreeWay(["icmp ugt", "icmp ult"])),
        ("vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor", Reduce),
        ("sqrt fma sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 \
          pow ldexp", Builtin(None)),
        ("powi", Builtin(Some("pown"))),
        ("minnum minimumnum", Builtin(Some("fmin"))),
        ("maxnum maximumnum", Builtin(Some("fmax"))),
        ("is.fpclass", Classify),
        ("memcpy memcpy.inline memmove memset memset.inline", Bytes),
    ]
};

/// Returns the result of calling `symbol`, or `None` if another module or the library defines it.
pub fn call(
    t: &mut Translator,
    symbol: &str,
    ty: &Type,
    operands: Operands,
) -> Result<Option<Value>> {
    let unknown = || Fault::unsupported(format!("the function '{}'", source_name(symbol)));
    if symbol.starts_with("llvm.genx.") {
        return Err(table::esimd());
    }
    if let Some(full_name) = symbol.strip_prefix("llvm.") {
        let names = INTRINSICS.iter().flat_map(|&(names, intrinsic)| {
            names.split_whitespace().map(move |name| (name, intrinsic))
        });
        let is_called = |name: &str| {
            let types = full_name.strip_prefix(name);
            types.is_some_and(|types| types.is_empty() || types.starts_with('.'))
        };
        let found = names
            .filter(|it| is_called(it.0))
            .max_by_key(|it| it.0.len());
        let (name, intrinsic) = found.ok_or_else(unknown)?;
        return intrinsic.translate(t, name, ty, operands).map(Some);
    }
    match source_name(symbol) {
        "printf" | "__spirv_ocl_printf" => opencl_std::printf(t, operands).map(Some),
        name if name.starts_with("__spirv_BuiltIn") => {
            let mut variable = BuiltinPointer::named(&name["__spirv_BuiltIn".len()..], ty, 1)?;
            if let Some(dimension) = operands.get(0) {
                let dimension = t.value(dimension)?;
                variable = variable.advanced(t, &dimension)?;
            }
            variable.load(t, ty).map(Some)
        }
        // Intel's compiler defines these, and no module does.
        name if name.starts_with("__spirv_") || name.starts_with("__builtin_") => Err(unknown()),
        name if name.starts_with("intel_") && name != symbol && !library::provides(symbol) => {
            Err(unknown())
        }
        _ if is_reserved(symbol) => Err(unknown()),
        _ => Ok(None),
    }
}

impl Intrinsic {
    fn translate(
        self,
        t: &mut Translator,
        name: &str,
        ty: &Type,
        operands: Operands,
    ) -> Result<Value> {
        if let Self::Hint = self {
            return Ok(Value::undefined(ty));
        }
        let first = t.operand(operands, 0)?;
        let uniform = |t: &mut Translator, count, is_of_class: fn(&Type) -> bool| {
            let values = t.values(operands)?;
            let fits = |value: &Value| value.ty == first.ty && is_of_class(&value.ty);
            require!(
                values.len() == count && values.iter().all(fits),
                "llvm.{name} does not take these operands"
            );
            Ok(values)
        };
        match self {
            Self::Hint | Self::Identity => Ok(first),
            Self::Integer(count) => {
                let values = uniform(t, count, Type::is_int)?;
                t.intrinsic(name, &first.ty, &values)
            }
            Self::Float(count) => {
                let values = uniform(t, count, Type::is_float)?;
                t.intrinsic(name, &first.ty, &values)
            }
            Self::WithFlag => {
                require!(first.ty.is_int(), "llvm.{name} takes an integer");
                t.intrinsic(
                    name,
                    &first.ty.clone(),
                    &[first, Value::zero(&Type::bool())],
                )
            }
            Self::WithOverflow => {
                let values = uniform(t, 2, Type::is_int)?;
                let pair = Type::pair(&first.ty, &first.ty.with_scalar(&Type::bool()));
                let pair = t.intrinsic(name, &pair, &values)?;
                let members = t.members(&pair)?;
                t.compose(ty, members)
            }
            Self::ThreeWay(predicates) => {
                let values = uniform(t, 2, Type::is_int)?;
                let [above, below] = predicates.map(|predicate| {
                    let holds = t.binary(predicate, &values[0], &values[1])?;
                    t.resize(&holds, ty.bits()?, false)
                });
                t.binary("sub", &above?, &below?)
            }
            Self::Reduce => composites::reduce(t, &name["vector.reduce.".len()..], &first),
            Self::Builtin(builtin) => {
                let values = t.values(operands)?.into_iter();
                let arguments = values.map(|value| t.argument(value, Class::Signed));
                let arguments = arguments.collect::<Result<Vec<_>>>()?;
                t.builtin(builtin.unwrap_or(name), &first.ty, &arguments)
            }
            Self::Classify => classify(t, &first, t.constant(operands.word(1)?)? as u32),
            Self::Bytes => {
                let values = t.operands(operands)?;
                t.write_bytes(name.trim_end_matches(".inline"), values, [1, 1])?;
                Ok(Value::undefined(&Type::void()))
            }
        }
    }
}

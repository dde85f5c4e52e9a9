//! Generates the atomic functions: those of OpenCL 1.1, their `atom_` spellings, and C11's.
//!
//! All are sequentially consistent, which satisfies any order and scope that the call may name.
//! They act on integers; a floating-point object is treated as its bits.

use super::Generator;
use super::signature::{Class, Scalar, Signature};
use super::text::{Function, Operand};

#[derive(Clone, Copy)]
enum Operation {
    /// An `atomicrmw` with the call's operand, or else with this constant.
    Update(&'static str, Option<u32>),
    /// Takes the expected value, and returns the old one.
    CompareExchange,
    /// Takes a pointer to the expected value, and returns whether it was found.
    CompareExchangeC11,
    Load,
    Store(Option<u32>),
    TestAndSet,
}

impl Operation {
    fn from_name(name: &str, signed: bool) -> Option<Self> {
        let name = name
            .strip_prefix("atomic_")
            .or(name.strip_prefix("atom_"))?;
        let name = name.strip_suffix("_explicit").unwrap_or(name);
        Some(match name.strip_prefix("fetch_").unwrap_or(name) {
            "add" => Self::Update("add", None),
            "sub" => Self::Update("sub", None),
            "inc" => Self::Update("add", Some(1)),
            "dec" => Self::Update("sub", Some(1)),
            "and" => Self::Update("and", None),
            "or" => Self::Update("or", None),
            "xor" => Self::Update("xor", None),
            "min" => Self::Update(if signed { "min" } else { "umin" }, None),
            "max" => Self::Update(if signed { "max" } else { "umax" }, None),
            "xchg" | "exchange" => Self::Update("xchg", None),
            "cmpxchg" => Self::CompareExchange,
            "compare_exchange_strong" | "compare_exchange_weak" => Self::CompareExchangeC11,
            "load" => Self::Load,
            "store" | "init" => Self::Store(None),
            "flag_clear" => Self::Store(Some(0)),
            "flag_test_and_set" => Self::TestAndSet,
            _ => return None,
        })
    }

    /// With the object, but without memory orders and scope.
    fn params(self) -> usize {
        match self {
            Self::CompareExchange | Self::CompareExchangeC11 => 3,
            Self::Update(_, None) | Self::Store(None) => 2,
            _ => 1,
        }
    }

    fn accepts_floats(self) -> bool {
        !matches!(self, Self::Update(op, _) if op != "xchg")
    }

    fn generate(self, f: &mut Function, scalar: Scalar) {
        let (object, bits) = (f.param(0), Scalar::new(Class::Unsigned, scalar.bits));
        let order = format!("seq_cst, align {}", scalar.bytes());
        let operand = |f: &mut Function, constant: Option<u32>| match constant {
            Some(constant) => Operand::new(bits, constant),
            None => f.cast("bitcast", &f.param(self.params() - 1), bits),
        };
        let compare_exchange = |f: &mut Function, expected: &Operand| {
            let new = operand(f, None);
            let instruction = format!("cmpxchg {object}, {expected}, {new} seq_cst {order}");
            let pair = f.value(format!("{{ {bits}, i1 }}"), instruction);
            f.value(bits, format!("extractvalue {pair}, 0"))
        };
        let old = match self {
            Self::Update(op, constant) => {
                let value = operand(f, constant);
                f.value(bits, format!("atomicrmw {op} {object}, {value} {order}"))
            }
            Self::Load => f.value(bits, format!("load atomic {bits}, {object} {order}")),
            Self::CompareExchange => {
                let expected = f.cast("bitcast", &f.param(1), bits);
                compare_exchange(f, &expected)
            }
            Self::CompareExchangeC11 => {
                let expected = f.load(bits, &f.param(1), scalar.bytes());
                let old = compare_exchange(f, &expected);
                let found = f.compare("icmp eq", &old, &expected);
                f.unless(&found, |f| f.store(&old, &f.param(1), scalar.bytes()));
                return f.ret(&found);
            }
            Self::Store(constant) => {
                let value = operand(f, constant);
                f.statement(format!("store atomic {value}, {object} {order}"));
                return f.ret_void();
            }
            Self::TestAndSet => {
                let old = f.value(bits, format!("atomicrmw xchg {object}, {bits} 1 {order}"));
                let was_set = f.compare("icmp ne", &old, &old.splat(0));
                return f.ret(&was_set);
            }
        };
        let old = f.cast("bitcast", &old, scalar);
        f.ret(&old);
    }
}

pub fn generator(call: &Signature) -> Option<Generator> {
    let (
        scalar @ Scalar {
            bits: 32 | 64,
            class,
        },
        1,
    ) = call.params.first()?.pointee()?
    else {
        return None;
    };
    let operation = Operation::from_name(call.name, class == Class::Signed)?;
    let valid = call.params.len() >= operation.params()
        && (class != Class::Float || operation.accepts_floats());
    valid.then(|| Box::new(move |f: &mut Function| operation.generate(f, scalar)) as Generator)
}

//! Reads the name and parameter types of a built-in from its Itanium-mangled symbol.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature<'s> {
    pub name: &'s str,
    pub params: Vec<Type>,
}

/// `const`, `volatile` and `_Atomic` are dropped, since no two overloads differ in them alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Bool,
    /// A scalar has one element.
    Number(Scalar, u32),
    Pointer(Box<Type>, AddressSpace),
    /// An enumeration or an opaque type. The name of an image type has neither underscores nor
    /// an access qualifier, which is also how SPIR 1.2 spells it.
    Named(String),
}

pub type AddressSpace = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub class: Class,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

/// The name in OpenCL C, the mangled name, and the type.
const SCALARS: [(&str, &str, Scalar); 11] = [
    ("char", "c", Scalar::new(Class::Signed, 8)),
    ("uchar", "h", Scalar::new(Class::Unsigned, 8)),
    ("short", "s", Scalar::new(Class::Signed, 16)),
    ("ushort", "t", Scalar::new(Class::Unsigned, 16)),
    ("int", "i", Scalar::new(Class::Signed, 32)),
    ("uint", "j", Scalar::new(Class::Unsigned, 32)),
    ("long", "l", Scalar::new(Class::Signed, 64)),
    ("ulong", "m", Scalar::new(Class::Unsigned, 64)),
    ("half", "Dh", Scalar::HALF),
    ("float", "f", Scalar::FLOAT),
    ("double", "d", Scalar::new(Class::Float, 64)),
];

impl Scalar {
    pub const HALF: Self = Self::new(Class::Float, 16);
    pub const FLOAT: Self = Self::new(Class::Float, 32);

    pub const fn new(class: Class, bits: u32) -> Self {
        Self { class, bits }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        SCALARS.iter().find(|row| row.0 == name).map(|row| row.2)
    }

    pub fn bytes(self) -> u32 {
        self.bits / 8
    }

    /// LLVM's type for `elements` of these.
    pub fn llvm(self, elements: u32) -> String {
        match elements {
            1 => self.to_string(),
            _ => format!("<{elements} x {self}>"),
        }
    }

    /// The mangled name of `elements` of these.
    pub fn mangle(self, elements: u32) -> String {
        let code = SCALARS
            .iter()
            .find(|row| row.2 == self)
            .map_or("", |row| row.1);
        match elements {
            1 => code.to_owned(),
            _ => format!("Dv{elements}_{code}"),
        }
    }
}

/// As LLVM spells it.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.class, self.bits) {
            (Class::Float, 16) => f.write_str("half"),
            (Class::Float, 32) => f.write_str("float"),
            (Class::Float, _) => f.write_str("double"),
            (_, bits) => write!(f, "i{bits}"),
        }
    }
}

impl Type {
    /// The element type and count of what a pointer to numbers points to.
    pub fn pointee(&self) -> Option<(Scalar, u32)> {
        match self {
            Self::Pointer(to, _) => match **to {
                Self::Number(scalar, elements) => Some((scalar, elements)),
                _ => None,
            },
            _ => None,
        }
    }
}

/// The symbol of the function `name` whose parameters are mangled as `params`.
pub fn mangle(name: &str, params: &str) -> String {
    format!("_Z{}{name}{params}", name.len())
}

/// The name in a mangled symbol, and what follows it.
pub fn split_name(symbol: &str) -> Option<(&str, &str)> {
    let mut parser = Parser::new(symbol.strip_prefix("_Z")?);
    Some((parser.name()?, parser.rest))
}

/// Splits the vector width off the end of a name such as `vload4`. A name without one has 1.
pub fn split_width(name: &str) -> Option<(&str, u32)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match &name[stem.len()..] {
        "" => Some((stem, 1)),
        width @ ("2" | "3" | "4" | "8" | "16") => Some((stem, width.parse().ok()?)),
        _ => None,
    }
}

impl<'s> Signature<'s> {
    pub fn demangle(symbol: &'s str) -> Option<Self> {
        // Far above any built-in; it bounds the recursion.
        const MAX_LENGTH: usize = 256;
        let (name, rest) = split_name(symbol).filter(|_| symbol.len() <= MAX_LENGTH)?;
        let mut parser = Parser::new(rest);
        let mut params = vec![parser.ty()?];
        while !parser.rest.is_empty() {
            params.push(parser.ty()?);
        }
        params.retain(|param| *param != Type::Void);
        Some(Self { name, params })
    }
}

struct Parser<'s> {
    rest: &'s str,
    /// What `S_`, `S0_` and so on stand for.
    substitutions: Vec<Type>,
}

impl<'s> Parser<'s> {
    fn new(rest: &'s str) -> Self {
        let substitutions = Vec::new();
        Self {
            rest,
            substitutions,
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take(&mut self, length: usize) -> Option<&'s str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn number(&mut self) -> Option<u32> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        self.take(digits)?.parse().ok()
    }

    fn name(&mut self) -> Option<&'s str> {
        let length = self.number()?;
        self.take(length as usize)
    }

    fn scalar(&mut self) -> Option<Scalar> {
        SCALARS.iter().find(|row| self.eat(row.1)).map(|row| row.2)
    }

    fn ty(&mut self) -> Option<Type> {
        if self.eat("v") {
            return Some(Type::Void);
        } else if self.eat("b") {
            return Some(Type::Bool);
        } else if let Some(scalar) = self.scalar() {
            return Some(Type::Number(scalar, 1));
        } else if self.eat("S") {
            return self.substitution();
        }
        let ty = if self.eat("Dv") {
            let elements = self.number().filter(|n| matches!(n, 2 | 3 | 4 | 8 | 16))?;
            self.eat("_").then_some(())?;
            Type::Number(self.scalar()?, elements)
        } else if self.eat("P") {
            self.pointer()?
        } else if self.eat("U7_Atomic") {
            self.ty()?
        } else {
            let name = self.name()?;
            // SPIR 1.2, whose images have no access qualifier, does not count them.
            if name.starts_with("ocl_image") && !name.split('_').any(is_access) {
                return Some(Type::Named(canonical_name(name)));
            }
            Type::Named(canonical_name(name))
        };
        self.substitutions.push(ty.clone());
        Some(ty)
    }

    fn substitution(&mut self) -> Option<Type> {
        let (number, rest) = self.rest.split_once('_')?;
        self.rest = rest;
        let index = match number {
            "" => 0,
            _ => usize::from(u8::from_str_radix(number, 36).ok()?) + 1,
        };
        self.substitutions.get(index).cloned()
    }

    fn pointer(&mut self) -> Option<Type> {
        let mut space = 0;
        loop {
            if self.eat("U3AS") {
                space = self.take(1)?.parse().ok()?;
            } else if !(self.eat("K") || self.eat("V")) {
                break;
            }
        }
        let to = self.ty()?;
        // The qualified type counts even if it is only `private`, which is not written.
        self.substitutions.push(to.clone());
        Some(Type::Pointer(Box::new(to), space))
    }
}

fn canonical_name(name: &str) -> String {
    if !name.starts_with("ocl_image") {
        return name.to_owned();
    }
    name.split('_').filter(|part| !is_access(part)).collect()
}

fn is_access(part: &str) -> bool {
    matches!(part, "ro" | "wo" | "rw")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::LOCAL;

    fn params(symbol: &str) -> Vec<Type> {
        Signature::demangle(symbol).expect("a valid symbol").params
    }

    fn pointer(to: &Type, space: AddressSpace) -> Type {
        Type::Pointer(Box::new(to.clone()), space)
    }

    #[test]
    fn substitutions_refer_to_earlier_types() {
        let float4 = Type::Number(Scalar::FLOAT, 4);
        let int4 = Type::Number(Scalar::new(Class::Signed, 32), 4);
        let expected = [float4.clone(), float4, pointer(&int4, LOCAL)];
        assert_eq!(params("_Z6remquoDv4_fS_PU3AS3Dv4_i"), expected);

        let order = Type::Named("memory_order".into());
        for expected in ["PU3AS4i", "Pi"] {
            let tail = format!("PU3AS4VU7_Atomici{expected}i12memory_orderS4_");
            let symbol = mangle("atomic_compare_exchange_weak_explicit", &tail);
            assert_eq!(params(&symbol)[3..], [order.clone(), order.clone()]);
        }
    }

    #[test]
    fn spir_1_2_spellings_mean_the_same() {
        assert_eq!(params("_Z6vload4jPKU3AS1f"), params("_Z6vload4jPU3AS1Kf"));
        assert_eq!(
            params("_Z1f16ocl_image2darrayDv4_iS_"),
            params("_Z1f20ocl_image2d_array_woDv4_iS0_")
        );
    }

    #[test]
    fn malformed_symbols_are_refused() {
        let deep = mangle("f", &("P".repeat(100_000) + "i"));
        for symbol in [
            "sin",
            "_Z",
            "_Z3sin",
            "_Z9sinf",
            "_Z3sinS_",
            "_Z3sinDv5_f",
            "_Z1é",
            &deep,
        ] {
            assert_eq!(Signature::demangle(symbol), None);
        }
    }
}

//! The demangler. It reads a function's name and parameter types from its Itanium-mangled symbol.

use softgen_abi::check::Axis;
use softgen_abi::program::ImageKind;

/// One overload of a function. A symbol does not give the type of the result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature<'s> {
    pub name: &'s str,
    pub params: Vec<Type>,
}

/// The type of a parameter in OpenCL C. `const`, `volatile`, `_Atomic` and an image's access
/// qualifier are dropped, since overloads that differ in them alone can share a body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Bool,
    /// A vector with this many elements, or a scalar if the count is 1.
    Number(Scalar, u32),
    Pointer(Box<Type>, AddressSpace),
    Image(ImageKind),
    Sampler,
    /// An enumeration, a struct or another opaque type.
    Named(String),
}

/// One of the numbers in `crate::space`.
pub type AddressSpace = u32;

/// A scalar number type of OpenCL C.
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

/// Each row has the name in OpenCL C, the mangled name and the type.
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

/// The mangled form of `_Atomic`.
const ATOMIC_QUALIFIER: &str = "U7_Atomic";

/// What follows `ocl_image` in the mangled name of each image type, as SPIR 1.2 spells it. Clang's
/// names have further underscores and end with the access qualifier, as in `ocl_image2d_array_ro`.
const IMAGES: [(&str, ImageKind); 8] = [
    ("1d", ImageKind::D1),
    ("1darray", ImageKind::D1Array),
    ("1dbuffer", ImageKind::D1Buffer),
    ("2d", ImageKind::D2),
    ("2darray", ImageKind::D2Array),
    ("2ddepth", ImageKind::D2Depth),
    ("2darraydepth", ImageKind::D2ArrayDepth),
    ("3d", ImageKind::D3),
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

    /// Returns the name in OpenCL C, if that has such a type.
    pub fn name(self) -> Option<&'static str> {
        SCALARS.iter().find(|row| row.2 == self).map(|row| row.0)
    }

    pub fn bytes(self) -> u32 {
        self.bits / 8
    }

    /// Returns the mangled name of the type that has `elements` elements of this type.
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

impl Type {
    /// Returns the element type and the element count of what a pointer to numbers points to.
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

/// Returns the symbol of the function `name` whose parameters are mangled as `params`.
pub fn mangle(name: &str, params: &str) -> String {
    format!("_Z{}{name}{params}", name.len())
}

/// Splits a mangled symbol into the function's name and its mangled parameters.
pub fn split_name(symbol: &str) -> Option<(&str, &str)> {
    let mut parser = Parser::new(symbol.strip_prefix("_Z")?);
    Some((parser.name()?, parser.rest))
}

/// Returns the name that a function has in the source, whether or not its symbol is mangled.
pub fn source_name(symbol: &str) -> &str {
    // An `L` marks a static function, which is never a built-in.
    let of_static = || Parser::new(symbol.strip_prefix("_ZL")?).name();
    let of_external = || Some(split_name(symbol)?.0);
    of_static().or_else(of_external).unwrap_or(symbol)
}

/// Tells whether a parameter of the function points to an atomic type, such as `atomic_int`.
pub fn takes_atomic_object(symbol: &str) -> bool {
    split_name(symbol).is_some_and(|(_, params)| params.contains(ATOMIC_QUALIFIER))
}

/// Splits the vector width off the end of a name such as `vload4`. It is 1 if the name has none.
pub fn split_width(name: &str) -> Option<(&str, u32)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match &name[stem.len()..] {
        "" => Some((stem, 1)),
        width @ ("2" | "3" | "4" | "8" | "16") => Some((stem, width.parse().ok()?)),
        _ => None,
    }
}

impl<'s> Signature<'s> {
    /// Returns `None` if the symbol is not mangled, or has a type that no built-in takes.
    pub fn demangle(symbol: &'s str) -> Option<Self> {
        // No built-in comes near this length. The limit bounds the parser's recursion.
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

    /// For a function that accesses a pixel, returns the axis of each coordinate in the second
    /// argument. There are none if it takes a sampler, which gives a meaning to coordinates outside
    /// the image.
    pub fn unsampled_axes(&self) -> &'static [Axis] {
        use ImageKind::*;
        match self.params[..] {
            [_, Type::Sampler, ..] => &[],
            [Type::Image(D1 | D1Buffer), ..] => &[Axis::X],
            [Type::Image(D1Array), ..] => &[Axis::X, Axis::Layer],
            [Type::Image(D2 | D2Depth), ..] => &[Axis::X, Axis::Y],
            [Type::Image(D2Array | D2ArrayDepth), ..] => &[Axis::X, Axis::Y, Axis::Layer],
            [Type::Image(D3), ..] => &[Axis::X, Axis::Y, Axis::Z],
            _ => &[],
        }
    }
}

struct Parser<'s> {
    rest: &'s str,
    /// The earlier types, which the symbol may refer to as `S_`, `S0_` and so on.
    substitutions: Vec<Type>,
}

impl<'s> Parser<'s> {
    fn new(rest: &'s str) -> Self {
        Self {
            rest,
            substitutions: Vec::new(),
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
        } else if self.eat(ATOMIC_QUALIFIER) {
            self.ty()?
        } else {
            let name = self.name()?;
            let ty = named_type(name);
            // In SPIR 1.2, whose images have no access qualifier, no substitution stands for one.
            if matches!(ty, Type::Image(_)) && !name.split('_').any(is_access) {
                return Some(ty);
            }
            ty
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
        // The qualified type has a substitution even if its only qualifier is `private`, which
        // the symbol leaves out.
        self.substitutions.push(to.clone());
        Some(Type::Pointer(Box::new(to), space))
    }
}

fn named_type(name: &str) -> Type {
    let image = || {
        let parts = name.strip_prefix("ocl_image")?.split('_');
        let shape: String = parts.filter(|part| !is_access(part)).collect();
        let &(_, kind) = IMAGES.iter().find(|row| row.0 == shape)?;
        Some(Type::Image(kind))
    };
    match name {
        "ocl_sampler" => Type::Sampler,
        _ => image().unwrap_or_else(|| Type::Named(name.to_owned())),
    }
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
    fn only_an_access_without_a_sampler_has_axes_to_check() {
        let axes = |symbol| Signature::demangle(symbol).unwrap().unsampled_axes();
        let write = "_Z12write_imagef20ocl_image1d_array_woDv2_iDv4_f";
        assert_eq!(axes(write), [Axis::X, Axis::Layer]);
        assert_eq!(
            axes("_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i"),
            []
        );
    }

    #[test]
    fn source_names_have_no_mangling() {
        for symbol in ["scale", "_Z5scalef", "_ZL5scaleP4Pair"] {
            assert_eq!(source_name(symbol), "scale");
        }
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

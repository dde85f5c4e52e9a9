//! What the definition, the declarations and the calls of one function must agree on.

use super::operand::{Name, Operand};
use super::types::{Type, list};
use std::fmt::{self, Display, Formatter};

/// A function's name, types, calling convention and attributes.
#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub result: Type,
    pub params: Vec<Param>,
    pub convention: Convention,
    pub attributes: Vec<Attribute>,
    /// Whether only the module that defines the function can call it.
    pub is_internal: bool,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub ty: Type,
    /// A name for readers of the text. Without one, the parameter is numbered.
    pub name: Option<&'static str>,
    pub attributes: Vec<ParamAttribute>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    C,
    SpirFunction,
    SpirKernel,
    /// The callee saves the registers that it changes.
    PreserveAll,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attribute {
    Convergent,
    NoInline,
    /// The function neither reads nor writes memory.
    NoMemory,
    NoUnwind,
    NullPointerIsValid,
    Speculatable,
    UnwindTable,
    WillReturn,
    /// On x86, the callee saves every register that it changes.
    NoCallerSavedRegisters,
    /// A large stack frame touches each of its pages in turn, so that it cannot skip a guard page.
    ProbeStack,
    /// The processor model to schedule for.
    TuneCpu(String),
    /// The width of SIMD vectors, in bits, that the code generator must use without splitting them.
    VectorWidth(u32),
    /// The function's own processor features, each with its sign: `+avx2,-vzeroupper`.
    TargetFeatures(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamAttribute {
    Align(u32),
    /// The callee receives its own copy of the value of this type that the pointer points to.
    ByValue(Type),
    NoAlias,
    ReadOnly,
}

impl Signature {
    /// Describes a C function that has no attributes.
    pub fn new(
        name: impl Into<String>,
        result: Type,
        params: impl IntoIterator<Item = impl Into<Param>>,
    ) -> Self {
        Self {
            name: name.into(),
            result,
            params: params.into_iter().map(Into::into).collect(),
            convention: Convention::C,
            attributes: Vec::new(),
            is_internal: false,
        }
    }

    pub fn with_convention(self, convention: Convention) -> Self {
        Self { convention, ..self }
    }

    pub fn with_attributes(mut self, attributes: impl IntoIterator<Item = Attribute>) -> Self {
        self.attributes.extend(attributes);
        self
    }

    pub fn internal(self) -> Self {
        Self {
            is_internal: true,
            ..self
        }
    }

    /// Returns the operand by which the function's body refers to a parameter.
    pub(super) fn param(&self, position: usize) -> Operand {
        let Param { ty, name, .. } = self.params[position];
        let name = Name::Param(position as u32, name);
        Operand { ty, name }
    }

    pub fn param_operands(&self) -> Vec<Operand> {
        (0..self.params.len()).map(|at| self.param(at)).collect()
    }

    /// Returns what follows `define` or `declare`.
    pub(super) fn head(&self) -> String {
        let attributes = self.attributes.iter().map(|each| format!(" {each}"));
        format!(
            "{}{} @{}({}){}",
            self.convention,
            self.result,
            self.name,
            self.arguments(&self.param_operands()),
            attributes.collect::<String>(),
        )
    }

    /// Lists `args`, each with the attributes of its parameter.
    pub(super) fn arguments(&self, args: &[Operand]) -> String {
        assert_eq!(args.len(), self.params.len(), "arguments of {}", self.name);
        list(args.iter().zip(&self.params).map(|(arg, param)| {
            let attributes = param.attributes.iter().map(|each| format!(" {each}"));
            format!("{}{} {arg:#}", arg.ty, attributes.collect::<String>())
        }))
    }
}

impl Param {
    pub fn named(name: &'static str, ty: Type) -> Self {
        Self {
            name: Some(name),
            ..ty.into()
        }
    }

    pub fn with_attributes(mut self, attributes: impl IntoIterator<Item = ParamAttribute>) -> Self {
        self.attributes.extend(attributes);
        self
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Self {
        Self {
            ty,
            name: None,
            attributes: Vec::new(),
        }
    }
}

/// A convention prints with a space after it, because the default one has no word at all.
impl Display for Convention {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::C => "",
            Self::SpirFunction => "spir_func ",
            Self::SpirKernel => "spir_kernel ",
            Self::PreserveAll => "preserve_allcc ",
        })
    }
}

impl Display for Attribute {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Convergent => out.write_str("convergent"),
            Self::NoInline => out.write_str("noinline"),
            Self::NoMemory => out.write_str("memory(none)"),
            Self::NoUnwind => out.write_str("nounwind"),
            Self::NullPointerIsValid => out.write_str("null_pointer_is_valid"),
            Self::Speculatable => out.write_str("speculatable"),
            Self::UnwindTable => out.write_str("uwtable"),
            Self::WillReturn => out.write_str("willreturn"),
            Self::NoCallerSavedRegisters => out.write_str(r#""no_caller_saved_registers""#),
            Self::ProbeStack => out.write_str(r#""probe-stack"="inline-asm""#),
            Self::TuneCpu(model) => write!(out, r#""tune-cpu"="{model}""#),
            Self::VectorWidth(bits) => write!(
                out,
                r#""prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}""#
            ),
            Self::TargetFeatures(features) => write!(out, r#""target-features"="{features}""#),
        }
    }
}

impl Display for ParamAttribute {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Align(bytes) => write!(out, "align {bytes}"),
            Self::ByValue(ty) => write!(out, "byval({ty})"),
            Self::NoAlias => out.write_str("noalias"),
            Self::ReadOnly => out.write_str("readonly"),
        }
    }
}

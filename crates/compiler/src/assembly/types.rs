//! LLVM's types, as small values that can be copied and compared.

use crate::llvm::{self, TypeKind};
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::fmt::{self, Display, Formatter, Write};

/// A type that is not an LLVM vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Void,
    /// An integer of this many bits.
    Int(u32),
    Half,
    Float,
    Double,
    /// A pointer into this address space.
    Pointer(u32),
    /// An array of this many bytes.
    Bytes(u64),
    /// Any other array, or a struct, as LLVM spells it.
    Aggregate(&'static str),
    /// A type such as `target("spirv.Image", ...)`, as LLVM spells it.
    Opaque(&'static str),
}

/// An [`Element`], or an LLVM vector of them. LLVM uses the same types for OpenCL vectors and for
/// SIMD vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub element: Element,
    /// The length of an LLVM vector, or `None` for any other type.
    pub lanes: Option<u32>,
}

impl Type {
    pub const VOID: Self = Self::new(Element::Void);
    pub const BOOL: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const HALF: Self = Self::new(Element::Half);
    pub const FLOAT: Self = Self::new(Element::Float);
    pub const DOUBLE: Self = Self::new(Element::Double);
    /// A pointer into address space 0, which is the host's memory and SPIR's private memory.
    pub const POINTER: Self = Self::pointer(0);

    const fn new(element: Element) -> Self {
        Self {
            element,
            lanes: None,
        }
    }

    pub const fn int(bits: u32) -> Self {
        Self::new(Element::Int(bits))
    }

    pub const fn pointer(address_space: u32) -> Self {
        Self::new(Element::Pointer(address_space))
    }

    /// Returns the type of an array of `length` values of this type.
    pub fn array(self, length: u64) -> Self {
        Self::new(match self {
            Self::I8 => Element::Bytes(length),
            _ => Element::Aggregate(intern(&format!("[{length} x {self}]"))),
        })
    }

    /// Returns the type of an LLVM vector that has `lanes` of this type's elements.
    pub const fn vector(self, lanes: u32) -> Self {
        self.with_lanes(Some(lanes))
    }

    pub const fn with_lanes(self, lanes: Option<u32>) -> Self {
        Self { lanes, ..self }
    }

    /// Returns the type that has this one's length and the elements of `other`.
    pub const fn with_element(self, other: Self) -> Self {
        other.with_lanes(self.lanes)
    }

    /// Returns the type of one element.
    pub const fn scalar(self) -> Self {
        self.with_lanes(None)
    }

    /// Returns the number of elements, which is 1 for a scalar.
    pub fn count(self) -> u32 {
        self.lanes.unwrap_or(1)
    }

    pub fn is_vector(self) -> bool {
        self.lanes.is_some()
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.element, Element::Pointer(_))
    }

    pub fn is_opaque(self) -> bool {
        matches!(self.element, Element::Opaque(_))
    }

    /// Returns the width of one element. It is 0 unless the elements are numbers, because the size
    /// of any other type depends on a data layout.
    pub fn element_bits(self) -> u32 {
        match self.element {
            Element::Int(bits) => bits,
            Element::Half => 16,
            Element::Float => 32,
            Element::Double => 64,
            _ => 0,
        }
    }

    /// Returns how many bytes a load or store of a number, or of a vector of numbers, touches.
    pub fn bytes(self) -> u32 {
        (self.element_bits() * self.count()).div_ceil(8)
    }
}

impl From<llvm::Type<'_>> for Type {
    fn from(ty: llvm::Type) -> Self {
        if let Some(space) = ty.address_space() {
            return Self::pointer(space);
        }
        let spelling = || intern(&format!("{ty:?}"));
        match (ty.kind(), ty.bits(), ty.elements()) {
            (TypeKind::LLVMVoidTypeKind, ..) => Self::VOID,
            (TypeKind::LLVMIntegerTypeKind, Some(bits), _) => Self::int(bits),
            (TypeKind::LLVMHalfTypeKind, ..) => Self::HALF,
            (TypeKind::LLVMFloatTypeKind, ..) => Self::FLOAT,
            (TypeKind::LLVMDoubleTypeKind, ..) => Self::DOUBLE,
            (TypeKind::LLVMVectorTypeKind, _, Some((element, lanes))) => {
                Self::from(element).vector(lanes as u32)
            }
            (TypeKind::LLVMTargetExtTypeKind, ..) => Self::new(Element::Opaque(spelling())),
            _ => Self::new(Element::Aggregate(spelling())),
        }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if let Some(lanes) = self.lanes {
            return write!(out, "<{lanes} x {}>", self.scalar());
        }
        match self.element {
            Element::Void => out.write_str("void"),
            Element::Int(bits) => write!(out, "i{bits}"),
            Element::Half => out.write_str("half"),
            Element::Float => out.write_str("float"),
            Element::Double => out.write_str("double"),
            Element::Pointer(0) => out.write_str("ptr"),
            Element::Pointer(space) => write!(out, "ptr addrspace({space})"),
            Element::Bytes(length) => write!(out, "[{length} x i8]"),
            Element::Aggregate(spelling) | Element::Opaque(spelling) => out.write_str(spelling),
        }
    }
}

/// Keeps one copy of each spelling for the life of the process, so that a [`Type`] can be `Copy`.
/// There are few: the opaque types of OpenCL C, and arrays of the sizes that generated code uses.
fn intern(spelling: &str) -> &'static str {
    thread_local!(static SPELLINGS: RefCell<FxHashSet<&'static str>> = RefCell::default());
    SPELLINGS.with_borrow_mut(|spellings| {
        spellings.get(spelling).copied().unwrap_or_else(|| {
            let copy: &str = String::from(spelling).leak();
            spellings.insert(copy);
            copy
        })
    })
}

/// Joins items with commas.
pub(super) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut text = String::new();
    for item in items {
        let separator = if text.is_empty() { "" } else { ", " };
        write!(text, "{separator}{item}").expect("a string takes any text");
    }
    text
}

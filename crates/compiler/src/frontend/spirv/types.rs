//! The types of a module, each with its spelling in LLVM and its layout in memory.

use super::binary::Id;
use super::fault::{Fault, Result, require};
use softgen_abi::program::{ImageAccess, ImageKind};
use std::fmt;
use std::rc::Rc;

/// LLVM recurses once for each level of a type.
const MAX_DEPTH: u32 = 256;
/// The most scalars in a type, and the most bytes.
const MAX_SIZE: u64 = 1 << 40;

/// Two types are equal if LLVM spells them alike. That ignores what a pointer points to.
#[derive(Clone)]
pub struct Type(Rc<Description>);

struct Description {
    shape: Shape,
    text: String,
    size: u64,
    align: u64,
    /// The number of scalars, where an empty struct counts as one.
    scalars: u64,
    depth: u32,
}

#[derive(Clone)]
pub enum Shape {
    Void,
    /// A truth value is an integer of 1 bit.
    Int(u32),
    Float(u32),
    Vector(Type, u32),
    Array(Type, u64),
    Struct {
        id: Id,
        members: Vec<Type>,
        is_packed: bool,
    },
    /// The pointee is named by its id, since a struct may point to itself.
    Pointer {
        space: u32,
        pointee: Option<Id>,
    },
    /// An image, a sampler, an event or the like.
    Handle(Handle),
    /// A struct without a definition, or a function.
    Unsized(Id),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handle {
    Image(ImageKind, ImageAccess),
    Sampler,
    Event,
    DeviceEvent,
    ReserveId,
    Queue,
    Pipe(ImageAccess),
}

impl Type {
    fn scalar_of(shape: Shape, text: String, size: u64) -> Self {
        Self(Rc::new(Description {
            shape,
            text,
            size,
            align: size.max(1),
            scalars: 1,
            depth: 0,
        }))
    }

    pub fn void() -> Self {
        Self::scalar_of(Shape::Void, "void".into(), 0)
    }

    pub fn bool() -> Self {
        Self::int(1)
    }

    pub fn int(bits: u32) -> Self {
        let size = bits.div_ceil(8).next_power_of_two();
        Self::scalar_of(Shape::Int(bits), format!("i{bits}"), size.into())
    }

    pub fn float(bits: u32) -> Self {
        let text = match bits {
            16 => "half",
            32 => "float",
            _ => "double",
        };
        Self::scalar_of(Shape::Float(bits), text.into(), (bits / 8).into())
    }

    pub fn pointer(space: u32, pointee: Option<Id>, pointer_bits: u32) -> Self {
        let text = match space {
            0 => "ptr".into(),
            _ => format!("ptr addrspace({space})"),
        };
        let size = (pointer_bits / 8).into();
        Self::scalar_of(Shape::Pointer { space, pointee }, text, size)
    }

    pub fn handle(handle: Handle, pointer_bits: u32) -> Self {
        let text = format!("target(\"{}\"{})", handle.name(), handle.parameters());
        Self::scalar_of(Shape::Handle(handle), text, (pointer_bits / 8).into())
    }

    /// Such a type can only be pointed to, and a step of that pointer is a byte.
    pub fn unsized_type(id: Id) -> Self {
        Self::scalar_of(Shape::Unsized(id), "i8".into(), 1)
    }

    /// `element` must be a number or a pointer, and `count` small.
    pub fn vector(element: &Self, count: u32) -> Self {
        // LLVM packs the elements bit by bit.
        let bits = element.bits().map_or(8 * element.size(), u64::from) * u64::from(count);
        let size = bits.div_ceil(8).next_power_of_two();
        Self(Rc::new(Description {
            shape: Shape::Vector(element.clone(), count),
            text: format!("<{count} x {element}>"),
            size,
            align: size.max(1),
            scalars: count.into(),
            depth: 1,
        }))
    }

    pub fn array(element: &Self, count: u64) -> Result<Self> {
        Self::checked(Description {
            shape: Shape::Array(element.clone(), count),
            text: format!("[{count} x {element}]"),
            size: element.size().saturating_mul(count),
            align: element.align(),
            scalars: element.scalars().saturating_mul(count).max(1),
            depth: element.0.depth + 1,
        })
    }

    /// The module's text must define the name that the struct is given.
    pub fn structure(id: Id, members: Vec<Self>, is_packed: bool) -> Result<Self> {
        let (mut size, mut align, mut scalars, mut depth) = (0_u64, 1, 0_u64, 0);
        for member in &members {
            let own_align = if is_packed { 1 } else { member.align() };
            size = (size.next_multiple_of(own_align) + member.size()).min(2 * MAX_SIZE);
            align = align.max(own_align);
            scalars = scalars.saturating_add(member.scalars());
            depth = depth.max(member.0.depth);
        }
        Self::checked(Description {
            shape: Shape::Struct {
                id,
                members,
                is_packed,
            },
            text: format!("%struct{id}"),
            size: size.next_multiple_of(align),
            align,
            scalars: scalars.max(1),
            depth: depth + 1,
        })
    }

    /// Returns the nameless struct in which an intrinsic returns two numbers or vectors.
    pub fn pair(first: &Self, second: &Self) -> Self {
        let shape = Shape::Struct {
            id: 0,
            members: vec![first.clone(), second.clone()],
            is_packed: false,
        };
        Self::scalar_of(shape, format!("{{{first}, {second}}}"), 2 * first.size())
    }

    fn checked(description: Description) -> Result<Self> {
        require!(
            description.depth <= MAX_DEPTH,
            "the type is nested more than {MAX_DEPTH} levels deep"
        );
        require!(
            description.size.max(description.scalars) <= MAX_SIZE,
            "the type is larger than any device's memory"
        );
        Ok(Self(Rc::new(description)))
    }

    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    pub fn size(&self) -> u64 {
        self.0.size
    }

    pub fn align(&self) -> u64 {
        self.0.align
    }

    pub fn scalars(&self) -> u64 {
        self.0.scalars
    }

    /// Returns the type of a vector's elements. Any other type is returned as it is.
    pub fn scalar(&self) -> &Self {
        match self.shape() {
            Shape::Vector(element, _) => element,
            _ => self,
        }
    }

    /// Returns the number of a vector's elements, and 1 for any other type.
    pub fn width(&self) -> u32 {
        match self.shape() {
            Shape::Vector(_, count) => *count,
            _ => 1,
        }
    }

    /// Returns `scalar`, or a vector of it if this type is a vector.
    pub fn with_scalar(&self, scalar: &Self) -> Self {
        match self.shape() {
            Shape::Vector(_, count) => Self::vector(scalar, *count),
            _ => scalar.clone(),
        }
    }

    /// Returns the width of a number, or of the numbers in a vector.
    pub fn bits(&self) -> Result<u32> {
        match self.scalar().shape() {
            Shape::Int(bits) | Shape::Float(bits) => Ok(*bits),
            _ => Err(Fault::invalid(format!("it takes a number, not {self}"))),
        }
    }

    pub fn is_void(&self) -> bool {
        matches!(self.shape(), Shape::Void)
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.shape(), Shape::Vector(..))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.shape(), Shape::Array(..) | Shape::Struct { .. })
    }

    pub fn is_packed(&self) -> bool {
        matches!(
            self.shape(),
            Shape::Struct {
                is_packed: true,
                ..
            }
        )
    }

    /// This test and the next two look at the elements of a vector.
    pub fn is_int(&self) -> bool {
        matches!(self.scalar().shape(), Shape::Int(_))
    }

    pub fn is_bool(&self) -> bool {
        matches!(self.scalar().shape(), Shape::Int(1))
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar().shape(), Shape::Float(_))
    }

    /// Returns the address space of a pointer, or of the pointers in a vector.
    pub fn space(&self) -> Option<u32> {
        match self.scalar().shape() {
            Shape::Pointer { space, .. } => Some(*space),
            _ => None,
        }
    }

    pub fn as_handle(&self) -> Option<Handle> {
        match self.shape() {
            Shape::Handle(handle) => Some(*handle),
            _ => None,
        }
    }

    /// Returns the number of members that a vector, an array or a struct has, and 0 otherwise.
    pub fn member_count(&self) -> u64 {
        match self.shape() {
            Shape::Vector(_, count) => (*count).into(),
            Shape::Array(_, count) => *count,
            Shape::Struct { members, .. } => members.len() as u64,
            _ => 0,
        }
    }

    pub fn member(&self, position: u64) -> Result<&Self> {
        require!(
            position < self.member_count(),
            "{self} has no member {position}"
        );
        Ok(match self.shape() {
            Shape::Struct { members, .. } => &members[position as usize],
            Shape::Array(element, _) => element,
            _ => self.scalar(),
        })
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.0.text == other.0.text
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.text)
    }
}

/// Each row has a kind of image, its name in OpenCL C without `_t`, and SPIR-V's operands for its
/// dimensionality, for whether it holds depths, and for whether it is an array.
pub const IMAGES: [(ImageKind, &str, [u32; 3]); 8] = [
    (ImageKind::D1, "image1d", [0, 0, 0]),
    (ImageKind::D1Array, "image1d_array", [0, 0, 1]),
    (ImageKind::D1Buffer, "image1d_buffer", [5, 0, 0]),
    (ImageKind::D2, "image2d", [1, 0, 0]),
    (ImageKind::D2Array, "image2d_array", [1, 0, 1]),
    (ImageKind::D2Depth, "image2d_depth", [1, 1, 0]),
    (ImageKind::D2ArrayDepth, "image2d_array_depth", [1, 1, 1]),
    (ImageKind::D3, "image3d", [2, 0, 0]),
];

fn image_row(kind: ImageKind) -> (&'static str, [u32; 3]) {
    let row = IMAGES.iter().find(|row| row.0 == kind);
    let (_, name, operands) = row.expect("every kind of image has a row");
    (name, *operands)
}

impl Handle {
    /// Returns the name of the type that clang gives such a handle.
    pub fn name(self) -> &'static str {
        match self {
            Self::Image(..) => "spirv.Image",
            Self::Sampler => "spirv.Sampler",
            Self::Event => "spirv.Event",
            Self::DeviceEvent => "spirv.DeviceEvent",
            Self::ReserveId => "spirv.ReserveId",
            Self::Queue => "spirv.Queue",
            Self::Pipe(_) => "spirv.Pipe",
        }
    }

    fn parameters(self) -> String {
        match self {
            Self::Image(kind, access) => {
                let (_, [dim, depth, array]) = image_row(kind);
                let access = access as u32;
                format!(", void, {dim}, {depth}, {array}, 0, 0, 0, {access}")
            }
            Self::Pipe(access) => format!(", {}", access as u32),
            _ => String::new(),
        }
    }

    /// Returns the name of the type in OpenCL C.
    pub fn source_name(self) -> String {
        match self {
            Self::Image(kind, _) => format!("{}_t", image_row(kind).0),
            Self::Sampler => "sampler_t".into(),
            Self::Event => "event_t".into(),
            Self::DeviceEvent => "clk_event_t".into(),
            Self::ReserveId => "reserve_id_t".into(),
            Self::Queue => "queue_t".into(),
            Self::Pipe(_) => "pipe".into(),
        }
    }

    /// Returns the type as a symbol spells it.
    pub fn mangled(self) -> String {
        let name = match self {
            Self::Image(kind, access) => {
                let access = ["ro", "wo", "rw"][access as usize];
                &format!("{}_{access}", image_row(kind).0)
            }
            Self::Sampler => "sampler",
            Self::Event => "event",
            Self::DeviceEvent => "clkevent",
            Self::ReserveId => "reserveid",
            Self::Queue => "queue",
            Self::Pipe(_) => "pipe",
        };
        format!("{}ocl_{name}", name.len() + 4)
    }
}

//! Writes the functions that tie a kernel to one variant: the kernel's caller, and the primitives
//! through which the library asks about the launch and the host.

use crate::Result;
use crate::assembly::{
    Assembly, Attribute, BinaryOp, CastOp, Convention, Operand, Param, ParamAttribute, Signature,
    Type, Writer,
};
use crate::builtin::signature::mangle;
use crate::builtin::{IdQuery, Primitive};
use crate::llvm::{Module, Value};
use softgen_abi::kernel::{Arch, GroupShape, Target, Variant};
use softgen_abi::program::KernelInfo;
use std::ops::Range;

/// The name of the function that the back end vectorises.
pub const KERNEL: &str = "softgen.kernel";
/// The name that the program's kernel is given. [`KERNEL`] calls it.
pub const BODY: &str = "softgen.body";

/// Adds the prelude to `module`, in which the kernel must be named [`BODY`].
pub fn link(
    module: &mut Module,
    kernel: &KernelInfo,
    variant: &Variant,
    target: &Target,
) -> Result<()> {
    let body = module.function(BODY).ok_or("the kernel has no function")?;
    let mut assembly = Assembly::default();
    assembly.define(caller(body, kernel));
    assembly.define(id_function(module.layout().pointer_bits(), variant));
    assembly.define(has_fma_function(target));
    let prelude = Module::parse_text(module.context(), &assembly.to_string())?;

    // Saying that 64-bit integers are not native keeps LLVM from widening to them.
    let layout = format!("{}-n8:16:32", module.layout().text());
    module.set_target(&module.triple(), &layout);
    module.link_all(prelude)
}

/// Writes [`KERNEL`]. Inlining its call gives each work-item its own copy of a struct argument, and
/// LLVM drops the copy again if the kernel does not write to it.
fn caller(body: Value, kernel: &KernelInfo) -> Writer {
    use ParamAttribute::{Align, ByValue, NoAlias, ReadOnly};
    let mut received = Vec::new();
    let mut passed = Vec::new();
    for ((index, param), arg) in (0..).zip(body.params()).zip(&kernel.args) {
        let param = Param::from(Type::from(param.ty()));
        if body.byval_type(index).is_some() {
            let align = Align(body.param_alignment(index).unwrap_or(1) as u32);
            let copy = ByValue(Type::I8.array(arg.size.into()));
            received.push(param.clone().with_attributes([NoAlias, ReadOnly, align]));
            passed.push(param.with_attributes([copy, align]));
        } else {
            received.push(param.clone());
            passed.push(param);
        }
    }
    let spir_kernel = |name, params: Vec<Param>| {
        Signature::new(name, Type::VOID, params).with_convention(Convention::SpirKernel)
    };
    let mut w = Writer::new(spir_kernel(KERNEL, received).with_attributes([
        Attribute::Convergent,
        Attribute::NoUnwind,
        Attribute::NullPointerIsValid,
    ]));
    w.call(&spir_kernel(BODY, passed), &w.params());
    w.ret_void();
    w
}

/// Starts the definition of a primitive, under the symbol by which the library's OpenCL C calls it.
fn define(primitive: Primitive, mangled_params: &str, result: Type, params: &[Type]) -> Writer {
    let symbol = mangle(primitive.name(), mangled_params);
    let signature = Signature::new(symbol, result, params.iter().copied());
    Writer::new(signature.with_convention(Convention::SpirFunction))
}

fn has_fma_function(target: &Target) -> Writer {
    let has_fma = target.arch == Arch::Aarch64 || target.has("fma");
    let mut w = define(Primitive::HasFma, "v", Type::BOOL, &[]);
    w.ret(Type::BOOL.constant(has_fma.into()));
    w
}

/// Writes [`Primitive::Id`] as a `switch`. Its arguments are constants, so inlining leaves one case.
fn id_function(pointer_bits: u32, variant: &Variant) -> Writer {
    let size_t = Type::int(pointer_bits);
    let mut w = define(Primitive::Id, "jj", size_t, &[Type::I32; 2]);
    let mut cases = Vec::new();
    for &query in IdQuery::ALL {
        cases.extend((0..3).map(|dim| (query, dim, w.label())));
    }
    let row = w.binary_const(BinaryOp::Shl, w.param(0), 2);
    let key = w.binary(BinaryOp::Add, row, w.param(1));
    let otherwise = w.label();
    let key_of = |&(query, dim, label)| (((query as u64) << 2) + dim as u64, label);
    w.switch(key, otherwise, cases.iter().map(key_of));
    for (query, dim, label) in cases {
        w.start(label);
        let id = answer(&mut w, query, dim, variant, size_t);
        w.ret(id);
    }
    w.start(otherwise);
    w.ret(size_t.constant(0));
    w
}

/// Returns the answer to one query. If it fits in 32 bits, it is read as 32 bits with its range, so
/// that LLVM narrows the arithmetic that uses it.
fn answer(w: &mut Writer, query: IdQuery, dim: usize, variant: &Variant, size_t: Type) -> Operand {
    let args = [query as u64, dim as u64].map(|number| Type::I32.constant(number));
    let read = |ty: Type| {
        let symbol = format!("{}.{ty}", Primitive::ReadId.name());
        Signature::new(symbol, ty, [Type::I32; 2]).with_attributes([
            Attribute::NoMemory,
            Attribute::NoUnwind,
            Attribute::WillReturn,
            Attribute::Speculatable,
        ])
    };
    match possible_answers(query, dim, variant) {
        Some(range) if range.start + 1 == range.end => size_t.constant(range.start),
        Some(range) => {
            let id = w.call_in_range(&read(Type::I32), &args, range);
            w.cast(CastOp::ZExt, id, size_t)
        }
        None => w.call(&read(size_t), &args),
    }
}

/// Returns the values that a query can have in this variant, if they fit in 32 bits.
fn possible_answers(query: IdQuery, dim: usize, variant: &Variant) -> Option<Range<u64>> {
    use IdQuery::*;
    /// No work-group has this many work-items.
    const GROUP_LIMIT: u64 = 1 << 30;
    let exactly = |value: u64| value..value + 1;
    let size = match variant.group {
        GroupShape::Fixed(size) => Some(size.map(u64::from)),
        GroupShape::Any { .. } => None,
    };
    let lanes = variant.sub_group_size.map(u64::from);
    Some(match query {
        LocalId => 0..size.map_or(GROUP_LIMIT, |size| size[dim]),
        LocalSize | EnqueuedLocalSize => size.map_or(1..GROUP_LIMIT, |size| exactly(size[dim])),
        LocalLinearId | SubGroupId => 0..size.map_or(GROUP_LIMIT, |size| size.iter().product()),
        Lane => 0..lanes.unwrap_or(GROUP_LIMIT),
        Lanes => exactly(
            variant
                .max_sub_group_size
                .map(u64::from)
                .or(lanes)
                .unwrap_or(1),
        ),
        WorkDim => 1..4,
        GlobalOffset if !variant.has_offset => exactly(0),
        GlobalId | GroupId | GlobalSize | GroupCount | GlobalOffset => {
            variant.small_ids.then_some(0..1 << 31)?
        }
    })
}

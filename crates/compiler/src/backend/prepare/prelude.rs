//! The functions that tie a kernel to one variant: its caller, and the library's questions about
//! the launch and the host.

use crate::Result;
use crate::backend::ir::Id;
use crate::llvm::Module;
use softgen_abi::kernel::{Arch, GroupShape, Target, Variant};
use softgen_abi::program::KernelInfo;

/// The function that is vectorised.
pub const KERNEL: &str = "softgen.kernel";
/// The user's kernel, which [`KERNEL`] calls.
pub const BODY: &str = "softgen.body";
/// Takes an index into [`IDS`] and a dimension. The type of its result ends its name.
pub const ID_FUNCTION: &str = "softgen.id.";

/// In the order of the constants in `intrinsics.h`, where the number of lanes follows.
pub const IDS: [Id; 12] = {
    use Id::*;
    [
        Global,
        Local,
        Group,
        GlobalSize,
        LocalSize,
        EnqueuedLocalSize,
        GroupCount,
        GlobalOffset,
        WorkDim,
        LocalLinear,
        SubGroup,
        Lane,
    ]
};

pub fn link(
    module: &Module,
    kernel: &KernelInfo,
    variant: &Variant,
    target: &Target,
) -> Result<()> {
    let has_fma = target.arch == Arch::Aarch64 || target.has("fma");
    let text = format!(
        "{}{}define spir_func i1 @_Z12__sg_has_fmav() {{\n  ret i1 {has_fma}\n}}\n",
        caller(module, kernel)?,
        id_function(module.layout().pointer_bits(), variant),
    );
    // Saying that 64-bit integers are not native keeps LLVM from widening to them.
    let (triple, layout) = (
        module.triple(),
        format!("{}-n8:16:32", module.layout().text()),
    );
    let prelude = Module::parse_text(module.context(), &text)?;
    prelude.set_target(&triple, &layout);
    module.set_target(&triple, &layout);
    module.link(prelude)
}

/// Inlining this call gives each work-item its own copy of a struct argument, and LLVM drops the
/// copy again if the kernel does not write to it.
fn caller(module: &Module, kernel: &KernelInfo) -> Result<String> {
    let body = module.function(BODY).ok_or("the kernel has no function")?;
    let (mut types, mut params, mut args) = (Vec::new(), Vec::new(), Vec::new());
    for ((index, param), arg) in (0..).zip(body.params()).zip(&kernel.args) {
        let (ty, align) = (
            format!("{:?}", param.ty()),
            body.param_alignment(index).unwrap_or(1),
        );
        let (received, passed) = match body.byval_type(index) {
            Some(_) => (
                format!("noalias readonly align {align}"),
                format!("byval([{} x i8]) align {align}", arg.size),
            ),
            None => Default::default(),
        };
        params.push(format!("{ty} {received} %a{index}"));
        args.push(format!("{ty} {passed} %a{index}"));
        types.push(ty);
    }
    let [types, params, args] = [types, params, args].map(|list| list.join(", "));
    Ok(format!(
        "declare spir_kernel void @{BODY}({types})
define spir_kernel void @{KERNEL}({params}) convergent nounwind null_pointer_is_valid {{
  call spir_kernel void @{BODY}({args})
  ret void
}}
"
    ))
}

/// `__sg_id`. An id that fits is read as 32 bits with its range, so that LLVM narrows what follows.
fn id_function(pointer_bits: u32, variant: &Variant) -> String {
    let size_t = format!("i{pointer_bits}");
    let widen = if pointer_bits == 32 {
        "bitcast"
    } else {
        "zext"
    };
    let (mut cases, mut blocks) = (String::new(), String::new());
    for (what, &id) in IDS.iter().enumerate() {
        for dim in 0..3 {
            let key = what * 4 + dim;
            let code = match id_range(id, dim, variant) {
                Some((low, end)) if low + 1 == end => format!("ret {size_t} {low}"),
                Some((low, end)) => format!(
                    "%id{key} = call range(i32 {low}, {end}) i32 @{ID_FUNCTION}i32(i32 {what}, i32 {dim})
                    %wide{key} = {widen} i32 %id{key} to {size_t}
                    ret {size_t} %wide{key}"
                ),
                None => format!("%id{key} = call {size_t} @{ID_FUNCTION}{size_t}(i32 {what}, i32 {dim})\nret {size_t} %id{key}"),
            };
            cases += &format!("i32 {key}, label %case{key} ");
            blocks += &format!("case{key}:\n{code}\n");
        }
    }
    format!(
        "declare i32 @{ID_FUNCTION}i32(i32, i32) memory(none) nounwind willreturn speculatable
declare i64 @{ID_FUNCTION}i64(i32, i32) memory(none) nounwind willreturn speculatable
define spir_func {size_t} @_Z7__sg_idjj(i32 %what, i32 %dim) {{
  %row = shl i32 %what, 2
  %key = add i32 %row, %dim
  switch i32 %key, label %lanes [{cases}]
{blocks}lanes:
  ret {size_t} {}
}}
",
        variant.sub_group_size.unwrap_or(1),
    )
}

/// The least value and the one after the greatest, if they fit 32 bits.
fn id_range(id: Id, dim: usize, variant: &Variant) -> Option<(u32, u32)> {
    const ANY_GROUP: u32 = 1 << 30;
    let fixed = match variant.group {
        GroupShape::Fixed(size) => Some(size),
        GroupShape::Any { .. } => None,
    };
    match id {
        Id::Local => Some((0, fixed.map_or(ANY_GROUP, |size| size[dim]))),
        Id::LocalSize | Id::EnqueuedLocalSize => {
            Some(fixed.map_or((1, ANY_GROUP), |size| (size[dim], size[dim] + 1)))
        }
        Id::LocalLinear | Id::SubGroup => {
            Some((0, fixed.map_or(ANY_GROUP, |size| size.iter().product())))
        }
        Id::Lane => Some((0, variant.sub_group_size.unwrap_or(ANY_GROUP))),
        Id::WorkDim => Some((1, 4)),
        _ => variant.small_ids.then_some((0, 1 << 31)),
    }
}

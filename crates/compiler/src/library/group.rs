//! Generates the copies between global and local memory, and local memory for the library's use.

use super::Generator;
use super::signature::{Signature, Type, mangle};
use super::text::{Function, Operand};
use crate::space::LOCAL;

/// One slot for each sub-group of 8 in a work-group of 8192, the largest that any driver reports.
const SCRATCH_SLOTS: usize = 1024;

pub fn generator(call: &Signature) -> Option<Generator> {
    match (call.name, &call.params[..]) {
        ("async_work_group_copy", [to, _, _, _]) => copy(to, false),
        ("async_work_group_strided_copy", [to, _, _, _, _]) => copy(to, true),
        // Only a hint, and the host prefetches by itself.
        ("prefetch", [Type::Pointer(..), _]) => Some(Box::new(|f| f.ret_void())),
        ("__work_group_scratch", []) => Some(Box::new(scratch)),
        _ => None,
    }
}

/// The work-items share the elements out at once; `wait_group_events` is then a barrier.
fn copy(to: &Type, strided: bool) -> Option<Generator> {
    let (scalar, elements) = to.pointee()?;
    // The specification copies three elements as four.
    let ty = scalar.llvm(elements.next_power_of_two());
    let to_local = matches!(to, Type::Pointer(_, LOCAL));
    Some(Box::new(move |f| {
        let count = f.param(2);
        let first = f.call(&count.ty, &mangle("get_local_linear_id", "v"), &[]);
        let step = f.call(&count.ty, &mangle("__local_linear_size", "v"), &[]);
        f.repeat([first, count, step], |f, local| {
            let global = if strided {
                f.binary("mul", local, &f.param(3))
            } else {
                local.clone()
            };
            let (to, from) = if to_local {
                (local, &global)
            } else {
                (&global, local)
            };
            let from = f.element(&ty, &f.param(1), from);
            let value = f.load(&ty, &from, scalar.bytes());
            let to = f.element(&ty, &f.param(0), to);
            f.store(&value, &to, scalar.bytes());
        });
        f.ret(&f.param(f.params.len() - 1));
    }))
}

/// OpenCL C can declare local memory only in a kernel.
fn scratch(f: &mut Function) {
    let name = "work_group_scratch";
    let storage = format!("internal addrspace({LOCAL}) global [{SCRATCH_SLOTS} x i64] undef");
    f.global(name, format!("@{name} = {storage}, align 8"));
    f.ret(&Operand::new(&f.result, format!("@{name}")));
}

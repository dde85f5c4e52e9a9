//! Generates the copies between global and local memory, and the library's own local memory.

use super::function::{Generator, callee, vector_type};
use crate::assembly::{self, BinaryOp, Writer};
use crate::builtin::signature::{Signature, Type, mangle};
use crate::space::LOCAL;
use softgen_abi::check::WORK_GROUP_SCRATCH;
use softgen_abi::check::shadow::MEETING_SCRATCH;

/// The scratch memory has two shared 64-bit words, and one for each sub-group. A work-group has at most
/// 8192 work-items, the most that any driver reports, and a sub-group has at least 8.
const SCRATCH_WORDS: u64 = 2 + 1024;
/// The room for `Meetings`, which `builtins/group/meeting.h` defines.
const MEETING_BYTES: u64 = 35 * 1024;

/// The work-items share out the elements and copy them at once. `wait_group_events` is then a
/// barrier.
pub fn copy(strided: bool, overload: &Signature) -> Option<Generator> {
    let destination = match (&overload.params[..], strided) {
        ([destination, _, _, _], false) | ([destination, _, _, _, _], true) => destination,
        _ => return None,
    };
    let (scalar, elements) = destination.pointee()?;
    // The specification says that vectors of three elements are copied as vectors of four.
    let ty = vector_type(scalar, elements.next_power_of_two());
    let is_to_local = matches!(destination, Type::Pointer(_, LOCAL));
    Some(Box::new(move |w| {
        let count = w.param(2);
        let [first, step] = ["get_local_linear_id", "__local_linear_size"]
            .map(|name| w.call(&callee(&mangle(name, "v"), count.ty, &[]), &[]));
        w.rolled_loop(first, count, step, |w, local_index| {
            let global_index = match strided {
                true => w.binary(BinaryOp::Mul, local_index, w.param(3)),
                false => local_index,
            };
            let (to_index, from_index) = match is_to_local {
                true => (local_index, global_index),
                false => (global_index, local_index),
            };
            let from = w.inbounds_element_address(ty, w.param(1), from_index);
            let value = w.load_aligned(ty, from, scalar.bytes());
            let to = w.inbounds_element_address(ty, w.param(0), to_index);
            w.store_aligned(value, to, scalar.bytes());
        });
        let event = w.param(w.params().len() - 1);
        w.ret(event);
    }))
}

/// This function is generated because OpenCL C can declare local memory only in a kernel.
pub fn scratch(w: &mut Writer) {
    let words = assembly::Type::I64.array(SCRATCH_WORDS);
    let address = w.module_variable(WORK_GROUP_SCRATCH, words, LOCAL, 8);
    w.ret(address);
}

pub fn meeting_scratch(w: &mut Writer) {
    let bytes = assembly::Type::I8.array(MEETING_BYTES);
    let address = w.module_variable(MEETING_SCRATCH, bytes, LOCAL, 8);
    w.ret(address);
}

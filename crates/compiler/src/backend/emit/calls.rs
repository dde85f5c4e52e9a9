//! Writes the functions that a kernel calls, and the calls of them.
//!
//! A called function runs one batch under a mask. It becomes this LLVM function:
//!
//! ```text
//! status = function(frame, batch, own frame, private start, outputs, mask and arguments...)
//! ```
//!
//! `batch` points to a [`BatchState`]. The function's interleaved variables and saved values lie in
//! a frame of its own, which follows its caller's in the batch's scratch memory. Its variables in
//! the private surface follow its caller's likewise, from `private start` on.
//!
//! The status is 0 if the function has returned. Otherwise the caller stops as well, and passes the
//! status on. It is either [`ABORTED`], or the reason for which the batch is suspended. To resume a
//! suspended batch, each caller restores its own values and repeats its call, and the callee goes on
//! from the state in its frame.

use super::environment::{BatchMemory, Environment};
use super::processor::function_attributes;
use crate::assembly::{BinaryOp, Likelihood, Operand, Param, Predicate, Signature, Type, Writer};
use crate::backend::ir::{Call, Passing, Ty, Value};
use crate::backend::program::{Input, Program, Routine};
use softgen_abi::frame::{Fault, Frame, STACK_SIZE};
use softgen_abi::kernel::Target;
use std::mem::offset_of;

/// The status with which every function returns at once when the launch is given up.
pub const ABORTED: u64 = 1 << 8;
/// The position of the first input among a function's parameters.
const FIRST_INPUT: usize = 5;

/// What the kernel tells the functions that it calls about the running batch. It lies on the
/// kernel's stack, and only generated code reads it.
#[repr(C)]
pub struct BatchState {
    pub cursors: [u64; 3],
    pub group_ids: [u64; 3],
    pub local_size: [u64; 3],
    /// The batch's private surface, with which its scratch memory starts.
    pub surface: *mut u8,
    /// No function's frame may reach beyond this address in scratch memory.
    pub frame_limit: *mut u8,
    /// No function may run with its stack below this address.
    pub stack_limit: *mut u8,
    /// The reasons for which batches stopped in the previous round.
    pub previous_reasons: u32,
}

/// Reserves the kernel's [`BatchState`], and sets the limit of the stack in it.
pub fn reserve_batch_state(w: &mut Writer) -> Operand {
    let state = w.aligned_variable(Type::I8.array(size_of::<BatchState>() as u64), 8);
    // A function takes its own stack space before it tests the limit, and it may call the driver.
    let limit = w.offset(
        state,
        Type::I64.constant((STACK_SIZE as u64 / 2).wrapping_neg()),
    );
    set_field(w, state, offset_of!(BatchState, stack_limit), limit);
    state
}

pub fn set_field(w: &mut Writer, state: Operand, offset: usize, value: Operand) {
    let address = w.offset_by(state, offset as u64);
    w.store(value, address);
}

pub fn field(w: &mut Writer, state: Operand, offset: usize, ty: Type) -> Operand {
    let address = w.offset_by(state, offset as u64);
    w.load(ty, address)
}

/// Describes the function with this number in `program`.
pub fn signature(program: &Program, number: usize, target: &Target) -> Signature {
    let function = &program.functions[number];
    let fixed: [Param; FIRST_INPUT] = [
        Param::named("frame", Type::POINTER),
        Param::named("batch", Type::POINTER),
        Param::named("own_frame", Type::POINTER),
        Param::named("private_start", Type::I32),
        Param::named("outputs", Type::POINTER),
    ];
    let inputs = function.inputs.iter().filter_map(|input| match *input {
        Input::Constant(_) => None,
        Input::Passed(ty, Passing::Uniform) => Some(Type::from(ty)),
        Input::Passed(ty, _) => Some(Type::from(ty).vector(function.code.lanes)),
    });
    let params = fixed.into_iter().chain(inputs.map(Param::from));
    Signature::new(format!("function{number}"), Type::I32, params)
        .internal()
        .with_attributes(function_attributes(target))
}

/// The parameters that every called function has, after the frame.
#[derive(Clone, Copy)]
pub struct Parameters {
    pub batch: Operand,
    pub own_frame: Operand,
    pub private_start: Operand,
    outputs: Operand,
}

impl Parameters {
    /// `w` must be writing a called function.
    pub fn of(w: &Writer) -> Self {
        let [batch, own_frame, private_start, outputs] =
            [1, 2, 3, 4].map(|position| w.param(position));
        Self {
            batch,
            own_frame,
            private_start,
            outputs,
        }
    }
}

/// Returns the parameter that holds the input `index` of the function that is being written.
pub fn input(w: &Writer, env: &Environment, index: u32) -> Operand {
    let earlier = env.function.inputs[..index as usize].iter();
    w.param(
        FIRST_INPUT
            + earlier
                .filter(|input| matches!(input, Input::Passed(..)))
                .count(),
    )
}

/// Gives up the launch unless the function's frame, its part of the private surface and its stack
/// all lie within their limits.
pub fn check_stacks(w: &mut Writer, env: &Environment, memory: &BatchMemory) {
    let Parameters {
        batch,
        private_start,
        ..
    } = Parameters::of(w);
    let stack = w.variable(Type::I8);
    let stack_limit = field(w, batch, offset_of!(BatchState, stack_limit), Type::POINTER);
    let mut has_room = w.compare(Predicate::Uge, stack, stack_limit);
    // Without recursion, the other two stacks were sized for the deepest chain of calls.
    if env.program.is_recursive {
        let frame_end = w.offset_by(memory.frame, memory.frame_size);
        let frame_limit = field(w, batch, offset_of!(BatchState, frame_limit), Type::POINTER);
        let private_end = w.binary_const(
            BinaryOp::Add,
            private_start,
            env.kernel.private.addressable.into(),
        );
        for fits in [
            w.compare(Predicate::Ule, frame_end, frame_limit),
            w.compare_const(Predicate::Ule, private_end, env.program.private_size.into()),
        ] {
            has_room = w.binary(BinaryOp::And, has_room, fits);
        }
    }
    let overflow = w.branch_unless(has_room, Likelihood::Likely);
    let body = w.label();
    w.jump(body);
    w.start(overflow);
    record_fault(w, env, Fault::StackOverflow);
    w.ret(Type::I32.constant(ABORTED));
    w.start(body);
}

/// Tells the driver why the launch fails. The code must then stop with the status [`ABORTED`].
pub fn record_fault(w: &mut Writer, env: &Environment, fault: Fault) {
    let address = w.offset_by(env.launch.frame, offset_of!(Frame, fault) as u64);
    w.store(Type::I32.constant(fault.number().into()), address);
}

/// Writes the call `value`, and returns its status.
pub fn call(
    w: &mut Writer,
    env: &Environment,
    memory: &BatchMemory,
    value: Value,
    call: Call,
) -> Operand {
    let callee = &env.program.functions[call.callee as usize];
    let own_size = env.kernel.private.addressable.into();
    let mut args = vec![
        env.launch.frame,
        memory
            .batch
            .expect("a kernel that makes calls has a batch state"),
        w.offset_by(memory.frame, memory.frame_size),
        w.binary_const(BinaryOp::Add, memory.private_start, own_size),
        output_area(w, env),
    ];
    for (input, &argument) in callee.inputs.iter().zip(&env.kernel.f[value].args) {
        match input {
            Input::Constant(_) => {}
            Input::Passed(_, Passing::Uniform) => args.push(env.values.compact(w, argument)),
            Input::Passed(..) => args.push(env.values.vector(w, argument)),
        }
    }
    w.call(
        &signature(env.program, call.callee as usize, env.target),
        &args,
    )
}

/// Reads the part `index` of the result of the call that has just returned.
pub fn output(w: &mut Writer, env: &Environment, call: Call, index: u32) -> Operand {
    let callee = &env.program.functions[call.callee as usize];
    let area = output_area(w, env);
    let address = w.offset_by(area, output_bytes(callee, index as usize));
    w.load(
        Type::from(callee.outputs[index as usize]).vector(env.simd.lanes),
        address,
    )
}

/// Leaves the parts of the function's result where its caller reads them.
pub fn set_outputs(w: &mut Writer, env: &Environment, parts: &[Value]) {
    let area = Parameters::of(w).outputs;
    for (index, &part) in parts.iter().enumerate() {
        let vector = env.values.vector(w, part);
        let address = w.offset_by(area, output_bytes(env.function, index));
        w.store(vector, address);
    }
}

/// The bytes that the first `count` parts of a function's result take, as SIMD vectors.
fn output_bytes(function: &Routine, count: usize) -> u32 {
    let lane_bytes: u32 = function.outputs[..count]
        .iter()
        .copied()
        .map(Ty::bytes)
        .sum();
    lane_bytes * function.code.lanes
}

/// Returns the stack space in which all the callees of this function leave their results.
fn output_area(w: &mut Writer, env: &Environment) -> Operand {
    *env.output_area.get_or_init(|| {
        let callees = env
            .function
            .callees
            .iter()
            .map(|&callee| &env.program.functions[callee]);
        let largest = callees
            .map(|callee| output_bytes(callee, callee.outputs.len()))
            .max();
        w.aligned_variable(Type::I8.array(largest.unwrap_or(0).into()), 64)
    })
}

//! Makes every loop and every chain of calls poll a flag that the driver raises to stop a kernel.
//!
//! Once the flag is up, the poll calls the primitive `Stop`, which leaves the kernel from any depth of
//! calls.

use crate::assembly::{
    Assembly, AtomicOrdering, Attribute, Convention, Predicate, Signature, Type, Writer,
};
use crate::builtin::Primitive;
use crate::llvm::{Block, Module, Value};
use crate::{Result, space};
use softgen_abi::frame::STOP_SURFACE;
use std::collections::{HashMap, HashSet};

const POLL: &str = "softgen.poll";

pub fn add(module: &mut Module) -> Result<()> {
    module.link_all(Module::parse_text(module.context(), &poll_function())?)?;
    module.edit(|editor| {
        let functions = || editor.module().defined_functions();
        let calls_another = |function: &Value| {
            let mut callees = function.instructions().filter_map(Value::callee);
            callees.any(|callee| !callee.is_declaration())
        };
        // Recursion, or a deep tree of calls, can run for ever without a loop.
        let callers: HashSet<Value> = functions().filter(calls_another).collect();
        let goes_deeper = |call: &Value| {
            call.callee()
                .is_some_and(|callee| callers.contains(&callee))
        };
        for function in functions() {
            // However the blocks are ordered, each cycle has an edge that does not lead forwards.
            let position: HashMap<_, _> = function.blocks().zip(0..).collect();
            let leads_back = |block: &Block| {
                block
                    .successors()
                    .any(|next| position[&next] <= position[block])
            };
            for block in function.blocks() {
                let call = block.instructions().find(goes_deeper);
                if let Some(next) = call.or(leads_back(&block).then(|| block.terminator())) {
                    editor
                        .before(next)
                        .call_named(POLL, editor.void_type(), &[]);
                }
            }
        }
    });
    Ok(())
}

/// Returns the text of a module that defines [`POLL`].
fn poll_function() -> String {
    let signature = |name: &str, result: Type, params: &[Type]| {
        Signature::new(name, result, params.iter().copied())
            .with_convention(Convention::SpirFunction)
    };
    let surface = signature(
        Primitive::Surface.name(),
        Type::pointer(space::GLOBAL),
        &[Type::I32],
    )
    .with_attributes([
        Attribute::NoUnwind,
        Attribute::WillReturn,
        Attribute::NoMemory,
    ]);
    let stop =
        signature(Primitive::Stop.name(), Type::VOID, &[]).with_attributes([Attribute::NoUnwind]);

    let mut writer = Writer::new(signature(POLL, Type::VOID, &[]));
    let address = writer.call(&surface, &[Type::I32.constant(STOP_SURFACE.into())]);
    let flag = writer.load_atomic(Type::I32, address, AtomicOrdering::Relaxed);
    let is_clear = writer.compare_const(Predicate::Eq, flag, 0);
    let resume = writer.label();
    writer.branch_if(is_clear, resume);
    writer.call(&stop, &[]);
    writer.unreachable();
    writer.start(resume);
    writer.ret_void();

    let mut assembly = Assembly::default();
    assembly.define(writer);
    assembly.to_string()
}

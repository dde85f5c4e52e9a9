//! Makes every loop and every chain of calls poll a flag that the driver raises to stop a kernel.
//!
//! Once the flag is high enough, the poll leaves its site there and calls the primitive `Stop`, which
//! leaves the kernel from any depth of calls.

use super::sites::Sites;
use crate::assembly::{
    Assembly, AtomicOp, AtomicOrdering, Attribute, BinaryOp, Convention, Predicate, Signature,
    Type, Writer,
};
use crate::builtin::Primitive;
use crate::llvm::{Block, Editor, Module, Value};
use crate::{Result, space};
use softgen_abi::check::ProbeEvent;
use softgen_abi::check::fault::{KernelFault, STOP_LEVELS, STOP_SITE_BITS};
use softgen_abi::frame::STOP_SURFACE;
use std::collections::{HashMap, HashSet};

/// `void (i32 level, i1 is_loop)` gives up if the flag has reached the level.
const POLL: &str = "softgen.poll";

/// A place at which to poll.
struct Poll<'m> {
    before: Value<'m>,
    /// The number of loops that the place is in, or `None` before a call.
    depth: Option<u32>,
}

pub fn add(module: &mut Module) -> Result<()> {
    module.link_all(Module::parse_text(module.context(), &poll_function())?)?;
    module.edit(|editor| {
        for Poll { before, depth } in find_polls(editor.module()) {
            let level = depth.map_or(STOP_LEVELS, |depth| depth.clamp(1, STOP_LEVELS));
            let is_loop = editor.int(1, depth.is_some().into());
            let arguments = [editor.int(32, level.into()), is_loop];
            editor
                .before(before)
                .call_named(POLL, editor.void_type(), &arguments);
        }
    });
    Ok(())
}

/// Gives a site to each poll, once it has been inlined.
pub fn add_sites(editor: &Editor, sites: &mut Sites) {
    let Some(placeholder) = editor.module().function(Primitive::PollSite.name()) else {
        return;
    };
    for call in placeholder.users() {
        let is_loop = !call.operand(0).is_zero();
        let event = ProbeEvent::Fault(KernelFault::Hang { is_loop });
        let site = sites.add(event, call.debug_location());
        editor.replace_uses(call, editor.int(32, site.into()));
        editor.erase(call);
    }
}

/// The loops of a function, as the ranges of blocks from each header to its last branch back.
struct Loops<'m> {
    position: HashMap<Block<'m>, usize>,
    /// The number of loops that each block is in.
    depths: Vec<u32>,
}

impl<'m> Loops<'m> {
    fn of(function: Value<'m>) -> Self {
        let position: HashMap<_, _> = function.blocks().zip(0..).collect();
        let mut loops = Self {
            depths: vec![0; position.len()],
            position,
        };
        let ends = function.blocks().zip(0..);
        let ends: HashMap<usize, usize> = ends
            .filter_map(|(block, end)| Some((loops.header_after(block)?, end)))
            .collect();
        for (start, end) in ends {
            loops.depths[start..=end].iter_mut().for_each(|d| *d += 1);
        }
        loops
    }

    /// However the blocks are ordered, each cycle has an edge that does not lead forwards.
    fn header_after(&self, block: Block<'m>) -> Option<usize> {
        let first = block.successors().map(|next| self.position[&next]).min();
        first.filter(|&first| first <= self.position[&block])
    }

    fn depth(&self, block: Block<'m>) -> u32 {
        self.depths[self.position[&block]]
    }
}

fn find_polls(module: &Module) -> Vec<Poll<'_>> {
    let functions = || module.defined_functions().filter(|f| f.name() != POLL);
    let loops: HashMap<_, _> = functions().map(|f| (f, Loops::of(f))).collect();
    let own_callee = |call: Value<'_>| call.callee().is_some_and(|callee| !callee.is_declaration());

    // A function's loops lie inside those of its deepest call.
    let mut outer: HashMap<Value, u32> = functions().map(|function| (function, 0)).collect();
    let mut pending: Vec<_> = functions().collect();
    while let Some(function) = pending.pop() {
        for block in function.blocks() {
            let depth = STOP_LEVELS.min(outer[&function] + loops[&function].depth(block));
            for callee in block.instructions().filter_map(Value::callee) {
                if let Some(known) = outer.get_mut(&callee).filter(|known| **known < depth) {
                    *known = depth;
                    pending.push(callee);
                }
            }
        }
    }

    // Recursion, or a deep tree of calls, can run for ever without a loop.
    let calls_another = |function: &Value| function.instructions().any(own_callee);
    let callers: HashSet<Value> = functions().filter(calls_another).collect();
    let goes_deeper = |call: &Value| {
        call.callee()
            .is_some_and(|callee| callers.contains(&callee))
    };
    let mut polls = Vec::new();
    for function in functions() {
        let loops = &loops[&function];
        for block in function.blocks() {
            let call = block.instructions().find(goes_deeper);
            polls.extend(call.map(|before| Poll {
                before,
                depth: None,
            }));
            polls.extend(loops.header_after(block).map(|_| Poll {
                before: block.terminator(),
                depth: Some(outer[&function] + loops.depth(block)),
            }));
        }
    }
    polls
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

    let mut writer = Writer::new(signature(POLL, Type::VOID, &[Type::I32, Type::BOOL]));
    let (level, is_loop) = (writer.param(0), writer.param(1));
    let address = writer.call(&surface, &[Type::I32.constant(STOP_SURFACE.into())]);
    let flag = writer.load_atomic(Type::I32, address, AtomicOrdering::Relaxed);
    let is_clear = writer.compare(Predicate::Ult, flag, level);
    let resume = writer.label();
    writer.branch_if(is_clear, resume);
    let site = writer.call(
        &signature(Primitive::PollSite.name(), Type::I32, &[Type::BOOL]),
        &[is_loop],
    );
    let deepest = Type::I32.constant((STOP_LEVELS + 1).into());
    let rank = writer.binary(BinaryOp::Sub, deepest, level);
    let rank = writer.binary_const(BinaryOp::Shl, rank, STOP_SITE_BITS.into());
    let word = writer.binary(BinaryOp::Or, rank, site);
    writer.atomic_update(AtomicOp::UMax, address, word);
    writer.call(&stop, &[]);
    writer.unreachable();
    writer.start(resume);
    writer.ret_void();

    let mut assembly = Assembly::default();
    assembly.define(writer);
    assembly.to_string()
}

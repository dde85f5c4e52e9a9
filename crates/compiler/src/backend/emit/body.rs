//! Walks a function's blocks, and hands each instruction to the file that emits it.

use super::environment::{BatchMemory, Environment};
use super::lines::Lines;
use super::own_vectors::OwnVectors;
use super::probes::{self, Probes};
use super::simd::masks;
use super::{arithmetic, calls, counts, host_calls, ladder, private, sub_groups};
use crate::assembly::{
    AtomicOrdering, BinaryOp, Intrinsic, Label, Likelihood, Operand, Predicate, Type, Writer,
};
use crate::backend::ir::{Block, Edge, Exit, Id, Inst, Op, Value};
use rustc_hash::FxHashMap;
use softgen_abi::frame::Fault;

/// A longer LLVM block is cut, because instruction selection and register allocation take time that
/// is quadratic in a block's length.
const LONGEST_BLOCK: u32 = 400;

/// A function's own code, as opposed to the loops around it.
pub struct Body<'a> {
    pub env: Environment<'a>,
    pub lines: Lines<'a>,
    probes: &'a Probes<'a>,
    planner: ladder::Planner<'a>,
    labels: FxHashMap<Block, Label>,
    own_vectors: OwnVectors,
    /// The elements that each load has read, for [`Op::Element`] to pick from, or the one vector of a
    /// load that is packed.
    loaded: FxHashMap<Value, Vec<Operand>>,
    /// The block to which the batch jumps, with a status, when a call stops or the launch is given
    /// up. It is `None` until something jumps there.
    pub interrupted: Option<Label>,
}

impl<'a> Body<'a> {
    pub fn new(
        w: &mut Writer,
        env: Environment<'a>,
        probes: &'a Probes<'a>,
        lines: Lines<'a>,
    ) -> Self {
        let blocks = env.kernel.cfg.order.iter();
        Self {
            planner: ladder::Planner::new(env.kernel, env.surfaces, env.simd.processor, env.tier),
            labels: blocks.map(|&block| (block, w.label())).collect(),
            own_vectors: OwnVectors::new(env.kernel),
            loaded: FxHashMap::default(),
            interrupted: None,
            env,
            lines,
            probes,
        }
    }

    /// Defines every use of `id`, which the surrounding loops provide, for each dimension.
    pub fn define_id(&mut self, w: &mut Writer, id: Id, by_dim: [Operand; 3]) {
        let kernel = self.env.kernel;
        for value in kernel.cfg.insts(&kernel.f) {
            let Inst { op, ty, .. } = kernel.f[value];
            if let Op::Id(asked, dim) = op
                && asked == id
            {
                let result = w.resize(by_dim[usize::from(dim)], ty.into(), false);
                self.env.values.define(w, value, result);
            }
        }
    }

    /// Writes the entry block, which holds what is the same for all batches of a group.
    pub fn write_group_part(&mut self, w: &mut Writer) {
        self.instructions(w, Block::ENTRY, None);
        self.lines.move_to_kernel(w);
    }

    /// Writes all other blocks, which one batch runs in `memory`. `leave`
    /// must end each block at which the batch returns or is suspended.
    pub fn write_batch_part(
        &mut self,
        w: &mut Writer,
        memory: &BatchMemory,
        leave: impl Fn(&mut Writer, &Self, Block),
    ) {
        let kernel = self.env.kernel;
        let f = &kernel.f;
        self.continue_after(w, Block::ENTRY);
        for &block in &kernel.cfg.order[1..] {
            let params = w.start_join(self.labels[&block]);
            for (&param, &operand) in f[block].params.iter().zip(&params) {
                self.env.values.define(w, param, operand);
            }
            let vectors = &params[f[block].params.len()..];
            self.own_vectors.receive(w, &mut self.env, block, vectors);
            self.instructions(w, block, Some(memory));
            self.lines.move_to(w, f[block].exit_location);
            match &f[block].exit {
                Exit::Jump(edge) => self.follow(w, edge),
                Exit::Branch(condition, edges) => self.branch(w, *condition, edges),
                Exit::Return | Exit::Suspend(..) => leave(w, self, block),
            }
        }
        self.lines.move_to_kernel(w);
    }

    /// Jumps along the one edge out of `block`.
    pub fn continue_after(&self, w: &mut Writer, block: Block) {
        self.follow(w, &self.env.kernel.f[block].exit.edges()[0]);
    }

    fn follow(&self, w: &mut Writer, edge: &Edge) {
        let params = &self.env.kernel.f[edge.to].params;
        let pairs = edge.args.iter().zip(params);
        let args = pairs.map(|(&arg, &param)| self.env.values.compact_like(w, arg, param));
        let mut args: Vec<Operand> = args.collect();
        args.extend(self.own_vectors.arguments(w, &self.env, edge));
        w.jump_with(self.labels[&edge.to], args);
    }

    fn branch(&self, w: &mut Writer, condition: Value, [yes, no]: &[Edge; 2]) {
        let condition = self.env.values.compact(w, condition);
        let holds = match [yes, no].map(|edge| self.env.kernel.f[edge.to].is_rare) {
            [false, true] => Likelihood::Likely,
            [true, false] => Likelihood::Unlikely,
            _ => Likelihood::Unknown,
        };
        let otherwise = w.branch_unless(condition, holds);
        self.follow(w, yes);
        w.start(otherwise);
        self.follow(w, no);
    }

    fn instructions(&mut self, w: &mut Writer, block: Block, memory: Option<&BatchMemory>) {
        let f = &self.env.kernel.f;
        let merged_counts = counts::merged(f, block);
        for &value in &f[block].insts {
            self.lines.move_to(w, f.location(value));
            if w.block_length() > LONGEST_BLOCK {
                cut_block(w, self.env.launch.frame);
            }
            if let Some(&times) = merged_counts.get(&value) {
                counts::add(w, &self.env, value, times);
            }
            if let Some(result) = self.instruction(w, value, memory) {
                self.env.values.define(w, value, result);
            }
            self.own_vectors.write_after(w, &mut self.env, value);
        }
    }

    /// Writes one instruction, and returns its result if there is one to define.
    fn instruction(
        &mut self,
        w: &mut Writer,
        value: Value,
        memory: Option<&BatchMemory>,
    ) -> Option<Operand> {
        let env = &self.env;
        let Inst { op, args, ty, .. } = &env.kernel.f[value];
        let ty = Type::from(*ty);
        let memory = || memory.expect("the entry block uses no private memory");
        Some(match *op {
            // `define_id` has defined these.
            Op::Id(Id::Cursor | Id::Group | Id::LocalSize | Id::PrivateStart, _) => return None,
            // The lane number is strided, so its compact form is that of the first lane.
            Op::Id(Id::Lane, _) => ty.constant(0),
            Op::Id(id, dim) => env.launch.id(w, id, dim, ty),
            Op::Arg(offset) => env.launch.argument(w, offset, ty),
            Op::Surface(field) => {
                let surface = env.values.scalar_or_vector(w, args[0]);
                env.launch.surface_field(w, &env.simd, surface, field, ty)
            }
            Op::Load(_) => {
                let is_packed = self.own_vectors.is_packed(value);
                let elements = ladder::load(w, env, memory(), &self.planner, value, is_packed);
                self.loaded.insert(value, elements);
                return None;
            }
            Op::Element(index) if self.own_vectors.is_packed(args[0]) => {
                let vector = self.loaded[&args[0]][0];
                self.own_vectors
                    .bind(w, &mut self.env, value, vector, index.into());
                return None;
            }
            Op::Element(index) => self.loaded[&args[0]][usize::from(index)],
            Op::Store(_) => {
                let operands = env
                    .kernel
                    .f
                    .access(value)
                    .filter(|_| self.own_vectors.is_packed(value));
                let vector = operands.map(|it| self.own_vectors.vector(w, env, it.data));
                ladder::store(w, env, memory(), &self.planner, value, vector);
                return None;
            }
            Op::Atomic(kind, _) => ladder::atomic(w, env, memory(), &self.planner, value, kind)?,
            Op::SlotLoad(slot) => private::load(w, env, memory(), slot, value),
            Op::SlotStore(slot) => {
                private::store(w, env, memory(), slot, value);
                return None;
            }
            Op::Fence { sequential } => {
                w.fence(match sequential {
                    true => AtomicOrdering::Sequential,
                    false => AtomicOrdering::AcquireRelease,
                });
                return None;
            }
            // The lanes run in step, so this barrier has done its work by restraining the passes.
            Op::LaneBarrier => return None,
            Op::Any => sub_groups::any(w, env, args[0]),
            Op::Ballot => sub_groups::ballot(w, env, value),
            Op::First => sub_groups::first(w, env, value),
            Op::Shuffle => sub_groups::shuffle(w, env, value),
            Op::Reduce(op) => sub_groups::reduce(w, env, op, value),
            Op::Scan(op) => sub_groups::scan(w, env, op, value),
            Op::HostCall => host_calls::call_service(w, env, memory(), value),
            Op::Probe => {
                probes::probe(w, env, memory(), self.probes, value);
                return None;
            }
            // `instructions` has written the last of each set of equal counts.
            Op::Count => return None,
            Op::Input(index, _) => calls::input(w, env, index),
            Op::Call(call) => {
                let status = calls::call(w, env, memory(), value, call);
                let has_returned = w.compare_const(Predicate::Eq, status, 0);
                self.interrupt_unless(w, has_returned, status);
                return None;
            }
            Op::Output(index) => match env.kernel.f[args[0]].op {
                Op::Call(call) => calls::output(w, env, call, index),
                _ => unreachable!("the verifier has checked the operand"),
            },
            Op::SetOutputs => {
                calls::set_outputs(w, env, args);
                return None;
            }
            Op::Abort => {
                let aborted = Type::I32.constant(calls::ABORTED);
                self.interrupt_unless(w, Type::BOOL.constant(0), aborted);
                return None;
            }
            Op::Check(_) => {
                self.check(w, value);
                return None;
            }
            _ => arithmetic::compute(w, env, value),
        })
    }

    /// Fails the launch, and says which claim is false, unless it holds in every active lane.
    fn check(&mut self, w: &mut Writer, value: Value) {
        let env = &self.env;
        let description = env.kernel.f.describe_check(value).expect("it is a check");
        let claim = env.program.claims.binary_search(&description);
        let fault = Fault::FalseProof(claim.expect("the program lists every claim") as u32);
        let [condition] = env.kernel.f.operands(value);
        let mut holds = env.values.scalar_or_vector(w, condition);
        if holds.ty.is_vector() {
            let fails = w.binary_const(BinaryOp::Xor, holds, 1);
            let mask = env.values.mask(w, value);
            holds = masks::no_active(w, &env.simd, fails, mask);
        }
        let interrupted = *self.interrupted.get_or_insert_with(|| w.label());
        let failure = w.branch_unless(holds, Likelihood::Likely);
        let rest = w.label();
        w.jump(rest);
        w.start(failure);
        calls::record_fault(w, env, fault);
        w.jump_with(interrupted, vec![Type::I32.constant(calls::ABORTED)]);
        w.start(rest);
    }

    /// Leaves the function with `status` unless `condition` holds.
    fn interrupt_unless(&mut self, w: &mut Writer, condition: Operand, status: Operand) {
        let interrupted = *self.interrupted.get_or_insert_with(|| w.label());
        let otherwise = w.branch_unless(condition, Likelihood::Likely);
        let rest = w.label();
        w.jump(rest);
        w.start(otherwise);
        w.jump_with(interrupted, vec![status]);
        w.start(rest);
    }
}

/// Ends the current block with a branch that is never taken, since LLVM would merge two blocks that
/// a plain jump joins. It tests the frame's first field, the number of dimensions, for 0.
fn cut_block(w: &mut Writer, frame: Operand) {
    let dimensions = w.load_volatile(Type::I32, frame);
    let is_impossible = w.compare_const(Predicate::Eq, dimensions, 0);
    let [never, rest] = [w.label(), w.label()];
    w.branch(is_impossible, never, rest);
    w.start(never);
    w.typed_intrinsic(Intrinsic::Trap, Type::VOID, &[]);
    w.unreachable();
    w.start(rest);
}

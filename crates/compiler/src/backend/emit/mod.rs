//! Writes a vectorised kernel as an LLVM module.
//!
//! A varying value becomes a vector. Any other stays a scalar, which holds its first lane and is
//! spread into a vector only where one is needed.

mod arithmetic;
mod atomics;
mod frame;
mod lanes;
mod loads;
mod private;
mod probes;
mod rows;
mod schedule;
mod site;
mod stores;
mod syntax;
mod transpose;
mod writer;

use super::analysis::shapes::Shape;
use super::ir::*;
use super::passes::Vectorised;
use super::surfaces::Surfaces;
use rustc_hash::{FxHashMap, FxHashSet};
use softgen_abi::check;
use softgen_abi::kernel::{Arch, ENTRY_SYMBOL, Target};
use syntax::{Reg, Type, int};
use writer::{Label, Writer};

/// Instruction selection and register allocation take quadratic time in the length of a block.
const LONGEST_BLOCK: u32 = 400;

pub struct Emitted {
    pub assembly: String,
    pub vector_scratch: u64,
}

/// Where a value is kept.
#[derive(Clone, Copy)]
enum Home {
    Register(Reg),
    /// A value that outlives a suspension has two sources, and LLVM puts its stack slot in SSA form.
    Variable(Reg),
}

struct Emitter<'a> {
    w: Writer,
    kernel: &'a Vectorised,
    f: &'a Function,
    lanes: u32,
    surfaces: &'a Surfaces<'a>,
    probes: &'a [check::ProbeSite],
    target: &'a Target,
    homes: FxHashMap<Value, Home>,
    labels: FxHashMap<Block, Label>,
    /// The elements of each load.
    loaded: FxHashMap<Value, Vec<Reg>>,
    /// Copies on the stack of the vectors whose lanes are broadcast one by one.
    broadcast_copies: FxHashMap<Value, Reg>,
    /// The values that something uses.
    used: FxHashSet<Value>,
    launch: frame::LaunchCache,
    reads_rows: bool,
    /// The scratch memory of the vector that is running.
    scratch: Reg,
}

pub fn emit(
    kernel: &Vectorised,
    surfaces: &Surfaces,
    probes: &[check::ProbeSite],
    target: &Target,
) -> Emitted {
    let mut emitter = Emitter {
        w: Writer::new(),
        kernel,
        f: &kernel.f,
        lanes: kernel.lanes,
        surfaces,
        probes,
        target,
        homes: FxHashMap::default(),
        labels: FxHashMap::default(),
        loaded: FxHashMap::default(),
        broadcast_copies: FxHashMap::default(),
        used: kernel
            .cfg
            .order
            .iter()
            .flat_map(|&block| kernel.f.uses(block))
            .collect(),
        launch: frame::LaunchCache::default(),
        reads_rows: false,
        scratch: syntax::POINTER.poison(),
    };
    emitter.reserve_broadcast_copies();
    let vector_scratch = emitter.groups();
    let support = emitter.transfer_function() + &emitter.rows_function();
    let bits = target.vector_bits;
    let assembly = format!(
        r#"define void @{ENTRY_SYMBOL}(ptr %frame, i64 %first, i64 %end) #0 {{
{}}}
{support}
attributes #0 = {{ nounwind "tune-cpu"="{}" "prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}" "probe-stack"="inline-asm" }}
{}
"#,
        emitter.w.into_body(),
        target.tune,
        writer::WEIGHTS,
    );
    Emitted {
        assembly,
        vector_scratch,
    }
}

impl Emitter<'_> {
    fn has_mask_registers(&self) -> bool {
        self.target.has("avx512bw") && self.target.has("avx512vl")
    }

    fn is_x86(&self) -> bool {
        self.target.arch == Arch::X86_64
    }

    fn shape(&self, value: Value) -> Shape {
        self.kernel.shapes[value]
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.kernel.shapes.is_uniform(value)
    }

    /// Without mask registers a condition is kept as words of ones or zeros. LLVM would otherwise
    /// pack it into bytes at the end of every block.
    fn kept_type(&self, value: Value) -> Type {
        match (self.f[value].ty, self.shape(value)) {
            (BOOL, Shape::Varying) if !self.has_mask_registers() => Type::vector(I32, self.lanes),
            (ty, Shape::Varying) => Type::vector(ty, self.lanes),
            (ty, _) => ty.into(),
        }
    }

    /// A value as it is kept: for one that does not vary, its first lane.
    fn kept(&mut self, value: Value) -> Reg {
        match self.homes.get(&value) {
            Some(&Home::Register(reg)) => reg,
            Some(&Home::Variable(place)) => self.w.load(self.kept_type(value), place),
            None => int(self.f[value].ty, self.f.as_const(value).unwrap_or(0)),
        }
    }

    fn vector(&mut self, value: Value) -> Reg {
        let kept = self.kept(value);
        match self.shape(value) {
            Shape::Strided(_) if kept.ty.scalar() == BOOL && !self.has_mask_registers() => {
                let words = self.spread_condition(kept);
                self.w.compare_const("slt", words, 0)
            }
            Shape::Strided(stride) => self.spread(kept, stride),
            Shape::Varying if kept.ty.scalar() != self.f[value].ty => {
                self.w.compare_const("slt", kept, 0)
            }
            Shape::Varying => kept,
        }
    }

    fn spread_condition(&mut self, condition: Reg) -> Reg {
        let word = self.w.cast("sext", condition, I32);
        self.w.splat(word, self.lanes)
    }

    /// The vector that starts at `first` and steps by `stride`.
    fn spread(&mut self, first: Reg, stride: i64) -> Reg {
        let firsts = self.w.splat(first, self.lanes);
        if stride == 0 {
            return firsts;
        }
        let steps = self
            .w
            .table(firsts.ty, |lane| stride.wrapping_mul(lane.into()) as u64);
        self.w.bin("add", firsts, steps)
    }

    /// `value` in the form in which `like` is kept.
    fn kept_like(&mut self, value: Value, like: Value) -> Reg {
        if self.shape(like) != Shape::Varying || self.shape(value) == Shape::Varying {
            return self.kept(value);
        }
        if self.kept_type(like).scalar() == self.f[value].ty {
            return self.vector(value);
        }
        let condition = self.kept(value);
        self.spread_condition(condition)
    }

    /// The active lanes of a masked operation, unless that is all of them.
    fn mask(&mut self, value: Value) -> Option<Reg> {
        let mask = self.f[value].args[operand::MASK];
        // A mask is never empty, so a uniform one is full.
        (!self.is_uniform(mask)).then(|| self.vector(mask))
    }

    fn define(&mut self, value: Value, mut result: Reg) {
        let kept = self.kept_type(value);
        if result.ty.lanes.is_some() && kept.lanes.is_none() {
            result = self.w.extract(result, int(I32, 0));
        }
        let result = self.w.convert("sext", result, kept);
        if let Some(&copy) = self.broadcast_copies.get(&value) {
            self.w.store(result, copy);
        }
        match self.homes.get(&value) {
            Some(&Home::Variable(place)) => self.w.store(result, place),
            _ => drop(self.homes.insert(value, Home::Register(result))),
        }
    }

    fn instructions(&mut self, block: Block) {
        for &value in &self.f[block].insts {
            if self.w.block_length() > LONGEST_BLOCK {
                self.cut_block();
            }
            if let Some(result) = self.instruction(value) {
                self.define(value, result);
            }
        }
    }

    /// Ends the block with a test that always passes, which LLVM cannot know.
    fn cut_block(&mut self) {
        let dimensions = self
            .w
            .inst(I32, format_args!("load volatile i32, {}", frame::FRAME));
        let is_impossible = self.w.compare_const("eq", dimensions, 0);
        let (never, rest) = (self.w.label(), self.w.label());
        self.w.branch(is_impossible, never, rest);
        self.w.start(never);
        self.w
            .statement(format_args!("call void @llvm.trap()\n  unreachable"));
        self.w.start(rest);
    }

    fn instruction(&mut self, value: Value) -> Option<Reg> {
        let Inst { op, args, ty, .. } = &self.f[value];
        match *op {
            // The loops around the code have defined these.
            Op::Id(Id::Cursor | Id::Group | Id::LocalSize, _) => return None,
            Op::Id(id, dim) => return Some(self.launch_id(id, dim, *ty)),
            Op::Arg(offset) => return Some(self.argument(offset, *ty)),
            Op::Surface(field) => return Some(self.surface_field(args[0], field, *ty)),
            Op::Element(index) => return Some(self.loaded[&args[0]][usize::from(index)]),
            Op::Atomic(kind, _) => return self.atomic(value, kind),
            Op::SlotLoad(slot) => return Some(self.slot_load(value, slot)),
            Op::Any
            | Op::Ballot
            | Op::First
            | Op::Shuffle
            | Op::Reduce(_)
            | Op::Scan(_)
            | Op::HostCall => {
                return Some(self.across_lanes(value));
            }
            Op::Load(_) => {
                let elements = self.load(value);
                self.loaded.insert(value, elements);
            }
            Op::Store(_) => self.store(value),
            Op::SlotStore(slot) => self.slot_store(value, slot),
            Op::Fence { sequential } => self.w.statement(format_args!(
                "fence {}",
                if sequential { "seq_cst" } else { "acq_rel" }
            )),
            Op::Probe => self.probe(value),
            Op::LaneBarrier => {}
            _ => return Some(self.arithmetic(value)),
        }
        None
    }

    /// Passes the arguments of `edge` and jumps.
    fn follow(&mut self, edge: &Edge) {
        let params = &self.f[edge.to].params;
        let args = edge
            .args
            .iter()
            .zip(params)
            .map(|(&arg, &param)| self.kept_like(arg, param))
            .collect();
        self.w.arrive(self.labels[&edge.to], args);
    }

    fn enter(&mut self, block: Block) {
        for (&param, reg) in self.f[block]
            .params
            .iter()
            .zip(self.w.meet(self.labels[&block]))
        {
            self.define(param, reg);
        }
    }
}

//! Prints the text form of the IR. Values and blocks are numbered in the order in which they appear.
//!
//! ```text
//! private 32 4                        ; the size and alignment of private variable 0
//! b0:
//!   v0:i32 = lane 0
//!   v1:i1 = icmp slt v0 5:i32 @7:12<20:5   ; line 7, column 12, inlined at line 20, column 5
//!   branch v1 b1(v0) b1(undef:i32)
//! b1(v2:i32):
//!   store align=4 1:i1 3:i32 v2 0:i32 1.5:f32   ; mask, surface, base, index, data
//!   return
//! ```

use super::*;
use std::fmt::{self, Display, Formatter};

impl Display for Ty {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Void => write!(out, "void"),
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::F32 => write!(out, "f32"),
            Self::F64 => write!(out, "f64"),
        }
    }
}

impl Display for Access {
    /// Prints only the attributes that differ from those of `Access::new(1, 1)`.
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let attributes = [
            ("count", self.count.into(), 1),
            ("align", self.align.into(), 1),
            ("at", self.displacement, 0),
            ("scale", self.scale, 1),
            ("signed", self.signed_index.into(), 0),
            ("parts", self.part_size.unwrap_or(0).into(), 0),
            ("proven", self.proven.into(), 0),
            ("guarded", self.guarded.into(), 0),
            ("private", self.privacy as i64, 0),
            ("tile", self.tile_step.unwrap_or(0).into(), 0),
        ];
        let mut unusual = attributes
            .into_iter()
            .filter(|(_, value, usual)| value != usual);
        unusual.try_for_each(|(name, value, _)| write!(out, " {name}={value}"))
    }
}

impl Display for PrivateSlot {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Surface => out.write_str("surface"),
            Self::Interleaved { start, size } => write!(out, "interleaved {start} {size}"),
        }
    }
}

/// The operations that have no attributes.
pub(super) const PLAIN_OPS: [(Op, &str); 18] = [
    (Op::Copy, "copy"),
    (Op::Surface(Field::Base), "surface_base"),
    (Op::Surface(Field::Size), "surface_size"),
    (Op::Select, "select"),
    (Op::Vary, "vary"),
    (Op::Fence { sequential: false }, "fence"),
    (Op::Fence { sequential: true }, "sequential_fence"),
    (Op::LaneBarrier, "lane_barrier"),
    (Op::Barrier, "barrier"),
    (Op::Any, "any"),
    (Op::Ballot, "ballot"),
    (Op::First, "first"),
    (Op::Shuffle, "shuffle"),
    (Op::HostCall, "host_call"),
    (Op::Probe, "probe"),
    (Op::Count, "count"),
    (Op::SetOutputs, "set_outputs"),
    (Op::Abort, "abort"),
];

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Op::Arg(offset) => write!(out, "arg {offset}"),
            Op::Id(id, dim) => write!(out, "{} {dim}", id.name()),
            Op::Surface(Field::Image(field)) => write!(out, "image_field {field}"),
            Op::VariableStart(variable) => write!(out, "variable_start {variable}"),
            Op::Bin(op) => out.write_str(op.name()),
            Op::IntCmp(op) => write!(out, "icmp {}", op.name()),
            Op::FloatCmp(op) => write!(out, "fcmp {}", op.name()),
            Op::FloatClass(classes) => write!(out, "class {classes}"),
            Op::Cast(cast) => out.write_str(cast.name()),
            Op::Math(op) => out.write_str(op.name()),
            Op::Load(access) => write!(out, "load{access}"),
            Op::Element(index) => write!(out, "element {index}"),
            Op::Store(access) => write!(out, "store{access}"),
            Op::Atomic(Atomic::Load, access) => write!(out, "atomic load{access}"),
            Op::Atomic(Atomic::Exchange, access) => write!(out, "atomic xchg{access}"),
            Op::Atomic(Atomic::CompareExchange, access) => write!(out, "atomic cmpxchg{access}"),
            Op::Atomic(Atomic::Update(op), access) => write!(out, "atomic {}{access}", op.name()),
            Op::SlotLoad(slot) => write!(out, "slot_load {slot}"),
            Op::SlotStore(slot) => write!(out, "slot_store {slot}"),
            Op::Input(index, Passing::Uniform) => write!(out, "input {index} uniform"),
            Op::Input(index, Passing::Varying) => write!(out, "input {index} varying"),
            Op::Input(index, Passing::Guessed(stride)) => {
                write!(out, "input {index} guessed {stride}")
            }
            Op::Call(Call { callee, effects }) => {
                let suspends = if effects.may_suspend { " suspends" } else { "" };
                let polls = if effects.may_poll { " polls" } else { "" };
                write!(out, "call {callee}{suspends}{polls}")
            }
            Op::Output(index) => write!(out, "output {index}"),
            Op::Check(claim) => write!(out, "check {}", claim.name()),
            Op::Reduce(op) => write!(out, "reduce {}", op.name()),
            Op::Scan(op) => write!(out, "scan {}", op.name()),
            op => out.write_str(
                PLAIN_OPS
                    .iter()
                    .find(|(plain, _)| *plain == op)
                    .map_or("?", |(_, name)| name),
            ),
        }
    }
}

impl Function {
    /// A call has no type, but its outputs refer to it.
    fn has_name(&self, value: Value) -> bool {
        self[value].ty != Ty::Void || matches!(self[value].op, Op::Call(_))
    }

    /// The names that the text form gives to values.
    pub fn namer(&self, cfg: &Cfg) -> impl Fn(Value) -> String {
        let defs = cfg.order.iter().flat_map(|&block| self[block].defs());
        let numbers: FxHashMap<Value, usize> = defs
            .filter(|&value| self.has_name(value))
            .zip(0..)
            .collect();
        move |value| match (self[value].op, self[value].ty) {
            (Op::Undef, ty) => format!("undef:{ty}"),
            (Op::Variable(number), _) => format!("{number}:variable"),
            (Op::Const(bits), Ty::F32) => format!("{:?}:f32", f32::from_bits(bits as u32)),
            (Op::Const(bits), Ty::F64) => format!("{:?}:f64", f64::from_bits(bits)),
            (Op::Const(bits), ty @ Ty::Int(2..=64)) => format!("{}:{ty}", ty.signed(bits)),
            (Op::Const(bits), ty) => format!("{bits}:{ty}"),
            _ => numbers
                .get(&value)
                .map_or("v?".into(), |number| format!("v{number}")),
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let cfg = Cfg::new(self);
        let name = self.namer(&cfg);
        let with_list = |block: Block, items: Vec<String>| match items.as_slice() {
            [] => format!("b{}", cfg.position(block)),
            _ => format!("b{}({})", cfg.position(block), items.join(" ")),
        };
        let edge =
            |edge: &Edge| with_list(edge.to, edge.args.iter().map(|&arg| name(arg)).collect());
        let typed = |value: Value| format!("{}:{}", name(value), self[value].ty);

        for PrivateVariable { size, align } in &self.private_variables {
            writeln!(out, "private {size} {align}")?;
        }
        for &block in &cfg.order {
            writeln!(
                out,
                "{}:",
                with_list(
                    block,
                    self[block]
                        .params
                        .iter()
                        .map(|&param| typed(param))
                        .collect()
                )
            )?;
            if self[block].is_rare {
                writeln!(out, "  rare")?;
            }
            for &value in &self[block].insts {
                let Inst {
                    op, args, flags, ..
                } = &self[value];
                if self.has_name(value) {
                    write!(out, "  {} = {op}", typed(value))?;
                } else {
                    write!(out, "  {op}")?;
                }
                let flags = [
                    (flags.no_signed_wrap, " nsw"),
                    (flags.no_unsigned_wrap, " nuw"),
                    (flags.contract, " contract"),
                    (flags.relaxed, " relaxed"),
                ];
                flags
                    .iter()
                    .filter(|(set, _)| *set)
                    .try_for_each(|(_, flag)| out.write_str(flag))?;
                args.iter()
                    .try_for_each(|&arg| write!(out, " {}", name(arg)))?;
                if let Some(location) = self.location(value) {
                    for (depth, at) in self.source.call_chain(location).enumerate() {
                        let separator = if depth == 0 { " @" } else { "<" };
                        write!(out, "{separator}{}:{}", at.line, at.column)?;
                    }
                }
                writeln!(out)?;
            }
            match &self[block].exit {
                Exit::Return => writeln!(out, "  return"),
                Exit::Jump(to) => writeln!(out, "  jump {}", edge(to)),
                Exit::Branch(condition, [a, b]) => {
                    writeln!(out, "  branch {} {} {}", name(*condition), edge(a), edge(b))
                }
                Exit::Suspend(Wait::Barrier, to) => writeln!(out, "  wait {}", edge(to)),
                Exit::Suspend(Wait::Call, to) => writeln!(out, "  prepare_call {}", edge(to)),
                Exit::Suspend(Wait::Poll, to) => writeln!(out, "  yield {}", edge(to)),
            }?;
        }
        Ok(())
    }
}

//! A function as data: its blocks and their instructions.

use super::control::Likelihood;
use super::metadata::Metadata;
use super::opcodes::{AtomicOp, AtomicOrdering, BinaryOp, CastOp, Flag, Intrinsic, Predicate};
use super::operand::Operand;
use super::signature::Signature;
use super::types::Type;
use std::ops::Range;

/// The name of a basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(super) u32);

pub struct Function {
    pub signature: Signature,
    /// The first block is the entry.
    pub blocks: Vec<Block>,
    /// Every temporary and every label has a number of its own, which is below this one.
    pub names: u32,
    /// The operands of all instructions.
    pub(super) operands: Vec<Operand>,
    /// The function of the source that this one stands for, if there is a line table.
    pub source: Option<Metadata>,
}

pub struct Block {
    pub label: Label,
    /// The values that each jump to this block sets. LLVM has phis for them.
    pub params: Vec<Operand>,
    pub instructions: Vec<Instruction>,
}

pub struct Instruction {
    pub op: Op,
    /// This is a placeholder of type `void` if there is no result.
    pub result: Operand,
    pub(super) operands: Range<u32>,
    pub location: Option<Metadata>,
}

/// What an instruction does. The comments list the operands, where they are not the obvious ones.
pub enum Op {
    Binary(BinaryOp, Option<Flag>),
    NegateFloat,
    Compare(Predicate),
    /// A condition, and the values for true and for false.
    Select,
    Freeze,
    Cast(CastOp),
    Intrinsic(Intrinsic),

    /// A vector with these bits in its lanes.
    Constant(Box<[u64]>),
    /// A scalar for each lane.
    BuildVector,
    /// A scalar for all lanes.
    Splat,
    /// A vector, and a scalar for this lane.
    Insert(u32),
    /// A vector and the number of a lane.
    Extract,
    /// Two vectors. Each number picks a lane of the first followed by the second.
    Shuffle(Box<[u32]>),

    /// The result is the address of a variable on the stack.
    Variable {
        ty: Type,
        align: Option<u32>,
    },
    /// A pointer and a signed index.
    ElementAddress {
        element: Type,
        inbounds: bool,
    },
    Load(Access),
    /// A value and an address.
    Store(Access),
    /// An address and a value.
    AtomicUpdate(AtomicOp),
    /// An address, the expected value and the new one.
    CompareExchange,
    Fence(AtomicOrdering),

    /// The arguments. The range is a promise about the result.
    Call(Box<(Signature, Option<Range<u64>>)>),
    /// The address of a C function, and the arguments.
    CallPointer,

    /// The arguments for the block's parameters.
    Jump(Label),
    /// A condition, and the arguments for the parameters of the first block.
    Branch([Label; 2], BranchHint),
    Switch {
        default: Label,
        cases: Box<[(u64, Label)]>,
    },
    /// The result, if the function has one.
    Return,
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The address is a multiple of this number.
    Aligned(u32),
    Volatile,
    Atomic(AtomicOrdering),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BranchHint {
    /// How often the condition holds.
    Holds(Likelihood),
    /// The branch closes a loop that must not be unrolled.
    NeverUnrolled,
}

impl Label {
    pub fn number(self) -> usize {
        self.0 as usize
    }
}

impl Function {
    pub fn operands(&self, instruction: &Instruction) -> &[Operand] {
        let Range { start, end } = instruction.operands;
        &self.operands[start as usize..end as usize]
    }

    /// Returns the block to which `instruction` passes arguments, and those arguments.
    pub fn passed(&self, instruction: &Instruction) -> Option<(Label, &[Operand])> {
        match instruction.op {
            Op::Jump(to) => Some((to, self.operands(instruction))),
            Op::Branch([to, _], _) => Some((to, &self.operands(instruction)[1..])),
            _ => None,
        }
    }
}

impl Block {
    pub(super) fn new(label: Label) -> Self {
        Self {
            label,
            params: Vec::new(),
            instructions: Vec::new(),
        }
    }

    /// Returns the blocks that may run next, the likelier ones first.
    pub fn successors(&self) -> Vec<Label> {
        match self.instructions.last().map(|last| &last.op) {
            Some(&Op::Jump(to)) => vec![to],
            Some(&Op::Branch([yes, no], BranchHint::Holds(Likelihood::Unlikely))) => vec![no, yes],
            Some(Op::Branch(both, _)) => both.into(),
            Some(Op::Switch { default, cases }) => {
                let cases = cases.iter().map(|&(_, label)| label);
                cases.chain([*default]).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Op {
    /// Tells whether the instruction must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Intrinsic(name) => matches!(
                name,
                Intrinsic::MaskedStore
                    | Intrinsic::MaskedScatter
                    | Intrinsic::Trap
                    | Intrinsic::X86ZeroUpper
            ),
            Self::Load(access) => !matches!(access, Access::Aligned(_)),
            Self::Binary(..)
            | Self::NegateFloat
            | Self::Compare(_)
            | Self::Select
            | Self::Freeze
            | Self::Cast(_)
            | Self::Constant(_)
            | Self::BuildVector
            | Self::Splat
            | Self::Insert(_)
            | Self::Extract
            | Self::Shuffle(_)
            | Self::Variable { .. }
            | Self::ElementAddress { .. } => false,
            _ => true,
        }
    }
}

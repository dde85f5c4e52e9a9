//! The types and operations of the IR.

use super::Claim;

/// Declares an enum whose variants have names in the text form.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant),* }

        impl $name {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

pub(super) use named;

/// The type of one work-item's value. A `half` is its 16 bits, and a pointer is two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Int(u16),
    F32,
    F64,
}

pub const BOOL: Ty = Ty::Int(1);

pub const I16: Ty = Ty::Int(16);
pub const I32: Ty = Ty::Int(32);
pub const I64: Ty = Ty::Int(64);

impl Ty {
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Int(bits) => bits.into(),
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn int(bits: u32) -> Self {
        Self::Int(bits as u16)
    }

    pub fn as_int(self) -> Self {
        Self::int(self.bits())
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The low bits of `value` that this type holds.
    pub fn wrap(self, value: u64) -> u64 {
        value & u64::MAX >> 64_u32.saturating_sub(self.bits().max(1))
    }

    /// `value` read as a signed number of this type.
    pub fn signed(self, value: u64) -> i64 {
        let unused = 64_u32.saturating_sub(self.bits().max(1));
        (value << unused) as i64 >> unused
    }
}

named! {
    /// Operations on two operands. Division by zero and oversized shifts give some value and never trap.
    Bin {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem",
        SRem = "srem", Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or",
        Xor = "xor", SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax", FAdd = "fadd",
        FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem", FMin = "minnum", FMax = "maxnum",
    }
}

impl Bin {
    pub fn commutes(self) -> bool {
        use Bin::*;
        matches!(self, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax)
    }

    pub fn is_float(self) -> bool {
        use Bin::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FRem | FMin | FMax)
    }

    pub fn divides(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }
}

named! {
    IntCmp {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Sgt = "sgt",
        Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

named! {
    FloatCmp {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole",
        One = "one", Ord = "ord", Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult",
        Ule = "ule", Une = "une", True = "true",
    }
}

named! {
    Cast {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        Bits = "bitcast", FromHalf = "fromhalf", ToHalf = "tohalf",
    }
}

named! {
    /// Functions whose operands and result have one type, named as LLVM's intrinsics are.
    Math {
        Neg = "fneg", Sqrt = "sqrt", Fabs = "fabs", CopySign = "copysign", Floor = "floor",
        Ceil = "ceil", Truncate = "ftrunc", Rint = "rint", Round = "round", Fma = "fma",
        MulAdd = "fmuladd", Minimum = "minimum", Maximum = "maximum", Abs = "abs", Ctlz = "ctlz",
        Cttz = "cttz", Ctpop = "ctpop", Bswap = "bswap", BitReverse = "bitreverse", Fshl = "fshl",
        Fshr = "fshr", SAddSat = "sadd.sat", UAddSat = "uadd.sat", SSubSat = "ssub.sat",
        USubSat = "usub.sat",
        /// The reciprocal of a square root, within 2 ulp.
        Rsqrt = "rsqrt",
    }
}

named! {
    /// What a work-item can ask about its place in the launch.
    Id {
        Global = "global_id", Local = "local_id", Group = "group_id", GlobalSize = "global_size",
        LocalSize = "local_size", EnqueuedLocalSize = "enqueued_local_size",
        GroupCount = "group_count", GlobalOffset = "global_offset", WorkDim = "work_dim",
        LocalLinear = "local_linear_id", SubGroup = "sub_group_id", Lane = "lane",
        /// The position in its work-group at which the running batch starts.
        Cursor = "cursor",
        /// The offset in the private surface at which a called function's own variables start.
        PrivateStart = "private_start",
    }
}

/// A part of a surface's entry in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Base,
    Size,
    /// The word of `ImageLayout` with this index.
    Image(u8),
}

/// Whether an access reaches the private surface. There equal pointers give each lane its own bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Privacy {
    Never = 0,
    Maybe = 1,
    /// It does in every valid program. Any other surface is left to the driver.
    Always = 2,
}

/// A memory access: `count` adjacent elements at `base + displacement + scale * index` in a surface.
///
/// The sum wraps at the width of `base`, which is that of a pointer; a narrower index is extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub count: u8,
    pub align: u8,
    pub displacement: i64,
    pub scale: i64,
    pub signed_index: bool,
    /// The elements are words that pack source elements of this size. At the edge of the surface,
    /// each packed element is checked by itself.
    pub part_size: Option<u8>,
    /// Every lane, active or not, is known to stay inside the surface.
    pub proven: bool,
    /// The proof rests on a test that runs before the access's loop.
    pub guarded: bool,
    pub privacy: Privacy,
    /// The step of a load's [`TileHint`](super::TileHint), whose iteration is the last operand.
    pub(super) tile_step: Option<u8>,
}

impl Access {
    pub fn new(count: usize, align: u64) -> Self {
        let align = align.clamp(1, 8) as u8;
        Self {
            count: count as u8,
            align,
            displacement: 0,
            scale: 1,
            signed_index: false,
            part_size: None,
            proven: false,
            guarded: false,
            privacy: Privacy::Never,
            tile_step: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Exchange,
    /// The data operands are the expected value and the new one.
    CompareExchange,
    Update(Bin),
}

/// A range of bytes in each work-item's private memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PrivateSlot {
    /// The whole private surface, which is interleaved by words. No element is wider than a word.
    Surface,
    /// A variable in the running function's frame. Each of its elements is stored beside the same
    /// element of the other lanes.
    Interleaved { start: u32, size: u32 },
}

/// The [`Op::Input`] that says which lanes have made the call.
pub const MASK_INPUT: u32 = 0;

/// How the callers of a function pass one of its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    Uniform,
    Varying,
    /// The input is varying, and probably has this stride.
    Guessed(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The number of the function in its program.
    pub callee: u32,
    pub effects: Effects,
}

/// What a function, or any function that it calls, may do to the other batches of its work-group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects {
    /// It may stop and let them run.
    pub may_suspend: bool,
    /// It may read memory that they change, with an atomic or a volatile load.
    pub may_poll: bool,
}

impl Call {
    pub fn new(callee: u32) -> Self {
        Self {
            callee,
            effects: Effects::default(),
        }
    }
}

/// What an instruction does. A comment that starts with a list in brackets names the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a value of up to 64 bits, zero-extended. Like `Undef`, it is in no block.
    Const(u64),
    /// A value that no valid result depends on. A pass may replace it with any value, and emission
    /// makes it 0.
    Undef,
    /// The surface of a private variable, until private memory is laid out. It is in no block.
    Variable(u32),
    /// A parameter of a block.
    Param,
    /// Another name for its operand, until the next simplification.
    Copy,
    /// The same value as its operand, but the shape analysis never counts it as uniform.
    Vary,
    /// The bytes at this offset in the argument buffer.
    Arg(u32),
    /// An id or size in the given dimension.
    Id(Id, u8),
    /// `[surface]`: a field of that surface's entry in the table.
    Surface(Field),
    /// The offset of a private variable in its surface, until private memory is laid out.
    VariableStart(u32),
    Bin(Bin),
    IntCmp(IntCmp),
    FloatCmp(FloatCmp),
    /// Tests a float against LLVM's mask of classes.
    FloatClass(u16),
    Cast(Cast),
    Math(Math),
    /// `[condition, if true, if false]`: one of two values.
    Select,
    /// Reads elements, which [`Op::Element`] then picks out. [`Function::access`](super::Function::access)
    /// names the operands of a load, a store and an atomic.
    Load(Access),
    /// `[load]`: one element of a load in the same block.
    Element(u8),
    Store(Access),
    /// Gives the value that was in memory before. An update of several elements of local memory has
    /// an operand for each, and its result is unused.
    Atomic(Atomic, Access),
    /// `[mask, offset]`: reads private memory. The offset is clamped to the slot.
    SlotLoad(PrivateSlot),
    /// `[mask, offset, value]`: writes private memory. The offset is clamped to the slot.
    SlotStore(PrivateSlot),
    /// Orders accesses as other groups see them; a sequential one also orders stores before loads.
    Fence {
        sequential: bool,
    },
    /// A barrier among the lanes of one batch. It only stops passes from moving accesses across it.
    LaneBarrier,
    /// A work-group barrier.
    Barrier,
    /// `[condition]`: whether it holds in any lane, active or not.
    Any,
    /// `[mask, condition]`: a bit for each active lane in which the condition holds.
    Ballot,
    /// `[mask, value]`: the value in the first active lane.
    First,
    /// `[mask, value, lane]`: the value in another lane.
    Shuffle,
    /// `[mask, value]`: the values of all active lanes, combined.
    Reduce(Bin),
    /// `[mask, value]`: for each lane, the values of the active lanes up to it, combined.
    Scan(Bin),
    /// `[mask, service, six arguments]`: a call of the driver for each active lane.
    HostCall,
    /// `[mask, site, active, surface, offset, detail, local linear id]`: a probe of checking mode.
    Probe,
    /// `[mask, index, condition]`: adds to a count of coverage for each active lane whose condition holds.
    Count,
    /// The mask or one part of a parameter of a called function, by its position in a call's operands.
    Input(u32, Passing),
    /// `[mask, the parts of the arguments]`: runs a function for the active lanes.
    Call(Call),
    /// `[call]`: one part of the result of a call in the same block.
    Output(u32),
    /// `[the parts of the result]`: it comes last in a function that has a result.
    SetOutputs,
    /// `[mask]`: gives up the launch, for all work-items.
    Abort,
    /// `[mask, condition]`: fails the launch unless the condition holds in every active lane.
    Check(Claim),
}

impl Op {
    /// Whether the first operand is a mask, which says which lanes are active.
    pub fn is_masked(self) -> bool {
        use Op::*;
        self.access().is_some()
            || matches!(
                self,
                SlotLoad(_) | SlotStore(_) | HostCall | Probe | Call(_) | Abort | Check(_)
            )
            || matches!(self, Ballot | First | Shuffle | Reduce(_) | Scan(_) | Count)
    }

    /// Whether the operation must run even if its result is unused.
    pub fn has_effect(self) -> bool {
        use Op::*;
        matches!(
            self,
            Store(_)
                | Atomic(..)
                | SlotStore(_)
                | Fence { .. }
                | LaneBarrier
                | Barrier
                | HostCall
                | Probe
                | Count
                | Call(_)
                | SetOutputs
                | Abort
                | Check(_)
        )
    }

    /// Whether the result depends on the operands alone, wherever the operation runs.
    pub fn is_pure(self) -> bool {
        !self.is_masked()
            && !self.has_effect()
            && !matches!(
                self,
                Self::Param | Self::Element(_) | Self::Input(..) | Self::Output(_)
            )
    }

    /// The attributes of a load, store or atomic.
    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => Some(access),
            _ => None,
        }
    }
}

/// Promises about an instruction. They hold only in the lanes whose result a valid kernel uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    /// A product may be fused with a sum.
    pub contract: bool,
    /// Operands and result are finite, and the result may be approximate.
    pub relaxed: bool,
}

impl Flags {
    pub const NO_WRAP: Self = Self {
        no_signed_wrap: true,
        no_unsigned_wrap: true,
        contract: false,
        relaxed: false,
    };
}

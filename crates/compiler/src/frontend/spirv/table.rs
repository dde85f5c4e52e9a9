//! The table of instructions. Each row says how one opcode of a function is translated.
//!
//! To add an instruction that an OpenCL C built-in can do, add a [`Rule::Call`] row.

use super::binary::Operands;
use super::builtin_calls::{Call, Passing::*, Returns};
use super::fault::{Fault, Result};
use super::groups::Members::{Active, All as Everyone};
use super::matrices::{self, Transfer};
use super::translator::{Item, Translator};
use super::types::Type;
use super::value::Value;
use super::{arithmetic, composites, control, enqueue, functions, groups, images};
use super::{builtin_calls, dot_products, lines, memory, opencl_std};
use crate::builtin::signature::Class::{self, Float, Signed, Unsigned};
use spirv::Op;

/// How an instruction is translated. Operations have the names that LLVM gives them.
#[derive(Clone, Copy)]
enum Rule {
    /// The instruction is a hint, and has no result.
    Ignore,
    /// An operator of integers, or any comparison.
    Operator(&'static str),
    FloatOperator(&'static str),
    Shift(&'static str),
    /// A conversion from the first class of numbers to the second.
    Convert(Class, Class),
    /// A test for the classes of floating-point numbers that `llvm.is.fpclass` names by these bits.
    Classify(u32),
    /// A reduction or scan with this operation.
    Collective(&'static str, Class, groups::Members),
    /// A call of a built-in.
    Call(Call),
    /// This function computes the result from its type and the operands that follow its id.
    Compute(fn(&mut Translator, &Type, Operands) -> Result<Value>),
    /// This function does all the work, and is given all the operands.
    Do(fn(&mut Translator, Operands) -> Result<()>),
}

#[rustfmt::skip]
fn rule(op: Op) -> Option<Rule> {
    use Op::*;
    use Rule::*;
    use Returns::{Int, Nothing, Same, Shared};
    let call = |name, passing, returns| Call(builtin_calls::Call { name, passing, returns });
    // The operands of an atomic update are the pointer, the scope, the semantics and the value.
    let atomic = |name| call(name, &[U(0), U(3), Order(2), Scope(1)], Same);
    let signed_atomic = |name| call(name, &[S(0), S(3), Order(2), Scope(1)], Same);
    Some(match op {
        Nop | Label | SelectionMerge | LifetimeStart | LifetimeStop | AssumeTrueKHR
        | AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL
        | SubgroupBlockPrefetchINTEL => Ignore,
        Line => Do(lines::line),
        NoLine => Do(lines::no_line),
        ExtInst => Do(opencl_std::extended_instruction),
        Undef => Compute(|_, ty, _| Ok(Value::undefined(ty))),
        CopyObject | ExpectKHR | ArithmeticFenceEXT => Compute(|t, _, operands| t.operand(operands, 0)),

        // Control flow.
        Phi => Compute(control::phi),
        LoopMerge => Do(|t, operands| control::loop_hint(t, operands.from(2))),
        LoopControlINTEL => Do(control::unstructured_loop_hint),
        Branch => Do(control::branch),
        BranchConditional => Do(control::conditional_branch),
        Switch => Do(control::switch),
        Return => Do(|t, _| t.write("ret void")),
        ReturnValue => Do(control::return_value),
        Unreachable => Do(|t, _| t.write("unreachable")),
        FunctionCall => Compute(functions::call),

        // Memory and pointers.
        Variable => Compute(memory::variable),
        Load => Compute(memory::load),
        Store => Do(memory::store),
        CopyMemory => Do(memory::copy),
        CopyMemorySized => Do(memory::copy_sized),
        AccessChain => Compute(|t, ty, operands| memory::access_chain(t, ty, operands, "", false)),
        InBoundsAccessChain => Compute(|t, ty, operands| memory::access_chain(t, ty, operands, "inbounds", false)),
        PtrAccessChain => Compute(|t, ty, operands| memory::access_chain(t, ty, operands, "", true)),
        InBoundsPtrAccessChain => Compute(|t, ty, operands| memory::access_chain(t, ty, operands, "inbounds", true)),
        PtrEqual => Operator("icmp eq"),
        PtrNotEqual => Operator("icmp ne"),
        PtrDiff => Compute(memory::difference),
        SizeOf => Compute(memory::size_of),
        GenericCastToPtrExplicit => Compute(memory::checked_cast),
        GenericPtrMemSemantics => Compute(memory::semantics_of_pointer),

        // Conversions.
        Bitcast | ConvertPtrToU | ConvertUToPtr | PtrCastToGeneric | GenericCastToPtr => Compute(arithmetic::reinterpret),
        ConvertFToU => Convert(Float, Unsigned),
        ConvertFToS => Convert(Float, Signed),
        ConvertUToF => Convert(Unsigned, Float),
        ConvertSToF => Convert(Signed, Float),
        UConvert => Convert(Unsigned, Unsigned),
        SConvert => Convert(Signed, Signed),
        FConvert => Convert(Float, Float),
        SatConvertSToU => Convert(Signed, Unsigned),
        SatConvertUToS => Convert(Unsigned, Signed),
        QuantizeToF16 => Compute(arithmetic::quantise),
        ConvertFToBF16INTEL => call("intel_convert_bfloat16{n}_as_ushort{n}", &[U(0)], Same),
        RoundFToTF32INTEL => call("intel_convert_tfloat32{n}_as_float{n}", &[U(0)], Same),
        ConvertBF16ToFINTEL => call("intel_convert_as_bfloat16{n}_float{n}", &[U(0)], Same),

        // Vectors, arrays and structs.
        CompositeConstruct => Compute(composites::construct),
        CompositeExtract => Compute(composites::extract),
        CompositeInsert => Compute(composites::insert),
        VectorExtractDynamic => Compute(composites::extract_dynamic),
        VectorInsertDynamic => Compute(composites::insert_dynamic),
        VectorShuffle => Compute(composites::shuffle),
        CopyLogical => Compute(composites::copy_logical),
        Select => Compute(composites::select),
        Any => Compute(|t, _, operands| composites::reduce_operand(t, "or", operands)),
        All => Compute(|t, _, operands| composites::reduce_operand(t, "and", operands)),

        // Integer arithmetic, and logic.
        IAdd => Operator("add"),
        ISub => Operator("sub"),
        IMul => Operator("mul"),
        UDiv => Operator("udiv"),
        SDiv => Operator("sdiv"),
        UMod => Operator("urem"),
        SRem => Operator("srem"),
        SMod => Compute(arithmetic::signed_modulo),
        SNegate => Compute(arithmetic::negate),
        IAddCarry => Compute(arithmetic::add_with_carry),
        ISubBorrow => Compute(arithmetic::subtract_with_borrow),
        UMulExtended => Compute(|t, ty, operands| arithmetic::wide_product(t, ty, operands, Unsigned)),
        SMulExtended => Compute(|t, ty, operands| arithmetic::wide_product(t, ty, operands, Signed)),
        ShiftLeftLogical => Shift("shl"),
        ShiftRightLogical => Shift("lshr"),
        ShiftRightArithmetic => Shift("ashr"),
        BitwiseAnd | LogicalAnd => Operator("and"),
        BitwiseOr | LogicalOr => Operator("or"),
        BitwiseXor => Operator("xor"),
        Not | LogicalNot => Compute(arithmetic::not),
        BitCount => Compute(|t, ty, operands| arithmetic::bit_operation(t, ty, operands, "ctpop")),
        BitReverse => Compute(|t, ty, operands| arithmetic::bit_operation(t, ty, operands, "bitreverse")),
        BitFieldInsert => call("bitfield_insert", &[U(0), U(1), Uint(2), Uint(3)], Same),
        BitFieldSExtract => call("bitfield_extract_signed", &[U(0), Uint(1), Uint(2)], Same),
        BitFieldUExtract => call("bitfield_extract_unsigned", &[U(0), Uint(1), Uint(2)], Same),
        SDot => Compute(|t, ty, operands| dot_products::dot(t, ty, operands, [Signed, Signed])),
        UDot => Compute(|t, ty, operands| dot_products::dot(t, ty, operands, [Unsigned, Unsigned])),
        SUDot => Compute(|t, ty, operands| dot_products::dot(t, ty, operands, [Signed, Unsigned])),
        SDotAccSat => Compute(|t, ty, operands| dot_products::accumulate(t, ty, operands, [Signed, Signed])),
        UDotAccSat => Compute(|t, ty, operands| dot_products::accumulate(t, ty, operands, [Unsigned, Unsigned])),
        SUDotAccSat => Compute(|t, ty, operands| dot_products::accumulate(t, ty, operands, [Signed, Unsigned])),
        IEqual | LogicalEqual => Operator("icmp eq"),
        INotEqual | LogicalNotEqual => Operator("icmp ne"),
        ULessThan => Operator("icmp ult"),
        SLessThan => Operator("icmp slt"),
        ULessThanEqual => Operator("icmp ule"),
        SLessThanEqual => Operator("icmp sle"),
        UGreaterThan => Operator("icmp ugt"),
        SGreaterThan => Operator("icmp sgt"),
        UGreaterThanEqual => Operator("icmp uge"),
        SGreaterThanEqual => Operator("icmp sge"),

        // Floating-point arithmetic.
        FAdd => FloatOperator("fadd"),
        FSub => FloatOperator("fsub"),
        FMul => FloatOperator("fmul"),
        FDiv => FloatOperator("fdiv"),
        FRem => call("fmod", &[S(0), S(1)], Same),
        FMod => Compute(arithmetic::float_modulo),
        FNegate => Compute(arithmetic::negate),
        FmaKHR => call("fma", &[S(0), S(1), S(2)], Same),
        VectorTimesScalar => Compute(arithmetic::scale),
        Dot => Compute(arithmetic::dot),
        IsNan => Classify(0x003),
        IsInf => Classify(0x204),
        IsFinite => Classify(0x1f8),
        IsNormal => Classify(0x108),
        SignBitSet => Compute(arithmetic::sign_bit),
        Ordered => Operator("fcmp ord"),
        Unordered => Operator("fcmp uno"),
        FOrdEqual => Operator("fcmp oeq"),
        FUnordEqual => Operator("fcmp ueq"),
        FOrdNotEqual | LessOrGreater => Operator("fcmp one"),
        FUnordNotEqual => Operator("fcmp une"),
        FOrdLessThan => Operator("fcmp olt"),
        FUnordLessThan => Operator("fcmp ult"),
        FOrdLessThanEqual => Operator("fcmp ole"),
        FUnordLessThanEqual => Operator("fcmp ule"),
        FOrdGreaterThan => Operator("fcmp ogt"),
        FUnordGreaterThan => Operator("fcmp ugt"),
        FOrdGreaterThanEqual => Operator("fcmp oge"),
        FUnordGreaterThanEqual => Operator("fcmp uge"),

        // Atomic functions and barriers.
        AtomicLoad => call("atomic_load_explicit", &[U(0), Order(2), Scope(1)], Same),
        AtomicStore => call("atomic_store_explicit", &[U(0), U(3), Order(2), Scope(1)], Nothing),
        AtomicExchange => atomic("atomic_exchange_explicit"),
        AtomicCompareExchange | AtomicCompareExchangeWeak => Compute(memory::compare_exchange),
        AtomicIIncrement => call("atomic_fetch_add_explicit", &[U(0), One, Order(2), Scope(1)], Same),
        AtomicIDecrement => call("atomic_fetch_sub_explicit", &[U(0), One, Order(2), Scope(1)], Same),
        AtomicIAdd | AtomicFAddEXT => atomic("atomic_fetch_add_explicit"),
        AtomicISub => atomic("atomic_fetch_sub_explicit"),
        AtomicUMin | AtomicFMinEXT => atomic("atomic_fetch_min_explicit"),
        AtomicUMax | AtomicFMaxEXT => atomic("atomic_fetch_max_explicit"),
        AtomicSMin => signed_atomic("atomic_fetch_min_explicit"),
        AtomicSMax => signed_atomic("atomic_fetch_max_explicit"),
        AtomicAnd => atomic("atomic_fetch_and_explicit"),
        AtomicOr => atomic("atomic_fetch_or_explicit"),
        AtomicXor => atomic("atomic_fetch_xor_explicit"),
        AtomicFlagTestAndSet => call("atomic_flag_test_and_set_explicit", &[S(0), Order(2), Scope(1)], Same),
        AtomicFlagClear => call("atomic_flag_clear_explicit", &[S(0), Order(2), Scope(1)], Nothing),
        MemoryBarrier => call("atomic_work_item_fence", &[Fences(1), Order(1), Scope(0)], Nothing),
        ControlBarrier => call("{group}_barrier", &[Fences(2), Scope(1)], Nothing),
        NamedBarrierInitialize => call("named_barrier_init", &[Integer(0)], Same),
        MemoryNamedBarrier => call("work_group_named_barrier", &[Generic(0, "14__namedBarrier"), Fences(2), Scope(1)], Nothing),
        ControlBarrierArriveINTEL => call("intel_{group}_barrier_arrive", &[Fences(2), Scope(1)], Nothing),
        ControlBarrierWaitINTEL => call("intel_{group}_barrier_wait", &[Fences(2), Scope(1)], Nothing),

        // Functions that all the work-items of a group call.
        GroupAsyncCopy => call("async_{group}_strided_copy", &[U(1), U(2), Size(3), Size(4), U(5)], Same),
        GroupWaitEvents => call("wait_group_events", &[Integer(1), Generic(2, "9ocl_event")], Nothing),
        GroupAll => call("{group}_all", &[Integer(1)], Int),
        GroupAny => call("{group}_any", &[Integer(1)], Int),
        GroupBroadcast => Compute(groups::broadcast),
        GroupIAdd | GroupFAdd => Collective("add", Unsigned, Everyone),
        GroupIMulKHR | GroupFMulKHR => Collective("mul", Unsigned, Everyone),
        GroupUMin | GroupFMin => Collective("min", Unsigned, Everyone),
        GroupUMax | GroupFMax => Collective("max", Unsigned, Everyone),
        GroupSMin => Collective("min", Signed, Everyone),
        GroupSMax => Collective("max", Signed, Everyone),
        GroupBitwiseAndKHR => Collective("and", Unsigned, Everyone),
        GroupBitwiseOrKHR => Collective("or", Unsigned, Everyone),
        GroupBitwiseXorKHR => Collective("xor", Unsigned, Everyone),
        GroupLogicalAndKHR => Collective("logical_and", Signed, Everyone),
        GroupLogicalOrKHR => Collective("logical_or", Signed, Everyone),
        GroupLogicalXorKHR => Collective("logical_xor", Signed, Everyone),

        // Functions that any of the work-items of a sub-group call.
        GroupNonUniformElect => call("{group}_elect", &[], Int),
        GroupNonUniformAll => call("{group}_non_uniform_all", &[Integer(1)], Int),
        GroupNonUniformAny => call("{group}_non_uniform_any", &[Integer(1)], Int),
        GroupNonUniformAllEqual => Compute(groups::all_equal),
        GroupNonUniformBroadcast => call("{group}_non_uniform_broadcast", &[Data(1), Uint(2)], Shared),
        GroupNonUniformBroadcastFirst => call("{group}_broadcast_first", &[Data(1)], Shared),
        GroupNonUniformBallot => call("{group}_ballot", &[Integer(1)], Same),
        GroupNonUniformInverseBallot => call("{group}_inverse_ballot", &[U(1)], Int),
        GroupNonUniformBallotBitExtract => call("{group}_ballot_bit_extract", &[U(1), Uint(2)], Int),
        GroupNonUniformBallotBitCount => call("{group}_ballot_{count}", &[U(2)], Int),
        GroupNonUniformBallotFindLSB => call("{group}_ballot_find_lsb", &[U(1)], Int),
        GroupNonUniformBallotFindMSB => call("{group}_ballot_find_msb", &[U(1)], Int),
        GroupNonUniformShuffle => call("{group}_shuffle", &[Data(1), Uint(2)], Shared),
        GroupNonUniformShuffleXor => call("{group}_shuffle_xor", &[Data(1), Uint(2)], Shared),
        GroupNonUniformShuffleUp => call("{group}_shuffle_up", &[Data(1), Uint(2)], Shared),
        GroupNonUniformShuffleDown => call("{group}_shuffle_down", &[Data(1), Uint(2)], Shared),
        GroupNonUniformIAdd | GroupNonUniformFAdd => Collective("add", Unsigned, Active),
        GroupNonUniformIMul | GroupNonUniformFMul => Collective("mul", Unsigned, Active),
        GroupNonUniformUMin | GroupNonUniformFMin => Collective("min", Unsigned, Active),
        GroupNonUniformUMax | GroupNonUniformFMax => Collective("max", Unsigned, Active),
        GroupNonUniformSMin => Collective("min", Signed, Active),
        GroupNonUniformSMax => Collective("max", Signed, Active),
        GroupNonUniformBitwiseAnd => Collective("and", Unsigned, Active),
        GroupNonUniformBitwiseOr => Collective("or", Unsigned, Active),
        GroupNonUniformBitwiseXor => Collective("xor", Unsigned, Active),
        GroupNonUniformLogicalAnd => Collective("logical_and", Signed, Active),
        GroupNonUniformLogicalOr => Collective("logical_or", Signed, Active),
        GroupNonUniformLogicalXor => Collective("logical_xor", Signed, Active),

        // Intel's sub-group functions.
        SubgroupShuffleINTEL => call("intel_sub_group_shuffle", &[Data(0), Uint(1)], Shared),
        SubgroupShuffleXorINTEL => call("intel_sub_group_shuffle_xor", &[Data(0), Uint(1)], Shared),
        SubgroupShuffleUpINTEL => call("intel_sub_group_shuffle_up", &[Data(0), Data(1), Uint(2)], Shared),
        SubgroupShuffleDownINTEL => call("intel_sub_group_shuffle_down", &[Data(0), Data(1), Uint(2)], Shared),
        SubgroupBlockReadINTEL => call("intel_sub_group_block_read{block}", &[U(0)], Same),
        SubgroupBlockWriteINTEL => call("intel_sub_group_block_write{block}", &[U(0), U(1)], Nothing),
        SubgroupImageBlockReadINTEL => call("intel_sub_group_block_read{block}", &[U(0), S(1)], Same),
        SubgroupImageBlockWriteINTEL => call("intel_sub_group_block_write{block}", &[U(0), S(1), U(2)], Nothing),
        SubgroupImageMediaBlockReadINTEL => call("intel_sub_group_media_block_read{block}", &[S(1), S(2), S(3), U(0)], Same),
        SubgroupImageMediaBlockWriteINTEL => call("intel_sub_group_media_block_write{block}", &[S(1), S(2), S(3), U(4), U(0)], Nothing),
        SubgroupMatrixMultiplyAccumulateINTEL => Compute(matrices::multiply),
        Subgroup2DBlockLoadINTEL => Do(|t, operands| matrices::block(t, operands, Transfer::Read)),
        Subgroup2DBlockLoadTransformINTEL => Do(|t, operands| matrices::block(t, operands, Transfer::Transform)),
        Subgroup2DBlockLoadTransposeINTEL => Do(|t, operands| matrices::block(t, operands, Transfer::Transpose)),
        Subgroup2DBlockStoreINTEL => Do(|t, operands| matrices::block(t, operands, Transfer::Write)),
        Subgroup2DBlockPrefetchINTEL => Do(|t, operands| matrices::block(t, operands, Transfer::Prefetch)),

        // Images.
        SampledImage => Compute(composites::construct),
        Image => Compute(images::image_of),
        ImageSampleExplicitLod => Compute(images::sample),
        ImageRead | ImageFetch => Compute(images::read),
        ImageWrite => Do(images::write),
        ImageQuerySize | ImageQuerySizeLod => Compute(images::size),
        ImageQueryFormat => Compute(images::channel_type),
        ImageQueryOrder => Compute(images::channel_order),
        ImageQueryLevels => Compute(images::levels),

        // Pipes. The last two operands are the size and the alignment of a packet.
        ReadPipe => call("__read_pipe_2", &[U(0), Generic(1, "v"), Uint(2), Uint(3)], Int),
        WritePipe => call("__write_pipe_2", &[U(0), Generic(1, "v"), Uint(2), Uint(3)], Int),
        ReservedReadPipe => call("__read_pipe_4", &[U(0), U(1), Uint(2), Generic(3, "v"), Uint(4), Uint(5)], Int),
        ReservedWritePipe => call("__write_pipe_4", &[U(0), U(1), Uint(2), Generic(3, "v"), Uint(4), Uint(5)], Int),
        ReserveReadPipePackets => call("__reserve_read_pipe", &[U(0), Uint(1), Uint(2), Uint(3)], Same),
        ReserveWritePipePackets => call("__reserve_write_pipe", &[U(0), Uint(1), Uint(2), Uint(3)], Same),
        CommitReadPipe => call("__commit_read_pipe", &[U(0), U(1), Uint(2), Uint(3)], Nothing),
        CommitWritePipe => call("__commit_write_pipe", &[U(0), U(1), Uint(2), Uint(3)], Nothing),
        GroupReserveReadPipePackets => call("__{group}_reserve_read_pipe", &[U(1), Uint(2), Uint(3), Uint(4)], Same),
        GroupReserveWritePipePackets => call("__{group}_reserve_write_pipe", &[U(1), Uint(2), Uint(3), Uint(4)], Same),
        GroupCommitReadPipe => call("__{group}_commit_read_pipe", &[U(1), U(2), Uint(3), Uint(4)], Nothing),
        GroupCommitWritePipe => call("__{group}_commit_write_pipe", &[U(1), U(2), Uint(3), Uint(4)], Nothing),
        GetNumPipePackets => call("__get_pipe_num_packets_{access}", &[U(0), Uint(1), Uint(2)], Int),
        GetMaxPipePackets => call("__get_pipe_max_packets_{access}", &[U(0), Uint(1), Uint(2)], Int),
        IsValidReserveId => call("is_valid_reserve_id", &[U(0)], Same),

        // Device-side enqueue.
        EnqueueKernel => Compute(enqueue::enqueue_kernel),
        BuildNDRange => Compute(enqueue::build_range),
        GetKernelWorkGroupSize => call("__get_kernel_work_group_size_impl", &[Block(0), Generic(1, "v")], Int),
        GetKernelPreferredWorkGroupSizeMultiple =>
            call("__get_kernel_preferred_work_group_size_multiple_impl", &[Block(0), Generic(1, "v")], Int),
        EnqueueMarker => call("enqueue_marker", &[U(0), Uint(1), Generic(2, "12ocl_clkevent"), Generic(3, "12ocl_clkevent")], Int),
        GetDefaultQueue => call("get_default_queue", &[], Same),
        CreateUserEvent => call("create_user_event", &[], Same),
        RetainEvent => call("retain_event", &[U(0)], Nothing),
        ReleaseEvent => call("release_event", &[U(0)], Nothing),
        IsValidEvent => call("is_valid_event", &[U(0)], Same),
        SetUserEventStatus => call("set_user_event_status", &[U(0), Integer(1)], Nothing),
        CaptureEventProfilingInfo => call("capture_event_profiling_info", &[U(0), Integer(1), Generic(2, "v")], Nothing),
        _ => return None,
    })
}

/// An opcode with its row of the table.
pub struct Row {
    op: Op,
    rule: Rule,
}

pub fn rule_for(opcode: u32) -> Result<Row> {
    let op = Op::from_u32(opcode).ok_or_else(|| Fault::unsupported("this instruction"))?;
    let rule = rule(op).ok_or_else(|| unsupported(op))?;
    Ok(Row { op, rule })
}

/// Returns the fault for an instruction that has no translation.
pub fn unsupported(op: Op) -> Fault {
    use Op::*;
    Fault::unsupported(match op {
        ConstantFunctionPointerINTEL | FunctionPointerCallINTEL => {
            "function pointers or virtual functions"
        }
        AsmTargetINTEL | AsmINTEL | AsmCallINTEL => "inline assembly, which is Gen machine code",
        VariableLengthArrayINTEL | SaveMemoryINTEL => "arrays of variable length",
        _ => "this instruction",
    })
}

pub fn esimd() -> Fault {
    Fault::unsupported("ESIMD (SPV_INTEL_vector_compute), which is written for Gen's registers")
}

impl Row {
    /// Whether the instruction is in the ranges of opcodes for composites, conversions and arithmetic.
    pub fn is_pure(&self) -> bool {
        let opcode = self.op as u32;
        (Op::VectorShuffle as u32..=Op::CopyObject as u32).contains(&opcode)
            || (Op::ConvertFToU as u32..=Op::Not as u32).contains(&opcode)
    }

    fn has_result(&self) -> bool {
        match self.rule {
            Rule::Ignore | Rule::Do(_) => false,
            Rule::Call(call) => call.returns != Returns::Nothing,
            _ => true,
        }
    }

    /// Translates an instruction, and defines its result.
    pub fn apply(&self, t: &mut Translator, operands: Operands) -> Result<()> {
        match self.rule {
            Rule::Ignore => Ok(()),
            Rule::Do(translate) => translate(t, operands),
            Rule::Call(call) if !self.has_result() => {
                call.translate(t, &Type::void(), operands).map(drop)
            }
            _ => {
                let ty = t.ty(operands.word(0)?)?;
                t.result = operands.word(1)?;
                let item = self.evaluate(t, &ty, operands.from(2))?;
                t.define(t.result, item)
            }
        }
    }

    /// Returns the result of an instruction, given the operands that follow its id.
    pub fn evaluate(&self, t: &mut Translator, ty: &Type, operands: Operands) -> Result<Item> {
        // Only a variable's first operand is no id.
        let first = operands.get(0).filter(|_| self.op != Op::Variable);
        if let Some(Ok(Item::BuiltinPointer(pointer))) = first.map(|id| t.item(id)) {
            return pointer.clone().follow(t, self.op, ty, operands.from(1));
        }
        let value = match self.rule {
            Rule::Operator(name) => arithmetic::operator(t, name, operands),
            Rule::FloatOperator(name) => arithmetic::float_operator(t, name, operands),
            Rule::Shift(name) => arithmetic::shift(t, name, operands),
            Rule::Convert(from, to) => arithmetic::convert(t, ty, operands, from, to),
            Rule::Classify(classes) => {
                let number = t.operand(operands, 0)?;
                arithmetic::classify(t, &number, classes)
            }
            Rule::Collective(name, class, members) => {
                groups::collective(t, ty, operands, name, class, members)
            }
            Rule::Call(call) => call.translate(t, ty, operands),
            Rule::Compute(compute) => compute(t, ty, operands),
            Rule::Ignore | Rule::Do(_) => Err(Fault::invalid("that operation has no result")),
        }?;
        Item::result(ty, value)
    }
}

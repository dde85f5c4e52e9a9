//! The opcodes, predicates and intrinsics that the compiler uses, each with LLVM's spelling.

use std::fmt::{self, Display, Formatter};

/// Declares an enum whose variants print as the given words.
macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant),* }

        impl Display for $name {
            fn fmt(&self, out: &mut Formatter) -> fmt::Result {
                out.write_str(match self { $(Self::$variant => $text),* })
            }
        }
    };
}

spelled! {
    /// An instruction whose two operands and result have one type.
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem",
        SRem = "srem", Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or",
        Xor = "xor", FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

spelled! {
    /// A promise that is attached to one instruction.
    Flag {
        NoUnsignedWrap = "nuw",
    }
}

spelled! {
    /// A comparison. Those that start with `F` compare floats: `FO` ones are false if an operand is
    /// a NaN, and `FU` ones are then true.
    Predicate {
        Eq = "icmp eq", Ne = "icmp ne", Ugt = "icmp ugt", Uge = "icmp uge", Ult = "icmp ult",
        Ule = "icmp ule", Sgt = "icmp sgt", Sge = "icmp sge", Slt = "icmp slt", Sle = "icmp sle",
        FFalse = "fcmp false", FOeq = "fcmp oeq", FOgt = "fcmp ogt", FOge = "fcmp oge",
        FOlt = "fcmp olt", FOle = "fcmp ole", FOne = "fcmp one", FOrd = "fcmp ord",
        FUno = "fcmp uno", FUeq = "fcmp ueq", FUgt = "fcmp ugt", FUge = "fcmp uge",
        FUlt = "fcmp ult", FUle = "fcmp ule", FUne = "fcmp une", FTrue = "fcmp true",
    }
}

spelled! {
    /// A conversion from one type to another.
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

spelled! {
    /// The operation of an `atomicrmw` instruction.
    AtomicOp {
        Exchange = "xchg", Add = "add", Sub = "sub", And = "and", Or = "or", Xor = "xor",
        SMin = "min", SMax = "max", UMin = "umin", UMax = "umax",
        FAdd = "fadd", FSub = "fsub", FMin = "fmin", FMax = "fmax",
    }
}

spelled! {
    /// How an atomic or a fence orders the accesses around it, as in C11.
    AtomicOrdering { Relaxed = "monotonic", AcquireRelease = "acq_rel", Sequential = "seq_cst" }
}

spelled! {
    /// A function `llvm.NAME`. LLVM's parser declares it, and picks its overload, from the call.
    Intrinsic {
        Abs = "abs", SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax",
        SAddSat = "sadd.sat", UAddSat = "uadd.sat", SSubSat = "ssub.sat", USubSat = "usub.sat",
        Ctlz = "ctlz", Cttz = "cttz", Ctpop = "ctpop", Bswap = "bswap", BitReverse = "bitreverse",
        Fshl = "fshl", Fshr = "fshr",

        Sqrt = "sqrt", Fabs = "fabs", CopySign = "copysign", Floor = "floor", Ceil = "ceil",
        Trunc = "trunc", Rint = "rint", Round = "round", RoundEven = "roundeven", Fma = "fma",
        FMulAdd = "fmuladd", MinNum = "minnum", MaxNum = "maxnum", Minimum = "minimum",
        Maximum = "maximum", IsFpClass = "is.fpclass", ArithmeticFence = "arithmetic.fence",

        MaskedLoad = "masked.load", MaskedStore = "masked.store", MaskedGather = "masked.gather",
        MaskedScatter = "masked.scatter", Trap = "trap",

        X86ZeroUpper = "x86.avx.vzeroupper", X86Permute256 = "x86.avx2.permd",
        X86Permute512 = "x86.avx512.permvar.si.512", X86Rsqrt256 = "x86.avx512.rsqrt14.ps.256",
        X86Rsqrt512 = "x86.avx512.rsqrt14.ps.512",
    }
}

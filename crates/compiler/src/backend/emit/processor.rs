//! What emission asks about the processor that will run the code.

use crate::assembly::Attribute;
use crate::backend::baseline;
use softgen_abi::kernel::{Arch, Target};

/// With fewer lanes than this, a gather or scatter instruction is no faster than scalar moves.
const FEWEST_GATHER_LANES: u32 = 4;

/// The abilities of a [`Target`] that decide which code is written.
#[derive(Clone, Copy, Debug)]
pub struct Processor {
    pub is_x86: bool,
    /// The width of a SIMD register, in bits.
    pub register_bits: u32,
    pub has_avx: bool,
    pub has_avx2: bool,
    /// Whether it has AVX-512's mask registers, for elements and vectors of every width.
    pub has_mask_registers: bool,
    /// Whether one compare-and-exchange can have 16 bytes.
    pub has_wide_exchange: bool,
    /// Whether the baseline generator, rather than LLVM, makes its quick code.
    pub has_baseline_generator: bool,
    /// Whether a gather instruction beats a load for each lane.
    has_fast_gather: bool,
}

impl Processor {
    pub fn new(target: &Target) -> Self {
        Self {
            is_x86: target.arch == Arch::X86_64,
            register_bits: target.vector_bits,
            has_avx: target.has("avx"),
            has_avx2: target.has("avx2"),
            has_mask_registers: target.has("avx512bw") && target.has("avx512vl"),
            has_wide_exchange: target.has("cx16"),
            has_baseline_generator: baseline::serves(target),
            has_fast_gather: target.fast_gather,
        }
    }

    /// Tells whether a gather instruction exists and is worth using for this many lanes.
    pub fn gathers(self, lanes: u32) -> bool {
        self.has_avx2 && self.has_fast_gather && lanes >= FEWEST_GATHER_LANES
    }

    /// Tells whether a scatter instruction exists and is worth using for this many lanes.
    pub fn scatters(self, lanes: u32) -> bool {
        self.has_mask_registers && self.has_fast_gather && lanes >= FEWEST_GATHER_LANES
    }

    /// Tells whether a SIMD load or store can leave out single elements of this size.
    pub fn has_masked_moves(self, element_bytes: u32) -> bool {
        self.has_mask_registers || self.has_avx && element_bytes >= 4
    }
}

/// Returns the attributes that every emitted function has.
pub fn function_attributes(target: &Target) -> [Attribute; 6] {
    [
        Attribute::NoUnwind,
        // A debugger or a profiler needs the table to find the caller.
        Attribute::UnwindTable,
        // An atomic's address may be an offset from null. LLVM would take an access there for
        // undefined behaviour, and delete the code that leads to it.
        Attribute::NullPointerIsValid,
        Attribute::TuneCpu(target.tune.clone()),
        Attribute::VectorWidth(target.vector_bits),
        Attribute::ProbeStack,
    ]
}

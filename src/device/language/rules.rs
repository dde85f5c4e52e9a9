//! What the compiler of each real driver builds and refuses.
//!
//! The rules of NEO 22.43 come from building programs with the driver itself. The others come from
//! the source of the driver and of its compiler.

use softgen_abi::wire::{RealCompiler, Refusals};

#[derive(Debug, PartialEq, Eq)]
pub struct LanguageRules {
    /// The driver that these rules come from, as a finding names it.
    pub name: &'static str,
    pub compiler: RealCompiler<'static>,
    pub options: OptionRules,
    /// A function needs no definition if optimisation removes every call of it.
    pub drops_dead_calls: bool,
    /// A variable over `CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE` builds.
    pub allows_large_variables: bool,
    /// A kernel whose `local` variables exceed `CL_DEVICE_LOCAL_MEM_SIZE` fails the build.
    pub refuses_excess_local_memory: bool,
    /// The most bytes of private memory that a kernel may need, for all the device's work-items
    /// together.
    pub max_private_memory: Option<u64>,
}

/// The options that a driver's compiler takes. Each field lists them with spaces in between.
#[derive(Debug, PartialEq, Eq)]
pub struct OptionRules {
    flags: &'static str,
    /// The flags that a release has added to its predecessor's.
    added_flags: &'static str,
    /// The beginnings of options that may go on in any way.
    prefixes: &'static str,
    /// The options whose value is the next word.
    with_value: &'static str,
}

/// The flags of the specification that both drivers take.
const COMMON_FLAGS: &str = "-cl-denorms-are-zero -cl-fast-relaxed-math -cl-finite-math-only \
    -cl-fp32-correctly-rounded-divide-sqrt -cl-kernel-arg-info -cl-mad-enable -cl-no-signed-zeros \
    -cl-opt-disable -cl-single-precision-constant -cl-std=CL1.1 -cl-std=CL1.2 -cl-std=CL2.0 \
    -cl-strict-aliasing -cl-uniform-work-group-size -cl-unsafe-math-optimizations -g -w -Werror";

impl OptionRules {
    pub fn knows(&self, word: &str) -> bool {
        let lists = [COMMON_FLAGS, self.flags, self.added_flags];
        let mut flags = lists.into_iter().flat_map(str::split_whitespace);
        let mut prefixes = self.prefixes.split(' ');
        flags.any(|flag| flag == word)
            || self.takes_value(word)
            || prefixes.any(|prefix| word.starts_with(prefix))
    }

    pub fn takes_value(&self, word: &str) -> bool {
        self.with_value.split(' ').any(|option| option == word)
    }
}

/// The keywords and `__builtin_` functions that clang 19 has and clang 14 lacks, as far as they
/// have a use in a kernel.
const NEWER_THAN_CLANG_14: &str = "__typeof_unqual __typeof_unqual__ __builtin_FILE_NAME \
    __builtin_allow_runtime_check __builtin_assume_separate_storage __builtin_clzg __builtin_ctzg \
    __builtin_popcountg __builtin_elementwise_add_sat __builtin_elementwise_sub_sat \
    __builtin_elementwise_bitreverse __builtin_elementwise_canonicalize \
    __builtin_elementwise_copysign __builtin_elementwise_cos __builtin_elementwise_sin \
    __builtin_elementwise_exp __builtin_elementwise_exp2 __builtin_elementwise_fma \
    __builtin_elementwise_log __builtin_elementwise_log2 __builtin_elementwise_log10 \
    __builtin_elementwise_nearbyint __builtin_elementwise_pow __builtin_elementwise_rint \
    __builtin_elementwise_round __builtin_elementwise_sqrt __builtin_huge_valf16 __builtin_inff16 \
    __builtin_nanf16 __builtin_nansf16 __builtin_isfpclass __builtin_issignaling \
    __builtin_issubnormal __builtin_iszero __builtin_memset_inline \
    __builtin_nondeterministic_value __builtin_reduce_add __builtin_reduce_mul __builtin_roundeven \
    __builtin_roundevenf __builtin_roundevenf16 __builtin_verbose_trap";

/// Beignet works with no clang as new as 14, and hands most options straight to it.
pub const BEIGNET: LanguageRules = LanguageRules {
    name: "Beignet",
    compiler: RealCompiler {
        header: include_str!("beignet.h"),
        header_names: "ocl.h",
        searches_current_folder: false,
        unknown_words: NEWER_THAN_CLANG_14,
        fatal_intrinsics: "",
        refuses: Refusals {
            c23_syntax: true,
            declarations_after_labels: true,
            loose_types: false,
            zero_unroll_count: true,
            pointers_in_arguments: true,
            extension_pragmas: false,
            printf_of_float: false,
            empty_arrays: false,
            long_double: false,
        },
    },
    options: OptionRules {
        flags: "-O0 -O1 -O2 -O3",
        added_flags: "",
        prefixes: "-D -I -U -W -dump-opt-llvm= -dump-opt-asm= -dump-spir-binary=",
        with_value: "-D -I -U",
    },
    drops_dead_calls: false,
    allows_large_variables: false,
    refuses_excess_local_memory: false,
    max_private_memory: None,
};

/// NEO 22.43 with IGC 1.0.12504 and clang 14, as Debian 12 builds them.
pub const NEO_22_43: LanguageRules = LanguageRules {
    name: "NEO 22.43",
    compiler: RealCompiler {
        header: concat!(
            include_str!("neo-22.43.h"),
            include_str!("before-clang-18.h")
        ),
        header_names: "opencl-c.h opencl-c-base.h",
        searches_current_folder: true,
        unknown_words: NEWER_THAN_CLANG_14,
        fatal_intrinsics: "uadd.with.overflow. ssub.with.overflow. usub.with.overflow. \
            smul.with.overflow. vector.reduce. prefetch. debugtrap",
        refuses: Refusals {
            c23_syntax: true,
            declarations_after_labels: true,
            loose_types: false,
            zero_unroll_count: true,
            pointers_in_arguments: true,
            extension_pragmas: true,
            printf_of_float: true,
            empty_arrays: true,
            long_double: true,
        },
    },
    options: OptionRules {
        // OpenCL C 2.1 does not exist, and the option that names it leaves the language at 1.2.
        flags: "-cl-std=CL2.1 -cl-std=CL3.0 -cl-no-subgroup-ifp -cl-match-sincospi \
            -gline-tables-only -dwarf-column-info -profiler -ze-opt-disable \
            -cl-intel-no-prera-scheduling -cl-intel-debug-info -cl-intel-disable-a64WA \
            -cl-intel-gtpin-rera -ze-gtpin-rera -ze-gtpin-grf-info \
            -cl-intel-256-GRF-per-thread -ze-opt-large-register-file \
            -cl-intel-enable-auto-large-GRF-mode -ze-opt-enable-auto-large-GRF-mode \
            -cl-replace-global-offsets-by-zero -cl-kernel-debug-enable -cl-include-sip-csr \
            -cl-include-sip-kernel-debug -cl-include-sip-kernel-local-debug \
            -cl-intel-use-32bit-ptr-arith -cl-intel-force-disable-4GB-buffer \
            -cl-intel-greater-than-4GB-buffer-required -ze-opt-greater-than-4GB-buffer-required \
            -cl-intel-has-buffer-offset-arg -ze-opt-has-buffer-offset-arg \
            -cl-intel-buffer-offset-arg-required -ze-opt-buffer-offset-arg-required \
            -cl-intel-has-subDW-aligned-ptr-arg -ze-opt-has-subDW-aligned-ptr-arg \
            -cl-force-global-mem-allocation -ze-force-global-mem-allocation \
            -cl-no-local-to-generic -ze-no-local-to-generic",
        added_flags: "",
        prefixes: "-D -I -s -x -cl-intel-reqd-eu-thread-count -dump-opt-llvm",
        with_value: "-D -I -s -x -triple -igc_opts -cl-intel-num-thread-per-eu \
            -cl-intel-reqd-eu-thread-count -ze-gtpin-scratch-area-size",
    },
    drops_dead_calls: true,
    allows_large_variables: true,
    refuses_excess_local_memory: true,
    max_private_memory: Some(u32::MAX as u64),
};

/// The `__builtin_` functions and keywords that clang 19 has and clang 17 lacks.
const NEWER_THAN_CLANG_17: &str = "__typeof_unqual __typeof_unqual__ \
    __builtin_allow_runtime_check __builtin_clzg __builtin_ctzg __builtin_popcountg \
    __builtin_elementwise_bitreverse __builtin_elementwise_sqrt __builtin_issignaling \
    __builtin_issubnormal __builtin_iszero __builtin_verbose_trap";

/// NEO 26.31 with IGC 2.40 and clang 17, as Intel builds them. What ends the process under 22.43 is
/// not taken to do so here, since that was only seen in a build with assertions.
pub const NEO_26_31: LanguageRules = LanguageRules {
    name: "NEO 26.31",
    compiler: RealCompiler {
        header: concat!(
            include_str!("neo-26.31.h"),
            include_str!("before-clang-18.h")
        ),
        unknown_words: NEWER_THAN_CLANG_17,
        fatal_intrinsics: "",
        refuses: Refusals {
            c23_syntax: false,
            loose_types: true,
            printf_of_float: false,
            empty_arrays: false,
            long_double: false,
            ..NEO_22_43.compiler.refuses
        },
        ..NEO_22_43.compiler
    },
    options: OptionRules {
        added_flags: "-cl-intel-128-GRF-per-thread -ze-opt-128-GRF-per-thread \
            -ze-opt-256-GRF-per-thread -cl-intel-512-GRF-per-thread -ze-opt-512-GRF-per-thread \
            -ze-opt-disable-recompilation -ze-skip-fde -ze-no-fusedCallWA -ze-disable-compaction \
            -cl-poison-unsupported-fp64-kernels -ze-poison-unsupported-fp64-kernels \
            -cl-fp64-gen-emu -ze-fp64-gen-emu -cl-fp64-gen-conv-emu -ze-fp64-gen-conv-emu \
            -cl-intel-enable-ieee-float-exception-trap -ze-intel-enable-ieee-float-exception-trap \
            -cl-intel-disable-sendwarwa -ze-opt-disable-sendwarwa \
            -cl-intel-static-profile-guided-trimming -ze-opt-static-profile-guided-trimming",
        with_value: "-D -I -s -x -triple -igc_opts -cl-intel-num-thread-per-eu \
            -cl-intel-reqd-eu-thread-count -ze-gtpin-scratch-area-size -ze-exp-register-file-size \
            -cl-intel-large-grf-kernel -ze-opt-large-grf-kernel -cl-intel-regular-grf-kernel \
            -ze-opt-regular-grf-kernel -Xfinalizer",
        ..NEO_22_43.options
    },
    ..NEO_22_43
};

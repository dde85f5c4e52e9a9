//! Modules that are damaged, hostile, or beyond what softgen can run.

use crate::assembler::*;
use crate::common::*;
use crate::support::*;
use crate::{features, instructions};

#[test]
fn an_invalid_instruction_is_named_with_its_fault() {
    let gpu = Gpu::new(SKL_NEO);
    let doubling = |name: &str, define: &dyn Fn(u32) -> String| {
        let levels = (1..36).map(|level| format!("%{name}{level} = {}\n", define(level - 1)));
        String::from_iter(levels)
    };
    let types = doubling("t", &|inner| format!("OpTypeStruct %t{inner} %t{inner}"));
    let constants = doubling("c", &|n| {
        format!("OpConstantComposite %t{} %c{n} %c{n}", n + 1)
    });
    let huge = format!("%t0 = OpTypeInt 32 0  %c0 = OpConstant %t0 1\n{types}{constants}");
    let nesting = (1..300).map(|n| format!("%t{n} = OpTypeArray %t{} %int_1\n", n - 1));
    let deep = format!("%t0 = OpTypeInt 32 0\n{}", String::from_iter(nesting));
    let late_use = "%c = OpUndef %bool  OpBranchConditional %c %one %two
        %one = OpLabel  OpBranch %join  %two = OpLabel  %n = OpLoad %int %out  OpBranch %join
        %join = OpLabel  OpStore %out %n";
    let with_line = format!("OpLine %file 1 1 {late_use}");
    #[rustfmt::skip]
    let cases = [
        ("", "%r = OpIAdd %int %int_1 %long_1", "OpIAdd", "the types i32 and i64"),
        ("", "%r = OpIAdd %float %float_1 %float_2", "OpIAdd", "invalid operand type"),
        ("", "%r = OpLoad %int %nothing", "OpLoad", "is not defined"),
        ("", "OpStore %int_1 %int_1", "OpStore", "must be a pointer"),
        ("", "OpBranch %int  %after = OpLabel", "OpBranch", "is no block"),
        ("", "%r = OpExtInst %int %std sin %float_1", "OpExtInst", "float, not i32"),
        ("", "%r = OpCompositeExtract %int %int_1 3", "OpCompositeExtract", "no member 3"),
        ("", "%r = OpFunctionCall %void %k", "OpFunctionCall", "takes 1 arguments"),
        ("", late_use, "OpLoad", "does not dominate"),
        ("%file = OpString \"a.cpp\"", &with_line, "OpLoad", "does not dominate"),
        ("!0x0001ffff", "", "opcode 65535", "no such instruction"),
        ("%r = OpIAdd %int %int_1 %int_1", "", "OpIAdd", "outside a function"),
        ("OpEntryPoint Fragment %k \"main\"", "", "OpEntryPoint", "shader"),
        (&huge, "", "OpConstantComposite", "grows to over"),
        (&deep, "", "OpTypeArray", "nested"),
    ];
    for (globals, body, instruction, cause) in cases {
        // Raw words must not follow an instruction that could take them for operands.
        let program = program(&gpu, &kernel(&format!("OpNop {globals}"), body));
        assert_refused(&program, "", CL_BUILD_PROGRAM_FAILURE, cause);
        let log = program.log();
        assert!(log.contains(&format!("{instruction} at byte 0x")), "{log}");
    }
}

#[test]
fn a_module_that_is_cut_anywhere_in_a_function_is_refused() {
    let gpu = Gpu::new(SKL_NEO);
    let module = assemble(&kernel("", "OpStore %out %int_7"));
    for length in (4..24).chain(module.len() - 70..module.len()) {
        let program = try_program(&gpu, &module[..length]).unwrap();
        assert_refused(&program, "", CL_BUILD_PROGRAM_FAILURE, "cannot be read");
    }
}

#[test]
fn an_unsupported_kernel_is_left_out_and_the_others_run() {
    const ESIMD: &str = r#"OpDecorate %f LinkageAttributes "llvm.genx.rdregioni.i32" Import
        %f = OpFunction %void None %signature  OpFunctionEnd"#;
    let call = "%r = OpFunctionCall %void %f";
    let in_callee = "%f = OpFunction %void None %signature  %1 = OpLabel
        %r1 = OpDPdx %float %float_1  OpReturn  OpFunctionEnd";
    let sum = "%d = OpConvertSToF %double %int_1  %p = OpLoad %int %out
        %e = OpConvertSToF %double %p  %r = OpFAdd %double %d %e";
    let wide = "%wide = OpTypeVector %int 256  %zero = OpConstantNull %wide";
    let bits = "%to_bools = OpTypePointer Function %bool2  %to_bool = OpTypePointer Function %bool";
    let into_bits = "%v = OpVariable %to_bools Function  %r = OpAccessChain %to_bool %v %int_1";
    let long = "%Long = OpTypeArray %int %int_100000000  %zero = OpConstantNull %Long";
    let cases = [
        (ESIMD, call, "ESIMD"),
        (bits, into_bits, "pointers into <2 x i1>"),
        (
            long,
            "%r = OpCompositeInsert %Long %int_1 %zero 7",
            "over 4096 scalars",
        ),
        (wide, "%r = OpIAdd %wide %zero %zero", "ESIMD"),
        (
            "",
            "%r = OpFunctionPointerCallINTEL %void %out",
            "function pointers",
        ),
        ("", "%r = OpAsmCallINTEL %void %out", "Gen machine code"),
        (in_callee, call, "OpDPdx at byte"),
        ("", sum, "no double precision"),
    ];
    let other = "OpEntryPoint Kernel %other \"other\"
        %other = OpFunction %void None %signature  %own = OpFunctionParameter %global
        %first = OpLabel  OpStore %own %int_7  OpReturn  OpFunctionEnd";
    let gpu = Gpu::new(TGL);
    for (globals, body, reason) in cases {
        let alone = kernel(globals, body);
        assert_refused(&program(&gpu, &alone), "", CL_BUILD_PROGRAM_FAILURE, reason);

        let both = build(&gpu, &(alone + other));
        let log = both.log();
        assert!(
            log.starts_with("warning: kernel 'k'") && log.contains(reason),
            "{log}"
        );
        // SAFETY: the name is a C string.
        let omitted = created(|e| unsafe { clCreateKernel(both.raw, c"k".as_ptr(), e) });
        assert_eq!(omitted, Err(CL_INVALID_KERNEL_NAME));
        let out = gpu.zeroed::<i32>(1);
        both.kernel("other").run(&[&out], &[1], None);
        assert_eq!(out.read(), [7]);
    }
}

/// Changes one to three words or instructions, mostly in ways that leave the others readable.
fn mutate(module: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let words = softgen_abi::spirv::words(module).unwrap();
    let ranges = softgen_abi::spirv::instructions(&words).map(|(_, operands)| operands);
    let mut all: Vec<Vec<u32>> = ranges
        .map(|it| words[it.start - 1..it.end].into())
        .collect();
    for _ in 0..random.usize(1..=3) {
        let [at, other] = [(); 2].map(|()| random.usize(..all.len()));
        let (donor, own) = (all[other].clone(), &mut all[at]);
        let position = random.usize(..own.len());
        match random.u32(..12) {
            0 => own[0] = own[0] & !0xffff | donor[0] & 0xffff,
            1 => own[0] = own[0] & !0xffff | random.u32(..404),
            2 => own[position] ^= 1 << random.u32(..32),
            3 if own.len() > 1 => (own[0], _) = (own[0].wrapping_sub(1 << 16), own.pop()),
            4 => {
                (own[0], ()) = (
                    own[0].wrapping_add(1 << 16),
                    own.push(random.u32(..words[3])),
                )
            }
            5 => drop(all.remove(at)),
            6 => all.swap(at, other),
            _ if position == 0 => all.insert(at, donor),
            7 => own[position] = [0, 1, 1 << 31, u32::MAX][random.usize(..4)],
            _ => own[position] = random.u32(..words[3]),
        }
    }
    let words = words[..5].iter().chain(all.iter().flatten());
    words.flat_map(|word| word.to_le_bytes()).collect()
}

/// `make spirv-fuzz` makes this a long run.
#[test]
fn a_mutated_module_builds_or_gets_a_log_that_names_its_fault() {
    let texts = features::MODULES.map(String::from).into_iter();
    let texts = texts.chain([instructions::module()]);
    let modules: Vec<_> = texts.map(|text| assemble(&text)).collect();
    in_child(&[("SOFTGEN_CACHE_DIR", "off")], || {
        let gpu = Gpu::new(SKL_NEO);
        for seed in 0..700 * rounds() {
            let random = &mut fastrand::Rng::with_seed(seed as u64);
            let mutant = mutate(&modules[seed % modules.len()], random);
            let program = try_program(&gpu, &mutant).unwrap();
            let failed = program.try_build("").is_err();
            let log = program.log();
            let causes = [
                " at byte 0x",
                "OpMemoryModel",
                "is not defined",
                "kernel '",
                "variable",
                "32-bit",
            ];
            let is_explained = causes.iter().any(|cause| log.contains(cause));
            assert!(
                !log.contains("the compiler") && (is_explained || !failed),
                "seed {seed}: {log}"
            );
        }
    });
}

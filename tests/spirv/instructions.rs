//! Compares what single instructions compute with what Rust does.

use crate::assembler::*;
use crate::common::*;
use crate::support::stored_value;

/// Instructions that compute the integer `$r` from the integers `%a` and `%b`, and what that must
/// be. `%x` and `%y` are floats of about the same size, `%v` is the vector of `%a` and `%b`, and `$`
/// starts a name of the row's own.
type Row = (&'static str, fn(i32, i32) -> i32);

fn x(a: i32) -> f32 {
    a as f32 * 0.25
}

fn bits(number: f32) -> i32 {
    number.to_bits() as i32
}

fn dot(a: i32, b: i32, is_a_signed: bool, is_b_signed: bool) -> i32 {
    let byte = |x: i32, at: i32, is_signed| {
        if is_signed {
            x << at >> 24
        } else {
            x << at >> 24 & 255
        }
    };
    [0, 8, 16, 24]
        .map(|at| byte(a, at, is_a_signed) * byte(b, at, is_b_signed))
        .iter()
        .sum()
}

/// These can also be the operations of specialisation constants.
#[rustfmt::skip]
const ARITHMETIC: &[Row] = &[
    ("$r = OpIAdd %int %a %b", |a, b| a.wrapping_add(b)),
    ("$r = OpISub %int %a %b", |a, b| a.wrapping_sub(b)),
    ("$r = OpIMul %int %a %b", |a, b| a.wrapping_mul(b)),
    ("$r = OpUDiv %int %a %b", |a, b| (a as u32 / b as u32) as i32),
    ("$r = OpSDiv %int %a %b", |a, b| a / b),
    ("$r = OpUMod %int %a %b", |a, b| (a as u32 % b as u32) as i32),
    ("$r = OpSRem %int %a %b", |a, b| a % b),
    ("$r = OpSMod %int %a %b", |a, b| (a as f64 - b as f64 * (a as f64 / b as f64).floor()) as i32),
    ("$r = OpSNegate %int %a", |a, _| a.wrapping_neg()),
    ("$n = OpNot %int %a  $o = OpBitwiseOr %int $n %int_9  $r = OpBitwiseXor %int $o %b", |a, b| (!a | 9) ^ b),
    ("$d = OpBitwiseAnd %int %b %int_31  $r = OpShiftLeftLogical %int %a $d", |a, b| a << (b & 31)),
    ("$r = OpShiftRightLogical %int %a %long_3", |a, _| (a as u32 >> 3) as i32),
    ("$r = OpShiftRightArithmetic %int %a %int_3", |a, _| a >> 3),
    ("$c = OpSLessThan %bool %a %b  $r = OpSelect %int $c %a %b", |a, b| a.min(b)),
    ("$c = OpUGreaterThanEqual %bool %a %b  $n = OpLogicalNot %bool $c  $r = OpSelect %int $n %int_1 %int_0", |a, b| ((a as u32) < b as u32).into()),
    ("$c = OpUConvert %char %a  $r = OpSConvert %int $c", |a, _| (a as i8).into()),
    ("$c = OpSConvert %short %a  $r = OpUConvert %int $c", |a, _| (a as u16).into()),
    ("$r = OpConvertFToS %int %x", |a, _| x(a) as i32),
    ("$f = OpConvertUToF %float %a  $r = OpBitcast %int $f", |a, _| bits(a as u32 as f32)),
    ("$f = OpFDiv %float %x %y  $n = OpFNegate %float $f  $r = OpBitcast %int $n", |a, b| bits(-(x(a) / x(b)))),
    ("$d = OpFConvert %double %x  $s = OpFMul %double $d $d  $f = OpFConvert %float $s  $r = OpBitcast %int $f", |a, _| bits(x(a) * x(a))),
    ("$f = OpFRem %float %x %y  $r = OpBitcast %int $f", |a, b| bits(x(a) % x(b))),
    ("$h = OpFConvert %half %x  $s = OpBitcast %short $h  $r = OpUConvert %int $s", |a, _| half::f16::from_f32(x(a)).to_bits().into()),
    ("$w = OpVectorShuffle %int3 %v %v 1 2 0xffffffff  $s = OpIAdd %int3 $w $w  $r = OpCompositeExtract %int $s 0", |_, b| b.wrapping_mul(2)),
    ("$w = OpCompositeInsert %int2 %int_5 %v 0  $m = OpIMul %int2 $w %v  $r = OpCompositeExtract %int $m 0", |a, _| a.wrapping_mul(5)),
];

#[rustfmt::skip]
const OTHERS: &[Row] = &[
    ("$r = OpBitFieldInsert %int %a %b %int_3 %long_7", |a, b| a & !(127 << 3) | (b & 127) << 3),
    ("$f = OpBitFieldSExtract %int2 %v %int_3 %int_9  $r = OpCompositeExtract %int $f 1", |_, b| b << 20 >> 23),
    ("$r = OpBitFieldUExtract %int %a %int_3 %int_9", |a, _| a >> 3 & 511),
    ("$r = OpSDotKHR %int %a %b PackedVectorFormat4x8BitKHR", |a, b| dot(a, b, true, true)),
    ("$c = OpBitcast %char4 %a  $d = OpBitcast %char4 %b  $r = OpUDotKHR %int $c $d", |a, b| dot(a, b, false, false)),
    ("$l = OpSUDotKHR %long %a %b PackedVectorFormat4x8BitKHR  $r = OpSConvert %int $l", |a, b| dot(a, b, true, false)),
    ("$r = OpSDotAccSatKHR %int %a %b %a PackedVectorFormat4x8BitKHR", |a, b| dot(a, b, true, true).saturating_add(a)),
    ("$r = OpSUDotAccSatKHR %int %a %b %b PackedVectorFormat4x8BitKHR", |a, b| dot(a, b, true, false).saturating_add(b)),
    ("$r = OpUDotAccSatKHR %int %a %b %a PackedVectorFormat4x8BitKHR", |a, b| (a as u32).saturating_add(dot(a, b, false, false) as u32) as i32),
    ("$p = OpIAddCarry %pair %a %b  $r = OpCompositeExtract %int $p 1", |a, b| (a as u32).overflowing_add(b as u32).1.into()),
    ("$p = OpISubBorrow %pair %a %b  $r = OpCompositeExtract %int $p 1", |a, b| ((a as u32) < b as u32).into()),
    ("$p = OpSMulExtended %pair %a %b  $r = OpCompositeExtract %int $p 1", |a, b| ((a as i64 * b as i64) >> 32) as i32),
    ("$p = OpUMulExtended %pair %a %b  $r = OpCompositeExtract %int $p 1", |a, b| ((a as u32 as u64 * b as u32 as u64) >> 32) as i32),
    ("$l = OpSConvert %long %a  %exact = OpIMul %long $l $l  $r = OpUConvert %int %exact", |a, _| a.wrapping_mul(a)),
    ("$r = OpBitCount %int %a", |a, _| a.count_ones() as i32),
    ("$r = OpBitReverse %int %a", |a, _| a.reverse_bits()),
    ("$f = OpFMod %float %x %y  $r = OpBitcast %int $f", |a, b| {
        let (a, b) = (f64::from(x(a)), f64::from(x(b)));
        bits((a - b * (a / b).floor()).copysign(b) as f32)
    }),
    ("$c = OpSatConvertSToU %char %a  $r = OpUConvert %int $c", |a, _| a.clamp(0, 255)),
    ("$c = OpSatConvertUToS %short %a  $r = OpSConvert %int $c", |a, _| (a as u32).min(0x7fff) as i32),
    ("%floor = OpConvertFToS %int %x  $r = OpCopyObject %int %floor", |a, _| x(a).floor() as i32),
    ("%saturated = OpSConvert %char %a  $r = OpSConvert %int %saturated", |a, _| a.clamp(-128, 127)),
    ("$f = OpBitcast %float %a  $c = OpIsNan %bool $f  $r = OpSelect %int $c %int_1 %int_0", |a, _| f32::from_bits(a as u32).is_nan().into()),
    ("$f = OpBitcast %float %a  $c = OpIsInf %bool $f  $r = OpSelect %int $c %int_1 %int_0", |a, _| f32::from_bits(a as u32).is_infinite().into()),
    ("$f = OpBitcast %float %a  $c = OpIsFinite %bool $f  $r = OpSelect %int $c %int_1 %int_0", |a, _| f32::from_bits(a as u32).is_finite().into()),
    ("$f = OpBitcast %float %a  $c = OpIsNormal %bool $f  $r = OpSelect %int $c %int_1 %int_0", |a, _| f32::from_bits(a as u32).is_normal().into()),
    ("$c = OpSignBitSet %bool %x  $r = OpSelect %int $c %int_1 %int_0", |a, _| (a < 0).into()),
    ("$f = OpBitcast %float %a  $c = OpFUnordLessThan %bool $f %y  $r = OpSelect %int $c %int_1 %int_0", |a, b| {
        f32::from_bits(a as u32).partial_cmp(&x(b)).is_none_or(|order| order.is_lt()).into()
    }),
    ("$z = OpCompositeConstruct %int2 %int_0 %int_0  $c = OpSLessThan %bool2 %v $z  $n = OpAny %bool $c  $r = OpSelect %int $n %int_1 %int_0", |a, b| (a < 0 || b < 0).into()),
    ("$z = OpCompositeConstruct %int2 %int_0 %int_0  $c = OpSLessThan %bool2 %v $z  $n = OpAll %bool $c  $r = OpSelect %int $n %int_1 %int_0", |a, b| (a < 0 && b < 0).into()),
    ("$w = OpCompositeConstruct %float2 %x %float_0  $s = OpVectorTimesScalar %float2 $w %float_2  $d = OpDot %float $s $w  $r = OpBitcast %int $d", |a, _| bits(2.0 * x(a) * x(a))),
    ("$w = OpCompositeConstruct %int4 %int_7 %v %int_8  $i = OpBitwiseAnd %int %b %int_3  $r = OpVectorExtractDynamic %int $w $i", |a, b| [7, a, b, 8][b as usize & 3]),
    ("$i = OpBitwiseAnd %int %a %int_1  $w = OpVectorInsertDynamic %int2 %v %int_7 $i  $r = OpCompositeExtract %int $w 1", |a, b| [b, 7][a as usize & 1]),
    ("$w = OpCompositeConstruct %int3 %v %int_7  $s = OpVectorShuffle %int2 %v $w 4 3  $r = OpCompositeExtract %int $s 1", |_, b| b),
    ("$p = OpCompositeConstruct %pair %a %b  $q = OpCopyLogical %twin $p  $r = OpCompositeExtract %int $q 1", |_, b| b),
    ("$c = OpBitcast %char4 %a  $e = OpCompositeExtract %char $c 2  $r = OpUConvert %int $e", |a, _| a >> 16 & 255),
    ("$r = OpExtInst %int %std s_max %a %b", |a, b| a.max(b)),
    ("$r = OpExtInst %int %std u_max %a %b", |a, b| (a as u32).max(b as u32) as i32),
    ("$w = OpExtInst %int2 %std s_add_sat %v %v  $r = OpCompositeExtract %int $w 1", |_, b| b.saturating_add(b)),
    ("$l = OpExtInst %long %std s_upsample %a %b  $s = OpShiftRightLogical %long $l %int_16  $r = OpUConvert %int $s", |a, b| a << 16 | (b as u32 >> 16) as i32),
    ("$f = OpExtInst %float %std fclamp %x %float_1 %float_9  $r = OpBitcast %int $f", |a, _| bits(x(a).clamp(1.0, 9.0))),
    ("$f = OpExtInst %float %std ldexp %x %int_3  $r = OpBitcast %int $f", |a, _| bits(x(a) * 8.0)),
    ("$e = OpVariable %private Function  $f = OpExtInst %float %std frexp %y $e  $r = OpLoad %int $e", |_, b| (bits(x(b)) >> 23 & 255) - 126),
    ("$w = OpExtInst %int2 %std vloadn %i %in 2  $r = OpCompositeExtract %int $w 1", |_, b| b),
    ("$r = OpFunctionCall %int %usub_sat %a %b", |a, b| (a as u32).saturating_sub(b as u32) as i32),
    ("$r = OpFunctionCall %int %fshl %a %b %int_8", |a, b| a << 8 | (b as u32 >> 24) as i32),
    ("$r = OpFunctionCall %int %scmp %a %b", |a, b| a.cmp(&b) as i32),
    ("$f = OpFunctionCall %float %atan2 %float_0 %y  $r = OpConvertFToS %int $f", |_, b| 0_f32.atan2(x(b)) as i32),
    ("$p = OpFunctionCall %flagged %smul %a %b  $c = OpCompositeExtract %bool $p 1  $r = OpSelect %int $c %int_1 %int_0", |a, b| a.checked_mul(b).is_none().into()),
];

const GLOBALS: &str = r#"
    OpDecorate %floor FPRoundingMode RTN  OpDecorate %saturated SaturatedConversion
    OpDecorate %exact NoSignedWrap  OpDecorate %ids BuiltIn GlobalInvocationId
    %pair = OpTypeStruct %int %int  %twin = OpTypeStruct %int %int  %flagged = OpTypeStruct %int %bool
    %input = OpTypePointer Input %long3  %ids = OpVariable %input Input"#;

/// Each row has an import's id, its name, its result and its parameters.
const IMPORTS: [(&str, &str, &str, &str); 5] = [
    ("%usub_sat", "llvm.usub.sat.i32", "%int", "%int %int"),
    ("%fshl", "llvm.fshl.i32", "%int", "%int %int %int"),
    ("%scmp", "llvm.scmp.i32.i32", "%int", "%int %int"),
    ("%atan2", "llvm.atan2.f32", "%float", "%float %float"),
    (
        "%smul",
        "llvm.smul.with.overflow.i32",
        "%flagged",
        "%int %int",
    ),
];

const FLOATS: &str = "
    %whole_x = OpConvertSToF %float %a  %x = OpFDiv %float %whole_x %float_4
    %whole_y = OpConvertSToF %float %b  %y = OpFDiv %float %whole_y %float_4";

fn own(text: &str, row: usize) -> String {
    text.replace('$', &format!("%row{row}"))
}

/// Returns the instructions that store the result of a row, in `%results`.
fn store(row: usize) -> String {
    let text =
        format!("\n$at = OpInBoundsPtrAccessChain %global %results %int_{row}  OpStore $at $r\n");
    own(&text, row)
}

/// Returns a module in which work-item `i` applies every row to the pair `in[i]`.
pub fn module() -> String {
    let mut text = format!("OpEntryPoint Kernel %k \"k\" {GLOBALS}\n");
    for (id, name, result, params) in IMPORTS {
        text += &format!("OpDecorate {id} LinkageAttributes \"{name}\" Import\n");
        text += &format!("{id} = OpFunction {result} None %signature\n");
        for (position, ty) in params.split(' ').enumerate() {
            text += &format!("{id}_{position} = OpFunctionParameter {ty}\n");
        }
        text += "OpFunctionEnd\n";
    }
    text += &format!(
        "%k = OpFunction %void None %signature
        %out = OpFunctionParameter %global  %in = OpFunctionParameter %global  %start = OpLabel
        %id = OpLoad %long3 %ids  %i = OpCompositeExtract %long %id 0
        %v = OpExtInst %int2 %std vloadn %i %in 2
        %a = OpCompositeExtract %int %v 0  %b = OpCompositeExtract %int %v 1 {FLOATS}
        %first = OpIMul %long %i %long_{}  %results = OpPtrAccessChain %global %out %first\n",
        ARITHMETIC.len() + OTHERS.len()
    );
    for (row, (instructions, _)) in ARITHMETIC.iter().chain(OTHERS).enumerate() {
        text += &(own(instructions, row) + &store(row));
    }
    text + "OpReturn  OpFunctionEnd"
}

#[test]
fn each_instruction_computes_what_the_specification_says() {
    let edges = [
        1,
        -3,
        6,
        7,
        -128,
        300,
        70_001,
        0x7f80_0000,
        -2,
        i32::MAX,
        -i32::MAX,
    ];
    let mut pairs: Vec<[i32; 2]> = edges.iter().flat_map(|&a| edges.map(|b| [a, b])).collect();
    pairs.extend(edges.map(|b| [0, b]));
    let rows: Vec<&Row> = ARITHMETIC.iter().chain(OTHERS).collect();

    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.zeroed::<i32>(pairs.len() * rows.len());
    let kernel = build(&gpu, &module()).kernel("k");
    kernel.run(&[&out, &gpu.buffer(&pairs)], &[pairs.len()], None);
    for (&[a, b], results) in pairs.iter().zip(out.read().chunks(rows.len())) {
        for ((text, expected), &result) in rows.iter().zip(results) {
            assert_eq!(result, expected(a, b), "for {a} and {b}: {text}");
        }
    }
}

#[test]
fn specialisation_constants_compute_the_same() {
    let gpu = Gpu::new(SKL_NEO);
    // `%r = OpIAdd %int` becomes `%r = OpSpecConstantOp %int IAdd`.
    let as_constants = |instructions: &str| {
        let each = instructions
            .split(" = Op")
            .enumerate()
            .map(
                |(position, part)| match part.splitn(3, ' ').collect::<Vec<_>>()[..] {
                    [op, ty, rest] if position > 0 => format!("{ty} {op} {rest}"),
                    _ => part.into(),
                },
            );
        each.collect::<Vec<_>>().join(" = OpSpecConstantOp ")
    };
    let mut constants = format!(
        "OpDecorate %a SpecId 1  OpDecorate %b SpecId 2
        %a = OpSpecConstant %int 1  %b = OpSpecConstant %int 1
        %v = OpSpecConstantComposite %int2 %a %b {}\n",
        as_constants(FLOATS)
    );
    let mut body = String::from("%results = OpCopyObject %global %out");
    for (row, (instructions, _)) in ARITHMETIC.iter().enumerate() {
        constants += &(as_constants(&own(instructions, row)) + "\n");
        body += &store(row);
    }
    let program = program(&gpu, &kernel(&constants, &body));
    for [a, b] in [[-70_001, 300], [i32::MAX, -7]] {
        for (id, value) in [(1, a), (2, b)] {
            crate::entry_points::specialise(&program, id, &value.to_le_bytes()).unwrap();
        }
        assert_eq!(program.try_build(""), Ok(()), "{}", program.log());
        let out = gpu.zeroed::<i32>(ARITHMETIC.len());
        program.kernel("k").run(&[&out], &[1], None);
        for ((text, expected), result) in ARITHMETIC.iter().zip(out.read()) {
            assert_eq!(result, expected(a, b), "for {a} and {b}: {text}");
        }
    }
}

#[test]
fn large_arrays_are_loaded_and_stored_whole() {
    const LENGTH: i32 = 20_000;
    let items = String::from_iter((0..LENGTH).map(|at| format!(" %int_{}", at % 7)));
    let globals = format!(
        "%Row = OpTypeArray %int %int_{LENGTH}  %to_row = OpTypePointer CrossWorkgroup %Row
        %to_own = OpTypePointer Function %Row
        %zeros = OpConstantNull %Row  %table = OpConstantComposite %Row {items}"
    );
    let body = "%own = OpVariable %to_own Function %table
        %first = OpBitcast %to_row %out  %second = OpPtrAccessChain %to_row %first %int_1
        %third = OpPtrAccessChain %to_row %first %int_2
        %old = OpLoad %Row %first  OpStore %first %zeros  OpStore %second %old
        %initial = OpLoad %Row %own  OpStore %third %initial";
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.buffer(&Vec::from_iter(0..3 * LENGTH));
    let program = build(&gpu, &kernel(&globals, body));
    program.kernel("k").run(&[&out], &[1], None);
    let rows = [|_| 0, |at| at, |at| at % 7].map(|item: fn(i32) -> i32| (0..LENGTH).map(item));
    assert!(out.read() == Vec::from_iter(rows.into_iter().flatten()));
}

#[test]
fn the_zeros_of_a_constant_do_not_count_against_the_limit_on_code() {
    let globals = "%Rest = OpTypeArray %char %int_3000000  %Heap = OpTypeStruct %int %Rest
        %to_heap = OpTypePointer CrossWorkgroup %Heap  %zeros = OpConstantNull %Rest
        %initial = OpConstantComposite %Heap %int_5 %zeros
        %heap = OpVariable %to_heap CrossWorkgroup %initial";
    let body = "%head = OpAccessChain %global %heap %int_0  OpCopyMemory %out %head";
    let gpu = Gpu::new(SKL_NEO);
    assert_eq!(stored_value(&build(&gpu, &kernel(globals, body))), 5);
}

#[test]
fn a_copy_of_truth_values_leaves_their_neighbour_alone() {
    let globals =
        "%Flags = OpTypeStruct %bool2 %char  %to_flags = OpTypePointer CrossWorkgroup %Flags
        %to_bools = OpTypePointer CrossWorkgroup %bool2";
    let body = "%flags = OpBitcast %to_flags %out
        %target = OpPtrAccessChain %to_bools %flags %int_0 %int_0
        %source = OpPtrAccessChain %to_bools %flags %int_1 %int_0  OpCopyMemory %target %source";
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.buffer(&[0_u8, 50, 3, 60]);
    let program = build(&gpu, &kernel(globals, body));
    program.kernel("k").run(&[&out], &[1], None);
    assert_eq!(out.read(), [3, 50, 3, 60]);
}

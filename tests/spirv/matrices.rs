//! Runs the instructions for matrices, 2D blocks and named barriers.
//!
//! Debian's assembler predates Intel's instructions, so those are written as numbers: first the count
//! of words and the opcode, and then the operands.

use crate::assembler::*;
use crate::common::*;

/// Declares the kernel's sub-group size, its local id, and what the instructions need.
const GLOBALS: &str = "OpExecutionMode %k SubgroupSize 16
    OpDecorate %id BuiltIn LocalInvocationIndex
    %input = OpTypePointer Input %long  %id = OpVariable %input Input
    %int8 = OpTypeVector %int 8  %short2 = OpTypeVector %short 2
    %to_int2 = OpTypePointer Function %int2  %to_int8 = OpTypePointer Function %int8
    %to_short2 = OpTypePointer Function %short2
    %origin = OpConstantNull %int2  %row_2 = OpConstantComposite %int2 %int_0 %int_2";

#[test]
fn blocks_are_read_multiplied_and_written() {
    // The buffer is a matrix with rows of 64 bytes. Its first two rows, as signed bytes, are A. Its
    // first 32, as unsigned ones, are B. Its words from row 2 on are C, and then the result.
    let matrix = "%out %int_64 %int_32 %int_64";
    let body = format!(
        "%a = OpVariable %to_short2 Function  %b = OpVariable %to_int8 Function  %c = OpVariable %to_int2 Function
        OpNop !0x000a185a %int_1 %int_32 %int_2 %int_1 {matrix} %origin
        OpNop !0x000b1857 %int_1 %int_32 %int_2 %int_1 {matrix} %origin %a
        OpNop !0x000b1858 %int_1 %int_16 %int_32 %int_1 {matrix} %origin %b
        OpNop !0x000b1857 %int_4 %int_16 %int_2 %int_1 {matrix} %row_2 %c
        %left = OpLoad %short2 %a  %right = OpLoad %int8 %b  %sum = OpLoad %int2 %c
        OpNop !0x0008185d %int2 %result %int_32 %left %right %sum 0x31
        OpStore %c %result
        OpNop !0x000b185b %int_4 %int_16 %int_2 %int_1 %c {matrix} %row_2"
    );
    let mut random = fastrand::Rng::with_seed(6);
    let words: Vec<i32> = (0..16 * 32).map(|_| random.i32(..)).collect();
    let byte = |row: usize, column: usize| words[16 * row + column / 4].to_le_bytes()[column % 4];
    let mut expected = words.clone();
    for (at, sum) in expected[32..64].iter_mut().enumerate() {
        let products =
            (0..32).map(|k| i32::from(byte(at / 16, k) as i8) * i32::from(byte(k, at % 16)));
        *sum = sum.wrapping_add(products.sum());
    }
    let gpu = Gpu::new(BMG);
    let out = gpu.buffer(&words);
    build(&gpu, &kernel(GLOBALS, &body))
        .kernel("k")
        .run(&[&out], &[16], Some(&[16]));
    assert_eq!(out.read(), expected);
}

#[test]
fn sub_groups_meet_at_a_named_barrier() {
    let globals = format!("{GLOBALS} %named = OpTypeNamedBarrier");
    let body = "%team = OpNamedBarrierInitialize %named %int_2
        %i = OpLoad %long %id  %own = OpPtrAccessChain %global %out %i
        %value = OpUConvert %int %i  OpStore %own %value
        OpMemoryNamedBarrier %team %int_2 %int_520
        %j = OpISub %long %long_31 %i  %other = OpPtrAccessChain %global %out %j
        %seen = OpLoad %int %other
        %copy = OpPtrAccessChain %global %own %long_32  OpStore %copy %seen";
    let gpu = Gpu::new(BMG);
    let out = gpu.zeroed::<i32>(64);
    build(&gpu, &kernel(&globals, body))
        .kernel("k")
        .run(&[&out], &[32], Some(&[32]));
    assert_eq!(out.read(), Vec::from_iter((0..32).chain((0..32).rev())));
}

//! Assembles the tests' modules, and makes programs of them.

use crate::common::*;
use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

/// The types that every module has.
const TYPES: &str = "
    %void = OpTypeVoid  %bool = OpTypeBool
    %char = OpTypeInt 8 0  %short = OpTypeInt 16 0  %int = OpTypeInt 32 0  %long = OpTypeInt 64 0
    %half = OpTypeFloat 16  %float = OpTypeFloat 32  %double = OpTypeFloat 64
    %bool2 = OpTypeVector %bool 2  %char4 = OpTypeVector %char 4  %int2 = OpTypeVector %int 2
    %int3 = OpTypeVector %int 3  %int4 = OpTypeVector %int 4  %long3 = OpTypeVector %long 3
    %float2 = OpTypeVector %float 2  %float4 = OpTypeVector %float 4
    %global = OpTypePointer CrossWorkgroup %int  %local = OpTypePointer Workgroup %int
    %private = OpTypePointer Function %int  %generic = OpTypePointer Generic %int
    %signature = OpTypeFunction %void";

/// Assembles a module with 64-bit pointers. The order of its sections does not matter to the driver,
/// so `text` follows the common types. Names such as `%int_7`, `%long_7` and `%float_7_5`, for
/// 7.5, are defined as constants.
#[track_caller]
pub fn assemble(text: &str) -> Vec<u8> {
    assemble_for(64, text)
}

#[track_caller]
pub fn assemble_for(pointer_bits: u32, text: &str) -> Vec<u8> {
    let mut whole = format!(
        "OpCapability Kernel  OpCapability Addresses  %std = OpExtInstImport \"OpenCL.std\"
        OpMemoryModel Physical{pointer_bits} OpenCL {TYPES}\n"
    );
    for word in text.split_whitespace().collect::<BTreeSet<_>>() {
        if let Some((ty @ ("%int" | "%long" | "%float"), number)) = word.split_once('_') {
            whole += &format!("{word} = OpConstant {ty} {}\n", number.replace('_', "."));
        }
    }
    let mut child = Command::new("spirv-as")
        .args(["--target-env", "spv1.4", "-o", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("spirv-as, of Debian's spirv-tools, is installed");
    let input = child.stdin.as_mut().unwrap();
    input.write_all((whole + text).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", Printed::from(&output).stderr);
    output.stdout
}

/// Returns the text of the kernel `k(global int *out)`, with `globals` before it.
pub fn kernel(globals: &str, body: &str) -> String {
    format!(
        "OpEntryPoint Kernel %k \"k\" {globals}
        %k = OpFunction %void None %signature  %out = OpFunctionParameter %global
        %start = OpLabel {body}
        OpReturn  OpFunctionEnd\n"
    )
}

pub fn try_program<'a>(gpu: &'a Gpu, module: &[u8]) -> Result<Program<'a>, cl_int> {
    // SAFETY: the length is the module's.
    let raw = created(|e| unsafe {
        clCreateProgramWithIL(gpu.context, module.as_ptr().cast(), module.len(), e)
    })?;
    Ok(Program { raw, gpu })
}

#[track_caller]
pub fn program<'a>(gpu: &'a Gpu, text: &str) -> Program<'a> {
    try_program(gpu, &assemble(text)).unwrap()
}

#[track_caller]
pub fn built<'a>(program: Program<'a>, options: &str) -> Program<'a> {
    assert_eq!(program.try_build(options), Ok(()), "{}", program.log());
    program
}

#[track_caller]
pub fn build<'a>(gpu: &'a Gpu, text: &str) -> Program<'a> {
    built(program(gpu, text), "")
}

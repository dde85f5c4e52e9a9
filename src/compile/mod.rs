//! Turns source into programs and kernels into machine code, through the compiler process.

mod binary;
pub mod cache;
mod compiler;
mod executable;
mod limits;
mod locate;
mod options;
mod process;
mod save;
mod spirv;
pub mod symbols;

pub use binary::{Binary, BinaryKind, zebin_metadata};
pub use executable::Executable;
pub use limits::remarks_on_limits;
pub use locate::compiler_path;
pub use options::{BuildOptions, ProgramFlags, Stage};
pub use process::unload;
pub use save::SavedProgram;
pub use spirv::Specialisation;

use crate::Error;
use crate::device::Device;
use crate::logging::records;
use compiler::Compiler;
use opencl_sys::{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, cl_int};
use softgen_abi::record::Record;
use softgen_abi::settings;
use softgen_abi::wire::{Bytes, Dialect, Input, MAX_SOURCE_SIZE, Remark, RemarkKind, Source};
use std::sync::Arc;

/// What compiling, linking or loading a program gave for one device.
pub struct CompiledProgram {
    pub binary: Arc<Binary>,
    pub executable: Option<Executable>,
    pub log: String,
    pub remarks: Vec<Remark>,
}

/// The result of compiling, linking or loading. The error is the build log.
pub type BuildResult = Result<CompiledProgram, String>;

/// An embedded header: its include name and its text.
pub type Header<'a> = (&'a str, &'a [u8]);

/// Makes an object or an executable from source.
pub fn from_source(
    device: &Device,
    text: &[u8],
    headers: &[Header],
    options: &BuildOptions,
    kind: BinaryKind,
) -> BuildResult {
    let size = text.len() + headers.iter().map(|(_, text)| text.len()).sum::<usize>();
    if size > MAX_SOURCE_SIZE {
        return Err(error_line(format!(
            "the source has {size} bytes, over the limit of {MAX_SOURCE_SIZE}"
        )));
    }
    let language = device.language(options.language).map_err(error_line)?;
    let mut source = Source {
        text: Bytes::new(text),
        headers: headers
            .iter()
            .map(|&(name, text)| (name, Bytes::new(text)))
            .collect(),
        dialect: Dialect {
            version: (language.version.major, language.version.minor),
            pointer_bits: language.pointer_bits,
            extensions: language.extensions,
            extra_builtins: language.extra_builtins,
            macros: language
                .macros
                .iter()
                .map(|&(name, value)| (name.into(), value))
                .collect(),
        },
        real_compiler: device.driver.rules.language.compiler,
        options: options.for_clang.clone(),
    };
    if *settings::DEBUG.get() {
        source.options.push("-debug-info-kind=limited".into());
    }
    let mut compiled = build(device, Input::Source(source), kind, options.flags)?;
    compiled.remarks.extend_from_slice(&options.remarks);
    if options.correctly_rounded
        && device.info.single_fp_config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT == 0
    {
        let message = "-cl-fp32-correctly-rounded-divide-sqrt is given for a device without \
            CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT";
        compiled
            .remarks
            .push(Remark::new(RemarkKind::NonStandard, message.into()));
    }
    Ok(compiled)
}

/// Makes one binary of `kind` from objects and libraries.
pub fn link(
    device: &Device,
    inputs: &[Arc<Binary>],
    options: &BuildOptions,
    kind: BinaryKind,
) -> BuildResult {
    if let [module] = inputs
        && module.kind == BinaryKind::Spirv
    {
        return spirv::build(device, module, options, kind);
    }
    // NEO also links SPIR-V modules that have not been compiled.
    let compile = |input: &Arc<Binary>| match input.kind {
        BinaryKind::Spirv => Ok(spirv::build(device, input, options, BinaryKind::Object)?.binary),
        _ => Ok(input.clone()),
    };
    let inputs: Vec<_> = inputs.iter().map(compile).collect::<Result<_, String>>()?;
    // The floating-point mode is that of the whole launch, so all the code must permit flushing.
    let flags = ProgramFlags {
        denorms_are_zero: options.flags.denorms_are_zero
            || inputs.iter().all(|input| input.flags.denorms_are_zero),
        kernel_arg_info: options.flags.kernel_arg_info
            || inputs.iter().any(|input| input.flags.kernel_arg_info),
        large_buffers: options.flags.large_buffers
            || inputs.iter().any(|input| input.flags.large_buffers),
    };
    let objects = inputs
        .iter()
        .map(|input| Bytes::new(&input.bitcode))
        .collect();
    build(device, Input::Objects(objects), kind, flags)
}

/// Makes an executable from a binary that the application has loaded.
pub fn from_binary(device: &Device, binary: &Arc<Binary>, options: &BuildOptions) -> BuildResult {
    if binary.kind != BinaryKind::Executable {
        return link(
            device,
            std::slice::from_ref(binary),
            options,
            BinaryKind::Executable,
        );
    }
    build(
        device,
        Input::Finished(Bytes::new(&binary.bitcode)),
        binary.kind,
        binary.flags,
    )
}

/// Has the compiler process `input`, and checks the result against the limits of the device.
fn build(device: &Device, input: Input, kind: BinaryKind, flags: ProgramFlags) -> BuildResult {
    let compiler = Compiler::find().map_err(error_line)?;
    let output = compiler
        .program(input.clone(), kind == BinaryKind::Executable)
        .map_err(error_line)?;
    let Some(product) = output.product else {
        return Err(output.log);
    };
    if let Some(line) = product
        .info
        .as_ref()
        .and_then(|info| info.recursion.as_ref())
        && !device.driver.rules.allows_recursion
    {
        return Err(format!("{}{line}\n", output.log));
    }
    let mut remarks = product.remarks.iter();
    if let Some(call) = remarks.find(|remark| remark.kind == RemarkKind::DeadCall)
        && !device.driver.rules.language.drops_dead_calls
    {
        let place = call
            .line
            .as_ref()
            .map(|line| format!("{}:{}: ", line.file, line.number));
        return Err(output.log + &place.unwrap_or_default() + &error_line(call.message.clone()));
    }
    if let Some(Err(cause)) = product
        .info
        .as_ref()
        .map(|info| limits::check(device, info))
    {
        return Err(output.log + &error_line(cause));
    }
    let bitcode = match input {
        Input::Finished(bitcode) => bitcode.to_vec(),
        _ => product.bitcode,
    };
    let binary = Arc::new(Binary::new(device, kind, flags, bitcode));
    let executable = product
        .info
        .map(|info| Executable::new(binary.clone(), info, product.remarks.clone()));
    Ok(CompiledProgram {
        binary,
        executable,
        log: output.log,
        remarks: product.remarks,
    })
}

/// Returns `cause` as a line of a build log.
pub fn error_line(cause: String) -> String {
    format!("error: {cause}\n")
}

/// Records that a build has failed on `device`, and returns the error for the call that asked for it.
pub fn report_failure(device: &Device, code: cl_int, log: &str) -> Error {
    records::emit(|| Record::BuildFailed {
        device: device.spec.to_string(),
        log: log.into(),
    });
    // A build log is text in clang's format, and may start with warnings.
    let first_error = log.lines().find(|line| line.contains("error: "));
    Error::new(code, format!("on {}:\n{}", device.spec, log.trim_end())).with_summary(first_error)
}

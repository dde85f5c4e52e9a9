//! The conversation between the driver and a compiler process.
//!
//! The driver starts `softgen SUBCOMMAND FINGERPRINT` with a socket as its standard input. It sends
//! a [`Request`] and gets a [`Reply`], any number of times. Each message follows its 32-bit length.
//! A request comes with a [descriptor](crate::descriptor) of the folder that relative paths start from.

use crate::file::FileDependency;
pub use crate::file::MAX_SOURCE_SIZE;
use crate::kernel::{Target, Tier, Variant};
use crate::program::{ProgramInfo, SourceLine};
use serde::{Deserialize, Serialize};
pub use serde_bytes::Bytes;
use std::io::{self, Read};

pub const SUBCOMMAND: &str = "__compiler";

/// The most bytes that one compiler process may allocate.
pub const MAX_COMPILER_MEMORY: u64 = 4 << 30;
/// The most bytes in a message, a program binary or a cache entry.
pub const MAX_MESSAGE_SIZE: usize = 512 << 20;

/// A hash of the release and of the types that driver and compiler exchange. The compiler refuses a
/// driver with another fingerprint.
pub const FINGERPRINT: u64 = fnv1a(&[
    env!("CARGO_PKG_VERSION"),
    include_str!("check.rs"),
    include_str!("coverage.rs"),
    include_str!("debug.rs"),
    include_str!("file.rs"),
    include_str!("frame.rs"),
    include_str!("kernel.rs"),
    include_str!("program.rs"),
    include_str!("service.rs"),
    include_str!("spirv.rs"),
    include_str!("wire.rs"),
]);

const fn fnv1a(mut texts: &[&str]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    while let [text, others @ ..] = texts {
        let mut bytes = text.as_bytes();
        while let [byte, rest @ ..] = bytes {
            hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
            bytes = rest;
        }
        texts = others;
    }
    hash
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Request<'a> {
    /// The compiler answers this with a [`BuildOutput`].
    Program {
        #[serde(borrow)]
        input: Input<'a>,
        /// The compiler is to check that the program is complete, and to describe it.
        executable: bool,
    },
    /// The compiler answers this with a `CompiledKernel`.
    Kernel {
        bitcode: &'a Bytes,
        name: &'a str,
        variant: Variant,
        target: Target,
        tier: Tier,
    },
    /// The compiler answers this with the kernel's `WidthFacts`.
    WidthFacts { bitcode: &'a Bytes, name: &'a str },
    /// The compiler answers this with the main text of each source that the bitcode was made from.
    Sources { bitcode: &'a Bytes },
    /// The compiler answers this with the `CoverageMap` of the whole program.
    Coverage { bitcode: &'a Bytes },
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Input<'a> {
    Source(#[serde(borrow)] Source<'a>),
    Spirv(#[serde(borrow)] Spirv<'a>),
    /// Compiled objects and libraries, to be linked.
    Objects(Vec<&'a Bytes>),
    /// The bitcode of an earlier build, to be checked and left as it is.
    Finished(&'a Bytes),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Source<'a> {
    #[serde(borrow)]
    pub text: &'a Bytes,
    /// Embedded headers and their include names.
    pub headers: Vec<(&'a str, &'a Bytes)>,
    pub dialect: Dialect,
    pub real_compiler: RealCompiler<'a>,
    /// The options that clang takes: macros, include paths, warnings and the math options.
    pub options: Vec<String>,
}

/// A SPIR-V module, and what it leaves to the device and the options.
#[derive(Clone, Serialize, Deserialize)]
pub struct Spirv<'a> {
    #[serde(borrow)]
    pub bytes: &'a Bytes,
    /// The global size of a launch must be a multiple of its local size.
    pub uniform_groups: bool,
    pub has_fp64: bool,
}

/// The OpenCL C that a device and `-cl-std` call for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dialect {
    /// The major and the minor version.
    pub version: (u8, u8),
    pub pointer_bits: u32,
    /// The extensions, and the optional features of OpenCL C 3.0. Each is also a macro.
    pub extensions: Vec<String>,
    /// The other macros that depend on the device.
    pub macros: Vec<(String, u32)>,
    pub extra_builtins: Vec<ExtraBuiltins>,
}

/// The ways in which a real driver's compiler differs from clang 19. A list has spaces between its
/// items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RealCompiler<'a> {
    /// The macros and pragmas that come before each program, as OpenCL C.
    pub header: &'a str,
    /// The list of names under which a program may include the declarations of the built-ins.
    pub header_names: &'a str,
    /// `#include <name>` also looks in the current folder.
    pub searches_current_folder: bool,
    /// The list of clang 19's keywords and `__builtin_` functions that this compiler lacks.
    pub unknown_words: &'a str,
    /// The list of LLVM's intrinsics at which it ends the process, by what follows `llvm.`.
    pub fatal_intrinsics: &'a str,
    pub refuses: Refusals,
}

/// The constructs that clang 19 compiles and that a real driver's compiler may not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusals {
    /// A label before a closing brace, `int x = {}`, `[[attribute]]` and the like.
    pub c23_syntax: bool,
    /// A label before a declaration, and other syntax that is newer than clang 17.
    pub declarations_after_labels: bool,
    /// An implicit `int`, or a conversion between an integer and a pointer without a cast.
    pub loose_types: bool,
    /// `#pragma unroll 0`.
    pub zero_unroll_count: bool,
    /// A kernel's argument that is a struct with a pointer in it.
    pub pointers_in_arguments: bool,
    /// Under `-Werror`, the pragma of an extension for which clang itself has none.
    pub extension_pragmas: bool,
    /// Under `-Werror` and without `double`, a `float` argument of `printf`.
    pub printf_of_float: bool,
    /// A flexible array member, or an array of length 0.
    pub empty_arrays: bool,
    pub long_double: bool,
}

/// A set of built-in overloads that a real driver declares although no specification asks for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExtraBuiltins {
    /// `ctz`, before OpenCL C 2.0.
    EarlyCtz,
    /// The work-item and work-group functions of OpenCL C 2.0, before that version.
    EarlyGroupFunctions,
    /// The broadcast, reductions and scans of a sub-group, for `short` and `ushort`.
    ShortCollectives,
    /// `atom_xchg` for `float`.
    FloatExchange,
    /// Intel's block writes, for an image that is not declared `write_only`.
    UnqualifiedBlockWrites,
}

/// The result of building a program. The same input and files give the same result.
#[derive(Default, Serialize, Deserialize)]
pub struct BuildOutput {
    /// This is `None` if the program has errors.
    pub product: Option<Product>,
    pub log: String,
    pub files: Vec<FileDependency>,
}

#[derive(Serialize, Deserialize)]
pub struct Product {
    /// This is empty for [`Input::Finished`].
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
    /// Only an executable has a description.
    pub info: Option<ProgramInfo>,
    pub remarks: Vec<Remark>,
}

/// A point on which the real driver disagrees with softgen or with the specification, about a
/// program that builds. Checking mode reports it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub kind: RemarkKind,
    /// A clause that says what the program does, or why the driver refuses it.
    pub message: String,
    pub line: Option<SourceLine>,
}

impl Remark {
    /// Makes a remark that concerns no line.
    pub fn new(kind: RemarkKind, message: String) -> Self {
        Self {
            kind,
            message,
            line: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RemarkKind {
    /// The real driver does not build the program.
    Refused,
    /// The real driver builds what the specification forbids.
    NonStandard,
    /// A function is not defined, and optimisation removes its calls. Only some drivers allow that.
    DeadCall,
}

/// The error says why the compiler has no answer; it may have ended since.
pub type Reply<T> = Result<T, String>;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("these types always have an encoding")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

/// Encodes a message with its length in front.
pub fn frame(message: &impl Serialize) -> Vec<u8> {
    let body = encode(message);
    let length = u32::try_from(body.len()).unwrap_or(u32::MAX);
    [&length.to_le_bytes(), body.as_slice()].concat()
}

/// Reads the bytes of the next message.
pub fn receive(mut from: impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_MESSAGE_SIZE {
        let complaint =
            format!("a message of {length} bytes is over the limit of {MAX_MESSAGE_SIZE}");
        return Err(io::Error::new(io::ErrorKind::InvalidData, complaint));
    }
    let mut body = vec![0; length];
    from.read_exact(&mut body)?;
    Ok(body)
}

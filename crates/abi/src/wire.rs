//! The conversation between the driver and a compiler process.
//!
//! The driver starts `softgen SUBCOMMAND FINGERPRINT` with a socket as its standard input. It sends
//! a [`Call`] and gets a [`Reply`], any number of times. Each message follows its 32-bit length.

use crate::file::FileDependency;
pub use crate::file::MAX_SOURCE_SIZE;
use crate::kernel::{Target, Variant};
use crate::program::ProgramInfo;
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
    include_str!("file.rs"),
    include_str!("frame.rs"),
    include_str!("kernel.rs"),
    include_str!("program.rs"),
    include_str!("service.rs"),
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

#[derive(Serialize, Deserialize)]
pub struct Call<'a> {
    /// The folder that relative paths start from.
    #[serde(borrow)]
    pub folder: &'a Bytes,
    pub request: Request<'a>,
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
    },
    /// The compiler answers this with the kernel's `Footprint`.
    Footprint { bitcode: &'a Bytes, name: &'a str },
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Input<'a> {
    Source(#[serde(borrow)] Source<'a>),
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
    /// The options that clang takes: macros, include paths, warnings and the math options.
    pub options: Vec<String>,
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

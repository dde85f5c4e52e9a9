//! What the front end learns about a linked program.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramInfo {
    /// Width of pointers and `size_t` in this program's kernels: 32 or 64.
    pub pointer_bits: u32,
    pub kernels: Vec<KernelInfo>,
    /// The kernels that stand for enqueued blocks. The first argument of each points to the block
    /// literal, and the others are its local pointers.
    pub blocks: Vec<KernelInfo>,
    /// First contents of the program-scope variables that kernels share and may write, with the
    /// constants that their initialisers point to.
    pub globals: DataSegment,
    /// The size of each variable in the global address space.
    pub global_sizes: Vec<u64>,
}

impl ProgramInfo {
    /// A kernel or an enqueued block.
    pub fn kernel(&self, name: &str) -> Option<&KernelInfo> {
        let mut all = self.kernels.iter().chain(&self.blocks);
        all.find(|kernel| kernel.name == name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub args: Vec<ArgInfo>,
    /// Size of the block that `Frame::args` points to.
    pub args_size: u32,
    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// Bytes of `__local` variables, without the arguments.
    pub local_size: u64,
    /// Bytes of private variables for one work-item, as the source declares them.
    pub private_size: u64,
    /// The global size must be a multiple of the local size.
    pub uniform_groups: bool,
    /// The kernel can tell how work-items are grouped: it uses a local or group id or size, local
    /// memory, a barrier, or a work-group or sub-group function. Otherwise any grouping will do.
    pub observes_groups: bool,
    pub uses_barriers: bool,
    pub uses_sub_groups: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArgInfo {
    pub name: String,
    pub type_name: String,
    pub kind: ArgKind,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    /// Where the argument lies in the block that `Frame::args` points to; a multiple of its alignment.
    pub offset: u32,
    /// Its size in that block, which for [`ArgKind::Value`] is what `clSetKernelArg` must be given.
    pub size: u32,
}

/// Argument `i` owns surface `frame::FIRST_ARG_SURFACE + i`, whether it needs one or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    /// A scalar, vector or aggregate. Its surface covers its own bytes in the argument block.
    Value,
    /// The argument block holds a `u64`: the pointer's offset into its surface.
    Pointer(Space),
    Image(ImageKind, ImageAccess),
    /// The argument block holds a `u64` of `CLK_*` sampler bits.
    Sampler,
    Pipe(ImageAccess),
    /// A device queue. The argument block holds a `u64` that the driver chooses.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    Global,
    Constant,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageKind {
    D1,
    D1Array,
    D1Buffer,
    D2,
    D2Array,
    D2Depth,
    D2ArrayDepth,
    D3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageAccess {
    Read,
    Write,
    ReadWrite,
}

/// Initialised variables, laid out one after another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DataSegment {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// What the segment's address must be a multiple of; 0 if it is empty.
    pub align: u64,
    /// Offsets of the pointers in `bytes`. Each holds an offset into this segment, to which the
    /// driver adds the segment's device address.
    pub relocations: Vec<u64>,
}

//! Describes a linked program and its kernels, as the front end reports them to the driver.

use crate::spirv::OmittedKernel;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramInfo {
    /// The width of pointers and `size_t` in this program's kernels: 32 or 64.
    pub pointer_bits: u32,
    pub kernels: Vec<KernelInfo>,
    /// The kernels that stand for enqueued blocks. The first argument of each points to the block
    /// literal, and the others are its local pointers.
    pub blocks: Vec<KernelInfo>,
    /// The first contents of the program-scope variables that kernels share and may write, with the
    /// constants that their initialisers point to.
    pub globals: DataSegment,
    /// The size of each variable in the global address space, in bytes.
    pub global_sizes: Vec<u64>,
    /// If a kernel can reach recursion, the line of the build log for a driver that refuses it.
    pub recursion: Option<String>,
    pub omitted_kernels: Vec<OmittedKernel>,
}

impl ProgramInfo {
    /// Returns the kernel or the enqueued block with this name.
    pub fn kernel(&self, name: &str) -> Option<&KernelInfo> {
        let mut all = self.kernels.iter().chain(&self.blocks);
        all.find(|kernel| kernel.name == name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    /// The line that has the kernel's name, if the program has line tables.
    pub line: Option<SourceLine>,
    pub args: Vec<ArgInfo>,
    /// The size of the argument buffer, which `Frame::args` points to, in bytes.
    pub args_size: u32,
    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// The size of the `__local` variables, in bytes. Local arguments are not counted.
    pub local_size: u64,
    /// The size of one work-item's private variables as the source declares them, in bytes.
    pub private_size: u64,
    /// Whether the global size must be a multiple of the local size.
    pub uniform_groups: bool,
    /// Whether the kernel can tell how work-items are grouped. It can if it uses a local or group
    /// id or size, local memory, a barrier, or a work-group or sub-group function, or if it may
    /// wait for another work-item through memory. Otherwise the driver may group the work-items as
    /// it likes.
    pub observes_groups: bool,
    /// Whether a work-item may wait through memory, for another or for the host.
    pub may_wait: bool,
    /// Whether the kernel calls a work-group barrier or a collective function of the work-group.
    pub uses_barriers: bool,
    /// Whether the kernel calls a function that works in terms of sub-groups.
    pub uses_sub_groups: bool,
    /// Whether its results can depend on the size of its sub-groups. They can if it may rely on their
    /// lock step, or if one of those functions is no work-group function.
    pub sees_sub_groups: bool,
}

/// The attribute of a function that was built with `-cl-opt-disable`.
pub const UNOPTIMISED_ATTRIBUTE: &str = "softgen-unoptimised";

/// The facts from which Intel's compiler chooses a kernel's SIMD width, as softgen estimates them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WidthFacts {
    /// The most bytes that one work-item has, at one time, in values that differ between work-items.
    pub live_bytes: u64,
    /// The size of the private arrays that are too large for registers, in bytes.
    pub array_bytes: u64,
    /// The number of instructions, once calls have been inlined.
    pub instructions: u64,
    /// The size of the work-group that the kernel requires, or else hints at.
    pub group_size: Option<[u32; 3]>,
    /// The work-items of a sub-group may take very different numbers of turns in some loop.
    pub has_divergent_loop: bool,
    /// The kernel shuffles or broadcasts in a sub-group, or reads or writes blocks.
    pub shuffles: bool,
    pub scans_work_group: bool,
    /// The kernel reaches a function that is recursive or `noinline`.
    pub makes_calls: bool,
    pub is_unoptimised: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    /// The first line has the number 1.
    pub number: u32,
    /// This is empty if the text is not known.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArgInfo {
    pub name: String,
    pub type_name: String,
    pub kind: ArgKind,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    /// The argument's offset in the argument buffer, which is a multiple of its alignment.
    pub offset: u32,
    /// The argument's size in that buffer. For [`ArgKind::Value`], `clSetKernelArg` must be given
    /// it.
    pub size: u32,
}

/// How an argument is passed. Argument `i` owns surface `frame::FIRST_ARG_SURFACE + i`,
/// whether it needs one or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    /// A scalar, vector or aggregate. Its surface covers its own bytes in the argument buffer.
    Value,
    /// The argument buffer holds a `u64`: the pointer's offset into its surface.
    Pointer(Space),
    Image(ImageKind, ImageAccess),
    /// The argument buffer holds a `u64` of `CLK_*` sampler bits.
    Sampler,
    Pipe(ImageAccess),
    /// A device queue. The argument buffer holds a `u64` that the driver chooses.
    Queue,
}

/// The address space that a pointer argument points into.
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

/// The access qualifier of an image or a pipe.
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
    /// The alignment that the segment needs, in bytes. It is 0 if the segment holds no variable.
    pub align: u64,
    /// The offsets of the pointers in `bytes`. Each holds an offset into this segment, to which the
    /// driver adds the segment's device address.
    pub relocations: Vec<u64>,
}

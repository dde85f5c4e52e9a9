//! What the checker keeps of a launch by the host. The kernels that it enqueues share it.

use super::arguments;
use super::commands::{Allocation, Borrowed, Rows};
use super::facts::Use;
use super::host_stack::HostStack;
use super::report::{Tally, report_from};
use crate::exec::{Binding, KernelState, NdRange};
use parking_lot::Mutex;
use softgen_abi::frame::LARGE_SURFACE;
use softgen_abi::program::ArgKind;
use softgen_abi::record::{Finding, FindingKind, Frame, Launch};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub struct HostLaunch {
    pub origin: Arc<LaunchOrigin>,
    /// Tells whether the kernel may follow a pointer into the shared allocation at an address.
    pub is_declared: Box<dyn Fn(usize) -> bool + Send + Sync>,
    /// The host has declared some SVM or USM that the kernel may reach through stored pointers.
    pub is_indirect: bool,
    /// The bytes that the launch has touched, if it is to be compared with other commands.
    pub touches: Option<Mutex<Vec<Touch>>>,
    /// Finds the allocation that holds an address which the kernel has touched.
    pub locate: Box<dyn Fn(usize) -> Option<Allocation> + Send + Sync>,
    /// The bytes that each argument is bound to.
    pub bound: Rows,
    pub borrowed: Vec<Borrowed>,
}

/// A run of bytes that a kernel has used in one way.
pub struct Touch {
    /// The host's addresses of the bytes.
    pub bytes: Range<usize>,
    pub usage: Use,
    pub place: Arc<Place>,
}

/// Where a kernel has touched an object.
pub struct Place {
    pub kernel: String,
    pub calls: Vec<Frame>,
    /// The name of the argument or variable.
    pub object: Option<String>,
    /// The words for the object in a message.
    pub words: String,
}

/// Which launch this is. It is put into words only for a finding.
pub struct LaunchOrigin {
    number: u64,
    kernel: Arc<KernelState>,
    range: NdRange,
    args: Vec<u8>,
    bindings: Vec<arguments::Bound>,
    pub(super) stack: HostStack,
}

impl LaunchOrigin {
    /// Notes the launch that this thread is enqueuing.
    pub fn new(
        kernel: Arc<KernelState>,
        range: NdRange,
        args: &[u8],
        bindings: &[Binding],
    ) -> Arc<Self> {
        static LAUNCHES: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            number: LAUNCHES.fetch_add(1, Relaxed) + 1,
            kernel,
            range,
            args: args.to_vec(),
            bindings: bindings.iter().map(arguments::Bound::from).collect(),
            stack: HostStack::capture(),
        })
    }

    /// Reports a finding in this launch.
    pub(super) fn report(&self, finding: &Finding) -> Tally {
        report_from(finding, &self.stack, |finding| {
            finding.launch = Some(self.describe())
        })
    }

    /// Reports each argument that has 4 GiB or more from its pointer on. The caller has found that the
    /// real compiler would address it with 32 bits. A stored pointer has 64 bits in any case.
    pub fn report_large_arguments(&self, bindings: &[Binding]) {
        for (arg, binding) in self.kernel.info.args.iter().zip(bindings) {
            let (&Binding::Memory { size, .. }, ArgKind::Pointer(_)) = (binding, arg.kind) else {
                continue;
            };
            // A kernel that is given a large surface has 64-bit pointers.
            let offset = self.args[arg.offset as usize..].first_chunk();
            let size = size.saturating_sub(offset.map_or(0, |&bytes| u64::from_le_bytes(bytes)));
            if size >= LARGE_SURFACE {
                let message = format!(
                    "argument `{}` has {size} bytes, but its program was built without \
                     -cl-intel-greater-than-4GB-buffer-required, so the GPU may reach only 4 GiB",
                    arg.name
                );
                self.report(&Finding {
                    kernel: Some(self.kernel_name().into()),
                    object: Some(arg.name.clone()),
                    ..Finding::new(FindingKind::LargeBuffer, message)
                });
            }
        }
    }

    /// Reports each image that is also an earlier argument with another access qualifier. A GPU may
    /// read through a cache that its writes pass by.
    pub fn report_aliased_images(&self, bindings: &[Binding]) {
        let args = self.kernel.info.args.iter().zip(bindings);
        let images = args.filter_map(|(arg, binding)| match (arg.kind, binding) {
            (ArgKind::Image(kind, access), Binding::Memory { host, size, image }) => {
                let format = (image.channel_order, image.channel_type);
                Some((&arg.name, access, (kind, host, size, format)))
            }
            _ => None,
        });
        let images: Vec<_> = images.collect();
        for (index, (name, access, image)) in images.iter().enumerate() {
            let mut earlier = images[..index].iter();
            if let Some((other, ..)) = earlier.find(|it| it.1 != *access && it.2 == *image) {
                let message = format!(
                    "arguments `{other}` and `{name}` are the same image, but have different \
                     access qualifiers"
                );
                self.report(&Finding {
                    kernel: Some(self.kernel_name().into()),
                    object: Some(name.to_string()),
                    ..Finding::new(FindingKind::AliasedImage, message)
                });
            }
        }
    }

    pub(super) fn kernel_name(&self) -> &str {
        &self.kernel.info.name
    }

    pub(super) fn describe(&self) -> Launch {
        let sizes = |sizes: [u64; 3]| sizes[..self.range.dims as usize].to_vec();
        let args = self.kernel.info.args.iter().zip(&self.bindings);
        Launch {
            number: self.number,
            global_size: sizes(self.range.global),
            local_size: sizes(self.range.local),
            global_offset: sizes(self.range.offset),
            arguments: args
                .map(|(arg, bound)| arguments::describe(arg, &self.args, bound))
                .collect(),
        }
    }
}

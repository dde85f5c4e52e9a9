//! Builds a thread's table of surfaces, and gives each surface its device address.

use super::addresses::{BASE_ALIGN, LOW_END, LOW_SHARED_WINDOW};
use super::job::{Binding, Job};
use super::pointees::Pointees;
use softgen_abi::addresses::Windows;
use softgen_abi::frame::{FIRST_ARG_SURFACE, ImageLayout, PRIVATE_SURFACE, STOP_SURFACE, Surface};
use softgen_abi::kernel::Placement;
use std::sync::atomic::AtomicU32;

/// The alignment of a `long16`. It is also the least gap between two local surfaces.
const LOCAL_ALIGN: u64 = 128;

/// A surface in which every access is out of bounds.
pub const EMPTY: Surface = Surface {
    host: std::ptr::null_mut(),
    size: 0,
    base: 0,
    image: ImageLayout {
        width: 0,
        height: 0,
        depth: 0,
        array_size: 0,
        row_pitch: 0,
        slice_pitch: 0,
        channel_order: 0,
        channel_type: 0,
        levels: 0,
    },
};

/// Returns a number of bytes that is enough for the local memory that [`SurfaceTable::bind`] lays out.
pub fn local_memory_size(job: &Job) -> u64 {
    let args = job.bindings.iter().map(|binding| match *binding {
        Binding::Local { size } => size + 2 * LOCAL_ALIGN,
        _ => 0,
    });
    let variables = job
        .compiled()
        .variables
        .iter()
        .map(|variable| match variable.placement {
            Placement::Local { align } => variable.size + align + 2 * LOCAL_ALIGN,
            _ => 0,
        });
    args.chain(variables).sum()
}

/// One thread's surfaces. The fixed ones come first, then the arguments, the variables and the
/// pointees. The last two cover the variant's constants and the program's variables as a whole, for
/// those that the kernel finds only through stored pointers.
#[derive(Default)]
pub struct SurfaceTable {
    surfaces: Vec<Surface>,
    /// The indices of the surfaces that still need a 32-bit address.
    unaddressed: Vec<usize>,
}

impl SurfaceTable {
    pub fn surfaces(&self) -> &[Surface] {
        &self.surfaces
    }

    /// Fills the table for `job`. `args` is the thread's copy of the arguments, and `local` is the
    /// start of [`local_memory_size`] bytes. Both pointers are only recorded, and never followed.
    pub fn bind(
        &mut self,
        job: &Job,
        pointees: &Pointees,
        args: *mut u8,
        local: *mut u8,
        stop: Option<&AtomicU32>,
    ) {
        let kernel = &job.kernel;
        let code = job.code();
        let windows = Windows::new(kernel.pointer_bits);
        let mut next_host = local;
        let mut next_base = windows.local.start;
        let mut local_surface = |size: u64, align: u64| {
            let align = align.max(LOCAL_ALIGN);
            let host = next_host.map_addr(|address| address.next_multiple_of(align as usize));
            let base = next_base.next_multiple_of(align);
            next_host = host.wrapping_add(size as usize);
            next_base = base + size + LOCAL_ALIGN;
            Surface {
                host,
                size,
                base,
                ..EMPTY
            }
        };

        self.surfaces.clear();
        self.unaddressed.clear();
        self.surfaces.resize(FIRST_ARG_SURFACE as usize, EMPTY);
        self.surfaces[PRIVATE_SURFACE as usize].base = windows.private_base();
        if let Some(flag) = stop {
            self.surfaces[STOP_SURFACE as usize] = Surface {
                host: flag.as_ptr().cast(),
                size: 4,
                ..EMPTY
            };
        }
        for (binding, arg) in job.bindings.iter().zip(&kernel.info.args) {
            self.surfaces.push(match *binding {
                Binding::Value => Surface {
                    host: args.wrapping_add(arg.offset as usize),
                    size: arg.size.into(),
                    base: windows.private.start + u64::from(arg.offset),
                    ..EMPTY
                },
                Binding::Memory { host, size, image } => {
                    // On a device without SVM, the shared window is given out like any other addresses.
                    let keeps_address = kernel.pointer_bits == 64
                        || size == 0
                        || (job.shared.is_some() && in_low_window(host, size));
                    if !keeps_address {
                        self.unaddressed.push(self.surfaces.len());
                    }
                    Surface {
                        host,
                        size,
                        base: host as u64,
                        image,
                    }
                }
                Binding::Local { size } => local_surface(size, LOCAL_ALIGN),
            });
        }
        self.surfaces.extend(code.compiled.variables.iter().map(
            |variable| match variable.placement {
                Placement::Local { align } => local_surface(variable.size, align),
                Placement::Constants(offset) => code.constants.surface(offset, variable.size),
                Placement::Globals(offset) => kernel.globals.surface(offset, variable.size),
            },
        ));
        self.assign_low_addresses(code.constants.next_base(), job.shared.is_some());

        let numbers = job.pointee_surfaces();
        self.surfaces.resize(numbers.end as usize, EMPTY);
        let (others, own) = self.surfaces.split_at_mut(numbers.start as usize);
        pointees.bind(own, &others[FIRST_ARG_SURFACE as usize..]);
        self.surfaces
            .extend([code.constants.whole(), kernel.globals.whole()]);
    }

    /// Gives out 32-bit addresses from `first`. Surfaces that overlap on the host, such as a buffer
    /// and its sub-buffer, overlap alike on the device, and others have a gap between them.
    ///
    /// When the addresses run out they are used again. A kernel can notice that only through a
    /// pointer that has lost its surface, by being stored or cast to an integer.
    fn assign_low_addresses(&mut self, first: u64, avoid_shared: bool) {
        let surfaces = &mut self.surfaces;
        self.unaddressed
            .sort_unstable_by_key(|&index| surfaces[index].host);
        let mut next = first;
        // These describe the current run of overlapping surfaces: where it ends on the host, and
        // what is added to a host address in it to give the device address.
        let mut host_end = 0;
        let mut shift = 0u64;
        for &index in &self.unaddressed {
            let surface = &mut surfaces[index];
            let host = surface.host as u64;
            if host >= host_end {
                let after = |address: u64| address.next_multiple_of(BASE_ALIGN) + host % BASE_ALIGN;
                let mut base = after(next);
                if avoid_shared
                    && base < LOW_SHARED_WINDOW.end
                    && base + surface.size > LOW_SHARED_WINDOW.start
                {
                    base = after(LOW_SHARED_WINDOW.end);
                }
                if base + surface.size >= LOW_END {
                    base = after(first);
                }
                shift = base.wrapping_sub(host);
            }
            surface.base = host.wrapping_add(shift) % LOW_END;
            host_end = host_end.max(host + surface.size);
            next = host_end.wrapping_add(shift) + BASE_ALIGN;
        }
    }
}

fn in_low_window(host: *mut u8, size: u64) -> bool {
    LOW_SHARED_WINDOW.start <= host as u64 && host as u64 + size <= LOW_SHARED_WINDOW.end
}

#[cfg(test)]
mod tests {
    use super::super::addresses::LOW_GLOBAL_START;
    use super::*;

    const HOST: u64 = 0x7f00_0000_0000;
    const GIB: u64 = 1 << 30;

    fn bases(buffers: &[(u64, u64)], avoid_shared: bool) -> Vec<u64> {
        let surface = |&(offset, size)| Surface {
            host: (HOST + offset) as *mut u8,
            size,
            ..EMPTY
        };
        let mut table = SurfaceTable {
            surfaces: buffers.iter().map(surface).collect(),
            unaddressed: (0..buffers.len()).collect(),
        };
        table.assign_low_addresses(LOW_GLOBAL_START, avoid_shared);
        table.surfaces.iter().map(|surface| surface.base).collect()
    }

    #[test]
    fn overlap_and_alignment_carry_over_to_32_bits() {
        let [sub, parent, again, neighbour] =
            bases(&[(256, 64), (0, 1028), (0, 1028), (1028, 4)], false)[..]
        else {
            unreachable!()
        };
        assert_eq!((sub, again), (parent + 256, parent));
        assert!(neighbour > parent + 1028 + BASE_ALIGN);
        assert_eq!(neighbour % BASE_ALIGN, 1028);
    }

    #[test]
    fn addresses_skip_shared_memory_and_stay_below_4_gib() {
        assert_eq!(bases(&[(0, GIB - 4096)], true), [LOW_SHARED_WINDOW.end]);
        assert_eq!(bases(&[(0, GIB)], false), [LOW_GLOBAL_START]);
        for base in bases(&[(0, 2 * GIB), (4 * GIB, 2 * GIB)], false) {
            assert!(base >= LOW_GLOBAL_START && base + 2 * GIB < LOW_END);
        }
    }
}

//! The numbers of a kernel's surfaces, and what is known about each.

use super::ir::Ty;
use softgen_abi::check::shadow::ShadowUse;
use softgen_abi::frame::{FIRST_ARG_SURFACE, FLAT_CACHES, FLAT_SURFACE};
use softgen_abi::kernel::{Placement, Variable};
use softgen_abi::program::{ArgInfo, ArgKind, KernelInfo, Space};
use softgen_abi::service::AddressSpace;
use std::cell::{Cell, RefCell};

/// A kernel has one surface for each argument, then one for each of its variables, and then one
/// for each pointee. In a checked variant, the shadows of all these follow.
pub struct Surfaces<'k> {
    /// The type of an offset.
    pub pointer: Ty,
    pub kernel: &'k KernelInfo,
    pub variables: Vec<Variable>,
    /// The variant is for launches with large surfaces.
    pub has_large: bool,
    /// For each pointee, the offset of its pointer in the block of arguments. Import finds these.
    pointees: RefCell<Vec<u32>>,
    has_flat_pointers: Cell<bool>,
    /// The number of accesses that emission has given a cache.
    flat_accesses: Cell<usize>,
    shadows: RefCell<ShadowUse>,
}

impl<'k> Surfaces<'k> {
    pub fn new(pointer_bits: u32, kernel: &'k KernelInfo, variables: Vec<Variable>) -> Self {
        Self {
            pointer: Ty::int(pointer_bits),
            kernel,
            variables,
            has_large: false,
            pointees: RefCell::default(),
            has_flat_pointers: Cell::new(false),
            flat_accesses: Cell::new(0),
            shadows: RefCell::default(),
        }
    }

    pub fn of_arg(&self, index: usize) -> u32 {
        FIRST_ARG_SURFACE + index as u32
    }

    pub fn of_variable(&self, index: usize) -> u32 {
        self.of_arg(self.kernel.args.len() + index)
    }

    /// Returns the surface for the pointer at `offset` in the block of arguments, which may be new.
    pub fn of_pointee(&self, offset: u32) -> u32 {
        let mut pointees = self.pointees.borrow_mut();
        let known = pointees.iter().position(|&other| other == offset);
        let index = known.unwrap_or_else(|| {
            pointees.push(offset);
            pointees.len() - 1
        });
        self.of_variable(self.variables.len() + index)
    }

    pub fn pointees(&self) -> Vec<u32> {
        self.pointees.borrow().clone()
    }

    pub fn is_pointee(&self, surface: u32) -> bool {
        (self.of_variable(self.variables.len())..self.first_shadow()).contains(&surface)
    }

    /// Returns the number of the first shadow. Import needs it before it has found all pointees, so
    /// it leaves room for one at each byte of the arguments.
    pub fn first_shadow(&self) -> u32 {
        self.of_variable(self.variables.len()) + self.kernel.args_size
    }

    /// Returns the surface whose shadow `surface` is, and any other surface itself.
    fn original(&self, surface: u32) -> u32 {
        surface.checked_sub(self.first_shadow()).unwrap_or(surface)
    }

    /// Whether a surface can hold bytes that nothing has written.
    pub fn may_have_shadow(&self, surface: u32) -> bool {
        let is_memory = |arg: &ArgInfo| arg.kind != ArgKind::Value;
        surface == FLAT_SURFACE
            || self.is_local(surface)
            || self.is_pointee(surface)
            || self.arg(surface).is_some_and(is_memory)
    }

    /// Notes that the kernel may copy undefined bytes into `surface`, if that is known.
    pub fn note_copy_into(&self, surface: Option<u32>) {
        let mut shadows = self.shadows.borrow_mut();
        match surface.filter(|&surface| surface != FLAT_SURFACE) {
            Some(surface) if shadows.copies_into.contains(&surface) => {}
            Some(surface) => shadows.copies_into.push(surface),
            None => shadows.copies_anywhere = true,
        }
    }

    pub fn shadow_use(&self) -> ShadowUse {
        ShadowUse {
            first: self.first_shadow(),
            ..self.shadows.borrow().clone()
        }
    }

    pub fn note_flat_pointer(&self) {
        self.has_flat_pointers.set(true);
    }

    /// Whether any function makes a flat pointer that could lead to memory.
    pub fn has_flat_pointers(&self) -> bool {
        self.has_flat_pointers.get()
    }

    /// Returns the position in `Frame::found` for one more access whose pointer may be flat. Accesses
    /// that have to share a cache lie far apart in the code, and only slow each other down.
    pub fn next_flat_cache(&self) -> u8 {
        (self.flat_accesses.replace(self.flat_accesses.get() + 1) % FLAT_CACHES) as u8
    }

    /// The number of caches in `Frame::found` that the emitted code uses.
    pub fn flat_caches(&self) -> u32 {
        self.flat_accesses.get().min(FLAT_CACHES) as u32
    }

    /// If the `size` bytes at `offset` in `surface` are part of an argument that is passed by value,
    /// returns their offset in the block of arguments.
    pub fn in_arguments(&self, surface: u32, offset: u64, size: u64) -> Option<u32> {
        let arg = self.arg(surface).filter(|arg| arg.kind == ArgKind::Value)?;
        (offset.checked_add(size)? <= arg.size.into()).then(|| arg.offset + offset as u32)
    }

    /// The address space of a surface, if the kernel's signature or its variables tell.
    pub fn address_space(&self, surface: u32) -> Option<AddressSpace> {
        match self.arg(surface).map(|arg| arg.kind) {
            _ if self.is_local(surface) => Some(AddressSpace::Local),
            Some(ArgKind::Value) => Some(AddressSpace::Private),
            _ => (surface >= FIRST_ARG_SURFACE).then_some(AddressSpace::Global),
        }
    }

    fn arg(&self, surface: u32) -> Option<&ArgInfo> {
        self.kernel
            .args
            .get(surface.checked_sub(self.of_arg(0))? as usize)
    }

    fn variable(&self, surface: u32) -> Option<&Variable> {
        self.variables
            .get(surface.checked_sub(self.of_variable(0))? as usize)
    }

    /// The size of a variable or of a by-value argument. Other sizes are known only at launch.
    pub fn constant_size(&self, surface: u32) -> Option<u64> {
        let surface = self.original(surface);
        let by_value = self.arg(surface).filter(|arg| arg.kind == ArgKind::Value);
        by_value
            .map(|arg| arg.size.into())
            .or(self.variable(surface).map(|variable| variable.size))
    }

    /// Whether a surface may have 4 GiB or more. `None` stands for one that is chosen at run time.
    pub fn may_be_large(&self, surface: Option<u32>) -> bool {
        let is_small = |number| self.is_local(number) || self.constant_size(number).is_some();
        self.has_large && !surface.is_some_and(is_small)
    }

    /// Whether the surface is a pointee, or belongs to an argument that points to global memory.
    pub fn is_buffer(&self, surface: u32) -> bool {
        let surface = self.original(surface);
        let is_global = |arg: &ArgInfo| arg.kind == ArgKind::Pointer(Space::Global);
        self.is_pointee(surface) || self.arg(surface).is_some_and(is_global)
    }

    /// Whether the surface is in local memory, which only the thread that runs the work-group can reach.
    pub fn is_local(&self, surface: u32) -> bool {
        let surface = self.original(surface);
        self.arg(surface)
            .is_some_and(|arg| arg.kind == ArgKind::Pointer(Space::Local))
            || self
                .variable(surface)
                .is_some_and(|variable| matches!(variable.placement, Placement::Local { .. }))
    }
}

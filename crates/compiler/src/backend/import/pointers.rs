//! Translates what turns an address into a pointer, and what asks for a pointer's address space.
//!
//! An address that comes straight from the arguments is the same throughout the launch. It gets a
//! surface of its own, a *pointee*, which the driver looks up once. Any other gives a flat pointer.
//!
//! A pointee promises nothing about the program: if an access leaves it, the driver treats the
//! pointer as flat. It may overlap any other surface. It is assumed not to be private memory, because
//! the host cannot know a private address.

use super::*;
use softgen_abi::addresses::Windows;
use softgen_abi::frame::FLAT_SURFACE;
use softgen_abi::service::AddressSpace;

/// No memory has an address below this. Such constants are null pointers, samplers and the like.
const LOWEST_ADDRESS: u64 = 4096;

impl<'m> Importer<'_, 'm> {
    /// The parts of a pointer that is made from a device address.
    pub fn pointer_at(&mut self, address: Value) -> [Value; 2] {
        let ty = self.pointer;
        let address = self.b().resize(address, ty, false);
        match self.f[address].op {
            Op::Arg(offset) => {
                let surface = self
                    .f
                    .constant(I32, self.surfaces.of_pointee(offset).into());
                let mut b = self.b();
                let base = b.op(Op::Surface(Field::Base), ty, &[surface]);
                return [surface, b.bin(Bin::Sub, address, base)];
            }
            Op::Const(..LOWEST_ADDRESS) => {}
            _ => self.surfaces.note_flat_pointer(),
        }
        self.handle(address)
    }

    /// The parts of a pointer or a handle of the type `ty` that has been loaded from memory.
    ///
    /// An image has its size and format in its surface, so it cannot be a flat pointer. It is one of
    /// the kernel's arguments, and its address tells which.
    pub fn loaded_pointer(&mut self, ty: llvm::Type<'m>, address: Value) -> [Value; 2] {
        if ty.target_name() != Some("spirv.Image") {
            return self.pointer_at(address);
        }
        let (surfaces, pointer) = (self.surfaces, self.pointer);
        let zero = self.f.constant(pointer, 0);
        let [mut surface, offset] = self.handle(zero);
        for (index, arg) in surfaces.kernel.args.iter().enumerate() {
            if matches!(arg.kind, ArgKind::Image(..)) {
                let own = self.f.constant(I32, surfaces.of_arg(index).into());
                let mut b = self.b();
                let base = b.op(Op::Surface(Field::Base), pointer, &[own]);
                let is_this = b.compare(IntCmp::Eq, address, base);
                surface = b.select(is_this, own, surface);
            }
        }
        [surface, offset]
    }

    /// The parts of a value that has the type of a pointer but leads nowhere, such as a sampler.
    pub fn handle(&mut self, bits: Value) -> [Value; 2] {
        [self.f.constant(I32, FLAT_SURFACE.into()), bits]
    }

    /// Says whether an access through `pointer` can reach private memory, judging by its type.
    pub fn privacy(&self, pointer: llvm::Value<'m>) -> Privacy {
        match pointer.ty().address_space() {
            // An argument that is passed by value is in this address space, but has its own surface.
            Some(space::PRIVATE) if !self.has_struct_arguments => Privacy::Always,
            Some(space::PRIVATE | space::GENERIC) => Privacy::Maybe,
            _ => Privacy::Never,
        }
    }

    /// Returns `pointer` if it points into the address space `wanted`, and otherwise a null pointer.
    pub fn pointer_into(
        &mut self,
        pointer: llvm::Value<'m>,
        wanted: AddressSpace,
    ) -> Result<Vec<Value>> {
        let parts = self.parts(pointer)?;
        let (surface, offset) = (parts[0], parts[1]);
        let known = match self.f[surface].op {
            Op::Variable(_) => Some(AddressSpace::Private),
            Op::Const(number) => self.surfaces.address_space(number as u32),
            _ => None,
        };
        match known {
            Some(space) if space == wanted => return Ok(parts),
            Some(_) => return Ok(self.start_of(FLAT_SURFACE)),
            None => {}
        }

        // A surface lies wholly in one space, so its base can stand for the pointer. That keeps the
        // answer uniform if only the offset varies.
        let ty = self.pointer;
        let mut b = self.b();
        let base = b.op(Op::Surface(Field::Base), ty, &[surface]);
        let is_flat = b.compare_const(IntCmp::Eq, surface, FLAT_SURFACE.into());
        let address = b.select(is_flat, offset, base);
        let Windows { local, private } = Windows::new(ty.bits());
        let [is_local, is_private] = [local, private].map(|window| {
            let distance = b.bin_const(Bin::Sub, address, window.start);
            b.compare_const(IntCmp::Ult, distance, window.end - window.start)
        });
        let matches = match wanted {
            AddressSpace::Local => is_local,
            AddressSpace::Private => is_private,
            AddressSpace::Global => {
                let is_other = b.bin(Bin::Or, is_local, is_private);
                b.not(is_other)
            }
        };
        // The null pointer keeps the surface, with the offset that makes its address 0.
        let zero = b.f.constant(ty, 0);
        let null = b.bin(Bin::Sub, zero, base);
        Ok(vec![surface, b.select(matches, offset, null)])
    }
}

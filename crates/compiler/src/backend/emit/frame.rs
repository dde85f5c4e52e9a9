//! Reads the launch: the frame, the arguments and the table of surfaces.

use super::site::Site;
use super::syntax::POINTER;
use super::*;
use softgen_abi::frame::{self, Frame, Staging, Surface};
use std::mem::offset_of;

pub const FRAME: Reg = Reg::parameter(POINTER, "frame");

/// What the preamble has already read or computed.
#[derive(Default)]
pub struct LaunchCache {
    fields: FxHashMap<(Reg, usize, Type), Reg>,
    limits: FxHashMap<(u32, u32), Reg>,
    spill: Option<Reg>,
    transfers: bool,
}

/// The allocation that an access through a bare address is expected to hit again.
#[derive(Clone, Copy)]
pub struct Found {
    variables: [Reg; 3],
    host: Reg,
    size: Reg,
    pub base: Reg,
}

impl Emitter<'_> {
    /// Reads, once for the call, a field of something that the preamble has a pointer to.
    pub fn field(&mut self, of: Reg, offset: usize, ty: impl Into<Type>) -> Reg {
        let ty = ty.into();
        let read = |w: &mut Writer| {
            let place = w.offset_by(of, offset as u64);
            w.load(ty, place)
        };
        *self
            .launch
            .fields
            .entry((of, offset, ty))
            .or_insert_with(|| self.w.in_preamble(read))
    }

    /// One of the ids that hold for the whole launch, or the lane number.
    pub fn launch_id(&mut self, id: Id, dim: u8, ty: Ty) -> Reg {
        let array = match id {
            Id::WorkDim => offset_of!(Frame, work_dim),
            Id::GlobalSize => offset_of!(Frame, global_size),
            Id::GlobalOffset => offset_of!(Frame, global_offset),
            Id::EnqueuedLocalSize => offset_of!(Frame, local_size),
            Id::GroupCount => offset_of!(Frame, group_count),
            _ => return int(ty, 0),
        };
        self.field(FRAME, array + 8 * usize::from(dim), ty)
    }

    pub fn argument(&mut self, offset: u32, ty: Ty) -> Reg {
        let args = self.field(FRAME, offset_of!(Frame, args), POINTER);
        self.field(args, offset as usize, ty)
    }

    /// The number of a surface, if it is a constant.
    pub fn known_surface(&self, surface: Value) -> Option<u32> {
        self.f
            .is_literal(surface)
            .then(|| self.f.as_const(surface).unwrap_or(0) as u32)
    }

    fn surface_entry(&mut self, surface: Value, offset: usize, ty: Type) -> Reg {
        let table = self.field(FRAME, offset_of!(Frame, surfaces), POINTER);
        if let Some(known) = self.known_surface(surface) {
            return self.field(table, known as usize * size_of::<Surface>() + offset, ty);
        }
        let index = if self.is_uniform(surface) {
            self.kept(surface)
        } else {
            self.vector(surface)
        };
        let start = self.w.bin_const("mul", index, size_of::<Surface>() as u64);
        let field = self.w.bin_const("add", start, offset as u64);
        if field.ty.lanes.is_some() {
            return self.gather(ty.scalar(), table, field, None);
        }
        let place = self.w.offset(table, field);
        self.w.load(ty, place)
    }

    pub fn surface_field(&mut self, surface: Value, field: Field, ty: Ty) -> Reg {
        let offset = match field {
            Field::Base => offset_of!(Surface, base),
            Field::Size => offset_of!(Surface, size),
            Field::Image(word) => offset_of!(Surface, image) + 4 * usize::from(word),
        };
        self.surface_entry(surface, offset, ty.into())
    }

    pub fn host(&mut self, site: &Site) -> Reg {
        match site.found {
            Some(found) => found.host,
            None => self.surface_entry(site.surface, offset_of!(Surface, host), POINTER),
        }
    }

    /// What the driver found the last time that one access gave it an address to look up.
    pub fn recall(&mut self) -> Found {
        let types = [POINTER, I64.into(), self.surfaces.pointer.into()];
        let variables = types.map(|ty| {
            let variable = self.w.variable(ty);
            self.w.in_preamble(|w| w.store(ty.constant(0), variable));
            variable
        });
        let [host, size, base] = [0, 1, 2].map(|field| self.w.load(types[field], variables[field]));
        Found {
            variables,
            host,
            size,
            base,
        }
    }

    pub fn remember(&mut self, found: Found) {
        for (field, like) in [found.host, found.size, found.base].into_iter().enumerate() {
            let place = self.staging(offset_of!(Staging, found) + 8 * field);
            let value = self.w.load(like.ty, place);
            self.w.store(value, found.variables[field]);
        }
    }

    /// `span` bytes lie inside a uniform surface if their offset is below this.
    pub fn limit(&mut self, site: &Site, span: u32) -> Reg {
        let known = self
            .known_surface(site.surface)
            .filter(|_| site.found.is_none());
        if let Some(size) = known.and_then(|known| self.surfaces.constant_size(known)) {
            return int(I64, (size + 1).saturating_sub(span.into()));
        }
        let size = match site.found {
            Some(found) => found.size,
            None => self.surface_entry(site.surface, offset_of!(Surface, size), I64.into()),
        };
        let compute =
            |w: &mut Writer| w.intrinsic("usub.sat", I64, &[size, int(I64, (span - 1).into())]);
        match known {
            Some(known) => *self
                .launch
                .limits
                .entry((known, span))
                .or_insert_with(|| self.w.in_preamble(compute)),
            None => compute(&mut self.w),
        }
    }

    /// A field of [`Staging`].
    pub fn staging(&mut self, offset: usize) -> Reg {
        let staging = self.field(FRAME, offset_of!(Frame, staging), POINTER);
        self.w.offset_by(staging, offset as u64)
    }

    /// Stack space for the operands of one instruction that is run a lane at a time.
    pub fn spill_area(&mut self) -> Reg {
        let bytes = size_of::<Staging>();
        let reserve =
            |w: &mut Writer| w.inst(POINTER, format_args!("alloca [{bytes} x i8], align 64"));
        *self
            .launch
            .spill
            .get_or_insert_with(|| self.w.in_preamble(reserve))
    }

    /// A part of that space which no operands reach.
    pub fn spilled_offsets(&mut self) -> Reg {
        let area = self.spill_area();
        self.w.offset_by(area, offset_of!(Staging, surfaces) as u64)
    }

    pub fn call_transfer(&mut self, access: frame::Transfer, surface: Reg, offset: Reg, mask: Reg) {
        self.launch.transfers = true;
        let (convention, attribute) = self.keeps_registers();
        let access = int(I64, access.to_bits());
        self.w.statement(format_args!("call {convention} void @transfer({FRAME}, {access}, {surface}, {offset}, {mask}) {attribute}"));
    }

    /// How to ask that a callee change no register, so that a rare call costs the code around it nothing.
    fn keeps_registers(&self) -> (&'static str, &'static str) {
        if self.is_x86() {
            ("", r#""no_caller_saved_registers""#)
        } else {
            ("preserve_allcc", "")
        }
    }

    pub fn transfer_function(&self) -> String {
        if !self.launch.transfers {
            return String::new();
        }
        let (convention, attribute) = self.keeps_registers();
        // LLVM would clear the upper halves of the registers that it has just restored.
        let mut features = String::new();
        if self.is_x86() {
            let present: String = self
                .target
                .features
                .iter()
                .map(|feature| format!("+{feature},"))
                .collect();
            features = format!(r#""target-features"="{present}-vzeroupper""#);
        }
        let operands = "ptr %frame, i64 %access, i32 %surface, i64 %offset, i64 %mask";
        format!(
            "define internal {convention} void @transfer({operands}) #0 noinline {attribute} {features} {{
  %field = getelementptr i8, ptr %frame, i64 {}
  %driver = load ptr, ptr %field
  {}
  call void %driver({operands})
  ret void
}}",
            offset_of!(Frame, transfer),
            // The driver is SSE code, which is slow while the upper halves of registers are in use.
            if self.target.has("avx") {
                "call void @llvm.x86.avx.vzeroupper()"
            } else {
                ""
            },
        )
    }
}

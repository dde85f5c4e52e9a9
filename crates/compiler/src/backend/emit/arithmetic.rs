//! Operations that work on each lane by itself.
//!
//! Idle lanes compute too, on any operands, so nothing here may trap or give LLVM's poison.

use super::syntax::Element;
use super::writer::list;
use super::*;

impl Emitter<'_> {
    pub fn arithmetic(&mut self, value: Value) -> Reg {
        let Inst {
            op,
            args,
            ty,
            flags,
        } = &self.f[value];
        let varies = self.shape(value) == Shape::Varying;
        let on_conditions =
            *ty == BOOL && matches!(op, Op::Bin(Bin::And | Bin::Or | Bin::Xor) | Op::Select);
        let mut operand = |position: usize, arg: Value| match op {
            Op::Select if position == 0 && self.is_uniform(arg) => self.kept(arg),
            Op::Select if position == 0 => self.vector(arg),
            _ if varies && !on_conditions => self.vector(arg),
            _ => self.kept_like(arg, value),
        };
        let regs: Vec<Reg> = args
            .iter()
            .enumerate()
            .map(|(position, &arg)| operand(position, arg))
            .collect();
        match *op {
            Op::Bin(op) if op.divides() && self.is_uniform(args[1]) => {
                let divisor = self.kept(args[1]);
                self.divide(op, regs[0], regs[1], Some(divisor))
            }
            Op::Bin(op) => self.binary(op, regs[0], regs[1], *flags),
            Op::IntCmp(predicate) => self.w.compare(predicate.name(), regs[0], regs[1]),
            Op::FloatCmp(predicate) => self.w.compare(predicate.name(), regs[0], regs[1]),
            Op::FloatClass(classes) => self.w.intrinsic(
                "is.fpclass",
                regs[0].ty.of(BOOL),
                &[regs[0], int(I32, classes.into())],
            ),
            Op::Select => self.w.select(regs[0], regs[1], regs[2]),
            Op::Cast(cast) => self.cast(cast, regs[0], *ty),
            Op::Math(op) => self.math(op, &regs),
            Op::Copy | Op::Vary => regs[0],
            op => unreachable!("`{op}` is removed before emission"),
        }
    }

    pub fn binary(&mut self, op: Bin, a: Reg, b: Reg, flags: Flags) -> Reg {
        use Bin::*;
        let (name, bits) = (op.name(), u64::from(a.ty.scalar().bits()));
        match op {
            UDiv | SDiv | URem | SRem => self.divide(op, a, b, None),
            Shl | LShr | AShr if b.as_constant().is_none_or(|by| by >= bits) => {
                let by = if bits.is_power_of_two() {
                    self.w.bin_const("and", b, bits - 1)
                } else {
                    self.w.bin_const("urem", b, bits)
                };
                self.w.bin(name, a, by)
            }
            FMin | FMax if flags.relaxed => self.w.inst(
                a.ty,
                format_args!("call nnan {} @llvm.{name}({})", a.ty, list([a, b])),
            ),
            SMin | SMax | UMin | UMax | FMin | FMax => self.w.intrinsic(name, a.ty, &[a, b]),
            FAdd | FSub | FMul if flags.contract => self.w.bin(&format!("{name} contract"), a, b),
            _ => self.w.bin(name, a, b),
        }
    }

    /// `shared` is the divisor as a scalar, if all lanes have the same.
    fn divide(&mut self, op: Bin, a: Reg, b: Reg, shared: Option<Reg>) -> Reg {
        let ty = a.ty.scalar();
        let signed = matches!(op, Bin::SDiv | Bin::SRem);
        if b.as_constant()
            .is_some_and(|bits| bits != 0 && !(signed && ty.signed(bits) == -1))
        {
            return self.w.bin(op.name(), a, b);
        }
        let quotient = if a.ty.lanes.is_some() && ty.bits() <= 32 {
            // Vectors have no integer division, but a float with bits to spare truncates to the same.
            let (float, letter) = (
                if ty.bits() <= 16 { Ty::F32 } else { Ty::F64 },
                if signed { 's' } else { 'u' },
            );
            let [a, b] = [a, shared.unwrap_or(b)]
                .map(|operand| self.w.cast(&format!("{letter}itofp"), operand, float));
            let quotient = if shared.is_some() {
                // The nudge lifts an exact quotient over the rounding errors, and no other to the next integer.
                let nudged = if float == Ty::F32 {
                    (1.0 + 0.5_f32.powi(20)).to_bits().into()
                } else {
                    (1.0 + 0.5_f64.powi(40)).to_bits()
                };
                let reciprocal = self.w.bin("fdiv", b.ty.constant(nudged), b);
                let reciprocals = self.w.splat(reciprocal, self.lanes);
                self.w.bin("fmul", a, reciprocals)
            } else {
                self.w.bin("fdiv", a, b)
            };
            self.cast(
                if signed { Cast::FpToSi } else { Cast::FpToUi },
                quotient,
                ty,
            )
        } else {
            let mut traps = self.w.compare_const("eq", b, 0);
            if signed {
                let by_minus_one = self.w.compare_const("eq", b, u64::MAX);
                let top = self
                    .w
                    .bin_const("shl", a.ty.constant(1), (ty.bits() - 1).into());
                let is_least = self.w.compare("eq", a, top);
                let overflows = self.w.bin("and", by_minus_one, is_least);
                traps = self.w.bin("or", traps, overflows);
            }
            let safe = self.w.select(traps, b.ty.constant(1), b);
            return self.w.bin(op.name(), a, safe);
        };
        if matches!(op, Bin::UDiv | Bin::SDiv) {
            return quotient;
        }
        let whole = self.w.bin("mul", quotient, b);
        self.w.bin("sub", a, whole)
    }

    fn cast(&mut self, cast: Cast, value: Reg, ty: Ty) -> Reg {
        let half = Type {
            element: Element::Half,
            ..value.ty
        };
        match cast {
            Cast::FromHalf => {
                let value = self.w.convert("bitcast", value, half);
                self.w.cast("fpext", value, ty)
            }
            Cast::ToHalf => {
                let value = self.w.convert("fptrunc", value, half);
                self.w.cast("bitcast", value, ty)
            }
            Cast::FpToSi | Cast::FpToUi => {
                let converted = self.w.cast(cast.name(), value, ty);
                self.w
                    .inst(converted.ty, format_args!("freeze {converted}"))
            }
            _ => self.w.cast(cast.name(), value, ty),
        }
    }

    fn math(&mut self, op: Math, args: &[Reg]) -> Reg {
        let x = args[0];
        match op {
            Math::Neg => self.w.inst(x.ty, format_args!("fneg {x}")),
            Math::Truncate => self.w.intrinsic("trunc", x.ty, args),
            Math::Abs | Math::Ctlz | Math::Cttz => {
                self.w.intrinsic(op.name(), x.ty, &[x, int(BOOL, 0)])
            }
            Math::Rsqrt => self.rsqrt(x),
            _ => self.w.intrinsic(op.name(), x.ty, args),
        }
    }

    /// AVX-512 estimates 14 bits, denormals included, which one Newton step brings within 2 ulp.
    fn rsqrt(&mut self, x: Reg) -> Reg {
        let number = |value: f32| x.ty.constant(value.to_bits().into());
        if !self.has_mask_registers() || x.ty.count() < 8 {
            let root = self.w.intrinsic("sqrt", x.ty, &[x]);
            return self.w.bin("fdiv", number(1.0), root);
        }
        let lanes = x.ty.count().min(self.target.vector_bits.max(256) / 32);
        let name = format!("x86.avx512.rsqrt14.ps.{}", lanes * 32);
        let pieces = self.w.split(x, lanes);
        let estimate = |piece: Reg| {
            self.w.intrinsic(
                &name,
                piece.ty,
                &[piece, piece.ty.constant(0), int(Ty::int(lanes), u64::MAX)],
            )
        };
        let pieces: Vec<Reg> = pieces.into_iter().map(estimate).collect();
        let y = self.w.concat(&pieces);

        let root = self.w.bin("fmul", x, y);
        let root = self.math(Math::Neg, &[root]);
        let error = self.w.intrinsic("fma", x.ty, &[root, y, number(1.0)]);
        // For 0 and infinity the error is a NaN, and any positive number keeps the exact estimate.
        let is_number = self.w.compare("olt", error, number(1.0));
        let error = self.w.select(is_number, error, number(1.0));
        let half = self.w.bin("fmul", y, number(0.5));
        self.w.intrinsic("fma", x.ty, &[half, error, y])
    }
}

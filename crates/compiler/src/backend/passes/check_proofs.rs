//! Makes the kernel test at run time what the compiler has proved about it, if
//! `SOFTGEN_CHECK_PROOFS` asks for that.
//!
//! Needs: for [`at_joins`], closed loops and the number of lanes; for [`run`], every proof made
//! and an entry block of its own.
//! Leaves: a `check` wherever a [`Claim`] is made, before anything relies on it.
//!
//! ```text
//! s = add i 4      =>   s = add i 4                     i and s are strided, and held as scalars
//!                       t = add (vary i) 4              t is computed in every lane
//!                       check stride (t == first(s) + lane)
//! ```
//!
//! The kernel's own instructions stay as they are, so the code under test is the code that relies on
//! the proofs. Each is repeated as a SIMD instruction on the full form of its operands. Those have
//! been tested in their turn, so the first test to fail is at the first false claim. The same
//! induction makes two tests needless: a pure function of uniform operands is uniform, and an
//! argument with its parameter's shape has been tested where it was defined.
//!
//! Before `linearise`, a shape is a claim about the active lanes, and the hard cases are the
//! parameters at which lanes join or leave a loop. Afterwards joins are selects, the shapes are
//! found afresh, and every claim is about all lanes.

use crate::backend::analysis::ranges::{Range, Ranges};
use crate::backend::analysis::shapes::Shapes;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use crate::{Error, Result};
use rustc_hash::FxHashSet;
use softgen_abi::addresses::Windows;
use softgen_abi::frame::PRIVATE_SURFACE;
use softgen_abi::settings;
use std::rc::Rc;

/// Tests the shape of each parameter, in the lanes that reach its block.
pub fn at_joins(unit: &mut Unit) -> Result<()> {
    let Some(checker) = Checker::new(unit)?.filter(|_| unit.lanes() > 1) else {
        return Ok(());
    };
    let cfg = unit.cfg();
    let f = unit.edit(Change::Instructions);
    for &block in &cfg.order {
        let own = std::mem::take(&mut f[block].insts);
        for param in f[block].params.clone() {
            let mut b = f.at(block);
            b.location = own.first().map_or(b.location, |&first| b.f.location(first));
            if let Some(stride) = checker.claimed_stride(param, Claim::Join) {
                let start = without_stride(&mut b, param, stride);
                let first = b.masked(Op::First, b.ty(start), &[start]);
                let holds = b.compare(IntCmp::Eq, start, first);
                check(&mut b, Claim::Join, holds);
            }
        }
        f[block].insts.extend(own);
    }
    Ok(())
}

/// Tests all that emission takes on trust.
pub fn run(unit: &mut Unit) -> Result<()> {
    let Some(checker) = Checker::new(unit)? else {
        return Ok(());
    };
    let (cfg, ranges, lanes) = (unit.cfg(), unit.ranges(), unit.lanes());
    let f = unit.edit(Change::Instructions);
    let take = |&block: &Block| (block, std::mem::take(&mut f[block].insts));
    for (block, insts) in cfg.order.iter().map(take).collect::<Vec<_>>() {
        // No batch is running in the entry block, so its values are tested at the start of the next.
        let tested_in = cfg.order[cfg.position(block).max(1)];
        let mut masks = FxHashSet::default();
        for value in insts {
            let b = &mut f.in_place_of(tested_in, value);
            if let Some(mask) = b.f.mask(value).filter(|&mask| masks.insert(mask)) {
                checker.mask(b, mask);
            }
            checker.surface(b, value);
            checker.address(b, &ranges, value);
            b.f[block].insts.push(value);
            if lanes > 1 {
                checker.result(b, value);
            }
        }
        for edge in f[block].exit.edges().to_vec() {
            for (arg, param) in edge.args.into_iter().zip(f[edge.to].params.clone()) {
                if let Some(stride) = checker.shapes[param].stride() {
                    checker.operand(&mut f.at(block), arg, stride);
                }
            }
        }
    }
    Ok(())
}

struct Checker {
    shapes: Rc<Shapes>,
    /// The size of the function's own variables in the private surface.
    own_private_bytes: u32,
    is_called: bool,
    surface_count: u32,
    /// In a checked variant, the number of the first shadow surface.
    first_shadow: Option<u32>,
    /// The sort of claim that is made stronger than its proof, to show that the tests can fail.
    overstated: Option<Claim>,
}

impl Checker {
    /// Returns `None` unless proofs are to be checked.
    fn new(unit: &Unit) -> Result<Option<Self>> {
        if !unit.checks_proofs {
            return Ok(None);
        }
        let claim = |name: &String| {
            Claim::from_name(name)
                .ok_or_else(|| Error::new(format!("`{name}` is no sort of claim")))
        };
        let surfaces = unit.surfaces;
        Ok(Some(Self {
            shapes: unit.shapes(),
            own_private_bytes: unit.private.addressable,
            is_called: unit.caller.is_some(),
            surface_count: surfaces
                .of_variable(surfaces.variables.len() + surfaces.pointees().len()),
            first_shadow: unit.variant.checked.then(|| surfaces.first_shadow()),
            overstated: settings::OVERSTATE.get().as_ref().map(claim).transpose()?,
        }))
    }

    fn overstates(&self, claim: Claim) -> bool {
        self.overstated == Some(claim)
    }

    /// The stride of `value`. If `uniformity` is overstated, a varying value counts as uniform.
    fn claimed_stride(&self, value: Value, uniformity: Claim) -> Option<i64> {
        let stride = self.shapes[value].stride();
        stride.or(self.overstates(uniformity).then_some(0))
    }

    /// Tests the shape of an instruction that works on each lane by itself.
    fn result(&self, b: &mut Builder, value: Value) {
        let mut shadow = b.f[value].clone();
        let is_lane_wise = shadow.op.is_pure() && shadow.op != Op::Any;
        let differs = shadow.args.iter().any(|&arg| !self.shapes.is_uniform(arg));
        let claimed = self.claimed_stride(value, Claim::Uniform);
        let Some(stride) = claimed.filter(|_| is_lane_wise && differs) else {
            return;
        };
        let exempt = breaks_its_flag(b, &shadow);
        for arg in &mut shadow.args {
            *arg = vary(b, *arg);
        }
        let shadow = b.inst(shadow);
        let claim = if stride == 0 {
            Claim::Uniform
        } else {
            Claim::Stride
        };
        let stride = stride.wrapping_add((stride != 0 && self.overstates(claim)).into());
        let holds = counts_from(b, value, shadow, stride);
        let holds = b.bin(Bin::Or, holds, exempt);
        check(b, claim, holds);
    }

    /// Tests an operand of which emission takes only the first lane, expecting this stride.
    fn operand(&self, b: &mut Builder, value: Value, stride: i64) {
        if !b.f.is_undef(value) && self.shapes[value].stride() != Some(stride) {
            let holds = counts_from(b, value, value, stride);
            check(
                b,
                if stride == 0 {
                    Claim::Uniform
                } else {
                    Claim::Stride
                },
                holds,
            );
        }
    }

    fn mask(&self, b: &mut Builder, mut mask: Value) {
        if self.overstates(Claim::Mask) {
            let lane = b.op(Op::Id(Id::Lane, 0), I32, &[]);
            let is_later = b.compare_const(IntCmp::Ne, lane, 0);
            mask = b.bin(Bin::And, mask, is_later);
        }
        let holds = b.op(Op::Any, BOOL, &[mask]);
        check(b, Claim::Mask, holds);
    }

    /// Tests the surface that `value` looks up, if it does. Import makes only valid numbers, and no
    /// pass may mix them with other integers.
    fn surface(&self, b: &mut Builder, value: Value) {
        let surface = match (b.f[value].op, b.f.access(value)) {
            (Op::Surface(_), _) => b.f[value].args[0],
            (_, Some(operands)) => operands.surface,
            _ => return,
        };
        if !b.f.is_literal(surface) {
            let count = self.surface_count - u32::from(self.overstates(Claim::Surface));
            let mut holds = b.compare_const(IntCmp::Ult, surface, count.into());
            if let Some(first) = self.first_shadow {
                let original = b.bin_const(Bin::Sub, surface, first.into());
                let is_shadow = b.compare_const(IntCmp::Ult, original, count.into());
                holds = b.bin(Bin::Or, holds, is_shadow);
            }
            check(b, Claim::Surface, holds);
        }
    }

    /// Tests what is claimed about the address of `value`, if it accesses memory.
    fn address(&self, b: &mut Builder, ranges: &Ranges, value: Value) {
        if let Op::SlotLoad(_) | Op::SlotStore(_) = b.f[value].op {
            return self.range(b, ranges, b.f[value].args[1]);
        }
        let Some(operands) = b.f.access(value) else {
            return;
        };
        let AccessOperands {
            access,
            mask,
            surface,
            base,
            index,
            ..
        } = operands;
        let bytes = operands.bytes();
        self.operand(b, base, 0);
        self.range(b, ranges, index);

        let offset = |b: &mut Builder| {
            let index = vary(b, index);
            let index = b.resize(index, b.ty(base), access.signed_index);
            let scaled = b.bin_const(Bin::Mul, index, access.scale as u64);
            let start = b.bin_const(Bin::Add, base, access.displacement as u64);
            b.bin(Bin::Add, start, scaled)
        };
        if access.proven {
            let claim = if access.guarded {
                Claim::InsideLoop
            } else {
                Claim::Inside
            };
            let offset = offset(b);
            let offset = b.resize(offset, I64, false);
            let length = u64::from(bytes) + u64::from(self.overstates(claim));
            let length = b.f.constant(I64, length);
            let end = b.math(Math::UAddSat, &[offset, length]);
            let size = b.op(Op::Surface(Field::Size), I64, &[surface]);
            let holds = b.compare(IntCmp::Ule, end, size);
            check(b, claim, holds);
        }
        let is_shared = access.privacy == Privacy::Never || self.overstates(Claim::Shared);
        if is_shared
            && b.f
                .known_surface(value)
                .is_none_or(|id| id <= PRIVATE_SURFACE)
        {
            let offset = offset(b);
            self.shared(b, mask, surface, offset);
        }
    }

    /// Tests that no active lane's address is among the private variables that exist at this point.
    fn shared(&self, b: &mut Builder, mask: Value, surface: Value, offset: Value) {
        let ty = b.ty(offset);
        let mut size = b.f.constant(I32, self.own_private_bytes.into());
        if self.is_called {
            let callers = b.op(Op::Id(Id::PrivateStart, 0), I32, &[]);
            size = b.bin(Bin::Add, callers, size);
        } else if self.own_private_bytes == 0 {
            return;
        }
        let size = b.resize(size, ty, false);
        let base = b.op(Op::Surface(Field::Base), ty, &[surface]);
        let address = b.bin(Bin::Add, base, offset);
        let distance = b.bin_const(Bin::Sub, address, Windows::new(ty.bits()).private_base());
        let mut holds = b.compare(IntCmp::Uge, distance, size);
        if !b.f.is_literal(surface) {
            // The flat surface's shadow has the same addresses, but leads to no private variable.
            let last = b.f.constant(I32, PRIVATE_SURFACE.into());
            let is_other = b.compare(IntCmp::Ugt, surface, last);
            holds = b.bin(Bin::Or, holds, is_other);
        }
        b.op(Op::Check(Claim::Shared), Ty::Void, &[mask, holds]);
    }

    fn range(&self, b: &mut Builder, ranges: &Ranges, value: Value) {
        let range = ranges[value];
        if b.f.is_literal(value) || range == Range::all(b.ty(value)) {
            return;
        }
        let high = range.high - i128::from(self.overstates(Claim::Range));
        let lanes = vary(b, value);
        let above = b.compare_const(IntCmp::Sge, lanes, range.low as u64);
        let below = b.compare_const(IntCmp::Sle, lanes, high as u64);
        let holds = b.bin(Bin::And, above, below);
        check(b, Claim::Range, holds);
    }
}

fn check(b: &mut Builder, claim: Claim, holds: Value) {
    if b.f.as_const(holds) != Some(1) {
        b.masked(Op::Check(claim), Ty::Void, &[holds]);
    }
}

/// Returns `value` with a number for each lane, as emission spreads it.
fn vary(b: &mut Builder, value: Value) -> Value {
    b.op(Op::Vary, b.ty(value), &[value])
}

/// Returns the bits of `value - lane * stride`.
fn without_stride(b: &mut Builder, value: Value, stride: i64) -> Value {
    let ty = b.ty(value).as_int();
    let bits = b.cast(Cast::Bits, value, ty);
    if stride == 0 {
        return bits;
    }
    let lane = b.op(Op::Id(Id::Lane, 0), I32, &[]);
    let lane = b.resize(lane, ty, false);
    let lane = vary(b, lane);
    let ahead = b.bin_const(Bin::Mul, lane, stride as u64);
    b.bin(Bin::Sub, bits, ahead)
}

/// Whether each lane of `lanes` is `stride` times its number more than the first lane of `value`.
fn counts_from(b: &mut Builder, value: Value, lanes: Value, stride: i64) -> Value {
    let bits = without_stride(b, value, 0);
    let first = b.masked(Op::First, b.ty(bits), &[bits]);
    let start = without_stride(b, lanes, stride);
    b.compare(IntCmp::Eq, start, first)
}

/// Returns the lanes in which `inst` extends a sum that has wrapped in spite of its flag. No valid
/// result depends on those, so nothing is claimed about them.
fn breaks_its_flag(b: &mut Builder, inst: &Inst) -> Value {
    let never = b.f.boolean(false);
    let Op::Cast(cast @ (Cast::SExt | Cast::ZExt)) = inst.op else {
        return never;
    };
    let Inst {
        op, args, flags, ..
    } = b.f[inst.args[0]].clone();
    let (has_flag, saturating) = match cast {
        Cast::SExt => (flags.no_signed_wrap, Math::SAddSat),
        _ => (flags.no_unsigned_wrap, Math::UAddSat),
    };
    if op != Op::Bin(Bin::Add) || !has_flag {
        return never;
    }
    let saturated = b.math(saturating, &args);
    b.compare(IntCmp::Ne, saturated, inst.args[0])
}

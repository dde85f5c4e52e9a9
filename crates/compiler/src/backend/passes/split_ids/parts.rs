//! An integer as the sum of a uniform value and a constant for each lane, and the algebra of such sums.

use crate::backend::analysis::alignment::Alignment;
use crate::backend::ir::*;

/// Lane `l` holds `uniform + offsets[l]`. The sum wraps at the width of `uniform`.
#[derive(Clone)]
pub struct Parts {
    pub uniform: Value,
    pub offsets: Vec<i64>,
}

impl Parts {
    pub fn is_constant(&self, f: &Function) -> bool {
        f.as_const(self.uniform) == Some(0)
    }

    /// Whether the offsets grow by the same amount from each lane to the next.
    pub fn is_strided(&self) -> bool {
        let steps = self.offsets.windows(2);
        let mut steps = steps.map(|pair| pair[1].wrapping_sub(pair[0]));
        let first = steps.next();
        steps.all(|step| Some(step) == first)
    }

    /// Returns the mask of the low bits that hold the offsets, if those bits are zero in the uniform
    /// part and do not include the sign. The sum then has no carry, so it is also a bitwise `or`.
    pub fn own_bits(&self, f: &Function, alignment: &Alignment) -> Option<u64> {
        let used = self
            .offsets
            .iter()
            .fold(0, |used, &each| used | each as u64);
        let width = u64::BITS - used.leading_zeros();
        let room = alignment.zeros(f, self.uniform);
        (width <= room && width < f[self.uniform].ty.bits()).then(|| (1 << width) - 1)
    }

    /// Makes parts whose offsets are `change(lane, old offset)`.
    fn with(&self, f: &Function, uniform: Value, change: impl Fn(usize, i64) -> i64) -> Self {
        let offsets = self.offsets.iter().enumerate();
        let wrap = |(lane, &offset)| f[uniform].ty.signed(change(lane, offset) as u64);
        Self {
            uniform,
            offsets: offsets.map(wrap).collect(),
        }
    }

    /// Adds or subtracts `other`. A constant joins the uniform part if it would cause a carry.
    pub fn sum(&self, b: &mut Builder, alignment: &Alignment, op: Bin, other: &Self) -> Self {
        let sign = if op == Bin::Sub { -1 } else { 1 };
        let uniform = b.bin(op, self.uniform, other.uniform);
        let sum = self.with(b.f, uniform, |lane, offset| {
            offset.wrapping_add(other.offsets[lane].wrapping_mul(sign))
        });
        if sum.is_constant(b.f) || sum.own_bits(b.f, alignment).is_some() {
            return sum;
        }
        let least = sum.offsets.iter().copied().min().unwrap_or(0);
        let uniform = b.bin_const(Bin::Add, uniform, least as u64);
        sum.with(b.f, uniform, |_, offset| offset.wrapping_sub(least))
    }

    pub fn times(&self, b: &mut Builder, factor: u64) -> Self {
        let uniform = b.bin_const(Bin::Mul, self.uniform, factor);
        self.with(b.f, uniform, |_, offset| offset.wrapping_mul(factor as i64))
    }

    /// An extension needs [`Self::own_bits`], but a truncation does not.
    pub fn cast(&self, b: &mut Builder, cast: Cast, ty: Ty) -> Self {
        let uniform = b.cast(cast, self.uniform, ty);
        self.with(b.f, uniform, |_, offset| offset)
    }

    /// Applies a bitwise operation, a shift to the right or an unsigned division to each part by itself.
    /// `own` must come from [`Self::own_bits`].
    pub fn apply(&self, b: &mut Builder, op: Bin, by: u64, own: u64) -> Option<Self> {
        use Bin::*;
        let (op, by) = match op {
            UDiv if by.is_power_of_two() => (LShr, by.ilog2().into()),
            URem if by.is_power_of_two() => (And, by - 1),
            _ => (op, by),
        };
        let is_bitwise = matches!(op, And | Or | Xor);
        let applies = match op {
            LShr | AShr => by < b.ty(self.uniform).bits().into(),
            // No multiple of such a divisor lies between two lanes.
            UDiv | URem => by != 0 && by & own == 0,
            _ => is_bitwise,
        };
        if !applies {
            return None;
        }
        let mut uniform = b.bin_const(op, self.uniform, if is_bitwise { by & !own } else { by });
        if op == URem {
            // These bits are zero already, and this shows it to the analyses.
            uniform = b.bin_const(And, uniform, !own);
        }
        let low = (by & own) as i64;
        Some(self.with(b.f, uniform, |_, offset| match op {
            And => offset & low,
            Or => offset | low,
            Xor => offset ^ low,
            UDiv => 0,
            URem => offset,
            _ => offset >> by,
        }))
    }

    /// Appends the sum, in a form that the shape analysis and `split_addresses` see through. Returns
    /// `None` unless each bit of the lane number adds a fixed amount to the offset.
    pub fn join(&self, b: &mut Builder, alignment: &Alignment) -> Option<Value> {
        let ty = b.ty(self.uniform);
        let first = self.offsets[0];
        let bits = self.offsets.len().ilog2() as usize;
        let weight = |bit: usize| self.offsets[1 << bit].wrapping_sub(first);
        let predicted = |lane: usize| {
            let set = (0..bits).filter(|bit| lane >> bit & 1 == 1);
            set.map(weight).fold(first, i64::wrapping_add)
        };
        let mut lanes = self.offsets.iter().enumerate();
        if lanes.any(|(lane, &offset)| predicted(lane) != offset) {
            return None;
        }
        let never_wraps =
            self.own_bits(b.f, alignment).is_some() && (0..bits).all(|bit| weight(bit) >= 0);
        let flags = match never_wraps {
            true => Flags::NO_WRAP,
            false => Flags::default(),
        };

        // Neighbouring bits whose weights double are one field of the lane number.
        let mut offset = b.f.constant(ty, 0);
        let numbers: Vec<usize> = (0..bits).collect();
        let fields = numbers.chunk_by(|&low, &high| weight(low).wrapping_mul(2) == weight(high));
        for field in fields.filter(|field| weight(field[0]) != 0) {
            let lane = b.op(Op::Id(Id::Lane, 0), I32, &[]);
            let mut term = b.bin_const(Bin::LShr, lane, field[0] as u64);
            if field[0] + field.len() < bits {
                term = b.bin_const(Bin::And, term, (1 << field.len()) - 1);
            }
            let term = b.resize(term, ty, false);
            let factor = b.f.constant(ty, weight(field[0]) as u64);
            let term = b.bin_with(Bin::Mul, term, factor, flags);
            offset = b.bin_with(Bin::Add, offset, term, flags);
        }
        let first = b.f.constant(ty, first as u64);
        let start = b.bin_with(Bin::Add, self.uniform, first, flags);
        Some(b.bin_with(Bin::Add, start, offset, flags))
    }
}

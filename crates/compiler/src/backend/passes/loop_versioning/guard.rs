//! Writes the test that a loop's accesses are inside their surfaces in all its iterations.
//!
//! An offset that moves by a fixed step is inside throughout if it is in the first and the last
//! iteration. The same reasoning shows that no 32-bit part of it wraps before it is extended.
//!
//! A sparse row starts such a loop for every few elements, so `a[i]` for the counter `i` itself has a shorter test.

use crate::backend::ir::*;
use softgen_abi::frame::FIRST_ARG_SURFACE;

/// The most instructions that are followed from an offset towards the loop's counters.
const DEPTH: u32 = 8;
/// A counter stays within this distance of 0, so it neither wraps nor makes a product overflow.
const LARGEST_COUNT: u64 = 1 << 30;
const LARGEST_STEP: u64 = 1 << 16;
/// The test would cost about as much as the checks of a loop with fewer iterations.
const FEWEST_ITERATIONS: u64 = 6;

/// A value that is `start + n * step` in iteration `n`, wrapping at its width.
#[derive(Clone, Copy)]
struct Linear {
    start: Value,
    step: Value,
}

/// A counter that takes each value from `first` to just below `end`, if `first` is below `end`. Both are `i64`s.
#[derive(Clone, Copy)]
struct Walk {
    counter: Value,
    first: Value,
    end: Value,
}

/// Appends to a block before one loop.
pub struct Guard<'a, 'f> {
    b: Builder<'f>,
    of: Loop,
    /// The arguments with which the loop is entered.
    entering: &'a [Value],
    is_invariant: &'a dyn Fn(Value) -> bool,
    /// The number of the last iteration, as an `i64`.
    last: Value,
    walk: Option<Walk>,
    /// The length of the shortest array whose index is the counter of `walk`.
    shortest: Option<Value>,
    /// The tests that `last` is right.
    counter_tests: Vec<Value>,
    tests: Vec<Value>,
}

impl<'a, 'f> Guard<'a, 'f> {
    /// Returns `None` unless the loop counts upwards by a constant, to a bound that it does not change.
    pub fn new(
        b: Builder<'f>,
        of: Loop,
        entering: &'a [Value],
        is_invariant: &'a dyn Fn(Value) -> bool,
    ) -> Option<Self> {
        use IntCmp::*;
        let test = b.f[of.latch].exit.condition()?;
        let (Op::IntCmp(order), &[tested, bound]) = (b.f[test].op, &b.f[test].args[..]) else {
            return None;
        };
        let repeats_if_true = of.back_edge(b.f).index == 0;
        let last = b.f.constant(I64, 0);
        let mut guard = Self {
            b,
            of,
            entering,
            is_invariant,
            last,
            walk: None,
            shortest: None,
            counter_tests: Vec::new(),
            tests: Vec::new(),
        };
        // Only a counter, or its next value, needs no `last` to be followed.
        let counter = match guard.b.f[tested].op {
            Op::Bin(Bin::Add) if guard.b.f.is_literal(guard.b.f[tested].args[1]) => {
                guard.b.f[tested].args[0]
            }
            _ => tested,
        };
        let position = guard
            .b
            .f
            .param_index(of.header, counter)
            .filter(|_| is_invariant(bound))?;
        let Linear { start, step } = guard.linear(tested, 2)?;
        let b = &mut guard.b;
        let step =
            b.f.as_const(step)
                .filter(|step| (1..=LARGEST_STEP).contains(step))?;
        let beyond = match (order, repeats_if_true) {
            (Slt | Ult, true) | (Sge | Uge, false) => 0,
            (Ne, true) | (Eq, false) if step == 1 => 0,
            (Sle | Ule, true) | (Sgt | Ugt, false) => 1,
            _ => return None,
        };

        // The last iteration is the first in which the tested value has reached `end`.
        let is_signed = !matches!(order, Ult | Ule | Ugt | Uge);
        let [start, bound] = [start, bound].map(|each| b.resize(each, I64, is_signed));
        let end = b.bin_const(Bin::Add, bound, beyond);
        let least = if is_signed {
            LARGEST_COUNT.wrapping_neg()
        } else {
            0
        };
        guard.counter_tests.extend([
            b.compare_const(Sge, start, least),
            b.compare(Sle, start, end),
            b.compare_const(Sle, bound, LARGEST_COUNT),
        ]);
        if beyond > 0 {
            // Otherwise the greatest unsigned bound would pass for -1.
            guard.counter_tests.push(b.compare_const(Sge, bound, least));
        }
        if beyond == 0 && step == 1 && b.f[of.back_edge(b.f)].args[position] == tested {
            let first = b.resize(entering[position], I64, is_signed);
            guard.walk = Some(Walk {
                counter,
                first,
                end,
            });
        }
        let distance = b.bin(Bin::Sub, end, start);
        let rounded = b.bin_const(Bin::Add, distance, step - 1);
        guard.last = b.bin_const(Bin::UDiv, rounded, step);
        let is_short =
            b.f.as_const(guard.last)
                .is_some_and(|last| last < FEWEST_ITERATIONS);
        (!is_short).then_some(guard)
    }

    /// Adds the tests for `value`, and tells whether it is a load or store that they can cover.
    pub fn cover(&mut self, value: Value) -> bool {
        let known = self.tests.len();
        let is_covered = self.test_access(value).is_some();
        if !is_covered {
            self.tests.truncate(known);
        }
        is_covered
    }

    /// Returns the condition under which every covered access stays inside.
    pub fn finish(mut self) -> Value {
        let always = self.b.f.boolean(true);
        if let Some((Walk { first, end, .. }, shortest)) = self.walk.zip(self.shortest) {
            // These imply the tests that they replace, since `shortest` is at most `LARGEST_COUNT`.
            self.counter_tests = vec![
                self.b.compare(IntCmp::Ult, first, end),
                self.b.compare(IntCmp::Ule, end, shortest),
            ];
        }
        let tests = self.counter_tests.into_iter().chain(self.tests);
        tests.fold(always, |all, test| self.b.bin(Bin::And, test, all))
    }

    fn test_access(&mut self, value: Value) -> Option<()> {
        let f = &*self.b.f;
        let operands = f
            .access(value)
            .filter(|_| !matches!(f[value].op, Op::Atomic(..)))?;
        f.known_surface(value)
            .filter(|&number| number >= FIRST_ARG_SURFACE)?;
        let AccessOperands {
            access,
            surface,
            base,
            index,
            ..
        } = operands;
        let bytes = operands.bytes();
        let pointer = f[base].ty;

        let is_element =
            f.as_const(base) == Some(0) && access.displacement == 0 && access.scale >= bytes.into();
        if is_element && self.walk.is_some_and(|walk| walk.counter == index) {
            self.add_array(surface, access.scale as u64);
            return Some(());
        }
        let base = self.linear(base, DEPTH)?;
        let index = self.linear(index, DEPTH)?;
        let index = self.extend(index, pointer, access.signed_index);
        let [start, step] =
            [(base.start, index.start), (base.step, index.step)].map(|(base, index)| {
                let scaled = self.b.bin_const(Bin::Mul, index, access.scale as u64);
                self.b.bin(Bin::Add, base, scaled)
            });
        let start = self
            .b
            .bin_const(Bin::Add, start, access.displacement as u64);
        let offset = self.extend(Linear { start, step }, I64, false);
        let last = self.in_last_iteration(offset);

        let b = &mut self.b;
        let size = b.op(Op::Surface(Field::Size), I64, &[surface]);
        let tail = u64::from(bytes) - 1;
        let at_least_tail = b.bin_const(Bin::UMax, size, tail);
        let limit = b.bin_const(Bin::Sub, at_least_tail, tail);
        let highest = b.bin(Bin::UMax, offset.start, last);
        let short_step = b.resize(offset.step, I32, false);
        let short_step = b.resize(short_step, I64, true);
        self.tests.extend([
            b.compare(IntCmp::Ult, highest, limit),
            b.compare(IntCmp::Eq, short_step, offset.step),
        ]);
        Some(())
    }

    fn add_array(&mut self, surface: Value, element_bytes: u64) {
        let b = &mut self.b;
        let size = b.op(Op::Surface(Field::Size), I64, &[surface]);
        let length = b.bin_const(Bin::UDiv, size, element_bytes);
        self.shortest = Some(match self.shortest {
            Some(shortest) => b.bin(Bin::UMin, length, shortest),
            None => b.bin_const(Bin::UMin, length, LARGEST_COUNT),
        });
    }

    fn linear(&mut self, value: Value, depth: u32) -> Option<Linear> {
        let Inst { op, ty, args, .. } = self.b.f[value].clone();
        if !matches!(ty, Ty::Int(32 | 64)) {
            return None;
        }
        if (self.is_invariant)(value) {
            let step = self.b.f.constant(ty, 0);
            return Some(Linear { start: value, step });
        }
        if op == Op::Param {
            let f = &*self.b.f;
            let position = f.param_index(self.of.header, value)?;
            let next = &f[f[self.of.back_edge(f)].args[position]];
            let (Op::Bin(Bin::Add), &[from, step]) = (next.op, &next.args[..]) else {
                return None;
            };
            let start = self.entering[position];
            return (from == value && (self.is_invariant)(step)).then_some(Linear { start, step });
        }
        let depth = depth.checked_sub(1)?;
        let op = match op {
            Op::Cast(cast @ (Cast::SExt | Cast::ZExt | Cast::Trunc)) => {
                let from = self.linear(args[0], depth)?;
                return Some(self.extend(from, ty, cast == Cast::SExt));
            }
            Op::Bin(op @ (Bin::Add | Bin::Sub | Bin::Mul | Bin::Shl)) => op,
            _ => return None,
        };
        let (x, y) = (self.linear(args[0], depth)?, self.linear(args[1], depth)?);
        let is_fixed = |each: Linear| self.b.f.as_const(each.step) == Some(0);
        let [left, right] = match op {
            Bin::Add | Bin::Sub => [x.step, y.step],
            _ if is_fixed(y) => [x.step, y.start],
            Bin::Mul if is_fixed(x) => [x.start, y.step],
            _ => return None,
        };
        let (start, step) = (
            self.b.bin(op, x.start, y.start),
            self.b.bin(op, left, right),
        );
        Some(Linear { start, step })
    }

    /// Truncates or extends `from`. An extension adds the test that it does not wrap.
    fn extend(&mut self, from: Linear, ty: Ty, is_signed: bool) -> Linear {
        let narrow = self.b.ty(from.start);
        let wide = Linear {
            start: self.b.resize(from.start, ty, is_signed),
            step: self.b.resize(from.step, ty, true),
        };
        if narrow.bits() < ty.bits() {
            let end = self.in_last_iteration(wide);
            let wrapped = self.b.resize(end, narrow, false);
            let wrapped = self.b.resize(wrapped, ty, is_signed);
            self.tests.push(self.b.compare(IntCmp::Eq, wrapped, end));
        }
        wide
    }

    /// This is exact for a value of 64 bits whose step fits in 32.
    fn in_last_iteration(&mut self, value: Linear) -> Value {
        let distance = self.b.bin(Bin::Mul, self.last, value.step);
        self.b.bin(Bin::Add, value.start, distance)
    }
}

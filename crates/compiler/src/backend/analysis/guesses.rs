//! Guesses the stride that a varying index usually has.
//!
//! `clamp(x + 1, 0, width - 1)`, `i % width` and `i * increment` are contiguous in most batches, and
//! `i / width` is the same in all their lanes. Emission tests the guess at run time, which costs a
//! fraction of the gather or scatter that it avoids. A wrong guess therefore only costs time.

use super::shapes::{Shapes, stride_of};
use crate::backend::ir::*;
use rustc_hash::FxHashSet;

/// The guessed stride of each value, by its index.
pub struct Guesses(Vec<Option<i64>>);

impl Guesses {
    pub fn new(f: &Function, cfg: &Cfg, shapes: &Shapes, lanes: u32) -> Self {
        let mut guesses = Self(vec![None; f.value_count()]);
        let definitions = Definitions::new(f, cfg);
        for &block in &cfg.order {
            let params = f[block].params.iter().enumerate();
            for (index, &param) in params {
                let incoming = cfg
                    .incoming(f, block, index)
                    .filter_map(|arg| guesses.of(shapes, arg));
                guesses.0[param.index()] = incoming
                    .max_by_key(|stride| stride.unsigned_abs())
                    .filter(|&stride| {
                        stride != 0 && !is_chased(f, cfg, &definitions, block, param)
                    });
            }
            for &value in &f[block].insts {
                guesses.0[value.index()] = guesses.of_inst(f, shapes, &f[value], lanes.into());
            }
        }
        guesses
    }

    /// The stride of `value`, certain or guessed.
    pub fn of(&self, shapes: &Shapes, value: Value) -> Option<i64> {
        shapes[value].stride().or_else(|| self.0[value.index()])
    }

    fn of_inst(&self, f: &Function, shapes: &Shapes, inst: &Inst, lanes: u64) -> Option<i64> {
        use Bin::*;
        let guess = |value| self.of(shapes, value);
        let arg = |index: usize| guess(inst.args[index]);
        let either = |a: i64, b: i64| (a == b || a == 0 || b == 0).then_some(a | b);
        // Tells whether a whole batch usually fits in one period of this many values.
        let fits = |period: Option<u64>| {
            Some(arg(0)? == 0 || arg(0)? == 1 && period.is_none_or(|period| period >= 2 * lanes))
        };
        let constant = || f.as_const(inst.args[1]);
        stride_of(f, inst, guess).or_else(|| match inst.op {
            _ if inst.ty == BOOL => None,
            Op::Input(_, Passing::Guessed(stride)) => Some(stride.into()),
            Op::Cast(Cast::ZExt | Cast::SExt) | Op::Math(Math::Abs) => arg(0),
            Op::Bin(SMin | SMax | UMin | UMax | Mul) => either(arg(0)?, arg(1)?),
            Op::Select => either(arg(1)?, arg(2)?).filter(|&stride| stride != 0),
            Op::Bin(_) if arg(1)? != 0 => None,
            Op::Bin(URem | SRem) => fits(constant())?.then_some(arg(0)?),
            Op::Bin(UDiv | SDiv) => fits(constant())?.then_some(0),
            Op::Bin(LShr | AShr) => fits(constant().map(|by| 1 << by.min(63)))?.then_some(0),
            Op::Bin(And) => match constant() {
                Some(bits) if bits & 1 == 0 => {
                    fits(Some(1 << bits.trailing_zeros().min(63)))?.then_some(0)
                }
                bits => {
                    fits(bits.map(|bits| 1 << bits.trailing_ones().min(63)))?.then_some(arg(0)?)
                }
            },
            _ => None,
        })
    }
}

/// Whether `param` belongs to a loop that replaces it with what it has loaded, as in `i = next[i]`. Its
/// first value then says nothing about the later ones.
fn is_chased(
    f: &Function,
    cfg: &Cfg,
    definitions: &Definitions,
    block: Block,
    param: Value,
) -> bool {
    let Some(of) = cfg.loop_at(block) else {
        return false;
    };
    let mut stack = vec![param];
    let mut seen = FxHashSet::default();
    while let Some(value) = stack.pop() {
        let source = definitions.block(value);
        let Some(source) = source.filter(|&it| cfg.contains(of, it) && seen.insert(value)) else {
            continue;
        };
        match (f[value].op, f.param_index(source, value)) {
            (_, Some(index)) => stack.extend(cfg.incoming(f, source, index)),
            (Op::Select, _) => stack.extend(&f[value].args[1..]),
            (Op::Element(_) | Op::Atomic(..), _) => return true,
            _ => {}
        }
    }
    false
}

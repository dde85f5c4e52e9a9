//! Loads and stores adjacent bytes and shorts as 32-bit words.
//!
//! Needs: split addresses; closed loops.
//!
//! A `uchar4` in each lane is then one SIMD vector of words, which shifts cut up. Without this pass
//! it is four SIMD vectors that must be shuffled out of memory. Words that are only copied from a
//! load to a store are never cut up at all.
//!
//! Assumes: memory is little-endian, and a word needs no alignment. A word covers exactly the bytes
//! of its parts, and at the edge of a surface each part is tested by itself. The shapes merely say
//! where widening pays.
//!
//! Measured gain: about 1.4 times on the kernel that it changes in OpenVINO's quantised net.
//! It makes no difference to the one benchmark that it changes.

use crate::Result;
use crate::backend::analysis::shapes::Shapes;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashMap;

const WORD_BYTES: u32 = 4;

pub fn run(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let shapes = unit.shapes();
    let f = unit.edit(Change::Instructions);
    let mut pass = Widener::default();
    for &block in &cfg.order {
        f.rewrite(block, |b, value| match b.f[value].op {
            Op::Element(index) => pass.cut_element(b, value, index),
            Op::Load(_) | Op::Store(_) => {
                pass.widen(b, &shapes, value);
                None
            }
            _ => None,
        });
    }
    Ok(())
}

#[derive(Default)]
struct Widener {
    /// The type of the elements that each widened load had.
    narrow_types: FxHashMap<Value, Ty>,
    /// The word at each position of each widened load.
    words: FxHashMap<(Value, u8), Value>,
    /// The word that each narrow element was cut from, and its position in that word.
    origins: FxHashMap<Value, (Value, usize)>,
}

impl Widener {
    /// If `value` is an element of a widened load, cuts it out of its word.
    fn cut_element(&mut self, b: &mut Builder, value: Value, index: u8) -> Option<Value> {
        let load = b.f[value].args[0];
        let ty = *self.narrow_types.get(&load)?;
        let per_word = (WORD_BYTES / ty.bytes()) as u8;
        let (position, part) = (index / per_word, index % per_word);
        let word = *self
            .words
            .entry((load, position))
            .or_insert_with(|| b.op(Op::Element(position), I32, &[load]));
        self.origins.insert(value, (word, part.into()));
        let shifted = b.bin_const(Bin::LShr, word, u64::from(part) * u64::from(ty.bits()));
        Some(b.cast(Cast::Trunc, shifted, ty))
    }

    fn widen(&mut self, b: &mut Builder, shapes: &Shapes, value: Value) {
        let Some(operands) =
            b.f.access(value)
                .filter(|operands| is_worth_widening(shapes, operands))
        else {
            return;
        };
        let narrow = operands.element;
        let count = (operands.bytes() / WORD_BYTES) as u8;
        if let Op::Load(_) = b.f[value].op {
            self.narrow_types.insert(value, narrow);
            b.f[value].ty = I32;
            b.f.attributes_mut(value).count = count;
        } else {
            let elements = operands.data.to_vec();
            let per_word = (WORD_BYTES / narrow.bytes()) as usize;
            let words = elements
                .chunks(per_word)
                .map(|parts| self.join(b, parts))
                .collect();
            b.f.set_data(value, words);
        }
        b.f.attributes_mut(value).part_size = Some(narrow.bytes() as u8);
    }

    /// Packs `parts` into a word, or returns the word that they were all cut from.
    fn join(&self, b: &mut Builder, parts: &[Value]) -> Value {
        let is_origin = |&word: &Value| {
            let mut positions = parts.iter().enumerate();
            positions.all(|(position, part)| self.origins.get(part) == Some(&(word, position)))
        };
        let first_origin = self.origins.get(&parts[0]).map(|&(word, _)| word);
        first_origin
            .filter(is_origin)
            .unwrap_or_else(|| b.regroup(parts, I32, 1)[0])
    }
}

fn is_worth_widening(shapes: &Shapes, operands: &AccessOperands) -> bool {
    // Lanes that overlap, as in a sliding window, are better served by plain SIMD vectors of bytes.
    let has_words_apart = shapes[operands.index].stride().is_none_or(|step| {
        step != 0 && step.wrapping_mul(operands.access.scale) % i64::from(WORD_BYTES) == 0
    });
    operands.element.bytes() < WORD_BYTES
        && operands.bytes().is_multiple_of(WORD_BYTES)
        && has_words_apart
}

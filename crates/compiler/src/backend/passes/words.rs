//! Moves runs of bytes and shorts as 32-bit words.
//!
//! Needs: merged neighbours; shapes.
//!
//! A `uchar4` in each lane is then one vector of words, to be cut up with shifts, and not four
//! vectors to be shuffled out of memory. A run that is only copied is never cut up at all.

use crate::backend::analysis::shapes::Shapes;
use crate::backend::ir::*;
use rustc_hash::FxHashMap;

pub fn move_as_words(f: &mut Function, cfg: &Cfg, shapes: &Shapes) {
    // For each narrow element that was loaded: its word, and which part of it.
    let mut sources: FxHashMap<Value, (Value, usize)> = FxHashMap::default();
    let mut narrowed: FxHashMap<Value, Ty> = FxHashMap::default();
    let mut words: FxHashMap<(Value, usize), Value> = FxHashMap::default();
    for &block in &cfg.order {
        f.rewrite(block, |b, value| {
            let inst = b.f[value].clone();
            if let Op::Element(index) = inst.op {
                let (load, ty) = (inst.args[0], *narrowed.get(&inst.args[0])?);
                let each = (4 / ty.bytes()) as usize;
                let (at, part) = (usize::from(index) / each, usize::from(index) % each);
                let word = *words
                    .entry((load, at))
                    .or_insert_with(|| b.op(Op::Element(at as u8), I32, &[load]));
                sources.insert(value, (word, part));
                let shifted = b.bin_const(Bin::LShr, word, part as u64 * u64::from(ty.bits()));
                return Some(b.cast(Cast::Trunc, shifted, ty));
            }

            let (Op::Load(access) | Op::Store(access)) = inst.op else {
                return None;
            };
            let ty = b.f.element_type(value);
            let bytes = ty.bytes() * u32::from(access.count);
            // Lanes that overlap, as in a sliding window, are better served by plain vectors of bytes.
            let keeps_words_apart = shapes[inst.args[operand::INDEX]]
                .stride()
                .is_none_or(|step| step != 0 && step.wrapping_mul(access.scale) % 4 == 0);
            if ty.bytes() >= 4 || !bytes.is_multiple_of(4) || !keeps_words_apart {
                return None;
            }
            let access = Access {
                count: (bytes / 4) as u8,
                part_size: Some(ty.bytes() as u8),
                ..access
            };
            if let Op::Load(_) = inst.op {
                narrowed.insert(value, ty);
                (b.f[value].op, b.f[value].ty) = (Op::Load(access), I32);
                return None;
            }
            let join = |parts: &[Value]| {
                let whole = sources.get(&parts[0]).map(|&(word, _)| word);
                let is_whole = |&word: &Value| {
                    parts
                        .iter()
                        .enumerate()
                        .all(|(at, part)| sources.get(part) == Some(&(word, at)))
                };
                whole
                    .filter(is_whole)
                    .unwrap_or_else(|| b.regroup(parts, I32, 1)[0])
            };
            let data: Vec<Value> = inst.args[operand::DATA..]
                .chunks((4 / ty.bytes()) as usize)
                .map(join)
                .collect();
            b.f[value].op = Op::Store(access);
            b.f[value].args.splice(operand::DATA.., data);
            None
        });
    }
}

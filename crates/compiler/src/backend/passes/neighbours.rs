//! Merges loads, or stores, of neighbouring elements into one access.
//!
//! Needs: split addresses, simplified.
//!
//! The fields of a struct, `p[3 * i + k]` and an unrolled loop then cost one bounds check, and are
//! moved as whole vectors and transposed. Loads move up to the first of them and stores down to the
//! last, never past an access that might overlap.

use crate::backend::ir::*;
use rustc_hash::FxHashMap;

const MOST_ELEMENTS: i64 = 16;

/// Accesses with equal keys differ only in their displacement.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    operands: Vec<Value>,
    element: Ty,
    scale: i64,
    signed_index: bool,
    /// Counts what has happened in the block that they may not cross.
    epoch: usize,
}

pub fn merge_neighbours(f: &mut Function) {
    for block in Cfg::new(f).order {
        let mut groups: FxHashMap<Key, Vec<Value>> = FxHashMap::default();
        let mut epoch = 0;
        let mut last_store = None;
        for &value in &f[block].insts {
            let inst = &f[value];
            let (Op::Load(access) | Op::Store(access)) = inst.op else {
                epoch += usize::from(inst.op.has_effect() && !matches!(inst.op, Op::SlotStore(_)));
                continue;
            };
            let operands = inst.args[..operand::DATA].to_vec();
            let (scale, signed_index) = (access.scale, access.signed_index);
            let element = f.element_type(value);
            // A run of stores goes on only while each starts where the one before it ended.
            let here = |displacement| {
                matches!(inst.op, Op::Store(_))
                    .then(|| (operands.clone(), scale, element, displacement))
            };
            epoch += usize::from(last_store != here(access.displacement));
            last_store = here(span(f, value).1);
            groups
                .entry(Key {
                    operands,
                    element,
                    scale,
                    signed_index,
                    epoch,
                })
                .or_default()
                .push(value);
        }

        let position: FxHashMap<Value, usize> = f[block].insts.iter().copied().zip(0..).collect();
        let mut moved = FxHashMap::default();
        for mut group in groups.into_values().filter(|group| group.len() > 1) {
            group.sort_by_key(|&value| span(f, value));
            for mut run in runs(f, &group) {
                run.sort_by_key(|value| position[value]);
                merge(f, &run, &mut moved);
            }
        }
        for value in f[block].insts.clone() {
            if let Op::Element(index) = f[value].op
                && let Some(&(load, skipped)) = moved.get(&f[value].args[0])
            {
                (f[value].op, f[value].args[0]) = (Op::Element(index + skipped), load);
            }
        }
        f[block]
            .insts
            .retain(|value| moved.get(value).is_none_or(|(into, _)| into == value));
    }
}

/// The first byte of an access and the one after its last, relative to its operands.
fn span(f: &Function, value: Value) -> (i64, i64) {
    let Access {
        displacement,
        count,
        ..
    } = f[value].op.access().unwrap_or(Access::new(0, 1));
    (
        displacement,
        displacement.saturating_add(i64::from(count) * i64::from(f.element_type(value).bytes())),
    )
}

/// Cuts accesses, sorted by displacement, where there is a gap or the run would grow too long.
fn runs(f: &Function, sorted: &[Value]) -> Vec<Vec<Value>> {
    let size = i64::from(f.element_type(sorted[0]).bytes());
    let mut runs: Vec<Vec<Value>> = Vec::new();
    let (mut start, mut end) = (0, 0);
    for &value in sorted {
        let (from, to) = span(f, value);
        match runs.last_mut() {
            Some(run)
                if from <= end
                    && (from - start) % size == 0
                    && to - start <= MOST_ELEMENTS * size =>
            {
                run.push(value)
            }
            _ => {
                runs.push(vec![value]);
                (start, end) = (from, to);
            }
        }
        end = end.max(to);
    }
    runs
}

/// Records in `moved` which access now does the work of each in `run`, and from which element.
fn merge(f: &mut Function, run: &[Value], moved: &mut FxHashMap<Value, (Value, u8)>) {
    let spans: Vec<(i64, i64)> = run.iter().map(|&value| span(f, value)).collect();
    let (start, end) = spans.iter().fold(spans[0], |(start, end), &(from, to)| {
        (start.min(from), end.max(to))
    });
    let size = i64::from(f.element_type(run[0]).bytes());
    let is_store = matches!(f[run[0]].op, Op::Store(_));
    let kept = if is_store { run[run.len() - 1] } else { run[0] };

    let data: Vec<Value> = run
        .iter()
        .flat_map(|&value| f[value].args[operand::DATA..].to_vec())
        .collect();
    f[kept].args.splice(operand::DATA.., data);
    if let Some(access) = f[kept].op.access_mut() {
        *access = Access {
            displacement: start,
            count: ((end - start) / size) as u8,
            align: 1,
            ..*access
        };
    }
    moved.extend(
        run.iter()
            .zip(spans)
            .map(|(&value, (from, _))| (value, (kept, ((from - start) / size) as u8))),
    );
}

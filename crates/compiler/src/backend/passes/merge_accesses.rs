//! Merges the loads, or the stores, of adjacent elements into one access.
//!
//! Needs: split addresses, simplified.
//!
//! The fields of a struct, `p[3 * i + k]` and an unrolled loop then cost one bounds check, and are
//! moved as whole SIMD vectors and transposed. Loads move up to the first of them and stores move
//! down to the last, but never past an access that might overlap them.
//!
//! Assumes: any two accesses may overlap, even in different surfaces, unless they differ only in
//! their displacement. A slot of the private surface overlaps every access that may be private, but
//! an interleaved slot has no address and overlaps nothing. Work-items see each other's stores only
//! across a barrier, fence, atomic or call, and no access moves past one. Bounds apply to each
//! element, so merging changes nothing at the edge of a surface.
//!
//! Measured gain: 1.5 times on `tomography`. It loses 12% on `seismic`, and up to 5% on the other
//! five benchmarks that it changes.

use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{Change, Unit};
use rustc_hash::FxHashMap;

const MOST_ELEMENTS: i64 = 16;

/// All that two accesses must share to differ only in their displacement.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Address {
    /// The mask, surface, base and index.
    operands: [Value; 4],
    element: Ty,
    scale: i64,
    signed_index: bool,
    part_size: Option<u8>,
    privacy: Privacy,
}

/// A load or store that might be merged.
#[derive(Clone, Copy)]
struct Candidate {
    value: Value,
    /// The position of the access in its block.
    position: usize,
    /// The displacements of its first byte and of the byte after its last.
    start: i64,
    end: i64,
}

/// For each access that was merged, the access that now does its work and the element there at
/// which its own elements start.
type Merged = FxHashMap<Value, (Value, u8)>;

pub fn run(unit: &mut Unit) -> Result<()> {
    let cfg = unit.cfg();
    let f = unit.edit(Change::Instructions);
    for &block in &cfg.order {
        let mut merged = Merged::default();
        for ((address, _), mut group) in candidates(f, block) {
            let element_size = i64::from(address.element.bytes());
            group.sort_by_key(|access| (access.start, access.end));
            for run in runs(&group, element_size)
                .into_iter()
                .filter(|_| group.len() > 1)
            {
                merge(f, run, element_size, &mut merged);
            }
        }
        for value in f[block].insts.clone() {
            if let Op::Element(index) = f[value].op
                && let Some(&(load, first)) = merged.get(&f[value].args[0])
            {
                f[value].op = Op::Element(index + first);
                f[value].args[0] = load;
            }
        }
        f[block]
            .insts
            .retain(|value| merged.get(value).is_none_or(|(into, _)| into == value));
    }
    Ok(())
}

/// Groups the loads and stores of `block` by their address and their epoch. A new epoch begins at
/// each instruction that the access may not be moved across.
fn candidates(f: &Function, block: Block) -> FxHashMap<(Address, usize), Vec<Candidate>> {
    let mut groups: FxHashMap<_, Vec<Candidate>> = FxHashMap::default();
    let mut epoch = 0;
    // An access of the private surface begins an epoch only for the accesses that may go there too.
    let mut private_epoch = 0;
    let mut end_of_last_store = None;
    for (position, &value) in f[block].insts.iter().enumerate() {
        let op = f[value].op;
        let (Op::Load(access) | Op::Store(access), Some(operands)) = (op, f.access(value)) else {
            match op {
                Op::SlotLoad(slot) | Op::SlotStore(slot) => {
                    private_epoch += usize::from(slot == PrivateSlot::Surface)
                }
                // Neither a probe nor a count looks at memory.
                Op::Probe | Op::Count => {}
                _ => epoch += usize::from(op.has_effect()),
            }
            continue;
        };
        let address = Address {
            operands: [
                operands.mask,
                operands.surface,
                operands.base,
                operands.index,
            ],
            element: operands.element,
            scale: access.scale,
            signed_index: access.signed_index,
            part_size: access.part_size,
            privacy: access.privacy,
        };
        let start = access.displacement;
        let Some(end) = start.checked_add(operands.bytes().into()) else {
            epoch += 1;
            continue;
        };
        // An epoch holds either loads, or stores that each start where the one before ended.
        let is_store = matches!(op, Op::Store(_));
        epoch += usize::from(end_of_last_store != is_store.then_some((address, start)));
        end_of_last_store = is_store.then_some((address, end));
        let candidate = Candidate {
            value,
            position,
            start,
            end,
        };
        let may_be_private = access.privacy != Privacy::Never;
        let epoch = epoch + if may_be_private { private_epoch } else { 0 };
        groups.entry((address, epoch)).or_default().push(candidate);
    }
    groups
}

/// Cuts accesses, which are sorted by displacement, where there is a gap or a run would grow too long.
fn runs(sorted: &[Candidate], element_size: i64) -> Vec<Vec<Candidate>> {
    let mut runs: Vec<Vec<Candidate>> = Vec::new();
    let mut end = 0;
    for &access in sorted {
        match runs.last_mut() {
            Some(run)
                if access.start <= end
                    && (access.start - run[0].start) % element_size == 0
                    && access.end - run[0].start <= MOST_ELEMENTS * element_size =>
            {
                run.push(access);
                end = end.max(access.end);
            }
            _ => {
                runs.push(vec![access]);
                end = access.end;
            }
        }
    }
    runs
}

/// Lets the first load or the last store of `run` do the work of them all.
fn merge(f: &mut Function, mut run: Vec<Candidate>, element_size: i64, merged: &mut Merged) {
    let start = run[0].start;
    let end = run.iter().fold(start, |end, access| end.max(access.end));
    run.sort_by_key(|access| access.position);
    let is_store = matches!(f[run[0].value].op, Op::Store(_));
    let survivor = run[if is_store { run.len() - 1 } else { 0 }].value;
    if is_store {
        let stores = run.iter().filter_map(|store| f.access(store.value));
        let data = stores.flat_map(|store| store.data).copied().collect();
        f.set_data(survivor, data);
    }
    let elements = |bytes: i64| (bytes / element_size) as u8;
    let attributes = f.attributes_mut(survivor);
    attributes.displacement = start;
    attributes.count = elements(end - start);
    attributes.align = 1;
    merged.extend(
        run.iter()
            .map(|access| (access.value, (survivor, elements(access.start - start)))),
    );
}

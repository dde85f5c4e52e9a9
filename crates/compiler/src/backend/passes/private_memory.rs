//! Lays out the private variables that LLVM could not keep in registers.
//!
//! Needs: simplified code.
//! Leaves: `slot_load` and `slot_store` for every access whose variable is known; the layout in the
//! unit; no private variables in the function; the final [privacy](super::privacy) of each access.
//!
//! A variable that is only loaded and stored gets an interleaved slot. There an element of one lane
//! lies beside the same element of the next lane, so an access with a uniform index is one SIMD move.
//! Variables that pointers only choose between, such as two arrays that swap roles, share one slot.
//!
//! A variable whose address is used in any other way escapes. It goes into the private surface, where
//! any pointer can find it. That is interleaved too, but always by words. There the variables of a
//! called function follow those of its caller.
//!
//! Emission clamps every offset to its slot, so a stray access stays inside private memory, whatever an
//! idle lane or an undefined value holds. The rest assumes a valid program: a pointer stays inside the
//! variable that it came from, so two variables never alias, and an access has the alignment that it
//! declares. Offsets are cut to 32 bits, so one that is 4 GiB too far wraps back into its slot.

use super::privacy;
use super::simplify::simplify;
use crate::Result;
use crate::backend::ir::*;
use crate::backend::unit::{
    Change, MOST_PRIVATE_BYTES, PrivateLayout, Unit, too_much_private_memory,
};
use rustc_hash::FxHashMap;
use softgen_abi::frame::{PRIVATE_SURFACE, PRIVATE_WORD};

/// How a kernel uses one private variable.
#[derive(Clone, Copy, PartialEq)]
enum Usage {
    Unused,
    /// The size and the offset of every access are multiples of this many bytes.
    Accessed(u32),
    Escapes,
}

pub fn run(unit: &mut Unit) -> Result<()> {
    let is_called = unit.caller.is_some();
    let sees_callers_variables = unit.caller.is_some_and(|caller| caller.has_private_surface);
    let has_flat_pointers = unit.surfaces.has_flat_pointers();
    let f = unit.edit(Change::Anything);
    if f.private_variables.is_empty() && !sees_callers_variables {
        privacy::narrow(f, false, has_flat_pointers);
        return Ok(());
    }
    let variables = std::mem::take(&mut f.private_variables);
    bound_probes(f, &variables);
    let variables = &join_alternatives(f, &variables);
    let usage = find_usage(f, &Cfg::new(f), variables.len());
    let (starts, mut layout) = assign_offsets(variables, &usage)?;

    let mut origin = f.constant(I32, 0);
    if is_called && layout.addressable > 0 {
        // The caller's variables end at a multiple of 8, so a higher alignment needs padding.
        let escaping = variables
            .iter()
            .zip(&usage)
            .filter(|(_, usage)| **usage == Usage::Escapes);
        let align = escaping
            .map(|(variable, _)| variable.align)
            .fold(8, u64::max)
            .min(MOST_PRIVATE_BYTES);
        layout.addressable += align as u32 - 8;
        f.split_entry();
        let mut b = f.at(Block::ENTRY);
        let start = b.op(Op::Id(Id::PrivateStart, 0), I32, &[]);
        let padded = b.bin_const(Bin::Add, start, align - 8);
        origin = b.bin_const(Bin::And, padded, align.wrapping_neg());
    }
    let private_surface = f.constant(I32, PRIVATE_SURFACE.into());
    relocate(f, &usage, &starts, private_surface, origin);
    // Each variable that is left lies at the start of a slot of its own.
    for block in Cfg::new(f).order {
        f.rewrite(block, |b, value| {
            matches!(b.f[value].op, Op::VariableStart(_)).then(|| b.f.constant(b.ty(value), 0))
        });
    }
    simplify(f);

    let has_private_surface = sees_callers_variables || layout.addressable > 0;
    lower_accesses(f, |surface, aligned_bytes| match surface {
        Op::Const(id) if id == PRIVATE_SURFACE.into() && has_private_surface => Some((
            PrivateSlot::Surface,
            Ty::int(aligned_bytes.min(PRIVATE_WORD) * 8),
        )),
        Op::Variable(number) => {
            let Usage::Accessed(unit) = usage[number as usize] else {
                return None;
            };
            let start = starts[number as usize];
            let size = variables[number as usize]
                .size
                .max(1)
                .next_multiple_of(unit.into()) as u32;
            Some((PrivateSlot::Interleaved { start, size }, Ty::int(unit * 8)))
        }
        _ => None,
    });
    privacy::narrow(f, has_private_surface, has_flat_pointers);
    unit.private = layout;
    Ok(())
}

/// Tries joining all the variables that seem to escape into one. If that one does not escape, then
/// pointers only chose between them, and the change is kept. Returns the resulting variables.
fn join_alternatives(f: &mut Function, variables: &[PrivateVariable]) -> Vec<PrivateVariable> {
    let mut variables = variables.to_vec();
    let usage = find_usage(f, &Cfg::new(f), variables.len());
    if usage
        .iter()
        .filter(|&&usage| usage == Usage::Escapes)
        .count()
        > 1
        && let Ok((starts, layout)) = assign_offsets(&variables, &usage)
    {
        let mut joined = f.clone();
        let number = variables.len();
        let surface = joined.variable(number as u32);
        let origin = joined.constant(I32, 0);
        relocate(&mut joined, &usage, &starts, surface, origin);
        simplify(&mut joined);
        variables.push(PrivateVariable {
            size: layout.addressable.into(),
            align: 1,
        });
        bound_probes(&mut joined, &variables);
        if find_usage(&joined, &Cfg::new(&joined), number + 1)[number] != Usage::Escapes {
            *f = joined;
        } else {
            variables.pop();
        }
    }
    variables
}

/// Moves the variables that escape into `surface`, where their starts count from `origin`.
fn relocate(f: &mut Function, usage: &[Usage], starts: &[u32], surface: Value, origin: Value) {
    let escapes = |number: u32| usage[number as usize] == Usage::Escapes;
    let escaping: Vec<Value> = (0..usage.len() as u32)
        .filter(|&number| escapes(number))
        .map(|number| f.variable(number))
        .collect();
    for block in Cfg::new(f).order {
        f.map_uses(block, |value| {
            if escaping.contains(&value) {
                surface
            } else {
                value
            }
        });
        f.rewrite(block, |b, value| match b.f[value].op {
            Op::VariableStart(number) if escapes(number) => {
                let start = b.bin_const(Bin::Add, origin, starts[number as usize].into());
                Some(b.resize(start, b.ty(value), false))
            }
            _ => None,
        });
    }
}

/// Makes each probe of a known variable test that variable's bounds, and report only an overrun. The
/// probe then has no need of the variable's address.
fn bound_probes(f: &mut Function, variables: &[PrivateVariable]) {
    for block in Cfg::new(f).order {
        f.rewrite(block, |b, value| {
            let [site, active, surface, offset, detail, item] =
                (b.f[value].op == Op::Probe).then(|| b.f.operands(value))?;
            let Op::Variable(number) = b.f[surface].op else {
                return None;
            };
            let ty = b.ty(offset);
            let start = b.op(Op::VariableStart(number), ty, &[]);
            let distance = b.bin(Bin::Sub, offset, start);
            let size = variables[number as usize].size;
            let overruns = b.compare_const(IntCmp::Uge, distance, size);
            let active = b.bin(Bin::And, active, overruns);
            let surface = b.f.constant(I32, PRIVATE_SURFACE.into());
            let outside = b.f.constant(ty, u64::MAX);
            let mask = b.f.mask(value)?;
            b.f[value].args = vec![mask, site, active, surface, outside, detail, item];
            None
        });
    }
}

fn find_usage(f: &Function, cfg: &Cfg, count: usize) -> Vec<Usage> {
    let mut usage = vec![Usage::Unused; count];
    let mut note = |value: Value, unit: Option<u32>| {
        if let Op::Variable(number) = f[value].op {
            let usage = &mut usage[number as usize];
            *usage = match (*usage, unit) {
                (Usage::Unused, Some(unit)) => Usage::Accessed(unit),
                (Usage::Accessed(old), Some(unit)) => Usage::Accessed(old.min(unit)),
                _ => Usage::Escapes,
            };
        }
    };
    for &block in &cfg.order {
        for &value in &f[block].insts {
            match (f[value].op, f.access(value)) {
                (Op::Load(access) | Op::Store(access), Some(operands)) => {
                    let unit = operands.element.bytes().min(access.align.into());
                    note(operands.surface, Some(unit));
                    let others = [operands.base, operands.index];
                    others
                        .iter()
                        .chain(operands.data)
                        .for_each(|&arg| note(arg, None));
                }
                _ => f[value].args.iter().for_each(|&arg| note(arg, None)),
            }
        }
        f[block].exit.uses().for_each(|value| note(value, None));
    }
    usage
}

/// Returns the offset of each variable, and the sizes. A variable that escapes has an offset among
/// those that do, and any other in the frame.
fn assign_offsets(
    variables: &[PrivateVariable],
    usage: &[Usage],
) -> Result<(Vec<u32>, PrivateLayout)> {
    let mut starts = vec![0; variables.len()];
    let mut place_all = |escaping: bool| {
        let mut end: u64 = 0;
        for (number, variable) in variables.iter().enumerate() {
            if usage[number] != Usage::Unused && (usage[number] == Usage::Escapes) == escaping {
                end = end.next_multiple_of(if escaping { variable.align.max(1) } else { 1 });
                starts[number] = end as u32;
                // The padding lets the widest element be clamped into the smallest variable.
                end += variable
                    .size
                    .clamp(1, MOST_PRIVATE_BYTES + 1)
                    .next_multiple_of(8);
            }
        }
        end
    };
    let [addressable, interleaved] = [true, false].map(&mut place_all);
    if addressable + interleaved > MOST_PRIVATE_BYTES {
        return Err(too_much_private_memory());
    }
    Ok((
        starts,
        PrivateLayout {
            addressable: addressable as u32,
            interleaved: interleaved as u32,
        },
    ))
}

/// Returns the highest power of two, up to 8, that divides the constant terms of `offset`. A program that
/// casts `bytes + 1` to a wider type declares more alignment than that, and still gets its bytes.
fn constant_alignment(f: &Function, mut offset: Value) -> u32 {
    let mut sum = 0_u64;
    while let (Op::Bin(Bin::Add), &[rest, term]) = (f[offset].op, &f[offset].args[..]) {
        sum = sum.wrapping_add(f.as_const(term).unwrap_or(0));
        offset = rest;
    }
    1 << (sum.wrapping_add(f.as_const(offset).unwrap_or(0)) | 8).trailing_zeros()
}

/// Replaces loads and stores by accesses of slots. Given the surface of an access, and the size of
/// the aligned pieces of its elements, `slot_of` returns its slot, if it has one, and the type in
/// whose units the slot is accessed.
fn lower_accesses(f: &mut Function, slot_of: impl Fn(Op, u32) -> Option<(PrivateSlot, Ty)>) {
    let mut loaded: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for block in Cfg::new(f).order {
        f.rewrite(block, |b, value| {
            let Inst { op, args, ty, .. } = b.f[value].clone();
            let access = match op {
                Op::Element(index) => {
                    return loaded
                        .get(&args[0])
                        .map(|elements| elements[usize::from(index)]);
                }
                Op::Load(access) | Op::Store(access) => access,
                _ => return None,
            };
            let AccessOperands {
                element,
                surface,
                base,
                data,
                ..
            } = b.f.access(value)?;
            let data = data.to_vec();
            let align = constant_alignment(b.f, base).min(access.align.into());
            let (slot, unit) = slot_of(b.f[surface].op, element.bytes().min(align))?;
            let units = usize::from(access.count) * (element.bytes() / unit.bytes()) as usize;
            let first = b.resize(base, I32, false);
            let offsets: Vec<Value> = (0..units as u64)
                .map(|at| b.bin_const(Bin::Add, first, at * u64::from(unit.bytes())))
                .collect();
            if let Op::Load(_) = op {
                let parts: Vec<Value> = offsets
                    .iter()
                    .map(|&offset| b.masked(Op::SlotLoad(slot), unit, &[offset]))
                    .collect();
                loaded.insert(value, b.regroup(&parts, element, access.count.into()));
            } else {
                for (offset, part) in offsets.into_iter().zip(b.regroup(&data, unit, units)) {
                    b.masked(Op::SlotStore(slot), Ty::Void, &[offset, part]);
                }
            }
            Some(b.f.undef(ty))
        });
    }
}

//! The choices that hold for a whole kernel: its range, its types and the features that it uses.
//!
//! Each kernel uses a few features often and leaves the others out. That reaches rare combinations
//! far sooner than an even mix does (Groce and others, "Swarm testing", ISSTA 2012).

use super::statements::Statement;
use crate::devices::Device;
use crate::launch::NdRange;
use fastrand::Rng;
use std::fmt::{self, Display, Formatter};

pub const ARRAY_LEN: usize = 6;
/// The number of elements that every pointer leads to.
pub const REACH: usize = 4;
/// The integer built-ins that kernels call and overload, with their numbers of parameters.
#[rustfmt::skip]
pub const BUILT_INS: [(&str, usize); 11] = [
    ("min", 2), ("max", 2), ("add_sat", 2), ("sub_sat", 2), ("hadd", 2), ("rhadd", 2),
    ("mul_hi", 2), ("rotate", 2), ("bitselect", 3), ("popcount", 1), ("clz", 1),
];

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub bits: usize,
    pub signed: bool,
}

pub const INT: Type = Type {
    bits: 32,
    signed: true,
};
pub const UINT: Type = Type {
    bits: 32,
    signed: false,
};

impl Type {
    pub fn any(rng: &mut Rng) -> Self {
        Self {
            bits: rng.choice([8, 16, 32, 32, 32, 32, 64]).unwrap(),
            signed: rng.bool(),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        write!(f, "{}{name}", if self.signed { "" } else { "u" })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

/// Writes the qualifier, with a space after it.
impl Display for Space {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(["private ", "global ", "local ", "constant ", ""][*self as usize])
    }
}

pub struct Plan {
    pub device: Device,
    pub range: NdRange,
    /// The type of the elements of every array, which the source calls `E`.
    pub element: Type,
    /// The types of the scalar members of a `Record`.
    pub fields: [Type; 2],
    /// The address spaces that pointers are made for.
    pub spaces: Vec<Space>,
    /// The address spaces of the two members of a `Pair`.
    pub pair: [Space; 2],
    /// The lengths of the constant table, and of the tile in local memory and the input.
    pub table_len: usize,
    pub tile_len: usize,
    /// Each kind of statement, as many times as its weight says.
    pub statements: Vec<Statement>,
    pub built_ins: Vec<(&'static str, usize)>,
    pub sub_group_size: Option<usize>,
    /// The lane that stays in every branch and loop that has a shuffle.
    pub anchor: usize,
    pub functions: usize,
    /// Whether the functions are small, and each only chooses among those just before it.
    pub is_deep: bool,
    pub observes_groups: bool,
    pub has_pointers: bool,
    pub has_records: bool,
    pub has_tile: bool,
    pub has_floats: bool,
    pub has_overloads: bool,
    pub has_recursion: bool,
    pub polls: bool,
    /// Whether the kernel leaves variables unset, and uses wild indices and pointers.
    pub is_careless: bool,
}

impl Plan {
    pub fn new(rng: &mut Rng, device: Device, is_careless: bool) -> Self {
        let mut chance = |percent| rng.u8(..100) < percent;
        let (is_deep, observes_groups) = (
            chance(1) && chance(40),
            chance(60) || is_careless && chance(60),
        );
        let (has_pointers, has_records, has_tile) = (chance(50), chance(20), chance(40));
        let (has_floats, has_overloads, has_recursion) = (chance(40), chance(25), chance(30));
        let (has_calls, has_sub_groups, polls) = (chance(35), chance(45), chance(8));
        let polls = polls && !is_careless;
        let range = any_range(rng, device, observes_groups || polls);
        let sub_group_size = rng
            .choice(device.sub_group_sizes.iter().copied())
            .map(|size| if rng.bool() { 8 } else { size })
            .filter(|_| observes_groups && has_sub_groups);
        let group_size: usize = range.local.iter().flatten().product();
        let smallest_sub_group = sub_group_size.map_or(1, |size| (group_size - 1) % size + 1);

        let mut possible = vec![
            Space::Private,
            Space::Private,
            Space::Global,
            Space::Constant,
        ];
        possible.extend(observes_groups.then_some(Space::Local));
        if device.has_generic_pointers() {
            possible.extend([Space::Generic; 3]);
        }
        let spaces: Vec<_> = (0..rng.usize(1..=3))
            .map(|_| *rng.choice(&possible).unwrap())
            .collect();
        let element = Type::any(rng);
        // The longer a table is, the further a wrong index into it leads, and the likelier it is to harm.
        let length = |rng: &mut Rng, lengths: &[usize]| match is_careless && rng.u8(..4) > 0 {
            true => lengths[lengths.len() - 1],
            false => *rng.choice(lengths).unwrap(),
        };
        let mut plan = Self {
            device,
            range,
            element,
            fields: [Type::any(rng), Type::any(rng)],
            pair: [(); 2].map(|()| *rng.choice(&spaces).unwrap()),
            spaces,
            table_len: length(rng, &[8, 8, 40, 300, 5000, 100_000]),
            tile_len: length(rng, &[64, 256, 2000, 48_000]) * 8 / element.bits,
            statements: Vec::new(),
            built_ins: (0..2).map(|_| rng.choice(BUILT_INS).unwrap()).collect(),
            sub_group_size,
            anchor: rng.usize(..smallest_sub_group),
            functions: match (is_deep, has_calls) {
                (true, _) => rng.usize(12..48),
                (false, true) => rng.choice([1, 1, 2, 2, 3, 4]).unwrap(),
                (false, false) => 0,
            },
            is_deep,
            observes_groups,
            has_pointers,
            has_records,
            has_tile: has_tile && observes_groups,
            has_floats,
            has_overloads,
            has_recursion: has_recursion && device.is_neo && !is_deep,
            polls,
            is_careless,
        };
        plan.statements = Statement::mix(rng, &plan);
        plan
    }

    pub fn items(&self) -> usize {
        self.range.global.iter().product()
    }

    pub fn local(&self) -> [usize; 3] {
        self.range.local.unwrap_or([1; 3])
    }

    pub fn group_size(&self) -> usize {
        self.local().iter().product()
    }

    /// Whether arrays in `space` are needed for the pointers that the kernel makes.
    pub fn points_into(&self, space: Space) -> bool {
        let is_generic = self.spaces.contains(&Space::Generic) && space != Space::Constant;
        let is_possible = space != Space::Local || self.observes_groups;
        self.has_pointers && is_possible && (is_generic || self.spaces.contains(&space))
    }
}

fn any_range(rng: &mut Rng, device: Device, needs_groups: bool) -> NdRange {
    let dims = rng.choice([1, 1, 1, 2, 3]).unwrap();
    let (mut global, mut local, mut offset) = ([1; 3], [1; 3], [0; 3]);
    for dim in 0..dims {
        let room = 72 / local.iter().product::<usize>();
        let sizes = [1, 2, 3, 5, 8, 8, 13, 16, 16, 17, 32, 33, 64, 72];
        local[dim] = rng.choice(sizes).unwrap().min(room);
        global[dim] = local[dim] * rng.usize(1..=[4, 2, 2][dim]);
        offset[dim] = rng.choice([0, 0, 0, 5, 250]).unwrap();
    }
    if rng.u8(..4) == 0 {
        // The ids end at the limit of a type, or just before it, or run across it.
        let limit: usize = rng
            .choice([1 << 15, 1 << 31, 1 << 31, 1 << 31, 1 << 32])
            .unwrap();
        let end = limit + rng.choice([0, 0, 0, 1, global[0] / 2]).unwrap()
            - rng.choice([0, 0, 3]).unwrap();
        offset[0] = end.min(usize::MAX >> (64 - device.pointer_bits)) - global[0];
    }
    let local = (needs_groups || rng.bool()).then_some(local);
    NdRange {
        dims,
        global,
        local,
        offset,
    }
}

//! Makes the statements in which work-items work together, or wait for other work-groups.

use super::Generator;
use super::markup::optional;
use super::plan::{INT, UINT};
use super::scope::{Company, Place};

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);\n";
const FENCE: &str = "mem_fence(CLK_GLOBAL_MEM_FENCE);\n";
/// The words of `state` that come before the flag of each work-group: a lock, and what it guards.
pub const FIRST_FLAG: usize = 2;

impl Generator {
    /// Gives the whole tile its first values.
    pub fn fill_tile(&mut self) -> String {
        let (len, size) = (self.plan.tile_len, self.plan.group_size());
        format!("for (int i = LOCAL_ID; i < {len}; i += {size}) tile[i] = input[i];\n{BARRIER}")
    }

    /// Lets each work-item write an element of the tile, which is otherwise only read.
    pub fn publish(&mut self, place: &Place) -> Option<String> {
        if place.company != Company::Group || !self.scope.has_tile() {
            return None;
        }
        let (len, size) = (self.plan.tile_len, self.plan.group_size());
        let step = self.pick(&[1, (len / size).max(1)]);
        let index = self.pick(&["LOCAL_ID".into(), format!("({} - LOCAL_ID)", size - 1)]);
        let guard = if size > len {
            format!("if ({index} < {len}) ")
        } else {
            String::new()
        };
        let (value, name) = (self.value(), self.target().name);
        Some(format!(
            "{name} = {value};\n{BARRIER}{guard}tile[{index} * {step}] = {name};\n{BARRIER}"
        ))
    }

    pub fn shuffle(&mut self, place: &Place) -> Option<String> {
        let lane = match place.company {
            Company::Nobody => return None,
            Company::Group if self.chance(70) => {
                let uniform = self.chance(30);
                format!("(uint){} % get_sub_group_size()", self.leaf(uniform))
            }
            _ => self.plan.anchor.to_string(),
        };
        let mut value = self.value();
        if let Some(counter) = self.scope.counters.last() {
            value = format!("((ulong){value} + {} * 0x01010101u)", counter.name);
        }
        if let Some(float) = self
            .rng
            .choice(&self.scope.floats)
            .filter(|_| self.rng.u8(..4) == 0)
        {
            return Some(format!(
                "{float} = intel_sub_group_shuffle(as_float((uint){value}), {lane});\n"
            ));
        }
        let (name, ty) = (self.target().name, self.pick(&[INT, UINT]));
        Some(format!(
            "{name} = intel_sub_group_shuffle(({ty}){value}, {lane});\n"
        ))
    }

    /// Calls a function that needs the whole sub-group.
    pub fn collective(&mut self, place: &Place) -> Option<String> {
        if place.company != Company::Group {
            return None;
        }
        let value = self.value();
        let call = match self.rng.u8(..5) {
            0 => format!("sub_group_broadcast((uint){value}, {})", self.plan.anchor),
            1 => format!("sub_group_any({}) != 0", self.condition(false)),
            _ => {
                let name = self.pick(&["reduce", "scan_inclusive", "scan_exclusive"]);
                format!("sub_group_{name}_add((uint){value})")
            }
        };
        Some(format!("{} = {call};\n", self.target().name))
    }

    /// Defines `poll`, in which a work-group takes a lock or waits for an earlier work-group.
    pub fn polling_function(&mut self) -> String {
        let body = if self.chance(40) {
            let take = self.pick(&["atomic_cmpxchg(state, 0, 1)", "atomic_xchg(state, 1)"]);
            format!(
                "while ({take} != 0) {{}}\n{FENCE}atomic_xchg(state + 1, atomic_or(state + 1, 0) + value);\n\
                 {FENCE}atomic_xchg(state, 0);\n"
            )
        } else {
            let distance = self.pick(&[1, 1, 2, 3]);
            let flag = format!("state + {FIRST_FLAG} + group - {distance}");
            let read = self.pick(&[
                format!("atomic_add({flag}, 0)"),
                format!("atomic_or({flag}, 0)"),
                format!("*({flag})"),
            ]);
            format!(
                "uint seen = 0;\nif (group >= {distance}) while ((seen = {read}) == 0) {{}}\n\
                 value += seen * 3;\natomic_xchg(state + {FIRST_FLAG} + group, value | 1);\n"
            )
        };
        let attribute = self.inlining();
        format!(
            "{attribute}uint poll(volatile global uint *state, int group, uint value) {{\n{body}return value;\n}}\n"
        )
    }

    /// Has one work-item of each group call `poll`. It finds its group from its global id alone.
    pub fn poll(&mut self) -> String {
        let (global, local) = (self.plan.range.global, self.plan.local());
        let (mut group, mut is_chosen) = (String::from("0"), Vec::new());
        for dim in (0..self.plan.range.dims).rev() {
            let (position, size) = (format!("POSITION({dim})"), local[dim]);
            group = format!("({group}) * {} + {position} / {size}", global[dim] / size);
            is_chosen.push(format!("{position} % {size} == {}", self.rng.usize(..size)));
        }
        optional(format!(
            "if ({}) sum = poll(state, {group}, sum);\n",
            is_chosen.join(" && ")
        ))
    }
}

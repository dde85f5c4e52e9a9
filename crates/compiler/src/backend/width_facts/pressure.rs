//! Finds the most bytes that one work-item keeps in registers at once.
//!
//! Only varying values count, since a uniform one is held once for the whole hardware thread. The
//! instructions are numbered through the blocks, and each value adds its size to the stretches of
//! numbers in which it is live.

use super::divergence::{Divergence, variable_behind};
use crate::llvm::{Graph, Layout, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// The largest private array that Intel's compiler keeps in registers, in bytes, if its contents
/// vary and if they do not.
const VARYING_ARRAY_IN_REGISTERS: u64 = 192;
const UNIFORM_ARRAY_IN_REGISTERS: u64 = 8 * VARYING_ARRAY_IN_REGISTERS;

/// What one work-item needs, in bytes.
pub struct Demand {
    pub live_bytes: u64,
    /// The size of the private arrays that stay in memory.
    pub array_bytes: u64,
}

pub fn measure<'m>(layout: Layout, graph: &Graph<'m>, divergence: &Divergence<'_, 'm>) -> Demand {
    let mut timeline = Timeline::new(graph);
    let mut array_bytes: u64 = 0;
    for value in graph.function.instructions() {
        let varies = divergence.varies(value);
        if value.opcode() == Some(Opcode::LLVMAlloca) {
            let size = layout.size(value.value_type());
            match varies {
                true if size <= VARYING_ARRAY_IN_REGISTERS => timeline.add_array(value, size),
                false if size <= UNIFORM_ARRAY_IN_REGISTERS => {}
                _ => array_bytes = array_bytes.saturating_add(size),
            }
        } else if varies && value.is_used() {
            timeline.add_value(value, register_bytes(value.ty()));
        }
    }
    Demand {
        live_bytes: timeline.peak(),
        array_bytes,
    }
}

/// Returns the room that a value takes in a lane. A pointer is an offset into a surface, a byte is
/// kept as a word, and a condition has a register of another kind.
fn register_bytes(ty: Type) -> u64 {
    match (ty.bits(), ty.elements()) {
        (Some(1), _) => 0,
        (Some(bits), _) => u64::from(bits / 8).max(2),
        (_, Some((element, count))) => register_bytes(element).saturating_mul(count),
        _ if ty.address_space().is_some() => 4,
        _ => ty.fields().map(register_bytes).fold(0, u64::saturating_add),
    }
}

struct Timeline<'g, 'm> {
    graph: &'g Graph<'m>,
    times: FxHashMap<Value<'m>, usize>,
    /// The time of each block's first instruction, and then the number of instructions.
    starts: Vec<usize>,
    /// By how much the live bytes grow at each time.
    changes: Vec<i128>,
}

impl<'g, 'm> Timeline<'g, 'm> {
    fn new(graph: &'g Graph<'m>) -> Self {
        let mut times = FxHashMap::default();
        let mut starts = vec![0];
        for block in &graph.blocks {
            for instruction in block.instructions() {
                times.insert(instruction, times.len());
            }
            starts.push(times.len());
        }
        Self {
            graph,
            changes: vec![0; times.len() + 1],
            times,
            starts,
        }
    }

    fn add(&mut self, from: usize, until: usize, bytes: u64) {
        self.changes[from] += i128::from(bytes);
        self.changes[until] -= i128::from(bytes);
    }

    /// Follows each use of `value` back to its definition.
    fn add_value(&mut self, value: Value<'m>, bytes: u64) {
        let graph = self.graph;
        let home = graph.block_of(value);
        let end_of = |block: usize| (block, self.starts[block + 1]);
        let mut pending = Vec::new();
        for user in value.users() {
            if user.opcode() == Some(Opcode::LLVMPHI) {
                let edges = user.incoming().filter(|&(given, _)| given == value);
                pending.extend(edges.map(|(_, from)| end_of(graph.number(from))));
            } else {
                pending.extend(graph.block_of(user).map(|it| (it, self.times[&user])));
            }
        }
        let mut live_until = FxHashMap::default();
        while let Some((block, time)) = pending.pop() {
            let until = live_until.entry(block).or_insert_with(|| {
                if Some(block) != home {
                    pending.extend(graph.predecessors[block].iter().map(|&it| end_of(it)));
                }
                time
            });
            *until = time.max(*until);
        }
        for (block, until) in live_until {
            let from = match Some(block) == home {
                true => self.times[&value],
                false => self.starts[block],
            };
            self.add(from, until, bytes);
        }
    }

    /// An array is taken to be live from the first mention of it to the last.
    fn add_array(&mut self, array: Value<'m>, bytes: u64) {
        let mut times = Vec::new();
        let mut pointers = vec![array];
        while let Some(pointer) = pointers.pop() {
            for user in pointer.users() {
                times.push(self.times[&user]);
                if variable_behind(user) == Some(array) {
                    pointers.push(user);
                }
            }
        }
        if let (Some(&first), Some(&last)) = (times.iter().min(), times.iter().max()) {
            self.add(first, last, bytes);
        }
    }

    fn peak(&self) -> u64 {
        let totals = self.changes.iter().scan(0, |total, change| {
            *total += change;
            Some(*total)
        });
        totals
            .max()
            .map_or(0, |it| it.try_into().unwrap_or(u64::MAX))
    }
}

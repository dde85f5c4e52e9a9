//! The mappings that the host holds, in all the objects that share an allocation.

use super::command::Command;
use super::footprint::{Allocation, MappingName, Operand, first_overlap};
use std::collections::BTreeMap;
use std::sync::Arc;

/// How many mappings on each side of a new one are compared with it.
const NEIGHBOURS: usize = 32;

struct Mapping {
    object: usize,
    operand: Operand,
    command: Arc<Command>,
}

#[derive(Default)]
pub struct Maps {
    /// The key holds that of the allocation, the mapping's pointer and a serial number.
    all: BTreeMap<(usize, usize, u64), Mapping>,
    serial: u64,
    /// The length at which the mappings of freed allocations are next removed.
    sweep_at: usize,
}

impl Maps {
    /// Adds a mapping. If it conflicts with another, returns the command that made that one.
    pub fn add(
        &mut self,
        name: &MappingName,
        operand: Operand,
        command: Arc<Command>,
    ) -> Option<Arc<Command>> {
        if self.all.len() >= self.sweep_at {
            let is_freed =
                |mapping: &Mapping| mapping.operand.allocation.iter().any(Allocation::is_freed);
            self.all.retain(|_, mapping| !is_freed(mapping));
            self.sweep_at = 2 * self.all.len() + NEIGHBOURS;
        }
        self.serial += 1;
        let allocation = name.allocation.key();
        let key = (allocation, name.pointer, self.serial);
        let below = self.all.range((allocation, 0, 0)..key).rev();
        let above = self.all.range(key..(allocation + 1, 0, 0));
        let mut near = below.take(NEIGHBOURS).chain(above.take(NEIGHBOURS));
        let other = near.find(|(_, other)| {
            (operand.writes || other.operand.writes)
                && first_overlap(&operand.rows, &other.operand.rows, |row| row).is_some()
        });
        let other = other.map(|(_, other)| other.command.clone());
        let object = name.object;
        self.all.insert(
            key,
            Mapping {
                object,
                operand,
                command,
            },
        );
        other
    }

    /// Removes the newest mapping of this name, and returns its bytes.
    pub fn remove(&mut self, name: &MappingName) -> Option<Operand> {
        let key = |serial| (name.allocation.key(), name.pointer, serial);
        let mut candidates = self.all.range(key(0)..key(u64::MAX));
        let (&key, _) = candidates.rfind(|(_, mapping)| mapping.object == name.object)?;
        self.all.remove(&key).map(|mapping| mapping.operand)
    }
}

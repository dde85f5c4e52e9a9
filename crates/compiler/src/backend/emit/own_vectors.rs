//! In code for one lane, computes the work-item's own vectors, which the analysis has found as *packs*.
//!
//! Each member of a pack is first written as a scalar. Once the pack has been written, the member stands
//! for its element of that vector, so the scalar is usually dead.

use super::arithmetic;
use super::environment::Environment;
use crate::assembly::{Operand, Writer};
use crate::backend::analysis::packs::Packs;
use crate::backend::ir::{Block, Edge, Value};
use crate::backend::unit::Vectorised;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct OwnVectors {
    packs: Packs,
    /// For each member of a pack that has been written, the vector and its place there.
    places: FxHashMap<Value, (Operand, u32)>,
}

impl OwnVectors {
    /// A batch that stops saves scalars, so such a function has no packs.
    pub fn new(kernel: &Vectorised) -> Self {
        if kernel.lanes > 1 || !kernel.suspensions.is_empty() {
            return Self::default();
        }
        Self {
            packs: Packs::new(&kernel.f, &kernel.cfg),
            places: FxHashMap::default(),
        }
    }

    /// Whether a load or a store moves its elements as one vector.
    pub fn is_packed(&self, access: Value) -> bool {
        self.packs.accesses.contains(&access)
    }

    /// Makes `value` stand for an element of `vector`.
    pub fn bind(
        &mut self,
        w: &mut Writer,
        env: &mut Environment,
        value: Value,
        vector: Operand,
        place: u32,
    ) {
        self.places.insert(value, (vector, place));
        let element = w.extract_at(vector, place);
        env.values.define(w, value, element);
    }

    /// Writes the packs whose last member is `value`.
    pub fn write_after(&mut self, w: &mut Writer, env: &mut Environment, value: Value) {
        for pack in self.packs.by_last.remove(&value).unwrap_or_default() {
            let operands: Vec<Operand> = pack
                .operands
                .iter()
                .map(|list| self.vector(w, env, list))
                .collect();
            let vector = arithmetic::apply(w, env, &pack.members, &operands);
            for (place, &member) in (0..).zip(&pack.members) {
                self.bind(w, env, member, vector, place);
            }
        }
    }

    /// Returns the vectors that `edge` passes after its usual arguments.
    pub fn arguments(&self, w: &mut Writer, env: &Environment, edge: &Edge) -> Vec<Operand> {
        let packs = self.packs.params.get(&edge.to).into_iter().flatten();
        let vector = |positions: &Vec<usize>| {
            let list: Vec<Value> = positions.iter().map(|&at| edge.args[at]).collect();
            self.vector(w, env, &list)
        };
        packs.map(vector).collect()
    }

    /// Takes the vectors that [`Self::arguments`] has passed to `block`.
    pub fn receive(
        &mut self,
        w: &mut Writer,
        env: &mut Environment,
        block: Block,
        vectors: &[Operand],
    ) {
        let packs = self.packs.params.get(&block).cloned().unwrap_or_default();
        for (positions, &vector) in packs.into_iter().zip(vectors) {
            for (place, at) in (0..).zip(positions) {
                self.bind(w, env, env.kernel.f[block].params[at], vector, place);
            }
        }
    }

    /// Returns the vector of `values`. It takes what it can from other vectors, with shuffles.
    pub fn vector(&self, w: &mut Writer, env: &Environment, values: &[Value]) -> Operand {
        let length = values.len() as u32;
        if values.iter().all(|&value| value == values[0]) {
            let scalar = env.values.compact(w, values[0]);
            return w.splat(scalar, length);
        }
        let places: Vec<_> = values.iter().map(|value| self.places.get(value)).collect();
        let mut result = env.values.compact_type(values[0]).vector(length).poison();
        let mut sources = Vec::new();
        for (lane, &place) in (0..).zip(&places) {
            match place {
                None => {
                    let scalar = env.values.compact(w, values[lane as usize]);
                    result = w.insert(result, scalar, lane);
                }
                Some(&(source, _)) if !sources.contains(&source) => sources.push(source),
                Some(_) => {}
            }
        }
        for source in sources {
            let place = |lane: u32| places[lane as usize].filter(|(vector, _)| *vector == source);
            let moved = w.permute(source, length, |lane| place(lane).map_or(0, |&(_, at)| at));
            result = w.shuffle(result, moved, length, |lane| {
                lane + place(lane).map_or(0, |_| length)
            });
        }
        result
    }
}

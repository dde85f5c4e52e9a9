//! Builds LLVM vectors, takes them apart and rearranges their lanes.

use super::function::Op;
use super::operand::Operand;
use super::types::Type;
use super::writer::Writer;

impl Writer {
    /// Returns the constant vector of integers whose lane `l` is `value(l)`.
    pub fn constant_vector(&mut self, ty: Type, value: impl Fn(u32) -> u64) -> Operand {
        let lanes = (0..ty.count()).map(value).collect();
        self.instruction(ty, Op::Constant(lanes), &[])
    }

    /// Returns the vector whose lanes are `scalars`.
    pub fn build_vector(&mut self, scalars: &[Operand]) -> Operand {
        let ty = scalars[0].ty.vector(scalars.len() as u32);
        self.instruction(ty, Op::BuildVector, scalars)
    }

    /// Returns the vector that has `scalar` in each of its `lanes`.
    pub fn splat(&mut self, scalar: Operand, lanes: u32) -> Operand {
        let ty = scalar.ty.vector(lanes);
        if let Some(bits) = scalar.as_constant() {
            return ty.constant(bits);
        }
        self.instruction(ty, Op::Splat, &[scalar])
    }

    /// Returns `scalar` with as many lanes as `like`, which may itself be a scalar.
    pub fn splat_like(&mut self, scalar: Operand, like: Operand) -> Operand {
        let lanes = like.ty.lanes;
        lanes.map_or(scalar, |lanes| self.splat(scalar, lanes))
    }

    pub fn insert(&mut self, vector: Operand, scalar: Operand, lane: u32) -> Operand {
        self.instruction(vector.ty, Op::Insert(lane), &[vector, scalar])
    }

    pub fn extract(&mut self, vector: Operand, lane: Operand) -> Operand {
        self.instruction(vector.ty.scalar(), Op::Extract, &[vector, lane])
    }

    pub fn extract_at(&mut self, vector: Operand, lane: u32) -> Operand {
        self.extract(vector, Type::I32.constant(lane.into()))
    }

    /// Returns the vector of `lanes` whose lane `l` is lane `pick(l)` of `a` followed by `b`.
    pub fn shuffle(
        &mut self,
        a: Operand,
        b: Operand,
        lanes: u32,
        pick: impl Fn(u32) -> u32,
    ) -> Operand {
        let picks = (0..lanes).map(pick).collect();
        self.instruction(a.ty.vector(lanes), Op::Shuffle(picks), &[a, b])
    }

    /// Returns the vector of `lanes` whose lane `l` is lane `pick(l)` of `vector`.
    pub fn permute(&mut self, vector: Operand, lanes: u32, pick: impl Fn(u32) -> u32) -> Operand {
        self.shuffle(vector, vector.ty.poison(), lanes, pick)
    }

    pub fn reverse(&mut self, vector: Operand) -> Operand {
        let lanes = vector.ty.count();
        self.permute(vector, lanes, |lane| lanes - 1 - lane)
    }

    /// Cuts a vector into pieces of `lanes`.
    pub fn split(&mut self, vector: Operand, lanes: u32) -> Vec<Operand> {
        (0..vector.ty.count() / lanes)
            .map(|piece| self.permute(vector, lanes, |lane| piece * lanes + lane))
            .collect()
    }

    /// Joins vectors of one type end to end. Poison pads their number to a power of two.
    pub fn concat(&mut self, vectors: &[Operand]) -> Operand {
        let mut level = vectors.to_vec();
        level.resize(vectors.len().next_power_of_two(), vectors[0].ty.poison());
        while level.len() > 1 {
            level = level
                .chunks(2)
                .map(|pair| self.shuffle(pair[0], pair[1], pair[0].ty.count() * 2, |lane| lane))
                .collect();
        }
        level[0]
    }
}

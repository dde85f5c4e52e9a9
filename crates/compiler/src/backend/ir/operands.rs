//! Named operands of the masked operations.
//!
//! An [`Inst`] keeps its operands in one list, so that a pass can visit or replace them without
//! knowing the operation. Code that does care reads and writes them through this file, which is the
//! only one that knows their positions.

use super::*;

// These are the positions of an access's operands. The mask also comes first in every other masked
// operation.
const MASK: usize = 0;
const SURFACE: usize = 1;
const BASE: usize = 2;
const INDEX: usize = 3;
const DATA: usize = 4;

/// A load, store or atomic with its operands.
#[derive(Clone, Copy, Debug)]
pub struct AccessOperands<'f> {
    pub access: Access,
    /// The type of the elements that it moves.
    pub element: Ty,
    pub mask: Value,
    pub surface: Value,
    pub base: Value,
    pub index: Value,
    /// The elements of a store, or the operands of an atomic. A load has none.
    pub data: &'f [Value],
    pub tile: Option<TileHint>,
}

/// Says that each lane of a load moves on by `step` bytes in each iteration of a loop that changes
/// no memory. A wrong step would change the result, but could not lead outside the surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileHint {
    pub step: u8,
    /// An `i32` that counts the loop's iterations from 0.
    pub iteration: Value,
}

impl AccessOperands<'_> {
    /// The number of bytes that one lane moves.
    pub fn bytes(&self) -> u32 {
        u32::from(self.access.count) * self.element.bytes()
    }
}

impl Function {
    /// The operands of `value`, if it is a load, store or atomic.
    pub fn access(&self, value: Value) -> Option<AccessOperands<'_>> {
        let Inst { op, ty, args, .. } = &self[value];
        let access = op.access()?;
        let ([mask, surface, base, index], rest) = args.split_first_chunk()?;
        let (data, tile) = match (op, rest, access.tile_step) {
            (Op::Load(_), &[iteration], Some(step)) => {
                (&[][..], Some(TileHint { step, iteration }))
            }
            _ => (rest, None),
        };
        let element = match op {
            Op::Store(_) => self[*data.first()?].ty,
            _ => *ty,
        };
        Some(AccessOperands {
            access,
            element,
            mask: *mask,
            surface: *surface,
            base: *base,
            index: *index,
            data,
            tile,
        })
    }

    /// The number of the surface that a load, store or atomic goes to, if that is a constant.
    pub fn known_surface(&self, access: Value) -> Option<u32> {
        Some(self.as_const(self.access(access)?.surface)? as u32)
    }

    /// The lanes that take part in `value`, if it is a masked operation.
    pub fn mask(&self, value: Value) -> Option<Value> {
        let inst = &self[value];
        inst.op.is_masked().then(|| inst.args[MASK])
    }

    /// The operands after the mask of a masked operation that has exactly `N` of them, for the
    /// caller to name as [`Op`] does: `let [source, lane] = f.operands(shuffle)`.
    pub fn operands<const N: usize>(&self, value: Value) -> [Value; N] {
        let operands = self[value].args[MASK + 1..].try_into();
        operands.expect("the verifier has counted the operands")
    }

    pub fn set_mask(&mut self, value: Value, mask: Value) {
        debug_assert!(self[value].op.is_masked());
        self[value].args[MASK] = mask;
    }

    pub fn set_surface(&mut self, access: Value, surface: Value) {
        self.attributes_mut(access);
        self[access].args[SURFACE] = surface;
    }

    pub fn set_address(&mut self, access: Value, base: Value, index: Value) {
        self.attributes_mut(access);
        self[access].args[BASE] = base;
        self[access].args[INDEX] = index;
    }

    /// Replaces the elements that a store writes, or the operands of an atomic update.
    pub fn set_data(&mut self, store: Value, data: Vec<Value>) {
        debug_assert!(matches!(
            self[store].op,
            Op::Store(_) | Op::Atomic(Atomic::Update(_), _)
        ));
        self.attributes_mut(store).count = data.len() as u8;
        self[store].args.splice(DATA.., data);
    }

    pub fn set_tile(&mut self, load: Value, tile: TileHint) {
        debug_assert!(matches!(self[load].op, Op::Load(_)));
        self.attributes_mut(load).tile_step = Some(tile.step);
        self[load].args.splice(DATA.., [tile.iteration]);
    }

    /// The attributes of `access`, which must be a load, store or atomic.
    pub fn attributes_mut(&mut self, access: Value) -> &mut Access {
        match &mut self[access].op {
            Op::Load(attributes) | Op::Store(attributes) | Op::Atomic(_, attributes) => attributes,
            other => panic!("`{other}` is not a memory access"),
        }
    }
}

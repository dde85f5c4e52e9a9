//! Translates the primitives that load and store [tags](softgen_abi::check::shadow).
//!
//! Each becomes an ordinary access of a shadow surface. Memory that is wholly written has no shadow,
//! so the access stands behind a branch on the surface's rules. Local memory always has one.

use super::memory::{Bytes, Pointer};
use super::*;
use softgen_abi::check::shadow::{COMPUTED, ORIGIN, ShadowRules, WRITTEN, repeated};

/// A pointer into a shadow surface.
#[derive(Clone, Copy)]
struct Shadow {
    pointer: Pointer,
    /// The surface that the tags belong to, if it is known.
    original: Option<u32>,
    is_local: bool,
}

impl<'m> Importer<'_, 'm> {
    pub fn load_tags(&mut self, call: llvm::Value<'m>) -> Result<Vec<Value>> {
        let types = self.types(call.ty())?;
        let defined = vec![self.f.constant(types[0], 0); types.len()];
        let Some(shadow) = self.shadow(call)? else {
            return Ok(defined);
        };
        let load = |this: &mut Self| -> Vec<Value> {
            let stored = this.read(shadow.pointer, types[0], types.len());
            let mask = this.byte_rule(shadow, ShadowRules::LOAD_MASK, types[0]);
            let mut b = this.b();
            let decode = |each| {
                let tags = b.bin_const(Bin::Xor, each, repeated(WRITTEN));
                mask.map_or(tags, |mask| b.bin(Bin::And, tags, mask))
            };
            stored.into_iter().map(decode).collect()
        };
        Ok(self.if_rule(shadow, ShadowRules::LOAD_MASK, defined, load))
    }

    pub fn store_tags(&mut self, call: llvm::Value<'m>) -> Result<Vec<Value>> {
        let Some(shadow) = self.shadow(call)? else {
            return Ok(Vec::new());
        };
        let tags = self.parts(call.operand(2))?;
        let is_defined = call.operand(2).is_zero();
        if !is_defined && !shadow.is_local {
            self.surfaces.note_copy_into(shadow.original);
        }
        let store = |this: &mut Self| {
            let added = this.byte_rule(shadow, ShadowRules::STORE_BITS, this.f[tags[0]].ty);
            let mut b = this.b();
            let encode = |&each: &Value| {
                let mut tags = each;
                if let Some(added) = added.filter(|_| !is_defined) {
                    let origins = b.bin_const(Bin::And, tags, repeated(ORIGIN));
                    let carried = b.bin_const(Bin::Add, origins, repeated(ORIGIN));
                    let top = b.bin_const(Bin::And, carried, repeated(COMPUTED));
                    let bottom = b.bin_const(Bin::LShr, top, 7);
                    let undefined = b.bin(Bin::Sub, top, bottom);
                    let added = b.bin(Bin::And, undefined, added);
                    tags = b.bin(Bin::Or, tags, added);
                }
                b.bin_const(Bin::Xor, tags, repeated(WRITTEN))
            };
            let stored: Vec<Value> = tags.iter().map(encode).collect();
            this.write(shadow.pointer, &stored);
            Vec::new()
        };
        Ok(self.if_rule(shadow, ShadowRules::TAKES_STORES, Vec::new(), store))
    }

    pub fn clear_tags(&mut self, call: llvm::Value<'m>) -> Result<Vec<Value>> {
        let Some(shadow) = self.shadow(call)? else {
            return Ok(Vec::new());
        };
        let length = self.scalar(call.operand(2))?;
        let written = self.f.constant(Ty::int(8), WRITTEN.into());
        let clear = |this: &mut Self| {
            this.write_bytes(shadow.pointer, Bytes::Repeated(written), length);
            Vec::new()
        };
        Ok(self.if_rule(shadow, ShadowRules::TAKES_STORES, Vec::new(), clear))
    }

    /// Returns where the tags are for a call whose first arguments are a pointer and its alignment.
    fn shadow(&mut self, call: llvm::Value<'m>) -> Result<Option<Shadow>> {
        let align = call.operand(1).as_u64().ok_or_else(|| unsupported(call))?;
        let own = self.aligned_pointer(call.operand(0), align)?;
        let original = match self.f[own.surface].op {
            Op::Variable(_) | Op::Undef => return Ok(None),
            Op::Const(number) if !self.surfaces.may_have_shadow(number as u32) => return Ok(None),
            Op::Const(number) => Some(number as u32),
            _ => None,
        };
        let first = self.surfaces.first_shadow();
        let pointer = Pointer {
            surface: self.b().bin_const(Bin::Add, own.surface, first.into()),
            privacy: Privacy::Never,
            ..own
        };
        Ok(Some(Shadow {
            pointer,
            original,
            is_local: original.is_some_and(|number| self.surfaces.is_local(number)),
        }))
    }

    fn rule(&mut self, shadow: Shadow, rule: u8) -> Value {
        let op = Op::Surface(Field::Image(rule));
        self.b().op(op, I32, &[shadow.pointer.surface])
    }

    /// Returns a rule that is a repeated byte, as a `ty`. Local memory needs none of these.
    fn byte_rule(&mut self, shadow: Shadow, rule: u8, ty: Ty) -> Option<Value> {
        (!shadow.is_local).then(|| {
            let word = self.rule(shadow, rule);
            self.b().regroup(&[word, word], ty, 1)[0]
        })
    }

    /// Returns the values of the code that `body` adds, or `otherwise` if the `rule` is 0.
    fn if_rule(
        &mut self,
        shadow: Shadow,
        rule: u8,
        otherwise: Vec<Value>,
        body: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        if shadow.is_local {
            return body(self);
        }
        let (inside, after) = (self.f.add_block(), self.f.add_block());
        let add_param = |&value: &Value| self.f.add_param(after, self.f[value].ty);
        let results = otherwise.iter().map(add_param).collect();
        let word = self.rule(shadow, rule);
        let mut b = self.b();
        let is_off = b.compare_const(IntCmp::Eq, word, 0);
        b.finish(Exit::Branch(
            is_off,
            [Edge::new(after, otherwise), Edge::to(inside)],
        ));
        self.current = inside;
        let values = body(self);
        self.b().finish(Exit::Jump(Edge::new(after, values)));
        self.current = after;
        results
    }
}

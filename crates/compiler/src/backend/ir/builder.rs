//! Appends instructions to a block, folding them where it can.

use super::*;

pub struct Builder<'f> {
    pub f: &'f mut Function,
    pub block: Block,
    /// The source location that new instructions get.
    pub location: Option<Location>,
}

impl Builder<'_> {
    /// Appends `inst`, unless it folds to a simpler value.
    pub fn inst(&mut self, mut inst: Inst) -> Value {
        self.fold(&mut inst).unwrap_or_else(|| {
            let value = self.f.add_value(inst);
            self.f.set_location(value, self.location);
            self.f[self.block].insts.push(value);
            value
        })
    }

    pub fn op(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        self.inst(Inst::new(op, ty, args))
    }

    /// Appends a masked operation. Its mask is full until `linearise` computes the real one.
    pub fn masked(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let args = [&[self.f.boolean(true)], args].concat();
        self.op(op, ty, &args)
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.f[value].ty
    }

    pub fn bin(&mut self, op: Bin, a: Value, b: Value) -> Value {
        self.bin_with(op, a, b, Flags::default())
    }

    pub fn bin_with(&mut self, op: Bin, a: Value, b: Value, flags: Flags) -> Value {
        self.inst(Inst {
            flags,
            ..Inst::new(Op::Bin(op), self.ty(a), &[a, b])
        })
    }

    /// Appends `a op bits`, where the constant takes the type of `a`.
    pub fn bin_const(&mut self, op: Bin, a: Value, bits: u64) -> Value {
        let b = self.f.constant(self.ty(a), bits);
        self.bin(op, a, b)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.bin_const(Bin::Xor, value, u64::MAX)
    }

    pub fn compare(&mut self, op: IntCmp, a: Value, b: Value) -> Value {
        self.op(Op::IntCmp(op), BOOL, &[a, b])
    }

    pub fn compare_const(&mut self, op: IntCmp, a: Value, bits: u64) -> Value {
        let b = self.f.constant(self.ty(a), bits);
        self.compare(op, a, b)
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(Op::Select, self.ty(a), &[condition, a, b])
    }

    pub fn cast(&mut self, cast: Cast, value: Value, ty: Ty) -> Value {
        self.op(Op::Cast(cast), ty, &[value])
    }

    pub fn math(&mut self, op: Math, args: &[Value]) -> Value {
        self.op(Op::Math(op), self.ty(args[0]), args)
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: Value, ty: Ty, signed: bool) -> Value {
        let cast = match (self.ty(value).bits() > ty.bits(), signed) {
            (true, _) => Cast::Trunc,
            (false, true) => Cast::SExt,
            (false, false) => Cast::ZExt,
        };
        self.cast(cast, value, ty)
    }

    /// Reads the bits of `parts`, lowest first, as `count` values of type `ty`.
    pub fn regroup(&mut self, parts: &[Value], ty: Ty, count: usize) -> Vec<Value> {
        let from = self.ty(parts[0]).bits() as usize;
        let to = ty.bits() as usize;
        (0..count)
            .map(|index| {
                let (start, end) = (index * to, (index + 1) * to);
                let mut bits = self.f.constant(ty.as_int(), 0);
                for (at, &part) in parts
                    .iter()
                    .enumerate()
                    .take(end.div_ceil(from))
                    .skip(start / from)
                {
                    let part = self.cast(Cast::Bits, part, Ty::int(from as u32));
                    let part =
                        self.bin_const(Bin::LShr, part, start.saturating_sub(at * from) as u64);
                    let part = self.resize(part, ty.as_int(), false);
                    let part =
                        self.bin_const(Bin::Shl, part, (at * from).saturating_sub(start) as u64);
                    bits = self.bin(Bin::Or, bits, part);
                }
                self.cast(Cast::Bits, bits, ty)
            })
            .collect()
    }

    /// Ends the block.
    pub fn finish(&mut self, exit: Exit) {
        self.f[self.block].exit = exit;
        self.f[self.block].exit_location = self.location;
    }
}

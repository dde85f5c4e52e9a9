//! Makes integer expressions, conditions and indices. None of them has a side effect.

use super::Generator;
use super::markup::replaceable;
use super::plan::{INT, Type, UINT};
use super::scope::Variable;

impl Generator {
    /// An expression of any integer type, which is the same in the whole group if `uniform` is set.
    pub fn expression(&mut self, depth: usize, uniform: bool) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(uniform);
        };
        let ty = Type::any(&mut self.rng);
        // Arithmetic that can overflow is done without a sign, and without promotion to `int`.
        let wide = Type {
            bits: ty.bits.max(32),
            signed: false,
        };
        let kind = self.rng.u8(..20);
        if kind < 4 {
            return replaceable(self.load(uniform));
        }
        let a = self.expression(depth, uniform);
        let b = self.expression(depth, uniform);
        replaceable(match kind {
            4 => format!("({ty}){a}"),
            5 => format!("({} ? ({ty}){a} : ({ty}){b})", self.condition(uniform)),
            6 => format!("(({ty}){a} >> ({b} & {}))", ty.bits - 1),
            7 => format!("({ty})(({wide}){a} << ({b} & {}))", ty.bits - 1),
            8 => format!(
                "(({ty}){a} {} ({ty})(({b} & 63) + 1))",
                self.pick(&["/", "%"])
            ),
            9..12 => {
                let (name, count) = *self.rng.choice(&self.plan.built_ins).unwrap();
                let operands = [a, b, self.leaf(uniform)].map(|operand| format!("({ty}){operand}"));
                format!("{name}({})", operands[..count].join(", "))
            }
            12 if self.plan.has_floats => self.through_float(&a),
            _ => {
                let symbol = self.pick(&["+", "+", "-", "*", "^", "&", "|"]);
                format!("({ty})(({wide}){a} {symbol} ({wide}){b})")
            }
        })
    }

    pub fn value(&mut self) -> String {
        let (depth, uniform) = (self.pick(&[0, 1, 1, 1, 2]), self.chance(10));
        self.expression(depth, uniform)
    }

    pub fn leaf(&mut self, uniform: bool) -> String {
        let fits = |variable: &&Variable| variable.is_uniform || !uniform;
        let scope = &self.scope;
        let variable = match self.rng.u8(..12) {
            0 => return format!("{:#x}UL", self.rng.u64(..) >> self.rng.u32(..64)),
            1 => return self.rng.u8(..9).to_string(),
            2 | 3 => return self.id(uniform),
            4..6 => scope.counters.iter().rfind(fits),
            6..8 => scope.latest.as_ref().filter(fits),
            _ => None,
        };
        let all: Vec<_> = scope.variables.iter().filter(fits).collect();
        match variable.or_else(|| self.rng.choice(all)) {
            Some(variable) => variable.name.clone(),
            None => self.id(uniform),
        }
    }

    fn id(&mut self, uniform: bool) -> String {
        if !uniform && self.chance(70) {
            return self.rng.choice(&self.scope.ids).unwrap().name.clone();
        }
        let name = match (uniform, self.plan.observes_groups && self.chance(60)) {
            (true, true) => self.pick(&["group_id", "local_size"]),
            (true, false) => self.pick(&["global_size", "global_offset"]),
            (false, true) => "local_id",
            (false, false) => "global_id",
        };
        let ty = self.pick(&["int", "uint", "long"]);
        format!(
            "({ty})get_{name}({})",
            self.rng.usize(..self.plan.range.dims)
        )
    }

    /// A truth value that often differs between neighbours, or between the two ends of a row.
    pub fn condition(&mut self, uniform: bool) -> String {
        let depth = self.pick(&[0, 0, 1]);
        let a = self.expression(depth, uniform);
        replaceable(match self.rng.u8(..10) {
            0..4 => format!("(({a} & {}) != 0)", self.pick(&[1, 1, 2, 3, 6])),
            4 => format!("(({} & 1) == 0)", self.load(uniform)),
            5 | 6 => format!(
                "({} {} {})",
                self.id(uniform),
                self.pick(&["<", ">", "=="]),
                self.rng.u8(..20)
            ),
            7 => {
                let (a, b) = (self.condition(uniform), self.condition(uniform));
                format!("({a} {} {b})", self.pick(&["&&", "||"]))
            }
            _ => {
                let (ty, symbol) = (
                    Type::any(&mut self.rng),
                    self.pick(&["<", "<=", "!=", "=="]),
                );
                format!("(({ty}){a} {symbol} ({ty}){})", self.leaf(uniform))
            }
        })
    }

    /// An index below `bound`.
    pub fn index(&mut self, bound: usize, uniform: bool) -> String {
        if !uniform && self.slips() {
            let ty = self.pick(&["char", "short", "int", "uint", "long"]);
            return format!("({ty}){}", self.value());
        }
        let known = self.scope.indices.iter().chain(&self.scope.ids);
        let known: Vec<_> = known
            .filter(|index| index.bound <= bound && !uniform)
            .collect();
        match (self.rng.u8(..10), self.rng.choice(known)) {
            (0..3, Some(index)) => index.name.clone(),
            (3..5, _) if !uniform && bound > 8 => self.strided(bound),
            (0..6, _) => self.rng.usize(..bound).to_string(),
            _ => {
                let (depth, uniform) = (self.pick(&[0, 0, 1]), uniform || self.chance(30));
                format!("(uint){} % {bound}", self.expression(depth, uniform))
            }
        }
    }

    /// An index below `bound` that rises or falls by a fixed step from one work-item to the next.
    pub fn strided(&mut self, bound: usize) -> String {
        let id = self.rng.choice(&self.scope.ids).unwrap().clone();
        let most = (bound - 2) / id.bound;
        if most == 0 {
            return format!("{} % {bound}", id.name);
        }
        let step = self.pick(&[1, most.min(2), most.min(3), most, most, most]);
        let start = match self.rng.u8(..4) {
            0 => self.rng.u8(..2).to_string(),
            1 => format!("(int)({} & 1)", self.leaf(true)),
            _ => format!("(int)({} & 1)", self.load(true)),
        };
        match self.rng.bool() {
            true => format!("{start} + {} * {step}", id.name),
            false => format!("{start} + ({} - {}) * {step}", id.bound, id.name),
        }
    }

    /// Reads the bits of an integer as a floating-point number, and computes with that.
    fn through_float(&mut self, bits: &str) -> String {
        let float = match self.plan.device.has_half && self.chance(30) {
            true => format!("(float)as_half((ushort){bits})"),
            false => format!("as_float((uint){bits})"),
        };
        // The sum is never a denormal number, which some devices flush to zero.
        format!("bits_of_number({float} + 0.5f)")
    }

    /// A statement that makes the kernel's result depend on `value`.
    pub fn observe(&mut self, value: &str, ty: Type) -> String {
        let view = match ty.bits {
            64 => format!("(uint)((ulong){value} % 0xfffffffbu)"),
            16 | 32 if self.plan.has_floats && self.chance(50) => self.through_float(value),
            _ => format!("({}){value}", self.pick(&[INT, UINT])),
        };
        format!("sum = sum * 31 + {view};\n")
    }
}

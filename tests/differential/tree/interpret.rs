//! The reference: runs a program one work-item after another.
//!
//! Barriers need no threads. A group is run again and again from its start, and each time its
//! work-items stop at the first exchange whose values are not yet known, which makes them known.

use super::ast::*;
use std::array::from_fn;
use std::fmt::Debug;
use std::ops::ControlFlow::{self, Break, Continue};

/// The error names the first output that is not what it should be.
pub fn check(program: &Program, pointer_bits: u32, got: &Outputs) -> Result<(), String> {
    let expected = run(program, pointer_bits);
    compare("out", &got.variables, &expected.variables)?;
    compare("rows", &got.rows, &expected.rows)?;
    compare("the bytes of own", &got.own, &expected.own)?;
    compare("sums", &got.sums, &expected.sums)
}

fn compare<T: PartialEq + Debug>(name: &str, got: &[T], expected: &[T]) -> Result<(), String> {
    match (0..got.len()).find(|&index| got[index] != expected[index]) {
        Some(index) => Err(format!(
            "{name}[{index}] is {:x?}, not {:x?}",
            got[index], expected[index]
        )),
        None => Ok(()),
    }
}

fn run(program: &Program, pointer_bits: u32) -> Outputs {
    let mut outputs = program.blank_outputs();
    for group in coordinates(from_fn(|dim| {
        program.global[dim].div_ceil(program.local[dim])
    })) {
        let size = from_fn(|dim| {
            program.local[dim].min(program.global[dim] - group[dim] * program.local[dim])
        });
        let mut exchanges = Vec::new();
        loop {
            let mut trial = outputs.clone();
            let mut published = Vec::new();
            for local in coordinates(size) {
                let mut item = Item {
                    program,
                    pointer_bits,
                    outputs: &mut trial,
                    exchanges: exchanges.iter(),
                    group,
                    size,
                    local,
                    variables: (0..program.variables.len() as u64).collect(),
                    arrays: [
                        [0; ARRAY_LEN],
                        from_fn(|index| if index < 3 { index as u64 + 1 } else { 0 }),
                    ],
                    fuel: [FUEL; 2],
                    walk: (1, 0),
                };
                item.walk.1 = item.index() as u64;
                published.extend(item.run());
            }
            if published.is_empty() {
                outputs = trial;
                break;
            }
            assert_eq!(
                published.len(),
                size.iter().product::<usize>(),
                "a barrier diverges"
            );
            exchanges.push(published);
        }
    }
    outputs
}

/// With x fastest.
fn coordinates([x, y, z]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..x * y * z).map(move |index| [index % x, index / x % y, index / x / y])
}

enum Jump {
    Goto(usize),
    Break,
    Continue,
    Return,
    /// The work-item has published this value, and must wait for the others'.
    Wait(u64),
}

struct Item<'a> {
    program: &'a Program,
    pointer_bits: u32,
    outputs: &'a mut Outputs,
    /// The known exchanges that are still ahead.
    exchanges: std::slice::Iter<'a, Vec<u64>>,
    group: [usize; 3],
    size: [usize; 3],
    local: [usize; 3],
    variables: Vec<u64>,
    arrays: [[u64; ARRAY_LEN]; 2],
    fuel: [u32; 2],
    /// The input that the walking pointer is in, and its element.
    walk: (usize, u64),
}

/// Outside `bytes`, 0.
fn read(bytes: &[u8], offset: usize, ty: Type) -> u64 {
    let element = bytes
        .get(offset..)
        .and_then(|rest| rest.get(..ty.size()))
        .unwrap_or_default();
    ty.wrap(
        element
            .iter()
            .rfold(0, |value, &byte| value << 8 | u64::from(byte)),
    )
}

/// Outside `bytes`, nothing.
fn write(bytes: &mut [u8], offset: usize, ty: Type, value: u64) {
    if let Some(element) = bytes
        .get_mut(offset..)
        .and_then(|rest| rest.get_mut(..ty.size()))
    {
        element.copy_from_slice(&value.to_le_bytes()[..ty.size()]);
    }
}

fn number(ty: Type, value: u64) -> i128 {
    let value = ty.wrap(value);
    if ty.signed {
        (value as i64).into()
    } else {
        value.into()
    }
}

fn binary(op: Binary, ty: Type, a: u64, b: u64) -> u64 {
    let (x, y) = (number(ty, a), number(ty, b));
    let (divisor, shift) = (i128::from(b & 63) + 1, b % u64::from(ty.bits));
    (match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x.wrapping_mul(y),
        Binary::Div => x / divisor,
        Binary::Rem => x % divisor,
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x << shift,
        Binary::Shr => x >> shift,
        Binary::Min => x.min(y),
        Binary::Max => x.max(y),
    }) as u64
}

impl Item<'_> {
    /// Gives the value that it publishes, if it stops at an exchange.
    fn run(&mut self) -> Option<u64> {
        match self.block(&self.program.body) {
            Break(Jump::Wait(value)) => return Some(value),
            Break(_) => {}
            Continue(()) => {
                let (items, item) = (self.program.items(), self.index());
                for (variable, &value) in self.variables.iter().enumerate() {
                    self.outputs.variables[variable * items + item] = value;
                }
            }
        }
        None
    }

    fn position(&self, dim: usize) -> usize {
        self.group[dim] * self.program.local[dim] + self.local[dim]
    }

    fn index(&self) -> usize {
        (0..3).rfold(0, |outer, dim| {
            outer * self.program.global[dim] + self.position(dim)
        })
    }

    fn assign(&mut self, variable: usize, value: u64) {
        self.variables[variable] = self.program.variables[variable].wrap(value);
    }

    fn modulo(&self, expr: &Expr, modulus: usize) -> usize {
        self.eval(expr) as u32 as usize % modulus
    }

    /// The private array that is meant, if it is one, and the element's index or byte offset.
    fn element(&self, array: Array, args: &[Expr]) -> (Option<usize>, usize) {
        let index = self.modulo(&args[0], ARRAY_LEN);
        match array {
            Array::Private(number) => (Some(number), index),
            Array::Either => (Some(self.modulo(&args[1], 2)), index),
            Array::Own => (
                None,
                (self.index() * ARRAY_LEN + index) * self.program.array_type.size(),
            ),
        }
    }

    fn load(&self, input: usize, element: u64, ty: Type) -> u64 {
        let size_t = Type {
            bits: self.pointer_bits,
            signed: false,
        };
        read(
            &self.program.inputs[input],
            size_t.wrap(element.wrapping_mul(ty.size() as u64)) as usize,
            ty,
        )
    }

    fn choose(&self, choice: Choice, published: &[u64], from: &Expr) -> u64 {
        let id = (0..3).rfold(0, |outer, dim| outer * self.size[dim] + self.local[dim]);
        let lanes = self.program.sub_group_size.unwrap_or(1);
        let sub_group = published.chunks(lanes).nth(id / lanes).unwrap();
        let sum = |values: &[u64]| {
            values
                .iter()
                .fold(0, |sum: u64, &value| sum.wrapping_add(value))
        };
        match choice {
            Choice::Wrapped => published[self.modulo(from, published.len())],
            Choice::Guarded => published
                .get(self.eval(from) as u32 as usize)
                .copied()
                .unwrap_or(0),
            Choice::Shuffle => sub_group[self.modulo(from, sub_group.len())],
            Choice::Reduce => sum(sub_group),
            Choice::Scan => sum(&sub_group[..=id % lanes]),
        }
    }

    fn eval(&self, Expr { ty, op, args }: &Expr) -> u64 {
        let arg = |index: usize| self.eval(&args[index]);
        ty.wrap(match *op {
            Op::Constant(value) => value,
            Op::Variable(variable) => self.variables[variable],
            Op::Parameter => self.program.parameter.into(),
            Op::Id(id, dim) => {
                (match id {
                    Id::Global => self.program.offset[dim] + self.position(dim),
                    Id::GlobalSize => self.program.global[dim],
                    Id::Local => self.local[dim],
                    Id::LocalSize => self.size[dim],
                    Id::Group => self.group[dim],
                }) as u64
            }
            Op::Cast => arg(0),
            Op::Binary(op) => binary(op, *ty, arg(0), arg(1)),
            Op::Compare(op) => {
                let order = number(args[0].ty, arg(0)).cmp(&number(args[0].ty, arg(1)));
                [order.is_lt(), order.is_le(), order.is_eq(), order.is_ne()][op as usize].into()
            }
            Op::And => (arg(0) != 0 && arg(1) != 0).into(),
            Op::Or => (arg(0) != 0 || arg(1) != 0).into(),
            Op::Select => arg(if arg(0) != 0 { 1 } else { 2 }),
            Op::Affine(scale) => arg(0).wrapping_mul(scale as u64).wrapping_add(arg(1)),
            Op::FloatProduct => (i64::from(arg(0) as i16) * i64::from(arg(1) as i8) / 4) as u64,
            Op::Load { source, pick, .. } => {
                let (input, index) = match source {
                    Source::Global => (0, arg(0)),
                    Source::Constant => (2, arg(0)),
                    Source::Either => (arg(1) as usize & 1, arg(0)),
                    Source::Laundered => (1, arg(0) & 63),
                    Source::Walking => (self.walk.0, self.walk.1.wrapping_add(arg(0))),
                };
                self.load(input, index.wrapping_add(pick as u64), *ty)
            }
            Op::Neighbours => (0..3).fold(0, |sum: u64, step| {
                sum.wrapping_add(self.load(0, arg(0).wrapping_add(step), *ty))
            }),
            Op::Table => TABLE[arg(0) as usize % 8],
            Op::Element(array) => match self.element(array, args) {
                (Some(array), index) => self.arrays[array][index],
                (None, offset) => read(&self.outputs.own, offset, *ty),
            },
        })
    }

    fn block(&mut self, block: &[Stmt]) -> ControlFlow<Jump> {
        block.iter().try_for_each(|stmt| self.statement(stmt))
    }

    fn statement(
        &mut self,
        Stmt {
            action,
            args,
            blocks,
        }: &Stmt,
    ) -> ControlFlow<Jump> {
        let first = args.first().map_or(0, |arg| self.eval(arg));
        match *action {
            Action::Assign(variable) => self.assign(variable, first),
            Action::SetElement(array) => {
                let (ty, value) = (self.program.array_type, self.eval(&args[2]));
                match self.element(array, args) {
                    (Some(array), index) => self.arrays[array][index] = value,
                    (None, offset) => write(&mut self.outputs.own, offset, ty, value),
                }
            }
            Action::SetRow(row) => {
                let Row {
                    ty,
                    width,
                    reversed,
                } = self.program.rows[row];
                let index = if reversed {
                    self.program.items() - 1 - self.index()
                } else {
                    self.index()
                };
                for step in 0..width {
                    let offset = ((index * width + step) * ty.size())
                        .wrapping_add_signed(self.program.row_start(row));
                    write(&mut self.outputs.rows, offset, ty, first ^ step as u64);
                }
            }
            Action::Accumulate => {
                let (index, value) = (self.modulo(&args[0], SUMS), self.eval(&args[1]) as u32);
                self.outputs.sums[index] = self.outputs.sums[index].wrapping_add(value);
            }
            Action::Exchange(variable, choice) => match self.exchanges.next() {
                Some(published) => self.assign(variable, self.choose(choice, published, &args[1])),
                None => return Break(Jump::Wait(self.program.array_type.wrap(first))),
            },
            Action::Walk(None) => self.walk.1 = self.walk.1.wrapping_add(first),
            Action::Walk(Some(input)) => self.walk = (input, first),
            Action::If => {
                return self.block(
                    blocks
                        .get(usize::from(first == 0))
                        .map_or(&[], |block| block),
                );
            }
            Action::Loop {
                counter,
                test_first,
            } => return self.repeat(counter, test_first, &args[0], &blocks[0]),
            Action::Switch => {
                return match blocks
                    .iter()
                    .skip(first as usize % 4)
                    .try_for_each(|block| self.block(block))
                {
                    Break(Jump::Break) => Continue(()),
                    other => other,
                };
            }
            Action::Labels(first_label) => {
                let mut next = 0;
                while let Some(block) = blocks.get(next) {
                    next = match self.block(block) {
                        Continue(()) => next + 1,
                        Break(Jump::Goto(label))
                            if label.wrapping_sub(first_label) < blocks.len() =>
                        {
                            label - first_label
                        }
                        other => return other,
                    };
                }
            }
            _ if first == 0 => {}
            Action::Goto { supply, .. } if self.fuel[supply] == 0 => {}
            Action::Goto { label, supply } => {
                self.fuel[supply] -= 1;
                return Break(Jump::Goto(label));
            }
            Action::Break => return Break(Jump::Break),
            Action::Continue => return Break(Jump::Continue),
            Action::Return => return Break(Jump::Return),
        }
        Continue(())
    }

    fn repeat(
        &mut self,
        counter: usize,
        mut test: bool,
        bound: &Expr,
        body: &Block,
    ) -> ControlFlow<Jump> {
        self.variables[counter] = 0;
        while !test || self.variables[counter] < self.modulo(bound, MAX_TRIPS as usize) as u64 {
            match self.block(body) {
                Break(Jump::Break) => break,
                Continue(()) | Break(Jump::Continue) => self.variables[counter] += 1,
                other => return other,
            }
            test = true;
        }
        Continue(())
    }
}

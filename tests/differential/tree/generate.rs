//! Makes a random program from a seed.
//!
//! A place in a program is convergent if the whole group reaches it together. Only there may a
//! barrier stand or a uniform variable change, and no jump leads there from a divergent place.

use super::ast::*;
use fastrand::Rng;
use std::ops::Range;

const MAX_DEPTH: usize = 3;
const VARYING: Range<usize> = 0..5;
const UNIFORM: Range<usize> = 5..7;
/// Loop counters follow, one of each kind for each depth.
const VARYING_COUNTERS: Range<usize> = 7..7 + MAX_DEPTH;
const UNIFORM_COUNTERS: Range<usize> = 7 + MAX_DEPTH..7 + 2 * MAX_DEPTH;
const ROWS: usize = 4;

/// `modern` allows sub-groups, and a global size that is no multiple of the local size.
pub fn program(seed: u64, modern: bool) -> Program {
    let mut rng = Rng::with_seed(seed);
    let dims = rng.choice([1, 1, 2, 3]).unwrap();
    let (mut global, mut local, mut offset) = ([1; 3], [1; 3], [0; 3]);
    let uneven = modern && rng.u8(..3) == 0;
    for dim in 0..dims {
        let room = 200 / local.iter().product::<usize>();
        let sizes = [1, 2, 3, 5, 7, 8, 13, 16, 17, 32, 33, 64, 100, 128];
        local[dim] = rng.choice(sizes).unwrap().min(room);
        global[dim] =
            local[dim] * rng.usize(1..=4 - dims) + if uneven { rng.usize(..local[dim]) } else { 0 };
        offset[dim] = rng.choice([0, 0, 0, 5, 250]).unwrap();
    }
    let mut variables: Vec<_> = (0..UNIFORM.end).map(|_| any_type(&mut rng)).collect();
    variables.resize(UNIFORM_COUNTERS.end, INT);
    let row = |rng: &mut Rng| Row {
        ty: any_type(rng),
        width: any_width(rng),
        reversed: rng.u8(..4) == 0,
    };
    let observes_groups = rng.u8(..4) > 0;
    let mut program = Program {
        variables,
        array_type: any_type(&mut rng),
        rows: (0..ROWS).map(|_| row(&mut rng)).collect(),
        body: Vec::new(),
        observes_groups,
        sub_group_size: (observes_groups && modern && rng.u8(..3) == 0).then(|| 8 << rng.u8(..3)),
        dims,
        global,
        local,
        offset,
        parameter: rng.u32(..40),
        inputs: [(); 3].map(|()| (0..INPUT_SIZE).map(|_| rng.u8(..)).collect()),
    };

    let mut generator = Generator {
        rng,
        program: &program,
        labels: 0,
        budget: 0,
    };
    let start = Place {
        convergent: true,
        depth: 0,
        in_loop: false,
        labels: Vec::new(),
        may_return: true,
    };
    let mut body: Block = VARYING
        .map(|variable| generator.assignment(variable))
        .collect();
    // After the last convergent place, any work-item may return.
    for place in [
        start.clone(),
        Place {
            convergent: false,
            ..start
        },
    ] {
        generator.budget = generator.rng.usize(4..20);
        while generator.budget > 0 {
            body.push(generator.statement(&place));
        }
    }
    program.body = body;
    program
}

fn any_type(rng: &mut Rng) -> Type {
    Type {
        bits: rng.choice([8, 16, 32, 32, 32, 64]).unwrap(),
        signed: rng.bool(),
    }
}

fn any_width(rng: &mut Rng) -> usize {
    rng.choice([1, 1, 1, 1, 2, 3, 4, 8]).unwrap()
}

#[derive(Clone)]
struct Place {
    convergent: bool,
    depth: usize,
    /// The jumps that may be made from here.
    in_loop: bool,
    labels: Vec<usize>,
    may_return: bool,
}

struct Generator<'a> {
    rng: Rng,
    program: &'a Program,
    labels: usize,
    /// Statements still to be made.
    budget: usize,
}

fn node(ty: Type, op: Op, args: impl Into<Vec<Expr>>) -> Expr {
    Expr {
        ty,
        op,
        args: args.into(),
    }
}

fn simple(action: Action, args: impl Into<Vec<Expr>>) -> Stmt {
    Stmt {
        action,
        args: args.into(),
        blocks: Vec::new(),
    }
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn statement(&mut self, place: &Place) -> Stmt {
        self.budget = self.budget.saturating_sub(1);
        let barriers = place.convergent && self.program.observes_groups;
        match self.rng.u8(..21) {
            0..6 if place.depth < MAX_DEPTH => self.compound(place),
            6..9 if place.depth > 0 || self.rng.u8(..4) == 0 => self.jump(place),
            9..12 if barriers => self.exchange(),
            18 => {
                let restart = self.pick(&[None, None, None, Some(0), Some(1)]);
                let uniform = self.rng.bool();
                let step = if restart.is_some() {
                    self.affine(false)
                } else {
                    self.small(uniform)
                };
                simple(Action::Walk(restart), [node(SHORT, Op::Cast, [step])])
            }
            12 if place.convergent => simple(
                Action::Assign(self.rng.usize(UNIFORM)),
                [self.expr(2, true)],
            ),
            13 | 14 => simple(
                Action::SetElement(self.array()),
                [self.value(), self.condition(false), self.value()],
            ),
            15 | 16 => simple(Action::SetRow(self.rng.usize(..ROWS)), [self.value()]),
            17 => simple(Action::Accumulate, [self.value(), self.value()]),
            _ => {
                let variable = self.rng.usize(VARYING);
                self.assignment(variable)
            }
        }
    }

    fn exchange(&mut self) -> Stmt {
        use Choice::*;
        let choice = match self.program.sub_group_size {
            Some(_) => self.pick(&[Wrapped, Shuffle, Shuffle, Reduce, Scan]),
            None => self.pick(&[Wrapped, Guarded]),
        };
        let from = if choice == Guarded || self.rng.bool() {
            self.affine(false)
        } else {
            self.value()
        };
        simple(
            Action::Exchange(self.rng.usize(VARYING), choice),
            [self.value(), from],
        )
    }

    /// Often keeps the old value in the new one, so that no earlier fault is lost.
    fn assignment(&mut self, variable: usize) -> Stmt {
        let (ty, mut value) = (self.program.variables[variable], self.value());
        if self.rng.u8(..3) > 0 {
            let op = Op::Binary(self.pick(&[Binary::Add, Binary::Xor, Binary::Sub]));
            value = node(ty, op, [node(ty, Op::Variable(variable), []), value]);
        }
        simple(Action::Assign(variable), [value])
    }

    fn jump(&mut self, place: &Place) -> Stmt {
        let mut actions = Vec::new();
        if place.in_loop {
            actions.extend([Action::Break, Action::Continue, Action::Break]);
        }
        let supply = usize::from(place.convergent);
        actions.extend(
            place
                .labels
                .iter()
                .map(|&label| Action::Goto { label, supply }),
        );
        if place.may_return && (actions.is_empty() || self.rng.bool()) && self.rng.bool() {
            actions.push(Action::Return);
        }
        match self.rng.choice(actions) {
            Some(action) => simple(action, [self.condition(place.convergent)]),
            None => self.assignment(VARYING.start),
        }
    }

    fn compound(&mut self, outer: &Place) -> Stmt {
        let convergent = outer.convergent && self.rng.bool();
        let mut place = Place {
            convergent,
            depth: outer.depth + 1,
            ..outer.clone()
        };
        if outer.convergent && !convergent {
            (place.in_loop, place.labels, place.may_return) = (false, Vec::new(), false);
        }
        let uniform = convergent || self.rng.u8(..5) == 0;
        let (action, args, blocks) = match self.rng.u8(..10) {
            0..3 => (
                Action::If,
                vec![self.condition(uniform)],
                self.rng.usize(1..=2),
            ),
            3..7 => {
                place.in_loop = true;
                let counters = if convergent {
                    UNIFORM_COUNTERS
                } else {
                    VARYING_COUNTERS
                };
                let action = Action::Loop {
                    counter: counters.start + outer.depth,
                    test_first: self.rng.bool(),
                };
                (action, vec![self.expr(1, uniform)], 1)
            }
            7 => (Action::Switch, vec![self.expr(1, uniform)], 3),
            _ => {
                let (first, count) = (self.labels, self.rng.usize(2..=3));
                self.labels += count;
                place.labels.extend(first..self.labels);
                (Action::Labels(first), Vec::new(), count)
            }
        };
        let mut blocks: Vec<Block> = (0..blocks).map(|_| self.block(&place)).collect();
        if let Action::Labels(_) = action {
            blocks
                .iter_mut()
                .for_each(|block| block.push(self.jump(&place)));
        }
        Stmt {
            action,
            args,
            blocks,
        }
    }

    fn block(&mut self, place: &Place) -> Block {
        let len = self.rng.usize(1..=3.min(self.budget.max(1)));
        (0..len).map(|_| self.statement(place)).collect()
    }

    fn value(&mut self) -> Expr {
        let (depth, uniform) = (self.rng.usize(..=2), self.rng.u8(..8) == 0);
        self.expr(depth, uniform)
    }

    /// A truth value that often differs between neighbours, or between the two ends of a row.
    fn condition(&mut self, uniform: bool) -> Expr {
        let constant = |value| node(UINT, Op::Constant(value), []);
        match self.rng.u8(..8) {
            0..3 => {
                let bits = node(
                    UINT,
                    Op::Binary(Binary::And),
                    [self.expr(1, uniform), constant(self.pick(&[1, 3, 6]))],
                );
                node(INT, Op::Compare(Compare::Equal), [bits, constant(0)])
            }
            3 | 4 => node(
                INT,
                Op::Compare(Compare::Less),
                [self.small(uniform), self.small(true)],
            ),
            5 => node(
                INT,
                self.pick(&[Op::And, Op::Or]),
                [self.condition(uniform), self.condition(uniform)],
            ),
            _ => {
                let compare = self.pick(&[
                    Compare::Less,
                    Compare::LessEqual,
                    Compare::Equal,
                    Compare::NotEqual,
                ]);
                node(
                    INT,
                    Op::Compare(compare),
                    [self.expr(1, uniform), self.expr(0, uniform)],
                )
            }
        }
    }

    /// A leaf from 0 to a few thousand.
    fn small(&mut self, uniform: bool) -> Expr {
        let ids = match (self.program.observes_groups, uniform) {
            (true, true) => &[Id::GlobalSize, Id::LocalSize, Id::Group][..],
            (true, false) => &[Id::Global, Id::Local],
            (false, true) => &[Id::GlobalSize],
            (false, false) => &[Id::Global],
        };
        match self.rng.u8(..if uniform { 5 } else { 12 }) {
            0 => node(INT, Op::Constant(self.rng.u64(..40)), []),
            1 => node(UINT, Op::Parameter, []),
            2 => node(INT, Op::Variable(self.rng.usize(UNIFORM_COUNTERS)), []),
            5 => node(INT, Op::Variable(self.rng.usize(VARYING_COUNTERS)), []),
            _ => {
                let dim = if self.rng.bool() {
                    0
                } else {
                    self.rng.usize(..self.program.dims)
                };
                node(ULONG, Op::Id(self.pick(ids), dim), [])
            }
        }
    }

    fn affine(&mut self, uniform: bool) -> Expr {
        let ty = self.pick(&[
            INT,
            INT,
            UINT,
            Type {
                bits: 64,
                signed: true,
            },
        ]);
        let scale = self.pick(&[1, 1, 1, 2, 3, 4, -1]);
        node(
            ty,
            Op::Affine(scale),
            [self.small(uniform), self.small(true)],
        )
    }

    fn index(&mut self, depth: usize, uniform: bool) -> Expr {
        match self.rng.u8(..8) {
            0..4 => self.affine(uniform),
            4 => node(SHORT, Op::Cast, [self.expr(depth, uniform)]),
            // A narrow index wraps in the middle of a vector of work-items.
            5 => node(
                Type {
                    bits: 8,
                    signed: self.rng.bool(),
                },
                Op::Cast,
                [self.affine(uniform)],
            ),
            _ => node(
                Type {
                    bits: 8,
                    signed: false,
                },
                Op::Cast,
                [self.expr(depth, uniform)],
            ),
        }
    }

    fn array(&mut self) -> Array {
        self.pick(&[
            Array::Private(0),
            Array::Private(0),
            Array::Private(1),
            Array::Either,
            Array::Own,
        ])
    }

    fn leaf(&mut self, uniform: bool) -> Expr {
        let variable = self
            .rng
            .usize(if uniform { UNIFORM } else { 0..UNIFORM.end });
        match self.rng.u8(..8) {
            0 => {
                let ty = any_type(&mut self.rng);
                node(
                    ty,
                    Op::Constant(ty.wrap(self.rng.u64(..) >> self.rng.u32(..64))),
                    [],
                )
            }
            1..3 => self.small(uniform),
            _ => node(self.program.variables[variable], Op::Variable(variable), []),
        }
    }

    fn expr(&mut self, depth: usize, uniform: bool) -> Expr {
        use Binary::*;
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(uniform);
        };
        let ty = any_type(&mut self.rng);
        match self.rng.u8(..23) {
            20 => node(ty, Op::Neighbours, [self.index(depth, uniform)]),
            21 => node(UINT, Op::Table, [self.expr(depth, uniform)]),
            22 if !uniform => {
                let op = Op::Load {
                    source: Source::Walking,
                    width: 1,
                    pick: 0,
                };
                node(
                    self.program.array_type,
                    op,
                    [self.small(true), self.leaf(true)],
                )
            }
            0 => node(ty, Op::Cast, [self.expr(depth, uniform)]),
            1 => self.affine(uniform),
            2 => node(
                INT,
                Op::FloatProduct,
                [self.expr(depth, uniform), self.expr(depth, uniform)],
            ),
            3 if self.rng.bool() => node(
                ty,
                Op::Select,
                [
                    self.condition(uniform),
                    self.expr(depth, uniform),
                    self.expr(depth, uniform),
                ],
            ),
            4..9 => {
                let source = match self.rng.bool() {
                    true => Source::Global,
                    false => self.pick(&[Source::Constant, Source::Either, Source::Laundered]),
                };
                let width = any_width(&mut self.rng);
                let op = Op::Load {
                    source,
                    width,
                    pick: self.rng.usize(..width),
                };
                node(ty, op, [self.index(depth, uniform), self.leaf(uniform)])
            }
            9..11 if !uniform => node(
                self.program.array_type,
                Op::Element(self.array()),
                [self.expr(depth, false), self.leaf(false)],
            ),
            _ => {
                let op = self.pick(&[
                    Add, Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max,
                ]);
                node(
                    ty,
                    Op::Binary(op),
                    [self.expr(depth, uniform), self.expr(depth, uniform)],
                )
            }
        }
    }
}

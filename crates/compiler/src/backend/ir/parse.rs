//! Reads the text form of the IR, which `print.rs` shows.
//!
//! Any word may name a value or a block, and `;` starts a comment. An instruction without a location
//! has that of the one before it.

use super::print::PLAIN_OPS;
use super::*;
use std::str::FromStr;

type Words<'t> = std::iter::Peekable<std::str::SplitWhitespace<'t>>;

impl FromStr for Function {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser::default();
        for line in text.lines() {
            let code = line.split(';').next().unwrap_or_default().trim();
            if !code.is_empty() {
                parser
                    .line(code)
                    .ok_or_else(|| format!("cannot read `{code}`"))?;
            }
        }
        parser.f.verify()?;
        Ok(parser.f)
    }
}

#[derive(Default)]
struct Parser {
    f: Function,
    values: FxHashMap<String, Value>,
    blocks: FxHashMap<String, Block>,
    current: Option<Block>,
    location: Option<Location>,
}

impl Parser {
    fn line(&mut self, code: &str) -> Option<()> {
        let label = code.strip_suffix(':');
        let spaced = label
            .unwrap_or(code)
            .replace('(', " ( ")
            .replace(')', " ) ");
        let words = &mut spaced.split_whitespace().peekable();
        let first = words.next()?;
        if label.is_some() {
            let block = self.block(first);
            self.current = Some(block);
            for word in words.filter(|word| !matches!(*word, "(" | ")")) {
                let (name, ty) = word.split_once(':')?;
                let param = self.value(name)?;
                self.f[param] = Inst::new(Op::Param, parse_type(ty)?, &[]);
                self.f[block].params.push(param);
            }
            return Some(());
        }
        if first == "private" {
            let variable = PrivateVariable {
                size: number(words)?,
                align: number(words)?,
            };
            self.f.private_variables.push(variable);
            return Some(());
        }
        let block = self.current?;
        if first == "rare" {
            self.f[block].is_rare = true;
            return Some(());
        }
        self.f[block].exit = match first {
            "return" => Exit::Return,
            "jump" => Exit::Jump(self.edge(words)?),
            "branch" => Exit::Branch(
                self.value(words.next()?)?,
                [self.edge(words)?, self.edge(words)?],
            ),
            "wait" => Exit::Suspend(Wait::Barrier, self.edge(words)?),
            "prepare_call" => Exit::Suspend(Wait::Call, self.edge(words)?),
            "yield" => Exit::Suspend(Wait::Poll, self.edge(words)?),
            _ => return self.instruction(block, first, words),
        };
        Some(())
    }

    fn instruction(&mut self, block: Block, first: &str, words: &mut Words) -> Option<()> {
        let (value, ty, name) = match first.split_once(':') {
            Some((result, ty)) => (self.value(result)?, parse_type(ty)?, words.nth(1)?),
            None => (
                self.f.add_value(Inst::new(Op::Param, Ty::Void, &[])),
                Ty::Void,
                first,
            ),
        };
        let mut inst = Inst::new(parse_op(name, words)?, ty, &[]);
        for word in words {
            match word {
                "nsw" => inst.flags.no_signed_wrap = true,
                "nuw" => inst.flags.no_unsigned_wrap = true,
                "contract" => inst.flags.contract = true,
                "relaxed" => inst.flags.relaxed = true,
                _ => match word.strip_prefix('@') {
                    Some(chain) => self.location = Some(self.call_chain(chain)?),
                    None => inst.args.push(self.value(word)?),
                },
            }
        }
        self.f[value] = inst;
        self.f.set_location(value, self.location);
        self.f[block].insts.push(value);
        Some(())
    }

    /// Reads `7:12<20:5`. The text form names no files or functions, so all positions share one.
    fn call_chain(&mut self, chain: &str) -> Option<Location> {
        let source = &mut self.f.source;
        let file = source.add_file("text");
        let first = source.functions().next().map(|(function, _)| function);
        let function = first.unwrap_or_else(|| {
            source.add_function(SourceFunction {
                name: "kernel".into(),
                file,
                line: 0,
            })
        });
        let mut inlined_at = None;
        for position in chain.rsplit('<') {
            let (line, column) = position.split_once(':')?;
            inlined_at = Some(source.add_location(LocationData {
                function,
                file,
                line: line.parse().ok()?,
                column: column.parse().ok()?,
                inlined_at,
            }));
        }
        inlined_at
    }

    fn block(&mut self, name: &str) -> Block {
        let is_first = self.blocks.is_empty();
        *self.blocks.entry(name.into()).or_insert_with(|| {
            if is_first {
                Block::ENTRY
            } else {
                self.f.add_block()
            }
        })
    }

    fn edge(&mut self, words: &mut Words) -> Option<Edge> {
        let mut edge = Edge::to(self.block(words.next()?));
        if words.next_if_eq(&"(").is_some() {
            for word in words.take_while(|word| *word != ")") {
                edge.args.push(self.value(word)?);
            }
        }
        Some(edge)
    }

    fn value(&mut self, word: &str) -> Option<Value> {
        let Some((literal, ty)) = word.split_once(':') else {
            let placeholder = || self.f.add_value(Inst::new(Op::Param, Ty::Void, &[]));
            return Some(*self.values.entry(word.into()).or_insert_with(placeholder));
        };
        if ty == "variable" {
            return Some(self.f.variable(literal.parse().ok()?));
        }
        let ty = parse_type(ty)?;
        let bits = match ty {
            _ if literal == "undef" => return Some(self.f.undef(ty)),
            Ty::F32 => literal.parse::<f32>().ok()?.to_bits().into(),
            Ty::F64 => literal.parse::<f64>().ok()?.to_bits(),
            _ => literal.parse::<i128>().ok()? as u64,
        };
        Some(self.f.constant(ty, bits))
    }
}

fn parse_type(word: &str) -> Option<Ty> {
    match word {
        "void" => Some(Ty::Void),
        "f32" => Some(Ty::F32),
        "f64" => Some(Ty::F64),
        _ => word.strip_prefix('i')?.parse().ok().map(Ty::Int),
    }
}

fn number<T: FromStr>(words: &mut Words) -> Option<T> {
    words.next()?.parse().ok()
}

fn parse_op(name: &str, words: &mut Words) -> Option<Op> {
    let slot = |words: &mut Words| match words.next()? {
        "surface" => Some(PrivateSlot::Surface),
        "interleaved" => Some(PrivateSlot::Interleaved {
            start: number(words)?,
            size: number(words)?,
        }),
        _ => None,
    };
    if let Some(id) = Id::from_name(name) {
        return Some(Op::Id(id, number(words)?));
    }
    Some(match name {
        "arg" => Op::Arg(number(words)?),
        "image_field" => Op::Surface(Field::Image(number(words)?)),
        "variable_start" => Op::VariableStart(number(words)?),
        "icmp" => Op::IntCmp(IntCmp::from_name(words.next()?)?),
        "fcmp" => Op::FloatCmp(FloatCmp::from_name(words.next()?)?),
        "class" => Op::FloatClass(number(words)?),
        "load" => Op::Load(parse_access(words)?),
        "element" => Op::Element(number(words)?),
        "store" => Op::Store(parse_access(words)?),
        "atomic" => {
            let kind = match words.next()? {
                "load" => Atomic::Load,
                "xchg" => Atomic::Exchange,
                "cmpxchg" => Atomic::CompareExchange,
                other => Atomic::Update(Bin::from_name(other)?),
            };
            Op::Atomic(kind, parse_access(words)?)
        }
        "slot_load" => Op::SlotLoad(slot(words)?),
        "slot_store" => Op::SlotStore(slot(words)?),
        "input" => {
            let index = number(words)?;
            let passing = match words.next()? {
                "uniform" => Passing::Uniform,
                "varying" => Passing::Varying,
                "guessed" => Passing::Guessed(number(words)?),
                _ => return None,
            };
            Op::Input(index, passing)
        }
        "call" => Op::Call(Call {
            callee: number(words)?,
            effects: Effects {
                may_suspend: words.next_if_eq(&"suspends").is_some(),
                may_poll: words.next_if_eq(&"polls").is_some(),
            },
        }),
        "output" => Op::Output(number(words)?),
        "check" => Op::Check(Claim::from_name(words.next()?)?),
        "reduce" => Op::Reduce(Bin::from_name(words.next()?)?),
        "scan" => Op::Scan(Bin::from_name(words.next()?)?),
        _ => (PLAIN_OPS
            .iter()
            .find(|(_, plain)| *plain == name)
            .map(|(op, _)| *op))
        .or(Bin::from_name(name).map(Op::Bin))
        .or(Cast::from_name(name).map(Op::Cast))
        .or(Math::from_name(name).map(Op::Math))?,
    })
}

fn parse_access(words: &mut Words) -> Option<Access> {
    let mut access = Access::new(1, 1);
    while let Some(word) = words.next_if(|word| word.contains('=')) {
        let (name, value) = word.split_once('=')?;
        match name {
            "count" => access.count = value.parse().ok()?,
            "align" => access.align = value.parse().ok()?,
            "at" => access.displacement = value.parse().ok()?,
            "scale" => access.scale = value.parse().ok()?,
            "signed" => access.signed_index = value == "1",
            "parts" => access.part_size = Some(value.parse().ok()?),
            "proven" => access.proven = value == "1",
            "guarded" => access.guarded = value == "1",
            "private" => {
                let all = [Privacy::Never, Privacy::Maybe, Privacy::Always];
                access.privacy = *all.get(value.parse::<usize>().ok()?)?;
            }
            "tile" => access.tile_step = Some(value.parse().ok()?),
            _ => return None,
        }
    }
    Some(access)
}

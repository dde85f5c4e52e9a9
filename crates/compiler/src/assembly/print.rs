//! Prints a function in LLVM's assembly language.

use super::control::Likelihood;
use super::function::{Access, BranchHint, Function, Instruction, Label, Op};
use super::metadata::{LIKELY, NEVER_UNROLLED, UNLIKELY};
use super::operand::Operand;
use super::signature::Attribute;
use super::types::{Type, list};
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter};

impl Display for Label {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "label %b{}", self.0)
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let linkage = match self.signature.is_internal {
            true => "internal ",
            false => "",
        };
        write!(out, "define {linkage}{}", self.signature.head())?;
        if let Some(source) = self.source {
            write!(out, " !dbg {source}")?;
        }
        out.write_str(" {\n")?;

        let mut edges: FxHashMap<Label, Vec<(Label, &[Operand])>> = FxHashMap::default();
        for block in &self.blocks {
            let passed = block.instructions.last().and_then(|last| self.passed(last));
            if let Some((to, args @ [_, ..])) = passed {
                edges.entry(to).or_default().push((block.label, args));
            }
        }
        for block in &self.blocks {
            writeln!(out, "b{}:", block.label.0)?;
            for (index, param) in block.params.iter().enumerate() {
                let edges = edges[&block.label].iter();
                let incoming =
                    edges.map(|(from, args)| format!("[{:#}, %b{}]", args[index], from.0));
                writeln!(out, "  {param:#} = phi {} {}", param.ty, list(incoming))?;
            }
            for instruction in &block.instructions {
                let mut lines = Lines { out, instruction };
                lines.print(self.operands(instruction))?;
            }
        }
        out.write_str("}\n")
    }
}

/// The text of one instruction, which may take several of LLVM's.
struct Lines<'a, 'f> {
    out: &'a mut Formatter<'f>,
    instruction: &'a Instruction,
}

impl Lines<'_, '_> {
    fn print(&mut self, args: &[Operand]) -> fmt::Result {
        let result = self.instruction.result;
        let ty = result.ty;
        macro_rules! last {
            ($($text:tt)*) => { self.line(None, format_args!($($text)*)) };
        }
        match (&self.instruction.op, args) {
            (Op::Binary(op, None), [a, b]) => last!("{op} {a}, {b:#}"),
            (Op::Binary(op, Some(flag)), [a, b]) => last!("{op} {flag} {a}, {b:#}"),
            (Op::NegateFloat, [value]) => last!("fneg {value}"),
            (Op::Compare(predicate), [a, b]) => last!("{predicate} {a}, {b:#}"),
            (Op::Select, [condition, yes, no]) => last!("select {condition}, {yes}, {no}"),
            (Op::Freeze, [value]) => last!("freeze {value}"),
            (Op::Cast(op), [value]) => last!("{op} {value} to {ty}"),
            (Op::Intrinsic(name), _) => last!("call {ty} @llvm.{name}({})", list(args)),

            // The cast gives the constant a name. LLVM folds it away.
            (Op::Constant(lanes), []) => {
                let lanes = list(lanes.iter().map(|&bits| ty.scalar().constant(bits)));
                last!("bitcast {ty} <{lanes}> to {ty}")
            }
            (Op::BuildVector, _) => {
                let mut before = String::from("poison");
                for (lane, scalar) in args.iter().enumerate() {
                    let step = Some(lane).filter(|_| lane + 1 < args.len());
                    let text = format_args!("insertelement {ty} {before}, {scalar}, i32 {lane}");
                    self.line(step, text)?;
                    before = format!("{result:#}.{lane}");
                }
                Ok(())
            }
            (Op::Splat, [scalar]) => {
                let (poison, picks) = (ty.poison(), ty.with_element(Type::I32).constant(0));
                let first = format_args!("insertelement {poison}, {scalar}, i32 0");
                self.line(Some(0), first)?;
                last!("shufflevector {result}.0, {poison}, {picks}")
            }
            (Op::Insert(lane), [vector, scalar]) => {
                last!("insertelement {vector}, {scalar}, i32 {lane}")
            }
            (Op::Extract, [vector, lane]) => last!("extractelement {vector}, {lane}"),
            (Op::Shuffle(picks), [a, b]) => {
                let lanes = picks.len();
                let picks = list(picks.iter().map(|&pick| Type::I32.constant(pick.into())));
                last!("shufflevector {a}, {b}, <{lanes} x i32> <{picks}>")
            }

            (Op::Variable { ty, align: None }, []) => last!("alloca {ty}"),
            (
                Op::Variable {
                    ty,
                    align: Some(align),
                },
                [],
            ) => last!("alloca {ty}, align {align}"),
            (Op::ElementAddress { element, inbounds }, [pointer, index]) => {
                let promise = if *inbounds { "inbounds " } else { "" };
                last!("getelementptr {promise}{element}, {pointer}, {index}")
            }
            (&Op::Load(access), [address]) => {
                let (kind, end) = access_words(access, ty);
                last!("load {kind}{ty}, {address}{end}")
            }
            (&Op::Store(access), [value, address]) => {
                let (kind, end) = access_words(access, value.ty);
                last!("store {kind}{value}, {address}{end}")
            }
            (Op::AtomicUpdate(op), [address, value]) => {
                last!(
                    "atomicrmw {op} {address}, {value} seq_cst, align {}",
                    ty.bytes()
                )
            }
            (Op::CompareExchange, [address, expected, new]) => {
                let end = format!("seq_cst seq_cst, align {}", ty.bytes());
                let exchange = format_args!("cmpxchg {address}, {expected}, {new} {end}");
                self.line(Some(0), exchange)?;
                last!("extractvalue {{ {ty}, i1 }} {result:#}.0, 0")
            }
            (Op::Fence(order), []) => last!("fence {order}"),

            (Op::Call(call), _) => {
                let (callee, range) = &**call;
                let range = range.as_ref().map_or(String::new(), |range| {
                    format!("range({ty} {}, {}) ", range.start, range.end)
                });
                // This attribute changes the calling convention, so the call must have it too.
                let saves = Attribute::NoCallerSavedRegisters;
                let attribute = match callee.attributes.contains(&saves) {
                    true => format!(" {saves}"),
                    false => String::new(),
                };
                let (convention, name) = (callee.convention, &callee.name);
                let args = callee.arguments(args);
                last!("call {convention}{range}{ty} @{name}({args}){attribute}")
            }
            (Op::CallPointer, [function, args @ ..]) => {
                last!("call {ty} {function:#}({})", list(args))
            }

            (Op::Jump(to), _) => last!("br {to}"),
            (Op::Branch([yes, no], hint), [condition, ..]) => {
                let hint = match hint {
                    BranchHint::Holds(Likelihood::Likely) => LIKELY,
                    BranchHint::Holds(Likelihood::Unlikely) => UNLIKELY,
                    BranchHint::Holds(Likelihood::Unknown) => "",
                    BranchHint::NeverUnrolled => NEVER_UNROLLED,
                };
                last!("br {condition}, {yes}, {no}{hint}")
            }
            (Op::Switch { default, cases }, [value]) => {
                let case = |&(key, label)| format!(" {}, {label}", value.ty.constant(key));
                let cases: String = cases.iter().map(case).collect();
                last!("switch {value}, {default} [{cases} ]")
            }
            (Op::Return, []) => last!("ret void"),
            (Op::Return, [value]) => last!("ret {value}"),
            (Op::Unreachable, []) => last!("unreachable"),
            _ => unreachable!("the writer gives each instruction its number of operands"),
        }
    }

    /// Prints the line that gives the result, or one that gives a numbered `step` towards it.
    fn line(&mut self, step: Option<usize>, text: fmt::Arguments) -> fmt::Result {
        let Instruction {
            result, location, ..
        } = self.instruction;
        match step {
            Some(step) => write!(self.out, "  {result:#}.{step} = {text}")?,
            None if result.ty == Type::VOID => write!(self.out, "  {text}")?,
            None => write!(self.out, "  {result:#} = {text}")?,
        }
        match location {
            Some(location) => writeln!(self.out, ", !dbg {location}"),
            None => self.out.write_str("\n"),
        }
    }
}

/// Returns the words before and after the operands of a load or store of a `ty`.
fn access_words(access: Access, ty: Type) -> (&'static str, String) {
    match access {
        Access::Aligned(align) => ("", format!(", align {align}")),
        Access::Volatile => ("volatile ", String::new()),
        Access::Atomic(order) => ("atomic ", format!(" {order}, align {}", ty.bytes())),
    }
}

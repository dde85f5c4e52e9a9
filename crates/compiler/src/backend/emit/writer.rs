//! Writes one function as LLVM assembly.
//!
//! Text keeps emission free of `unsafe` and easy to test, and parsing it takes a small part of the
//! time that code generation does.

use super::syntax::{POINTER, Reg, Type, int};
use crate::backend::ir::{BOOL, I32, I64, Ty};
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

impl Display for Label {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "label %b{}", self.0)
    }
}

/// A block whose phis are written last, when all edges to it are known.
#[derive(Default)]
struct Meeting {
    /// Where in the body the phis go.
    at: usize,
    params: Vec<Reg>,
    arrivals: Vec<(Label, Vec<Reg>)>,
}

pub struct Writer {
    /// Runs once for each call, before the body.
    preamble: String,
    body: String,
    names: u32,
    current: Label,
    block_start: u32,
    meetings: FxHashMap<Label, Meeting>,
}

/// Metadata that [`Writer::assume`] refers to.
pub const WEIGHTS: &str = r#"!0 = !{!"branch_weights", i32 100000, i32 1}
!1 = !{!"branch_weights", i32 1, i32 1000}"#;

impl Writer {
    pub fn new() -> Self {
        Self {
            preamble: String::new(),
            body: "b0:\n".into(),
            names: 0,
            current: Label(0),
            block_start: 0,
            meetings: FxHashMap::default(),
        }
    }

    pub fn into_body(self) -> String {
        let mut text = format!("preamble:\n{}  br {}\n", self.preamble, Label(0));
        let mut meetings: Vec<Meeting> = self.meetings.into_values().collect();
        meetings.sort_by_key(|meeting| meeting.at);
        let mut copied = 0;
        for Meeting {
            at,
            params,
            arrivals,
        } in meetings
        {
            text += &self.body[std::mem::replace(&mut copied, at)..at];
            for (index, param) in params.into_iter().enumerate() {
                let incoming = arrivals
                    .iter()
                    .map(|(from, values)| format!("[{:#}, %b{}]", values[index], from.0));
                text += &format!("  {param:#} = phi {} {}\n", param.ty, list(incoming));
            }
        }
        text + &self.body[copied..]
    }

    /// Lets `write` add to the preamble.
    pub fn in_preamble<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.preamble, &mut self.body);
        let result = write(self);
        std::mem::swap(&mut self.preamble, &mut self.body);
        result
    }

    pub fn statement(&mut self, text: fmt::Arguments) {
        writeln!(self.body, "  {text}").expect("a string takes any text");
    }

    fn temporary(&mut self, ty: Type) -> Reg {
        self.names += 1;
        Reg::temporary(ty, self.names)
    }

    pub fn inst(&mut self, ty: impl Into<Type>, text: fmt::Arguments) -> Reg {
        let result = self.temporary(ty.into());
        self.statement(format_args!("{result:#} = {text}"));
        result
    }

    /// About how many instructions the current block has.
    pub fn block_length(&self) -> u32 {
        self.names - self.block_start
    }

    pub fn label(&mut self) -> Label {
        self.names += 1;
        Label(self.names)
    }

    pub fn start(&mut self, label: Label) {
        writeln!(self.body, "b{}:", label.0).expect("a string takes any text");
        (self.current, self.block_start) = (label, self.names);
    }

    pub fn jump(&mut self, to: Label) {
        self.statement(format_args!("br {to}"));
    }

    /// Starts a block that the current one falls into.
    pub fn fall_through(&mut self) -> Label {
        let next = self.label();
        self.jump(next);
        self.start(next);
        next
    }

    pub fn branch(&mut self, condition: Reg, yes: Label, no: Label) {
        self.statement(format_args!("br {condition}, {yes}, {no}"));
    }

    /// Goes on if `condition` holds, and gives the block to fill for when it does not.
    pub fn assume(&mut self, condition: Reg, expected: Option<bool>) -> Label {
        let (yes, no) = (self.label(), self.label());
        let weights = expected.map_or("", |holds| if holds { ", !prof !0" } else { ", !prof !1" });
        self.statement(format_args!("br {condition}, {yes}, {no}{weights}"));
        self.start(yes);
        no
    }

    /// Jumps to a block that [`Self::meet`] starts, with a value for each of its parameters.
    pub fn arrive(&mut self, to: Label, values: Vec<Reg>) {
        self.meetings
            .entry(to)
            .or_default()
            .arrivals
            .push((self.current, values));
        self.jump(to);
    }

    /// Starts a block that has been arrived at, and gives its parameters.
    pub fn meet(&mut self, label: Label) -> Vec<Reg> {
        self.start(label);
        let types: Vec<Type> = self.meetings[&label].arrivals[0]
            .1
            .iter()
            .map(|value| value.ty)
            .collect();
        let params: Vec<Reg> = types.into_iter().map(|ty| self.temporary(ty)).collect();
        let meeting = self.meetings.entry(label).or_default();
        (meeting.at, meeting.params) = (self.body.len(), params.clone());
        params
    }

    /// A place on the stack. LLVM turns those that are only loaded and stored whole into registers.
    pub fn variable(&mut self, ty: Type) -> Reg {
        self.in_preamble(|w| w.inst(POINTER, format_args!("alloca {ty}")))
    }

    pub fn load(&mut self, ty: impl Into<Type>, from: Reg) -> Reg {
        let ty = ty.into();
        self.inst(ty, format_args!("load {ty}, {from}, align 1"))
    }

    pub fn store(&mut self, value: Reg, to: Reg) {
        self.statement(format_args!("store {value}, {to}, align 1"));
    }

    /// `pointer` plus a signed number of bytes, or a vector of them.
    pub fn offset(&mut self, pointer: Reg, bytes: Reg) -> Reg {
        if bytes.as_constant() == Some(0) && bytes.ty.lanes.is_none() {
            return pointer;
        }
        self.inst(
            POINTER.with_lanes(bytes.ty.lanes),
            format_args!("getelementptr i8, {pointer}, {bytes}"),
        )
    }

    pub fn offset_by(&mut self, pointer: Reg, bytes: impl Into<u64>) -> Reg {
        self.offset(pointer, int(I64, bytes.into()))
    }

    /// The address of element `index` of an array of `ty`.
    pub fn element(&mut self, ty: Ty, array: Reg, index: Reg) -> Reg {
        self.inst(
            POINTER,
            format_args!("getelementptr {}, {array}, {index}", Type::from(ty)),
        )
    }

    pub fn bin(&mut self, op: &str, a: Reg, b: Reg) -> Reg {
        match (op, a.as_constant(), b.as_constant()) {
            ("add" | "sub" | "shl" | "lshr" | "ashr", _, Some(0))
            | ("mul", _, Some(1))
            | ("mul", Some(0), _) => a,
            ("add", Some(0), _) => b,
            _ => self.inst(a.ty, format_args!("{op} {a}, {b:#}")),
        }
    }

    pub fn bin_const(&mut self, op: &str, a: Reg, bits: u64) -> Reg {
        self.bin(op, a, a.ty.constant(bits))
    }

    pub fn compare(&mut self, predicate: &str, a: Reg, b: Reg) -> Reg {
        let op = if a.ty.scalar().is_float() {
            "fcmp"
        } else {
            "icmp"
        };
        self.inst(a.ty.of(BOOL), format_args!("{op} {predicate} {a}, {b:#}"))
    }

    pub fn compare_const(&mut self, predicate: &str, a: Reg, bits: u64) -> Reg {
        self.compare(predicate, a, a.ty.constant(bits))
    }

    pub fn select(&mut self, condition: Reg, a: Reg, b: Reg) -> Reg {
        self.inst(a.ty, format_args!("select {condition}, {a}, {b}"))
    }

    pub fn convert(&mut self, op: &str, value: Reg, ty: Type) -> Reg {
        if value.ty == ty {
            value
        } else {
            self.inst(ty, format_args!("{op} {value} to {ty}"))
        }
    }

    /// Converts each lane.
    pub fn cast(&mut self, op: &str, value: Reg, ty: Ty) -> Reg {
        self.convert(op, value, value.ty.of(ty))
    }

    pub fn resize(&mut self, value: Reg, ty: Ty, signed: bool) -> Reg {
        let extension = if signed { "sext" } else { "zext" };
        self.cast(
            if value.ty.scalar().bits() > ty.bits() {
                "trunc"
            } else {
                extension
            },
            value,
            ty,
        )
    }

    /// The parser declares an intrinsic, and finds its overload, from the call.
    pub fn intrinsic(&mut self, name: &str, ty: impl Into<Type>, args: &[Reg]) -> Reg {
        let ty = ty.into();
        self.inst(ty, format_args!("call {ty} @llvm.{name}({})", list(args)))
    }

    /// A vector of the integers that `lane` gives.
    pub fn table(&mut self, ty: Type, lane: impl Fn(u32) -> u64) -> Reg {
        let lanes = list((0..ty.count()).map(|at| int(ty.scalar(), lane(at))));
        self.inst(ty, format_args!("bitcast {ty} <{lanes}> to {ty}"))
    }

    pub fn splat(&mut self, scalar: Reg, lanes: u32) -> Reg {
        let ty = scalar.ty.with_lanes(Some(lanes));
        if let Some(bits) = scalar.as_constant() {
            return ty.constant(bits);
        }
        let one = self.insert(ty.poison(), scalar, 0);
        self.inst(
            ty,
            format_args!(
                "shufflevector {one}, {}, {}",
                ty.poison(),
                ty.of(I32).constant(0)
            ),
        )
    }

    pub fn insert(&mut self, vector: Reg, scalar: Reg, lane: u32) -> Reg {
        self.inst(
            vector.ty,
            format_args!("insertelement {vector}, {scalar}, i32 {lane}"),
        )
    }

    pub fn extract(&mut self, vector: Reg, lane: Reg) -> Reg {
        self.inst(
            vector.ty.with_lanes(None),
            format_args!("extractelement {vector}, {lane}"),
        )
    }

    /// Lane `l` of the result is lane `pick(l)` of `a` followed by `b`.
    pub fn shuffle(&mut self, a: Reg, b: Reg, lanes: u32, pick: impl Fn(u32) -> u32) -> Reg {
        let picks = list((0..lanes).map(|lane| int(I32, pick(lane).into())));
        self.inst(
            a.ty.with_lanes(Some(lanes)),
            format_args!("shufflevector {a}, {b}, <{lanes} x i32> <{picks}>"),
        )
    }

    pub fn permute(&mut self, vector: Reg, lanes: u32, pick: impl Fn(u32) -> u32) -> Reg {
        self.shuffle(vector, vector.ty.poison(), lanes, pick)
    }

    /// Cuts a vector into pieces of `lanes`.
    pub fn split(&mut self, vector: Reg, lanes: u32) -> Vec<Reg> {
        (0..vector.ty.count() / lanes)
            .map(|piece| self.permute(vector, lanes, |lane| piece * lanes + lane))
            .collect()
    }

    /// Joins vectors of one type, padding their number to a power of two.
    pub fn concat(&mut self, vectors: &[Reg]) -> Reg {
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

    /// A bit for each lane of a vector of `i1`.
    pub fn bits(&mut self, mask: Reg) -> Reg {
        self.convert("bitcast", mask, Ty::int(mask.ty.count()).into())
    }

    pub fn any(&mut self, mask: Reg) -> Reg {
        let bits = self.bits(mask);
        self.compare_const("ne", bits, 0)
    }

    pub fn none(&mut self, mask: Reg) -> Reg {
        let bits = self.bits(mask);
        self.compare_const("eq", bits, 0)
    }

    pub fn all(&mut self, mask: Reg) -> Reg {
        let bits = self.bits(mask);
        self.compare_const("eq", bits, u64::MAX)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut text = String::new();
    for item in items {
        write!(text, "{}{item}", if text.is_empty() { "" } else { ", " })
            .expect("a string takes any text");
    }
    text
}

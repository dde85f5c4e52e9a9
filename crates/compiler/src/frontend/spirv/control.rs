//! Translates a function's blocks, the branches between them, and phis.
//!
//! Blocks are translated in the order in which branches reach them. So a value's definition comes
//! before its uses however the module orders its blocks, and a block that nothing reaches is left
//! out. Phis are written last, when all values and branches are known.

use super::binary::{Id, Operands};
use super::fault::{Fault, Result, require};
use super::index::Block;
use super::translator::Translator;
use super::types::Type;
use super::value::{Value, list};
use rustc_hash::FxHashMap;
use spirv::LoopControl;

/// The numbers of the nodes for loops start here, beyond any that the line table can reach.
const FIRST_LOOP_NODE: u32 = 1 << 30;

/// What is known about the blocks of the function that is being translated.
#[derive(Default)]
pub struct Flow {
    /// The position of each block, by its label.
    positions: FxHashMap<Id, usize>,
    current: usize,
    is_reached: Vec<bool>,
    pending: Vec<usize>,
    /// The number of edges from one block to another.
    edges: FxHashMap<(usize, usize), usize>,
    phis: Vec<Phi>,
    /// The hint for each loop, by its first block.
    hints: FxHashMap<usize, u32>,
    /// The hint for the loop that the current block's branch closes.
    closing_hint: Option<u32>,
}

struct Phi {
    block: usize,
    offset: u32,
    result: Value,
    /// Pairs of a value and the label of the block that it comes from.
    sources: Vec<Id>,
}

/// Returns the text of the blocks, each of which starts with its label.
pub fn blocks(t: &mut Translator, blocks: &[Block]) -> Result<String> {
    let flow = &mut t.body()?.flow;
    for (position, block) in blocks.iter().enumerate() {
        let earlier = flow.positions.insert(block.label, position);
        require!(earlier.is_none(), "%{} labels two blocks", block.label);
    }
    flow.is_reached = vec![false; blocks.len()];
    flow.is_reached[0] = true;
    flow.pending.push(0);

    let mut texts = vec![String::new(); blocks.len()];
    while let Some(position) = t.body()?.flow.pending.pop() {
        t.body()?.flow.current = position;
        t.lines.forget_position();
        for instruction in blocks[position].instructions {
            t.instruction(instruction)?;
        }
        texts[position] = std::mem::take(&mut t.body()?.text);
    }

    let mut phis = vec![String::new(); blocks.len()];
    for phi in std::mem::take(&mut t.body()?.flow.phis) {
        t.offset = phi.offset;
        let mut instructions = blocks[phi.block].instructions.iter();
        phis[phi.block] += &finish_phi(t, &phi).map_err(|fault| {
            let own = instructions.find(|instruction| instruction.offset == phi.offset);
            fault.at(own.expect("the phi comes from this block"))
        })?;
    }
    let reached = (0..blocks.len()).filter(|&position| !texts[position].is_empty());
    let texts = reached.map(|at| format!("b{at}:\n{}{}", phis[at], texts[at]));
    Ok(texts.collect())
}

pub fn phi(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    require!(
        operands.len().is_multiple_of(2) && !ty.is_void(),
        "its operands are not pairs of a value and a block"
    );
    let (result, offset) = (t.new_value(ty)?, t.offset);
    let flow = &mut t.body()?.flow;
    flow.phis.push(Phi {
        block: flow.current,
        offset,
        result: result.clone(),
        sources: operands.0.to_vec(),
    });
    Ok(result)
}

/// SPIR-V names each block that leads to the phi once, and LLVM once for each edge.
fn finish_phi(t: &mut Translator, phi: &Phi) -> Result<String> {
    let mut sources = std::collections::BTreeMap::new();
    for &[value, label] in phi.sources.as_chunks().0 {
        sources.insert(t.body()?.flow.position(label)?, value);
    }
    let mut entries = Vec::new();
    for (from, value) in sources {
        let edges = t.body()?.flow.edges.get(&(from, phi.block)).copied();
        for _ in 0..edges.unwrap_or(0) {
            let value = t.value(value)?;
            super::writer::same_types(&value, &phi.result)?;
            let entry = format!("[{}, %b{from}]", value.bare());
            t.spend(entry.len() as u64)?;
            entries.push(entry);
        }
    }
    let (name, ty) = (phi.result.bare(), &phi.result.ty);
    t.line(format_args!("{name} = phi {ty} {}", list(entries)))
}

impl Flow {
    fn position(&self, label: Id) -> Result<usize> {
        let position = self.positions.get(&label).copied();
        position.ok_or_else(|| Fault::invalid(format!("%{label} is no block of the function")))
    }

    /// Records an edge from the current block, and returns its target as an operand.
    fn edge(&mut self, label: Id) -> Result<String> {
        let target = self.position(label)?;
        require!(target != 0, "it leads to the function's first block");
        *self.edges.entry((self.current, target)).or_default() += 1;
        if !std::mem::replace(&mut self.is_reached[target], true) {
            self.pending.push(target);
        }
        if let Some(&hint) = self.hints.get(&target).filter(|_| target <= self.current) {
            self.closing_hint = Some(hint);
        }
        Ok(format!("label %b{target}"))
    }
}

/// Writes a branch, with the hint for the loop that it closes.
fn finish(t: &mut Translator, branch: String) -> Result<()> {
    match t.body()?.flow.closing_hint.take() {
        Some(node) => t.write(format_args!("{branch}, !llvm.loop !{node}")),
        None => t.write(branch),
    }
}

pub fn branch(t: &mut Translator, operands: Operands) -> Result<()> {
    let target = t.body()?.flow.edge(operands.word(0)?)?;
    finish(t, format!("br {target}"))
}

pub fn conditional_branch(t: &mut Translator, operands: Operands) -> Result<()> {
    let condition = t.operand(operands, 0)?;
    let flow = &mut t.body()?.flow;
    let (yes, no) = (flow.edge(operands.word(1)?)?, flow.edge(operands.word(2)?)?);
    finish(t, format!("br {condition}, {yes}, {no}"))
}

pub fn switch(t: &mut Translator, operands: Operands) -> Result<()> {
    let selector = t.operand(operands, 0)?;
    let bits = selector.ty.bits()?;
    let flow = &mut t.body()?.flow;
    let mut text = format!("switch {selector}, {} [", flow.edge(operands.word(1)?)?);
    let number_words = bits.div_ceil(32) as usize;
    for case in operands.from(2).0.chunks(number_words + 1).map(Operands) {
        let number = Value::number(&selector.ty, case.number(0, bits)?);
        text += &format!(" {number}, {}", flow.edge(case.word(number_words)?)?);
    }
    finish(t, text + "]")
}

pub fn return_value(t: &mut Translator, operands: Operands) -> Result<()> {
    let value = t.operand(operands, 0)?;
    t.write(format_args!("ret {value}"))
}

/// Keeps what the first block of a loop says about unrolling it.
pub fn loop_hint(t: &mut Translator, control: Operands) -> Result<()> {
    if let Some(node) = hint_node(t, control)? {
        let flow = &mut t.body()?.flow;
        flow.hints.insert(flow.current, node);
    }
    Ok(())
}

/// Keeps what the last block of a loop says about unrolling it.
pub fn unstructured_loop_hint(t: &mut Translator, control: Operands) -> Result<()> {
    t.body()?.flow.closing_hint = hint_node(t, control)?;
    Ok(())
}

fn hint_node(t: &mut Translator, control: Operands) -> Result<Option<u32>> {
    let hint = match LoopControl::from_bits_truncate(control.word(0)?) {
        control if control.contains(LoopControl::DONT_UNROLL) => "disable",
        control if control.contains(LoopControl::PARTIAL_COUNT) => return Ok(None),
        control if control.contains(LoopControl::UNROLL) => "enable",
        _ => return Ok(None),
    };
    let node = FIRST_LOOP_NODE + t.offset;
    // A function is translated once for each kernel that it is.
    let definition =
        format!("!{node} = distinct !{{!{node}, !{{!\"llvm.loop.unroll.{hint}\"}}}}\n");
    t.declarations
        .insert(format!("llvm.loop.{node}"), definition);
    Ok(Some(node))
}

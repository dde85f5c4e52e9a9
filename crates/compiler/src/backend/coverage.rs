//! Makes a program count how often its lines and branches run.
//!
//! Needs: unoptimised code without the library, so that each branch is one of the source.
//! Leaves: calls of [`Primitive::Count`], and the map from the counts to the source.
//!
//! Only these are counted: the entry of a function, each edge that leads backwards, and all other
//! edges out of a block but one. In reverse postorder, each block's count is then the sum of edges
//! that are known, and its last edge has what remains. So a loop costs one addition for each turn.
//!
//! Most edges are counted before their branch, under the branch's condition. Both sides of a small `if`
//! thus stay free of effects, and LLVM still makes a `select` of it.

use super::statements::{self, is_closing_brace, with_calls};
use crate::Result;
use crate::builtin::Primitive;
use crate::check::SourceLines;
use crate::llvm::{
    BinaryOp, Block, Context, DebugLocation, Editor, Effects, IntPredicate, Module, Opcode, Value,
};
use crate::postorder::reverse_postorder;
use rustc_hash::{FxHashMap, FxHashSet};
use softgen_abi::coverage::{CoverageMap, Point, PointKind, Sum};

/// Returns the map of a whole program, which also has the kernels that are never launched.
pub fn map_of(bitcode: &[u8]) -> Result<CoverageMap> {
    let mut module = Module::parse_bitcode(&Context::new(), bitcode)?;
    Ok(instrument(&mut module))
}

pub fn instrument(module: &mut Module) -> CoverageMap {
    module.edit(|editor| {
        let mut counting = Counting {
            editor,
            map: CoverageMap::default(),
            lines: SourceLines::default(),
        };
        for function in editor.module().defined_functions() {
            if let Some(first) = function.instructions().find_map(Value::debug_location) {
                counting.function(function, first);
            }
        }
        if let Some(primitive) = editor.module().function(Primitive::Count.name()) {
            primitive.set_effects(Effects::Hidden);
        }
        counting.map
    })
}

struct Counting<'e, 'm> {
    editor: &'e Editor<'m>,
    map: CoverageMap,
    lines: SourceLines,
}

/// The counts of a function's blocks and edges. What no work-item can reach has none.
#[derive(Default)]
struct Flow<'m> {
    blocks: FxHashMap<Block<'m>, u32>,
    edges: FxHashMap<(Block<'m>, Block<'m>), u32>,
}

impl<'m> Counting<'_, 'm> {
    fn function(&mut self, function: Value<'m>, first: DebugLocation<'m>) {
        // The lines are found first, because the code that counts takes their locations.
        let statements = self.statements(function);
        let flow = self.count_flow(function);
        let entry = function.blocks().next().map(|entry| flow.blocks[&entry]);

        // A line has run as often as its busiest block. Each inlined copy adds to that.
        let mut lines: FxHashMap<_, Vec<u32>> = FxHashMap::default();
        for (block, location) in statements {
            for at in with_calls(location).filter(|at| at.line() != 0) {
                let key = (self.file(at), at.line(), at.inlined_at());
                let count = flow.blocks.get(&block);
                let counts = lines.entry(key).or_default();
                if counts.last() != count {
                    counts.extend(count);
                }
            }
        }
        let own = with_calls(first).last().unwrap_or(first);
        let source = own.function();
        if let Some(source) = source.filter(|it| it.line() != 0 && it.file() == own.file()) {
            let (file, line) = (self.file(own), source.line());
            let name = PointKind::Function(source.name().into());
            self.add_point(file, line, name, Vec::from_iter(entry));
            lines.entry((file, line, None)).or_default().extend(entry);
        }
        for ((file, line, _), counts) in lines {
            self.add_point(file, line, PointKind::Line, counts);
        }

        let mut next_ways: FxHashMap<DebugLocation, u32> = FxHashMap::default();
        for block in function.blocks() {
            let targets = targets(block);
            let location = statements::location_of(block.terminator(), &mut self.lines);
            let Some(at) = location.filter(|_| targets.len() > 1) else {
                continue;
            };
            let (file, column) = (self.file(at), at.column());
            let next = next_ways.entry(at).or_default();
            for target in targets {
                let counts = Vec::from_iter(flow.edges.get(&(block, target)).copied());
                let way = std::mem::replace(next, *next + 1);
                self.add_point(file, at.line(), PointKind::Branch { column, way }, counts);
            }
        }
    }

    fn statements(&mut self, function: Value<'m>) -> Vec<(Block<'m>, DebugLocation<'m>)> {
        let statement = |instruction: Value<'m>| {
            let at = statements::location_of(instruction, &mut self.lines)?;
            let block = instruction.block()?;
            (!is_closing_brace(at, &mut self.lines)).then_some((block, at))
        };
        function.instructions().filter_map(statement).collect()
    }

    fn count_flow(&mut self, function: Value<'m>) -> Flow<'m> {
        let entry = function.blocks().next().expect("the function has a body");
        let order = reverse_postorder(entry, |block| targets(block).into_iter().rev());
        let position: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let mut sources: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
        let mut flow = Flow::default();
        for &block in &order {
            for target in targets(block) {
                sources.entry(target).or_default().push(block);
                flow.edges.insert((block, target), self.new_count());
            }
        }
        for (at, &block) in order.iter().enumerate() {
            let own = self.new_count();
            flow.blocks.insert(block, own);
            let from = sources.get(&block).map_or(&[][..], Vec::as_slice);
            match from.iter().map(|&it| flow.edges[&(it, block)]) {
                _ if at == 0 => self.count_at_start(block, own),
                edges => self.add_sum(own, edges.collect(), Vec::new()),
            }

            let mut counted = targets(block);
            // A test for each case of a `switch`, or for each turn of a loop, would cost too much.
            let is_busy = block.terminator().opcode() == Some(Opcode::LLVMSwitch)
                || from.iter().any(|source| position[source] >= at);
            // A body that stores stays a branch, and a count inside costs nothing when a batch skips it.
            let is_skipped = !is_busy
                && matches!(counted[..], [body, rest]
                    if sources[&body].len() == 1 && position[&rest] > at && has_store(body));
            let forward = counted.iter().position(|target| position[target] > at);
            let remaining = if is_skipped { Some(1) } else { forward };
            let remaining = remaining.map(|index| counted.remove(index));
            for &target in &counted {
                let count = flow.edges[&(block, target)];
                match (is_busy || is_skipped) && sources[&target].len() == 1 {
                    true => self.count_at_start(target, count),
                    false => self.count_edge(block, target, count),
                }
            }
            if let Some(target) = remaining {
                let others = counted.iter().map(|&it| flow.edges[&(block, it)]);
                self.add_sum(flow.edges[&(block, target)], vec![own], others.collect());
            }
        }
        flow
    }

    fn count_at_start(&self, block: Block<'m>, count: u32) {
        use Opcode::{LLVMAlloca, LLVMPHI};
        let mut all = block.instructions();
        let first = all.find(|it| !matches!(it.opcode(), Some(LLVMAlloca | LLVMPHI)));
        let first = first.unwrap_or(block.terminator());
        self.count_if(first, count, self.editor.int(1, 1));
    }

    fn count_edge(&self, block: Block<'m>, target: Block<'m>, count: u32) {
        let branch = block.terminator();
        let b = self.editor.before(branch);
        let is_target: Vec<bool> = block.successors().map(|it| it == target).collect();
        let is_taken = if is_target.iter().all(|&it| it) {
            self.editor.int(1, 1)
        } else if branch.opcode() == Some(Opcode::LLVMSwitch) {
            // The first successor is the default. At most one case matches, so a sum of bits joins them.
            let cases = (1..).zip(&is_target[1..]);
            let differing = cases.filter(|&(_, &it)| it != is_target[0]);
            differing.fold(self.editor.int(1, is_target[0].into()), |sum, (case, _)| {
                let [value, label] = [0, 2 * case].map(|index| branch.operand(index));
                let matches = b.compare(IntPredicate::LLVMIntEQ, value, label);
                b.binary(BinaryOp::Add, sum, matches)
            })
        } else {
            let wanted = self.editor.int(1, is_target[0].into());
            b.compare(IntPredicate::LLVMIntEQ, branch.operand(0), wanted)
        };
        self.count_if(branch, count, is_taken);
    }

    fn count_if(&self, before: Value<'m>, count: u32, condition: Value<'m>) {
        let editor = self.editor;
        let arguments = [editor.int(32, count.into()), condition];
        (editor.before(before)).call_named(Primitive::Count.name(), editor.void_type(), &arguments);
    }

    fn new_count(&mut self) -> u32 {
        self.map.length += 1;
        self.map.length - 1
    }

    fn add_sum(&mut self, result: u32, plus: Vec<u32>, minus: Vec<u32>) {
        self.map.sums.push(Sum {
            result,
            plus,
            minus,
        });
    }

    fn add_point(&mut self, file: u32, line: u32, kind: PointKind, counts: Vec<u32>) {
        self.map.points.push(Point {
            file,
            line,
            kind,
            counts,
        });
    }

    fn file(&mut self, location: DebugLocation) -> u32 {
        let (name, files) = (self.lines.path_at(location), &mut self.map.files);
        let known = files.iter().rposition(|file| *file == name);
        known.unwrap_or_else(|| {
            files.push(name);
            files.len() - 1
        }) as u32
    }
}

/// Tells whether `block` stores anywhere but in a private variable.
fn has_store(block: Block) -> bool {
    let mut all = block.instructions();
    all.any(|it| {
        it.opcode() == Some(Opcode::LLVMStore)
            && it.operand(1).ty().address_space() != Some(crate::space::PRIVATE)
    })
}

/// Returns each block that can follow `block` once.
fn targets(block: Block) -> Vec<Block> {
    let mut seen = FxHashSet::default();
    block.successors().filter(|&it| seen.insert(it)).collect()
}

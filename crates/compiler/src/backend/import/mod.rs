//! Translates an optimised LLVM kernel, and the functions that it calls, into the IR.
//!
//! Needs: every built-in inlined; no `switch`; reducible control flow in LCSSA form.
//! Leaves: one block that returns; every instruction with a source location, if the program has any.
//!
//! Each LLVM value becomes a list of scalars, which are called its parts. A vector or an aggregate
//! has the parts of all its elements. A pointer has two: its surface and its offset. Images, samplers
//! and the other opaque types count as pointers.

mod arithmetic;
mod calls;
mod intrinsics;
mod library;
mod locations;
mod memory;
mod pointers;
mod shadows;
mod values;

use super::ir::*;
use super::program::Imported;
use super::surfaces::Surfaces;
use crate::builtin::source_name;
use crate::llvm::{self, Layout, Opcode};
use crate::{Error, Result, space};
use locations::Locations;
use softgen_abi::kernel::Variant;
use softgen_abi::program::ArgKind;
use std::collections::{HashMap, HashSet};

struct Importer<'a, 'm> {
    f: Function,
    /// The block that is being filled, and the location that new instructions get.
    current: Block,
    location: Option<Location>,
    locations: Locations<'m>,
    layout: Layout<'m>,
    /// The type of an offset.
    pointer: Ty,
    /// The parts of each LLVM value that has been translated.
    values: HashMap<llvm::Value<'m>, Vec<Value>>,
    blocks: HashMap<llvm::Block<'m>, Block>,
    /// What each phi takes from each predecessor.
    incoming: HashMap<(llvm::Value<'m>, llvm::Block<'m>), llvm::Value<'m>>,
    unvisited: Vec<llvm::Block<'m>>,
    surfaces: &'a Surfaces<'a>,
    /// Whether the kernel has an argument that is passed by value but lies in memory.
    has_struct_arguments: bool,
    /// The number of each function in the program.
    numbers: &'a HashMap<llvm::Value<'m>, u32>,
}

/// Translates `kernel` and the functions that it reaches, in the order that a `Program` needs.
/// `globals` are the LLVM values of the variables in `surfaces`, in order.
pub fn import<'m>(
    kernel: llvm::Value<'m>,
    globals: &[llvm::Value<'m>],
    layout: Layout<'m>,
    surfaces: &Surfaces,
    variant: &Variant,
) -> Result<Vec<Imported>> {
    let mut functions = Vec::new();
    add_in_postorder(kernel, &mut HashSet::new(), &mut functions);
    functions.reverse();
    let numbers = &functions.iter().copied().zip(0..).collect();
    let has_struct_arguments = kernel
        .params()
        .any(|param| param.ty().address_space() == Some(space::PRIVATE));
    let import_one = |function: llvm::Value<'m>| {
        let locations = Locations::new(function);
        let mut importer = Importer {
            f: Function::default(),
            current: Block::ENTRY,
            location: locations.map.kernel_location(),
            locations,
            layout,
            pointer: surfaces.pointer,
            values: HashMap::new(),
            blocks: HashMap::new(),
            incoming: HashMap::new(),
            unvisited: Vec::new(),
            surfaces,
            has_struct_arguments,
            numbers,
        };
        for (index, &global) in globals.iter().enumerate() {
            let start = importer.start_of(surfaces.of_variable(index));
            importer.values.insert(global, start);
        }
        if function == kernel {
            for (index, param) in kernel.params().enumerate() {
                let parts = importer.argument(index, param, variant)?;
                importer.values.insert(param, parts);
            }
        } else {
            importer.inputs(function)?;
        }
        importer.body(function)
    };
    functions.into_iter().map(import_one).collect()
}

fn add_in_postorder<'m>(
    function: llvm::Value<'m>,
    seen: &mut HashSet<llvm::Value<'m>>,
    order: &mut Vec<llvm::Value<'m>>,
) {
    if !function.is_declaration() && seen.insert(function) {
        for callee in function.instructions().filter_map(llvm::Value::callee) {
            add_in_postorder(callee, seen, order);
        }
        order.push(function);
    }
}

fn unsupported(what: impl std::fmt::Debug) -> Error {
    Error::new(format!("the code generator does not support {what:?}"))
}

/// The side of a branch that `__builtin_expect` made unlikely, if nothing else leads to it.
fn rare_successor(branch: llvm::Value) -> Option<usize> {
    let weights: Vec<u64> = branch
        .metadata("prof")?
        .operands()
        .filter_map(llvm::Value::as_u64)
        .collect();
    let rare =
        (0..2).find(|&side| weights.len() == 2 && weights[side] * 100 < weights[1 - side])?;
    // A conditional branch lists its targets in reverse.
    (branch.operand(2 - rare as u32).users().count() == 1).then_some(rare)
}

fn is_phi(value: &llvm::Value) -> bool {
    value.opcode() == Some(Opcode::LLVMPHI)
}

impl<'m> Importer<'_, 'm> {
    /// Translates the blocks of `function`, whose parameters have their parts by now.
    fn body(mut self, function: llvm::Value<'m>) -> Result<Imported> {
        let end = self.return_block(function)?;
        let first = self.block(function.blocks().next().ok_or("a function has no body")?)?;
        self.f[self.current].exit = Exit::Jump(Edge::to(first));
        // A block is found through a predecessor, and so after all the blocks that dominate it.
        while let Some(block) = self.unvisited.pop() {
            self.fill(block, end)?;
        }
        self.f.source = self.locations.map;
        Ok(Imported {
            name: source_name(function.name()).into(),
            outputs: self.f[end]
                .params
                .iter()
                .map(|&part| self.f[part].ty)
                .collect(),
            f: self.f,
        })
    }

    /// A builder for the current block.
    fn b(&mut self) -> Builder<'_> {
        Builder {
            f: &mut self.f,
            block: self.current,
            location: self.location,
        }
    }

    /// The parts of a pointer to the first byte of `surface`.
    fn start_of(&mut self, surface: u32) -> Vec<Value> {
        vec![
            self.f.constant(I32, surface.into()),
            self.f.constant(self.pointer, 0),
        ]
    }

    fn argument(
        &mut self,
        index: usize,
        param: llvm::Value<'m>,
        variant: &Variant,
    ) -> Result<Vec<Value>> {
        let arg = &self.surfaces.kernel.args[index];
        let pointer = self.pointer;
        let mut parts = self.start_of(self.surfaces.of_arg(index));
        match arg.kind {
            ArgKind::Value if param.ty().address_space().is_none() => {
                let mut offset = arg.offset;
                parts.clear();
                for ty in self.types(param.ty())? {
                    parts.push(self.b().op(Op::Arg(offset), ty, &[]));
                    offset += ty.bytes();
                }
            }
            ArgKind::Pointer(_) if variant.interior_pointers => {
                parts[1] = self.b().op(Op::Arg(arg.offset), pointer, &[])
            }
            ArgKind::Sampler | ArgKind::Queue => {
                let bits = self.b().op(Op::Arg(arg.offset), pointer, &[]);
                parts = self.handle(bits).into();
            }
            _ => {}
        }
        Ok(parts)
    }

    /// Returns the block for `source`. A new one gets its parameters, and is queued to be filled.
    fn block(&mut self, source: llvm::Block<'m>) -> Result<Block> {
        if let Some(&block) = self.blocks.get(&source) {
            return Ok(block);
        }
        let block = self.f.add_block();
        for phi in source.instructions().take_while(is_phi) {
            let first = self.f.value_count();
            let params = self
                .types(phi.ty())?
                .into_iter()
                .map(|ty| self.f.add_param(block, ty))
                .collect();
            self.f.set_vector_length_from(first, vector_length(phi));
            self.values.insert(phi, params);
            let incoming = phi.incoming().map(|(value, from)| ((phi, from), value));
            self.incoming.extend(incoming);
        }
        self.blocks.insert(source, block);
        self.unvisited.push(source);
        Ok(block)
    }

    fn fill(&mut self, source: llvm::Block<'m>, end: Block) -> Result<()> {
        self.current = self.blocks[&source];
        let last = source.terminator();
        // LLVM drops the location of an instruction that it hoists. Such an instruction takes the
        // location of the one before it, or else the first location in its block.
        let mut located = source.instructions().skip_while(is_phi);
        let first = located.find_map(|inst| self.locations.of(inst));
        self.location = first.or(self.locations.map.kernel_location());
        for inst in source
            .instructions()
            .skip_while(is_phi)
            .take_while(|&inst| inst != last)
        {
            self.location = self.locations.of(inst).or(self.location);
            let first = self.f.value_count();
            let parts = self.instruction(inst)?;
            self.f.set_vector_length_from(first, vector_length(inst));
            self.values.insert(inst, parts);
        }
        self.location = self.locations.of(last).or(self.location);
        let edges: Vec<Edge> = source
            .successors()
            .map(|to| self.edge(source, to))
            .collect::<Result<_>>()?;
        let exit = match (last.opcode(), <[Edge; 2]>::try_from(edges)) {
            (Some(Opcode::LLVMBr), Ok(edges)) => Exit::Branch(self.scalar(last.operand(0))?, edges),
            (Some(Opcode::LLVMBr), Err(mut edges)) => Exit::Jump(edges.remove(0)),
            (Some(Opcode::LLVMRet), _) if last.operand_count() == 1 => {
                Exit::Jump(Edge::new(end, self.parts(last.operand(0))?))
            }
            (Some(Opcode::LLVMRet | Opcode::LLVMUnreachable), _) => {
                Exit::Jump(self.f.undefined_edge(end))
            }
            _ => return Err(unsupported(last)),
        };
        if let Some(rare) = rare_successor(last) {
            self.f[exit.edges()[rare].to].is_rare = true;
        }
        self.b().finish(exit);
        Ok(())
    }

    fn edge(&mut self, from: llvm::Block<'m>, to: llvm::Block<'m>) -> Result<Edge> {
        let mut edge = Edge::to(self.block(to)?);
        for phi in to.instructions().take_while(is_phi) {
            let value = self.incoming.get(&(phi, from)).copied();
            let value = value.ok_or_else(|| unsupported(phi))?;
            edge.args.extend(self.parts(value)?);
        }
        Ok(edge)
    }

    /// Translates an instruction or a constant expression, and returns its parts.
    fn instruction(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        use Opcode::*;
        match inst.opcode().ok_or_else(|| unsupported(inst))? {
            LLVMAlloca => self.variable(inst),
            LLVMGetElementPtr => self.element_pointer(inst),
            LLVMLoad => self.load(inst),
            LLVMStore => self.store(inst),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(inst),
            LLVMFence => {
                self.b().op(
                    Op::Fence {
                        sequential: inst.is_sequentially_consistent(),
                    },
                    Ty::Void,
                    &[],
                );
                Ok(Vec::new())
            }
            LLVMCall => {
                let callee = inst.callee().ok_or("function pointers are not allowed")?;
                if let Some(&number) = self.numbers.get(&callee) {
                    // Otherwise an integer could arrive as the number of a surface.
                    if !inst.matches_signature(callee) {
                        let name = source_name(callee.name());
                        return Err(format!(
                            "`{name}` is called with other types than it is defined with"
                        )
                        .into());
                    }
                    return self.call(inst, number);
                }
                let name = callee.name();
                match name.strip_prefix("llvm.") {
                    Some(intrinsic) => self.intrinsic(inst, intrinsic),
                    None => self.library_call(inst, name),
                }
            }
            LLVMAddrSpaceCast => self.parts(inst.operand(0)),
            LLVMFreeze => self.freeze(inst),
            LLVMSelect => self.select(inst),
            LLVMExtractElement | LLVMInsertElement => self.element(inst),
            LLVMExtractValue | LLVMInsertValue => self.field(inst),
            LLVMShuffleVector => self.shuffle(inst),
            opcode => self.arithmetic(inst, opcode),
        }
    }
}

/// The length of the vector that `inst` computes or stores, or 1.
fn vector_length(inst: llvm::Value) -> u8 {
    let ty = match inst.opcode() {
        Some(Opcode::LLVMStore) => inst.operand(0).ty(),
        _ => inst.ty(),
    };
    let elements = ty
        .elements()
        .filter(|_| ty.kind() == llvm::TypeKind::LLVMVectorTypeKind);
    elements.map_or(1, |(_, count)| count.min(u8::MAX.into()) as u8)
}

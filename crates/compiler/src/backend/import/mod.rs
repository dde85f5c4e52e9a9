//! Translates an optimised LLVM kernel into the IR.
//!
//! Needs: every call inlined; no `switch`; reducible control flow in LCSSA form.
//!
//! Each LLVM value becomes a list of scalars: one for each element or field, and for a pointer its
//! surface and its offset. Images, samplers and the other opaque types count as pointers.

mod arithmetic;
mod intrinsics;
mod library;
mod memory;
mod values;

use super::ir::*;
use super::passes::PrivateVariable;
use super::surfaces::Surfaces;
use crate::llvm::{self, Layout, Opcode};
use crate::{Error, Result};
use softgen_abi::kernel::Variant;
use softgen_abi::program::ArgKind;
use std::collections::HashMap;

pub struct Imported {
    pub f: Function,
    /// The one block that returns.
    pub end: Block,
    pub private_variables: Vec<PrivateVariable>,
}

struct Importer<'a, 'm> {
    f: Function,
    current: Block,
    layout: Layout<'m>,
    /// The type of an offset.
    pointer: Ty,
    values: HashMap<llvm::Value<'m>, Vec<Value>>,
    blocks: HashMap<llvm::Block<'m>, Block>,
    unvisited: Vec<llvm::Block<'m>>,
    private_variables: Vec<PrivateVariable>,
    surfaces: &'a Surfaces<'a>,
}

/// `globals` are the variables of `surfaces`, in order.
pub fn import<'m>(
    kernel: llvm::Value<'m>,
    globals: &[llvm::Value<'m>],
    layout: Layout<'m>,
    surfaces: &Surfaces,
    variant: &Variant,
) -> Result<Imported> {
    let mut importer = Importer {
        f: Function::default(),
        current: Block::ENTRY,
        layout,
        pointer: surfaces.pointer,
        values: HashMap::new(),
        blocks: HashMap::new(),
        unvisited: Vec::new(),
        private_variables: Vec::new(),
        surfaces,
    };
    for (index, &global) in globals.iter().enumerate() {
        let start = importer.start_of(surfaces.of_variable(index));
        importer.values.insert(global, start);
    }
    for (index, param) in kernel.params().enumerate() {
        let parts = importer.argument(index, param, variant)?;
        importer.values.insert(param, parts);
    }

    let end = importer.f.add_block();
    let first = importer.block(kernel.blocks().next().ok_or("the kernel has no body")?)?;
    importer.f[Block::ENTRY].exit = Exit::Jump(Edge::to(first));
    // A block is found through a predecessor, and so after all the blocks that dominate it.
    while let Some(block) = importer.unvisited.pop() {
        importer.fill(block, end)?;
    }
    Ok(Imported {
        f: importer.f,
        end,
        private_variables: importer.private_variables,
    })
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
    fn b(&mut self) -> Builder<'_> {
        self.f.at(self.current)
    }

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
        let (arg, pointer) = (&self.surfaces.kernel.args[index], self.pointer);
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
                parts = self.pointer_at(bits).into();
            }
            _ => {}
        }
        Ok(parts)
    }

    fn block(&mut self, source: llvm::Block<'m>) -> Result<Block> {
        if let Some(&block) = self.blocks.get(&source) {
            return Ok(block);
        }
        let block = self.f.add_block();
        for phi in source.instructions().take_while(is_phi) {
            let params = self
                .types(phi.ty())?
                .into_iter()
                .map(|ty| self.f.add_param(block, ty))
                .collect();
            self.values.insert(phi, params);
        }
        self.blocks.insert(source, block);
        self.unvisited.push(source);
        Ok(block)
    }

    fn fill(&mut self, source: llvm::Block<'m>, end: Block) -> Result<()> {
        self.current = self.blocks[&source];
        let last = source.terminator();
        for inst in source
            .instructions()
            .skip_while(is_phi)
            .take_while(|&inst| inst != last)
        {
            let parts = self.instruction(inst)?;
            self.values.insert(inst, parts);
        }
        let edges: Vec<Edge> = source
            .successors()
            .map(|to| self.edge(source, to))
            .collect::<Result<_>>()?;
        let exit = match (last.opcode(), <[Edge; 2]>::try_from(edges)) {
            (Some(Opcode::LLVMBr), Ok(edges)) => Exit::Branch(self.scalar(last.operand(0))?, edges),
            (Some(Opcode::LLVMBr), Err(mut edges)) => Exit::Jump(edges.remove(0)),
            (Some(Opcode::LLVMRet | Opcode::LLVMUnreachable), _) => Exit::Jump(Edge::to(end)),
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
            let (value, _) = phi
                .incoming()
                .find(|(_, block)| *block == from)
                .ok_or_else(|| unsupported(phi))?;
            edge.args.extend(self.parts(value)?);
        }
        Ok(edge)
    }

    /// Also takes a constant expression.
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
                let name = inst
                    .callee()
                    .ok_or("function pointers are not allowed")?
                    .name();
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

//! The first pass over a module. It gathers what instructions say about ids that may come later:
//! names, decorations, entry points, functions and debug information.

use super::binary::{Id, Instruction, Operands};
use super::fault::{Fault, Result, require};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Decoration, ExecutionMode, ExecutionModel, LinkageType, Op};

/// The decorations that the translator reads. The others are hints, or concern other devices.
const DECORATIONS: [Decoration; 17] = {
    use Decoration::*;
    [
        Alignment,
        AlignmentId,
        BuiltIn,
        Constant,
        CPacked,
        FPFastMathMode,
        FPRoundingMode,
        FuncParamAttr,
        LinkageAttributes,
        NoContraction,
        NoSignedWrap,
        NoUnsignedWrap,
        Restrict,
        SaturatedConversion,
        VectorComputeFunctionINTEL,
        VectorComputeVariableINTEL,
        Volatile,
    ]
};
/// No valid module gives one id this many of them. The limit bounds the cost of decoration groups.
const MAX_DECORATIONS: usize = 32;

#[derive(Default)]
pub struct Index<'m> {
    pub pointer_bits: u32,
    pub entry_points: Vec<EntryPoint<'m>>,
    /// The instructions outside functions that define types, constants and variables.
    pub globals: Vec<Instruction<'m>>,
    pub functions: Vec<Function<'m>>,
    pub function_positions: FxHashMap<Id, usize>,
    pub strings: FxHashMap<Id, String>,
    pub sets: FxHashMap<Id, InstructionSet>,
    /// The operands of each instruction of a debug set, from the set on.
    pub debug_records: FxHashMap<Id, Operands<'m>>,
    names: FxHashMap<Id, String>,
    /// Each entry starts with the kind of decoration.
    decorations: FxHashMap<Id, Vec<Operands<'m>>>,
    execution_modes: FxHashMap<(Id, u32), Operands<'m>>,
}

pub struct EntryPoint<'m> {
    pub name: String,
    pub function: Id,
    pub instruction: Instruction<'m>,
}

pub struct Function<'m> {
    pub id: Id,
    /// The `OpFunction`.
    pub start: Instruction<'m>,
    pub params: Vec<Instruction<'m>>,
    /// There are none if the function is imported.
    pub blocks: Vec<Block<'m>>,
}

pub struct Block<'m> {
    pub label: Id,
    /// These start after the previous block, so a line that is named before the label counts.
    pub instructions: &'m [Instruction<'m>],
}

/// What an `OpExtInstImport` names.
#[derive(Clone, PartialEq, Eq)]
pub enum InstructionSet {
    OpenCl,
    /// Debug information, whose numbers are literals or else the ids of constants.
    Debug {
        has_literals: bool,
    },
    /// A set that has no effect on what a kernel computes.
    NonSemantic,
    Unknown(String),
}

impl<'m> Index<'m> {
    pub fn new(instructions: &'m [Instruction<'m>]) -> Result<Self> {
        let mut index = Self::default();
        let mut rest = instructions;
        while let [first, others @ ..] = rest {
            if first.is(Op::Function) {
                let length = others.iter().position(|it| it.is(Op::FunctionEnd));
                let cut = || Fault::invalid("the module ends within this function").at(first);
                let (body, after) = others.split_at(length.ok_or_else(cut)?);
                let added = index.add_function(*first, body);
                added.map_err(|fault| fault.at(first))?;
                rest = &after[1..];
            } else {
                index.add(*first).map_err(|fault| fault.at(first))?;
                rest = others;
            }
        }
        require!(index.pointer_bits != 0, "it has no OpMemoryModel");
        for entry in &index.entry_points {
            let function = index.function(entry.function);
            if !function.is_ok_and(|function| !function.blocks.is_empty()) {
                let cause = format!("the kernel '{}' has no function", entry.name);
                return Err(Fault::invalid(cause).at(&entry.instruction));
            }
        }
        Ok(index)
    }

    /// Takes note of an instruction outside a function.
    fn add(&mut self, instruction: Instruction<'m>) -> Result<()> {
        use Op::*;
        let operands = instruction.operands;
        let op = instruction.op();
        match op.ok_or_else(|| Fault::invalid("SPIR-V has no such instruction"))? {
            MemoryModel => {
                self.pointer_bits = match operands.case(0, AddressingModel::from_u32)? {
                    AddressingModel::Physical32 => 32,
                    AddressingModel::Physical64 => 64,
                    _ => return Err(Fault::invalid("the module is for shaders, not for OpenCL")),
                }
            }
            EntryPoint => {
                let model = operands.case(0, ExecutionModel::from_u32)?;
                require!(model == ExecutionModel::Kernel, "it names a shader");
                let (name, _) = operands.string(2)?;
                require!(!name.is_empty(), "the kernel has no name");
                self.entry_points.push(self::EntryPoint {
                    name,
                    function: operands.word(1)?,
                    instruction,
                });
            }
            ExecutionMode | ExecutionModeId => {
                let key = (operands.word(0)?, operands.word(1)?);
                self.execution_modes.insert(key, operands.from(2));
            }
            ExtInstImport => {
                let set = InstructionSet::named(operands.string(1)?.0);
                self.sets.insert(operands.word(0)?, set);
            }
            ExtInst | ExtInstWithForwardRefsKHR => self.add_debug_record(operands)?,
            String => {
                _ = self
                    .strings
                    .insert(operands.word(0)?, operands.string(1)?.0)
            }
            Name => _ = self.names.insert(operands.word(0)?, operands.string(1)?.0),
            Decorate | DecorateId => self.decorate(operands.word(0)?, operands.from(1))?,
            GroupDecorate => {
                let group = self.decorations.get(&operands.word(0)?).cloned();
                for &target in operands.from(1).0 {
                    for &decoration in group.iter().flatten() {
                        self.decorate(target, decoration)?;
                    }
                }
            }
            Nop
            | Capability
            | Extension
            | Source
            | SourceContinued
            | SourceExtension
            | Line
            | NoLine
            | ModuleProcessed
            | MemberName
            | MemberDecorate
            | GroupMemberDecorate
            | DecorationGroup
            | DecorateString
            | MemberDecorateString
            | AliasDomainDeclINTEL
            | AliasScopeDeclINTEL
            | AliasScopeListDeclINTEL => {}
            _ => self.globals.push(instruction),
        }
        Ok(())
    }

    fn add_debug_record(&mut self, operands: Operands<'m>) -> Result<()> {
        if let InstructionSet::Debug { .. } = self.set(operands.word(2)?)? {
            self.debug_records
                .insert(operands.word(1)?, operands.from(2));
        }
        Ok(())
    }

    fn decorate(&mut self, target: Id, decoration: Operands<'m>) -> Result<()> {
        let kind = Decoration::from_u32(decoration.word(0)?);
        if kind.is_some_and(|kind| DECORATIONS.contains(&kind)) {
            let all = self.decorations.entry(target).or_default();
            require!(
                all.len() < MAX_DECORATIONS,
                "%{target} has over {MAX_DECORATIONS} decorations"
            );
            all.push(decoration);
        }
        Ok(())
    }

    fn add_function(&mut self, start: Instruction<'m>, body: &'m [Instruction<'m>]) -> Result<()> {
        use Op::*;
        let id = start.operands.word(1)?;
        let mut function = self::Function {
            id,
            start,
            params: Vec::new(),
            blocks: Vec::new(),
        };
        let (mut first, mut label) = (0, None);
        for (position, instruction) in body.iter().enumerate() {
            let blame = |fault: Fault| fault.at(instruction);
            match (instruction.op(), label) {
                (Some(FunctionParameter), None) if function.blocks.is_empty() => {
                    function.params.push(*instruction);
                    first = position + 1;
                }
                (Some(Label), None) => label = Some(instruction.operands.word(0).map_err(blame)?),
                (Some(Label | Function), _) => {
                    return Err(blame(Fault::invalid("what comes before it has not ended")));
                }
                (
                    Some(Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable),
                    Some(ended),
                ) => {
                    function.blocks.push(Block {
                        label: ended,
                        instructions: &body[first..=position],
                    });
                    (first, label) = (position + 1, None);
                }
                (Some(ExtInst), _) => self.add_debug_record(instruction.operands).map_err(blame)?,
                (Some(Line | NoLine | Nop), _) | (_, Some(_)) => {}
                (_, None) => return Err(blame(Fault::invalid("it is in no block"))),
            }
        }
        require!(label.is_none(), "its last block has no end");
        let earlier = self.function_positions.insert(id, self.functions.len());
        require!(earlier.is_none(), "%{id} is defined twice");
        self.functions.push(function);
        Ok(())
    }

    pub fn function(&self, id: Id) -> Result<&Function<'m>> {
        let position = self.function_positions.get(&id);
        let position = position.ok_or_else(|| Fault::invalid(format!("%{id} is no function")))?;
        Ok(&self.functions[*position])
    }

    pub fn set(&self, id: Id) -> Result<&InstructionSet> {
        let set = self.sets.get(&id);
        set.ok_or_else(|| Fault::invalid(format!("%{id} is no set of instructions")))
    }

    /// Returns the name that `id` had in the source, or "".
    pub fn name(&self, id: Id) -> &str {
        self.names.get(&id).map_or("", String::as_str)
    }

    /// Returns the operands of each decoration of one kind that `id` has.
    pub fn decorations(&self, id: Id, kind: Decoration) -> impl Iterator<Item = Operands<'m>> {
        debug_assert!(DECORATIONS.contains(&kind));
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter(move |it| it.get(0) == Some(kind as u32))
            .map(|it| it.from(1))
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.decorations(id, kind).next().is_some()
    }

    /// Returns the first operand of a decoration.
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decorations(id, kind).next()?.get(0)
    }

    /// Returns the symbol under which other modules know `id`, if they do.
    pub fn linkage(&self, id: Id) -> Result<Option<(String, LinkageType)>> {
        let Some(operands) = self.decorations(id, Decoration::LinkageAttributes).next() else {
            return Ok(None);
        };
        let (name, rest) = operands.string(0)?;
        let linkage = rest.case(0, LinkageType::from_u32)?;
        Ok((!name.is_empty()).then_some((name, linkage)))
    }

    pub fn execution_mode(&self, function: Id, mode: ExecutionMode) -> Option<Operands<'m>> {
        self.execution_modes.get(&(function, mode as u32)).copied()
    }
}

impl InstructionSet {
    fn named(name: String) -> Self {
        match name.as_str() {
            "OpenCL.std" => Self::OpenCl,
            "OpenCL.DebugInfo.100" | "SPIRV.debug" => Self::Debug { has_literals: true },
            "DebugInfo" => Self::NonSemantic,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::Debug {
                has_literals: false,
            },
            _ if name.starts_with("NonSemantic.") => Self::NonSemantic,
            _ => Self::Unknown(name),
        }
    }
}

//! Makes a kernel follow undefined data, and report where its outcome depends on that data.
//!
//! Data is undefined if it comes from unwritten memory or from an integer division by zero. Beside
//! each value that may be so, the kernel computes its [tags](softgen_abi::check::shadow). That is ordinary
//! code for one work-item, so it is optimised and vectorised with the kernel. It goes in before the
//! optimiser, which would fold undefined values away.
//!
//! ```text
//! a = load p            a' = the tags at p
//! b = a + c             b' = max(a', c')
//! branch b > 0          report if b' is not 0
//! ```
//!
//! Tags describe whole bytes. Where a rule cannot be exact it counts a byte as defined, because a
//! false alarm is worse than a miss.

mod choices;
mod flow;
mod memory;
mod private;
mod rules;
pub mod tags;

use super::markers::{Marker, Variable};
use super::probe::{ProbeOperands, Prober};
use super::sites::Sites;
use super::values::{blocks_in_order, is_phi};
use crate::llvm::{Block, Builder, Editor, Opcode, Value};
use choices::Choice;
use flow::Flow;
use private::PrivateShadows;
use rustc_hash::{FxHashMap, FxHashSet};
use softgen_abi::check::ProbeEvent;
use softgen_abi::check::fault::{KernelFault, Use};
use softgen_abi::check::shadow::{DIVISION_ORIGINS, SOME_MEMORY, STRUCT_ORIGINS, VARIABLE_ORIGINS};
use std::ops::Range;

/// What is to be done to one function. It is made before any other probes go in, so that their code
/// is not taken for the program's.
pub struct Plan<'m> {
    /// The instructions that can run. Each comes after its operands, unless it is a phi.
    pub instructions: Vec<Value<'m>>,
    choices: Vec<Choice<'m>>,
    flow: Flow<'m>,
    private: PrivateShadows<'m>,
}

impl<'m> Plan<'m> {
    pub fn new(editor: &Editor<'m>, function: Value<'m>) -> Self {
        let blocks = blocks_in_order(function);
        let instructions: Vec<_> = blocks.iter().flat_map(|b| b.instructions()).collect();
        let layout = editor.module().layout();
        let private = PrivateShadows::find(layout, function, &instructions);
        let choices = choices::find(function, &instructions);
        Self {
            flow: Flow::find(layout, &instructions, &private, &choices),
            choices,
            instructions,
            private,
        }
    }
}

/// Carries out the plans of all the functions of a kernel. `variables` has the variable for each number
/// in a marker.
pub fn follow<'m>(
    editor: &Editor<'m>,
    plans: Vec<Plan<'m>>,
    variables: &[Variable],
    sites: &mut Sites,
) {
    let mut origins = Origins {
        variables,
        known: FxHashMap::default(),
        free_structs: STRUCT_ORIGINS,
        free_variables: VARIABLE_ORIGINS,
        free_divisions: DIVISION_ORIGINS,
    };
    for plan in plans {
        let mut tracker = Tracker {
            editor,
            sites,
            origins: &mut origins,
            flow: plan.flow,
            private: plan.private,
            tags: FxHashMap::default(),
        };
        tracker.private.add_shadows(editor, &plan.instructions);
        let choosing: FxHashSet<_> = plan.choices.iter().map(|choice| choice.branch).collect();
        for &instruction in plan.instructions.iter().filter(|i| !choosing.contains(i)) {
            tracker.visit(instruction);
        }
        let mut ending: FxHashMap<Block, Vec<&Choice>> = FxHashMap::default();
        for choice in &plan.choices {
            ending.entry(choice.end).or_default().push(choice);
        }
        for &phi in plan.instructions.iter().filter(|value| is_phi(value)) {
            let choices = phi.block().and_then(|block| ending.get(&block));
            tracker.complete_phi(phi, choices.map_or(&[], Vec::as_slice));
        }
    }
}

/// Gives out the origins of variables and divisions.
struct Origins<'a> {
    variables: &'a [Variable],
    /// The origin for each number in a marker. The inlined copies of a marker share theirs.
    known: FxHashMap<(Marker, u64), u8>,
    free_structs: Range<u8>,
    free_variables: Range<u8>,
    free_divisions: Range<u8>,
}

/// Adds the tags to one function.
struct Tracker<'e, 'a, 'm> {
    editor: &'e Editor<'m>,
    sites: &'e mut Sites,
    origins: &'e mut Origins<'a>,
    flow: Flow<'m>,
    private: PrivateShadows<'m>,
    /// The tags of the values that may be undefined.
    tags: FxHashMap<Value<'m>, Value<'m>>,
}

impl<'e, 'm> Tracker<'e, '_, 'm> {
    fn visit(&mut self, instruction: Value<'m>) {
        use Opcode::*;
        match instruction.opcode() {
            Some(LLVMBr) if instruction.operand_count() == 1 => {}
            Some(LLVMBr | LLVMSwitch) => {
                self.require(instruction, instruction.operand(0), Use::Branch)
            }
            Some(LLVMLoad) => self.load(instruction),
            Some(LLVMStore) => self.store(instruction),
            Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => self.atomic(instruction),
            _ if instruction.is_memory_copy() => self.copy(instruction),
            _ if instruction.is_memory_fill() => self.fill(instruction),
            _ if Marker::called_by(instruction) == Some(Marker::UnwrittenBytes) => {
                self.start_variable(instruction)
            }
            _ if self.flow.may_be_undefined(instruction) => {
                let tags = self.compute(instruction);
                self.tags.insert(instruction, tags);
            }
            _ => {}
        }
    }

    fn before(&self, instruction: Value<'m>) -> Builder<'e, 'm> {
        self.editor.before(instruction)
    }

    /// Returns the tags of a value whose type has tags. They lack the bit `COMPUTED` unless the
    /// value may be a mere copy.
    fn tags_of(&self, value: Value<'m>) -> Value<'m> {
        self.tags.get(&value).copied().unwrap_or_else(|| {
            let ty = tags::type_for(self.editor.module().layout(), value.ty());
            ty.expect("the value's type has tags").zero()
        })
    }

    /// Returns the tags of `value`, with the bit `COMPUTED` wherever it belongs.
    fn full_tags(&self, b: &Builder<'_, 'm>, value: Value<'m>) -> Value<'m> {
        match self.flow.may_be_copy(value) {
            true => self.tags_of(value),
            false => tags::mark_computed(b, self.tags_of(value)),
        }
    }

    /// Returns the tags of an operand in the form in which `user` keeps its own.
    fn operand_tags(&self, b: &Builder<'_, 'm>, user: Value<'m>, value: Value<'m>) -> Value<'m> {
        match self.flow.may_be_copy(user) {
            true => self.full_tags(b, value),
            false => self.tags_of(value),
        }
    }

    /// Gives the tags of `phi` their incoming values. `choices` are those that end at its block.
    fn complete_phi(&mut self, phi: Value<'m>, choices: &[&Choice<'m>]) {
        let Some(&own) = self.tags.get(&phi) else {
            return;
        };
        // A block that is listed twice must give the same value both times.
        let mut known = FxHashMap::default();
        for (value, block) in phi.incoming() {
            let b = self.before(block.terminator());
            let tags = known.entry(block).or_insert_with(|| {
                let passed = choices
                    .iter()
                    .filter(|choice| choice.blocks.contains(&block));
                passed.fold(self.operand_tags(&b, phi, value), |tags, choice| {
                    let alternatives = choice.alternatives(phi);
                    let is_inside = |value: &Value<'m>| {
                        value
                            .block()
                            .is_some_and(|own| choice.blocks[1..].contains(&own))
                    };
                    // A value that only one side computes cannot be compared with the others.
                    let known = Some(&alternatives[..]).filter(|all| !all.iter().any(is_inside));
                    self.with_choice(&b, phi, tags, choice.condition(), known)
                })
            });
            b.add_incoming(own, *tags, block);
        }
    }

    /// Reports the use of `value` by `instruction` if any byte of the value is undefined.
    fn require(&mut self, instruction: Value<'m>, value: Value<'m>, usage: Use) {
        if let Some(&tags) = self.tags.get(&value) {
            self.report(instruction, tags, usage);
        }
    }

    /// Reports `instruction` if any of the `tags` is not 0.
    fn report(&mut self, instruction: Value<'m>, tags: Value<'m>, usage: Use) {
        if tags.is_zero() {
            return;
        }
        let mut prober = Prober::before(self.editor, instruction, self.sites);
        let word = tags::summary(&prober.builder, tags);
        let operands = ProbeOperands {
            condition: Some(prober.builder.is_set(word)),
            detail: Some(word),
            pointer: None,
        };
        prober.insert(
            ProbeEvent::Fault(KernelFault::UndefinedUse(usage)),
            operands,
        );
    }

    /// Returns the origin for the marker of a variable or a division, whose last argument is its
    /// number. A new origin gets a site that tells the driver what it stands for.
    fn origin_of(&mut self, call: Value<'m>, marker: Marker) -> u8 {
        let number = call.arguments().last().and_then(Value::as_u64);
        let Some(number) = number else {
            return SOME_MEMORY;
        };
        let origins = &mut *self.origins;
        if let Some(&origin) = origins.known.get(&(marker, number)) {
            return origin;
        }
        let variable = (marker != Marker::Quotient).then(|| &origins.variables[number as usize]);
        let free = match variable {
            Some(variable) if variable.has_struct => &mut origins.free_structs,
            Some(_) => &mut origins.free_variables,
            None => &mut origins.free_divisions,
        };
        let origin = free.start;
        let fault = match variable {
            Some(Variable { name, .. }) => (!name.is_empty()).then(|| {
                let name = name.clone();
                KernelFault::UnwrittenVariable { origin, name }
            }),
            None => Some(KernelFault::DivisionByZero { origin }),
        };
        let Some(fault) = fault.filter(|_| free.len() > 1) else {
            return free.end - 1;
        };
        free.start += 1;
        origins.known.insert((marker, number), origin);
        self.sites
            .add(ProbeEvent::Fault(fault), call.debug_location());
        origin
    }
}

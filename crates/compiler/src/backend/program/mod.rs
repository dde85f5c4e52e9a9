//! Vectorises a kernel together with the functions that it calls.
//!
//! Each function goes through the passes by itself, and is compiled once for all its callers. A
//! caller goes first, because it decides what its callees can assume: an argument that is the same
//! constant at every call becomes that constant, and one that is uniform at every call stays a
//! scalar. A function that is called by one that comes after it, as in recursion, assumes nothing.
//! Results always count as varying. `docs/internals/calls.md` gives the whole picture.

mod effects;
mod inputs;
mod size;

pub use inputs::Input;

use super::ir::{AccessOperands, Call, Cfg, Exit, Function, MASK_INPUT, Op, Ty, Value, Wait};
use super::passes::PIPELINE;
use super::runner::{Runner, internal_error};
use super::surfaces::Surfaces;
use super::unit::{Caller, MOST_PRIVATE_BYTES, Unit, Vectorised, too_much_private_memory};
use crate::Result;
use softgen_abi::check::shadow::MEETING_SCRATCH;
use softgen_abi::frame::{CACHE_LINE, STACK_SIZE};
use softgen_abi::kernel::{RECURSION_STACK_SIZE, Target, Variant};
use softgen_abi::settings::Freedom;
use std::collections::BTreeSet;

/// A function as it was imported.
pub struct Imported {
    pub name: String,
    pub f: Function,
    /// The types of the parts of its result.
    pub outputs: Vec<Ty>,
}

/// A vectorised function, and how it is called.
pub struct Routine {
    pub name: String,
    pub code: Vectorised,
    /// The mask and then the parts of the parameters. The kernel has none.
    pub inputs: Vec<Input>,
    pub outputs: Vec<Ty>,
    /// The numbers of the functions that it calls.
    pub callees: Vec<usize>,
}

/// A kernel and all that it calls, ready for emission.
pub struct Program {
    /// The kernel comes first. Each function comes before its callees, except in a cycle.
    pub functions: Vec<Routine>,
    pub is_recursive: bool,
    /// Whether a batch can stop in a loop that polls memory.
    pub can_poll: bool,
    /// Checking mode or the freedom `order` wants the batches to take turns as often as they can.
    pub is_watched: bool,
    /// The bytes that one work-item has in the private surface, for all functions together.
    pub private_size: u32,
    /// The descriptions of all checks, sorted and without repeats.
    pub claims: Vec<String>,
}

impl Program {
    /// Returns the number of instructions in each function.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        let codes = self.functions.iter().map(|each| &each.code);
        codes.map(|code| code.cfg.insts(&code.f).count())
    }

    /// Whether each batch only reads and writes a few stretches of memory, once.
    pub fn streams(&self) -> bool {
        let Vectorised {
            f,
            cfg,
            shapes,
            guesses,
            ..
        } = self.kernel();
        let is_dense = |access: AccessOperands| {
            let step = guesses.of(shapes, access.index);
            let stride = step.and_then(|step| step.checked_mul(access.access.scale));
            stride.is_some_and(|stride| stride.unsigned_abs() <= CACHE_LINE.into())
        };
        self.functions.len() == 1
            && cfg.loops().next().is_none()
            && cfg
                .insts(f)
                .filter_map(|value| f.access(value))
                .all(is_dense)
    }

    /// Quick code may give every value a place of its own on the stack. That must not decide whether
    /// the stack runs out.
    pub fn suits_quick_tier(&self) -> bool {
        let widest_value = self.kernel().lanes as usize * size_of::<u64>();
        !self.is_recursive && self.lengths().sum::<usize>() * widest_value < STACK_SIZE / 4
    }

    /// Vectorises `functions`, which must be in the order of [`Self::functions`].
    pub fn vectorise(
        runner: &mut Runner,
        mut functions: Vec<Imported>,
        surfaces: &Surfaces,
        variant: &Variant,
        target: &Target,
    ) -> Result<Self> {
        let callees: Vec<Vec<usize>> = functions.iter().map(|each| callees_of(&each.f)).collect();
        let mut is_called_late = vec![false; functions.len()];
        for (caller, callees) in callees.iter().enumerate() {
            callees
                .iter()
                .for_each(|&callee| is_called_late[callee] |= callee <= caller);
        }
        let is_recursive = is_called_late.contains(&true);
        let can_yield = can_yield(variant, surfaces);
        let effects = effects::mark_calls(&mut functions, &callees, can_yield);
        let is_too_large_for_lanes = size::is_too_large_for_lanes(&functions[1..]);
        let declared = |each: &Imported| {
            each.f
                .private_variables
                .iter()
                .map(|variable| variable.size)
                .fold(0, u64::saturating_add)
        };
        let private_in_callees = functions[1..]
            .iter()
            .map(declared)
            .fold(0, u64::saturating_add);

        let mut inputs: Vec<Option<Vec<Input>>> = vec![None; functions.len()];
        let mut routines: Vec<Routine> = Vec::new();
        let mut has_private_surface = is_recursive;
        for (number, (function, callees)) in functions.into_iter().zip(callees).enumerate() {
            let Imported {
                name,
                mut f,
                outputs,
            } = function;
            let known = inputs[number].take().filter(|_| !is_called_late[number]);
            let own_inputs = inputs::specialise(&mut f, known);
            let mut unit = Unit::new(f, surfaces, variant, target);
            match routines.first() {
                None => {
                    unit.private_in_callees = (!callees.is_empty()).then_some(private_in_callees);
                    if is_too_large_for_lanes {
                        unit.grouping.required_lanes.get_or_insert(1);
                    }
                }
                Some(kernel) => unit.set_caller(Caller {
                    lanes: kernel.code.lanes,
                    has_full_mask: matches!(own_inputs[MASK_INPUT as usize], Input::Constant(_)),
                    has_private_surface,
                }),
            }
            runner.run_passes(&mut unit, PIPELINE, (number > 0).then_some(&name))?;
            let code = runner
                .stage("finish", || unit.verify().and_then(|()| unit.finish()))
                .map_err(|problem| internal_error(&problem))?;
            if !code.suspensions.is_empty() && !effects[number].may_suspend {
                return Err(internal_error(&format!("`{name}` suspends unexpectedly")));
            }
            has_private_surface |= code.private.addressable > 0;
            inputs::note_calls(&code, &mut inputs);
            routines.push(Routine {
                name,
                code,
                inputs: own_inputs,
                outputs,
                callees,
            });
        }
        Ok(Self {
            is_watched: variant.checked || Freedom::Order.choices().is_some(),
            ..Self::new(routines, is_recursive)?
        })
    }

    /// Makes the program of a kernel that calls nothing.
    pub fn without_calls(code: Vectorised) -> Result<Self> {
        let kernel = Routine {
            name: "kernel".into(),
            code,
            inputs: Vec::new(),
            outputs: Vec::new(),
            callees: Vec::new(),
        };
        Self::new(vec![kernel], false)
    }

    fn new(functions: Vec<Routine>, is_recursive: bool) -> Result<Self> {
        let polls = |Routine { code, .. }: &Routine| {
            let mut exits = code.suspensions.iter().map(|each| &code.f[each.block].exit);
            exits.any(|exit| matches!(exit, Exit::Suspend(Wait::Poll, _)))
        };
        let mut program = Self {
            claims: claims_of(&functions),
            can_poll: functions.iter().any(polls),
            functions,
            is_watched: false,
            is_recursive,
            private_size: 0,
        };
        let private = |number: usize| program.functions[number].code.private;
        let addressable = program.stack_size(|number| private(number).addressable.into(), 1);
        let interleaved = program.stack_size(|number| private(number).interleaved.into(), 1);
        if addressable + interleaved > MOST_PRIVATE_BYTES {
            return Err(too_much_private_memory());
        }
        program.private_size = addressable as u32;
        Ok(program)
    }

    pub fn kernel(&self) -> &Vectorised {
        &self.functions[0].code
    }

    /// Returns the size of a stack for `work_items` on which each running function takes the bytes
    /// that `frame_size` gives for its number. That is what the deepest chain of calls takes, and a
    /// fixed amount more if the program is recursive.
    pub fn stack_size(&self, frame_size: impl Fn(usize) -> u64, work_items: u32) -> u64 {
        let mut deepest = vec![0; self.functions.len()];
        for (number, function) in self.functions.iter().enumerate().rev() {
            let below = function.callees.iter().map(|&callee| deepest[callee]).max();
            deepest[number] = frame_size(number) + below.unwrap_or(0);
        }
        let can_grow = self.is_recursive && (1..deepest.len()).any(|number| frame_size(number) > 0);
        deepest[0]
            + if can_grow {
                RECURSION_STACK_SIZE * u64::from(work_items)
            } else {
                0
            }
    }

    /// Joins what `text` gives for each function, with the names of the called ones as headings.
    pub fn print(&self, text: impl Fn(&Vectorised) -> String) -> String {
        let section = |(number, function): (usize, &Routine)| match number {
            0 => text(&function.code),
            _ => format!(
                "\n; function {number}: {}\n{}",
                function.name,
                text(&function.code)
            ),
        };
        self.functions.iter().enumerate().map(section).collect()
    }
}

fn claims_of(functions: &[Routine]) -> Vec<String> {
    let mut claims = BTreeSet::new();
    for Routine { code, .. } in functions {
        let insts = code.cfg.insts(&code.f);
        claims.extend(insts.filter_map(|value| code.f.describe_check(value)));
    }
    claims.into_iter().collect()
}

fn callees_of(f: &Function) -> Vec<usize> {
    let callee = |value: Value| match f[value].op {
        Op::Call(Call { callee, .. }) => Some(callee as usize),
        _ => None,
    };
    let mut callees: Vec<usize> = Cfg::new(f).insts(f).filter_map(callee).collect();
    callees.sort_unstable();
    callees.dedup();
    callees
}

/// Whether a batch that polls memory must let the others of its work-group run. That is so on a
/// device that promises its sub-groups independent forward progress, and wherever sub-groups meet.
/// A kernel that names its sub-group size and may wait is taken to count on such progress too.
pub fn can_yield(variant: &Variant, surfaces: &Surfaces) -> bool {
    let mut variables = surfaces.variables.iter();
    let kernel = &surfaces.kernel;
    variant.independent_sub_groups
        || kernel.required_sub_group_size.is_some() && kernel.may_wait
        || variables.any(|variable| variable.name == MEETING_SCRATCH)
}

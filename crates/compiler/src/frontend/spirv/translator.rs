//! The state of a translation: what each id stands for, and the text that has been written.

use super::binary::{Id, Instruction, Operands};
use super::builtin_variables::BuiltinPointer;
use super::fault::{Fault, Result, require};
use super::functions::{Body, Callee};
use super::globals::Deferred;
use super::index::Index;
use super::lines::Lines;
use super::types::{Handle, Shape, Type};
use super::value::{Form, Value};
use super::{large_values, table};
use crate::assembly::Quoted;
use crate::{library, space};
use rustc_hash::{FxHashMap, FxHashSet};
use softgen_abi::wire::Spirv;
use spirv::{ExecutionMode, LinkageType};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The most bytes of text that a module may become, besides [`MAX_GROWTH`] for each of its own. A few
/// instructions can define a constant of any size, which is written out at each use.
const TEXT_ALLOWANCE: u64 = 32 << 20;
const MAX_GROWTH: u64 = 32;
/// About the bytes of text that one member of a constant takes.
const MEMBER_TEXT_SIZE: u64 = 16;
const DATA_LAYOUT: &str =
    "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";

pub struct Translation {
    pub code: String,
    /// This is empty if the module names no lines.
    pub line_table: String,
}

/// What an id stands for.
#[derive(Clone)]
pub enum Item {
    Type(Type),
    Value(Value),
    /// A constant sampler, with its `CLK_*` bits.
    Sampler(u32),
    BuiltinPointer(BuiltinPointer),
    Deferred(Rc<Deferred>),
    /// Whatever uses this id is unsupported too.
    Unsupported(Fault),
}

impl Item {
    /// Makes the result of an instruction, which must have the type that the instruction states.
    pub fn result(ty: &Type, value: Value) -> Result<Self> {
        require!(
            value.ty == *ty,
            "its result has the type {}, not {ty}",
            value.ty
        );
        Ok(Self::Value(Value::new(ty, value.form)))
    }
}

pub struct Translator<'m> {
    pub index: &'m Index<'m>,
    pub input: &'m Spirv<'m>,
    /// Whether a product and a sum may be fused where no decoration allows it.
    pub contracts: bool,
    /// The offset of the instruction that is being translated, and the id of its result.
    pub offset: u32,
    pub result: Id,
    pub globals: FxHashMap<Id, Item>,
    /// The function that is being translated. Without one, only constants can be computed.
    pub body: Option<Body>,
    pub callees: FxHashMap<Id, Result<Rc<Callee>>>,
    pub lines: Lines,
    /// The finished types, variables and functions.
    pub text: String,
    /// The line that declares each function that is called, by its symbol.
    pub declarations: BTreeMap<String, String>,
    /// The symbols that the module defines.
    pub symbols: FxHashSet<String>,
    /// A hash of the module's bytes, once it has been needed.
    pub module_hash: Option<u64>,
    text_size: u64,
}

impl<'m> Translator<'m> {
    pub fn new(index: &'m Index<'m>, input: &'m Spirv<'m>) -> Self {
        let entries = &index.entry_points;
        let forbids = |function| index.execution_mode(function, ExecutionMode::ContractionOff);
        Self {
            index,
            input,
            contracts: !entries.is_empty() && entries.iter().all(|e| forbids(e.function).is_none()),
            offset: 0,
            result: 0,
            globals: FxHashMap::default(),
            body: None,
            callees: FxHashMap::default(),
            lines: Lines::default(),
            text: String::new(),
            declarations: BTreeMap::new(),
            symbols: entries.iter().map(|entry| entry.name.clone()).collect(),
            module_hash: None,
            text_size: 0,
        }
    }

    pub fn translate(mut self) -> Result<Translation> {
        let (triple, pointers) = match self.index.pointer_bits {
            32 => ("spir", "p:32:32-"),
            _ => ("spir64", ""),
        };
        self.globals()?;
        self.functions()?;
        for (symbol, line) in &self.declarations {
            if !self.symbols.contains(symbol) {
                self.text += line;
            }
        }
        let target = format!(
            "target datalayout = \"e-{pointers}{DATA_LAYOUT}\"\ntarget triple = \"{triple}\"\n"
        );
        Ok(Translation {
            code: target + &self.text,
            line_table: self.lines.table.to_string(),
        })
    }

    /// Translates an instruction of a function.
    pub fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        self.offset = instruction.offset;
        let rule = table::rule_for(instruction.opcode.into());
        rule.and_then(|rule| rule.apply(self, instruction.operands))
            .map_err(|fault| fault.at(instruction))
    }

    /// Counts text against the limit for the module.
    pub fn spend(&mut self, bytes: u64) -> Result<()> {
        self.text_size = self.text_size.saturating_add(bytes);
        let limit = TEXT_ALLOWANCE + MAX_GROWTH * self.input.bytes.len() as u64;
        require!(
            self.text_size <= limit,
            "with it, the module grows to over {} MiB of code",
            limit >> 20
        );
        Ok(())
    }

    /// Counts the text of a constant before it is written. A part that is all zeros takes one word.
    fn spend_on_members(&mut self, value: &Value) -> Result<()> {
        let Form::Members(members) = &value.form else {
            return Ok(());
        };
        self.spend(members.len() as u64 * MEMBER_TEXT_SIZE)?;
        members.iter().try_for_each(|it| self.spend_on_members(it))
    }

    pub fn define(&mut self, id: Id, item: Item) -> Result<()> {
        let is_new = !self.globals.contains_key(&id)
            && match &mut self.body {
                Some(body) => body.locals.insert(id, item).is_none(),
                None => self.globals.insert(id, item).is_none(),
            };
        require!(is_new, "%{id} is defined twice");
        Ok(())
    }

    pub fn item(&self, id: Id) -> Result<&Item> {
        let local = self.body.as_ref().and_then(|body| body.locals.get(&id));
        match local.or_else(|| self.globals.get(&id)) {
            Some(Item::Unsupported(fault)) => Err(fault.clone()),
            Some(item) => Ok(item),
            None => Err(Fault::invalid(format!("%{id} is not defined before it"))),
        }
    }

    pub fn ty(&self, id: Id) -> Result<Type> {
        match self.item(id)? {
            Item::Type(ty) => Ok(ty.clone()),
            _ => Err(Fault::invalid(format!("%{id} is no type"))),
        }
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        let value = self.value_of_any_size(id)?;
        if self.body.is_some() {
            large_values::check_size(&value.ty)?;
        }
        Ok(value)
    }

    pub fn value_of_any_size(&mut self, id: Id) -> Result<Value> {
        // Only the literal of an enqueued block holds a function's address, and nothing reads it.
        if self.index.function_positions.contains_key(&id) {
            return Ok(Value::zero(&self.pointer_type(space::PRIVATE)));
        }
        match self.item(id)?.clone() {
            Item::Value(value) => {
                require!(!value.ty.is_void(), "%{id} has no value");
                self.spend_on_members(&value)?;
                Ok(value)
            }
            Item::Sampler(bits) => self.sampler(bits),
            Item::Deferred(operation) => operation.compute(self, id),
            Item::BuiltinPointer(_) => Err(Fault::unsupported(
                "keeping the address of a built-in variable",
            )),
            _ => Err(Fault::invalid(format!("%{id} is no value"))),
        }
    }

    pub fn operand(&mut self, operands: Operands, position: usize) -> Result<Value> {
        self.value(operands.word(position)?)
    }

    pub fn values(&mut self, operands: Operands) -> Result<Vec<Value>> {
        operands.0.iter().map(|&id| self.value(id)).collect()
    }

    /// Returns the first `N` operands.
    pub fn operands<const N: usize>(&mut self, operands: Operands) -> Result<[Value; N]> {
        let values = (0..N).map(|position| self.operand(operands, position));
        let values: Vec<Value> = values.collect::<Result<_>>()?;
        Ok(std::array::from_fn(|position| values[position].clone()))
    }

    /// Returns the bits of the constant number `id`.
    pub fn constant(&self, id: Id) -> Result<u64> {
        let bits = match self.item(id)? {
            Item::Value(value) => value.bits(),
            Item::Deferred(_) => return Err(Fault::unsupported("this operation in a constant")),
            _ => None,
        };
        bits.ok_or_else(|| Fault::invalid(format!("%{id} must be a constant number")))
    }

    /// Returns the type that `pointer` points to.
    pub fn pointee(&self, pointer: &Type) -> Result<Type> {
        let Shape::Pointer {
            pointee: Some(id), ..
        } = *pointer.shape()
        else {
            return Err(Fault::invalid(format!("it takes a pointer, not {pointer}")));
        };
        let ty = self.ty(id)?;
        Ok(if ty.is_void() { Type::int(8) } else { ty })
    }

    pub fn size_type(&self) -> Type {
        Type::int(self.index.pointer_bits)
    }

    pub fn pointer_type(&self, space: u32) -> Type {
        Type::pointer(space, None, self.index.pointer_bits)
    }

    pub fn handle_type(&self, handle: Handle) -> Type {
        Type::handle(handle, self.index.pointer_bits)
    }

    /// Chooses the symbol of a function or variable that the module defines, and returns it with
    /// LLVM's word for its linkage.
    ///
    /// A name that is taken gets a suffix, and other modules cannot use it. That happens to the
    /// function that a kernel of the same name calls, and to one such as `max(int, int)`, whose
    /// symbol the translator needs for the built-in.
    pub fn claim_symbol(&mut self, id: Id) -> Result<(String, &'static str)> {
        let (mut name, mut linkage) = match self.index.linkage(id)? {
            Some((name, LinkageType::LinkOnceODR)) => (name, "weak_odr"),
            Some((name, _)) => (name, "dso_local"),
            None => (self.index.name(id).to_owned(), "internal"),
        };
        if name.is_empty() || is_reserved(&name) {
            (name, linkage) = (format!("unnamed.{id}"), "internal");
        }
        while library::provides(&name) || !self.symbols.insert(name.clone()) {
            (name, linkage) = (format!("{name}.{id}"), "internal");
        }
        Ok((name, linkage))
    }
}

/// Whether LLVM or the compiler would give a symbol a meaning of its own.
pub fn is_reserved(symbol: &str) -> bool {
    let prefixes = ["llvm.", "softgen.", library::CAST_PREFIX];
    prefixes.iter().any(|prefix| symbol.starts_with(prefix))
        || crate::builtin::Primitive::of_symbol(symbol).is_some()
}

/// Spells the name of a function or a global variable.
pub fn global_name(symbol: &str) -> String {
    format!("@{}", Quoted(symbol))
}

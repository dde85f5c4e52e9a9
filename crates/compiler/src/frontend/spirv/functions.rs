//! Translates the definitions of functions, and the calls of them.

use super::binary::{Id, Operands};
use super::control::{self, Flow};
use super::fault::{Fault, Result, require};
use super::index::Function;
use super::large_values::LargeValues;
use super::translator::{Item, Translator, global_name, is_reserved};
use super::types::Type;
use super::value::{Form, Value, list};
use super::{imports, kernels, table};
use crate::frontend::common::UNSUPPORTED_PREFIX;
use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute};
use std::rc::Rc;

/// The function that is being translated.
#[derive(Default)]
pub struct Body {
    pub function: Id,
    pub locals: FxHashMap<Id, Item>,
    /// The instructions of the current block, and those that go before the first block.
    pub text: String,
    pub prologue: String,
    pub is_in_prologue: bool,
    pub value_count: u32,
    /// The number of deferred constants that are being computed, each for the one before.
    pub deferred_depth: u32,
    /// The pointer that each generic pointer was cast from, by the generic one's name.
    pub origins: FxHashMap<Rc<str>, Value>,
    pub large_values: LargeValues,
    pub flow: Flow,
}

/// What a call needs to know about a function.
#[derive(Clone)]
pub struct Callee {
    pub symbol: String,
    linkage: &'static str,
    is_kernel: bool,
    pub result: Type,
    pub params: Vec<Param>,
}

#[derive(Clone)]
pub struct Param {
    pub id: Id,
    pub ty: Type,
    /// The type that the parameter points to, if the function gets a copy of that.
    pub copied: Option<Type>,
    attributes: String,
}

impl Callee {
    fn convention(&self) -> &'static str {
        match self.is_kernel {
            true => "spir_kernel",
            false => "spir_func",
        }
    }

    /// Spells the function with `arguments`, as a call, a definition or a declaration does.
    pub fn spell(&self, arguments: impl Iterator<Item = String>) -> String {
        let pairs = self.params.iter().zip(arguments);
        let params = list(pairs.map(|(it, name)| format!("{}{} {name}", it.ty, it.attributes)));
        let (convention, name) = (self.convention(), global_name(&self.symbol));
        format!("{convention} {} {name}({params})", self.result)
    }

    fn with_named_params(&self) -> String {
        self.spell((0..).map(|position: usize| format!("%p{position}")))
    }
}

impl Translator<'_> {
    /// Translates all functions. One that several entry points name is translated for each.
    pub fn functions(&mut self) -> Result<()> {
        let index = self.index;
        let mut kernel_names: FxHashMap<Id, Vec<&str>> = FxHashMap::default();
        for entry in &index.entry_points {
            if is_reserved(&entry.name) {
                let cause = format!("the name '{}' is reserved", entry.name);
                return Err(Fault::invalid(cause).at(&entry.instruction));
            }
            let names = kernel_names.entry(entry.function).or_default();
            names.push(&entry.name);
        }
        // Exports and imports choose their symbols first, since other functions can take any.
        let is_linked = |f: &&Function| index.has(f.id, Decoration::LinkageAttributes);
        let (linked, others): (Vec<_>, Vec<_>) = index.functions.iter().partition(is_linked);
        for function in linked.into_iter().chain(others) {
            let name = kernel_names.get(&function.id).map(|names| names[0]);
            let callee = self.describe(function, name);
            let callee = callee.map_err(|fault| fault.at(&function.start));
            match callee {
                Err(fault) if !fault.is_unsupported => return Err(fault),
                _ => self.callees.insert(function.id, callee.map(Rc::new)),
            };
        }
        let recorded_arguments = kernels::recorded_arguments(index);
        for function in index.functions.iter().filter(|f| !f.blocks.is_empty()) {
            let names = kernel_names.remove(&function.id).unwrap_or_default();
            let blame = |fault: Fault| fault.at(&function.start);
            if names.is_empty() {
                if let Ok(callee) = self.callee(function.id) {
                    let text = self.definition(function, &callee, "").map_err(blame);
                    self.finish(function, &callee, text)?;
                }
                continue;
            }
            for name in names {
                let mut kernel = Callee {
                    symbol: name.into(),
                    linkage: "dso_local",
                    is_kernel: true,
                    result: Type::void(),
                    params: Vec::new(),
                };
                let text = self.callee(function.id).and_then(|callee| {
                    kernel.params = callee.params.clone();
                    require!(callee.result.is_void(), "a kernel returns a value");
                    let tail = kernels::describe(self, function.id, &kernel, &recorded_arguments)?;
                    self.definition(function, &kernel, &tail)
                });
                self.finish(function, &kernel, text.map_err(blame))?;
            }
        }
        Ok(())
    }

    pub fn callee(&self, id: Id) -> Result<Rc<Callee>> {
        let unknown = || Err(Fault::invalid(format!("%{id} is no function")));
        self.callees.get(&id).cloned().unwrap_or_else(unknown)
    }

    fn describe(&mut self, function: &Function, kernel_name: Option<&str>) -> Result<Callee> {
        let id = function.id;
        let (symbol, linkage) = match kernel_name {
            Some(name) => (name.into(), "dso_local"),
            None if function.blocks.is_empty() => {
                let linkage = self.index.linkage(id)?;
                let name = linkage.map_or_else(|| self.index.name(id).into(), |(name, _)| name);
                require!(!name.is_empty(), "it has neither a body nor a name");
                (name, "")
            }
            None => self.claim_symbol(id)?,
        };
        if self.index.has(id, Decoration::VectorComputeFunctionINTEL) {
            return Err(table::esimd());
        }
        let params = function.params.iter().map(|param| {
            let described = self.describe_param(param.operands, kernel_name.is_some());
            described.map_err(|fault| fault.at(param))
        });
        Ok(Callee {
            symbol,
            linkage,
            is_kernel: kernel_name.is_some(),
            params: params.collect::<Result<_>>()?,
            result: self.ty(function.start.operands.word(0)?)?,
        })
    }

    fn describe_param(&self, operands: Operands, is_of_kernel: bool) -> Result<Param> {
        let (mut ty, id) = (self.ty(operands.word(0)?)?, operands.word(1)?);
        require!(!ty.is_void(), "it has no type");
        let is_pointer = ty.space().is_some() && !ty.is_vector();
        let mut copied = None;
        if is_of_kernel && ty.is_aggregate() {
            // The common form passes a kernel's structs in memory.
            copied = Some(ty);
            ty = self.pointer_type(crate::space::PRIVATE);
        } else if is_pointer && self.has_attribute(id, FunctionParameterAttribute::ByVal) {
            copied = Some(self.pointee(&ty)?);
        }
        let attributes = match &copied {
            Some(copied) => format!(" byval({copied}) align {}", self.alignment(id, copied)?),
            None if is_pointer && self.is_restrict(id) => " noalias".into(),
            None => String::new(),
        };
        Ok(Param {
            id,
            ty,
            copied,
            attributes,
        })
    }

    pub fn has_attribute(&self, param: Id, attribute: FunctionParameterAttribute) -> bool {
        let mut all = self.index.decorations(param, Decoration::FuncParamAttr);
        all.any(|operands| operands.get(0) == Some(attribute as u32))
    }

    pub fn is_restrict(&self, param: Id) -> bool {
        self.index.has(param, Decoration::Restrict)
            || self.has_attribute(param, FunctionParameterAttribute::NoAlias)
    }

    /// Returns the text of a function. `tail` holds a kernel's attributes and metadata.
    fn definition(&mut self, function: &Function, callee: &Callee, tail: &str) -> Result<String> {
        let control = FunctionControl::from_bits_truncate(function.start.operands.word(2)?);
        // Without optimisation every function is marked as not to be inlined, which means nothing.
        let is_kept = control.contains(FunctionControl::DONT_INLINE)
            && !control.contains(FunctionControl::OPT_NONE_EXT);
        let inlining = if is_kept { " noinline" } else { "" };
        self.offset = function.start.offset;
        self.body = Some(Body {
            function: function.id,
            ..Body::default()
        });
        let debug = self.start_lines(function, &callee.symbol);
        let debug = debug.map_or(String::new(), |node| format!(" !dbg {node}"));
        let head = self.line(format_args!(
            "define {} {} convergent nounwind{inlining}{tail}{debug} {{",
            callee.linkage,
            callee.with_named_params()
        ))?;
        for (position, (param, source)) in callee.params.iter().zip(&function.params).enumerate() {
            let ty = self.ty(source.operands.word(0)?)?;
            let mut value = Value::new(&param.ty, Form::Computed(format!("%p{position}").into()));
            if ty != param.ty {
                value = self.in_prologue(|t| t.load(&ty, &value))?;
            }
            self.define(param.id, Item::result(&ty, value)?)?;
        }
        let blocks = control::blocks(self, &function.blocks)?;
        let prologue = &self.body()?.prologue;
        Ok(format!("{head}{prologue}br label %b0\n{blocks}}}\n"))
    }

    /// Adds a function to the module. If it is unsupported, it gets a body that only says why.
    fn finish(&mut self, function: &Function, callee: &Callee, text: Result<String>) -> Result<()> {
        self.body = None;
        self.offset = function.start.offset;
        let text = match text {
            Err(fault) if fault.is_unsupported => {
                let symbol = format!("{UNSUPPORTED_PREFIX}{fault}");
                let marker = format!("spir_func void {}()", global_name(&symbol));
                self.declarations
                    .insert(symbol, format!("declare {marker}\n"));
                self.line(format_args!(
                    "define {} {} {{ call {marker} unreachable }}",
                    callee.linkage,
                    callee.with_named_params()
                ))?
            }
            other => other?,
        };
        self.text += &text;
        Ok(())
    }
}

pub fn call(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let id = operands.word(0)?;
    let callee = t.callee(id)?;
    let operands = operands.from(1);
    if t.index.function(id)?.blocks.is_empty() {
        if let Some(result) = imports::call(t, &callee.symbol, ty, operands)? {
            return Ok(result);
        }
        if !t.declarations.contains_key(&callee.symbol) {
            let head = callee.with_named_params();
            let line = t.line(format_args!("declare {head} convergent nounwind"))?;
            t.declarations.insert(callee.symbol.clone(), line);
        }
    }
    require!(
        operands.len() == callee.params.len(),
        "'{}' takes {} arguments",
        callee.symbol,
        callee.params.len()
    );
    let mut arguments = Vec::new();
    for (mut value, param) in t.values(operands)?.into_iter().zip(&callee.params) {
        if param.copied.as_ref() == Some(&value.ty) && value.ty != param.ty {
            value = t.spill(&value)?;
        }
        require!(
            value.ty == param.ty,
            "it passes {} for {}",
            value.ty,
            param.ty
        );
        arguments.push(value.bare().to_string());
    }
    let call = callee.spell(arguments.into_iter());
    t.emit(&callee.result, format_args!("call {call}"))
}

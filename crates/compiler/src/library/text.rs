//! Writes function bodies as LLVM's text form.

use crate::Result;
use crate::llvm::{Module, Value, edit};
use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

/// A typed value. It prints as an instruction's first operand does: `i32 %v1`.
#[derive(Clone, Debug)]
pub struct Operand {
    pub ty: String,
    pub name: String,
}

impl Operand {
    pub fn new(ty: impl Display, name: impl Display) -> Self {
        let (ty, name) = (ty.to_string(), name.to_string());
        Self { ty, name }
    }

    /// The constant of the same type that has `value` in every element.
    pub fn splat(&self, value: impl Display) -> Self {
        match self.vector() {
            Some((_, element)) => Self::new(&self.ty, format!("splat ({element} {value})")),
            None => Self::new(&self.ty, value),
        }
    }

    /// The length and element type of a vector.
    fn vector(&self) -> Option<(&str, &str)> {
        self.ty
            .strip_prefix('<')?
            .strip_suffix('>')?
            .split_once(" x ")
    }

    /// A type of the same length with other elements.
    fn with_elements(&self, element: impl Display) -> String {
        match self.vector() {
            Some((length, _)) => format!("<{length} x {element}>"),
            None => element.to_string(),
        }
    }

    /// What the name of an intrinsic for this type ends with: `v4f32`.
    fn suffix(&self) -> String {
        let (length, element) = self.vector().unwrap_or(("", &self.ty));
        let element = match element {
            "half" => "f16",
            "float" => "f32",
            "double" => "f64",
            integer => integer,
        };
        format!(
            "{}{length}{element}",
            if length.is_empty() { "" } else { "v" }
        )
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

/// Definitions for functions that a module declares.
#[derive(Default)]
pub struct Text {
    /// Definitions and declarations, by symbol.
    globals: BTreeMap<String, String>,
}

/// Metadata that keeps a loop rolled; [`Function::repeat`] refers to it.
const METADATA: &str = "!0 = distinct !{!0, !1}\n!1 = !{!\"llvm.loop.unroll.disable\"}\n";

impl Text {
    pub fn define(&mut self, declaration: Value, generate: impl FnOnce(&mut Function)) {
        let (result, types) = types_of(declaration);
        let params = types.iter().enumerate();
        let mut function = Function {
            params: params
                .map(|(n, ty)| Operand::new(ty, format!("%p{n}")))
                .collect(),
            result,
            text: self,
            body: String::new(),
            names: 0,
            block: "entry".into(),
        };
        generate(&mut function);
        let Function {
            params,
            result,
            body,
            ..
        } = function;
        let (name, params) = (declaration.name(), join(&params));
        let head = format!("define spir_func {result} @{name}({params}) convergent nounwind");
        let definition = format!("{head} {{\nentry:\n{body}}}");
        self.globals.insert(name.to_owned(), definition);
    }

    pub fn link_into(self, module: &Module) -> Result<()> {
        if self.globals.is_empty() {
            return Ok(());
        }
        let text = self.globals.into_values().collect::<Vec<_>>().join("\n") + "\n" + METADATA;
        // It can only be wrong if the program declares a built-in with types of its own.
        let parsed = Module::parse_text(module.context(), &text)
            .map_err(|error| format!("a built-in function is declared wrongly: {error}"))?;
        edit::copy_target(module, &parsed);
        module.link(parsed)
    }
}

/// The types of a function's result and of its parameters.
pub fn types_of(function: Value) -> (String, Vec<String>) {
    let result = function.value_type().result().expect("it is a function");
    let params = function.params().map(|param| format!("{:?}", param.ty()));
    (format!("{result:?}"), params.collect())
}

fn join<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// A function under construction.
pub struct Function<'t> {
    pub params: Vec<Operand>,
    pub result: String,
    text: &'t mut Text,
    body: String,
    names: u32,
    block: String,
}

impl Function<'_> {
    pub fn param(&self, index: usize) -> Operand {
        self.params[index].clone()
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Adds an instruction without a result.
    pub fn statement(&mut self, instruction: impl Display) {
        let _ = writeln!(self.body, "  {instruction}");
    }

    /// Adds an instruction whose result has type `ty`.
    pub fn value(&mut self, ty: impl Display, instruction: impl Display) -> Operand {
        let value = Operand::new(ty, format!("%{}", self.fresh_name()));
        match value.ty.as_str() {
            "void" => self.statement(instruction),
            _ => self.statement(format!("{} = {instruction}", value.name)),
        }
        value
    }

    pub fn ret(&mut self, value: &Operand) {
        match value.ty.as_str() {
            "void" => self.ret_void(),
            _ => self.statement(format!("ret {value}")),
        }
    }

    pub fn ret_void(&mut self) {
        self.statement("ret void");
    }

    pub fn binary(&mut self, op: &str, a: &Operand, b: &Operand) -> Operand {
        self.value(&a.ty, format!("{op} {a}, {}", b.name))
    }

    /// `test` is the instruction with its predicate: `icmp eq`.
    pub fn compare(&mut self, test: &str, a: &Operand, b: &Operand) -> Operand {
        self.value(a.with_elements("i1"), format!("{test} {a}, {}", b.name))
    }

    pub fn select(&mut self, condition: &Operand, yes: &Operand, no: &Operand) -> Operand {
        self.value(&yes.ty, format!("select {condition}, {yes}, {no}"))
    }

    /// Converts each element to the type `to`, unless it has that type.
    pub fn cast(&mut self, op: &str, value: &Operand, to: impl Display) -> Operand {
        let to = value.with_elements(to);
        if to == value.ty {
            return value.clone();
        }
        self.value(&to, format!("{op} {value} to {to}"))
    }

    pub fn extract(&mut self, vector: &Operand, index: &Operand) -> Operand {
        let element = vector.vector().map_or("", |(_, element)| element);
        self.value(element, format!("extractelement {vector}, {index}"))
    }

    /// Makes a vector of type `ty`.
    pub fn vector(&mut self, ty: &str, elements: &[Operand]) -> Operand {
        let elements = elements.iter().enumerate();
        elements.fold(Operand::new(ty, "poison"), |vector, (index, element)| {
            self.value(
                ty,
                format!("insertelement {vector}, {element}, i32 {index}"),
            )
        })
    }

    /// Reserves private memory. It must come before any branch.
    pub fn alloca(&mut self, ty: impl Display, align: u32) -> Operand {
        self.value("ptr", format!("alloca {ty}, align {align}"))
    }

    /// `&base[index]`, in an array of `ty`.
    pub fn element(&mut self, ty: impl Display, base: &Operand, index: &Operand) -> Operand {
        self.value(
            &base.ty,
            format!("getelementptr inbounds {ty}, {base}, {index}"),
        )
    }

    pub fn load(&mut self, ty: impl Display, pointer: &Operand, align: u32) -> Operand {
        self.value(&ty, format!("load {ty}, {pointer}, align {align}"))
    }

    pub fn store(&mut self, value: &Operand, pointer: &Operand, align: u32) {
        self.statement(format!("store {value}, {pointer}, align {align}"));
    }

    /// Declares or defines a symbol that the body refers to, unless the text has it already.
    pub fn global(&mut self, symbol: &str, text: String) {
        self.text.globals.entry(symbol.to_owned()).or_insert(text);
    }

    /// Calls a built-in or an `__sg_*` function. `attributes` are for its declaration.
    pub fn call_with(
        &mut self,
        attributes: &str,
        result: &str,
        symbol: &str,
        args: &[Operand],
    ) -> Operand {
        let convention = if symbol.starts_with("llvm.") {
            ""
        } else {
            "spir_func"
        };
        let head = format!("{convention} {result} @{symbol}");
        let types = join(args.iter().map(|arg| &arg.ty));
        self.global(symbol, format!("declare {head}({types}) {attributes}"));
        self.value(result, format!("call {head}({})", join(args)))
    }

    pub fn call(&mut self, result: &str, symbol: &str, args: &[Operand]) -> Operand {
        self.call_with("nounwind", result, symbol, args)
    }

    /// Calls `llvm.NAME`, whose operands and result have one type.
    pub fn intrinsic(&mut self, name: &str, args: &[Operand]) -> Operand {
        let symbol = format!("llvm.{name}.{}", args[0].suffix());
        self.call_with("", &args[0].ty, &symbol, args)
    }

    fn start_block(&mut self, label: String) {
        let _ = writeln!(self.body, "{label}:");
        self.block = label;
    }

    /// `if (!condition) body()`
    pub fn unless(&mut self, condition: &Operand, body: impl FnOnce(&mut Self)) {
        let [inside, after] = [self.fresh_name(), self.fresh_name()];
        self.statement(format!("br {condition}, label %{after}, label %{inside}"));
        self.start_block(inside);
        body(self);
        self.statement(format!("br label %{after}"));
        self.start_block(after);
    }

    /// `for (i = first; i < end; i += step) body(i)`, unsigned and never unrolled. The body must
    /// not branch.
    pub fn repeat(
        &mut self,
        [first, end, step]: [Operand; 3],
        body: impl FnOnce(&mut Self, &Operand),
    ) {
        let [inside, after, next] = [(); 3].map(|()| self.fresh_name());
        let before = self.block.clone();
        let any = self.compare("icmp ult", &first, &end);
        self.statement(format!("br {any}, label %{inside}, label %{after}"));
        self.start_block(inside.clone());
        let Operand { ty, name: first } = first;
        let index = self.value(
            &ty,
            format!("phi {ty} [{first}, %{before}], [%{next}, %{inside}]"),
        );
        body(self, &index);
        self.statement(format!("%{next} = add nuw {index}, {}", step.name));
        let more = self.compare("icmp ult", &Operand::new(ty, format!("%{next}")), &end);
        self.statement(format!(
            "br {more}, label %{inside}, label %{after}, !llvm.loop !0"
        ));
        self.start_block(after);
    }
}

//! Writes LLVM's instructions into the current block. An operation on constants gives a constant
//! instead, so the same code translates an instruction and the specialisation constant made of it.

use super::fault::{Fault, Result, require};
use super::functions::Body;
use super::translator::{Translator, global_name};
use super::types::{Shape, Type};
use super::value::{Form, Value, list};
use super::{fold, large_values};
use crate::library::CAST_PREFIX;
use crate::space;
use std::fmt::Display;

/// Each line ends with this and the offset of the instruction that it comes from.
pub const LINE_MARK: &str = " ; at ";
/// The name of each result starts with this and that offset.
pub const VALUE_MARK: &str = "%at";
/// The most bytes in a constant expression. Those of real modules have a few operations.
const MAX_EXPRESSION_LENGTH: usize = 1 << 14;

impl Translator<'_> {
    pub fn body(&mut self) -> Result<&mut Body> {
        let outside = || Fault::unsupported("this operation in a constant");
        self.body.as_mut().ok_or_else(outside)
    }

    /// Returns `text` as a line that can be traced back to the current instruction.
    pub fn line(&mut self, text: impl Display) -> Result<String> {
        let line = format!("{text}{LINE_MARK}{}\n", self.offset);
        self.spend(line.len() as u64)?;
        Ok(line)
    }

    /// Writes an instruction that has no result.
    pub fn write(&mut self, text: impl Display) -> Result<()> {
        self.body()?;
        let line = match self.location() {
            Some(location) => self.line(format_args!("{text}, !dbg {location}"))?,
            None => self.line(text)?,
        };
        self.body()?.text += &line;
        Ok(())
    }

    /// Returns a new name for a result.
    pub fn new_value(&mut self, ty: &Type) -> Result<Value> {
        large_values::check_size(ty)?;
        let offset = self.offset;
        let body = self.body()?;
        body.value_count += 1;
        let name = format!("{VALUE_MARK}{offset}.{}", body.value_count);
        Ok(Value::new(ty, Form::Computed(name.into())))
    }

    /// Writes an instruction whose result has the type `ty`.
    pub fn emit(&mut self, ty: &Type, text: impl Display) -> Result<Value> {
        if ty.is_void() {
            self.write(text)?;
            return Ok(Value::undefined(ty));
        }
        let value = self.new_value(ty)?;
        self.write(format_args!("{} = {text}", value.bare()))?;
        Ok(value)
    }

    /// Runs `write` with its instructions going to the start of the function.
    pub fn in_prologue<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.body()?.is_in_prologue {
            return write(self);
        }
        let swap = |body: &mut Body| {
            std::mem::swap(&mut body.text, &mut body.prologue);
            body.is_in_prologue ^= true;
        };
        swap(self.body()?);
        let result = write(self);
        swap(self.body()?);
        result
    }

    /// Makes a private variable, and returns its address.
    pub fn variable(&mut self, ty: &Type, align: u64) -> Result<Value> {
        let pointer = self.pointer_type(space::PRIVATE);
        self.in_prologue(|t| t.emit(&pointer, format_args!("alloca {ty}, align {align}")))
    }

    pub fn expression(&mut self, ty: &Type, text: String) -> Result<Value> {
        require!(
            text.len() <= MAX_EXPRESSION_LENGTH,
            "the constant expression is too long"
        );
        self.spend(text.len() as u64)?;
        Ok(Value::new(ty, Form::Expression(text.into())))
    }

    /// Applies an operator such as `add nsw`, or a comparison such as `icmp eq`.
    pub fn binary(&mut self, operation: &str, left: &Value, right: &Value) -> Result<Value> {
        same_types(left, right)?;
        let ty = match operation.contains("cmp ") {
            true => left.ty.with_scalar(&Type::bool()),
            false => left.ty.clone(),
        };
        match fold::binary(operation, &ty, left, right) {
            Some(constant) => Ok(constant),
            None if self.body.is_none() && operation == "add" => {
                self.expression(&ty, format!("add ({left}, {right})"))
            }
            None => self.emit(&ty, format_args!("{operation} {left}, {}", right.bare())),
        }
    }

    /// Applies an operator or a comparison whose second operand is a number.
    pub fn binary_with(&mut self, operation: &str, left: &Value, right: u64) -> Result<Value> {
        left.ty.bits()?;
        self.binary(operation, left, &Value::number(&left.ty, right))
    }

    pub fn cast(&mut self, operation: &str, value: &Value, to: &Type) -> Result<Value> {
        if value.ty == *to {
            return Ok(Value::new(to, value.form.clone()));
        }
        let has_expression = ["addrspacecast", "bitcast", "ptrtoint", "inttoptr"];
        match fold::cast(operation, value, to) {
            Some(constant) => Ok(constant),
            None if self.body.is_none() && has_expression.contains(&operation) => {
                self.expression(to, format!("{operation} ({value} to {to})"))
            }
            None => self.emit(to, format_args!("{operation} {value} to {to}")),
        }
    }

    /// Gives an integer, or each one in a vector, the width `bits`.
    pub fn resize(&mut self, value: &Value, bits: u32, is_signed: bool) -> Result<Value> {
        require!(value.ty.is_int(), "it takes an integer, not {}", value.ty);
        let operation = match value.ty.bits()? {
            own if own > bits => "trunc",
            own if own > 1 && is_signed => "sext",
            _ => "zext",
        };
        self.cast(operation, value, &value.ty.with_scalar(&Type::int(bits)))
    }

    /// Converts among numbers, pointers and handles without changing the bits.
    pub fn reinterpret(&mut self, value: &Value, to: &Type) -> Result<Value> {
        let from = &value.ty;
        let has_parts = |ty: &Type| ty.is_aggregate() || ty.is_void();
        require!(
            from == to || !(has_parts(from) || has_parts(to)),
            "{from} cannot be converted to {to}"
        );
        if from != to && (from.as_handle().is_some() || to.as_handle().is_some()) {
            return self.convert_handle(value, to);
        }
        let is_address = |ty: &Type, pointer: &Type| ty.is_int() && ty.width() == pointer.width();
        let operation = match (from.space(), to.space()) {
            (Some(_), Some(_)) if matches!(value.form, Form::Zero) => return Ok(Value::zero(to)),
            (Some(from), Some(space::GENERIC)) if from != space::GENERIC => {
                return self.make_generic(value, to);
            }
            (Some(_), Some(space::GENERIC)) => "addrspacecast",
            (Some(_), Some(_)) => return self.cast("addrspacecast", &self.specific(value), to),
            (Some(_), None) if is_address(to, from) => "ptrtoint",
            (None, Some(_)) if is_address(from, to) => "inttoptr",
            (None, None) => "bitcast",
            (Some(_), None) => {
                let address = self.cast("ptrtoint", value, &self.size_type())?;
                return self.cast("bitcast", &address, to);
            }
            (None, Some(_)) => {
                let address = self.cast("bitcast", value, &self.size_type())?;
                return self.cast("inttoptr", &address, to);
            }
        };
        self.cast(operation, value, to)
    }

    fn make_generic(&mut self, pointer: &Value, to: &Type) -> Result<Value> {
        let generic = self.cast("addrspacecast", pointer, to)?;
        if let (Some(body), Form::Computed(name)) = (&mut self.body, &generic.form) {
            body.origins.insert(name.clone(), pointer.clone());
        }
        Ok(generic)
    }

    /// Returns the pointer that a generic one was cast from, or else the pointer itself.
    ///
    /// Without optimisation, DPC++ reaches every variable through such a cast. LLVM moves a variable
    /// into registers only if its accesses name it, and checking mode relies on that.
    pub fn specific(&self, pointer: &Value) -> Value {
        let origin = match (&self.body, &pointer.form) {
            (Some(body), Form::Computed(name)) => body.origins.get(name),
            _ => None,
        };
        origin.unwrap_or(pointer).clone()
    }

    /// Modules that were made when LLVM's handles were pointers convert them as pointers.
    fn convert_handle(&mut self, value: &Value, to: &Type) -> Result<Value> {
        let word = Type::int(64);
        let name = |ty: &Type| ty.as_handle().map_or("i64", |handle| handle.name());
        if value.ty == word && to.as_handle().is_some() || *to == word {
            let symbol = format!("{CAST_PREFIX}{}.{}", name(&value.ty), name(to));
            return self.call(&symbol, to, std::slice::from_ref(value));
        }
        let bits = match value.ty.shape() {
            Shape::Int(_) => self.resize(value, 64, true)?,
            _ => self.reinterpret(value, &word)?,
        };
        match to.shape() {
            Shape::Int(width) => self.resize(&bits, *width, false),
            _ => self.reinterpret(&bits, to),
        }
    }

    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Result<Value> {
        same_types(yes, no)?;
        match fold::select(condition, yes, no) {
            Some(chosen) => Ok(chosen),
            None => self.emit(&yes.ty, format_args!("select {condition}, {yes}, {no}")),
        }
    }

    /// Returns a member of a vector, an array or a struct.
    pub fn extract(&mut self, whole: &Value, position: u64) -> Result<Value> {
        let ty = whole.ty.member(position)?;
        match whole.member(position) {
            Some(constant) => Ok(constant),
            None if whole.ty.is_vector() => {
                self.emit(ty, format_args!("extractelement {whole}, i32 {position}"))
            }
            None => self.emit(ty, format_args!("extractvalue {whole}, {position}")),
        }
    }

    /// Returns all the members of a value that has few, or else the scalar itself.
    pub fn members(&mut self, whole: &Value) -> Result<Vec<Value>> {
        match whole.ty.member_count() {
            0 if !whole.ty.is_aggregate() => Ok(vec![whole.clone()]),
            count @ ..=0xffff => {
                self.spend(count * 16)?;
                (0..count).map(|at| self.extract(whole, at)).collect()
            }
            _ => Err(Fault::unsupported("taking apart so large a value")),
        }
    }

    /// Returns `whole` with one member replaced.
    pub fn insert(&mut self, whole: &Value, position: u64, member: &Value) -> Result<Value> {
        let ty = &whole.ty;
        let expected = ty.member(position)?;
        require!(
            member.ty == *expected,
            "a member has the type {}, not {expected}",
            member.ty
        );
        if self.body.is_none() {
            let mut members = self.members(whole)?;
            members[position as usize] = member.clone();
            return self.compose(ty, members);
        }
        match ty.is_vector() {
            true => self.emit(
                ty,
                format_args!("insertelement {whole}, {member}, i32 {position}"),
            ),
            false => self.emit(
                ty,
                format_args!("insertvalue {whole}, {member}, {position}"),
            ),
        }
    }

    /// Makes a vector, an array or a struct of its members. A scalar is its own only member.
    pub fn compose(&mut self, ty: &Type, mut members: Vec<Value>) -> Result<Value> {
        if !ty.is_vector() && !ty.is_aggregate() && members.len() == 1 {
            return Ok(members.remove(0));
        }
        require!(
            members.len() as u64 == ty.member_count() && (ty.is_vector() || ty.is_aggregate()),
            "{ty} does not have {} members",
            members.len()
        );
        let fits = |(at, member): (u64, &Value)| ty.member(at).is_ok_and(|ty| member.ty == *ty);
        require!(
            (0..).zip(&members).all(fits),
            "a member has another type than {ty} gives it"
        );
        if members.iter().all(Value::is_constant) {
            return Ok(Value::new(ty, Form::Members(members.into())));
        }
        (0..)
            .zip(&members)
            .try_fold(Value::undefined(ty), |whole, (at, member)| {
                self.insert(&whole, at, member)
            })
    }

    /// Calls a function that is only declared: a built-in, or an intrinsic of LLVM's.
    pub fn call(&mut self, symbol: &str, result: &Type, arguments: &[Value]) -> Result<Value> {
        self.body()?;
        let name = global_name(symbol);
        let (convention, attributes) = match symbol.starts_with("llvm.") {
            true => ("", ""),
            false => ("spir_func ", " convergent nounwind"),
        };
        let params = list(arguments.iter().map(|argument| &argument.ty));
        let declaration = format!("declare {convention}{result} {name}({params}){attributes}");
        match self.declarations.get(symbol) {
            // The program may also import the function, and name its parameters in doing so.
            Some(earlier) => require!(
                earlier.starts_with(&declaration) || earlier.contains(" %p0"),
                "its types differ from those of an earlier instruction of its kind"
            ),
            None => {
                let line = self.line(declaration)?;
                self.declarations.insert(symbol.into(), line);
            }
        }
        let arguments = list(arguments);
        self.emit(
            result,
            format_args!("call {convention}{result} {name}({arguments})"),
        )
    }

    /// Calls the overload of `llvm.NAME` that is for the type of the first argument, a number.
    pub fn intrinsic(&mut self, name: &str, result: &Type, arguments: &[Value]) -> Result<Value> {
        let ty = &arguments[0].ty;
        let width = match ty.is_vector() {
            true => format!("v{}", ty.width()),
            false => String::new(),
        };
        let class = if ty.is_float() { 'f' } else { 'i' };
        let symbol = format!("llvm.{name}.{width}{class}{}", ty.bits()?);
        self.call(&symbol, result, arguments)
    }
}

pub fn same_types(first: &Value, second: &Value) -> Result<()> {
    require!(
        first.ty == second.ty,
        "its operands have the types {} and {}",
        first.ty,
        second.ty
    );
    Ok(())
}

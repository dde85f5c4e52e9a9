//! Translates private variables, accesses of memory and pointer arithmetic.

use super::binary::{Id, Operands};
use super::builtin_calls::{Argument, Passing, mangled};
use super::fault::{Fault, Result, require};
use super::large_values;
use super::translator::Translator;
use super::types::{Shape, Type};
use super::value::{Value, list};
use crate::builtin::signature::Class;
use crate::space;
use spirv::MemoryAccess;

/// What the memory operands of an instruction say about an access.
#[derive(Clone, Copy, Default)]
struct Access {
    is_volatile: bool,
    align: Option<u32>,
}

impl Access {
    /// Returns the access and the operands after it. The operands may be missing.
    fn read(operands: Operands) -> Result<(Self, Operands)> {
        let flags = MemoryAccess::from_bits_truncate(operands.get(0).unwrap_or(0));
        let align = flags
            .contains(MemoryAccess::ALIGNED)
            .then(|| operands.word(1));
        let align = align.transpose()?.filter(|&align| align != 0);
        require!(
            align.is_none_or(u32::is_power_of_two),
            "its alignment is no power of two"
        );
        let without_operand =
            MemoryAccess::VOLATILE | MemoryAccess::NONTEMPORAL | MemoryAccess::NON_PRIVATE_POINTER;
        let length = 1 + (flags - without_operand).bits().count_ones() as usize;
        let is_volatile = flags.contains(MemoryAccess::VOLATILE);
        Ok((Self { is_volatile, align }, operands.from(length)))
    }

    fn align_of(self, ty: &Type) -> u64 {
        self.align.map_or(ty.align(), u64::from)
    }

    /// Spells a load or a store of `ty`.
    fn spell(self, verb: &str, ty: &Type, operands: std::fmt::Arguments) -> String {
        let volatile = if self.is_volatile { " volatile" } else { "" };
        format!("{verb}{volatile} {operands}, align {}", self.align_of(ty))
    }
}

impl Translator<'_> {
    pub fn load(&mut self, ty: &Type, pointer: &Value) -> Result<Value> {
        self.emit(ty, format_args!("load {ty}, {pointer}"))
    }

    pub fn store(&mut self, pointer: &Value, value: &Value) -> Result<()> {
        self.write(format_args!("store {value}, {pointer}"))
    }

    /// Returns the address of a new private variable that holds `value`.
    pub fn spill(&mut self, value: &Value) -> Result<Value> {
        let variable = self.variable(&value.ty, value.ty.align())?;
        self.store(&variable, value)?;
        Ok(variable)
    }

    /// Calls `llvm.memcpy`, `llvm.memmove` or `llvm.memset`, whose source is a byte. `aligns` are
    /// those of the target and the source.
    pub fn write_bytes(
        &mut self,
        name: &str,
        [target, source, size]: [Value; 3],
        aligns: [u64; 2],
    ) -> Result<()> {
        let is_pointer = |value: &Value| matches!(value.ty.shape(), Shape::Pointer { .. });
        let has_source = match name {
            "memset" => source.ty == Type::int(8),
            _ => is_pointer(&source),
        };
        require!(
            is_pointer(&target) && has_source && !size.ty.is_vector(),
            "its operands have the wrong types"
        );
        let (target, source) = (self.specific(&target), self.specific(&source));
        let size = self.resize(&size, self.index.pointer_bits, false)?;
        let (mut symbol, mut arguments) = (format!("llvm.{name}"), Vec::new());
        for (value, align) in [&target, &source].into_iter().zip(aligns) {
            arguments.push(match value.ty.space() {
                Some(space) => {
                    symbol += &format!(".p{space}");
                    format!("{} align {align} {}", value.ty, value.bare())
                }
                None => value.to_string(),
            });
        }
        symbol += &format!(".{}", size.ty);
        let params = list([&target.ty, &source.ty, &size.ty]);
        let declaration = self.line(format_args!("declare void @{symbol}({params}, i1)"))?;
        let arguments = list(arguments);
        self.write(format_args!(
            "call void @{symbol}({arguments}, {size}, i1 false)"
        ))?;
        self.declarations.insert(symbol, declaration);
        Ok(())
    }
}

pub fn variable(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let contents = t.pointee(ty)?;
    let align = t.alignment(t.result, &contents)?;
    let variable = t.variable(&contents, align)?;
    if let Some(initial) = operands.get(1) {
        let access = Access {
            is_volatile: false,
            align: Some(align as u32),
        };
        store_at(t, &variable, initial, access)?;
    }
    Ok(variable)
}

pub fn load(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let pointer = t.operand(operands, 0)?;
    let pointer = t.specific(&pointer);
    require!(!ty.is_void(), "it loads nothing");
    let (access, _) = Access::read(operands.from(1))?;
    if !access.is_volatile && large_values::load(t, ty, &pointer, access.align_of(ty))? {
        return Ok(Value::undefined(ty));
    }
    t.emit(
        ty,
        access.spell("load", ty, format_args!("{ty}, {pointer}")),
    )
}

pub fn store(t: &mut Translator, operands: Operands) -> Result<()> {
    let pointer = t.operand(operands, 0)?;
    let (access, _) = Access::read(operands.from(2))?;
    store_at(t, &t.specific(&pointer), operands.word(1)?, access)
}

fn store_at(t: &mut Translator, pointer: &Value, id: Id, access: Access) -> Result<()> {
    let value = t.value_of_any_size(id)?;
    if large_values::store(t, pointer, id, &value, access.align_of(&value.ty))? {
        return Ok(());
    }
    t.write(access.spell("store", &value.ty, format_args!("{value}, {pointer}")))
}

pub fn copy(t: &mut Translator, operands: Operands) -> Result<()> {
    let [target, source] = t.operands(operands)?;
    let ty = t.pointee(&target.ty)?;
    let size = Value::number(&t.size_type(), ty.size());
    copy_bytes(t, [target, source, size], operands.from(2), ty.align())
}

pub fn copy_sized(t: &mut Translator, operands: Operands) -> Result<()> {
    let values = t.operands(operands)?;
    copy_bytes(t, values, operands.from(3), 1)
}

/// One set of memory operands is for both sides, and a second is for the source.
fn copy_bytes(t: &mut Translator, values: [Value; 3], rest: Operands, align: u64) -> Result<()> {
    let (target, rest) = Access::read(rest)?;
    let source = match rest.len() {
        0 => target,
        _ => Access::read(rest)?.0,
    };
    let aligns = [target, source].map(|access| access.align.map_or(align, u64::from));
    t.write_bytes("memcpy", values, aligns)
}

/// If the chain `has_element`, its first index counts whole objects, as in `pointer + index`.
pub fn access_chain(
    t: &mut Translator,
    ty: &Type,
    operands: Operands,
    flags: &str,
    has_element: bool,
) -> Result<Value> {
    let base = t.operand(operands, 0)?;
    let (whole, base) = (t.pointee(&base.ty)?, t.specific(&base));
    let mut indices = t.values(operands.from(1))?;
    if !has_element {
        indices.insert(0, Value::int(0));
    }
    let mut part = whole.clone();
    for (position, index) in indices.iter_mut().enumerate() {
        require!(
            matches!(index.ty.shape(), Shape::Int(_)),
            "an index has the type {}",
            index.ty
        );
        part = match part.shape() {
            _ if position == 0 => continue,
            Shape::Vector(element, _) if !has_addresses(element) => {
                return Err(Fault::unsupported(format!("pointers into {part}")));
            }
            Shape::Array(element, _) | Shape::Vector(element, _) => element.clone(),
            _ => {
                let varies = || Fault::invalid(format!("it indexes {part} with a variable"));
                let member = index.bits().ok_or_else(varies)?;
                *index = Value::int(member as u32);
                part.member(member)?.clone()
            }
        };
    }
    let arguments = format!("{whole}, {}", list([&base].into_iter().chain(&indices)));
    let address = match t.body {
        Some(_) => t.emit(&base.ty, format_args!("getelementptr {flags} {arguments}"))?,
        None => t.expression(&base.ty, format!("getelementptr {flags} ({arguments})"))?,
    };
    t.reinterpret(&address, ty)
}

/// Whether the elements of a vector start at whole bytes. Truth values, for example, are single bits.
fn has_addresses(element: &Type) -> bool {
    element
        .bits()
        .map_or(true, |bits| u64::from(bits) == 8 * element.size())
}

/// Counts the objects between two pointers.
pub fn difference(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let [end, start] = t.operands(operands)?;
    let stride = t.pointee(&end.ty)?.size().max(1);
    let size_type = t.size_type();
    let end = t.reinterpret(&end, &size_type)?;
    let start = t.reinterpret(&start, &size_type)?;
    let bytes = t.binary("sub", &end, &start)?;
    let count = t.binary_with("sdiv", &bytes, stride)?;
    t.resize(&count, ty.bits()?, true)
}

pub fn size_of(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let pointer = t.operand(operands, 0)?;
    let size = t.pointee(&pointer.ty)?.size();
    Ok(Value::number(&Type::int(ty.bits()?), size))
}

/// Gives a null pointer if the generic one points into another address space.
pub fn checked_cast(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let name = match ty.space() {
        Some(space::GLOBAL) => "__to_global",
        Some(space::LOCAL) => "__to_local",
        Some(space::PRIVATE) => "__to_private",
        _ => return Err(Fault::invalid(format!("it cannot cast to {ty}"))),
    };
    let pointer = Passing::Generic(0, "v").apply(t, ty, operands)?;
    t.builtin(name, ty, &[pointer])
}

pub fn semantics_of_pointer(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    let pointer = Passing::Generic(0, "v").apply(t, ty, operands)?;
    let fences = t.builtin("get_fence", &Type::int(32), &[pointer])?;
    t.binary_with("shl", &fences, 8)
}

/// The built-in leaves the old value in the variable that held the expected one.
pub fn compare_exchange(t: &mut Translator, ty: &Type, operands: Operands) -> Result<Value> {
    use Passing::{Order, Scope, U};
    let expected = t.operand(operands, 5)?;
    let variable = t.spill(&expected)?;
    let passing = [U(0), U(4), Order(2), Order(3), Scope(1)].into_iter();
    let arguments = passing.map(|passing| passing.apply(t, ty, operands));
    let mut arguments: Vec<Argument> = arguments.collect::<Result<_>>()?;
    let pointee = mangled(&expected.ty, Class::Unsigned)?;
    arguments.insert(1, Argument::pointer(variable.clone(), &pointee)?);
    let name = "atomic_compare_exchange_strong_explicit";
    t.builtin(name, &Type::bool(), &arguments)?;
    t.load(&expected.ty, &variable)
}

//! Translates the types, constants and variables that stand outside functions.

use super::binary::{Id, Instruction, Operands};
use super::builtin_variables::BuiltinPointer;
use super::fault::{Fault, Result, require};
use super::table::{self, Row};
use super::translator::{Item, Translator, global_name, is_reserved};
use super::types::{Handle, IMAGES, Shape, Type};
use super::value::{Form, Value, list};
use crate::space;
use softgen_abi::program::ImageAccess;
use spirv::{AccessQualifier, Decoration, LinkageType, Op, StorageClass};
use std::rc::Rc;

/// OpenCL's vectors have up to 16 elements, and LLVM makes wider ones of neighbouring values.
const MAX_VECTOR_WIDTH: u32 = 64;

/// The most deferred operations that one constant may need, one after another.
const MAX_DEFERRED_DEPTH: u32 = 256;

/// A specialisation constant whose operation cannot be folded, such as a remainder of floating-point
/// numbers. Each function that uses it computes it at its start.
pub struct Deferred {
    row: Row,
    ty: Type,
    operands: Vec<u32>,
}

impl Deferred {
    pub fn compute(&self, t: &mut Translator, id: Id) -> Result<Value> {
        let depth = t.body()?.deferred_depth;
        require!(
            depth < MAX_DEFERRED_DEPTH,
            "the constant %{id} depends on too many others"
        );
        t.body()?.deferred_depth = depth + 1;
        let user = std::mem::replace(&mut t.result, id);
        let item = t.in_prologue(|t| self.row.evaluate(t, &self.ty, Operands(&self.operands)));
        t.result = user;
        let body = t.body()?;
        body.deferred_depth = depth;
        body.locals.insert(id, item?);
        t.value(id)
    }
}

impl Translator<'_> {
    /// Translates all the instructions. One with too many operands goes on in those that follow.
    pub fn globals(&mut self) -> Result<()> {
        use Op::{ConstantCompositeContinuedINTEL, SpecConstantCompositeContinuedINTEL};
        let continuations = [
            Op::TypeStructContinuedINTEL,
            ConstantCompositeContinuedINTEL,
            SpecConstantCompositeContinuedINTEL,
        ];
        let goes_on = |_: &_, next: &Instruction| continuations.iter().any(|&op| next.is(op));
        for parts in self.index.globals.chunk_by(goes_on) {
            let words: Vec<u32> = parts.iter().flat_map(|it| it.operands.0).copied().collect();
            let whole = Instruction {
                operands: Operands(&words),
                ..parts[0]
            };
            self.offset = whole.offset;
            self.global(&whole).map_err(|fault| fault.at(&whole))?;
        }
        Ok(())
    }

    /// Translates one instruction. If it is unsupported, only the uses of its result fail.
    fn global(&mut self, instruction: &Instruction) -> Result<()> {
        let operands = instruction.operands;
        let op = instruction.op().expect("the index refuses unknown opcodes");
        let has_type = !op.is_type() && op != Op::AsmTargetINTEL;
        self.result = operands.word(has_type.into())?;
        let item = match has_type {
            true => self.global_value(op, operands),
            false => self.global_type(op, operands.from(1)).map(Item::Type),
        };
        let item = match item {
            Err(fault) if fault.is_unsupported => Item::Unsupported(fault.at(instruction)),
            other => other?,
        };
        // The definition of a pointer replaces its forward declaration.
        if let Some(Item::Type(earlier)) = self.globals.get(&self.result)
            && matches!(earlier.shape(), Shape::Pointer { pointee: None, .. })
        {
            self.globals.remove(&self.result);
        }
        self.define(self.result, item)
    }

    fn global_type(&mut self, op: Op, operands: Operands) -> Result<Type> {
        let pointer_bits = self.index.pointer_bits;
        let handle = |handle| Type::handle(handle, pointer_bits);
        Ok(match op {
            Op::TypeVoid => Type::void(),
            Op::TypeBool => Type::bool(),
            Op::TypeInt => match operands.word(0)? {
                bits @ 1..=64 => Type::int(bits),
                bits => return Err(Fault::unsupported(format!("integers of {bits} bits"))),
            },
            Op::TypeFloat => match operands.0 {
                &[bits @ (16 | 32 | 64)] => Type::float(bits),
                _ => return Err(Fault::unsupported("this floating-point format")),
            },
            Op::TypeVector => {
                let (element, count) = (self.ty(operands.word(0)?)?, operands.word(1)?);
                let is_scalar = element.bits().is_ok() || element.space().is_some();
                require!(
                    is_scalar && !element.is_vector() && count > 0,
                    "there is no vector of {count} times {element}"
                );
                if count > MAX_VECTOR_WIDTH {
                    let feature = format!("vectors of {count} elements, which ESIMD has");
                    return Err(Fault::unsupported(feature));
                }
                Type::vector(&element, count)
            }
            Op::TypeArray => {
                let count = self.constant(operands.word(1)?)?;
                Type::array(&self.member_type(operands.word(0)?)?, count)?
            }
            Op::TypeRuntimeArray => Type::array(&self.member_type(operands.word(0)?)?, 0)?,
            Op::TypeStruct => {
                let members = operands.0.iter().map(|&id| self.member_type(id));
                self.define_struct(members.collect::<Result<_>>()?)?
            }
            Op::TypeOpaque | Op::TypeFunction => Type::unsized_type(self.result),
            Op::TypeForwardPointer | Op::TypePointer => {
                let space = address_space(operands.case(0, StorageClass::from_u32)?)?;
                let pointee = (op == Op::TypePointer).then(|| operands.word(1));
                Type::pointer(space, pointee.transpose()?, pointer_bits)
            }
            Op::TypeImage => {
                let shape = [
                    operands.word(1)?,
                    (operands.word(2)? == 1).into(),
                    operands.word(3)?,
                ];
                match IMAGES.iter().find(|row| row.2 == shape) {
                    Some(row) if operands.word(4)? == 0 => {
                        handle(Handle::Image(row.0, access(operands.from(7))?))
                    }
                    _ => return Err(Fault::unsupported("this kind of image")),
                }
            }
            Op::TypeSampledImage => {
                let image = self.member_type(operands.word(0)?)?;
                self.define_struct(vec![image, handle(Handle::Sampler)])?
            }
            Op::TypeSampler => handle(Handle::Sampler),
            Op::TypeEvent => handle(Handle::Event),
            Op::TypeDeviceEvent => handle(Handle::DeviceEvent),
            Op::TypeReserveId => handle(Handle::ReserveId),
            Op::TypeNamedBarrier => self.pointer_type(space::LOCAL),
            Op::TypeQueue => handle(Handle::Queue),
            Op::TypePipe => handle(Handle::Pipe(access(operands)?)),
            _ => return Err(table::unsupported(op)),
        })
    }

    fn member_type(&self, id: Id) -> Result<Type> {
        let ty = self.ty(id)?;
        require!(!ty.is_void(), "a member has no type");
        Ok(ty)
    }

    fn define_struct(&mut self, members: Vec<Type>) -> Result<Type> {
        let is_packed = self.index.has(self.result, Decoration::CPacked);
        let (open, close) = if is_packed { ("<{", "}>") } else { ("{", "}") };
        let fields = list(&members);
        let ty = Type::structure(self.result, members, is_packed)?;
        let line = self.line(format_args!("{ty} = type {open}{fields}{close}"))?;
        self.text += &line;
        Ok(ty)
    }

    /// The driver has written the values of specialisation constants into the module, so they are
    /// constants like the others.
    fn global_value(&mut self, op: Op, operands: Operands) -> Result<Item> {
        let others = [
            Op::Variable,
            Op::UntypedVariableKHR,
            Op::Undef,
            Op::AsmINTEL,
            Op::ConstantFunctionPointerINTEL,
        ];
        require!(
            op.is_constant() || others.contains(&op),
            "it cannot stand outside a function"
        );
        let ty = self.ty(operands.word(0)?)?;
        let operands = operands.from(2);
        let value = match op {
            Op::Undef => Value::undefined(&ty),
            Op::ConstantNull => Value::zero(&ty),
            Op::ConstantTrue | Op::SpecConstantTrue => Value::number(&Type::bool(), 1),
            Op::ConstantFalse | Op::SpecConstantFalse => Value::number(&Type::bool(), 0),
            Op::Constant | Op::SpecConstant => {
                Value::number(ty.scalar(), operands.number(0, ty.bits()?)?)
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = self.values(operands)?;
                self.compose(&ty, members)?
            }
            Op::ConstantSampler => {
                let (addressing, is_normalised) = (operands.word(0)?, operands.word(1)?);
                let filter = operands.word(2)?;
                require!(
                    addressing <= 4 && is_normalised <= 1 && filter <= 1,
                    "there is no such sampler"
                );
                return Ok(Item::Sampler(
                    addressing << 1 | is_normalised | 0x10 << filter,
                ));
            }
            Op::SpecConstantOp => return self.operation(&ty, operands),
            Op::Variable => return self.global_variable(&ty, operands),
            _ => return Err(table::unsupported(op)),
        };
        Item::result(&ty, value)
    }

    fn operation(&mut self, ty: &Type, operands: Operands) -> Result<Item> {
        let (row, operands) = (table::rule_for(operands.word(0)?)?, operands.from(1));
        match row.evaluate(self, ty, operands) {
            Err(fault) if fault.is_unsupported && row.is_pure() => {}
            result => return result,
        }
        let (ty, operands) = (ty.clone(), operands.0.to_vec());
        Ok(Item::Deferred(Rc::new(Deferred { row, ty, operands })))
    }

    fn global_variable(&mut self, pointer: &Type, operands: Operands) -> Result<Item> {
        let id = self.result;
        let import = self.index.linkage(id)?;
        let import = import.filter(|(_, linkage)| *linkage == LinkageType::Import);
        let import = import.map(|(name, _)| name);
        if let Some(builtin) = BuiltinPointer::find(self, pointer, import.as_deref())? {
            return Ok(Item::BuiltinPointer(builtin));
        }
        if self.index.has(id, Decoration::VectorComputeVariableINTEL) {
            return Err(table::esimd());
        }
        let ty = self.pointee(pointer)?;
        let space = match pointer.space() {
            Some(space @ (space::CONSTANT | space::LOCAL)) => space,
            Some(space::GLOBAL | space::GENERIC) => space::GLOBAL,
            _ => return Err(Fault::unsupported("private variables outside functions")),
        };
        let initial = operands.get(1).map(|id| self.value(id)).transpose()?;
        let is_constant = space == space::CONSTANT
            || space == space::GLOBAL && self.index.has(id, Decoration::Constant);
        let kind = if is_constant { "constant" } else { "global" };
        let align = self.alignment(id, &ty)?;

        let (symbol, linkage, contents) = match import {
            Some(symbol) => {
                require!(!is_reserved(&symbol), "the name '{symbol}' is reserved");
                self.symbols.insert(symbol.clone());
                (symbol, "external", ty.to_string())
            }
            None => {
                let (symbol, linkage) = self.claim_symbol(id)?;
                let initial = match space {
                    space::LOCAL => Value::undefined(&ty),
                    _ => initial.unwrap_or_else(|| Value::zero(&ty)),
                };
                require!(initial.ty == ty, "its first value is not of the type {ty}");
                (symbol, linkage, initial.to_string())
            }
        };
        let name = global_name(&symbol);
        let line = self.line(format_args!(
            "{name} = {linkage} addrspace({space}) {kind} {contents}, align {align}"
        ))?;
        self.text += &line;
        let address = Value::new(&self.pointer_type(space), Form::Expression(name.into()));
        Ok(Item::Value(self.cast(
            "addrspacecast",
            &address,
            pointer,
        )?))
    }

    /// Returns the alignment of the variable or parameter `id`, which points to a `ty`.
    pub fn alignment(&self, id: Id, ty: &Type) -> Result<u64> {
        let stated = match self.index.decoration(id, Decoration::AlignmentId) {
            Some(constant) => Some(self.constant(constant)?),
            None => self
                .index
                .decoration(id, Decoration::Alignment)
                .map(u64::from),
        };
        let align = stated.filter(|&align| align != 0).unwrap_or(ty.align());
        require!(
            align.is_power_of_two() && align <= 1 << 30,
            "{align} is no alignment"
        );
        Ok(align)
    }
}

fn address_space(class: StorageClass) -> Result<u32> {
    use StorageClass::*;
    Ok(match class {
        Function | Private => space::PRIVATE,
        CrossWorkgroup | Input | DeviceOnlyALTERA | HostOnlyALTERA => space::GLOBAL,
        UniformConstant => space::CONSTANT,
        Workgroup => space::LOCAL,
        Generic => space::GENERIC,
        CodeSectionINTEL => return Err(table::unsupported(Op::ConstantFunctionPointerINTEL)),
        _ => return Err(Fault::unsupported(format!("the storage class {class:?}"))),
    })
}

/// Reads an access qualifier, which an image may leave out.
fn access(operands: Operands) -> Result<ImageAccess> {
    if operands.len() == 0 {
        return Ok(ImageAccess::Read);
    }
    Ok(match operands.case(0, AccessQualifier::from_u32)? {
        AccessQualifier::ReadOnly => ImageAccess::Read,
        AccessQualifier::WriteOnly => ImageAccess::Write,
        AccessQualifier::ReadWrite => ImageAccess::ReadWrite,
    })
}

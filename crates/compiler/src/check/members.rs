//! Tests each subscript of an array that is a member of a struct.
//!
//! Such an overrun lands in the next member, so the bounds of the whole object do not show it. The
//! test needs the types in the program's own `getelementptr`s, and goes in before any pass has run.
//! It applies where the source subscripts the member and accesses the element, as in `s.a[i] = 0`.
//! The rows of a two-dimensional member count as one array.

use super::probe::{ProbeOperands, Prober};
use super::values::root_of;
use crate::llvm::{BinaryOp, Editor, IntPredicate, Layout, Opcode, Type, TypeKind, Value};
use crate::space;
use softgen_abi::check::ProbeEvent;
use softgen_abi::check::fault::KernelFault;

/// A subscripted member. Each dimension has its length and its index.
type Member<'m> = Vec<(u64, Value<'m>)>;

pub fn probe(mut prober: Prober) {
    let access = prober.instruction;
    let operands = match access.opcode() {
        Some(Opcode::LLVMLoad) => 0..1,
        Some(Opcode::LLVMStore) => 1..2,
        _ if access.is_memory_copy() => 0..2,
        _ => return,
    };
    for pointer in operands.map(|index| access.operand(index)) {
        for member in subscripted_members(prober.editor, pointer) {
            test(&mut prober, pointer, &member);
        }
    }
}

fn is_step(value: Value) -> bool {
    value.opcode() == Some(Opcode::LLVMGetElementPtr)
}

/// Returns the type of the element or field of `container` that `index` selects.
fn part_type<'m>(container: Type<'m>, index: Value) -> Option<Type<'m>> {
    match container.elements() {
        Some((element, _)) => Some(element),
        None => container.fields().nth(index.as_u64()? as usize),
    }
}

fn result_type(step: Value) -> Option<Type> {
    let mut indices = step.operands().skip(2);
    indices.try_fold(step.source_type(), part_type)
}

/// Returns the `getelementptr`s that lead to `pointer` with no cast or pointer arithmetic between.
fn typed_steps(pointer: Value) -> Vec<Value> {
    let mut steps = Vec::new();
    let mut next = Some(pointer).filter(|&step| is_step(step) && step.operand_count() > 1);
    while let Some(step) = next {
        steps.push(step);
        let continues = |&base: &Value| {
            is_step(base)
                && !base.is_constant()
                && base.operand_count() > 1
                && step.operand(1).is_zero()
                && result_type(base) == Some(step.source_type())
        };
        next = Some(step.operand(0)).filter(continues);
    }
    steps.reverse();
    steps
}

fn subscripted_members<'m>(editor: &Editor<'m>, pointer: Value<'m>) -> Vec<Member<'m>> {
    let steps = typed_steps(pointer);
    let Some(&first) = steps.first() else {
        return Vec::new();
    };
    let mut container = first.source_type();
    let rows = constant_member(editor, first);
    let mut is_member = rows.is_some();
    // Whether the current part may be the last one of an object that is larger than its type.
    let mut is_trailing = first.operand(1).is_zero() && !is_member;
    let mut members: Vec<Member> = Vec::new();
    let mut current = rows.unwrap_or_default();
    for index in steps.iter().flat_map(|step| step.operands().skip(2)) {
        match container.elements() {
            Some((_, length)) if container.kind() == TypeKind::LLVMArrayTypeKind => {
                if is_member {
                    current.push((length, index));
                }
                is_trailing = false;
            }
            Some(_) => break,
            None => {
                members.push(std::mem::take(&mut current));
                let field = index.as_u64().unwrap_or(0) as usize;
                let is_last = container.fields().skip(field + 1).all(may_be_padding);
                is_trailing &= is_last;
                let array = part_type(container, index).and_then(Type::elements);
                let is_token = array.is_some_and(|(_, length)| length <= 1);
                is_member = !(is_trailing || is_last && is_token);
            }
        }
        let Some(part) = part_type(container, index) else {
            break;
        };
        container = part;
    }
    members.push(current);
    members.retain(|member| !member.is_empty() && member.iter().all(|&(length, _)| length > 0));
    members
}

/// Clang fills an over-aligned struct with an array of bytes.
fn may_be_padding(field: Type) -> bool {
    let element = field.elements().map_or(field, |(element, _)| element);
    element.bits() == Some(8)
}

/// Returns the variable that a constant pointer leads into, and the offset in it.
fn constant_place<'m>(layout: Layout, pointer: Value<'m>) -> Option<(Value<'m>, u64)> {
    if !is_step(pointer) {
        return pointer.is_global_variable().then_some((pointer, 0));
    }
    let (variable, start) = constant_place(layout, pointer.operand(0))?;
    let mut container = pointer.source_type();
    let first = pointer.operands().nth(1)?.as_u64()?;
    let mut offset = start.checked_add(first.checked_mul(layout.size(container))?)?;
    for index in pointer.operands().skip(2) {
        let (part, number) = (part_type(container, index)?, index.as_u64()?);
        offset = offset.checked_add(match container.kind() {
            TypeKind::LLVMStructTypeKind => layout.field_offset(container, number as u32),
            _ => number.checked_mul(layout.size(part))?,
        })?;
        container = part;
    }
    Some((variable, offset))
}

/// The address of a member of a local variable is a constant, which has lost the steps that led to it.
/// If `step` subscripts such a member or a row of one, this returns the dimensions before the step's.
fn constant_member<'m>(editor: &Editor<'m>, step: Value<'m>) -> Option<Member<'m>> {
    let layout = editor.module().layout();
    let base = Some(step.operand(0)).filter(|base| base.is_constant() && step.operand(1).is_zero());
    let (variable, mut offset) = constant_place(layout, base?)?;
    let mut container = variable.value_type();
    let mut member: Option<Member> = None;
    while offset > 0 || container != step.source_type() {
        if let Some((element, length)) = container.elements() {
            let size = layout.size(element);
            let index = editor.int(64, offset.checked_div(size)?);
            member
                .iter_mut()
                .for_each(|rows| rows.push((length, index)));
            (container, offset) = (element, offset % size);
        } else {
            let starts = (0..).map(|field| layout.field_offset(container, field));
            let fields = container.fields().zip(starts);
            let (field, start) = fields.filter(|&(_, start)| start <= offset).last()?;
            (container, offset, member) = (field, offset - start, Some(Member::new()));
        }
    }
    member
}

fn test<'m>(prober: &mut Prober<'_, 'm>, pointer: Value<'m>, member: &Member<'m>) {
    let (editor, b) = (prober.editor, &prober.builder);
    let mut position = editor.int(64, 0);
    let mut length: u64 = 1;
    for &(count, index) in member {
        let start = b.binary(BinaryOp::Mul, position, editor.int(64, count));
        position = b.binary(BinaryOp::Add, start, b.to_int(index, 64));
        length = length.saturating_mul(count);
    }
    let overruns = b.compare(IntPredicate::LLVMIntUGE, position, editor.int(64, length));
    // The builder folds the test of constant indices.
    if overruns.is_zero() {
        return;
    }
    let root = root_of(pointer);
    let is_variable = root.opcode() == Some(Opcode::LLVMAlloca);
    let variable = is_variable.then(|| root.name().to_owned());
    // Passing a private pointer to the driver would keep its variable out of registers.
    let is_shared = !matches!(
        root.ty().address_space(),
        Some(space::PRIVATE | space::GENERIC)
    );
    let operands = ProbeOperands {
        condition: Some(overruns),
        detail: Some(b.to_int(position, 32)),
        pointer: is_shared.then_some(pointer),
    };
    let variable = variable.filter(|name| !name.is_empty());
    let fault = KernelFault::MemberOverrun { length, variable };
    prober.insert(ProbeEvent::Fault(fault), operands);
}

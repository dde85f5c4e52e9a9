//! Arithmetic, conversions, memory accesses, atomics and calls.

use super::function::{Access, Op};
use super::opcodes::{AtomicOp, AtomicOrdering, BinaryOp, CastOp, Flag, Intrinsic, Predicate};
use super::operand::{Name, Operand};
use super::signature::Signature;
use super::types::Type;
use super::writer::Writer;
use std::ops::Range;

/// Arithmetic and conversions. Each works on scalars and on vectors.
impl Writer {
    /// Writes nothing if constant operands make the result obvious. Address computations are full of
    /// such steps, and the emitted code does not go through `instcombine`.
    pub fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Shl, Sub};
        match (op, a.as_constant(), b.as_constant()) {
            (Add | Sub | Shl | LShr | AShr, _, Some(0)) | (Mul, _, Some(1)) | (Mul, Some(0), _) => {
                a
            }
            (Add, Some(0), _) => b,
            (And, Some(x), Some(y)) => a.ty.constant(x & y),
            _ => self.instruction(a.ty, Op::Binary(op, None), &[a, b]),
        }
    }

    pub fn binary_const(&mut self, op: BinaryOp, a: Operand, bits: u64) -> Operand {
        self.binary(op, a, a.ty.constant(bits))
    }

    pub fn binary_with(&mut self, op: BinaryOp, flag: Flag, a: Operand, b: Operand) -> Operand {
        self.instruction(a.ty, Op::Binary(op, Some(flag)), &[a, b])
    }

    pub fn negate_float(&mut self, value: Operand) -> Operand {
        self.instruction(value.ty, Op::NegateFloat, &[value])
    }

    pub fn compare(&mut self, predicate: Predicate, a: Operand, b: Operand) -> Operand {
        let ty = a.ty.with_element(Type::BOOL);
        self.instruction(ty, Op::Compare(predicate), &[a, b])
    }

    pub fn compare_const(&mut self, predicate: Predicate, a: Operand, bits: u64) -> Operand {
        self.compare(predicate, a, a.ty.constant(bits))
    }

    /// Turns `i32` lanes of 0 or -1 into conditions. Blends and masked moves look only at the sign bit,
    /// so this costs nothing.
    pub fn conditions_of(&mut self, words: Operand) -> Operand {
        let conditions = self.compare_const(Predicate::Slt, words, 0);
        self.words.insert(conditions, words);
        conditions
    }

    /// Undoes [`Self::conditions_of`], or extends any other conditions.
    pub fn words_of(&mut self, conditions: Operand) -> Operand {
        let known = self.words.get(&conditions).copied();
        known.unwrap_or_else(|| self.cast(CastOp::SExt, conditions, Type::I32))
    }

    pub fn select(&mut self, condition: Operand, yes: Operand, no: Operand) -> Operand {
        self.instruction(yes.ty, Op::Select, &[condition, yes, no])
    }

    /// Replaces poison and undefined elements with arbitrary fixed ones, which are safe to use.
    pub fn freeze(&mut self, value: Operand) -> Operand {
        self.instruction(value.ty, Op::Freeze, &[value])
    }

    /// Converts each element to the type `element`, unless it has that type.
    pub fn cast(&mut self, op: CastOp, value: Operand, element: Type) -> Operand {
        self.convert(op, value, value.ty.with_element(element))
    }

    /// Reads the bits of the whole value as the type `ty`, which may have another length.
    pub fn reinterpret(&mut self, value: Operand, ty: Type) -> Operand {
        self.convert(CastOp::Bitcast, value, ty)
    }

    /// Truncates or extends each integer to the type `element`.
    pub fn resize(&mut self, value: Operand, element: Type, is_signed: bool) -> Operand {
        let op = match is_signed {
            _ if value.ty.element_bits() > element.element_bits() => CastOp::Trunc,
            true => CastOp::SExt,
            false => CastOp::ZExt,
        };
        self.cast(op, value, element)
    }

    fn convert(&mut self, op: CastOp, value: Operand, ty: Type) -> Operand {
        if value.ty == ty {
            return value;
        }
        self.instruction(ty, Op::Cast(op), &[value])
    }
}

/// Memory and addresses.
impl Writer {
    /// Reserves a variable on the stack. LLVM keeps it in a register if it is only ever loaded and
    /// stored whole.
    pub fn variable(&mut self, ty: Type) -> Operand {
        self.in_preamble(|w| w.instruction(Type::POINTER, Op::Variable { ty, align: None }, &[]))
    }

    pub fn aligned_variable(&mut self, ty: Type, align: u32) -> Operand {
        let align = Some(align);
        self.in_preamble(|w| w.instruction(Type::POINTER, Op::Variable { ty, align }, &[]))
    }

    /// Reserves a variable that is set to `value`, a constant, once in each call of the function.
    pub fn initialised_variable(&mut self, value: Operand) -> Operand {
        let variable = self.variable(value.ty);
        self.in_preamble(|w| w.store(value, variable));
        variable
    }

    /// Returns the address of an uninitialised variable that belongs to the whole module.
    pub fn module_variable(
        &mut self,
        name: &'static str,
        ty: Type,
        address_space: u32,
        align: u32,
    ) -> Operand {
        self.declare(name, || {
            format!(
                "@{name} = internal addrspace({address_space}) global {ty} undef, align {align}"
            )
        });
        Operand {
            ty: Type::pointer(address_space),
            name: Name::Global(name),
        }
    }

    /// Loads from an address of any alignment.
    pub fn load(&mut self, ty: Type, address: Operand) -> Operand {
        self.load_aligned(ty, address, 1)
    }

    pub fn load_aligned(&mut self, ty: Type, address: Operand, align: u32) -> Operand {
        self.instruction(ty, Op::Load(Access::Aligned(align)), &[address])
    }

    /// Writes a load that LLVM must keep, even if it knows the value. The address must be aligned.
    pub fn load_volatile(&mut self, ty: Type, address: Operand) -> Operand {
        self.instruction(ty, Op::Load(Access::Volatile), &[address])
    }

    /// Stores to an address of any alignment.
    pub fn store(&mut self, value: Operand, address: Operand) {
        self.store_aligned(value, address, 1);
    }

    pub fn store_aligned(&mut self, value: Operand, address: Operand, align: u32) {
        self.statement(Op::Store(Access::Aligned(align)), &[value, address]);
    }

    /// Adds a signed number of bytes to `pointer`. A vector of numbers gives a vector of pointers.
    pub fn offset(&mut self, pointer: Operand, bytes: Operand) -> Operand {
        if bytes.as_constant() == Some(0) && !bytes.ty.is_vector() {
            return pointer;
        }
        self.element_address(Type::I8, pointer, bytes)
    }

    pub fn offset_by(&mut self, pointer: Operand, bytes: impl Into<u64>) -> Operand {
        self.offset(pointer, Type::I64.constant(bytes.into()))
    }

    /// Returns `&array[index]`, for elements of type `ty`.
    pub fn element_address(&mut self, ty: Type, array: Operand, index: Operand) -> Operand {
        self.indexed(ty, false, array, index)
    }

    /// Like [`Self::element_address`], but promises LLVM that the result is inside the array.
    pub fn inbounds_element_address(
        &mut self,
        ty: Type,
        array: Operand,
        index: Operand,
    ) -> Operand {
        self.indexed(ty, true, array, index)
    }

    fn indexed(
        &mut self,
        element: Type,
        inbounds: bool,
        array: Operand,
        index: Operand,
    ) -> Operand {
        let ty = array.ty.with_lanes(index.ty.lanes);
        self.instruction(
            ty,
            Op::ElementAddress { element, inbounds },
            &[array, index],
        )
    }
}

/// Atomics. Their addresses must be aligned to the size of the value.
impl Writer {
    pub fn load_atomic(&mut self, ty: Type, address: Operand, order: AtomicOrdering) -> Operand {
        self.instruction(ty, Op::Load(Access::Atomic(order)), &[address])
    }

    pub fn store_atomic(&mut self, value: Operand, address: Operand, order: AtomicOrdering) {
        self.statement(Op::Store(Access::Atomic(order)), &[value, address]);
    }

    /// Updates memory with sequential consistency, and returns the old value.
    pub fn atomic_update(&mut self, op: AtomicOp, address: Operand, value: Operand) -> Operand {
        self.instruction(value.ty, Op::AtomicUpdate(op), &[address, value])
    }

    /// Stores `new` if memory holds `expected`, with sequential consistency. Returns the old value.
    pub fn compare_exchange(
        &mut self,
        address: Operand,
        expected: Operand,
        new: Operand,
    ) -> Operand {
        self.instruction(new.ty, Op::CompareExchange, &[address, expected, new])
    }

    pub fn fence(&mut self, order: AtomicOrdering) {
        self.statement(Op::Fence(order), &[]);
    }
}

/// Calls. The result of a `void` function is a placeholder, which only [`Writer::ret`] accepts.
impl Writer {
    /// Calls `callee`, which the module then declares unless it defines it.
    pub fn call(&mut self, callee: &Signature, args: &[Operand]) -> Operand {
        self.call_with_promise(callee, args, None)
    }

    /// Like [`Self::call`], but promises LLVM that the result, an integer, lies in `range`.
    pub fn call_in_range(
        &mut self,
        callee: &Signature,
        args: &[Operand],
        range: Range<u64>,
    ) -> Operand {
        self.call_with_promise(callee, args, Some(range))
    }

    fn call_with_promise(
        &mut self,
        callee: &Signature,
        args: &[Operand],
        range: Option<Range<u64>>,
    ) -> Operand {
        self.declare(&callee.name, || format!("declare {}", callee.head()));
        let call = Op::Call(Box::new((callee.clone(), range)));
        self.instruction(callee.result, call, args)
    }

    /// Calls the C function that `function` points to.
    pub fn call_pointer(&mut self, function: Operand, result: Type, args: &[Operand]) -> Operand {
        self.instruction(result, Op::CallPointer, &[&[function], args].concat())
    }

    /// Calls an intrinsic whose result has the type of its first operand.
    pub fn intrinsic(&mut self, name: Intrinsic, args: &[Operand]) -> Operand {
        self.typed_intrinsic(name, args[0].ty, args)
    }

    pub fn typed_intrinsic(&mut self, name: Intrinsic, result: Type, args: &[Operand]) -> Operand {
        self.instruction(result, Op::Intrinsic(name), args)
    }
}

//! Looks through clang's output for what the real driver cannot compile, and for what only the real
//! driver allows.

use crate::builtin::signature::{Class, Scalar, Type as ParamType};
use crate::builtin::{AtomicOperation, AtomicUpdate, Body, Builtin, Declaration, Signature};
use crate::frontend::common::remarks;
use crate::llvm::{Module, Opcode, Type, TypeKind, Value};
use softgen_abi::wire::RemarkKind::{NonStandard, Refused};
use softgen_abi::wire::{ExtraBuiltins, Remark, RemarkKind, Source};
use std::cell::LazyCell;
use std::collections::HashMap;

/// Returns a remark about the first instruction of each such kind. `enabled_half` says whether the
/// program has the pragma of `cl_khr_fp16`.
pub fn remarks(module: &Module, source: &Source, enabled_half: bool) -> Vec<Remark> {
    let mut inspector = Inspector {
        source,
        enabled_half,
        callees: HashMap::new(),
        has_empty_array: HashMap::new(),
    };
    let mut found: Vec<Remark> = Vec::new();
    let needed = LazyCell::new(|| remarks::needed_functions(module));
    for instruction in module.functions().flat_map(Value::instructions) {
        let Some((kind, message)) = inspector.judge(instruction) else {
            continue;
        };
        // Programs often include functions that they do not use. The real compiler still reads them.
        let function = instruction.block().expect("it is in a function").function();
        if kind != Refused && !needed.contains(&function) {
            continue;
        }
        let remark = || remarks::new(kind, message.clone(), instruction.location());
        match found.iter_mut().find(|known| known.message == message) {
            // The instructions that set a function up have no line.
            Some(known) if known.line.is_none() => *known = remark(),
            Some(_) => (),
            None => found.push(remark()),
        }
    }
    found
}

pub fn uses_long_double(module: &Module) -> bool {
    let mut instructions = module.functions().flat_map(Value::instructions);
    instructions.any(|it| computes_with(it) == TypeKind::LLVMFP128TypeKind)
}

/// Returns the kind of scalar that an instruction yields or stores.
fn computes_with(instruction: Value) -> TypeKind {
    let ty = match instruction.opcode() {
        Some(Opcode::LLVMStore) => instruction.operand(0).ty(),
        _ => instruction.ty(),
    };
    ty.elements().map_or(ty, |(element, _)| element).kind()
}

type Verdict = Option<(RemarkKind, String)>;

struct Inspector<'a, 'm> {
    source: &'a Source<'a>,
    enabled_half: bool,
    callees: HashMap<Value<'m>, Verdict>,
    has_empty_array: HashMap<Type<'m>, bool>,
}

impl<'m> Inspector<'_, 'm> {
    fn judge(&mut self, instruction: Value<'m>) -> Verdict {
        let refuses = self.source.real_compiler.refuses;
        if let Some(callee) = instruction.callee() {
            if refuses.printf_of_float && self.printf_warns(instruction, callee) {
                let message = "without cl_khr_fp64, passing a float to printf draws a warning, \
                    which -Werror makes an error";
                return Some((Refused, message.into()));
            }
            let source = self.source;
            let verdict = self.callees.entry(callee);
            let verdict = verdict.or_insert_with(|| judge_callee(callee, source));
            if verdict.is_some() {
                return verdict.clone();
            }
        }
        if refuses.empty_arrays && self.indexes_empty_array(instruction) {
            return fatal("a flexible array member, or an array of length 0");
        }
        match computes_with(instruction) {
            TypeKind::LLVMFP128TypeKind if refuses.long_double => fatal("the type 'long double'"),
            TypeKind::LLVMHalfTypeKind if !self.enabled_half => {
                let message =
                    "'half' is used without '#pragma OPENCL EXTENSION cl_khr_fp16 : enable'";
                Some((NonStandard, message.into()))
            }
            _ => None,
        }
    }

    /// Tells whether an older clang finds that a format wants a `double` and is given a `float`.
    /// With `double`, the argument would have been promoted.
    fn printf_warns(&self, call: Value, callee: Value) -> bool {
        use TypeKind::{LLVMFloatTypeKind, LLVMHalfTypeKind};
        let is_float =
            |value: Value| matches!(value.ty().kind(), LLVMFloatTypeKind | LLVMHalfTypeKind);
        callee.name() == "printf"
            && call.arguments().any(is_float)
            && call.operand(0).is_constant()
            && super::warnings_are_errors(self.source)
    }

    fn indexes_empty_array(&mut self, instruction: Value<'m>) -> bool {
        if instruction.opcode() != Some(Opcode::LLVMGetElementPtr) {
            return false;
        }
        // An `extern` array of unknown length has the same type, until it is linked.
        let base = instruction.operand(0);
        !(base.is_global_variable() && base.is_declaration())
            && self.holds_empty_array(instruction.source_type())
    }

    fn holds_empty_array(&mut self, ty: Type<'m>) -> bool {
        if let Some((element, count)) = ty.elements() {
            return count == 0 || self.holds_empty_array(element);
        }
        if ty.kind() != TypeKind::LLVMStructTypeKind {
            return false;
        }
        if let Some(&known) = self.has_empty_array.get(&ty) {
            return known;
        }
        let holds = ty.fields().any(|field| self.holds_empty_array(field));
        self.has_empty_array.insert(ty, holds);
        holds
    }
}

fn fatal(what: &str) -> Verdict {
    let message = format!("its compiler ends the process when it meets {what}");
    Some((Refused, message))
}

fn judge_callee(callee: Value, source: &Source) -> Verdict {
    let symbol = callee.name();
    if let Some(name) = symbol.strip_prefix("llvm.") {
        let mut stems = source.real_compiler.fatal_intrinsics.split_whitespace();
        stems.find(|stem| name.starts_with(stem))?;
        return fatal(&format!("the `__builtin_` function behind '{symbol}'"));
    }
    let builtin = Builtin::declared_by(callee)?;
    let (name, properties) = (builtin.name(), builtin.properties());
    let params = Signature::demangle(symbol)?.params;
    let takes = |wanted: fn(Scalar) -> bool| match params.first() {
        Some(&ParamType::Number(scalar, _)) => wanted(scalar),
        Some(pointer) => pointer.pointee().is_some_and(|(scalar, _)| wanted(scalar)),
        None => false,
    };
    let takes_float = takes(|scalar| scalar.class == Class::Float);
    let dialect = &source.dialect;
    let offers = |extra| dialect.extra_builtins.contains(&extra);
    let message = match (properties.declaration, properties.body) {
        (Declaration::ClangAnd(extra), _) if offers(extra) => match extra {
            ExtraBuiltins::EarlyCtz | ExtraBuiltins::EarlyGroupFunctions => {
                format!("'{name}' is called without -cl-std=CL2.0")
            }
            ExtraBuiltins::ShortCollectives
                if takes(|scalar| scalar.bits == 16 && scalar.class != Class::Float) =>
            {
                format!("'{name}' is called on a short, which only 'intel_{name}' takes")
            }
            ExtraBuiltins::FloatExchange if takes_float => {
                format!("'{name}' is called on a float, which only 'atomic_xchg' takes")
            }
            _ => return None,
        },
        (Declaration::Header, _)
            if name.contains("block_write") && symbol.contains("ocl_image2d_ro") =>
        {
            format!("'{name}' writes to an image that is not declared write_only")
        }
        (_, Body::Atomic(AtomicOperation::Update(update)))
            if takes_float
                && update != AtomicUpdate::Exchange
                && !dialect
                    .extensions
                    .iter()
                    .any(|it| it == "cl_ext_float_atomics") =>
        {
            format!("'{name}' is called on a floating-point number without cl_ext_float_atomics")
        }
        _ => return None,
    };
    Some((NonStandard, message))
}

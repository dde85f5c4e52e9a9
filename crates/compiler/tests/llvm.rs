//! Tests the wrappers around LLVM. The rules that the borrow checker enforces are tested by the
//! `compile_fail` examples of `Module` and `Editor`.

use softgen_abi::kernel::{Arch, Target, Tier};
use softgen_compiler::llvm::{BinaryOp, Context, Editor, Module, TargetMachine, Value};
use std::panic::{AssertUnwindSafe, catch_unwind};

const CALLS: &str = "
    @table = global ptr addrspace(4) addrspacecast (ptr @callee to ptr addrspace(4))
    define i32 @callee(i32 %x) {
      %doubled = add i32 %x, %x
      ret i32 %doubled
    }
    define i32 @caller(i32 %x) {
      %first = call i32 @callee(i32 %x)
      %second = call i32 @callee(i32 %first)
      ret i32 %second
    }";

fn parse(text: &str) -> Module {
    Module::parse_text(&Context::new(), text).unwrap()
}

fn instruction<'m>(module: &'m Module, name: &str) -> Value<'m> {
    let mut instructions = module.functions().flat_map(Value::instructions);
    instructions.find(|each| each.name() == name).unwrap()
}

#[test]
fn both_back_ends_are_linked() {
    for (arch, elf_machine) in [(Arch::X86_64, 62), (Arch::Aarch64, 183)] {
        let target = Target {
            arch,
            tune: "generic".into(),
            features: Vec::new(),
            vector_bits: 128,
            fast_gather: false,
        };
        let machine = TargetMachine::new(&target, Tier::Full).unwrap();
        let mut module = parse("define i32 @f() { ret i32 1 }");
        machine.adopt(&module);
        module.run_pipeline("instcombine", Some(&machine)).unwrap();
        assert_eq!(
            machine.generate_object(&mut module).unwrap()[18],
            elf_machine
        );
    }
}

#[test]
fn views_stay_valid_until_the_edit_ends() {
    let mut module = parse(CALLS);
    module.edit(|editor| {
        let caller = editor.module().function("caller").unwrap();
        let old_name = caller.name();
        let first = instruction(editor.module(), "first");
        editor.rename(caller, "renamed");
        editor.erase(first);
        assert_eq!(old_name, "caller");
        assert_eq!(first.callee().unwrap().name(), "callee");
    });
    module.verify().unwrap();
    assert_eq!(
        module.function("renamed").unwrap().instructions().count(),
        2
    );
    assert!(instruction(&module, "second").operand(0).is_undefined());
}

#[test]
fn erasures_may_overlap_and_come_in_any_order() {
    let mut module = parse(CALLS);
    module.edit(|editor| {
        let caller = editor.module().function("caller").unwrap();
        let first = instruction(editor.module(), "first");
        for value in [caller, first, first, caller] {
            editor.erase(value);
        }
    });
    module.verify().unwrap();
    assert!(module.functions().map(Value::name).eq(["callee"]));
}

#[test]
fn a_constant_is_replaced_when_the_edit_ends() {
    fn contents(module: &Module) -> Value<'_> {
        module.globals().next().unwrap().initializer().unwrap()
    }
    let mut module = parse(CALLS);
    module.edit(|editor| {
        let address = contents(editor.module());
        editor.replace_constant(address, address.ty().null());
        assert_eq!(contents(editor.module()), address);
    });
    assert!(contents(&module).is_zero());
}

#[test]
fn only_the_needed_bodies_are_parsed() {
    let others = "
        define i32 @root() { %x = call i32 @middle()  ret i32 %x }
        define i32 @middle() { %x = call i32 @root()  ret i32 %x }";
    let bitcode = parse(&(CALLS.to_owned() + others)).to_bitcode();
    let module = Module::parse_bitcode_for(&Context::new(), &bitcode, "root").unwrap();
    module.verify().unwrap();
    let defined: Vec<_> = module.defined_functions().map(Value::name).collect();
    // A variable refers to `callee`.
    assert_eq!(defined, ["callee", "root", "middle"]);
    let damaged = &bitcode[..bitcode.len() / 2];
    assert!(Module::parse_bitcode_for(&Context::new(), damaged, "root").is_err());
}

#[test]
fn a_value_of_the_wrong_kind_or_type_never_reaches_llvm() {
    type Misuse = for<'m> fn(&Editor<'m>, Value<'m>);
    // Each misuse is given an `add` of two `i32`s.
    let misuses: [Misuse; 9] = [
        |_, add| _ = add.params(),
        |_, add| _ = add.arguments(),
        |_, add| _ = add.alignment(),
        |_, add| _ = add.operand(2),
        |editor, add| editor.erase(add.operand(0)),
        |editor, add| editor.replace_uses(add, editor.int(64, 0)),
        |editor, add| _ = editor.before(add).load(add.ty(), add),
        |editor, add| {
            _ = editor
                .before(add)
                .binary(BinaryOp::Mul, add, editor.int(8, 1))
        },
        |editor, add| _ = editor.before(add).call_named("callee", add.ty(), &[]),
    ];
    for (index, misuse) in misuses.into_iter().enumerate() {
        let mut module = parse(CALLS);
        let before = module.print();
        let attempt =
            || module.edit(|editor| misuse(editor, instruction(editor.module(), "doubled")));
        assert!(catch_unwind(AssertUnwindSafe(attempt)).is_err(), "{index}");
        assert_eq!(module.print(), before);
    }
}

#[test]
fn only_what_is_needed_comes_from_a_library() {
    let library = parse(&format!("{CALLS}\ndefine void @unused() {{ ret void }}"));
    let bitcode = library.to_bitcode().leak();
    let mut module = parse("");
    module.link_from_library(bitcode, &["caller"]).unwrap();
    let mut names: Vec<_> = module.defined_functions().map(Value::name).collect();
    names.sort();
    assert_eq!(names, ["callee", "caller"]);
    let error = module.link_from_library(bitcode, &["absent"]).unwrap_err();
    assert_eq!(error.to_string(), "the library does not define 'absent'");
}

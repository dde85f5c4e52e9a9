//! The front end and LLVM's wrappers, without the driver.

use softgen_abi::kernel::{Arch, Target};
use softgen_compiler::llvm::{Context, Module, TargetMachine};

#[test]
fn both_back_ends_are_linked() {
    for (arch, machine_number) in [(Arch::X86_64, 62), (Arch::Aarch64, 183)] {
        let target = Target {
            arch,
            tune: "generic".into(),
            features: Vec::new(),
            vector_bits: 128,
            fast_gather: false,
        };
        let machine = TargetMachine::new(&target).unwrap();
        let module = Module::parse_text(&Context::new(), "define i32 @f() { ret i32 1 }").unwrap();
        machine.adopt(&module);
        module.run_passes("instcombine", Some(&machine)).unwrap();
        assert_eq!(machine.emit_object(&module).unwrap()[18], machine_number);
    }
    let (m, log) =
        softgen_compiler::llvm::clang::run(&Context::new(), &["a.cl".into()], &mut |_| None);
    assert!(m.is_none(), "{log}");
}

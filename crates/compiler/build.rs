//! Links clang and LLVM, and compiles the built-in library.

#[path = "build/builtins.rs"]
mod builtins;
#[path = "build/constants.rs"]
mod constants;
#[path = "build/llvm.rs"]
mod llvm;

fn main() {
    llvm::link();
    builtins::build(&llvm::bin_dir());
}

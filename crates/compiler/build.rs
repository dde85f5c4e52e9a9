//! Links clang and LLVM, and prepares the built-in library.

#[path = "build/llvm.rs"]
mod llvm;

fn main() {
    llvm::link();
}

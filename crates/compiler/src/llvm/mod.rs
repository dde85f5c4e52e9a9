//! Safe wrappers for the parts of LLVM's C API that the compiler uses.

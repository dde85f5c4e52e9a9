//! Turns source into programs and kernels into machine code, through the compiler process.

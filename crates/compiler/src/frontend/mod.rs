//! From OpenCL C to bitcode: compiling, linking and describing programs.

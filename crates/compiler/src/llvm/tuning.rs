//! Settings that LLVM takes only from its command line.

use super::c_string;
use llvm_sys::support::LLVMParseCommandLineOptions;

/// They hold for the whole process, which must be compiling on this thread only.
pub fn tune(options: &[impl AsRef<str>]) {
    let words: Vec<_> = ["softgen"]
        .into_iter()
        .chain(options.iter().map(AsRef::as_ref))
        .map(c_string)
        .collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    ffi!(LLVMParseCommandLineOptions(
        pointers.len() as i32,
        pointers.as_ptr(),
        c"".as_ptr()
    ));
}

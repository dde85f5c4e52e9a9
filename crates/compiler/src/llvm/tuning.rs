//! Settings that LLVM takes only from its command line.

use super::c_string;
use llvm_sys::support::LLVMParseCommandLineOptions;
use std::sync::Once;

/// They hold for the whole process, and only the first call has an effect.
pub fn tune(options: &[&str]) {
    static TUNED: Once = Once::new();
    TUNED.call_once(|| {
        let words: Vec<_> = ["softgen"]
            .iter()
            .chain(options)
            .map(|word| c_string(word))
            .collect();
        let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
        ffi!(LLVMParseCommandLineOptions(
            pointers.len() as i32,
            pointers.as_ptr(),
            c"".as_ptr()
        ));
    });
}

//! Gives the kernels, functions and variables of a finding the names that they have in C++.
//!
//! SYCL and C++ for OpenCL mangle them. The `softgen` executable has the demangler, and is asked
//! only about a finding that holds such a name.

use crate::compile::symbols::cpp_names;
use softgen_abi::record::{Finding, shortened};

pub fn demangle(finding: &mut Finding) {
    let other = finding.other.as_mut().map(|other| &mut other.command);
    let sentences: Vec<_> = other.into_iter().chain([&mut finding.message]).collect();
    let quoted = sentences.iter().flat_map(|text| text.split('`'));
    let functions = finding.calls.iter().flat_map(|it| it.function.as_deref());
    let names = cpp_names(quoted.chain(functions).chain(finding.kernel.as_deref()));

    for text in sentences {
        let parts = text.split('`');
        let parts = parts.map(|part| names.get(part).map_or(part.into(), |name| shortened(name)));
        *text = Vec::from_iter(parts).join("`");
    }
    let name_of = |symbol: &Option<String>| names.get(symbol.as_ref()?).cloned();
    finding.demangled_kernel = name_of(&finding.kernel);
    for frame in &mut finding.calls {
        if let Some(name) = name_of(&frame.function) {
            frame.symbol = frame.function.replace(name);
        }
    }
}

//! Tests of linking. `tests/builtins/` in the driver's package runs the functions.

mod declarations;
mod effects;
mod headers;

use self::headers::refer_to_all;
use super::linker::needs_body;
use super::*;
use crate::builtin::signature::mangle;
use crate::builtin::{Body, Builtin, Declaration, source_name};
use crate::llvm::{Context, Value};
use softgen_abi::wire::ExtraBuiltins;

const CLANG_HEADER: &str = "#include <opencl-c.h>";

fn linked(text: &str) -> Result<Module> {
    let mut module = Module::parse_text(&Context::new(), text)?;
    link(&mut module)?;
    module.verify()?;
    Ok(module)
}

/// Checks that every function that `module` declares has a row in the table, gets a body, and has
/// the properties of that body. Returns the built-ins that the module then has.
fn assert_all_link(mut module: Module, at_least: usize) -> Vec<Builtin> {
    assert!(module.functions().count() >= at_least);
    let symbols = module.functions().map(Value::name);
    let missing: Vec<_> = symbols.filter(|symbol| !provides(symbol)).collect();
    assert_eq!(missing, [""; 0]);

    link(&mut module).unwrap();
    assert_complete(&module)
}

fn assert_complete(module: &Module) -> Vec<Builtin> {
    module.verify().unwrap();
    for function in module.functions() {
        assert!(!needs_body(function), "{function:?}");
        // LLVM accepts a call whose type differs from its callee's, which is undefined behaviour.
        for call in function.users() {
            if call.callee() == Some(function) {
                assert!(call.type_of_call() == function.value_type(), "{call:?}");
            }
        }
    }
    effects::assert_properties_match_bodies(module)
}

/// Checks that every compiled built-in that is declared in this way is among `linked`.
fn assert_covers(linked: &[Builtin], declaration: Declaration) {
    let expected = Builtin::all().filter(|builtin| {
        let properties = builtin.properties();
        let declared = match properties.declaration {
            Declaration::ClangAnd(_) => Declaration::Clang,
            other => other,
        };
        declared == declaration && properties.body == Body::Compiled
    });
    let missing: Vec<_> = expected.filter(|it| !linked.contains(it)).collect();
    assert_eq!(missing, []);
}

#[test]
fn every_function_of_opencl_1_2_links_with_narrow_pointers() {
    assert_all_link(refer_to_all("spir", "-cl-std=CL1.2", CLANG_HEADER), 4000);
}

#[test]
fn every_function_of_opencl_2_0_links_with_wide_pointers() {
    // The compiler itself adds the calls of this function.
    let header =
        format!("{CLANG_HEADER}\nvoid __attribute__((overloadable)) __start_meetings(uint);");
    let module = refer_to_all("spir64", "-cl-std=CL2.0", &header);
    let linked = assert_all_link(module, 4000);
    assert_covers(&linked, Declaration::Clang);
    assert_covers(&linked, Declaration::Library);
}

#[test]
fn every_declared_intel_function_links() {
    let header = format!("#include <opencl-c-base.h>\n{}", Header::Intel.text());
    let module = refer_to_all("spir64", "-cl-std=CL2.0", &header);
    for name in module.functions().map(|f| source_name(f.name())) {
        assert_eq!(Header::needed_for(name, &[]), Some(Header::Intel), "{name}");
    }
    assert_covers(&assert_all_link(module, 300), Declaration::Header);
}

#[test]
fn every_extra_function_links_and_brings_its_header() {
    use ExtraBuiltins::*;
    for extra in [
        EarlyCtz,
        EarlyGroupFunctions,
        ShortCollectives,
        FloatExchange,
    ] {
        let header = Header::Extra(extra);
        let text = format!("#include <opencl-c-base.h>\n{}", header.text());
        let module = refer_to_all("spir", "-cl-std=CL1.2", &text);
        for name in module.functions().map(|f| source_name(f.name())) {
            assert_eq!(Header::needed_for(name, &[extra]), Some(header), "{name}");
            assert_eq!(Header::needed_for(name, &[]), None, "{name}");
        }
        assert_all_link(module, 2);
    }
}

#[test]
fn every_function_that_is_not_mangled_links() {
    let mut module = refer_to_all("spir64", "-cl-std=CL2.0", "");
    let mut linker = Linker::new(&mut module);
    let symbols = Builtin::all().filter_map(|builtin| index::find(builtin.name()));
    linker.load(symbols).unwrap();
    linker.complete().unwrap();
    assert_covers(&assert_complete(&module), Declaration::Unmangled);
}

#[test]
fn every_function_that_the_library_defines_has_a_row() {
    for symbol in index::SYMBOLS {
        let element_of = source_name(symbol.name).strip_prefix(generate::adapter::ELEMENT_PREFIX);
        let builtin = element_of.map_or(Builtin::of_symbol(symbol.name), Builtin::named);
        let body = builtin.map(|builtin| builtin.properties().body);
        assert!(
            matches!(body, Some(Body::Compiled | Body::Conversion)),
            "{}",
            symbol.name
        );
    }
}

/// Returns a module with one call of a function that has one parameter.
fn call_of(result: &str, symbol: &str, param: &str) -> String {
    format!(
        "declare spir_func {result} @{symbol}({param})
        define void @user({param} %x) {{
          call spir_func {result} @{symbol}({param} %x)
          ret void
        }}"
    )
}

#[test]
fn only_large_functions_of_long_vectors_are_rolled() {
    let copies = |name: &str, width| {
        let symbol = mangle(name, &format!("Dv{width}_f"));
        let ty = format!("<{width} x float>");
        let module = linked(&call_of(&ty, &symbol, &ty)).unwrap();
        let body = module.function(&symbol).unwrap().instructions();
        body.filter_map(Value::callee).count()
    };
    assert_eq!(copies("tgamma", 16), 1);
    assert_eq!(copies("tgamma", 4), 4);
    assert_eq!(copies("fabs", 16), 16);
}

#[test]
fn the_library_never_calls_a_programs_overload() {
    let own = "define spir_func i32 @_Z22get_max_sub_group_sizev() { ret i32 77 }\n";
    let user = call_of("i32", "_Z26sub_group_ballot_bit_countDv4_j", "<4 x i32>");
    let module = linked(&(own.to_owned() + &user)).unwrap();
    assert!(
        !module
            .function("_Z22get_max_sub_group_sizev.program")
            .unwrap()
            .is_used()
    );
    assert!(
        module
            .function("_Z22get_max_sub_group_sizev")
            .unwrap()
            .is_used()
    );
}

#[test]
fn unknown_and_misdeclared_functions_are_errors() {
    let error = |text: String| linked(&text).err().unwrap().to_string();
    assert_eq!(
        error(call_of("i32", "_Z3sini", "i32")),
        "undefined function '_Z3sini'"
    );
    assert_eq!(
        error(call_of("i32", "_Z6vload4mPf", "i32")),
        "undefined function '_Z6vload4mPf'"
    );
    let wrong = error(call_of("i32", "_Z3sinDv2_f", "<2 x float>"));
    assert!(
        wrong.starts_with("a built-in function is declared wrongly"),
        "{wrong}"
    );
}

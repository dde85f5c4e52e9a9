//! Tests of how functions are identified. `library/tests/` compares the table with the bodies.

use super::*;
use crate::llvm::{Context, Module};
use std::collections::HashSet;

#[test]
fn no_name_has_two_rows() {
    let mut seen = HashSet::new();
    for (patterns, _) in table::ROWS {
        for name in pattern::expand(patterns) {
            assert!(seen.insert(name.clone()), "{name} has two rows");
        }
    }
}

#[test]
fn a_symbol_must_name_a_built_in_exactly() {
    let name = |symbol| Builtin::of_symbol(symbol).map(Builtin::name);
    assert_eq!(name("_Z7barrierj"), Some("barrier"));
    assert_eq!(name("__to_global"), Some("__to_global"));
    for symbol in [
        "barrier",
        "_Z6printfi",
        "_Z10my_barrierj",
        "_Z16sub_group_helperi",
        "_Z22sub_group_reduce_countf",
        "_Z7vload32mPf",
        "my_work_group_barrier",
    ] {
        assert_eq!(name(symbol), None, "{symbol}");
    }
}

#[test]
fn a_function_with_a_body_is_the_programs_own() {
    let text = "define void @_Z7barrierf(float %x) { ret void }\ndeclare void @_Z7barrierj(i32)";
    let module = Module::parse_text(&Context::new(), text).unwrap();
    let declared_by = |symbol| Builtin::declared_by(module.function(symbol).unwrap());
    assert_eq!(declared_by("_Z7barrierf"), None);
    assert_eq!(declared_by("_Z7barrierj"), Builtin::named("barrier"));
}

#[test]
fn a_symbol_must_name_a_primitive_exactly() {
    for (symbol, expected) in [
        ("_Z12__sg_barrierv", Some(Primitive::Barrier)),
        ("__sg_surface", Some(Primitive::Surface)),
        ("__sg_read_id.i32", Some(Primitive::ReadId)),
        ("_Z15__sg_cast_queuem", Some(Primitive::Cast)),
        ("my__sg_barrier", None),
        ("__sg_barriers", None),
        ("__sg_castle", None),
    ] {
        assert_eq!(Primitive::of_symbol(symbol), expected, "{symbol}");
    }
}

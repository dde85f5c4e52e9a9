//! Writes the C header through which the library sees the constants that Rust code defines.
//!
//! The Rust files are included as modules. Depending on `softgen-abi` instead would compile all of
//! that crate's dependencies a second time, for the build script.

#[allow(dead_code, reason = "only the constants are needed here")]
#[path = "../src/builtin/operand.rs"]
mod operand;
#[allow(dead_code, reason = "only the constants are needed here")]
#[path = "../../abi/src/service.rs"]
mod service;

use operand::{IdQuery, ImageField, LaneOperation};
use service::{AddressSpace, Enqueue, PIPE_HEADER_SIZE, Service};
use std::fmt::Debug;
use std::mem::offset_of;

/// The name under which the library includes the header.
pub const HEADER: &str = "rust_constants.h";

/// Returns a C enum with the cases of a Rust enum.
macro_rules! c_enum {
    ($prefix:literal, $enum:ident) => {{
        let case = |&case: &$enum| format!("    {}{} = {},\n", $prefix, c_name(case), case as u32);
        format!(
            "enum {{\n{}}};\n",
            $enum::ALL.iter().map(case).collect::<String>()
        )
    }};
}

/// Returns a C macro that is true if the C struct of the same name has the Rust struct's layout.
macro_rules! layout_test {
    ($macro:literal, $struct:ident { $($field:ident),* }) => {{
        let name = stringify!($struct);
        let mut test = format!("sizeof({name}) == {}", size_of::<$struct>());
        $(
            let offset = offset_of!($struct, $field);
            test += &format!(" && __builtin_offsetof({name}, {}) == {offset}", stringify!($field));
        )*
        format!("#define {} ({test})\n", $macro)
    }};
}

pub fn header() -> String {
    [
        "// The build script writes this file.\n#pragma once\n".to_owned(),
        c_enum!("SG_", IdQuery),
        c_enum!("SG_", LaneOperation),
        c_enum!("SG_IMAGE_", ImageField),
        c_enum!("SERVICE_", Service),
        c_enum!("SPACE_", AddressSpace),
        format!("#define PIPE_HEADER_SIZE {PIPE_HEADER_SIZE}\n"),
        layout_test!(
            "ENQUEUE_MATCHES_RUST",
            Enqueue {
                queue,
                flags,
                block,
                literal,
                work_dim,
                global_offset,
                global_size,
                local_size,
                wait_count,
                wait_list,
                event,
                local_count,
                local_sizes
            }
        ),
    ]
    .concat()
}

/// Spells the name of a case as C does: `GlobalId` becomes `GLOBAL_ID`, and `SMin` becomes `SMIN`.
fn c_name(case: impl Debug) -> String {
    let mut name = String::new();
    let mut follows_lower_case = false;
    for letter in format!("{case:?}").chars() {
        if follows_lower_case && letter.is_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_uppercase());
        follows_lower_case = letter.is_lowercase();
    }
    name
}

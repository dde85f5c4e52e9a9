//! Probes the calls of built-ins that have rules of their own.

use super::insert::Inserter;
use super::{Instruments, Operands};
use crate::llvm::{Module, Value};
use softgen_abi::check::{Axis, ProbeEvent};

/// The beginnings of the names of functions that a whole sub-group must call.
const COLLECTIVE: &[&str] = &[
    "sub_group_reduce_",
    "sub_group_scan_",
    "sub_group_all",
    "sub_group_any",
    "intel_sub_group_block_",
    "intel_sub_group_media_block_",
    "intel_sub_group_reduce_",
    "intel_sub_group_scan_",
];

/// By the name of an image's type, as symbols have it. The first that matches counts.
const AXES: &[(&str, &[Axis])] = &[
    ("image1d_array", &[Axis::X, Axis::Layer]),
    ("image1d", &[Axis::X]),
    ("image2d_array", &[Axis::X, Axis::Y, Axis::Layer]),
    ("image2d", &[Axis::X, Axis::Y]),
    ("image3d", &[Axis::X, Axis::Y, Axis::Z]),
];

pub fn probe<'m>(instruments: &mut Instruments, module: &'m Module, call: Value<'m>) {
    let callee = call.callee().filter(|callee| callee.is_declaration());
    let Some((name, params)) = callee.and_then(|callee| crate::library::split_name(callee.name()))
    else {
        return;
    };
    let at = &Inserter::before(module, call);
    if name == "sub_group_barrier" {
        instruments.probe(at, ProbeEvent::SubGroupBarrier, Operands::default());
    } else if COLLECTIVE.iter().any(|prefix| name.starts_with(prefix))
        || name.ends_with("sub_group_broadcast")
    {
        instruments.probe(at, ProbeEvent::SubGroupFunction, Operands::default());
    } else if name.starts_with("write_image")
        || (name.starts_with("read_image") && !params.contains("sampler"))
    {
        // A sampler gives a meaning to coordinates outside the image.
        let axes = AXES
            .iter()
            .find(|(image, _)| params.contains(image))
            .map_or(&[][..], |found| found.1);
        let pointer = Some(at.image_pointer(call.operand(0)));
        for (&axis, coordinate) in axes.iter().zip(at.elements(call.operand(1))) {
            let operands = Operands {
                pointer,
                detail: Some(coordinate),
                active: None,
            };
            instruments.probe(at, ProbeEvent::Coordinate(axis), operands);
        }
    }
}

//! The engines that each release of NEO offers as queue families.

use super::architectures::Architecture;
use crate::device::generation::Generation::*;
use crate::device::info::QueueFamily;
use opencl_sys::*;

pub(super) const QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

const RENDER: QueueFamily = QueueFamily {
    name: "rcs",
    count: 1,
    properties: QUEUE_PROPERTIES,
    capabilities: CL_QUEUE_DEFAULT_CAPABILITIES_INTEL,
};

const COMPUTE: QueueFamily = QueueFamily {
    name: "ccs",
    ..RENDER
};

/// The engine that copies buffers, but runs no kernel.
const COPY: QueueFamily = QueueFamily {
    name: "bcs",
    capabilities: 0x300_270f,
    ..RENDER
};

/// No other queue can wait for the events of DG1's copy engine.
const GEN12_COPY: QueueFamily = QueueFamily {
    capabilities: COPY.capabilities & !CL_QUEUE_CAPABILITY_CREATE_CROSS_QUEUE_EVENTS_INTEL,
    ..COPY
};

const LINKED_COPY: QueueFamily = QueueFamily {
    name: "linked bcs",
    count: 8,
    ..COPY
};

pub fn engines_22_43(architecture: &Architecture) -> Vec<QueueFamily> {
    match (architecture.generation, architecture.card_memory) {
        (XeHpg, _) => vec![
            QueueFamily {
                count: 4,
                ..COMPUTE
            },
            RENDER,
            COPY,
        ],
        (XeHpc, _) => vec![COMPUTE, COPY, LINKED_COPY],
        (_, Some(_)) => vec![RENDER, GEN12_COPY],
        (_, None) => vec![RENDER],
    }
}

/// After Gen12, only Meteor Lake and Arrow Lake still offer the render engine.
pub fn engines_26_31(architecture: &Architecture) -> Vec<QueueFamily> {
    match (architecture.generation, architecture.card_memory) {
        (Gen12 | XeHpc, _) => engines_22_43(architecture),
        (XeHpg, None) => vec![COMPUTE, RENDER, COPY],
        _ => vec![COMPUTE, COPY],
    }
}

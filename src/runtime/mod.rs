//! The objects behind the handles: contexts, memory, programs, kernels, queues and events.

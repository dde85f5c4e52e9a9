// Calls to the driver. `crates/abi/src/service.rs` says what each does.
#pragma once

#include "library.h"

enum {
    SERVICE_ADDRESS_SPACE,
    SERVICE_PRINTF,
    SERVICE_ENQUEUE,
    SERVICE_DEFAULT_QUEUE,
    SERVICE_CREATE_USER_EVENT,
    SERVICE_RETAIN_EVENT,
    SERVICE_RELEASE_EVENT,
    SERVICE_IS_VALID_EVENT,
    SERVICE_SET_USER_EVENT_STATUS,
    SERVICE_CAPTURE_EVENT_TIMES,
    SERVICE_BLOCK_GROUP_SIZE,
    SERVICE_BLOCK_GROUP_MULTIPLE,
};
enum { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_LOCAL };

HELPER ulong call_driver(uint service, ulong a, ulong b) {
    return __sg_host_call(service, a, b, 0, 0, 0, 0);
}

HELPER ulong call_driver(uint service, ulong a) { return call_driver(service, a, 0); }

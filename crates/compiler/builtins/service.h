// Calls the driver. The SERVICE_* constants come from crates/abi/src/service.rs, which
// says what each service does.
#pragma once

#include "library.h"

HELPER ulong call_driver(uint service, ulong a, ulong b) {
    return __sg_host_call(service, a, b, 0, 0, 0, 0);
}

HELPER ulong call_driver(uint service, ulong a) { return call_driver(service, a, 0); }

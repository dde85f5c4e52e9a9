// Calls to the driver. `crates/abi/src/service.rs` says what each does.
#pragma once

#include "library.h"

enum { SERVICE_ADDRESS_SPACE, SERVICE_PRINTF };
enum { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_LOCAL };

HELPER ulong call_driver(uint service, ulong a) { return __sg_host_call(service, a, 0, 0, 0, 0, 0); }

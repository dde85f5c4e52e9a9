// The address space qualifier functions. Addresses are as wide as size_t.
#include "service.h"

HELPER uint space_of(const void *pointer) {
    return call_driver(SERVICE_ADDRESS_SPACE, (size_t)pointer);
}

// Clang gives `to_global`, `to_local` and `to_private` these names.
global void *__to_global(void *p) { return space_of(p) == SPACE_GLOBAL ? (global void *)p : 0; }
local void *__to_local(void *p) { return space_of(p) == SPACE_LOCAL ? (local void *)p : 0; }
private void *__to_private(void *p) { return space_of(p) == SPACE_PRIVATE ? (private void *)p : 0; }

cl_mem_fence_flags BUILTIN get_fence(void *pointer) {
    uint space = space_of(pointer);
    return space == SPACE_GLOBAL ? CLK_GLOBAL_MEM_FENCE
           : space == SPACE_LOCAL ? CLK_LOCAL_MEM_FENCE
                                  : 0;
}

// The address space qualifier functions.
#include "library.h"

// Clang gives `to_global`, `to_local` and `to_private` these names.
global void *__to_global(void *p) { return (global void *)__sg_to_space(p, SPACE_GLOBAL); }
local void *__to_local(void *p) { return (local void *)__sg_to_space(p, SPACE_LOCAL); }
private void *__to_private(void *p) { return (private void *)__sg_to_space(p, SPACE_PRIVATE); }

// A null pointer counts as global.
cl_mem_fence_flags BUILTIN get_fence(void *p) {
    return __to_local(p) ? CLK_LOCAL_MEM_FENCE : __to_private(p) ? 0 : CLK_GLOBAL_MEM_FENCE;
}

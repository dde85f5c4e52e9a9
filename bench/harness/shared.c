/* Allocates and frees the SVM and USM of the running case. */
#include "shared.h"

#include "device.h"
#include "report.h"

#include <CL/cl_ext.h>

enum { MAX_ALLOCATIONS = 32 };

/* These are indexed by the kind of sharing. */
static void *allocations[2][MAX_ALLOCATIONS];
static size_t counts[2];

static void *extension_function(const char *name)
{
    cl_platform_id platform;
    CL(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!function)
        fail("the platform lacks %s", name);
    return function;
}

void *shared_alloc(Sharing sharing, size_t bytes)
{
    if (counts[sharing] == MAX_ALLOCATIONS)
        fail("too many shared allocations in one case");
    void *memory;
    if (sharing == SVM) {
        memory = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
    } else {
        clHostMemAllocINTEL_fn allocate = extension_function("clHostMemAllocINTEL");
        memory = allocate(context, NULL, bytes, 0, NULL);
    }
    if (!memory)
        fail("cannot allocate %zu bytes of %s", bytes, sharing == SVM ? "SVM" : "USM");
    return allocations[sharing][counts[sharing]++] = memory;
}

void shared_declare(cl_kernel kernel)
{
    const cl_kernel_exec_info names[] = {CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                         CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL};
    for (Sharing s = SVM; s <= USM; s++)
        if (counts[s] > 0)
            CL(clSetKernelExecInfo(kernel, names[s], counts[s] * sizeof(void *), allocations[s]));
}

void shared_release(void)
{
    while (counts[SVM] > 0)
        clSVMFree(context, allocations[SVM][--counts[SVM]]);
    while (counts[USM] > 0) {
        clMemBlockingFreeINTEL_fn release = extension_function("clMemBlockingFreeINTEL");
        CL(release(context, allocations[USM][--counts[USM]]));
    }
}

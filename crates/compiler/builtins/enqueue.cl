// The functions of device-side enqueue. They only pass their arguments on to the driver.
//
// Clang turns `enqueue_kernel` and the kernel queries into calls of the names that start with `__`.
// The front end then replaces their argument `block` with the name of the enqueued block's kernel.
#include "service.h"

ulong SG_PURE __sg_cast_handle(queue_t queue);
ulong SG_PURE __sg_cast_handle(clk_event_t event);
queue_t SG_PURE __sg_cast_queue(ulong handle);
clk_event_t SG_PURE __sg_cast_event(ulong handle);

typedef struct {
    ulong queue, flags, block, literal;
    ulong work_dim, global_offset[3], global_size[3], local_size[3];
    ulong wait_count, wait_list, event;
    ulong local_count, local_sizes;
} Enqueue;
_Static_assert(ENQUEUE_MATCHES_RUST, "the driver reads another layout");

HELPER Enqueue request(queue_t queue, uint wait_count, const clk_event_t *wait_list,
                       clk_event_t *event) {
    return (Enqueue){
        .queue = __sg_cast_handle(queue),
        .wait_count = wait_count,
        .wait_list = (size_t)wait_list,
        .event = (size_t)event,
    };
}

int BUILTIN enqueue_marker(queue_t queue, uint wait_count, const clk_event_t *wait_list,
                           clk_event_t *event) {
    Enqueue marker = request(queue, wait_count, wait_list, event);
    return call_driver(SERVICE_ENQUEUE, (size_t)&marker);
}

__attribute__((noinline)) int
__enqueue_kernel_events_varargs(queue_t queue, uint flags, private ndrange_t *range,
                                uint wait_count, const clk_event_t *wait_list, clk_event_t *event,
                                void *block, void *literal, uint local_count,
                                private size_t *local_sizes) {
    Enqueue launch = request(queue, wait_count, wait_list, event);
    launch.flags = flags;
    launch.block = (size_t)block;
    launch.literal = (size_t)literal;
    launch.work_dim = range->workDimension;
    for (uint dim = 0; dim < 3; dim++) {
        launch.global_offset[dim] = range->globalWorkOffset[dim];
        launch.global_size[dim] = range->globalWorkSize[dim];
        launch.local_size[dim] = range->localWorkSize[dim];
    }
    launch.local_count = local_count;
    launch.local_sizes = (size_t)local_sizes;
    return call_driver(SERVICE_ENQUEUE, (size_t)&launch);
}

int __enqueue_kernel_basic_events(queue_t queue, uint flags, private ndrange_t *range,
                                  uint wait_count, const clk_event_t *wait_list,
                                  clk_event_t *event, void *block, void *literal) {
    return __enqueue_kernel_events_varargs(queue, flags, range, wait_count, wait_list, event, block,
                                           literal, 0, 0);
}

int __enqueue_kernel_varargs(queue_t queue, uint flags, private ndrange_t *range, void *block,
                             void *literal, uint local_count, private size_t *local_sizes) {
    return __enqueue_kernel_events_varargs(queue, flags, range, 0, 0, 0, block, literal,
                                           local_count, local_sizes);
}

int __enqueue_kernel_basic(queue_t queue, uint flags, private ndrange_t *range, void *block,
                           void *literal) {
    return __enqueue_kernel_varargs(queue, flags, range, block, literal, 0, 0);
}

uint __get_kernel_work_group_size_impl(void *block, void *literal) {
    return call_driver(SERVICE_BLOCK_GROUP_SIZE, (size_t)block);
}

uint __get_kernel_preferred_work_group_size_multiple_impl(void *block, void *literal) {
    return call_driver(SERVICE_BLOCK_GROUP_MULTIPLE, (size_t)block);
}

queue_t BUILTIN get_default_queue(void) {
    return __sg_cast_queue(call_driver(SERVICE_DEFAULT_QUEUE, 0));
}

clk_event_t BUILTIN create_user_event(void) {
    return __sg_cast_event(call_driver(SERVICE_CREATE_USER_EVENT, 0));
}

void BUILTIN retain_event(clk_event_t event) {
    call_driver(SERVICE_RETAIN_EVENT, __sg_cast_handle(event));
}

void BUILTIN release_event(clk_event_t event) {
    call_driver(SERVICE_RELEASE_EVENT, __sg_cast_handle(event));
}

bool BUILTIN is_valid_event(clk_event_t event) {
    return call_driver(SERVICE_IS_VALID_EVENT, __sg_cast_handle(event));
}

void BUILTIN set_user_event_status(clk_event_t event, int status) {
    call_driver(SERVICE_SET_USER_EVENT_STATUS, __sg_cast_handle(event), status);
}

// The execution time is the only thing that can be asked for.
void BUILTIN capture_event_profiling_info(clk_event_t event, clk_profiling_info name,
                                          global void *times) {
    call_driver(SERVICE_CAPTURE_EVENT_TIMES, __sg_cast_handle(event), (size_t)times);
}

// A null `offset` or `group` stands for zeros.
HELPER ndrange_t ndrange(uint dims, const size_t *offset, const size_t *size, const size_t *group) {
    ndrange_t range = {dims};
    for (uint dim = 0; dim < dims; dim++) {
        range.globalWorkOffset[dim] = offset ? offset[dim] : 0;
        range.globalWorkSize[dim] = size[dim];
        range.localWorkSize[dim] = group ? group[dim] : 0;
    }
    return range;
}

// `AT` is the operator, if any, that gives the address of the first value in a parameter.
#define NDRANGES(dims, T, AT)                                                                      \
    ndrange_t BUILTIN ndrange_##dims##D(T size) { return ndrange(dims, 0, AT size, 0); }           \
    ndrange_t BUILTIN ndrange_##dims##D(T size, T group) {                                         \
        return ndrange(dims, 0, AT size, AT group);                                                \
    }                                                                                              \
    ndrange_t BUILTIN ndrange_##dims##D(T offset, T size, T group) {                               \
        return ndrange(dims, AT offset, AT size, AT group);                                        \
    }
NDRANGES(1, size_t, &)
NDRANGES(2, const private size_t *, )
NDRANGES(3, const private size_t *, )

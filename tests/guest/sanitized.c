// A host for ThreadSanitizer. Its threads build, launch, copy and are called back, and it has no
// race but the one that its argument names.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 3, ROUNDS = 8, COUNT = 1 << 17, SIZE = COUNT * sizeof(int) };

static cl_device_id device;
static cl_context context;
static int between_threads, with_callback;

static void increment(void *arguments) { ++**(int **)arguments; }

static void CL_CALLBACK check_and_free(cl_event event, cl_int status, void *values) {
    assert(((int *)values)[COUNT - 1] == COUNT);
    free(values);
}

static void *work(void *unused) {
    const char *source = "kernel void k(global int *p) { p[get_global_id(0)] += 1; }";
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    assert(!clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    for (int round = 0; round < ROUNDS; round++) {
        int *values = malloc(SIZE), *copy = malloc(SIZE), calls = 0, *pointer = &calls;
        values[COUNT - 1] = COUNT - 1;
        size_t count = COUNT;
        cl_event read, gate = clCreateUserEvent(context, NULL);
        cl_mem buffer = clCreateBuffer(context, 0, SIZE, NULL, NULL);
        clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, values, 1, &gate, NULL);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, SIZE, copy, 0, NULL, NULL);
        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, SIZE, values, 0, NULL, &read);
        clSetEventCallback(read, CL_COMPLETE, check_and_free, values);
        assert(!clEnqueueNativeKernel(queue, increment, &pointer, sizeof pointer, 0, NULL, NULL, 0,
                                      NULL, NULL));
        clReleaseMemObject(buffer);
        clSetUserEventStatus(gate, CL_COMPLETE);
        // This leaves some of the commands to the driver's threads.
        sched_yield();
        assert(!clFinish(queue) && calls == 1 && copy[COUNT - 1] == COUNT);
        free(copy);
        clReleaseEvent(read);
        clReleaseEvent(gate);
    }
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    return NULL;
}

// Relaxed accesses make the threads take turns without giving the sanitizer an order.
static atomic_int turn;

static void await_turn(int wanted) {
    while (atomic_load_explicit(&turn, memory_order_relaxed) != wanted)
        sched_yield();
}

static void pass_turn(void) { atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed); }

static void *write_between_calls(void *own_turn) {
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    await_turn((intptr_t)own_turn);
    clFinish(queue);
    between_threads = 1;
    clFinish(queue);
    pass_turn();
    return NULL;
}

static void CL_CALLBACK write_in_callback(cl_event event, cl_int status, void *unused) {
    await_turn(1);
    with_callback = 1;
    pass_turn();
}

static void run_threads(int count, void *(*body)(void *)) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, body, (void *)i);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    const char *race = argv[1];
    cl_platform_id platform;
    assert(!clGetPlatformIDs(1, &platform, NULL));
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    if (!strcmp(race, "between_threads")) {
        run_threads(2, write_between_calls);
    } else if (!strcmp(race, "with_callback")) {
        cl_event gate = clCreateUserEvent(context, NULL);
        clSetEventCallback(gate, CL_COMPLETE, write_in_callback, NULL);
        clSetUserEventStatus(gate, CL_COMPLETE);
        with_callback = 2;
        pass_turn();
        await_turn(2);
    } else {
        run_threads(THREADS, work);
    }
    clReleaseContext(context);
    puts("done");
}

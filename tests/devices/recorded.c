// The host program of `recording.rs`. Its argument chooses what it does.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *source = "// \"quotes\", a \\ and caf\xc3\xa9\n"
                            "kernel void fill(global int *p) {\n"
                            "    p[get_global_id(0)] = 1;\n"
                            "}\n";
static const char *options = "-DTEXT=\"caf\xc3\xa9\"";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static cl_program from_source(const char *text) {
    return clCreateProgramWithSource(context, 1, &text, NULL, NULL);
}

static cl_event launch(cl_command_queue on, size_t items, const cl_event *after) {
    cl_event event;
    assert(!clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, !!after, after, &event));
    return event;
}

static void launch_and_wait(int count, size_t items) {
    while (count--)
        clReleaseEvent(launch(queue, items, NULL));
    assert(!clFinish(queue));
}

static void die(cl_event event, cl_int status, void *unused) {
    raise(SIGKILL);
}

int main(int argc, char **argv) {
    const char *mode = argv[1];
    cl_platform_id platform;
    assert(!clGetPlatformIDs(1, &platform, NULL));
    assert(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    if (!strcmp(mode, "idle"))
        return 0;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    assert(clBuildProgram(from_source("no \"C\""), 0, NULL, "", NULL, NULL));
    cl_program program = from_source(source);
    assert(!clBuildProgram(program, 0, NULL, options, NULL, NULL));
    kernel = clCreateKernel(program, "fill", NULL);
    int data[64] = {0};
    cl_mem buffer = clCreateBuffer(context, 0, sizeof data, NULL, NULL);
    assert(!clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    assert(!clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL));

    if (!strcmp(mode, "family")) {
        // Three launches wait for one another across two queues, and the first for a user event.
        cl_command_queue second = clCreateCommandQueue(context, device, 0, NULL);
        cl_event gate = clCreateUserEvent(context, NULL);
        cl_event first = launch(queue, 64, &gate);
        cl_event middle = launch(second, 64, &first);
        launch(queue, 64, &middle);
        clSetUserEventStatus(gate, CL_COMPLETE);
        clFinish(queue);
        if (!fork()) {
            launch_and_wait(500, 32);
            _exit(0);
        }
        launch_and_wait(500, 16);
        wait(NULL);
    } else if (!strcmp(mode, "shapes")) {
        for (size_t items = 1; items <= 20; items++)
            launch_and_wait(1, items);
    } else if (!strcmp(mode, "crash")) {
        launch_and_wait(7, 64);
        cl_event gate = clCreateUserEvent(context, NULL);
        clSetEventCallback(gate, CL_SUBMITTED, die, NULL);
    }
    return 0;
}

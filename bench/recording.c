// Measures what a call and a launch cost in CPU time, and how memory grows over many launches.
// `make bench-recording` runs it plainly, with --summary and with --trace.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static void check(cl_int status) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "an OpenCL call failed with %d\n", status);
        exit(1);
    }
}

// The time is that of all threads, in the program and in the system.
static double cpu_microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static long peak_kibibytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void launch(cl_command_queue queue, cl_kernel kernel, int count) {
    const size_t items = 16;
    for (int done = 0; done < count; done++) {
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
        // A queue without a bound would take memory by itself.
        if (done % 100 == 0)
            check(clFinish(queue));
    }
    check(clFinish(queue));
}

int main(int argc, char **argv) {
    const int count = argc > 1 ? atoi(argv[1]) : 1000000;
    const char *source = "kernel void tick(global int *p) { p[get_global_id(0)]++; }";
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "tick", NULL);
    cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    launch(queue, kernel, 10000);

    const long memory = peak_kibibytes();
    const double start = cpu_microseconds();
    for (int done = 0; done < count; done++)
        check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    const double middle = cpu_microseconds();
    launch(queue, kernel, count);
    printf("clSetKernelArg %.2f us, launch %.2f us, memory grew by %ld KiB\n", (middle - start) / count,
           (cpu_microseconds() - middle) / count, peak_kibibytes() - memory);
    return 0;
}

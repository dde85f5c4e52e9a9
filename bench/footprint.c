/* Writes every byte of a large buffer in one launch, and prints by how many bytes that has
 * raised the process's peak memory for each of them. check_speed.py runs it with and without --check.
 *
 * Usage: footprint TYPE KERNEL, where TYPE is the buffer's element and KERNEL is one of those below. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { BYTES = 32 << 20, GROUP = 256 };

/* Multiplying by an odd number permutes a range whose length is a power of two. */
static const char *SOURCE =
    "kernel void in_order(global T *p) { p[get_global_id(0)] = 1; }\n"
    "kernel void in_place(global T *p) { p[get_global_id(0)] += (T)1; }\n"
    "kernel void scattered(global T *p) { p[get_global_id(0) * 40507 % get_global_size(0)] = 1; }\n";

static void require(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "footprint: %s failed with error %d\n", what, status);
        exit(1);
    }
}

static double peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024.0;
}

int main(int argc, char **argv)
{
    static const struct { const char *name; size_t size; } types[] = {{"uchar", 1}, {"uint", 4}, {"uint4", 16}};
    size_t items = 0, group = GROUP;
    for (size_t i = 0; argc == 3 && i < sizeof types / sizeof *types; i++)
        if (strcmp(argv[1], types[i].name) == 0)
            items = BYTES / types[i].size;
    if (!items) {
        fputs("usage: footprint uchar|uint|uint4 in_order|in_place|scattered\n", stderr);
        return 2;
    }

    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    char options[32];
    snprintf(options, sizeof options, "-DT=%s", argv[1]);
    require(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
    require(clBuildProgram(program, 1, &device, options, NULL, NULL), "the build");
    cl_kernel kernel = clCreateKernel(program, argv[2], &status);
    require(status, "finding the kernel");

    double without_buffer = peak_bytes();
    cl_uchar pattern = 7;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    require(clEnqueueFillBuffer(queue, buffer, &pattern, 1, 0, BYTES, 0, NULL, NULL), "the fill");
    require(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "setting the argument");
    require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL), "the launch");
    require(clFinish(queue), "the launch");
    printf("%.2f\n", (peak_bytes() - without_buffer) / BYTES);

    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}

/* Runs y = a * x + y on the first OpenCL GPU and checks every element. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20 };

static const char *source =
    "kernel void saxpy(float a, global const float *x, global float *y) {\n"
    "    size_t i = get_global_id(0);\n"
    "    y[i] = a * x[i] + y[i];\n"
    "}\n";

static void check(cl_int status, const char *step) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with error %d\n", step, status);
        exit(1);
    }
}

int main(void) {
    static float x[COUNT], y[COUNT];
    const float a = 3;
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = (float)(i % 7);
    }

    cl_platform_id platform;
    cl_device_id device;
    char name[256], version[256];
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "finding a GPU");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "asking its name");
    check(clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL),
          "asking its version");
    printf("%s, %s\n", name, version);

    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "creating a queue");
    cl_mem buffer_x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, &status);
    check(status, "creating x");
    cl_mem buffer_y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof y, y, &status);
    check(status, "creating y");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "creating the program");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building the program");
    cl_kernel kernel = clCreateKernel(program, "saxpy", &status);
    check(status, "creating the kernel");

    const size_t global = COUNT;
    check(clSetKernelArg(kernel, 0, sizeof a, &a), "setting a");
    check(clSetKernelArg(kernel, 1, sizeof buffer_x, &buffer_x), "setting x");
    check(clSetKernelArg(kernel, 2, sizeof buffer_y, &buffer_y), "setting y");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL),
          "launching the kernel");
    check(clEnqueueReadBuffer(queue, buffer_y, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL),
          "reading y");

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += y[i] != (float)(3 * i + i % 7);
    printf("  saxpy: %d of %d results are right\n", COUNT - wrong, COUNT);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(buffer_x);
    clReleaseMemObject(buffer_y);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return wrong != 0;
}

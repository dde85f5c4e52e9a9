// Usage: client PROGRAM KERNEL LAUNCHES [quit]
//
// Builds a file of OpenCL C or SPIR-V, and launches a kernel over two groups of 16 work-items. Its
// arguments are a buffer of the numbers from 100 to 131 and, if it takes another, the number 5. The
// client prints the sum of the buffer, or with `quit` ends without running any exit handler.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char text[1 << 20];

int main(int argc, char **argv) {
    size_t length = fread(text, 1, sizeof text, fopen(argv[1], "rb")), global = 32, local = 16;
    const char *source = text;
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = strstr(argv[1], ".spv")
                             ? clCreateProgramWithIL(context, text, length, NULL)
                             : clCreateProgramWithSource(context, 1, &source, &length, NULL);
    if (clBuildProgram(program, 0, NULL, "-I.", NULL, NULL))
        return 2;

    int numbers[32], five = 5, sum = 0;
    for (int i = 0; i < 32; i++)
        numbers[i] = 100 + i;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    cl_kernel kernel = clCreateKernel(program, argv[2], NULL);
    cl_uint arguments;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (arguments > 1)
        clSetKernelArg(kernel, 1, sizeof five, &five);
    for (int i = atoi(argv[3]); i > 0; i--)
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL) || clFinish(queue))
            return 3;
    if (clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL))
        return 4;
    if (argc > 4)
        _Exit(5);
    for (int i = 0; i < 32; i++)
        sum += numbers[i];
    printf("sum %d\n", sum);
}

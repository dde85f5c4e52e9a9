/* Reverses 512 numbers in one work-group. The program has two deliberate bugs. `softgen matrix`
 * shows that not every GPU allows a group that large, and `softgen run --check` shows that a barrier
 * is missing. docs/guide/find-faults.md goes through both. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static const char *source =
    "kernel void reverse(global int *out) {\n"
    "    local int tile[512];\n"
    "    int i = get_local_id(0);\n"
    "    tile[511 - i] = i;\n"
    "    out[i] = tile[i];\n"
    "}\n";

int main(void) {
    size_t count = 512;
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, count * sizeof(cl_int), NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "reverse", NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    int failed = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &count, 0, NULL, NULL) || clFinish(queue);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(out);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return failed;
}

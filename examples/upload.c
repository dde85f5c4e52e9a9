/* Writes a buffer on one queue and uses it on another. The kernel deliberately does not wait for the
 * write, which `softgen run --check` reports. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static const char *source = "kernel void copy(global const int *in, global int *out) { *out = *in; }";

int main(void) {
    size_t count = 1;
    cl_int number = 7;
    cl_device_id device;
    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, NULL);
    if (clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL))
        return 1;
    cl_command_queue upload = clCreateCommandQueue(context, device, 0, NULL);
    cl_command_queue compute = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_READ_ONLY, sizeof number, NULL, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof number, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "copy", NULL);
    clSetKernelArg(kernel, 0, sizeof in, &in);
    clSetKernelArg(kernel, 1, sizeof out, &out);

    cl_event sent;
    clEnqueueWriteBuffer(upload, in, CL_FALSE, 0, sizeof number, &number, 0, NULL, &sent);
    int failed = clEnqueueNDRangeKernel(compute, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    failed = clFinish(upload) || clFinish(compute) || failed;

    clReleaseEvent(sent);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    clReleaseCommandQueue(upload);
    clReleaseCommandQueue(compute);
    clReleaseContext(context);
    return failed;
}

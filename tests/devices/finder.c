/* Launches a kernel three times, of which the last two overrun a buffer. The argument says how the
 * program is made, or how the kernel comes to its fault. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *HELPER =
    "float at(global const float *p, int i) {\n"
    "  return p[i];\n"
    "}\n";
static const char *KERNEL =
    "float at(global const float *p, int i);\n"
    "float walk(global const float *p, int i, int depth) {\n"
    "  if (depth == 0) return at(p, i);\n"
    "  float rest = walk(p, i, depth - 1);\n"
    "  return rest + 1;\n"
    "}\n"
    "kernel void k(global float *out, global const float *in, int step, float2 scale) {\n"
    "  int i = get_global_id(0);\n"
    "  float a = at(in, i);\n"
    "#if defined(recursion)\n"
    "  float b = walk(in, i + step, 2);\n"
    "#elif defined(block)\n"
    "  float b = 0;\n"
    "  if (i == 0) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1),\n"
    "                             ^{ out[0] = at(in, 63 + step); });\n"
    "#elif defined(store)\n"
    "  float b = 0;\n"
    "  out += step;\n"
    "#else\n"
    "  float b = at(in, i + step);\n"
    "#endif\n"
    "  out[i] = a * scale.x + b * scale.y;\n"
    "}\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static cl_program make_program(const char *mode) {
  const char *sources[] = {HELPER, KERNEL};
  char options[64];
  snprintf(options, sizeof options, "-cl-std=CL2.0 -D%s", mode);
  if (!strcmp(mode, "linked")) {
    cl_program objects[2];
    for (int i = 0; i < 2; i++) {
      objects[i] = clCreateProgramWithSource(context, 1, sources + i, NULL, NULL);
      clCompileProgram(objects[i], 0, NULL, options, 0, NULL, NULL, NULL, NULL);
    }
    cl_program program = clLinkProgram(context, 0, NULL, "", 2, objects, NULL, NULL, NULL);
    for (int i = 0; i < 2; i++) clReleaseProgram(objects[i]);
    return program;
  }
  cl_program program = clCreateProgramWithSource(context, 2, sources, NULL, NULL);
  clBuildProgram(program, 0, NULL, options, NULL, NULL);
  if (!strcmp(mode, "binary")) {
    size_t size;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    const unsigned char *binary = malloc(size);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    clReleaseProgram(program);
    program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
  }
  return program;
}

static void launch(int step) {
  size_t global = 64, local = 16;
  clSetKernelArg(kernel, 2, sizeof step, &step);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  cl_platform_id platform;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_queue_properties on_device[] = {
      CL_QUEUE_PROPERTIES,
      CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  cl_command_queue device_queue = NULL;
  if (!strcmp(argv[1], "block"))
    device_queue = clCreateCommandQueueWithProperties(context, device, on_device, NULL);
  cl_program program = make_program(argv[1]);
  kernel = clCreateKernel(program, "k", NULL);
  if (!kernel) return 2;

  float values[64] = {0}, scale[] = {0.5f, -2.0f};
  cl_mem buffers[2];
  for (int i = 0; i < 2; i++) {
    buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    clSetKernelArg(kernel, i, sizeof buffers[i], buffers + i);
  }
  clSetKernelArg(kernel, 3, sizeof scale, scale);
  launch(0);
  launch(3);
  launch(2);
  clFinish(queue);

  for (int i = 0; i < 2; i++) clReleaseMemObject(buffers[i]);
  if (device_queue) clReleaseCommandQueue(device_queue);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  return clReleaseContext(context);
}

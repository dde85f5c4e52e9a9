/* Measures how build time grows with a kernel's length. Each kind of kernel is built and run with
 * STEPS statements, and then with ten times as many. Run it with the cache off.
 * Usage: scaling [STEPS [KIND]] */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 3, GROUP = 64, ELEMENTS = 1 << 20 };

/* Each statement is a printf format, whose argument is the statement's number. */
static const struct { const char *name, *statement; } KINDS[] = {
    {"arithmetic", "a = a * b + %1$d.5f; b = fmin(b - a, c); c = c * a + b;"},
    {"memory", "a += in[i + %1$d * n] * b; out[i + %1$d * n] = a;"},
    {"branches", "if (a > %1$d.5f) { b += in[i + %1$d]; } else { c *= a; } a = b - c;"},
    {"loops", "for (int k = 0; k < n + %1$d; k++) a = a * b + in[k]; b += a;"},
    {"barriers", "tile[l] = a; barrier(CLK_LOCAL_MEM_FENCE); a += tile[(l + %1$d) %% 64] * b;"
                 "barrier(CLK_LOCAL_MEM_FENCE);"},
    {"math", "a = exp(a * b) + %1$d.5f; b = log(a + c);"},
};

static void check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s: error %d\n", call, status);
        exit(1);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static char *source_of(const char *statement, int steps, int round)
{
    char *source;
    size_t length;
    FILE *text = open_memstream(&source, &length);
    fprintf(text, "__kernel void k(__global const float *in, __global float *out, int n) {\n"
                  "__local float tile[64]; int i = get_global_id(0), l = get_local_id(0);\n"
                  "float a = in[i], b = in[i + 1], c = in[i + 2 + %d];\n", round);
    for (int step = 1; step <= steps; step++) {
        fprintf(text, statement, step);
        fputc('\n', text);
    }
    fputs("out[i] = a + b + c; }\n", text);
    fclose(text);
    return source;
}

static double best_time(cl_context context, cl_command_queue queue, cl_mem buffer,
                        const char *statement, int steps)
{
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        char *source = source_of(statement, steps, round);
        size_t size = GROUP;
        cl_int status, n = GROUP;
        double start = now();
        cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, NULL);
        check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");
        cl_kernel kernel = clCreateKernel(program, "k", &status);
        check(status, "clCreateKernel");
        clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
        clSetKernelArg(kernel, 1, sizeof buffer, &buffer);
        clSetKernelArg(kernel, 2, sizeof n, &n);
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL),
              "clEnqueueNDRangeKernel");
        check(clFinish(queue), "clFinish");
        double time = now() - start;
        best = time < best ? time : best;
        clReleaseKernel(kernel);
        clReleaseProgram(program);
        free(source);
    }
    return best;
}

int main(int argc, char **argv)
{
    int steps = argc > 1 ? atoi(argv[1]) : 50;
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, ELEMENTS * sizeof(float), NULL, &status);
    check(status, "clCreateBuffer");

    printf("%-12s %6d steps %6d steps   ratio\n", "kind", steps, 10 * steps);
    for (size_t kind = 0; kind < sizeof KINDS / sizeof *KINDS; kind++) {
        if (argc > 2 && strcmp(argv[2], KINDS[kind].name) != 0)
            continue;
        double small = best_time(context, queue, buffer, KINDS[kind].statement, steps);
        double large = best_time(context, queue, buffer, KINDS[kind].statement, 10 * steps);
        printf("%-12s %9.0f ms %9.0f ms %7.1f\n", KINDS[kind].name, small * 1e3, large * 1e3, large / small);
        fflush(stdout);
    }
    return 0;
}

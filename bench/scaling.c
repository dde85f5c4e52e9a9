/* Measures how build time grows with a program's size. Each shape of program is built and launched
 * with some number of steps and with ten times as many, and its results are checked against C.
 *
 * Run it on an idle machine, with the cache off. It fails if a result is wrong, or if a time grows
 * by more than MOST_GROWTH.
 *
 * Usage: scaling [SHAPE [STEPS [ROUNDS]]] */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { GROUP = 64, N = GROUP, ELEMENTS = 1 << 20, MOST_GROWTH = 15 };

typedef cl_uint uint;

/* The kernels' inputs, under the names that the kernels have for them. */
static float in[ELEMENTS];
static uint words[ELEMENTS];

/* The variables of one work-item. A kernel's results are `a + b + c` and `x ^ y`. */
typedef struct { int i; float a, b, c; uint x, y; } Item;

static Item item_at(int i)
{
    return (Item){i, in[i], in[i + 1], in[i + 2], words[i], words[i + 1]};
}

/* In a program's text, what stands between two backquotes is repeated for each step. There `#` is
 * the step's number, from 1, and `@` is one less. `$` is the number of steps. */
#define BEGIN_KERNEL(name, more_parameters) \
    "kernel void " name "(global const float *in, global const uint *words, global float *out," \
    " global uint *bits, int n" more_parameters ") {\n" \
    "int i = get_global_id(0);\n" \
    "float a = in[i], b = in[i + 1], c = in[i + 2]; uint x = words[i], y = words[i + 1];\n"
#define END_KERNEL "out[i] = a + b + c; bits[i] = x ^ y; }\n"
#define KERNEL(body) BEGIN_KERNEL("k", "") body END_KERNEL

/* Each shape has a text, and a function that does for one work-item what the text says. */
#define EACH_STEP for (int s = 1; s <= steps; s++)

static const char ARITHMETIC[] = KERNEL("`a = a * b + #.5f; b = fmin(c - b, 0.5f); c = c * 0.25f + 0.5f * b + 0.4f;`");
static void arithmetic(Item *w, int steps)
{
    EACH_STEP {
        w->a = w->a * w->b + (s + 0.5f);
        w->b = fminf(w->c - w->b, 0.5f);
        w->c = w->c * 0.25f + 0.5f * w->b + 0.4f;
    }
}

static const char MATH[] = KERNEL("`a = exp(-a * b) + 0.#f; b = log(a + c + 1); c += 0.01f * b;`");
static void math(Item *w, int steps)
{
    EACH_STEP {
        float fraction = s / powf(10, floorf(log10f(s + 0.5f)) + 1);
        w->a = expf(-w->a * w->b) + fraction;
        w->b = logf(w->a + w->c + 1);
        w->c += 0.01f * w->b;
    }
}

static const char HASH[] = KERNEL("`x = rotate(x + (y ^ #u * 0x9e3779b9u), #u % 31 + 1); y = (y & x) + (x >> 3) + #;`");
static void hash(Item *w, int steps)
{
    EACH_STEP {
        uint sum = w->x + (w->y ^ s * 0x9e3779b9u), by = s % 31 + 1;
        w->x = sum << by | sum >> (32 - by);
        w->y = (w->y & w->x) + (w->x >> 3) + s;
    }
}

static const char MEMORY[] = KERNEL("`a += in[i + # * n] * b; out[i + # * n] = a;`");
static const char LOADS[] = KERNEL("`a += in[i + # * n] * b;`");
static void loads(Item *w, int steps)
{
    EACH_STEP w->a += in[w->i + s * N] * w->b;
}

static const char GATHERS[] = KERNEL("`x += words[(x ^ #) & 0xffff];`");
static void gathers(Item *w, int steps)
{
    EACH_STEP w->x += words[(w->x ^ s) & 0xffff];
}

static const char BRANCHES[] = KERNEL("`if (x & 1 << # % 32) { y += words[i + #]; } else { y *= x; } x += y >> 1;`");
static void branches(Item *w, int steps)
{
    EACH_STEP {
        w->y = w->x & 1u << s % 32 ? w->y + words[w->i + s] : w->y * w->x;
        w->x += w->y >> 1;
    }
}

static const char LOOPS[] = KERNEL("`for (int k = 0; k < n + #; k++) a = a * b + in[k]; c += a;`");
static void loops(Item *w, int steps)
{
    EACH_STEP {
        for (int k = 0; k < N + s; k++)
            w->a = w->a * w->b + in[k];
        w->c += w->a;
    }
}

static const char BARRIERS[] = KERNEL(
    "local uint tile[64]; int l = get_local_id(0);"
    "`tile[l] = x; barrier(CLK_LOCAL_MEM_FENCE); x += tile[(l + #) % 64] * y; barrier(CLK_LOCAL_MEM_FENCE);`");
static void barriers(Item *w, int steps)
{
    uint x[GROUP], tile[GROUP];
    memcpy(x, words, sizeof x);
    EACH_STEP {
        memcpy(tile, x, sizeof x);
        for (int l = 0; l < GROUP; l++)
            x[l] += tile[(l + s) % GROUP] * words[l + 1];
    }
    w->x = x[w->i];
}

/* Every value is computed before the first barrier, and used after a later one. */
static const char LIVE_VALUES[] = KERNEL(
    "`uint v# = words[i + # * n] * y;` `barrier(CLK_GLOBAL_MEM_FENCE); x = x * 3 + v#;`");
static void live_values(Item *w, int steps)
{
    EACH_STEP w->x = w->x * 3 + words[w->i + s * N] * w->y;
}

/* Each step may leave a loop, its iteration or the kernel. */
#define EXITS(leave) "`x = x * 5 + words[k + #]; if (x % (8 * $) == #) { y += x * #; " leave " }`"
static const char BREAKS[] = KERNEL("for (int k = 0; k < n; k++) {" EXITS("break;") "}");
static const char CONTINUES[] = KERNEL("for (int k = 0; k < n; k++) {" EXITS("continue;") "}");
static const char RETURNS[] = KERNEL("int k = 0;" EXITS("out[i] = a + b + c; bits[i] = x ^ y; return;"));
static bool leaves(Item *w, int steps, int k)
{
    EACH_STEP {
        w->x = w->x * 5 + words[k + s];
        if (w->x % (8 * steps) == (uint)s) {
            w->y += w->x * s;
            return true;
        }
    }
    return false;
}
static void breaks(Item *w, int steps)
{
    for (int k = 0; k < N && !leaves(w, steps, k);)
        k++;
}
static void continues(Item *w, int steps)
{
    for (int k = 0; k < N; k++)
        leaves(w, steps, k);
}
static void returns(Item *w, int steps)
{
    leaves(w, steps, 0);
}

/* These two are the loop of an interpreter. */
static const char SWITCH[] = KERNEL(
    "for (int k = 0; k < n; k++) switch (x % $) { `case @: y += words[k + #]; x = x * # + y; break;` }");
static const char ELSE_IFS[] = KERNEL(
    "for (int k = 0; k < n; k++) { `if (x % $ < #) { y += words[k + #]; x = x * # + y; } else` {} }");
static void interpret(Item *w, int steps)
{
    for (int k = 0; k < N; k++) {
        int s = w->x % steps + 1;
        w->y += words[k + s];
        w->x = w->x * s + w->y;
    }
}

/* Each case has a variable of its own, which all other cases pass on. */
static const char REGISTERS[] = KERNEL(
    "`uint v# = x + #;` for (int k = 0; k < n; k++) switch ((x + k) % $) { `case @: v# = v# * y + k; break;` }"
    "`y = y * 3 + v#;`");
static void registers(Item *w, int steps)
{
    uint factor = w->y;
    EACH_STEP {
        uint v = w->x + s;
        for (int k = 0; k < N; k++)
            v = (w->x + k) % steps + 1 == (uint)s ? v * factor + k : v;
        w->y = w->y * 3 + v;
    }
}

static const char NESTING[] = KERNEL("`if (x % (4 * $) != #) { x += words[i + #];` `y = y * 3 + x; }`");
static void nesting(Item *w, int steps)
{
    int depth = 0;
    while (depth < steps && w->x % (4 * steps) != depth + 1u)
        w->x += words[w->i + ++depth];
    while (depth--)
        w->y = w->y * 3 + w->x;
}

static const char ARRAYS[] = KERNEL("`uint p#[4] = {x, y, #, x + y}; p#[y % 4] += x; x += p#[x % 4]; y ^= x >> 5;`");
static void arrays(Item *w, int steps)
{
    EACH_STEP {
        uint p[4] = {w->x, w->y, s, w->x + w->y};
        p[w->y % 4] += w->x;
        w->x += p[w->x % 4];
        w->y ^= w->x >> 5;
    }
}

static const char TABLES[] = "`constant uint t#[4] = {#, 3 * #, 5, 7 * #};`" KERNEL("`x = x * 3 + t#[x >> 30];`");
static void tables(Item *w, int steps)
{
    EACH_STEP w->x = w->x * 3 + (uint[]){s, 3 * s, 5, 7 * s}[w->x >> 30];
}

static const char LONG_TABLE[] = "constant uint t[] = {`7 * #,`};" KERNEL("x += t[y % $];");
static void long_table(Item *w, int steps)
{
    w->x += 7 * (w->y % steps + 1);
}

static const char STRUCT_COPY[] = "typedef struct { `uint f#;` } Record;" KERNEL(
    "Record r = ((global const Record *)words)[i]; `x = x * 3 + r.f#; r.f# = x;`"
    "((global Record *)(bits + n))[i] = r;");
static void struct_copy(Item *w, int steps)
{
    EACH_STEP w->x = w->x * 3 + words[w->i * steps + s - 1];
}

/* Each further argument is the buffer `words`. */
static const char ARGUMENTS[] = BEGIN_KERNEL("k", "`, global const uint *p#`") "`x = x * 3 + p#[i + #];`" END_KERNEL;
static void arguments(Item *w, int steps)
{
    EACH_STEP w->x = w->x * 3 + words[w->i + s];
}

static const char PRINTFS[] = KERNEL("`x = x * 3 + #; y += printf(\"step # of %d: %u %f\\n\", i, x, a);`");
static void printfs(Item *w, int steps)
{
    EACH_STEP w->x = w->x * 3 + s;
}

/* Each function calls the one before it in two places, so the call tree doubles with each step. */
#define CALL_GRAPH(attribute) \
    "uint f0(global const uint *words, uint x) { return x; }" \
    "`" attribute " uint f#(global const uint *words, uint x) {" \
    " if (x & 16) return f@(words, x * 5 + #) ^ x; return f@(words, x + words[x & 0xffff]) * 3; }`" \
    KERNEL("x = f$(words, x);")
static const char CALLS[] = CALL_GRAPH("");
static const char NOINLINE_CALLS[] = CALL_GRAPH("__attribute__((noinline))");
static uint call(int s, uint x)
{
    if (s == 0)
        return x;
    return x & 16 ? call(s - 1, x * 5 + s) ^ x : call(s - 1, x + words[x & 0xffff]) * 3;
}
static void calls(Item *w, int steps)
{
    w->x = call(steps, w->x);
}

/* Every kernel has a table of its own, and is launched. The function gets the kernel's number. */
#define FOUR(text) text text text text
static const char KERNELS[] = "`constant uint t#[256] = {" FOUR(FOUR(FOUR("#, 1, 2, 3,"))) "};"
    BEGIN_KERNEL("k#", "") "for (int k = 0; k < n; k++) x = x * 3 + words[k + #]; x += t#[y % 256];" END_KERNEL "`";
static void kernels(Item *w, int number)
{
    for (int k = 0; k < N; k++)
        w->x = w->x * 3 + words[k + number];
    w->x += w->y % 4 ? w->y % 4 : (uint)number;
}

typedef struct {
    const char *name;
    /* The smaller number of steps. It is large enough that fixed costs do not hide the growth. */
    int steps;
    const char *text;
    void (*reference)(Item *, int steps);
} Shape;

static const Shape SHAPES[] = {
    {"arithmetic", 200, ARITHMETIC, arithmetic},
    {"math", 50, MATH, math},
    {"hash", 200, HASH, hash},
    {"memory", 50, MEMORY, loads},
    {"loads", 300, LOADS, loads},
    {"gathers", 50, GATHERS, gathers},
    {"branches", 50, BRANCHES, branches},
    {"loops", 50, LOOPS, loops},
    {"barriers", 50, BARRIERS, barriers},
    {"live-values", 50, LIVE_VALUES, live_values},
    {"breaks", 30, BREAKS, breaks},
    {"continues", 30, CONTINUES, continues},
    {"returns", 30, RETURNS, returns},
    {"switch", 50, SWITCH, interpret},
    {"else-ifs", 50, ELSE_IFS, interpret},
    {"registers", 15, REGISTERS, registers},
    {"nesting", 25, NESTING, nesting},
    {"arrays", 30, ARRAYS, arrays},
    {"tables", 30, TABLES, tables},
    {"long-table", 20000, LONG_TABLE, long_table},
    {"struct-copy", 50, STRUCT_COPY, struct_copy},
    {"arguments", 12, ARGUMENTS, arguments},
    {"printfs", 25, PRINTFS, printfs},
    {"calls", 30, CALLS, calls},
    {"noinline-calls", 30, NOINLINE_CALLS, calls},
    {"kernels", 30, KERNELS, kernels},
};

static void check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s: error %d\n", call, status);
        exit(1);
    }
}

/* The compiler is no child of this process, so only elapsed time includes its work. */
static double now(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* Writes `text` up to its end or its next backquote, and returns where it has stopped. */
static const char *expand(FILE *source, const char *text, int step, int steps)
{
    for (; *text && *text != '`'; text++) {
        if (strchr("#@$", *text))
            fprintf(source, "%d", *text == '$' ? steps : step - (*text == '@'));
        else
            fputc(*text, source);
    }
    fputc('\n', source);
    return text;
}

static char *source_of(const Shape *shape, int steps)
{
    char *text;
    size_t length;
    FILE *source = open_memstream(&text, &length);
    for (const char *rest = expand(source, shape->text, 0, steps); *rest;) {
        const char *repeated = rest + 1;
        EACH_STEP rest = expand(source, repeated, s, steps);
        rest = expand(source, rest + 1, 0, steps);
    }
    fclose(source);
    return text;
}

typedef struct {
    cl_context context;
    cl_command_queue queue;
    cl_mem in, words, out, bits;
} Device;

static Device open_device(void)
{
    cl_platform_id platform;
    cl_device_id id;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL), "clGetDeviceIDs");
    Device device = {.context = clCreateContext(NULL, 1, &id, NULL, NULL, &status)};
    check(status, "clCreateContext");
    device.queue = clCreateCommandQueue(device.context, id, 0, &status);
    check(status, "clCreateCommandQueue");
    cl_mem *buffers[] = {&device.in, &device.words, &device.out, &device.bits};
    for (int k = 0; k < 4; k++) {
        void *contents = k == 1 ? (void *)words : in;
        *buffers[k] = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, sizeof in, contents, &status);
        check(status, "clCreateBuffer");
    }
    return device;
}

static void launch(const Device *device, cl_program program, const char *name)
{
    cl_int status, n = N;
    cl_uint count;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "clCreateKernel");
    check(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL), "clGetKernelInfo");
    cl_mem buffers[] = {device->in, device->words, device->out, device->bits};
    for (cl_uint k = 0; k < count; k++) {
        cl_mem *buffer = &buffers[k < 4 ? k : 1];
        status = k == 4 ? clSetKernelArg(kernel, k, sizeof n, &n) : clSetKernelArg(kernel, k, sizeof *buffer, buffer);
        check(status, "clSetKernelArg");
    }
    size_t size = GROUP;
    check(clEnqueueNDRangeKernel(device->queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL),
          "clEnqueueNDRangeKernel");
    check(clFinish(device->queue), "clFinish");
    clReleaseKernel(kernel);
}

static void check_results(const Device *device, const Shape *shape, int steps)
{
    float out[GROUP];
    uint bits[GROUP];
    check(clEnqueueReadBuffer(device->queue, device->out, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL) ||
          clEnqueueReadBuffer(device->queue, device->bits, CL_TRUE, 0, sizeof bits, bits, 0, NULL, NULL),
          "clEnqueueReadBuffer");
    for (int i = 0; i < GROUP; i++) {
        Item w = item_at(i);
        shape->reference(&w, steps);
        float sum = w.a + w.b + w.c;
        if (bits[i] != (w.x ^ w.y) || !(fabsf(out[i] - sum) <= 1e-4f * fabsf(sum))) {
            fprintf(stderr, "%s, %d steps: work-item %d gives %g and %u, not %g and %u\n",
                    shape->name, steps, i, out[i], bits[i], sum, w.x ^ w.y);
            exit(1);
        }
    }
}

/* Returns the time that it takes to build a program and to launch each of its kernels once. */
static double build_time(const Device *device, const Shape *shape, int steps)
{
    char *source = source_of(shape, steps);
    cl_int status;
    double start = now();
    cl_program program = clCreateProgramWithSource(device->context, 1, (const char **)&source, NULL, &status);
    check(status, "clCreateProgramWithSource");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");
    double time = 0;
    bool has_many = shape->text == KERNELS;
    for (int s = has_many ? 1 : steps; s <= steps; s++) {
        char name[16] = "k";
        if (has_many)
            snprintf(name, sizeof name, "k%d", s);
        launch(device, program, name);
        time += now() - start;
        check_results(device, shape, s);
        start = now();
    }
    clReleaseProgram(program);
    free(source);
    return time;
}

int main(int argc, char **argv)
{
    int rounds = argc > 3 ? atoi(argv[3]) : 3;
    /* What the kernels print is discarded. */
    FILE *report = fdopen(dup(STDOUT_FILENO), "w");
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    for (int k = 0; k < ELEMENTS; k++) {
        words[k] = mrand48();
        in[k] = 0.1 + 0.8 * drand48();
    }
    Device device = open_device();
    /* The compiler's start is no part of any shape's time. */
    build_time(&device, &SHAPES[0], 1);

    int measured = 0, too_slow = 0;
    fprintf(report, "%-15s %6s %10s %10s %7s\n", "shape", "steps", "time", "ten times", "growth");
    for (const Shape *shape = SHAPES; shape < SHAPES + sizeof SHAPES / sizeof *SHAPES; shape++) {
        if (argc > 1 && strcmp(argv[1], shape->name) != 0)
            continue;
        int steps = argc > 2 && atoi(argv[2]) > 0 ? atoi(argv[2]) : shape->steps;
        double small = INFINITY, large = INFINITY;
        for (int round = 0; round < rounds; round++) {
            small = fmin(small, build_time(&device, shape, steps));
            large = fmin(large, build_time(&device, shape, 10 * steps));
        }
        fprintf(report, "%-15s %6d %7.0f ms %7.0f ms %7.1f\n", shape->name, steps, small * 1e3, large * 1e3,
                large / small);
        fflush(report);
        measured++;
        too_slow += large > MOST_GROWTH * small;
    }
    if (measured == 0)
        fprintf(stderr, "no shape is called %s\n", argv[1]);
    if (too_slow > 0)
        fprintf(stderr, "%d of the times grew more than %d times\n", too_slow, MOST_GROWTH);
    return measured == 0 || too_slow > 0;
}

/* saxpy with its pointers in every form, for data that streams from memory and data that fits in cache. */
#include "bench.h"

typedef struct {
    void *y, *x;
    float a;
    int n;
} Operands;

typedef enum { AS_ARGUMENTS, AS_TWO_BUFFERS, IN_STRUCT, IN_MEMORY } Passing;

/* All numbers are small integers, so the results are exact however often the kernel runs. */
static void saxpy(const char *kernel, Passing passing, Sharing sharing, bool cached)
{
    int n = quick ? 1000 : cached ? 32768 : 4000037, launches = cached && !quick ? 200 : 1;
    size_t bytes = n * sizeof(float);
    float a = 2, *x = NEW(float, n), *y = NEW(float, n), *want = NEW(float, n);
    for (int i = 0; i < n; i++) {
        x[i] = random_u32() % 100;
        y[i] = random_u32() % 100;
        want[i] = launches * a * x[i] + y[i];
    }

    Operands *operands = NEW(Operands, 1);
    *operands = (Operands){.a = a, .n = n};
    cl_mem dx = shared_buffer(sharing, x, bytes, &operands->x);
    cl_mem dy = shared_buffer(sharing, y, bytes, &operands->y);
    cl_mem twin = passing == AS_TWO_BUFFERS ? input(x, bytes) : NULL;
    cl_mem table = passing == IN_MEMORY ? input(operands, sizeof *operands) : NULL;
    expect_float(dy, want, 0, 0);
    for (Range range = RANGE1(n, 256); launches > 0; launches--) {
        switch (passing) {
        case AS_ARGUMENTS: LAUNCH(kernel, range, MEM(dy), MEM(dx), F32(a), I32(n)); break;
        case AS_TWO_BUFFERS: LAUNCH(kernel, range, MEM(dy), MEM(dx), MEM(twin), F32(a), I32(n)); break;
        case IN_STRUCT: LAUNCH(kernel, range, STRUCT(operands)); break;
        case IN_MEMORY: LAUNCH(kernel, range, MEM(table)); break;
        }
    }
}

/* Each row has a case's name, its kernel, how the pointers are passed, and the kind of memory. */
#define FORMS(FORM)                                       \
    FORM(plain, "plain", AS_ARGUMENTS, SVM)               \
    FORM(struct_svm, "in_struct", IN_STRUCT, SVM)         \
    FORM(struct_usm, "in_struct", IN_STRUCT, USM)         \
    FORM(to_global, "cast", IN_STRUCT, SVM)               \
    FORM(escape, "escape", IN_STRUCT, SVM)                \
    FORM(in_memory, "in_memory", IN_MEMORY, SVM)          \
    FORM(two_buffers, "two_buffers", AS_TWO_BUFFERS, SVM) \
    FORM(called, "called", IN_STRUCT, SVM)                \
    FORM(called_private, "called_private", IN_STRUCT, SVM)

#define DESCRIBE(name, kernel, passing, sharing)                       \
    static void name(void) { saxpy(kernel, passing, sharing, false); } \
    static void name##_cached(void) { saxpy(kernel, passing, sharing, true); }
FORMS(DESCRIBE)

#define ENTRY(name, against, sharing)                                          \
    CASE(name, .file = "forms", .options = "-cl-std=CL2.0", .baseline = against, \
         .extensions = sharing == USM ? "cl_intel_unified_shared_memory" : NULL),
#define STREAMING(name, kernel, passing, sharing) ENTRY(name, "plain", sharing)
#define CACHED(name, kernel, passing, sharing) ENTRY(name##_cached, "plain_cached", sharing)

const Case cases[] = {FORMS(STREAMING) FORMS(CACHED){0}};

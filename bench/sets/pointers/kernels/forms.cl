// y = a * x + y, with the pointers arriving in each of the ways that cases.c names.

typedef struct {
    global float *y;
    global const float *x;
    float a;
    int n;
} Operands;

// SYCL passes a kernel's captures like this, and its code sees only generic pointers.
typedef struct {
    float *y;
    const float *x;
    float a;
    int n;
} Captures;

static Captures captures_of(Operands operands)
{
    return (Captures){operands.y, operands.x, operands.a, operands.n};
}

kernel void plain(global float *y, global const float *x, float a, int n)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i] + y[i];
}

kernel void in_struct(Operands o)
{
    int i = get_global_id(0);
    if (i < o.n)
        o.y[i] = o.a * o.x[i] + o.y[i];
}

kernel void cast(Operands operands)
{
    Captures c = captures_of(operands);
    int i = get_global_id(0);
    if (i < c.n)
        *to_global(c.y + i) = c.a * c.x[i] + c.y[i];
}

// The address of a private array escapes, by a store that the cases never reach.
kernel void escape(Operands operands)
{
    Captures c = captures_of(operands);
    int i = get_global_id(0);
    float own[4];
    if (i < c.n)
        to_global(c.y)[i] = c.a * c.x[i] + c.y[i];
    if (c.a < 0)
        *(global uintptr_t *)(operands.y + c.n) = (uintptr_t)own;
}

kernel void in_memory(global const Operands *o)
{
    int i = get_global_id(0);
    if (i < o->n)
        o->y[i] = o->a * o->x[i] + o->y[i];
}

// Odd and even work-items read from different buffers, which hold the same numbers.
kernel void two_buffers(global float *y, global const float *x, global const float *twin, float a, int n)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] = a * (i & 1 ? x : twin)[i] + y[i];
}

__attribute__((noinline)) void update(float *y, const float *x, float a, int i)
{
    y[i] = a * x[i] + y[i];
}

kernel void called(Operands o)
{
    int i = get_global_id(0);
    if (i < o.n)
        update(o.y, o.x, o.a, i);
}

__attribute__((noinline)) void update_own(private float *own, float a)
{
    own[1] = a * own[0] + own[1];
}

kernel void called_private(Operands o)
{
    int i = get_global_id(0);
    if (i < o.n) {
        float own[2] = {o.x[i], o.y[i]};
        update_own(own, o.a);
        o.y[i] = own[1];
    }
}

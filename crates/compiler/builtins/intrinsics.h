// The operations that the vectoriser provides to the built-in library.
//
// The library is scalar code for one work-item, which is inlined and vectorised with the kernel.
// Besides these functions it may use atomic instructions and the LLVM intrinsics that
// `import/intrinsics.rs` lists. Overloads are told apart by their types, so any may be added.
#pragma once

#define SG_PURE __attribute__((overloadable, const, nothrow))
#define SG_CONVERGENT __attribute__((overloadable, convergent, nothrow))

// `what` and `dim` must be constants, and `dim` below 3.
enum {
    SG_GLOBAL_ID,
    SG_LOCAL_ID,
    SG_GROUP_ID,
    SG_GLOBAL_SIZE,
    SG_LOCAL_SIZE,
    SG_ENQUEUED_LOCAL_SIZE,
    SG_GROUP_COUNT,
    SG_GLOBAL_OFFSET,
    // These ignore `dim`.
    SG_WORK_DIM,
    SG_LOCAL_LINEAR_ID,
    SG_SUB_GROUP_ID,
    SG_LANE,
    SG_LANES, // the sub-group size; a constant before optimisation
};
size_t SG_PURE __sg_id(uint what, uint dim);

// Returns when all work-items of the group have called it.
void SG_CONVERGENT __sg_barrier(void);
// Orders memory accesses among the lanes of a sub-group.
void SG_CONVERGENT __sg_lane_barrier(void);

// Constants before optimisation. They describe the host.
bool SG_PURE __sg_has_fma(void);

// Exchanges between lanes. Declare them for each type T that is needed: any scalar but bool.
//
//   T __sg_shuffle(T x, uint lane)   x of lane `lane % lanes`
//   T __sg_first(T x)                x of the first active lane; free if x is known to be uniform
//   T __sg_reduce(uint op, T x)      `op` over the active lanes
//   T __sg_scan(uint op, T x)        `op` over the active lanes up to and including this one
enum { SG_ADD, SG_MUL, SG_AND, SG_OR, SG_XOR, SG_SMIN, SG_SMAX, SG_UMIN, SG_UMAX, SG_FMIN, SG_FMAX };
// Bit `l` is set if lane `l` is active and passes true.
uint SG_CONVERGENT __sg_ballot(bool x);

// Casts among pointers, integers and opaque types (images, samplers, events, pipes, queues).
// Declare `To SG_PURE __sg_cast_NAME(From x)` for each pair that is needed. An image or a pipe is
// a pointer to the start of its surface, and a sampler is its CLK_* bits.

// A field of the ImageLayout of the surface that `image` points to. `field` must be a constant.
// The format is a constant before optimisation when the kernel is specialised on it.
enum {
    SG_IMAGE_WIDTH,
    SG_IMAGE_HEIGHT,
    SG_IMAGE_DEPTH,
    SG_IMAGE_ARRAY_SIZE,
    SG_IMAGE_ROW_PITCH,
    SG_IMAGE_SLICE_PITCH,
    SG_IMAGE_CHANNEL_ORDER,
    SG_IMAGE_CHANNEL_TYPE,
};
uint SG_PURE __sg_image_field(const global void *image, uint field);

// The start of surface `index`, which must be a constant.
global void *SG_PURE __sg_surface(uint index);

// Calls the driver, once for each active lane.
ulong __attribute__((overloadable, nothrow))
__sg_host_call(uint service, ulong a, ulong b, ulong c, ulong d, ulong e, ulong f);

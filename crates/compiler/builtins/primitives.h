// Declares the primitives, which are the operations that the back end provides to the library.
// `Primitive`, in src/builtin/primitive.rs, lists them for the compiler.
//
// The library is scalar code for one work-item, which is inlined and vectorised with the kernel.
// Besides the primitives, it may use atomic instructions and the LLVM intrinsics that
// src/backend/import/intrinsics.rs lists. The back end reads the types from each call, so a file
// may declare further overloads of a primitive.
#pragma once

// The build script writes the SG_* constants from the enums in src/builtin/operand.rs.
#include "rust_constants.h"

#define SG_PURE __attribute__((overloadable, const, nothrow))
#define SG_CONVERGENT __attribute__((overloadable, convergent, nothrow))

// Answers an `IdQuery`, such as SG_GLOBAL_ID. Both arguments must be constants, and `dim` must be
// less than 3.
size_t SG_PURE __sg_id(uint query, uint dim);

// Returns when all work-items of the work-group have called it.
void SG_CONVERGENT __sg_barrier(void);
// Orders memory accesses among the lanes of a sub-group.
void SG_CONVERGENT __sg_lane_barrier(void);

// Gives up the launch, for all work-items.
void SG_CONVERGENT __sg_stop(void);

// Tells whether the host has fused multiply-add. The answer is a constant when a kernel is
// optimised.
bool SG_PURE __sg_has_fma(void);

// These move values between lanes. Declare them for each type T that is needed, which may be any
// scalar but bool. `op` is a constant `LaneOperation`, such as SG_ADD.
//
//   T __sg_shuffle(T x, uint lane)   returns the x of lane `lane % lanes`
//   T __sg_first(T x)                returns the x of the first active lane; free if x is uniform
//   T __sg_reduce(uint op, T x)      combines the active lanes
//   T __sg_scan(uint op, T x)        combines the active lanes up to and including this one

// Returns a mask in which bit `l` is set if lane `l` is active and passes true.
uint SG_CONVERGENT __sg_ballot(bool x);

// Casts convert among pointers, integers and opaque types (images, samplers, events, pipes and
// queues). Declare `To SG_PURE __sg_cast_NAME(From x)` for each pair that is needed. An image or a
// pipe is a pointer to the start of its surface, and a sampler is its CLK_* bits.

// Returns `p` if it points into the `AddressSpace` `space`, a constant, and otherwise a null pointer.
void *SG_PURE __sg_to_space(void *p, uint space);

// Reads an `ImageField`, such as SG_IMAGE_WIDTH, which must be a constant. If the variant fixes the
// image's format, the channel order and type are constants when the kernel is optimised.
uint SG_PURE __sg_image_field(const global void *image, uint field);

// Returns the start of the surface `index`, which must be a constant.
global void *SG_PURE __sg_surface(uint index);

// Calls the driver, once for each active lane.
ulong __attribute__((overloadable, nothrow))
__sg_host_call(uint service, ulong a, ulong b, ulong c, ulong d, ulong e, ulong f);

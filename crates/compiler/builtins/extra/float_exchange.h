// Declares `atom_xchg` for `float`, as `atomic_xchg` is.

float __attribute__((__overloadable__)) atom_xchg(volatile __global float *, float);
float __attribute__((__overloadable__)) atom_xchg(volatile __local float *, float);

/* The host's services that only the harness uses. bench.h has those that cases use. */
#ifndef HOST_H
#define HOST_H

#include "bench.h"

/* Returns the time of CLOCK_MONOTONIC, in seconds. */
double now(void);

/* Reads kernels/<name>.cl from beside the executable. */
char *kernel_source(const char *name);

/* Frees all that host_alloc() returned, and restarts the random sequence. */
void host_reset(void);

#endif

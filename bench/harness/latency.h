/* The cases that measure latencies rather than kernels. */
#ifndef LATENCY_H
#define LATENCY_H

#include "bench.h"

/* The constant that the build cases compile into their kernels, so that no cache has them. */
extern uint64_t nonce;

/* The value of now() when this process was started. */
extern double started_at;

/* In these cases `describe` does the whole measurement. The last entry's name is NULL. */
extern const Case latency_cases[];

#endif

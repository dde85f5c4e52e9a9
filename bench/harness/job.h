/* The steps that the harness takes with a job, once a case has described it. */
#ifndef JOB_H
#define JOB_H

#include "bench.h"

/* Builds the program and creates the kernels that the job launches. `options` may be NULL. */
void job_build(const char *source, const char *options);
cl_kernel job_kernel(const char *name);

/* Gives every output its initial contents. */
void job_reset(void);

/* Makes all the launches, waits for them, and returns how many seconds that took. */
double job_run(void);

/* Fails the case unless every output holds what the case expects. */
void job_verify(void);

void job_release(void);

#endif

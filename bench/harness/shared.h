/* The SVM and USM allocations of the running case. */
#ifndef SHARED_H
#define SHARED_H

#include "bench.h"

void *shared_alloc(Sharing sharing, size_t bytes);
/* Tells the driver that `kernel` may reach every allocation through a stored pointer. */
void shared_declare(cl_kernel kernel);
void shared_release(void);

#endif

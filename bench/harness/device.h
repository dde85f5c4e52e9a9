/* The device under test: the first device of the first platform. */
#ifndef DEVICE_H
#define DEVICE_H

#include "bench.h"

extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;

/* The value of now() when the device answered its first query. */
extern double device_queried_at;

/* Each of these does nothing if it has been called before. */
void find_device(void);
void open_context(void);

/* Returns the name of a feature that the case needs and the device lacks, or NULL. */
const char *missing_feature(const Case *c);

#endif

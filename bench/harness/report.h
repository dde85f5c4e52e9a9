/* The result line that each case prints. */
#ifndef REPORT_H
#define REPORT_H

#include "bench.h"

/* These set the case and the device that later result lines name. */
void report_case(const char *name);
void report_device(const char *name, const char *driver_version);

/* Each of these prints the current case's result line. fail() also ends the process. */
void pass(double seconds, const char *detail_format, ...) __attribute__((format(printf, 2, 3)));
void skip(const char *missing);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails the case if an OpenCL call returned an error. */
void check_cl(cl_int error, const char *what);
#define CL(call) check_cl(call, #call)

#endif

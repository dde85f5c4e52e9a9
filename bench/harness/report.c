/* Prints the result of each case as a line of JSON. */
#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *current_case = "";
static char device_label[1024];

void report_case(const char *name) { current_case = name; }

void report_device(const char *name, const char *driver_version)
{
    snprintf(device_label, sizeof device_label, "%s, driver %s", name, driver_version);
}

static void print_field(const char *key, const char *text)
{
    printf(",\"%s\":\"", key);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            printf("\\u%04x", *c);
        else
            putchar(*c);
    }
    putchar('"');
}

static void begin_result(const char *status)
{
    printf("{\"case\":\"%s\",\"status\":\"%s\"", current_case, status);
}

static void end_result(void)
{
    print_field("device", device_label);
    puts("}");
    fflush(stdout);
}

void pass(double seconds, const char *detail_format, ...)
{
    begin_result("ok");
    printf(",\"seconds\":%.6g,\"detail\":{", seconds);
    va_list args;
    va_start(args, detail_format);
    vprintf(detail_format, args);
    va_end(args);
    putchar('}');
    end_result();
}

void fail(const char *format, ...)
{
    char reason[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    begin_result("failed");
    print_field("reason", reason);
    end_result();
    _exit(1); /* The driver may be in no state to shut down. */
}

void skip(const char *missing)
{
    char reason[256];
    snprintf(reason, sizeof reason, "needs %s", missing);
    begin_result("skipped");
    print_field("reason", reason);
    end_result();
}

void check_cl(cl_int error, const char *what)
{
    if (error != CL_SUCCESS)
        fail("%.*s: error %d", (int)strcspn(what, "("), what, error);
}

/* Finds the device under test, and opens its context and queue. */
#include "device.h"

#include "host.h"
#include "report.h"

#include <string.h>

cl_device_id device;
cl_context context;
cl_command_queue queue;
double device_queried_at;

void find_device(void)
{
    if (device)
        return;
    cl_platform_id platform;
    char name[500], version[500];
    CL(clGetPlatformIDs(1, &platform, NULL));
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CL(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    device_queried_at = now();
    CL(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version, version, NULL));
    report_device(name, version);
}

void open_context(void)
{
    if (context)
        return;
    cl_int error;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check_cl(error, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &error);
    check_cl(error, "clCreateCommandQueue");
}

static bool has_word(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *p = list; (p = strstr(p, word)); p++)
        if ((p == list || p[-1] == ' ') && (p[length] == ' ' || p[length] == '\0'))
            return true;
    return false;
}

const char *missing_feature(const Case *c)
{
    cl_bool images;
    CL(clGetDeviceInfo(device, CL_DEVICE_IMAGE_SUPPORT, sizeof images, &images, NULL));
    if (c->images && !images)
        return "image support";
    if (!c->extensions)
        return NULL;

    size_t size;
    CL(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size));
    char *offered = NEW(char, size + 1);
    CL(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, offered, NULL));
    char *needed = strcpy(NEW(char, strlen(c->extensions) + 1), c->extensions), *rest;
    for (char *word = strtok_r(needed, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (!has_word(offered, word))
            return word;
    return NULL;
}

/* Preloaded, it crashes where the driver would compile a kernel whose name holds "poison". */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *status) {
    if (memmem(texts[0], lengths[0], "poison", strlen("poison"))) {
        if (!strcmp(getenv("FAULT"), "crash")) raise(SIGSEGV);
        if (!strcmp(getenv("FAULT"), "exit")) exit(1);
        pause();
    }
    __typeof__(&clCreateProgramWithSource) real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), __func__);
    return real(context, count, texts, lengths, status);
}

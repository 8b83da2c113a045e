// What each kernel's arguments were set to, which OpenCL cannot be asked.
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

typedef struct {
    Object kernel;
    uint32_t index;
    Argument argument;
} Slot;

// Never held across a call to the driver, whose threads take it when a buffer goes.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *buffers, *slots;

static int by_address(const void *left, const void *right) { return (left > right) - (left < right); }

static int by_place(const void *left, const void *right) {
    const Slot *a = left, *b = right;
    return a->kernel != b->kernel ? by_address(a->kernel, b->kernel) : (a->index > b->index) - (a->index < b->index);
}

static void forget_buffer(Object buffer, void *unused) {
    (void)unused;
    pthread_mutex_lock(&lock);
    tdelete(buffer, &buffers, by_address);
    pthread_mutex_unlock(&lock);
}

void remember_buffer(Object buffer) {
    typedef int Watch(Object, void (*)(Object, void *), void *);
    if (!buffer || DRIVER(buffer, Watch, SetMemObjectDestructorCallback)(buffer, forget_buffer, NULL)) return;
    pthread_mutex_lock(&lock);
    tsearch(buffer, &buffers, by_address);
    pthread_mutex_unlock(&lock);
}

void remember_argument(Object kernel, uint32_t index, size_t bytes, const void *value) {
    Slot *fresh = malloc(sizeof *fresh);
    if (!fresh) return;
    *fresh = (Slot){kernel, index, {UNKNOWN, 0, NULL}};
    pthread_mutex_lock(&lock);
    Slot **found = tsearch(fresh, &slots, by_place);
    if (found) {
        Argument *argument = &(*found)->argument;
        free(argument->value);
        *argument = (Argument){bytes ? LOCAL : UNKNOWN, bytes, value ? malloc(bytes) : NULL};
        if (value) argument->kind = argument->value ? VALUE : UNKNOWN;
        if (argument->value) memcpy(argument->value, value, bytes);
    }
    if (!found || *found != fresh) free(fresh);
    pthread_mutex_unlock(&lock);
}

Argument argument_of(Object kernel, uint32_t index) {
    Slot wanted = {kernel, index, {UNKNOWN, 0, NULL}};
    pthread_mutex_lock(&lock);
    Slot **found = tfind(&wanted, &slots, by_place);
    Argument argument = found ? (*found)->argument : wanted.argument;
    if (argument.kind == VALUE && argument.bytes == sizeof(Object) && tfind(*(Object *)argument.value, &buffers, by_address)) argument.kind = BUFFER;
    pthread_mutex_unlock(&lock);
    return argument;
}

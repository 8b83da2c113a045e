// The calls that are watched. Each is offered twice: by name, for LD_PRELOAD, and to a loader that takes layers. Some
// loaders take none, and some applications look their functions up by themselves. A call that comes by name goes
// straight to the driver, so none is seen twice.
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

#define EXPORT __attribute__((visibility("default")))
#define LIST(...) __VA_ARGS__

// What lies below the layer.
static const Entry *below;
// While one is open, waiting for a queue might never end.
static atomic_int open_user_events;

// Defines `cl##name` and `layer_##name`. The block that follows gets `next`, and then the call's own parameters.
#define HOOK(Result, name, parameters, arguments, if_null)                                              \
    typedef Result name##Call(Object object, LIST parameters);                                          \
    static Result on_##name(name##Call *next, Object object, LIST parameters);                          \
    static Result layer_##name(Object object, LIST parameters) {                                        \
        return object ? on_##name((name##Call *)below[name], object, LIST arguments) : (if_null);       \
    }                                                                                                   \
    EXPORT Result cl##name(Object object, LIST parameters) {                                            \
        return object ? on_##name(DRIVER(object, name##Call, name), object, LIST arguments) : (if_null); \
    }                                                                                                   \
    static Result on_##name(name##Call *next, Object object, LIST parameters)

static Object refuse(int *error, int code) {
    if (error) *error = code;
    return NULL;
}

static Object remembered(Object buffer) {
    remember_buffer(buffer);
    return buffer;
}

HOOK(Object, CreateBuffer, (uint64_t flags, size_t bytes, void *host, int *error), (flags, bytes, host, error), refuse(error, INVALID_CONTEXT)) {
    return remembered(next(object, flags, bytes, host, error));
}

HOOK(Object, CreateBufferWithProperties, (const void *list, uint64_t flags, size_t bytes, void *host, int *error), (list, flags, bytes, host, error),
     refuse(error, INVALID_CONTEXT)) {
    return remembered(next(object, list, flags, bytes, host, error));
}

HOOK(Object, CreateSubBuffer, (uint64_t flags, uint32_t type, const void *region, int *error), (flags, type, region, error), refuse(error, INVALID_MEM)) {
    return remembered(next(object, flags, type, region, error));
}

HOOK(int, BuildProgram, (uint32_t count, const Object *devices, const char *options, Entry notify, void *data), (count, devices, options, notify, data), INVALID_PROGRAM) {
    // Once the application has released it, Intel's driver no longer gives its source, though its kernels live.
    if (getenv("KTUNE_CAPTURE")) DRIVER(object, Act, RetainProgram)(object);
    remember_argument(object, OPTIONS, options ? strlen(options) + 1 : 0, options);
    return next(object, count, devices, options, notify, data);
}

HOOK(int, SetKernelArg, (uint32_t index, size_t bytes, const void *value), (index, bytes, value), INVALID_KERNEL) {
    int status = next(object, index, bytes, value);
    if (status == 0) remember_argument(object, index, bytes, value);
    return status;
}

HOOK(int, SetKernelArgSVMPointer, (uint32_t index, const void *pointer), (index, pointer), INVALID_KERNEL) {
    remember_argument(object, index, 0, NULL);
    return next(object, index, pointer);
}

HOOK(Object, CreateUserEvent, (int *error), (error), refuse(error, INVALID_CONTEXT)) {
    Object event = next(object, error);
    open_user_events += event != NULL;
    return event;
}

HOOK(int, SetUserEventStatus, (int state), (state), INVALID_EVENT) {
    int status = next(object, state);
    open_user_events -= status == 0;
    return status;
}

HOOK(int, EnqueueNDRangeKernel,
     (Object kernel, uint32_t axes, const size_t *offset, const size_t *global, const size_t *local, uint32_t wait_count, const Object *waits, Object *event),
     (kernel, axes, offset, global, local, wait_count, waits, event), INVALID_QUEUE) {
    bool is_valid = kernel && global && axes >= 1 && axes <= 3 && (waits || !wait_count);
    if (!is_valid || open_user_events > 0 || !getenv("KTUNE_CAPTURE")) return next(object, kernel, axes, offset, global, local, wait_count, waits, event);
    return observe(&(Launch){object, kernel, axes, offset, global, local, wait_count, waits, event}, next);
}

EXPORT int clGetLayerInfo(uint32_t name, size_t room, void *value, size_t *bytes) {
    const uint32_t version = 100;
    if (name != LAYER_API_VERSION || (value && room < sizeof version)) return INVALID_VALUE;
    if (value) memcpy(value, &version, sizeof version);
    if (bytes) *bytes = sizeof version;
    return 0;
}

EXPORT int clInitLayer(uint32_t count, const Entry *target, uint32_t *own_count, const Entry **own) {
    // An application may hold two loaders, and the hooks have room for one.
    Entry *table = below ? NULL : calloc(count, sizeof *table);
    if (!table) return INVALID_VALUE;
    memcpy(table, target, count * sizeof *table);
    below = target;
#define INSTALL(name) \
    if (name < count) table[name] = (Entry)layer_##name;
    INSTALL(CreateBuffer)
    INSTALL(CreateBufferWithProperties)
    INSTALL(CreateSubBuffer)
    INSTALL(BuildProgram)
    INSTALL(SetKernelArg)
    INSTALL(SetKernelArgSVMPointer)
    INSTALL(CreateUserEvent)
    INSTALL(SetUserEventStatus)
    INSTALL(EnqueueNDRangeKernel)
    *own_count = count, *own = table;
    return 0;
}

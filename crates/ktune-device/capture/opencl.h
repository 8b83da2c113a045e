// The little of OpenCL that capturing needs. Calls go through the dispatch table that starts every driver's objects,
// so the library links to no loader, and works with whichever one the application brings.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void (*Entry)(void);
typedef struct {
    const Entry *table;
} *Object;

// Places in the table, which the ICD extension fixes.
enum {
    GetPlatformInfo = 1,
    GetDeviceInfo = 3,
    GetCommandQueueInfo = 12,
    CreateBuffer = 14,
    GetMemObjectInfo = 20,
    RetainProgram = 28,
    BuildProgram = 30,
    GetProgramInfo = 32,
    SetKernelArg = 38,
    GetKernelInfo = 39,
    WaitForEvents = 41,
    GetEventInfo = 42,
    ReleaseEvent = 44,
    Flush = 46,
    Finish = 47,
    EnqueueReadBuffer = 48,
    EnqueueNDRangeKernel = 59,
    CreateSubBuffer = 82,
    SetMemObjectDestructorCallback = 83,
    CreateUserEvent = 84,
    SetUserEventStatus = 85,
    SetKernelArgSVMPointer = 134,
    CreateBufferWithProperties = 146,
};

enum {
    PLATFORM_NAME = 0x0902,
    DEVICE_NAME = 0x102B,
    DEVICE_PLATFORM = 0x1031,
    QUEUE_DEVICE = 0x1091,
    MEM_SIZE = 0x1102,
    MEM_PARENT = 0x1107,
    MEM_OFFSET = 0x1108,
    PROGRAM_SOURCE = 0x1164,
    KERNEL_FUNCTION_NAME = 0x1190,
    KERNEL_NUM_ARGS = 0x1191,
    KERNEL_PROGRAM = 0x1194,
    EVENT_STATUS = 0x11D3,
    LAYER_API_VERSION = 0x4240,
};

enum { INVALID_VALUE = -30, INVALID_CONTEXT = -34, INVALID_QUEUE = -36, INVALID_MEM = -38, INVALID_PROGRAM = -44, INVALID_KERNEL = -48, INVALID_EVENT = -58 };

typedef int GetInfo(Object, uint32_t, size_t, void *, size_t *);
typedef int Act(Object);
typedef int Enqueue(Object, Object, uint32_t, const size_t *, const size_t *, const size_t *, uint32_t, const Object *, Object *);

#define DRIVER(object, type, name) ((type *)(object)->table[name])

typedef struct {
    enum { UNKNOWN, VALUE, LOCAL, BUFFER } kind;
    size_t bytes;
    // A copy, unless it is local.
    void *value;
} Argument;

typedef struct {
    Object queue, kernel;
    uint32_t axes;
    const size_t *offset, *global, *local;
    uint32_t wait_count;
    const Object *waits;
    Object *event;
} Launch;

// A program's build options are kept as its argument of this index, since PoCL gives them back rewritten.
#define OPTIONS UINT32_MAX

// arguments.c
void remember_buffer(Object buffer);
// With no bytes, the argument is one that cannot be saved.
void remember_argument(Object kernel, uint32_t index, size_t bytes, const void *value);
Argument argument_of(Object kernel, uint32_t index);

// launches.c
int observe(const Launch *launch, Enqueue *enqueue);

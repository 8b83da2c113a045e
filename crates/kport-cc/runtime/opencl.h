// The part of OpenCL that the runtime uses. The library is loaded at run time, so a build needs neither it nor its
// headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kport::cl {

using Platform = struct PlatformHandle *;
using Device = struct DeviceHandle *;
using Context = struct ContextHandle *;
using Queue = struct QueueHandle *;
using Buffer = struct BufferHandle *;
using Program = struct ProgramHandle *;
using Kernel = struct KernelHandle *;
using Event = struct EventHandle *;

enum Status { complete = 0, allocation_failure = -4, out_of_resources = -5, out_of_host_memory = -6, invalid_group_size = -54, invalid_item_size = -55 };

enum Query : unsigned {
    platform_name = 0x902, buffer_region = 0x1220,
    device_type = 0x1000, compute_units = 0x1002, max_item_sizes = 0x1005, max_group_size = 0x1004, clock_frequency = 0x100c,
    address_bits = 0x100d, max_allocation = 0x1010, global_cache_size = 0x101e, global_memory_size = 0x101f, constant_memory_size = 0x1020,
    local_memory_size = 0x1023, error_correction = 0x1024, device_name = 0x102b, device_vendor = 0x102c,
    timer_resolution = 0x1025, little_endian = 0x1026, available = 0x1027, compiler_available = 0x1028, device_version = 0x102f,
    extensions = 0x1030, double_config = 0x1032, driver_version = 0x102d, host_unified_memory = 0x1035, svm_capabilities = 0x1053, device_uuid = 0x106a, pci_bus = 0x410f,
    binary_sizes = 0x1165, binaries = 0x1166, build_log = 0x1183, kernel_program = 0x1194, kernel_group_size = 0x11b0, kernel_local_size = 0x11b2,
    kernel_private_size = 0x11b4, kernel_svm_pointers = 0x11b6,
    event_status = 0x11d3, time_queued = 0x1280, time_started = 0x1282, time_ended = 0x1283,
};

enum Flag : uint64_t {
    cpu = 2, gpu = 4, all_devices = 0xffffffff,
    read_write = 1, use_host_pointer = 8, allocate_host_pointer = 16, fine_grain_buffer = 1 << 10,
    svm_coarse = 1, svm_fine = 2, svm_system = 4,
    map_both_ways = 3, profiling = 2,
};

#define KPORT_WAITS unsigned, const Event *, Event *
#define KPORT_ANSWER size_t, void *, size_t *
#define KPORT_RECT const size_t *, const size_t *, const size_t *, size_t, size_t, size_t, size_t
#define KPORT_OPENCL(X)                                                                                       \
    X(GetPlatformIDs, int, unsigned, Platform *, unsigned *)                                                  \
    X(GetPlatformInfo, int, Platform, unsigned, KPORT_ANSWER)                                                 \
    X(GetDeviceIDs, int, Platform, uint64_t, unsigned, Device *, unsigned *)                                  \
    X(GetDeviceInfo, int, Device, unsigned, KPORT_ANSWER)                                                     \
    X(CreateContext, Context, const intptr_t *, unsigned, const Device *, void *, void *, int *)              \
    X(CreateCommandQueue, Queue, Context, Device, uint64_t, int *)                                            \
    X(Flush, int, Queue)                                                                                      \
    X(Finish, int, Queue)                                                                                     \
    X(CreateSubBuffer, Buffer, Buffer, uint64_t, unsigned, const void *, int *)                               \
    X(CreateBuffer, Buffer, Context, uint64_t, size_t, void *, int *)                                         \
    X(ReleaseMemObject, int, Buffer)                                                                          \
    X(EnqueueMapBuffer, void *, Queue, Buffer, unsigned, uint64_t, size_t, size_t, KPORT_WAITS, int *)        \
    X(EnqueueUnmapMemObject, int, Queue, Buffer, void *, KPORT_WAITS)                                         \
    X(EnqueueReadBuffer, int, Queue, Buffer, unsigned, size_t, size_t, void *, KPORT_WAITS)                   \
    X(EnqueueWriteBuffer, int, Queue, Buffer, unsigned, size_t, size_t, const void *, KPORT_WAITS)            \
    X(EnqueueCopyBuffer, int, Queue, Buffer, Buffer, size_t, size_t, size_t, KPORT_WAITS)                     \
    X(EnqueueReadBufferRect, int, Queue, Buffer, unsigned, KPORT_RECT, void *, KPORT_WAITS)                   \
    X(EnqueueWriteBufferRect, int, Queue, Buffer, unsigned, KPORT_RECT, const void *, KPORT_WAITS)            \
    X(EnqueueCopyBufferRect, int, Queue, Buffer, Buffer, KPORT_RECT, KPORT_WAITS)                             \
    X(EnqueueFillBuffer, int, Queue, Buffer, const void *, size_t, size_t, size_t, KPORT_WAITS)               \
    X(SVMAlloc, void *, Context, uint64_t, size_t, unsigned)                                                  \
    X(SVMFree, void, Context, void *)                                                                         \
    X(EnqueueSVMMap, int, Queue, unsigned, uint64_t, void *, size_t, KPORT_WAITS)                             \
    X(EnqueueSVMUnmap, int, Queue, void *, KPORT_WAITS)                                                       \
    X(CreateProgramWithSource, Program, Context, unsigned, const char **, const size_t *, int *)              \
    X(CreateProgramWithBinary, Program, Context, unsigned, const Device *, const size_t *, const char **, int *, int *) \
    X(BuildProgram, int, Program, unsigned, const Device *, const char *, void *, void *)                     \
    X(GetProgramInfo, int, Program, unsigned, KPORT_ANSWER)                                                   \
    X(GetProgramBuildInfo, int, Program, Device, unsigned, KPORT_ANSWER)                                      \
    X(ReleaseProgram, int, Program)                                                                           \
    X(CreateKernel, Kernel, Program, const char *, int *)                                                     \
    X(ReleaseKernel, int, Kernel)                                                                             \
    X(GetKernelInfo, int, Kernel, unsigned, KPORT_ANSWER)                                                     \
    X(GetKernelWorkGroupInfo, int, Kernel, Device, unsigned, KPORT_ANSWER)                                    \
    X(SetKernelArg, int, Kernel, unsigned, size_t, const void *)                                              \
    X(SetKernelArgSVMPointer, int, Kernel, unsigned, const void *)                                            \
    X(SetKernelExecInfo, int, Kernel, unsigned, size_t, const void *)                                         \
    X(EnqueueNDRangeKernel, int, Queue, Kernel, unsigned, const size_t *, const size_t *, const size_t *, KPORT_WAITS) \
    X(EnqueueMarkerWithWaitList, int, Queue, KPORT_WAITS)                                                     \
    X(EnqueueBarrierWithWaitList, int, Queue, KPORT_WAITS)                                                    \
    X(CreateUserEvent, Event, Context, int *)                                                                 \
    X(SetUserEventStatus, int, Event, int)                                                                    \
    X(WaitForEvents, int, unsigned, const Event *)                                                            \
    X(GetEventInfo, int, Event, unsigned, KPORT_ANSWER)                                                       \
    X(GetEventProfilingInfo, int, Event, unsigned, KPORT_ANSWER)                                              \
    X(ReleaseEvent, int, Event)

#define KPORT_DECLARE(name, Result, ...) inline Result (*name)(__VA_ARGS__);
KPORT_OPENCL(KPORT_DECLARE)
#undef KPORT_DECLARE

}

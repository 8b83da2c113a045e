// NVML's device queries, answered by the runtime. What it cannot know, such as power, is "not supported".
#ifndef __nvml_nvml_h__
#define __nvml_nvml_h__

#include <stdio.h>
#include <string.h>

#include "cuda_runtime_api.h"

#define NVML_DEVICE_NAME_BUFFER_SIZE 64
#define NVML_DEVICE_NAME_V2_BUFFER_SIZE 96
#define NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE 32
#define NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE 80

typedef enum nvmlReturn_enum {
    NVML_SUCCESS,
    NVML_ERROR_UNINITIALIZED,
    NVML_ERROR_INVALID_ARGUMENT,
    NVML_ERROR_NOT_SUPPORTED,
    NVML_ERROR_NO_PERMISSION,
    NVML_ERROR_NOT_FOUND = 6,
    NVML_ERROR_INSUFFICIENT_SIZE,
    NVML_ERROR_DRIVER_NOT_LOADED = 9,
    NVML_ERROR_UNKNOWN = 999
} nvmlReturn_t;
typedef enum { NVML_CLOCK_GRAPHICS, NVML_CLOCK_SM, NVML_CLOCK_MEM, NVML_CLOCK_VIDEO } nvmlClockType_t;
typedef enum { NVML_TEMPERATURE_GPU } nvmlTemperatureSensors_t;
// A device's number in the runtime, plus one.
typedef struct nvmlDevice_st *nvmlDevice_t;
typedef struct {
    unsigned long long total, free, used;
} nvmlMemory_t;
typedef struct {
    unsigned gpu, memory;
} nvmlUtilization_t;
typedef struct {
    char busIdLegacy[16];
    unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
    char busId[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
} nvmlPciInfo_t;

#define __KPORT_NVML static inline nvmlReturn_t
#define __KPORT_PROPERTIES(device)                                                                           \
    struct cudaDeviceProp properties;                                                                        \
    if (cudaGetDeviceProperties(&properties, (int)(size_t)(device)-1)) return NVML_ERROR_INVALID_ARGUMENT

static inline const char *nvmlErrorString(nvmlReturn_t result) {
    switch (result) {
    case NVML_SUCCESS:
        return "Success";
    case NVML_ERROR_INVALID_ARGUMENT:
        return "Invalid Argument";
    case NVML_ERROR_NOT_SUPPORTED:
        return "Not Supported";
    case NVML_ERROR_NOT_FOUND:
        return "Not Found";
    case NVML_ERROR_INSUFFICIENT_SIZE:
        return "Insufficient Size";
    case NVML_ERROR_DRIVER_NOT_LOADED:
        return "Driver Not Loaded";
    default:
        return "Unknown Error";
    }
}
__KPORT_NVML nvmlDeviceGetCount(unsigned *count) {
    return cudaGetDeviceCount((int *)count) ? NVML_ERROR_DRIVER_NOT_LOADED : NVML_SUCCESS;
}
__KPORT_NVML nvmlInit(void) {
    unsigned count;
    return nvmlDeviceGetCount(&count);
}
__KPORT_NVML nvmlShutdown(void) { return NVML_SUCCESS; }
__KPORT_NVML nvmlSystemGetCudaDriverVersion(int *version) {
    return cudaDriverGetVersion(version) ? NVML_ERROR_INVALID_ARGUMENT : NVML_SUCCESS;
}
__KPORT_NVML nvmlSystemGetDriverVersion(char *version, unsigned length) {
    return snprintf(version, length, "kport") < (int)length ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}
__KPORT_NVML nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *device) {
    unsigned count = 0;
    if (nvmlDeviceGetCount(&count) || index >= count) return NVML_ERROR_INVALID_ARGUMENT;
    *device = (nvmlDevice_t)((size_t)index + 1);
    return NVML_SUCCESS;
}
__KPORT_NVML nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index) {
    *index = (unsigned)(size_t)device - 1;
    return NVML_SUCCESS;
}
__KPORT_NVML nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length) {
    __KPORT_PROPERTIES(device);
    return snprintf(name, length, "%.63s", properties.name) < (int)length ? NVML_SUCCESS
                                                                          : NVML_ERROR_INSUFFICIENT_SIZE;
}
__KPORT_NVML nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t *info) {
    __KPORT_PROPERTIES(device);
    memset(info, 0, sizeof *info);
    info->domain = properties.pciDomainID, info->bus = properties.pciBusID,
    info->device = properties.pciDeviceID;
    snprintf(info->busId, sizeof info->busId, "%08X:%02X:%02X.0", info->domain, info->bus, info->device);
    memcpy(info->busIdLegacy, info->busId + 4, 13);
    return NVML_SUCCESS;
}
__KPORT_NVML nvmlDeviceGetHandleByPciBusId(const char *id, nvmlDevice_t *device) {
    unsigned domain, bus, slot, index;
    nvmlPciInfo_t info;
    if (sscanf(id, "%x:%x:%x", &domain, &bus, &slot) != 3) return NVML_ERROR_INVALID_ARGUMENT;
    for (index = 0; !nvmlDeviceGetHandleByIndex(index, device) && !nvmlDeviceGetPciInfo(*device, &info);
         ++index)
        if (info.domain == domain && info.bus == bus && info.device == slot) return NVML_SUCCESS;
    return NVML_ERROR_NOT_FOUND;
}
__KPORT_NVML nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) {
    __KPORT_PROPERTIES(device);
    *major = properties.major, *minor = properties.minor;
    return NVML_SUCCESS;
}
__KPORT_NVML nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
    size_t available = 0, total = 0;
    int current = 0, has_failed = cudaGetDevice(&current) || cudaSetDevice((int)(size_t)device - 1) ||
                                  cudaMemGetInfo(&available, &total);
    memory->total = total, memory->free = available, memory->used = total - available;
    return cudaSetDevice(current) || has_failed ? NVML_ERROR_INVALID_ARGUMENT : NVML_SUCCESS;
}
// The highest clock, which is all that the runtime knows.
__KPORT_NVML nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *megahertz) {
    __KPORT_PROPERTIES(device);
    *megahertz = (type == NVML_CLOCK_MEM ? properties.memoryClockRate : properties.clockRate) / 1000;
    return type == NVML_CLOCK_VIDEO ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}
__KPORT_NVML nvmlDeviceGetMemoryBusWidth(nvmlDevice_t device, unsigned *bits) {
    __KPORT_PROPERTIES(device);
    *bits = properties.memoryBusWidth;
    return NVML_SUCCESS;
}
__KPORT_NVML __kport_nvml_unknown(nvmlDevice_t device, ...) {
    return device ? NVML_ERROR_NOT_SUPPORTED : NVML_ERROR_INVALID_ARGUMENT;
}

#define nvmlInit_v2 nvmlInit
#define nvmlDeviceGetCount_v2 nvmlDeviceGetCount
#define nvmlDeviceGetHandleByIndex_v2 nvmlDeviceGetHandleByIndex
#define nvmlDeviceGetHandleByPciBusId_v2 nvmlDeviceGetHandleByPciBusId
#define nvmlDeviceGetClockInfo nvmlDeviceGetMaxClockInfo
#define nvmlDeviceGetPowerUsage __kport_nvml_unknown
#define nvmlDeviceGetPowerManagementLimit __kport_nvml_unknown
#define nvmlDeviceGetTotalEnergyConsumption __kport_nvml_unknown
#define nvmlDeviceGetTemperature __kport_nvml_unknown
#define nvmlDeviceGetFanSpeed __kport_nvml_unknown
#define nvmlDeviceGetUtilizationRates __kport_nvml_unknown

#endif

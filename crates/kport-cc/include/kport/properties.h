// The calls that fill or read a cudaDeviceProp, whose fields are the device's attributes.
#ifndef __KPORT_PROPERTIES_H__
#define __KPORT_PROPERTIES_H__

static __inline__ cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    int value = 0;
    cudaError_t status = __kport_identify_device(properties, device);
    if (status != cudaSuccess) return status;
#define __KPORT_ATTRIBUTE(name, number, field)                                                               \
    cudaDeviceGetAttribute(&value, name, device), properties->field = value;
#include "attributes.h"
#undef __KPORT_ATTRIBUTE
    return cudaSuccess;
}

// The first device with enough memory, or else the first.
static __inline__ cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted) {
    struct cudaDeviceProp offered;
    int count = 0;
    cudaError_t status = device && wanted ? cudaGetDeviceCount(&count) : cudaErrorInvalidValue;
    if (status != cudaSuccess) return status;
    for (*device = 0; count-- > 0;)
        if (!__kport_identify_device(&offered, count) && offered.totalGlobalMem >= wanted->totalGlobalMem)
            *device = count;
    return cudaSuccess;
}

#endif

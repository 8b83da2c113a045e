// NVTX's names for the runtime's objects.
#pragma once

#include "driver_types.h"
#include "nvToolsExt.h"

__KPORT_NVTX_NAME(void, nvtxNameCudaDevice, , int device)
__KPORT_NVTX_NAME(void, nvtxNameCudaStream, , cudaStream_t stream)
__KPORT_NVTX_NAME(void, nvtxNameCudaEvent, , cudaEvent_t event)

#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA

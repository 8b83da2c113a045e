// NVTX's annotations do nothing unless one of NVIDIA's tools is attached, and none can be.
#pragma once

#include <stdint.h>

typedef uint64_t nvtxRangeId_t;

static __inline__ void nvtxMarkA(const char *message) { (void)message; }
static __inline__ int nvtxRangePushA(const char *message) { (void)message; return -2; }
static __inline__ int nvtxRangePop(void) { return -2; }
static __inline__ nvtxRangeId_t nvtxRangeStartA(const char *message) { (void)message; return 0; }
static __inline__ void nvtxRangeEnd(nvtxRangeId_t range) { (void)range; }

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA

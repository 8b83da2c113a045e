// CUDA's keywords as the host compiler sees them.
#ifndef __HOST_DEFINES_H__
#define __HOST_DEFINES_H__

#ifdef __CUDACC__
// These survive preprocessing, and kport removes them.
#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#endif

#define __forceinline__ __inline__
#define __inline_hint__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__
#define CUDARTAPI
#define CUDART_CB

#ifdef __cplusplus
#define __KPORT_DEFAULT(value) = value
#else
#define __KPORT_DEFAULT(value)
#endif

#endif

// kport reads declarations itself, and knows this spelling of GCC's by its standard one.
#ifdef __CUDACC__
#define __const__ const
#endif

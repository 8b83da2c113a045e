// Every fp8 value widens, and floats narrow with and without saturation.
// launch: grid=2,1,1 block=128,1,1 shared=0
#include <cuda_fp8.h>

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    __nv_fp8_e4m3 a;
    __nv_fp8_e5m2 b;
    a.__x = b.__x = i;
    float x = fi[i] * exp2f((float)(i % 32 - 14));
    fo[i] = (float)a;
    fo[256 + i] = (float)b;
    io[i] = __nv_fp8_e4m3(x).__x | __nv_fp8_e5m2(x).__x << 8;
    io[256 + i] = (__nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E4M3) & 0x7f) | __nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E5M2) << 8;
    io[512 + i] = __nv_fp8_e4m3(ii[i]).__x + 256 * __nv_fp8_e4m3(__float2half(fi[i])).__x;
}

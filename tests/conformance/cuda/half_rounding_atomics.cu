// Directed and subnormal rounding, fused products and 16-bit atomics.
// launch: grid=2,1,1 block=64,1,1 shared=0
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int *out = io + 6 * i;
    float x = fi[i] * exp2f((float)(i % 44 - 27));
    __half a = fi[i] * 9, b = fi[i + 1] / 3, c = x;
    __nv_bfloat16 p = fi[i] * 9, q = fi[i + 1] / 3, r = x;
    out[0] = __half_as_ushort(c) | __half_as_ushort(__float2half_ru(x)) << 16;
    out[1] = __half_as_ushort(__float2half_rd(x)) | __half_as_ushort(__double2half(1 + 0x1p-11 + x * 1e-9)) << 16;
    out[2] = __half_as_ushort(__hfma(a, b, c)) | __bfloat16_as_ushort(__hfma(p, q, r)) << 16;
    out[3] = __bfloat16_as_ushort(__float2bfloat16_rz(x)) | __bfloat16_as_ushort(__int2bfloat16_rn(ii[i] * 1000003)) << 16;
    out[4] = (int)a + 100 * (a < b) + 1000 * __hisinf(c) + (unsigned char)(a * a);
    out[5] = __half_as_ushort(__shfl_xor_sync(~0u, a, 3));
    atomicAdd((__half *)(io + 800) + i % 5, __half(ii[i] % 8));
    atomicAdd((__nv_bfloat16 *)(io + 810) + i % 7, __nv_bfloat16(ii[i] % 4));
    atomicAdd((__half2 *)(io + 820), __floats2half2_rn(1, ii[i] & 1));
    fo[i] = c;
}

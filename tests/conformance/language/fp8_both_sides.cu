// Every value of the 8-bit floats and their neighbours, converted on the host and on the device.
#include <cstdio>
#include <cuda_fp8.h>

template <class Fp8, class Quad> __host__ __device__ unsigned digest(int bits) {
    Fp8 value;
    value.__x = bits;
    float x = float(value);
    if (x != x) return 1;
    Quad quad(make_float4(x * 1.0625f, x * 0.96875f, x * 1.125f, -x / 2));
    __nv_bfloat16 brain(__float2half(x * 1.01f));
    unsigned hash = quad.__x * 31 + Fp8(double(x) * 1.0625000001).__x;
    hash = hash * 31 + int(value) + (unsigned char)value + short(value) + bool(value);
    return hash * 31 + __half_as_ushort(__half(brain)) + (int)fminf(fabsf(float4(quad).z), 999);
}

__host__ __device__ unsigned both(int bits) {
    return (digest<__nv_fp8_e4m3, __nv_fp8x4_e4m3>(bits) * 131 +
            digest<__nv_fp8_e5m2, __nv_fp8x4_e5m2>(bits)) *
           (2 * bits + 1);
}

__global__ void add(unsigned *sum) { atomicAdd(sum, both(threadIdx.x)); }

int main() {
    unsigned *sum, device, host = 0;
    cudaMalloc(&sum, sizeof device);
    cudaMemset(sum, 0, sizeof device);
    add<<<1, 256>>>(sum);
    cudaMemcpy(&device, sum, sizeof device, cudaMemcpyDeviceToHost);
    for (int bits = 0; bits < 256; bits++) host += both(bits);
    printf("device %08x host %08x\n", device, host);
}

// Four-byte SIMD intrinsics and __dp4a, with the fp8 classes converting on the host and on the device.
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

constexpr int Words = 53, Operations = 10, Reals = 5;

__global__ void packed(unsigned *hashes) {
    unsigned a = 0x80ff017fu + threadIdx.x * 0x1f3d5b79u;
    unsigned b = threadIdx.x % 3 ? a * 2654435761u : a ^ 0x00810000u;
    unsigned results[Operations] = {__vadd4(a, b),      __vaddus4(a, b),
                                    __vsubss4(a, b),    __vcmpeq4(a, b),
                                    __vmaxs4(a, b),     __vabs2(b),
                                    __vabsdiffu4(a, b), __vsadu4(a, b),
                                    __dp4a(a, b, 9u),   unsigned(__dp4a(int(a), int(b), -9))};
    for (int op = 0; op < Operations; op++) atomicAdd(&hashes[op], results[op] * (2 * threadIdx.x + 1));
}

struct Converted {
    unsigned e4m3, e5m2;
    float narrow, wide, crossed;
};

__host__ __device__ Converted convert(float v) {
    __nv_fp8_e4m3 narrow(v);
    __nv_fp8_e5m2 wide(__float2half(v));
    __nv_bfloat16 crossed = __float2bfloat16(__half2float(__float2half(v)));
    return {narrow.__x, wide.__x, float(narrow), __half2float(__half(wide)), __bfloat162float(crossed)};
}

__global__ void convertAll(const float *in, Converted *out) { out[threadIdx.x] = convert(in[threadIdx.x]); }

int main() {
    const char *names[Operations] = {"vadd4", "vaddus4",    "vsubss4", "vcmpeq4",       "vmaxs4",
                                     "vabs2", "vabsdiffu4", "vsadu4",  "dp4a unsigned", "dp4a signed"};
    const float inputs[Reals] = {0.3f, -1.0625f, 19.0f, 1000.0f, 0.005f};
    unsigned *hashes;
    float *in;
    Converted *out;
    cudaMallocManaged(&hashes, Operations * sizeof(unsigned));
    cudaMallocManaged(&in, sizeof inputs);
    cudaMallocManaged(&out, Reals * sizeof(Converted));
    cudaMemset(hashes, 0, Operations * sizeof(unsigned));
    cudaMemcpy(in, inputs, sizeof inputs, cudaMemcpyDefault);
    packed<<<1, Words>>>(hashes);
    convertAll<<<1, Reals>>>(in, out);
    cudaDeviceSynchronize();
    for (int op = 0; op < Operations; op += 2)
        printf("%s %08x %s %08x\n", names[op], hashes[op], names[op + 1], hashes[op + 1]);
    for (int i = 0; i < Reals; i++) {
        Converted d = out[i], h = convert(inputs[i]);
        bool same = d.e4m3 == h.e4m3 && d.e5m2 == h.e5m2 && d.narrow == h.narrow && d.wide == h.wide &&
                    d.crossed == h.crossed;
        printf("e4m3 %02x %.9f e5m2 %02x %.10f bf16 %.6f host agrees %d\n", d.e4m3, d.narrow, d.e5m2, d.wide,
               d.crossed, same);
    }
    return 0;
}

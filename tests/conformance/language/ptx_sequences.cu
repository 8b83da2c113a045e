// PTX of several instructions, with predicates, carries, vectors and addresses in shared memory.
// flags: -arch=sm_80
#include <cstdio>

__device__ unsigned addCarrying(unsigned a, unsigned b) {
    asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}
__device__ unsigned addCarried(unsigned a, unsigned b) {
    asm volatile("addc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

__global__ void probe(const uint4 *in, unsigned long long *out) {
    __shared__ __align__(16) unsigned tile[32][4];
    unsigned lane = threadIdx.x, x, y, z, w, results[9];
    asm volatile("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4+16];"
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                 : "l"(in + lane));
    results[0] = addCarrying(x, y);
    results[1] = addCarried(z, w);
    asm("sub.cc.u32 %0, %2, %3;\n\tsubc.cc.u32 %1, %4, %5;\n\tsubc.u32 %0, %0, 0;"
        : "=&r"(results[2]), "=&r"(results[3])
        : "r"(x), "r"(y), "r"(z), "r"(w));
    unsigned low = z, high = w;
    asm("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.u32 %1, %2, %3, %1;" : "+r"(low), "+r"(high) : "r"(x), "r"(y));
    results[4] = low ^ high;
    float sum = lane;
    for (int gap = 1; gap < 8; gap *= 2)
        asm volatile("{ .reg .f32 r0; .reg .pred p; shfl.sync.up.b32 r0|p, %1, %2, 0x1800, 0xffffffff;"
                     "@p add.f32 r0, r0, %1; mov.f32 %0, r0; }"
                     : "=f"(sum)
                     : "f"(sum), "r"(gap));
    results[5] = sum;
    asm("{ .reg .pred less; .reg .b16 a, b; setp.lt.s32 less, %1, %2; mov.b32 {a, b}, %1; mov.b32 %0, {b, a};"
        "@!less prmt.b32 %0, %1, %2, 0xc592; }"
        : "=&r"(results[6])
        : "r"(x), "r"(y));
    unsigned mine = __cvta_generic_to_shared(tile[lane]), other = __cvta_generic_to_shared(tile[31 - lane]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(mine), "l"(in + lane), "r"(12)
                 : "memory");
    asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
    asm volatile("st.shared.u32 [%0+4], %1;" ::"r"(mine), "r"(lane) : "memory");
    __syncthreads();
    asm volatile("ld.shared.v2.u32 {%0, %1}, [%2+8];" : "=r"(x), "=r"(y) : "r"(other) : "memory");
    results[7] = x + y + tile[31 - lane][1];
    results[8] = ((unsigned *)__cvta_shared_to_generic(other))[0];
    for (int i = 0; i < 9; ++i)
        asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(out + i),
                     "l"(results[i] * (lane + 1ull))
                     : "memory");
}

__global__ void directed(const double *in, unsigned long long *out) {
    double a = in[threadIdx.x % 12], b = in[threadIdx.x / 12 % 12],
           c = blockIdx.x < 12 ? in[blockIdx.x] : -a * b;
    double results[] = {__fma_ru(a, b, c), __fma_rd(a, b, c), __fma_rz(a, b, c)};
    for (int i = 0; i < 3; ++i)
        atomicAdd(out + 9 + i, __double_as_longlong(results[i]) * (2 * threadIdx.x + 1ull));
}

int main() {
    unsigned *in;
    unsigned long long *out;
    double *reals,
        values[] = {0, 1, -1, 0.1, -1. / 3, 1e-160, -3e-320, 1.7e308, -1e200, 7e-17, 3, 1 + 0x1p-52};
    cudaMallocManaged(&in, 33 * 16);
    cudaMallocManaged(&out, 12 * 8);
    cudaMalloc(&reals, sizeof values);
    cudaMemcpy(reals, values, sizeof values, cudaMemcpyHostToDevice);
    cudaMemset(out, 0, 12 * 8);
    for (unsigned i = 0; i < 33 * 4; ++i) in[i] = i * i * 2654435761u;
    probe<<<1, 32>>>((uint4 *)in, out);
    directed<<<13, 144>>>(reals, out);
    cudaDeviceSynchronize();
    for (int i = 0; i < 12; ++i) printf("%llx\n", out[i]);
}

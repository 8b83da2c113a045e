// PTX that libraries use for loads, moves and shuffles.
#include <cstdio>
__global__ void probe(long long *out, int one) {
    unsigned v, w;
    unsigned long long both;
    out[0] = 5;
    __syncthreads();
    asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(v) : "l"(out) : "memory");
    asm("mov.b64 %0, {%1, %2};" : "=l"(both) : "r"(2u), "r"(1u));
    asm volatile("shfl.sync.bfly.b32 %0, %1, 31, 31, 0xffffffff;" : "=r"(w) : "r"(threadIdx.x));
    if (threadIdx.x == 0) out[1] = both + v - 5, out[2] = w;
}

int main() {
    long long *out, host[3];
    cudaMalloc(&out, sizeof host);
    cudaMemset(out, 0, sizeof host);
    probe<<<1, 32>>>(out, 1);
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("status %d:", status ? status : cudaGetLastError());
    for (long long value : host) printf(" %lld", value);
    printf("\n");
    return 0;
}

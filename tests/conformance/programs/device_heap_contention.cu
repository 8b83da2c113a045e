// Many threads allocate and free at once, until the heap runs out and after it is given back.
#include <cstdio>

__global__ void churn(unsigned *faults) {
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    for (int round = 0; round < 20; round++) {
        int count = 1 + (id + round) % 24;
        volatile unsigned *words = new unsigned[count];
        for (int i = 0; words && i < count; i++)
            words[i] = id + i;
        for (int i = 0; i < count; i++)
            if (!words || words[i] != id + i)
                atomicAdd(faults, 1);
        delete[] words;
    }
}

__global__ void exhaust(unsigned *refused) {
    void *huge = malloc(size_t(1) << 33), *small = malloc(100);
    *refused = !huge && small && size_t(small) % 16 == 0;
}

int main() {
    unsigned *results, host[2];
    cudaMalloc(&results, sizeof host);
    cudaMemset(results, 0, sizeof host);
    for (int launch = 0; launch < 3; launch++)
        churn<<<32, 64>>>(results);
    exhaust<<<1, 1>>>(results + 1);
    cudaMemcpy(host, results, sizeof host, cudaMemcpyDeviceToHost);
    printf("faults %u, refused %u\n", host[0], host[1]);
}

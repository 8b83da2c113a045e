// Pinned, registered and managed memory in kernels, aliased and offset pointers, and many small allocations.
#include <cstdio>
#include <vector>

__managed__ int counter = 5;
__device__ __managed__ float weights[3];

__global__ void add(int *to, const int *from, const int *end) {
    if (from + threadIdx.x < end)
        to[threadIdx.x] += from[threadIdx.x];
}

__global__ void count() {
    atomicAdd(&counter, int(weights[threadIdx.x]));
}

__global__ void bytes(char *const at, int *absent) {
    at[threadIdx.x] = absent ? '?' : 'a' + threadIdx.x;
}

int main() {
    int *pinned, *mapped, *managed, *other, *device, host[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    std::vector<int> registered(5000, 100);
    cudaHostAlloc(&pinned, sizeof host, cudaHostAllocMapped);
    cudaMallocManaged(&managed, 1 << 20);
    cudaMallocManaged(&other, sizeof host);
    cudaMalloc(&device, sizeof host);
    cudaHostRegister(registered.data(), registered.size() * sizeof(int), cudaHostRegisterMapped);
    cudaHostGetDevicePointer(&mapped, registered.data(), 0);
    cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemset(managed, 0, 1 << 20);
    cudaMemcpyAsync(pinned, device, sizeof host, cudaMemcpyDeviceToHost);
    add<<<1, 8>>>(device, device + 5, device + 8);
    add<<<1, 8>>>(pinned + 1, device, device + 7);
    add<<<1, 8>>>(mapped + 4000, pinned, pinned + 8);
    add<<<1, 8>>>(managed + 3, mapped + 4001, mapped + 4009);
    other[2] = 9;
    cudaDeviceSynchronize();
    printf("%d %d %d %d %d\n", pinned[1], pinned[7], registered[4002], managed[4], other[2]);

    weights[0] = 1, weights[1] = 10, weights[2] = 100;
    count<<<2, 3>>>();
    cudaDeviceSynchronize();
    counter *= 2;
    count<<<1, 2>>>();
    cudaDeviceSynchronize();
    printf("counter %d\n", counter);

    std::vector<char *> small(3000);
    for (char *&pointer : small)
        cudaMalloc(&pointer, 24), cudaMemset(pointer, '.', 24);
    bytes<<<1, 5>>>(small[2999] + 3, nullptr);
    cudaMemcpy2D(small[7] + 1, 5, small[2999] + 3, 2, 2, 3, cudaMemcpyDeviceToDevice);
    char text[25] = {};
    cudaMemcpy(text, small[7], 24, cudaMemcpyDefault);
    puts(text);
    for (void *pointer : {(void *)device, (void *)pinned, (void *)managed, (void *)host}) {
        cudaPointerAttributes attributes;
        cudaPointerGetAttributes(&attributes, pointer);
        printf("%d ", attributes.type);
    }
    printf("%d\n", cudaHostUnregister(registered.data()));
    printf("%d\n", cudaGetLastError());
}

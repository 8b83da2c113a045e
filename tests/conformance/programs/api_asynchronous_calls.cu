// No asynchronous call waits for a stream that is held up, whatever memory it is given. Managed variables have one
// address on both sides.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <unistd.h>

__managed__ int cells[4] = {1, 2, 3, 4}, *chosen;
__global__ void choose() { chosen = &cells[2], ++*chosen; }
__global__ void bump(int *value) { ++*value; }
__global__ void say() { printf("said\n"); }

static std::atomic<bool> may_go;

int main() {
    alarm(60);
    choose<<<1, 1>>>(), cudaDeviceSynchronize();
    printf("chosen %d holds %d\n", int(chosen - cells), cells[2]);

    int *device, *pinned, *managed, *pooled, *registered = (int *)aligned_alloc(4096, 4096), source = 10;
    cudaMalloc(&device, 4), cudaMallocHost(&pinned, 8), cudaMallocManaged(&managed, 4),
        cudaHostRegister(registered, 4096, 0);
    cudaStream_t held, free_running;
    cudaStreamCreateWithFlags(&held, cudaStreamNonBlocking),
        cudaStreamCreateWithFlags(&free_running, cudaStreamNonBlocking);
    cudaMallocAsync(&pooled, 4, held), cudaFreeAsync(pooled, held);
    say<<<1, 1, 0, held>>>(), bump<<<1, 1, 0, held>>>(device), cudaStreamSynchronize(held);
    *managed = 20, *registered = 30, registered[1] = 0;

    cudaLaunchHostFunc(
        held,
        [](void *) {
            while (!may_go) usleep(1000);
        },
        nullptr);
    cudaMemcpyAsync(device, &source, 4, cudaMemcpyHostToDevice, held), source = 0;
    cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost, held);
    cudaMemsetAsync(pinned + 1, 1, 4, held), cudaMallocAsync(&pooled, 4, held), cudaFreeAsync(pooled, held);
    for (int *memory : {pinned, managed, registered}) bump<<<1, 1, 0, held>>>(memory);
    say<<<1, 1, 0, free_running>>>(), cudaStreamSynchronize(free_running);
    printf("held: %s\n", cudaGetErrorName(cudaStreamQuery(held)));
    registered[1] = 5, may_go = true;
    cudaStreamSynchronize(held);
    printf("%d %x %d %d %d\n", pinned[0], pinned[1], *managed, registered[0], registered[1]);
}

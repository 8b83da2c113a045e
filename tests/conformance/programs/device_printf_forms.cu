// Device printf with formats and strings from memory and `*` widths. It appears when the host next waits.
#include <cstdio>

__global__ void talk(const char *format, const char *name) {
    char local[4] = {'o', 'k', char('0' + threadIdx.x), 0};
    printf(format, name, 7);
    printf("[%*d] [%-6s] [%.2s] %hd %lu %5.1f%% %c\n", 5, 42, local, name, short(-3), sizeof(long), 99.5f, name[1]);
}

int main() {
    const char texts[] = "%s has %d\n\0kernel";
    char *device;
    cudaMalloc(&device, sizeof texts);
    cudaMemcpy(device, texts, sizeof texts, cudaMemcpyHostToDevice);
    talk<<<1, 1>>>(device, device + 11);
    printf("launched\n");
    cudaDeviceSynchronize();
    printf("done\n");
}

// Repeats each kind of call, and prints how the process's memory and threads grew after the first tenth of them.
// Usage: steady [COUNT]
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void count(unsigned *total) { ++*total; }

static long status(const char *format) {
    FILE *file = fopen("/proc/self/status", "r");
    long value = 0;
    for (char line[256]; fgets(line, sizeof line, file);) sscanf(line, format, &value);
    return fclose(file), value;
}

template <class Step> void repeat(const char *name, long times, Step step) {
    for (long index = 0; index < times / 10; ++index) step(index);
    const long memory = status("VmRSS: %ld"), threads = status("Threads: %ld");
    const auto start = std::chrono::steady_clock::now();
    for (long index = 0; index < times; ++index) step(index);
    const long grown = status("VmRSS: %ld") - memory, started = status("Threads: %ld") - threads;
    const cudaError_t outcome = cudaDeviceSynchronize();
    const double each =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / times;
    printf("%-28s %8.2f us each %+8ld KiB %+3ld threads %s\n", name, each, grown, started,
           cudaGetErrorName(outcome));
}

int main(int words, char **word) {
    const long times = words > 1 ? atol(word[1]) : 1000000;
    unsigned *total, *pointer;
    cudaStream_t stream, brief;
    cudaEvent_t event;
    cudaMalloc(&total, sizeof *total), cudaStreamCreate(&stream);
    repeat("launch", times, [&](long) { count<<<1, 1>>>(total); });
    repeat("launch and wait", times / 10, [&](long) { count<<<1, 1>>>(total), cudaDeviceSynchronize(); });
    repeat("launch and read back", times / 10,
           [&](long index) { count<<<1, 1>>>(total), cudaMemcpy(&index, total, 4, cudaMemcpyDeviceToHost); });
    repeat("small upload", times / 10,
           [&](long index) { cudaMemcpy(total, &index, 4, cudaMemcpyHostToDevice); });
    repeat("allocation", times,
           [&](long index) { cudaMalloc(&pointer, 1 + index * 7919 % 200000), cudaFree(pointer); });
    repeat("stream-ordered allocation", times, [&](long index) {
        cudaMallocAsync(&pointer, 1 + index * 7919 % 200000, stream), cudaFreeAsync(pointer, stream);
    });
    repeat("stream with a launch", times, [&](long) {
        cudaStreamCreate(&brief), count<<<1, 1, 0, brief>>>(total), cudaStreamDestroy(brief);
    });
    repeat("event", times,
           [&](long) { cudaEventCreate(&event), cudaEventRecord(event, stream), cudaEventDestroy(event); });
    repeat("host function", times, [&](long) {
        cudaLaunchHostFunc(
            stream, [](void *) {}, nullptr);
    });

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int node = 0; node < 20; ++node) count<<<1, 1, 0, stream>>>(total);
    cudaStreamEndCapture(stream, &graph), cudaGraphInstantiate(&executable, graph, 0);
    repeat("graph of 20 launches", times / 20, [&](long) { cudaGraphLaunch(executable, stream); });
}

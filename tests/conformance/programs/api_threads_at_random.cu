// Eight host threads mix streams, events, host functions, copies and launches over every kind of memory. Each keeps a
// model of its buffers, which it updates as it issues the work, so the model is the serial result.
// flags: -std=c++17
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

constexpr int LENGTH = 256, BYTES = LENGTH * sizeof(unsigned), THREADS = 8, STEPS = 400;
enum Kind { DEVICE, POOLED, MANAGED, PINNED, REGISTERED, KINDS };

__global__ void mix(unsigned *to, const unsigned *from, unsigned salt) {
    to[threadIdx.x] = to[threadIdx.x] * 31 + from[threadIdx.x] + salt;
}

#define CHECK(call)                                                                                          \
    if (cudaError_t status = call) printf("line %d: %s\n", __LINE__, cudaGetErrorName(status)), exit(1)

struct Worker {
    std::mt19937 random;
    unsigned *buffers[KINDS], model[KINDS][LENGTH] = {};
    cudaStream_t streams[4] = {cudaStreamLegacy, cudaStreamPerThread}, stream = cudaStreamPerThread;
    cudaEvent_t event;
    int wrong = 0;

    int pick(int count) { return random() % count; }

    void switch_stream() {
        cudaStream_t next = streams[pick(4)];
        CHECK(cudaEventRecord(event, stream));
        CHECK(cudaStreamWaitEvent(stream = next, event));
    }

    void renew_stream() {
        if (stream == streams[3]) return;
        CHECK(cudaStreamDestroy(streams[3]));
        CHECK(cudaStreamCreateWithFlags(&streams[3], pick(2)));
    }

    void launch(int to, int from, unsigned salt) {
        mix<<<1, LENGTH, 0, stream>>>(buffers[to], buffers[from], salt);
        CHECK(cudaGetLastError());
        for (int i = 0; i < LENGTH; ++i) model[to][i] = model[to][i] * 31 + model[from][i] + salt;
    }

    void copy(int to, int from) {
        if (to == from) return;
        CHECK(cudaMemcpyAsync(buffers[to], buffers[from], BYTES, cudaMemcpyDefault, stream));
        memcpy(model[to], model[from], BYTES);
    }

    void upload(int to) {
        for (unsigned &value : model[to]) value = random();
        CHECK(cudaMemcpyAsync(buffers[to], model[to], BYTES, cudaMemcpyDefault, stream));
    }

    void on_host(int kind) {
        CHECK(cudaLaunchHostFunc(
            stream, [](void *data) { static_cast<unsigned *>(data)[7] += 5; }, buffers[kind]));
        model[kind][7] += 5;
    }

    void move_pooled() {
        unsigned *fresh;
        CHECK(cudaMallocAsync(&fresh, BYTES + 512 * pick(3), stream));
        CHECK(cudaMemcpyAsync(fresh, buffers[POOLED], BYTES, cudaMemcpyDefault, stream));
        CHECK(cudaFreeAsync(buffers[POOLED], stream));
        buffers[POOLED] = fresh;
    }

    void compare(int kind) {
        unsigned seen[LENGTH];
        CHECK(cudaMemcpyAsync(seen, buffers[kind], BYTES, cudaMemcpyDefault, stream));
        CHECK(cudaEventRecord(event, stream));
        CHECK(pick(2) ? cudaStreamSynchronize(stream) : cudaEventSynchronize(event));
        wrong += memcmp(kind >= MANAGED ? buffers[kind] : seen, model[kind], BYTES) != 0;
    }

    void run() {
        CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
        CHECK(cudaStreamCreate(&streams[2]));
        CHECK(cudaStreamCreateWithFlags(&streams[3], cudaStreamNonBlocking));
        CHECK(cudaMalloc(&buffers[DEVICE], BYTES));
        CHECK(cudaMallocAsync(&buffers[POOLED], BYTES, stream));
        CHECK(cudaMallocManaged(&buffers[MANAGED], BYTES));
        CHECK(cudaMallocHost(&buffers[PINNED], BYTES));
        CHECK(cudaHostRegister(buffers[REGISTERED] = (unsigned *)aligned_alloc(4096, 4096), 4096, 0));
        for (int kind = 0; kind < KINDS; ++kind) upload(kind);
        for (int step = 0; step < STEPS; ++step) {
            int first = pick(KINDS), second = pick(KINDS);
            switch (pick(10)) {
            case 0:
                switch_stream();
                break;
            case 1:
                renew_stream();
                break;
            case 2:
                copy(first, second);
                break;
            case 3:
                upload(first);
                break;
            case 4:
                on_host(MANAGED + first % 3);
                break;
            case 5:
                move_pooled();
                break;
            case 6:
                compare(first);
                break;
            default:
                launch(first, second, random());
            }
        }
        for (int kind = 0; kind < KINDS; ++kind) compare(kind);
    }
};

int main(int count, char **words) {
    std::vector<Worker> workers(THREADS);
    std::vector<std::thread> threads;
    for (Worker &worker : workers) {
        worker.random.seed((count > 1 ? atoi(words[1]) : 0) * THREADS + threads.size());
        threads.emplace_back(&Worker::run, &worker);
    }
    for (std::thread &thread : threads) thread.join();
    for (Worker &worker : workers) printf("%d ", worker.wrong);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

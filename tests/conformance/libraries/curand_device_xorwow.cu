// cuRAND's default device generator: stored states, raw bits, uniform and normal draws, and skipahead.
#include <cmath>
#include <cstdio>
#include <curand_kernel.h>

constexpr int Threads = 37;

struct Draws {
    unsigned first, second, skipped, direct;
    float uniform, normal;
    int inside;
};

__global__ void seedStates(curandState *states, unsigned long long seed) {
    curand_init(seed, threadIdx.x, 0, &states[threadIdx.x]);
}

__global__ void drawSome(curandState *states, Draws *draws, unsigned long long seed) {
    curandState state = states[threadIdx.x], other;
    Draws &mine = draws[threadIdx.x];
    mine.first = curand(&state);
    mine.second = curand(&state);
    skipahead(1001ull, &state);
    mine.skipped = curand(&state);
    curand_init(seed, threadIdx.x, 1003, &other);
    mine.direct = curand(&other);
    mine.uniform = curand_uniform(&state);
    mine.normal = curand_normal(&state);
    states[threadIdx.x] = state;
}

__global__ void throwDarts(curandState *states, Draws *draws) {
    int inside = 0;
    for (int i = 0; i < 51; i++) {
        int x = curand_uniform(&states[threadIdx.x]) * 128;
        int y = curand_uniform(&states[threadIdx.x]) * 128;
        inside += x * x + y * y < 128 * 128;
    }
    draws[threadIdx.x].inside = inside;
}

int main() {
    curandState *states;
    Draws host[Threads], *draws;
    cudaMalloc(&states, Threads * sizeof(curandState));
    cudaMalloc(&draws, sizeof host);
    seedStates<<<1, Threads>>>(states, 1234);
    drawSome<<<1, Threads>>>(states, draws, 1234);
    throwDarts<<<1, Threads>>>(states, draws);
    cudaMemcpy(host, draws, sizeof host, cudaMemcpyDeviceToHost);
    for (int t : {0, 1, 5, 36}) {
        const Draws &d = host[t];
        printf("thread %d bits %08x %08x skipped %08x\n", t, d.first, d.second, d.skipped);
        printf("thread %d uniform %.5f normal hundredths %ld\n", t, d.uniform, std::lround(d.normal * 100));
    }
    int agree = 0, inside = 0;
    for (const Draws &d : host) agree += d.skipped == d.direct, inside += d.inside;
    printf("skipahead agrees %d darts inside %d\n", agree, inside);
    return 0;
}

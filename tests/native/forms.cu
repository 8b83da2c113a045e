// The edges of each form that vector code takes. Each kernel's body is also run on the host, thread by thread.

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int COUNT = 1 << 13;

template <class Body> __global__ void run(const int *in, int *out, int n) {
    unsigned own = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
             size = blockDim.x * blockDim.y * blockDim.z;
    Body()(Body::is_linear ? blockIdx.x * blockDim.x + threadIdx.x : blockIdx.x * size + own,
           gridDim.x * size, in, out, n);
}

#define BODY(Name, linear, ...)                                                                              \
    struct Name {                                                                                            \
        static constexpr bool is_linear = linear;                                                            \
        __host__ __device__ void operator()(int i, int threads, const int *in, int *out, int n) const {      \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
    };

template <class T, int size> struct Small { T fields[size]; };
template <class T, int size> __host__ __device__ void rotate(int i, const int *in, int *out, int n) {
    if (i >= n || in[i] % 5 == 0) return;
    Small<T, size> own = ((const Small<T, size> *)in)[i], turned;
    for (int k = 0; k < size; ++k) turned.fields[k] = own.fields[(k + 1) % size] + k;
    ((Small<T, size> *)out)[i] = turned;
}

// clang-format off
BODY(Rows, true, if (i < 900) out[i / n * n + (n - 1 - i % n)] = in[i % n] + i / (3 * n);)
BODY(NegativeRows, true, int j = i - 300; out[i] = j / n * 1000 + j % n + j / -n + (unsigned)in[i] / n + in[i] % -n;)
BODY(WideRows, true, size_t j = i; out[i] = in[j / n] + in[j % n] + (in[i] * 77777777777ll) / (n + i);)
BODY(BeforeFirst, true, const int *left = in + ((unsigned)i - 1); if (i > 0) out[i] = *left;)
BODY(Wrapping, true, unsigned j = i + 0xfffffff5u; out[i] = (j < (unsigned)n) + 2 * ((int)(j + 0x80000000u) < n) + ((size_t)j >> 30);)
BODY(Swapped, false, out[i ^ 5] = in[i ^ n] + in[(i + n) % 64] + in[i < 3 ? 0 : i - 3];)
BODY(Reversed, false, out[2000 - i] = in[3000 - 2 * i] + in[7 * i];)
BODY(Structs, true, rotate<int, 2>(i, in, out, n); rotate<int, 3>(i, in, out + 1024, n); rotate<int, 4>(i, in, out + 2048, n);
     rotate<long, 2>(i, in, out + 4096, n); rotate<long, 3>(i, in, out + 6144, n);)
BODY(Narrow, true, rotate<char, 2>(i, in, out, n); rotate<char, 3>(i, in, out + 512, n); rotate<unsigned char, 4>(i, in, out + 1024, n);
     rotate<short, 2>(i, in, out + 2048, n); rotate<short, 3>(i, in, out + 4096, n);)
BODY(AliasedSums, true, int *a = out + 2 * i, *b = a + (in[i] & 1); for (int k = 0; k < n; ++k) *a += in[k] >> 9, *b = *b / 2 + out[2 * i] % 7;)
BODY(GridStride, true, for (int j = i; j < 20 * n; j += threads) { if (in[j] % 7 == 0) continue; out[j] = in[j] + i; if (j % 97 == 0) break; })
BODY(OwnRows, true, const long *wide = (const long *)in; int sum = 0; if (in[i] % 3) for (int k = 1; k < n; ++k) sum = sum / 2 + in[i * n % 997 + k] + in[9 * i + k] + wide[5 * i + k] % 99; out[i] = sum;)
BODY(OneLane, true, int own[3] = {i, 2 * i, n}; if (i == n) out[3 * i + 1] = own[in[i] & 1] + in[i + 2]; if (i % 32 == 5 && n > 1) out[2000 - i] = i;)
BODY(IntoLoop, false, int k = 0, sum = 0; if (in[i] & 1) goto inside; for (; k < 5; ++k) { sum += k; inside: sum = sum * 3 + i; } out[i] = sum;)
BODY(Duff, false, int left = in[i] & 15, sum = 0; switch (left % 3) { do { case 0: sum += 1; case 2: sum *= 2; case 1: sum += i; } while ((left -= 3) > 0); } out[i] = sum;)
// clang-format on

static int failures, *in, *out;

static void expect(const char *name, bool holds, int n = 0) {
    if (!holds || cudaGetLastError()) printf("%s is wrong at %d\n", name, n), ++failures;
}

template <class Body> static void check(const char *name) {
    for (dim3 block : {dim3(128), dim3(100), dim3(1), dim3(7), dim3(16, 4), dim3(5, 3, 2)}) {
        int threads = block.x * block.y * block.z * 4;
        if (Body::is_linear && block.y > 1) continue;
        for (int n : {1, 3, 32, 33, 200}) {
            std::vector<int> wanted(COUNT);
            for (int i = 0; i < threads; ++i) Body()(i, threads, in, wanted.data(), n);
            memset(out, 0, COUNT * sizeof(int));
            run<Body><<<4, block>>>(in, out, n);
            cudaDeviceSynchronize();
            expect(name, std::equal(wanted.begin(), wanted.end(), out), 1000 * threads + n);
        }
    }
}

// The second pointer may be the first, and then the thread must see its own update.
__global__ void count_then_read(int *counts, const int *seen, int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&counts[i], 5);
    out[i] = seen[i];
}

__global__ void add_under_lock(int *lock, volatile int *total) {
    while (atomicCAS(lock, 0, 1)) {
    }
    *total += threadIdx.x;
    __threadfence();
    atomicExch(lock, 0);
}

// Every block waits for all the others, of which there are more than processors.
__global__ void meet_whole_grid(volatile int *words) {
    if (threadIdx.x == 0) {
        words[1 + blockIdx.x] = blockIdx.x;
        __threadfence();
        atomicAdd((int *)words, 1);
        while (*words < gridDim.x) {
        }
    }
    __syncthreads();
    words[100 + blockIdx.x] = words[gridDim.x - blockIdx.x];
}

__global__ void producer_and_consumer(int *out) {
    __shared__ int box[32];
    if (threadIdx.x >= 32) {
        box[threadIdx.x - 32] = threadIdx.x;
        __syncthreads();
    } else {
        __syncthreads();
        out[threadIdx.x] = box[threadIdx.x];
    }
}

__global__ void warps_across_rows(int *out) {
    int own = threadIdx.y * blockDim.x + threadIdx.x;
    out[own] =
        __shfl_xor_sync(__activemask(), 100 * threadIdx.y + threadIdx.x, 1) + __syncthreads_count(own % 2);
}

__global__ void sum_in_place(int *values) {
    __shared__ int partial[32];
    partial[threadIdx.x] = values[blockIdx.x * 32 + threadIdx.x];
    for (int step = 16; step > 0; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    }
    if (threadIdx.x == 0) values[blockIdx.x] = partial[0];
}

int main() {
    cudaMallocManaged(&in, COUNT * sizeof(int));
    cudaMallocManaged(&out, COUNT * sizeof(int));
    for (int i = 0; i < COUNT; ++i) in[i] = (int)(i * 2654435761u) >> 9;
#define CHECK(Body) check<Body>(#Body)
    // clang-format off
    CHECK(Rows); CHECK(NegativeRows); CHECK(WideRows); CHECK(BeforeFirst); CHECK(Wrapping); CHECK(Swapped); CHECK(Reversed);
    CHECK(Structs); CHECK(Narrow); CHECK(AliasedSums); CHECK(GridStride); CHECK(IntoLoop); CHECK(Duff); CHECK(OwnRows); CHECK(OneLane);
    // clang-format on

    auto from_zeros = [](auto launch) {
        memset(out, 0, COUNT * sizeof(int)), launch(), cudaDeviceSynchronize();
    };
    from_zeros([] { count_then_read<<<4, 64>>>(out, out, in); });
    expect("count_then_read", std::count(in, in + 256, 5) == 256);
    from_zeros([] { add_under_lock<<<8, 64>>>(out, out + 1); });
    expect("add_under_lock", out[1] == 8 * 2016);
    from_zeros([] { meet_whole_grid<<<40, 64>>>(out); });
    expect("meet_whole_grid", out[100] == 39 && out[139] == 0 && out[110] == 29);
    from_zeros([] { producer_and_consumer<<<1, 64>>>(out); });
    expect("producer_and_consumer", out[0] == 32 && out[31] == 63);
    from_zeros([] { warps_across_rows<<<1, dim3(5, 10)>>>(out); });
    for (int i = 0; i < 50; ++i)
        expect("warps_across_rows", out[i] == (i ^ 1) / 5 * 100 + (i ^ 1) % 5 + 25, i);
    int *ones;
    cudaMallocManaged(&ones, sizeof(int) << 20);
    std::fill_n(ones, 1 << 20, 1);
    for (int blocks = 1 << 15; blocks > 0; blocks /= 32) sum_in_place<<<blocks, 32>>>(ones);
    cudaDeviceSynchronize();
    expect("sum_in_place", ones[0] == 1 << 20);
    puts(failures ? "failed" : "ok");
}

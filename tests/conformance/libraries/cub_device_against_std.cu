// CUB's device-wide algorithms beside plain loops, on seeded data of awkward sizes.
#include <algorithm>
#include <cstdio>
#include <cub/cub.cuh>
#include <numeric>
#include <random>

struct IsOdd {
    __host__ __device__ bool operator()(int v) const { return v & 1; }
};

template <class Call> void withStorage(Call call) {
    void *storage = nullptr;
    size_t bytes = 0;
    call(storage, bytes);
    cudaMalloc(&storage, bytes);
    if (call(storage, bytes) != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
        printf("a call failed\n");
    cudaFree(storage);
}
#define RUN(function, ...)                                                                                   \
    withStorage([&](void *storage, size_t &bytes) { return cub::function(storage, bytes, __VA_ARGS__); })

int checks = 0;
void check(bool holds, const char *what, int size) {
    checks++;
    if (!holds) printf("%s is wrong at size %d\n", what, size);
}

int main() {
    std::mt19937 random(25);
    int *in, *out, *more, *count, *offsets;
    for (int **array : {&in, &out, &more, &count, &offsets}) cudaMallocManaged(array, 50000 * sizeof(int));
    for (int n : {0, 1, 33, 1025, 40001}) {
        std::generate(in, in + n, [&] { return int(random() % 601) - 300; });
        const std::vector<int> given(in, in + n);
        std::vector<int> want = given;

        RUN(DevicePartition::If, in, out, count, n, IsOdd());
        const auto middle = std::stable_partition(want.begin(), want.end(), IsOdd());
        std::reverse(middle, want.end());
        check(*count == middle - want.begin() && std::equal(want.begin(), want.end(), out), "partition", n);

        RUN(DeviceHistogram::HistogramEven, in, more, 8, -100, 110, n);
        check(more[2] == std::count_if(in, in + n, [](int v) { return v >= -40 && v < -10; }), "histogram",
              n);

        offsets[0] = 0, offsets[1] = offsets[2] = n / 3, offsets[3] = n;
        RUN(DeviceSegmentedReduce::Sum, in, more, 3, offsets, offsets + 1);
        check(more[1] == 0 && more[2] == std::accumulate(in + n / 3, in + n, 0), "segmented sum", n);
        auto *found = reinterpret_cast<cub::KeyValuePair<int, int> *>(more);
        RUN(DeviceSegmentedReduce::ArgMax, in, found, 3, offsets, offsets + 1);
        check(n == 0 || found[2].key == std::max_element(in + n / 3, in + n) - (in + n / 3),
              "segmented argmax", n);

        RUN(DeviceSegmentedRadixSort::SortKeys, in, out, n, 3, offsets, offsets + 1);
        want = given;
        std::sort(want.begin(), want.begin() + n / 3), std::sort(want.begin() + n / 3, want.end());
        check(std::equal(want.begin(), want.end(), out), "segmented sort", n);

        cub::DoubleBuffer<int> keys(in, out);
        RUN(DeviceRadixSort::SortKeysDescending, keys, n, 0, 5);
        want = given;
        std::stable_sort(want.begin(), want.end(), [](int a, int b) { return (a & 31) > (b & 31); });
        check(std::equal(want.begin(), want.end(), keys.Current()), "sort of some bits", n);

        std::sort(want.begin(), want.end());
        std::copy(want.begin(), want.end(), in);
        RUN(DeviceRunLengthEncode::Encode, in, out, more, count, n);
        std::vector<int> decoded;
        for (int run = 0; run < *count; run++) decoded.insert(decoded.end(), more[run], out[run]);
        check(decoded == want && std::adjacent_find(out, out + *count) == out + *count, "run lengths", n);
    }
    printf("%d checks\n", checks);
}

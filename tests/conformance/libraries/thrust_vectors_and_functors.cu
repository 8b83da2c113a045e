// Thrust host and device vectors with sequence, fill, transform and reduce, shared with a kernel.
#include <cstdio>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/fill.h>
#include <thrust/functional.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

struct ScaleAndAdd {
    int scale;
    __host__ __device__ int operator()(int x, int y) const { return scale * x + y; }
};

__global__ void addIndexSquared(int *values, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] += i * i % 13;
}

int main() {
    using namespace thrust::placeholders;
    const int n = 301;
    thrust::host_vector<int> host(n);
    for (int i = 0; i < n; i++) host[i] = i * 37 % 101 - 40;
    thrust::device_vector<int> x = host, y(n), z(n, 5);
    thrust::sequence(y.begin(), y.end(), 10, 3);
    printf("sums %d %d\n", thrust::reduce(x.begin(), x.end()), thrust::reduce(y.begin(), y.end(), 7));

    thrust::transform(x.begin(), x.end(), y.begin(), y.begin(), ScaleAndAdd{4});
    printf("largest %d\n", thrust::reduce(y.begin(), y.end(), -9999, thrust::maximum<int>()));
    thrust::fill(z.begin() + 100, z.end(), -2);
    thrust::transform(y.begin(), y.end(), z.begin(), z.begin(), thrust::multiplies<int>());
    thrust::transform(z.begin(), z.end(), z.begin(), _1 / 3 + 1);
    printf("products %d %d %d\n", int(z[0]), int(z[100]), int(z.back()));

    addIndexSquared<<<(n + 63) / 64, 64>>>(thrust::raw_pointer_cast(z.data()), n);
    printf("negative %d\n", int(thrust::count_if(z.begin(), z.end(), _1 < 0)));
    z[3] = 77;
    z.push_back(123);
    z.resize(n + 4, 77);
    printf("size %zu count %d\n", z.size(), int(thrust::count(z.begin(), z.end(), 77)));

    thrust::copy(z.begin() + 2, z.begin() + 9, x.begin());
    x.swap(z);
    host = z;
    long long checksum = 0;
    for (size_t i = 0; i < host.size(); i++) checksum += (long long)(i + 1) * host[i];
    printf("checksum %lld\n", checksum);
    x.clear();
    printf("empty %d\n", x.empty());
    return 0;
}

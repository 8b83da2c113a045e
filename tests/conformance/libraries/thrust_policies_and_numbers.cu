// Thrust on raw pointers with lambdas, in a stream, on the host and in device code; its complex and random numbers.
// flags: --extended-lambda
#include <cstdio>
#include <iterator>
#include <string>
#include <thrust/binary_search.h>
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/random.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

__global__ void sortRows(int *rows, int *found) {
    int *row = rows + threadIdx.x * 10;
    thrust::sort(thrust::seq, row, row + 10);
    found[threadIdx.x] = thrust::lower_bound(thrust::seq, row, row + 10, 20) - row +
                         100 * thrust::reduce(thrust::seq, row, row + 3);
}

struct Draw {
    __host__ __device__ float operator()(int i) const {
        thrust::default_random_engine engine(7);
        engine.discard(1000 * i);
        return thrust::uniform_real_distribution<float>(1, 2)(engine) +
               thrust::uniform_int_distribution<int>(0, 9)(engine) +
               thrust::normal_distribution<float>(0, 2)(engine);
    }
};
struct Turn {
    __host__ __device__ thrust::complex<double> operator()(int i) const {
        return thrust::exp(thrust::complex<double>(0, 0.1 * i)) / thrust::complex<double>(1, i) * 2.0;
    }
};

int main() {
    int *rows, *found;
    cudaMallocManaged(&rows, 40 * sizeof(int));
    cudaMallocManaged(&found, 4 * sizeof(int));
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    const int factor = 17;
    thrust::sequence(thrust::cuda::par.on(stream), rows, rows + 40);
    thrust::transform(thrust::device, rows, rows + 40, rows,
                      [=] __device__(int v) { return v * factor % 41; });
    sortRows<<<1, 4>>>(rows, found);
    cudaDeviceSynchronize();
    printf("rows %d %d %d %d\n", found[0], found[1], found[2], found[3]);

    thrust::device_vector<int> major(rows, rows + 40), minor(40);
    thrust::sequence(minor.begin(), minor.end(), 40, -1);
    thrust::for_each(major.begin(), major.end(), thrust::placeholders::_1 %= 3);
    auto both = thrust::make_zip_iterator(major.begin(), minor.begin());
    thrust::sort(both, both + 40);
    printf("zipped %d %d %d\n", int(minor[0]), int(minor[20]), int(minor[39]));
    thrust::copy(minor.begin(), minor.end(),
                 thrust::make_transform_output_iterator(major.begin(), thrust::negate<int>()));
    major.insert(major.begin() + 1, 2, 9);
    major[0] += 100;
    printf("vector %d %d %d %zu\n", int(major[0]), int(major[2]), int(major[3]), major.size());

    thrust::host_vector<std::string> words(3, "b");
    words.push_back("a");
    thrust::sort(words.begin(), words.end());
    std::vector<int> odd;
    thrust::host_vector<int> host = minor;
    std::copy_if(host.begin(), host.end(), std::back_inserter(odd), [](int v) { return v & 1; });
    thrust::sort(thrust::host, odd.begin(), odd.end(), thrust::greater<int>());
    printf("host %s %d %d\n", words[0].c_str(), odd[1], thrust::reduce(odd.begin(), odd.end()));

    thrust::counting_iterator<int> zero(0);
    printf("random %.2f %.2f\n", Draw()(3),
           thrust::transform_reduce(zero, zero + 50, Draw(), 0.f, thrust::plus<float>()));
    thrust::taus88 taus(5000);
    taus.discard(3);
    printf("taus88 %u\n", unsigned(taus()));
    auto z = thrust::transform_reduce(zero, zero + 50, Turn(), thrust::complex<double>(),
                                      thrust::plus<thrust::complex<double>>());
    printf("complex %.6f %.6f\n", z.real(), thrust::abs(z));
}

// Thrust zip, counting, transform, permutation, constant and discard iterators with tuples and pairs.
#include <cstdio>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/for_each.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/pair.h>
#include <thrust/reduce.h>
#include <thrust/transform_reduce.h>
#include <thrust/tuple.h>

struct Scramble {
    __host__ __device__ int operator()(int i) const { return (i * 53 + 11) % 157; }
};
struct BucketOf {
    __host__ __device__ int operator()(int i) const { return i / 25; }
};
struct Combine {
    template <class Tuple> __host__ __device__ void operator()(Tuple t) const {
        thrust::get<2>(t) = thrust::get<0>(t) * 0.5f + thrust::get<1>(t) % 10;
    }
};
struct Product {
    __host__ __device__ long long operator()(const thrust::tuple<int, float> &t) const {
        return thrust::get<0>(t) * (long long)(2 * thrust::get<1>(t));
    }
};

int main() {
    const int n = 157;
    thrust::counting_iterator<int> index(0);
    auto scrambled = thrust::make_transform_iterator(index, Scramble());
    thrust::device_vector<int> map(scrambled, scrambled + n);
    thrust::device_vector<float> mixed(n);
    auto triples = thrust::make_zip_iterator(thrust::make_tuple(map.begin(), index, mixed.begin()));
    thrust::for_each(triples, triples + n, Combine());
    printf("mixed %.1f %.1f\n", float(mixed[1]), float(mixed[n - 1]));

    auto pairs = thrust::make_zip_iterator(thrust::make_tuple(map.begin(), mixed.begin()));
    printf("products %lld\n",
           thrust::transform_reduce(pairs, pairs + n, Product(), 0LL, thrust::plus<long long>()));
    int key;
    float value;
    thrust::tie(key, value) = thrust::tuple<int, float>(pairs[40]);
    printf("pair %d %.1f\n", key, value);

    auto picked = thrust::make_permutation_iterator(mixed.begin(), map.begin());
    printf("picked %.1f\n", thrust::reduce(picked, picked + 33));
    auto range = thrust::minmax_element(map.begin(), map.end());
    printf("least at %d greatest at %d\n", int(range.first - map.begin()), int(range.second - map.begin()));

    thrust::device_vector<int> sizes(n);
    auto buckets = thrust::make_transform_iterator(index, BucketOf());
    auto ends = thrust::reduce_by_key(buckets, buckets + n, thrust::make_constant_iterator(3),
                                      thrust::make_discard_iterator(), sizes.begin());
    int groups = ends.second - sizes.begin();
    thrust::pair<int, int> outer = thrust::make_pair(int(sizes[0]), int(sizes[groups - 1]));
    printf("groups %d first %d last %d\n", groups, outer.first, outer.second);
    return 0;
}

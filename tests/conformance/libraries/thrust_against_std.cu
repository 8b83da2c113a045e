// Thrust's algorithms beside those of the C++ library, on seeded data of awkward sizes.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/inner_product.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/reverse.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>
#include <vector>

using Host = std::vector<int>;
using Device = thrust::device_vector<int>;
#define ALL(v) (v).begin(), (v).end()

struct IsOdd {
    __host__ __device__ bool operator()(int v) const { return v & 1; }
};
struct ByLastDigit {
    __host__ __device__ bool operator()(int a, int b) const { return (a & 15) < (b & 15); }
};
// Composing maps is associative but not commutative.
struct Map {
    unsigned scale, shift;
};
struct Then {
    __host__ __device__ Map operator()(Map a, Map b) const {
        return {a.scale * b.scale, a.shift * b.scale + b.shift};
    }
};

int checks = 0;
void check(bool holds, const char *what, int size) {
    checks++;
    if (!holds) printf("%s is wrong at size %d\n", what, size);
}
template <class T> std::vector<T> fetch(const thrust::device_vector<T> &v) {
    std::vector<T> host(v.size());
    thrust::copy(ALL(v), host.begin());
    return host;
}

void trySize(int n, std::mt19937 &random) {
    Host in(n), want(n);
    for (int &v : in) v = int(random() % 2001) - 1000;
    const Device original = in;
    Device d = original, out(n);

    check(thrust::reduce(ALL(d), 5) == std::accumulate(ALL(in), 5), "reduce", n);
    check(thrust::inner_product(ALL(d), d.begin(), 0LL) == std::inner_product(ALL(in), in.begin(), 0LL),
          "inner_product", n);
    check(thrust::max_element(ALL(d)) - d.begin() == std::max_element(ALL(in)) - in.begin(), "max_element",
          n);
    check(thrust::find(ALL(d), 7) - d.begin() == std::find(ALL(in), 7) - in.begin(), "find", n);

    thrust::exclusive_scan(ALL(d), d.begin(), 3);
    std::exclusive_scan(ALL(in), want.begin(), 3);
    check(fetch(d) == want, "exclusive_scan", n);
    thrust::adjacent_difference(ALL(d), d.begin());
    std::adjacent_difference(ALL(want), want.begin());
    check(fetch(d) == want, "adjacent_difference", n);

    std::vector<Map> maps(n);
    for (Map &map : maps) map = {unsigned(random()) | 1, unsigned(random())};
    thrust::device_vector<Map> composed = maps;
    thrust::inclusive_scan(ALL(composed), composed.begin(), Then());
    std::partial_sum(ALL(maps), maps.begin(), Then());
    check(std::equal(ALL(maps), fetch(composed).begin(), [](Map a, Map b) { return a.shift == b.shift; }),
          "ordered scan", n);

    d = original, want = in;
    check(thrust::stable_partition(ALL(d), IsOdd()) - d.begin() ==
                  std::stable_partition(ALL(want), IsOdd()) - want.begin() &&
              fetch(d) == want,
          "stable_partition", n);
    d = original, want = in;
    d.erase(thrust::remove_if(ALL(d), IsOdd()), d.end());
    want.erase(std::remove_if(ALL(want), IsOdd()), want.end());
    check(fetch(d) == want, "remove_if", n);

    d = original, want = in;
    thrust::stable_sort(ALL(d), ByLastDigit());
    std::stable_sort(ALL(want), ByLastDigit());
    check(fetch(d) == want, "stable_sort", n);

    thrust::device_vector<double> keys = in;
    Host order(n);
    std::iota(ALL(order), 0);
    Device places = order;
    thrust::stable_sort_by_key(ALL(keys), places.begin(), thrust::greater<double>());
    std::stable_sort(ALL(order), [&](int a, int b) { return in[a] > in[b]; });
    check(fetch(places) == order, "stable_sort_by_key", n);
    thrust::gather(ALL(places), original.begin(), out.begin());
    thrust::reverse(ALL(out));
    Host sorted = in;
    std::sort(ALL(sorted));
    check(fetch(out) == sorted, "gather and reverse", n);

    const int half = n / 3;
    d = original, want = in;
    thrust::sort(d.begin(), d.begin() + half), thrust::sort(d.begin() + half, d.end());
    std::sort(want.begin(), want.begin() + half), std::sort(want.begin() + half, want.end());
    thrust::merge(d.begin(), d.begin() + half, d.begin() + half, d.end(), out.begin());
    check(fetch(out) == sorted, "merge", n);
    Host joined;
    std::set_union(want.begin(), want.begin() + half, want.begin() + half, want.end(),
                   std::back_inserter(joined));
    out.erase(thrust::set_union(d.begin(), d.begin() + half, d.begin() + half, d.end(), out.begin()),
              out.end());
    check(fetch(out) == joined, "set_union", n);
    out.erase(thrust::unique(ALL(out)), out.end());
    joined.erase(std::unique(ALL(joined)), joined.end());
    check(fetch(out) == joined, "unique", n);
}

int main() {
    std::mt19937 random(25);
    for (int n : {0, 1, 2, 31, 33, 129, 1023, 1025, 4097, 70001}) trySize(n, random);
    printf("%d checks\n", checks);
}

// Thrust stable sort by key, followed by keyed reductions, keyed scans, searches and unique.
#include <cstdio>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

unsigned digest(const thrust::device_vector<int> &values) {
    thrust::host_vector<int> host = values;
    unsigned hash = 0;
    for (int v : host) hash = hash * 31 + v;
    return hash;
}

int main() {
    const int n = 403;
    thrust::host_vector<int> host(n);
    for (int i = 0; i < n; i++) host[i] = (i * i + 3 * i) % 47 - 9;
    thrust::device_vector<int> keys = host, values(n), outKeys(n), out(n);
    thrust::sequence(values.begin(), values.end());
    thrust::stable_sort_by_key(keys.begin(), keys.end(), values.begin());
    printf("sorted %d order %u\n", thrust::is_sorted(keys.begin(), keys.end()), digest(values));

    thrust::inclusive_scan_by_key(keys.begin(), keys.end(), values.begin(), out.begin());
    printf("inclusive %u\n", digest(out));
    thrust::exclusive_scan_by_key(keys.begin(), keys.end(), values.begin(), out.begin(), 5);
    printf("exclusive %u\n", digest(out));

    auto ends = thrust::reduce_by_key(keys.begin(), keys.end(), values.begin(), outKeys.begin(), out.begin());
    outKeys.erase(ends.first, outKeys.end());
    out.erase(ends.second, out.end());
    printf("groups %zu keys %u sums %u\n", out.size(), digest(outKeys), digest(out));

    thrust::device_vector<int> probes(11), places(11);
    thrust::sequence(probes.begin(), probes.end(), -12, 5);
    thrust::lower_bound(keys.begin(), keys.end(), probes.begin(), probes.end(), places.begin());
    printf("lower bounds %u\n", digest(places));
    printf("upper bound %d\n", int(thrust::upper_bound(keys.begin(), keys.end(), 9) - keys.begin()));
    printf("holds -9: %d\n", thrust::binary_search(keys.begin(), keys.end(), -9));

    keys.erase(thrust::unique(keys.begin(), keys.end()), keys.end());
    printf("unique %zu same %d\n", keys.size(), keys == outKeys);
    thrust::sort(out.begin(), out.end(), thrust::greater<int>());
    printf("top sums %d %d\n", int(out[0]), int(out[1]));
    return 0;
}

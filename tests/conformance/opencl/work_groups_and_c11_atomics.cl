// Work-group functions over several warps, and the atomics of OpenCL 2.0.
// launch: grid=2,1,1 block=70,1,1 shared=0
// options: -cl-std=CL3.0

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    int n = ii[g];
    __global int *out = io + 16 + 6 * g;
    __global atomic_int *counters = (__global atomic_int *)io;
    out[0] = work_group_reduce_add(n);
    out[1] = work_group_scan_inclusive_min(n);
    out[2] = work_group_scan_exclusive_add(n);
    out[3] = work_group_broadcast(n, 41) + 10000 * !work_group_any(n > 990);
    fo[g] = work_group_reduce_max(fi[g]);
    atomic_fetch_add(counters, n);
    atomic_fetch_max_explicit(counters + 1, n, memory_order_relaxed, memory_scope_device);
    __global atomic_int *own = (__global atomic_int *)(out + 4);
    atomic_store(own, n);
    int expected = n & ~1;
    bool swapped = atomic_compare_exchange_strong(own, &expected, 5);
    out[5] = swapped + 2 * expected + atomic_load_explicit(own, memory_order_acquire);
}

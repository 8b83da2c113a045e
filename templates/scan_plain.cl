// What scan.cl.j2 must compute. One work-item alone would take a GPU many seconds.
__kernel void scan_plain(__global uint *restrict out, const __global uint *restrict in, uint n) {
    __local uint sums[256];
    const size_t item = get_local_id(0), length = n / 256 + 1;
    const size_t start = item * length, end = start + length < n ? start + length : n;
    uint sum = 0;
    for (size_t i = start; i < end; i++) sum += in[i];
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (size_t i = 0; i < item; i++) sum += sums[i];
    for (size_t i = start; i < end; i++) out[i] = sum += in[i];
}

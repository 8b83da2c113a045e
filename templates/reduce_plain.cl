// What reduce.cl.j2 must compute. Kahan's summation keeps it more exact than any variant.
__kernel void reduce_plain(__global float *out, const __global float *in, uint n) {
    __local float sums[256];
    float sum = 0, lost = 0;
    for (size_t i = get_local_id(0); i < n; i += 256) {
        const float term = in[i] - lost, next = sum + term;
        lost = next - sum - term;
        sum = next;
    }
    sums[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        for (int i = 1; i < 256; i++) sum += sums[i];
        *out = sum;
    }
}

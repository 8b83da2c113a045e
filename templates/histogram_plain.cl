// What histogram.cl.j2 must compute.
__kernel void histogram_plain(__global uint *bins, const __global uchar *in, uint n) {
    if (get_global_id(0) < n) atomic_inc(bins + in[get_global_id(0)]);
}

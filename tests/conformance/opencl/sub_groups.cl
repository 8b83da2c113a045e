// Sub-group functions with 16 lanes, in a group that leaves the last one short.
// launch: grid=2,1,1 block=40,1,1 shared=0
// options: -cl-std=CL3.0
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

__attribute__((intel_reqd_sub_group_size(16)))
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    int n = ii[g];
    __global int *out = io + 10 * g;
    out[0] = get_sub_group_id() + 10 * get_sub_group_local_id() + 1000 * get_sub_group_size();
    out[1] = get_num_sub_groups() + 10 * get_max_sub_group_size();
    out[2] = sub_group_reduce_add(n);
    out[3] = sub_group_reduce_min((long)n << 33) >> 30;
    out[4] = sub_group_scan_inclusive_add(n);
    out[5] = sub_group_scan_exclusive_max(n);
    out[6] = sub_group_broadcast(n, 3);
    out[7] = !sub_group_any(n > 900) + 2 * !sub_group_all(n > -900);
    fo[g] = sub_group_reduce_max(fi[g]);
}

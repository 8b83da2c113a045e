// Translated from CUDA by kport. Launch with global = grid * block and local = block.

int kp_ldg_int(__global const int *p) {
    return *p;
}

float kp_ldg_float(__global const float *p) {
    return *p;
}

// A grid-stride loop with __launch_bounds__, __restrict__ and __ldg.
// launch: grid=3,1,1 block=96,1,1 shared=0
// __launch_bounds__: at most 128 work-items in a group.
__kernel void k(
    __global const int *restrict ii,
    __global const float *restrict fi,
    __global int *restrict io,
    __global float *restrict fo) {
    const ulong count = 1000;
    const ulong stride = (ulong)(uint)get_num_groups(0) * (uint)get_local_size(0);
    int trip = 1;
    for (ulong i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0); i < count; i += stride) {
        io[i] = kp_ldg_int(&ii[count - 1 - i]) * trip;
        fo[i] = 2.5f * kp_ldg_float(fi + i) + trip;
        ++trip;
    }
}

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// An inclusive scan swaps two pointers to shared buffers after every pass.
// launch: grid=2,1,1 block=128,1,1 shared=0
void swap_buffers(__local int **a, __local int **b) {
    __local int *held = *a;
    *a = *b;
    *b = held;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int front_storage[128];
    __local int *front = KP_OPAQUE(front_storage);
    __local int back_storage[128];
    __local int *back = KP_OPAQUE(back_storage);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    __local int *src = front;
    __local int *dst = back;
    src[t] = ii[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (int gap = 1; gap < 128; gap *= 2) {
        dst[t] = t >= gap ? src[t] + src[t - gap] : src[t];
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        swap_buffers(&src, &dst);
    }
    io[i] = src[t];
    fo[i] = fi[i] + dst[t];
}

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// References bind to private, shared and global objects and to temporaries.
// launch: grid=2,1,1 block=64,1,1 shared=0
void order_private_local(int *lo, __local int *hi) {
    if (*lo > *hi) {
        int held = *lo;
        *lo = *hi;
        *hi = held;
    }
}

// References bind to private, shared and global objects and to temporaries.
// launch: grid=2,1,1 block=64,1,1 shared=0
void order_local_global(__local int *lo, __global int *hi) {
    if (*lo > *hi) {
        int held = *lo;
        *lo = *hi;
        *hi = held;
    }
}

float *smaller(float *a, float *b) {
    return *a < *b ? a : b;
}

void advance(__global const float **cursor, const int *count) {
    *cursor += *count;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    __local int tile[64];
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int own = ii[i];
    __local int *staged = &tile[(uint)get_local_id(0)];
    __global int *result = &io[i];
    *staged = ii[i + 128];
    *result = ii[i + 256];
    order_private_local(&own, staged);
    order_local_global(staged, result);
    *result = *result * 4 + *staged * 2 + own;
    __global const float *cursor = fi;
    int tmp = i + 3;
    advance(&cursor, &tmp);
    float a = cursor[0];
    float tmp_2 = cursor[1] * 2.0f;
    float *b = &tmp_2;
    *smaller(&a, b) += 100.0f;
    fo[i] = a - *b;
}

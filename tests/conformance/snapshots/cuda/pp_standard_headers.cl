// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Types and limits from <cstdint>, <cfloat>, <climits> and <cmath>.

// launch: grid=2,1,1 block=64,1,1 shared=0

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

static inline float kp_sqrtf(float x) {
#ifdef __NV_CL_C_VERSION
    asm("sqrt.rn.f32 %0, %0;" : "+f"(x));
#else
    x = sqrt(x);
#endif
    return x;
}

static inline float kp_sqrt(float x) {
    return kp_sqrtf(x);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    float top = -FLT_MAX;
    int bottom = INT_MAX;
    for (int j = 0; j < 4; ++j) {
        top = fmax(top, fi[i + j]);
        bottom = ii[i + j] < bottom ? ii[i + j] : bottom;
    }
    uchar low = (uchar)ii[i];
    short narrow = (short)(ii[i] * 100);
    ulong wide = 0x100000001UL * (uint)ii[i];
    io[3 * i] = bottom + low * 8;
    io[3 * i + 1] = narrow + SCHAR_MIN;
    io[3 * i + 2] = (int)((wide >> 24) % USHRT_MAX);
    fo[2 * i] = top + FLT_EPSILON * 8388608.0f;
    fo[2 * i + 1] = kp_sqrt(fabs(fi[i])) * (float)M_PI + (top < INFINITY);
}

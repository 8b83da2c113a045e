// Translated from CUDA by kport. Launch with global = grid * block and local = block.

static inline float kp_fadd_rn(float a, float b) {
#ifdef __NV_CL_C_VERSION
    asm("add.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    volatile float left = a;
    volatile float right = b;
    volatile float result = left + right;
    return result;
#endif
}

static inline float kp_fmul_rn(float a, float b) {
#ifdef __NV_CL_C_VERSION
    asm("mul.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    volatile float left = a;
    volatile float right = b;
    volatile float result = left * right;
    return result;
#endif
}

// __fmul_rn and __fadd_rn round each step; they are never fused into an fma.
// launch: grid=1,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_local_id(0);
    float a = 1.0f + (float)(ii[i] | 1) / 4096.0f;
    float square = kp_fmul_rn(a, a);
    io[i] = as_int(kp_fadd_rn(kp_fmul_rn(a, a), -1.0f));
    io[64 + i] = as_int(fma(a, a, -square));
}

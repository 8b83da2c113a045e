// Translated from CUDA by kport. Launch with global = grid * block and local = block.

static inline float kp_sqrtf(float x) {
#ifdef __NV_CL_C_VERSION
    asm("sqrt.rn.f32 %0, %0;" : "+f"(x));
#else
    x = sqrt(x);
#endif
    return x;
}

static inline float kp_div(float a, float b) {
#ifdef __NV_CL_C_VERSION
    asm("div.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
#else
    a /= b;
#endif
    return a;
}

static inline float kp_expf(float x) {
#ifdef __NV_CL_C_VERSION
    float biased = fmin(fmax(fma(x, 1.44269502f, 12583039.0f), 12582913.0f), 12583165.0f);
    float r = fma(x, 1.92596303e-8f, fma(x, 1.44269502f, 12583039.0f - biased));
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(r));
    return r * as_float(as_uint(biased) << 23);
#else
    return exp(x);
#endif
}

static inline float kp_expf_2(float x) {
#ifdef __NV_CL_C_VERSION
    return native_exp(x);
#else
    return kp_expf(x);
#endif
}

static inline float kp_logf(float x) {
#ifdef __NV_CL_C_VERSION
    return native_log(x);
#else
    return log(x);
#endif
}

static inline float kp_log2f(float x) {
#ifdef __NV_CL_C_VERSION
    return native_log2(x);
#else
    return log2(x);
#endif
}

static inline float kp_sinf(float x) {
#ifdef __NV_CL_C_VERSION
    return native_sin(x);
#else
    return sin(x);
#endif
}

static inline float kp_cosf(float x) {
#ifdef __NV_CL_C_VERSION
    return native_cos(x);
#else
    return cos(x);
#endif
}

static inline float kp_powf(float x, float y) {
#ifdef __NV_CL_C_VERSION
    return native_powr(x, y);
#else
    return x < 0 ? NAN : pow(x, y);
#endif
}

static inline float kp_fdividef(float x, float y) {
#ifdef __NV_CL_C_VERSION
    return native_divide(x, y);
#else
    return x / y;
#endif
}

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

static inline float kp_frcp_rn(float x) {
    return kp_div(1.0f, x);
}

static inline float kp_fsqrt_rn(float x) {
    return kp_sqrtf(x);
}

// The fast single-precision intrinsics.
// launch: grid=2,1,1 block=64,1,1 shared=0
// tolerance: 1e-3
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    float x = fi[i];
    float positive = fabs(fi[i + 1]) + 0.25f;
    __global float *out = fo + 8 * i;
    out[0] = kp_expf_2(x);
    out[1] = kp_logf(positive) + 3.0f * kp_log2f(positive);
    out[2] = kp_fdividef(x, positive);
    out[3] = fmin(fmax(x * 0.5f, 0.0f), 1.0f);
    out[4] = kp_sinf(x * 0.75f) + 2.0f * kp_cosf(x * 0.5f);
    out[5] = kp_powf(positive, x * 0.5f);
    out[6] = kp_frcp_rn(positive) + kp_fsqrt_rn(positive);
    out[7] = fma(x, positive, kp_fmul_rn(x, kp_fadd_rn(x, 1.0f)));
}

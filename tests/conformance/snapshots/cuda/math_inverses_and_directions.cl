// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Inverse error functions, the accuracy of the fast intrinsics, and directed doubles.

// launch: grid=2,1,1 block=64,1,1 shared=0

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    char unused;
} kp_grid_group;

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

static inline float kp_exp(float x) {
    return kp_expf(x);
}

static inline float kp_erfcf(float x) {
#ifdef __NV_CL_C_VERSION
    float a = fabs(x) > 10.1f ? 10.1f : fabs(x);
    float square = a * a;
    float t = (a - 4) * native_recip(a + 4);
    float p = 0.000875194732f;
    p = fma(p, t, 0.00699686166f);
    p = fma(p, t, -0.0159139708f);
    p = fma(p, t, 0.0364243351f);
    p = fma(p, t, -0.0666284785f);
    p = fma(p, t, 0.0938199461f);
    p = fma(p, t, -0.100991867f);
    p = fma(p, t, 0.0680933669f);
    p = fma(p, t, 0.0153774219f);
    p = fma(p, t, -0.139621064f);
    p = fma(p, t, 1.23299515f);
    float tail = fma(p, fma(-a, a, square), p) * native_recip(fma(a, 2.0f, 1.0f)) * kp_expf(-square);
    return x < 0 ? 2 - tail : a == 10.1f ? 0 : tail;
#else
    return erfc(x);
#endif
}

static inline float kp_erfc(float x) {
    return kp_erfcf(x);
}

static inline float kp_inverse_erf_float(float p, float q) {
    if (!(q > 0)) {
        return q == 0 ? INFINITY : NAN;
    }
    float spread = p < q ? log1p(-p * p) : log(q * (1 + p));
    float middle = 4.3307f + spread / 2;
    float x = p < 0.01f ? p * 0.8862269f : kp_sqrt(kp_sqrt(middle * middle - spread / 0.147f) - middle);
    for (int round_ = 0; round_ < 4; ++round_) {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        float step_ = (p < q ? erf(x) - p : q - kp_erfc(x)) * 0.8862269f / kp_exp(-x * x);
        x -= (isfinite(step_) != 0) ? step_ / (1 + x * step_) : 0;
    }
    return x;
}

static inline double kp_inverse_erf_double(double p, double q) {
    if (!(q > 0)) {
        return q == 0 ? INFINITY : 0.0f / 0.0f;
    }
    double spread = p < q ? log1p(-p * p) : log(q * (1 + p));
    double middle = (double)4.3307f + spread / 2;
    double x = p < (double)0.01f ? p * (double)0.8862269f : sqrt(sqrt(middle * middle - spread / (double)0.147f) - middle);
    for (int round_ = 0; round_ < 4; ++round_) {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        double step_ = (p < q ? erf(x) - p : q - erfc(x)) * (double)0.8862269f / exp(-x * x);
        x -= (isfinite(step_) != 0) ? step_ / (1 + x * step_) : 0;
    }
    return x;
}

static inline float kp_erfinvf(float p) {
    return copysign(kp_inverse_erf_float(fabs(p), 1 - fabs(p)), p);
}

static inline float kp_erfcinvf(float q) {
    return q > 1 ? -kp_inverse_erf_float(q - 1, 2 - q) : kp_inverse_erf_float(1 - q, q);
}

static inline float kp_normcdfinvf(float p) {
    return -1.41421356237309504880f * kp_erfcinvf(2 * p);
}

static inline double kp_erfcinv(double q) {
    return q > 1 ? -kp_inverse_erf_double(q - 1, 2 - q) : kp_inverse_erf_double(1 - q, q);
}

static inline float kp_expf_2(float x) {
#ifdef __NV_CL_C_VERSION
    return native_exp(x);
#else
    return kp_expf(x);
#endif
}

static inline float kp_sinf(float x) {
#ifdef __NV_CL_C_VERSION
    return native_sin(x);
#else
    return sin(x);
#endif
}

static inline float kp_fdividef(float x, float y) {
#ifdef __NV_CL_C_VERSION
    return native_divide(x, y);
#else
    return x / y;
#endif
}

static inline double kp_scale_directed(double a, double b, bool divides, int direction) {
    double nearest = divides ? a / b : a * b;
    if (a == 0 || b == 0 || !(isfinite(a) != 0) || !(isfinite(b) != 0)) {
        return nearest;
    }
    int first;
    int second;
    double left = frexp(a, &first);
    double right = frexp(b, &second);
    double scaled = ldexp(nearest, divides ? second - first : -first - second);
    double error = divides ? fma(-scaled, right, left) * right : fma(left, right, -scaled);
    if (direction == 0) {
        direction = (signbit(nearest) != 0) ? 1 : -1;
    }
    return error * direction > 0 ? nextafter(nearest, (double)(direction * INFINITY)) : nearest;
}

static inline double kp_ddiv_ru(double a, double b) {
    return kp_scale_directed(a, b, true, 1);
}

static inline double kp_dmul_rd(double a, double b) {
    return kp_scale_directed(a, b, false, -1);
}

static inline double kp_ddiv_rd(double a, double b) {
    return kp_scale_directed(a, b, true, -1);
}

static inline double kp_dmul_rz(double a, double b) {
    return kp_scale_directed(a, b, false, 0);
}

static inline uint kp_thread(void) {
    return ((uint)get_local_id(2) * (uint)get_local_size(1) + (uint)get_local_id(1)) * (uint)get_local_size(0) + (uint)get_local_id(0);
}

static inline uint kp_threads(void) {
    return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2);
}

static inline ulong kp_grid_group_block_rank(void) {
    return (1ul * (uint)get_group_id(2) * (uint)get_num_groups(1) + (uint)get_group_id(1)) * (uint)get_num_groups(0) + (uint)get_group_id(0);
}

static inline ulong kp_grid_group_num_blocks(void) {
    return 1ul * (uint)get_num_groups(0) * (uint)get_num_groups(1) * (uint)get_num_groups(2);
}

static inline ulong kp_grid_group_thread_rank(void) {
    return kp_grid_group_block_rank() * kp_threads() + kp_thread();
}

static inline ulong kp_grid_group_size(void) {
    return kp_grid_group_num_blocks() * kp_threads();
}

static inline kp_grid_group kp_this_grid(void) {
    return (kp_grid_group){0};
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    kp_grid_group grid = kp_this_grid();
    float x = fi[kp_grid_group_thread_rank()];
    __global float *out = fo + 8 * i;
    out[0] = kp_erfinvf(x / 4);
    out[1] = kp_normcdfinvf(exp2(-fabs(x) * 20));
    out[2] = kp_erfcinv(x / 4 + 1.0);
    out[3] = kp_fdividef(x, 3) + kp_sinf(x);
    out[4] = kp_expf_2(x);
    out[5] = kp_expf(x * 22) * exp2(-rint(x * 31));
    out[6] = kp_expf(i & 1 ? -INFINITY : x * 1000 + 5000) + kp_grid_group_size();
    out[7] = kp_erfcf(x * 2.2f) * (x > 0 ? kp_expf(x * x * 4.84f) : 1);
    double a = ldexp(x + 0.1, i % 3 ? 0 : -1040);
    double b = fi[i + 1] + 0.3;
    io[4 * i] = (int)as_long(kp_dmul_rd(a, b));
    io[4 * i + 1] = (int)as_long(kp_dmul_rz(a, b));
    io[4 * i + 2] = (int)as_long(kp_ddiv_ru(a, b));
    io[4 * i + 3] = (int)as_long(kp_ddiv_rd(a, b));
}

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Oversized shifts, plain casts of huge floats, exact division and mixed min.
// launch: grid=2,1,1 block=64,1,1 shared=0
#define x_ 1e6f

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

static inline float kp_sum_error(float a, float b, float sum) {
    float moved = sum - a;
    return (isinf(sum) != 0) && (isfinite(a) != 0) && (isfinite(b) != 0) ? -sum : a - (sum - moved) + (b - moved);
}

static inline float kp_add_directed(float a, float b, int direction) {
    float sum = a + b;
    float error = kp_sum_error(a, b, sum);
    if (sum == 0 && direction < 0) {
        return -(-a - b);
    }
    if (direction == 0) {
        direction = sum > 0 ? -1 : 1;
    }
    return (direction > 0 ? error > 0 : error < 0) ? nextafter(sum, direction * INFINITY) : sum;
}

static inline float kp_fadd_ru(float a, float b) {
    return kp_add_directed(a, b, 1);
}

static inline float kp_fadd_rd(float a, float b) {
    return kp_add_directed(a, b, -1);
}

static inline float kp_fmul_rz(float a, float b) {
    return convert_float_rtz((double)a * b);
}

static inline uint kp_shl(uint x, uint n) {
    return n < 32 ? x << n : 0;
}

static inline uint kp_shr(uint x, uint n) {
    return n < 32 ? x >> n : 0;
}

static inline int kp_sar(int x, uint n) {
    return x >> min(n, 31u);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __global int *out = io + 8 * i;
    uint count = ii[i] & 63;
    uint bits = ii[i + 1];
    float huge = fi[i] * 3e9f;
    out[0] = (kp_shl(1u, count) - 1) ^ kp_shr(bits, count) ^ kp_sar(ii[i + 2], count);
    out[1] = convert_int_sat(huge);
    out[2] = convert_uint_sat(huge);
    out[3] = as_int(kp_div(fi[i], fi[i + 1] + 4.5f));
    out[4] = as_int(kp_sqrtf(fabs(fi[i])));
    out[5] = min((uint)ii[i], 5u) + max(1l << 33, (long)ii[i]) / 4 + (int)abs(ii[i]) - 2000 + ((int)abs(ii[i]) - 2000 < 0);
    int scaled = ii[i];
    scaled = convert_int_sat(scaled * 0.37f);
    bool flag = false;
    flag = flag + (ii[i] & 256) != 0;
    out[6] = scaled + flag + (uchar)convert_uint_sat(fabs(fi[i]) * 60) + (short)convert_int_sat(fi[i] * 8000);
    out[7] = as_int(kp_fadd_ru(fi[i], 1e-9f)) - as_int(kp_fadd_rd(fi[i], 1e-9f)) + as_int(kp_fmul_rz(fi[i], 0.1f));
    int from_constant = i & 1 ? convert_int_sat(3e10f) : convert_int_sat(-1e20);
    fo[128 + i] = from_constant + ((float2)(fi[i], 1.0f)).x * x_;
    fo[i] = fmin((double)fi[i], 0.25) + pown((double)fi[i], 2) + sqrt((double)i);
}

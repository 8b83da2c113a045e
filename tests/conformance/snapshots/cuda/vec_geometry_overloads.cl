// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    float x;
    float y;
    float z;
} kp_float3;

static inline kp_float3 kp_make_float3(float x, float y, float z) {
    return (kp_float3){x, y, z};
}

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

// User functions named dot, length, cross, normalize and clamp keep their own meaning.
// launch: grid=2,1,1 block=64,1,1 shared=0
static float dot_(kp_float3 a, kp_float3 b) {
    return a.x * b.x + a.y * b.y + 2.0f * a.z * b.z;
}

static float length_(kp_float3 a) {
    return kp_sqrtf(dot_(a, a) + 1.0f);
}

static kp_float3 cross_(kp_float3 a, kp_float3 b) {
    return kp_make_float3(a.z * b.y - a.y * b.z, a.x * b.z - a.z * b.x, a.y * b.x - a.x * b.y);
}

static kp_float3 normalize_(kp_float3 a) {
    float inverse = kp_div(1.0f, length_(a));
    return kp_make_float3(a.x * inverse, a.y * inverse, a.z * inverse);
}

static float clamp_float(float lo, float hi, float v) {
    return fmin(fmax(v, lo), hi);
}

static kp_float3 clamp_float3(kp_float3 v, float lo, float hi) {
    return kp_make_float3(clamp_float(lo, hi, v.x), clamp_float(lo, hi, v.y), clamp_float(lo, hi, v.z));
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    kp_float3 a = kp_make_float3(fi[i], fi[i + 200], fi[i + 400]);
    kp_float3 b = kp_make_float3(fi[i + 1], fi[i + 301], fi[i + 601]);
    kp_float3 n = clamp_float3(normalize_(cross_(a, b)), -0.5f, 0.75f);
    fo[4 * i] = n.x;
    fo[4 * i + 1] = n.y;
    fo[4 * i + 2] = n.z;
    fo[4 * i + 3] = dot_(a, b) + length_(b);
}

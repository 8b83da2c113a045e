// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

template <class Vec, int Width, class Lane> __device__ Vec kp_vload(kp_ulong offset, const Lane *from) {
    Vec v;
    for (int i = 0; i < Width; ++i) ((Lane *)&v)[i] = from[Width * offset + i];
    return v;
}

template <int Width, class Vec, class Lane> __device__ void kp_vstore(Vec v, kp_ulong offset, Lane *to) {
    for (int i = 0; i < Width; ++i) to[Width * offset + i] = ((Lane *)&v)[i];
}

struct __align__(64) kp_int16 { int s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, se, sf; };

struct __align__(32) kp_float8 { float s0, s1, s2, s3, s4, s5, s6, s7; };

struct __align__(64) kp_float16 { float s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, se, sf; };

__device__ constexpr int2 kp_sd0(kp_int16 a) { return {a.sd, a.s0}; }
__device__ constexpr kp_float16 kp_make_float16(kp_float8 a, kp_float8 b) {
    return {a.s0, a.s1, a.s2, a.s3, a.s4, a.s5, a.s6, a.s7, b.s0, b.s1, b.s2, b.s3, b.s4, b.s5, b.s6, b.s7};
}
__device__ constexpr kp_float16 operator*(kp_float16 a, float b) {
    return {a.s0 * b, a.s1 * b, a.s2 * b, a.s3 * b, a.s4 * b, a.s5 * b, a.s6 * b, a.s7 * b, a.s8 * b,
        a.s9 * b, a.sa * b, a.sb * b, a.sc * b, a.sd * b, a.se * b, a.sf * b};
}
__device__ constexpr kp_float16 operator-(kp_float16 a, kp_float16 b) {
    return {a.s0 - b.s0, a.s1 - b.s1, a.s2 - b.s2, a.s3 - b.s3, a.s4 - b.s4, a.s5 - b.s5, a.s6 - b.s6,
        a.s7 - b.s7, a.s8 - b.s8, a.s9 - b.s9, a.sa - b.sa, a.sb - b.sb, a.sc - b.sc, a.sd - b.sd,
        a.se - b.se, a.sf - b.sf};
}
__device__ constexpr kp_float8 kp_s01234567(kp_float16 a) {
    return {a.s0, a.s1, a.s2, a.s3, a.s4, a.s5, a.s6, a.s7};
}
__device__ constexpr kp_float8 kp_s89abcdef(kp_float16 a) {
    return {a.s8, a.s9, a.sa, a.sb, a.sc, a.sd, a.se, a.sf};
}
__device__ constexpr kp_float8 operator+(kp_float8 a, float b) {
    return {a.s0 + b, a.s1 + b, a.s2 + b, a.s3 + b, a.s4 + b, a.s5 + b, a.s6 + b, a.s7 + b};
}
__device__ constexpr kp_float8 operator+(kp_float8 a, kp_float8 b) {
    return {a.s0 + b.s0, a.s1 + b.s1, a.s2 + b.s2, a.s3 + b.s3, a.s4 + b.s4, a.s5 + b.s5, a.s6 + b.s6,
        a.s7 + b.s7};
}
__device__ constexpr kp_float8 operator-(kp_float8 a) {
    return {-a.s0, -a.s1, -a.s2, -a.s3, -a.s4, -a.s5, -a.s6, -a.s7};
}
__device__ constexpr kp_float8 operator/(float a, kp_float8 b) {
    return {a / b.s0, a / b.s1, a / b.s2, a / b.s3, a / b.s4, a / b.s5, a / b.s6, a / b.s7};
}
__device__ constexpr kp_int16 kp_make_int16(int a) {
    return {a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a};
}
__device__ constexpr kp_int16 kp_sfedcba9876543210(kp_int16 a) {
    return {a.sf, a.se, a.sd, a.sc, a.sb, a.sa, a.s9, a.s8, a.s7, a.s6, a.s5, a.s4, a.s3, a.s2, a.s1, a.s0};
}
__device__ constexpr kp_int16 operator%(kp_int16 a, kp_int16 b) {
    return {a.s0 % b.s0, a.s1 % b.s1, a.s2 % b.s2, a.s3 % b.s3, a.s4 % b.s4, a.s5 % b.s5, a.s6 % b.s6,
        a.s7 % b.s7, a.s8 % b.s8, a.s9 % b.s9, a.sa % b.sa, a.sb % b.sb, a.sc % b.sc, a.sd % b.sd,
        a.se % b.se, a.sf % b.sf};
}
__device__ constexpr kp_int16 operator*(kp_int16 a, kp_int16 b) {
    return {a.s0 * b.s0, a.s1 * b.s1, a.s2 * b.s2, a.s3 * b.s3, a.s4 * b.s4, a.s5 * b.s5, a.s6 * b.s6,
        a.s7 * b.s7, a.s8 * b.s8, a.s9 * b.s9, a.sa * b.sa, a.sb * b.sb, a.sc * b.sc, a.sd * b.sd,
        a.se * b.se, a.sf * b.sf};
}
__device__ constexpr kp_int16 operator+(kp_int16 a, int b) {
    return {a.s0 + b, a.s1 + b, a.s2 + b, a.s3 + b, a.s4 + b, a.s5 + b, a.s6 + b, a.s7 + b, a.s8 + b,
        a.s9 + b, a.sa + b, a.sb + b, a.sc + b, a.sd + b, a.se + b, a.sf + b};
}
__device__ constexpr kp_int16 operator+(kp_int16 a, kp_int16 b) {
    return {a.s0 + b.s0, a.s1 + b.s1, a.s2 + b.s2, a.s3 + b.s3, a.s4 + b.s4, a.s5 + b.s5, a.s6 + b.s6,
        a.s7 + b.s7, a.s8 + b.s8, a.s9 + b.s9, a.sa + b.sa, a.sb + b.sb, a.sc + b.sc, a.sd + b.sd,
        a.se + b.se, a.sf + b.sf};
}
__device__ constexpr kp_int16 operator/(kp_int16 a, int b) {
    return {a.s0 / b, a.s1 / b, a.s2 / b, a.s3 / b, a.s4 / b, a.s5 / b, a.s6 / b, a.s7 / b, a.s8 / b,
        a.s9 / b, a.sa / b, a.sb / b, a.sc / b, a.sd / b, a.se / b, a.sf / b};
}
__device__ constexpr kp_int16 operator~(kp_int16 a) {
    return {~a.s0, ~a.s1, ~a.s2, ~a.s3, ~a.s4, ~a.s5, ~a.s6, ~a.s7, ~a.s8, ~a.s9, ~a.sa, ~a.sb, ~a.sc, ~a.sd,
        ~a.se, ~a.sf};
}
__device__ inline int2 kp_set_s9c(kp_int16 *a, int2 b) { a->s9 = b.x; a->sc = b.y; return b; }
__device__ inline kp_float8 kp_fabs(kp_float8 a) {
    return {fabsf(a.s0), fabsf(a.s1), fabsf(a.s2), fabsf(a.s3), fabsf(a.s4), fabsf(a.s5), fabsf(a.s6),
        fabsf(a.s7)};
}
__device__ inline kp_float8 kp_set_s89abcdef(kp_float16 *a, kp_float8 b) {
    a->s8 = b.s0; a->s9 = b.s1; a->sa = b.s2; a->sb = b.s3; a->sc = b.s4; a->sd = b.s5; a->se = b.s6;
        a->sf = b.s7; return b;
}

// Arithmetic on 8- and 16-wide vectors, with hexadecimal component names in both cases.
// launch: grid=2,1,1 block=32,1,1 shared=0
__device__ inline kp_float16 blend(kp_float16 a, kp_float8 b) {
    return a * 2 - kp_make_float16(b, -b);
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    kp_int16 v = kp_vload<kp_int16, 16>((kp_ulong)g, ii);
    v = v / 7 + v % kp_make_int16(5) * ~kp_sfedcba9876543210(v);
    v.sa = v.sb + v.sf;
    kp_set_s9c(&v, kp_sd0(v));
    v = v + 1;
    kp_vstore<16>(v, (kp_ulong)g, io);
    kp_float16 f = blend(((const kp_float16 *)fi)[g], kp_vload<kp_float8, 8>((kp_ulong)g, fi));
    kp_set_s89abcdef(&f, kp_s89abcdef(f) + 1.0f / (kp_fabs(kp_s01234567(f)) + 1));
    ((kp_float16 *)fo)[g] = f;
}

}  // namespace opencl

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

template <class Num, class Lane> __device__ Num kp_fract(Num x, Lane *whole) {
    *whole = floor(x);
    Num below_one = sizeof(Lane) == 8 ? (Num)0x1.fffffffffffffp-1 : sizeof(Lane) == 4 ? (Num)0x1.fffffep-1f : (Num)0x1.ffcp-1f;
    return x != x || x == 0 ? x : isinf(x) ? copysign((Num)0, x) : fmin(x - floor(x), below_one);
}

template <class Num, class Lane> __device__ Num kp_modf(Num x, Lane *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? 0 : x - trunc(x), x);
}

template <class Num, class Lane> __device__ Num kp_sincos(Num x, Lane *cosine) {
    Num sine, other;
    if constexpr (sizeof(Num) == 8) sincos(x, &sine, &other);
    else sincosf(x, &sine, &other);
    *cosine = other;
    return sine;
}

// OpenCL promises seven bits of the quotient, and CUDA three.
template <class Num> __device__ Num kp_remquo(Num x, Num y, int *quotient) {
    Num result = remainder(x, y), divisor = fabs(y), part = fmod(fabs(x), 128 * divisor);
    int bits = result != result ? 0 : (int)rint(part / divisor - remainder(part, divisor) / divisor) & 127;
    *quotient = (x < 0) != (y < 0) ? -bits : bits;
    return result;
}

__device__ constexpr float2 kp_zw(float4 a) { return {a.z, a.w}; }
__device__ constexpr float2 operator*(float2 a, float b) { return {a.x * b, a.y * b}; }
__device__ inline float2 kp_frexp(float2 a, int2 *b) { return {frexpf(a.x, &b->x), frexpf(a.y, &b->y)}; }
__device__ inline float4 kp_fract(float4 a, float4 *b) {
    return {kp_fract<float>(a.x, &b->x), kp_fract<float>(a.y, &b->y), kp_fract<float>(a.z, &b->z),
        kp_fract<float>(a.w, &b->w)};
}

// Math functions that return a second result through private, local and global pointers.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    __shared__ float cosines[32];
    int g = kp_global_x();
    int l = (int)threadIdx.x;
    float4 v = kp_vload<float4, 4>((kp_ulong)g, fi);
    float *out = fo + 16 * g;
    float4 whole;
    kp_vstore<4>(kp_fract(v, &whole), 0ULL, out);
    kp_vstore<4>(whole, 1ULL, out);
    out[8] = kp_modf<float>(v.x, out + 9);
    out[10] = kp_sincos<float>(v.y, &cosines[l]);
    out[11] = cosines[l];
    int2 exponent;
    kp_vstore<2>(kp_frexp(kp_zw(v) * 100, &exponent), 6ULL, out);
    kp_vstore<2>(exponent, (kp_ulong)(2 * g), io);
    int quotient;
    out[14] = kp_remquo<float>(v.x * 16, 0.75f, &quotient);
    io[4 * g + 2] = quotient % 128;
    out[15] = frexpf(v.y, io + 4 * g + 3);
}

}  // namespace opencl

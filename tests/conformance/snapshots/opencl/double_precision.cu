// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// double scalars and vectors under the fp64 pragma keep bits that float would lose.

// launch: grid=2,1,1 block=32,1,1 shared=0

namespace opencl {

typedef unsigned long long kp_ulong;

template <class To, class From> __device__ To kp_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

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

template <class Num, class Lane, int Width, class Vec> __device__ Num kp_dot(Vec a, Vec b) {
    Num sum = (Num)((Lane *)&a)[0] * (Num)((Lane *)&b)[0];
    for (int i = 1; i < Width; ++i) sum += (Num)((Lane *)&a)[i] * (Num)((Lane *)&b)[i];
    return sum;
}

// The sum of the squares, after any scaling that keeps it from overflow and underflow. Gives the factor too.
template <class Num, class Lane, int Width, class Vec> __device__ Num kp_scaled_square(Vec *v, Num *factor) {
    Num square = kp_dot<Num, Lane, Width>(*v, *v), large = sizeof(Num) == 8 ? (Num)0x1p600 : (Num)0x1p90f;
    *factor = 1;
    if (sizeof(Lane) == 2 || (square > (sizeof(Num) == 8 ? (Num)0x1p-900 : (Num)0x1p-100f) && !isinf(square))) return square;
    *factor = square > 1 ? 1 / large : large;
    for (int i = 0; i < Width; ++i) ((Lane *)v)[i] = ((Lane *)v)[i] * *factor;
    return kp_dot<Num, Lane, Width>(*v, *v);
}

template <class Num, class Lane, int Width, class Vec> __device__ Num kp_length(Vec v) {
    Num factor, length = sqrt(kp_scaled_square<Num, Lane, Width>(&v, &factor));
    return factor == 1 ? length : length / factor;
}

template <class Num> __device__ bool kp_top_bit(Num x) { return x >> (8 * sizeof(Num) - 1) & 1; }

// The lane of a vector chooses by its top bit, and a scalar by any.
template <class Num, int Width, class Mask> __device__ Num kp_select(Num a, Num b, Mask mask) { return (Width > 1 ? kp_top_bit(mask) : mask != 0) ? b : a; }

struct __align__(32) kp_double3 { double x, y, z; };

struct __align__(32) kp_double4 { double x, y, z, w; };

__device__ constexpr double2 kp_xy(kp_double4 a) { return {a.x, a.y}; }
__device__ constexpr double2 kp_zw(kp_double4 a) { return {a.z, a.w}; }
__device__ constexpr kp_double3 kp_xyz(kp_double4 a) { return {a.x, a.y, a.z}; }
__device__ constexpr kp_double4 kp_wzyx(kp_double4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr kp_double4 kp_yzwx(kp_double4 a) { return {a.y, a.z, a.w, a.x}; }
__device__ constexpr kp_double4 operator*(kp_double4 a, double b) {
    return {a.x * b, a.y * b, a.z * b, a.w * b};
}
__device__ constexpr kp_double4 operator+(kp_double4 a, double b) {
    return {a.x + b, a.y + b, a.z + b, a.w + b};
}
__device__ constexpr kp_double4 operator-(kp_double4 a, double b) {
    return {a.x - b, a.y - b, a.z - b, a.w - b};
}
__device__ constexpr longlong2 operator>(double2 a, double2 b) { return {-(a.x > b.x), -(a.y > b.y)}; }
__device__ constexpr longlong2 operator>>(longlong2 a, long long b) {
    return {a.x >> (b & 63), a.y >> (b & 63)};
}
__device__ inline double2 kp_exp(double2 a) { return {exp(a.x), exp(a.y)}; }
__device__ inline double2 kp_select(double2 a, double2 b, longlong2 c) {
    return {kp_select<double, 2>(a.x, b.x, c.x), kp_select<double, 2>(a.y, b.y, c.y)};
}
__device__ inline double2 kp_sin(double2 a) { return {sin(a.x), sin(a.y)}; }
__device__ inline float2 kp_convert_float2(double2 a) { return {(float)a.x, (float)a.y}; }
__device__ inline int2 kp_convert_int2(longlong2 a) { return {(int)a.x, (int)a.y}; }
__device__ inline int4 kp_convert_int4(kp_double4 a) { return {(int)a.x, (int)a.y, (int)a.z, (int)a.w}; }
__device__ inline kp_double4 kp_convert_double4(float4 a) {
    return {(double)a.x, (double)a.y, (double)a.z, (double)a.w};
}

constexpr double kp_M_PI = 3.141592653589793;
constexpr double kp_DBL_EPSILON = 0x1p-52;

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    kp_double4 v = kp_convert_double4(kp_vload<float4, 4>((kp_ulong)g, fi));
    kp_double4 shifted = v + 0x1p36;
    int *out = io + 16 * g;
    kp_vstore<4>(kp_convert_int4((kp_wzyx(shifted) - 0x1p36) * 256), 0ULL, out);
    kp_vstore<2>(kp_as<int2>(v.x / 3.0), 2ULL, out);
    kp_vstore<2>(kp_as<int2>(sqrt(fabs(v.y))), 3ULL, out);
    kp_vstore<2>(kp_as<int2>(fma(v.z, kp_M_PI, kp_DBL_EPSILON)), 4ULL, out);
    longlong2 greater = kp_xy(v) > kp_zw(v);
    kp_vstore<2>(kp_convert_int2(greater >> 40), 5ULL, out);
    out[12] = __float_as_int(__double2float_rz(v.w / 7));
    out[13] = (long long)rint(v.x * 1e12 / 7) % 1000003;
    out[14] = sizeof(kp_double3) + 100 * sizeof(double);
    kp_vstore<2>(kp_convert_float2(kp_select(kp_exp(kp_xy(v)), kp_sin(kp_zw(v)), greater)), (kp_ulong)(2 * g), fo);
    fo[4 * g + 2] = kp_dot<double, double, 4>(v, kp_yzwx(v)) + kp_length<double, double, 3>(kp_xyz(v));
    fo[4 * g + 3] = (log1p(v.x * 1e-6) - v.x * 1e-6) * 1e12;
}

}  // namespace opencl

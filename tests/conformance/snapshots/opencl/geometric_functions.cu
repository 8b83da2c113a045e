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

template <class Num, class Lane, int Width, class Vec> __device__ Num kp_dot(Vec a, Vec b) {
    Num sum = (Num)((Lane *)&a)[0] * (Num)((Lane *)&b)[0];
    for (int i = 1; i < Width; ++i) sum += (Num)((Lane *)&a)[i] * (Num)((Lane *)&b)[i];
    return sum;
}

template <class Num, class Lane, int Width, class Vec> __device__ Vec kp_cross(Vec a, Vec b) {
    Vec product = {};
    product.x = (Num)a.y * b.z - (Num)a.z * b.y;
    product.y = (Num)a.z * b.x - (Num)a.x * b.z;
    product.z = (Num)a.x * b.y - (Num)a.y * b.x;
    return product;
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

template <class Num, class Lane, int Width, class Vec> __device__ Num kp_distance(Vec a, Vec b) {
    for (int i = 0; i < Width; ++i) ((Lane *)&a)[i] = (Num)((Lane *)&a)[i] - (Num)((Lane *)&b)[i];
    return kp_length<Num, Lane, Width>(a);
}

template <class Num, class Lane, int Width, class Vec> __device__ Vec kp_normalize(Vec v) {
    Num factor, square = kp_scaled_square<Num, Lane, Width>(&v, &factor);
    if (isinf(square)) {
        for (int i = 0; i < Width; ++i) ((Lane *)&v)[i] = copysign((Num)(isinf((Num)((Lane *)&v)[i]) ? 1 : 0), (Num)((Lane *)&v)[i]);
        square = kp_dot<Num, Lane, Width>(v, v);
    }
    Num inverse = square == 0 ? 1 : rsqrt(square);
    for (int i = 0; i < Width; ++i) ((Lane *)&v)[i] = ((Lane *)&v)[i] * inverse;
    return v;
}

struct __align__(16) kp_float3 { float x, y, z; };

__device__ constexpr float2 kp_xy(float4 a) { return {a.x, a.y}; }
__device__ constexpr float2 kp_zw(float4 a) { return {a.z, a.w}; }
__device__ constexpr float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ constexpr float4 operator+(float4 a, float b) { return {a.x + b, a.y + b, a.z + b, a.w + b}; }
__device__ constexpr kp_float3 kp_wzy(float4 a) { return {a.w, a.z, a.y}; }
__device__ constexpr kp_float3 kp_xyz(float4 a) { return {a.x, a.y, a.z}; }

// dot, cross, length, distance and normalize at widths 1 to 4.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    float4 a = kp_vload<float4, 4>((kp_ulong)g, fi);
    float4 b = kp_vload<float4, 4>((kp_ulong)(g + 64), fi);
    float *out = fo + 16 * g;
    kp_vstore<4>(kp_cross<float, float, 4>(a, b) + 1, 0ULL, out);
    kp_vstore<3>(kp_normalize<float, float, 3>(kp_cross<float, float, 3>(kp_xyz(a), kp_wzy(b))), 0ULL, out + 4);
    out[7] = kp_dot<float, float, 4>(a, b);
    out[8] = kp_dot<float, float, 3>(kp_xyz(a), kp_xyz(b)) + kp_dot<float, float, 1>(a.w, b.x);
    out[9] = kp_length<float, float, 4>(a);
    out[10] = kp_length<float, float, 1>(a.x) + kp_length<float, float, 2>(kp_xy(b));
    out[11] = kp_distance<float, float, 3>(kp_xyz(a), kp_xyz(b));
    out[12] = kp_normalize<float, float, 1>(a.y);
    out[13] = kp_distance<float, float, 1>(a.z, b.z);
    kp_vstore<2>(kp_normalize<float, float, 2>(kp_zw(b)) + kp_xy(a), 7ULL, out);
}

}  // namespace opencl

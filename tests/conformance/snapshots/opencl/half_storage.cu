// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// vload_half and vstore_half, with each rounding mode, from float and double.

// launch: grid=2,1,1 block=32,1,1 shared=0

namespace opencl {

typedef unsigned long long kp_ulong;

// OpenCL's half, without cuda_fp16.h, which NVRTC lacks. It computes in float, and rounds after each operation.
struct kp_half {
    unsigned short bits;
    __device__ operator float() const {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
    __device__ kp_half &operator=(float value) {
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return *this;
    }
};

template <class Num> __device__ kp_half kp_to_half(Num value) {
    kp_half result;
    if constexpr (sizeof(Num) == 8) asm("cvt.rn.f16.f64 %0, %1;" : "=h"(result.bits) : "d"((double)value));
    else result = (float)value;
    return result;
}

// Mode is 0 for the nearest, 1 towards zero, 2 up and 3 down.
template <int Mode, class Num> __device__ kp_half kp_round_to_half(Num value) {
    kp_half result = kp_to_half(value);
    double wanted = value, nearest = (float)result;
    bool up = Mode == 2 || (Mode == 1 && wanted < 0);
    if (Mode != 0 && (up ? nearest < wanted : nearest > wanted)) result.bits += up == (result.bits < 0x8000) ? 1 : -1;
    return result;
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

template <class Vec, int Width, int Stride> __device__ Vec kp_vload_half(kp_ulong offset, const kp_half *from) {
    Vec v;
    for (int i = 0; i < Width; ++i) ((float *)&v)[i] = from[Stride * offset + i];
    return v;
}

template <class Lane, int Width, int Stride, int Mode, class Vec> __device__ void kp_vstore_half(Vec v, kp_ulong offset, kp_half *to) {
    for (int i = 0; i < Width; ++i) to[Stride * offset + i] = kp_round_to_half<Mode>(((Lane *)&v)[i]);
}

struct __align__(16) kp_float3 { float x, y, z; };

__device__ constexpr double2 operator/(double2 a, double b) { return {a.x / b, a.y / b}; }
__device__ constexpr float2 kp_xy(float4 a) { return {a.x, a.y}; }
__device__ constexpr float4 kp_yyxx(kp_float3 a) { return {a.y, a.y, a.x, a.x}; }
__device__ constexpr float4 operator*(float4 a, float4 b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w};
}
__device__ constexpr float4 operator+(float4 a, float4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}
__device__ constexpr kp_float3 kp_xyz(float4 a) { return {a.x, a.y, a.z}; }
__device__ constexpr kp_float3 kp_zyx(float4 a) { return {a.z, a.y, a.x}; }
__device__ inline double2 kp_convert_double2(float2 a) { return {(double)a.x, (double)a.y}; }

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    kp_half *out = (kp_half *)(io + 16 * g);
    float4 v = kp_vload<float4, 4>((kp_ulong)g, fi) * float4{1.2345f, 1e-5f, 31000.7f, 1e-8f};
    kp_vstore_half<float, 4, 4, 0>(v, 0ULL, out);
    kp_vstore_half<float, 4, 4, 1>(v, 1ULL, out);
    kp_vstore_half<float, 4, 4, 2>(v, 2ULL, out);
    kp_vstore_half<float, 4, 4, 3>(v, 3ULL, out);
    kp_vstore_half<float, 3, 4, 0>(kp_xyz(v), 4ULL, out);
    kp_vstore_half<float, 3, 3, 0>(kp_zyx(v), 7ULL, out);
    kp_vstore_half<double, 1, 1, 0>(n * 1.000001, 24ULL, out);
    kp_vstore_half<double, 2, 2, 1>(kp_convert_double2(kp_xy(v)) / 3, 13ULL, out);
    kp_vstore<4>(kp_vload_half<float4, 4, 4>(1ULL, out) + kp_yyxx(kp_vload_half<kp_float3, 3, 4>(4ULL, out)), (kp_ulong)g, fo);
    kp_vstore_half<float, 1, 1, 0>(0.0f, 19ULL, out); // some drivers write the fourth lane of three
    fo[256 + g] = kp_vload_half<float, 1, 1>(24ULL, out);
}

}  // namespace opencl

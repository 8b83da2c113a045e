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

struct __align__(16) kp_int3 { int x, y, z; };

__device__ constexpr float2 kp_wy(float4 a) { return {a.w, a.y}; }
__device__ constexpr float2 operator/(float2 a, float2 b) { return {a.x / b.x, a.y / b.y}; }
__device__ constexpr int2 kp_xy(int4 a) { return {a.x, a.y}; }
__device__ constexpr int2 kp_yw(int4 a) { return {a.y, a.w}; }
__device__ constexpr int2 kp_yz(int4 a) { return {a.y, a.z}; }
__device__ constexpr int2 kp_zw(int4 a) { return {a.z, a.w}; }
__device__ constexpr int2 kp_zx(int4 a) { return {a.z, a.x}; }
__device__ constexpr int2 operator*(int2 a, int b) { return {a.x * b, a.y * b}; }
__device__ constexpr int2 operator+(int2 a, int2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ constexpr int2 operator-(int2 a, int b) { return {a.x - b, a.y - b}; }
__device__ constexpr int2 operator>>(int2 a, int2 b) { return {a.x >> (b.x & 31), a.y >> (b.y & 31)}; }
__device__ constexpr int2 operator^(int2 a, int2 b) { return {a.x ^ b.x, a.y ^ b.y}; }
__device__ constexpr int4 kp_wzyx(int4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr int4 operator-(int4 a, int4 b) { return {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w}; }
__device__ constexpr kp_int3 kp_make_int3(int2 a, int b) { return {a.x, a.y, b}; }
__device__ inline float2 kp_set_wy(float4 *a, float2 b) { a->w = b.x; a->y = b.y; return b; }
__device__ inline int2 kp_set_yw(int4 *a, int2 b) { a->y = b.x; a->w = b.y; return b; }
__device__ inline int2 kp_set_yz(int4 *a, int2 b) { a->y = b.x; a->z = b.y; return b; }
__device__ inline int2 kp_set_zw(int4 *a, int2 b) { a->z = b.x; a->w = b.y; return b; }
__device__ inline int2 kp_set_zx(int4 *a, int2 b) { a->z = b.x; a->x = b.y; return b; }
__device__ inline int4 kp_set_wzyx(int4 *a, int4 b) {
    a->w = b.x; a->z = b.y; a->y = b.z; a->x = b.w; return b;
}

// Compound assignment and increments on swizzles evaluate their target once.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int4 rows[3] = {kp_vload<int4, 4>((kp_ulong)g, ii), kp_vload<int4, 4>((kp_ulong)(g + 64), ii), kp_vload<int4, 4>((kp_ulong)(g + 128), ii)};
    int at = 0;
    int4 *tmp = &rows[at++];
    kp_set_zx(tmp, kp_zx(*tmp) + kp_xy(rows[2]));
    int4 *tmp_2 = &rows[at++];
    kp_set_yw(tmp_2, kp_yw(*tmp_2) * 3);
    kp_set_wzyx(&rows[at], kp_wzyx(rows[at]) - rows[at]);
    kp_set_zw(&rows[0], kp_zw(rows[0]) ^ kp_xy(rows[1]));
    kp_set_yz(&rows[1], kp_yz(rows[1]) >> int2{1, 2});
    rows[2].y++;
    int2 tmp_3 = kp_yw(rows[0]);
    kp_set_yw(&rows[0], tmp_3 - 1);
    int2 before = tmp_3;
    for (int r = 0; r < 3; r++) {
        kp_vstore<4>(rows[r], (kp_ulong)(4 * g + r), io);
    }
    kp_vstore<3>(kp_make_int3(before, at), 0ULL, io + 16 * g + 12);
    float4 *out = (float4 *)fo;
    out[g] = kp_vload<float4, 4>((kp_ulong)g, fi);
    kp_set_wy(&out[g], kp_wy(out[g]) / float2{2.0f, (float)-4});
}

}  // namespace opencl

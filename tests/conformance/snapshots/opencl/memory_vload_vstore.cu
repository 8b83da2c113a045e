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

struct __align__(8) kp_uchar8 { unsigned char s0, s1, s2, s3, s4, s5, s6, s7; };

struct __align__(32) kp_int8 { int s0, s1, s2, s3, s4, s5, s6, s7; };

struct __align__(64) kp_float16 { float s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, se, sf; };

__device__ constexpr int4 operator*(int4 a, int4 b) { return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w}; }
__device__ constexpr kp_uchar8 kp_s76543210(kp_uchar8 a) {
    return {a.s7, a.s6, a.s5, a.s4, a.s3, a.s2, a.s1, a.s0};
}
__device__ inline int4 kp_convert_int4(short4 a) { return {(int)a.x, (int)a.y, (int)a.z, (int)a.w}; }

// vloadn and vstoren at addresses aligned only to the element, in all address spaces.
// launch: grid=2,1,1 block=32,1,1 shared=0
__constant__ const short steps[9] = {3, (short)-1, 4, (short)-1, 5, (short)-9, 2, (short)-6, 5};

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    __shared__ int tile[132];
    int g = kp_global_x();
    int l = (int)threadIdx.x;
    int scratch[9];
    kp_vstore<8>(kp_vload<kp_int8, 8>((kp_ulong)g, ii + 3), 0ULL, scratch + 1);
    kp_vstore<4>(kp_vload<int4, 4>(1ULL, scratch), (kp_ulong)l, tile + 1);
    __syncthreads();
    kp_vstore<4>(kp_vload<int4, 4>((kp_ulong)(31 - l), tile + 1) * kp_convert_int4(kp_vload<short4, 4>((kp_ulong)(g & 1), steps + 1)), (kp_ulong)g, io + 1);
    kp_uchar8 bytes = kp_vload<kp_uchar8, 8>((kp_ulong)g, (const unsigned char *)ii + 1);
    kp_vstore<8>(kp_s76543210(bytes), (kp_ulong)g, (unsigned char *)(io + 300) + 3);
    kp_vstore<2>(kp_vload<longlong2, 2>((kp_ulong)g, (const long long *)ii + 1), (kp_ulong)g, (long long *)(io + 502));
    if (g < 60) {
        kp_vstore<16>(kp_vload<kp_float16, 16>((kp_ulong)g, fi + 5), (kp_ulong)g, fo + 7);
    }
}

}  // namespace opencl

// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// A __local parameter, and whole vectors and structs copied through volatile pointers.

// launch: grid=2,1,1 block=32,1,1 shared=512

namespace opencl {

typedef unsigned long long kp_ulong;

// Given++ cannot copy a volatile struct, so this copies its words.
template <class Word, class Num> __device__ Num kp_load_volatile(const volatile Num *from) {
    Word words[sizeof(Num) / sizeof(Word)];
    for (unsigned i = 0; i < sizeof(Num) / sizeof(Word); ++i) words[i] = ((const volatile Word *)from)[i];
    Num value;
    memcpy(&value, words, sizeof value);
    return value;
}

template <class Word, class Num> __device__ Num kp_store_volatile(volatile Num *to, Num value) {
    Word words[sizeof(Num) / sizeof(Word)];
    memcpy(words, &value, sizeof value);
    for (unsigned i = 0; i < sizeof(Num) / sizeof(Word); ++i) ((volatile Word *)to)[i] = words[i];
    return value;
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

__device__ constexpr int2 kp_zw(int4 a) { return {a.z, a.w}; }
__device__ constexpr int2 operator+(int2 a, int b) { return {a.x + b, a.y + b}; }
__device__ constexpr int4 operator*(int4 a, int b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
__device__ constexpr int4 operator+(int4 a, int b) { return {a.x + b, a.y + b, a.z + b, a.w + b}; }
__device__ inline int2 kp_set_zw(volatile int4 *a, int2 b) { a->z = b.x; a->w = b.y; return b; }

struct Small {
    short tag;
    signed char code;
};

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    extern __shared__ __align__(128) unsigned char kp_shared[];
    volatile int4 *tile = (volatile int4 *)kp_shared;
    int g = kp_global_x();
    int n = ii[g];
    int l = (int)threadIdx.x;
    __shared__ volatile Small smalls[32];
    kp_store_volatile<kp_ulong>(&tile[l], kp_vload<int4, 4>((kp_ulong)g, ii));
    kp_set_zw(&tile[l], kp_zw(kp_load_volatile<kp_ulong>(&tile[l])) + n);
    kp_store_volatile<unsigned short>(&smalls[l], Small{(short)n, (signed char)g});
    __syncthreads();
    int4 other = kp_load_volatile<kp_ulong>(&tile[31 - l]);
    Small small = kp_load_volatile<unsigned short>(&smalls[l ^ 1]);
    kp_vstore<4>(other * small.tag + small.code, (kp_ulong)g, io);
}

}  // namespace opencl

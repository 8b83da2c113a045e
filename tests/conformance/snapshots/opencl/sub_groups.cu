// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// Sub-group functions with 16 lanes, in a group that leaves the last one short.

// launch: grid=2,1,1 block=40,1,1 shared=0

// options: -cl-std=CL3.0

namespace opencl {

typedef unsigned long long kp_ulong;

#ifdef __CUDACC_RTC__
constexpr float kp_infinity = __builtin_bit_cast(float, 0x7f800000);
#else
constexpr float kp_infinity = __builtin_huge_valf();
#endif

template <class Num> __device__ constexpr Num kp_highest() {
    return (Num)-1 > 0 ? (Num)-1 : (Num)(~0ULL >> (65 - 8 * sizeof(Num)));
}

template <class Num> __device__ constexpr Num kp_lowest() { return (Num)~kp_highest<Num>(); }

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

__device__ inline kp_ulong kp_get_local_linear_id() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline unsigned kp_group_size() { return blockDim.x * blockDim.y * blockDim.z; }

template <int Lanes> __device__ unsigned kp_get_sub_group_local_id() { return (unsigned)kp_get_local_linear_id() % Lanes; }

template <int Lanes> __device__ unsigned kp_get_sub_group_id() { return (unsigned)kp_get_local_linear_id() / Lanes; }

template <int Lanes> __device__ unsigned kp_get_num_sub_groups() { return (kp_group_size() + Lanes - 1) / Lanes; }

template <int Lanes> __device__ unsigned kp_get_max_sub_group_size() { return Lanes; }

template <int Lanes> __device__ unsigned kp_get_sub_group_size() { return min(kp_group_size() - kp_get_sub_group_id<Lanes>() * Lanes, (unsigned)Lanes); }

template <int Lanes> __device__ unsigned kp_sub_group_mask() {
    return ~0u >> (32 - kp_get_sub_group_size<Lanes>()) << kp_get_sub_group_id<Lanes>() * Lanes % 32;
}

template <int Lanes> __device__ int kp_sub_group_all(int predicate) { return __all_sync(kp_sub_group_mask<Lanes>(), predicate); }

template <int Lanes> __device__ int kp_sub_group_any(int predicate) { return __any_sync(kp_sub_group_mask<Lanes>(), predicate); }

template <int Lanes, class Num> __device__ Num kp_exchange(unsigned mask, Num value, unsigned lane) {
    unsigned words[(sizeof(Num) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (unsigned i = 0; i < (sizeof(Num) + 3) / 4; ++i) words[i] = __shfl_sync(mask, words[i], lane, Lanes);
    memcpy(&value, words, sizeof value);
    return value;
}

template <int Lanes, class Num> __device__ Num kp_sub_group_broadcast(Num value, unsigned lane) {
    return kp_exchange<Lanes>(kp_sub_group_mask<Lanes>(), value, lane);
}

struct kp_sum {
    template <class Num> __device__ static Num of(Num a, Num b) { return a + b; }
    template <class Num> __device__ static Num identity() { return 0; }
};

struct kp_least {
    template <class Num> __device__ static Num of(Num a, Num b) { return b < a || a != a ? b : a; }
    template <class Num> __device__ static Num identity() {
        if constexpr ((Num)0.5f != 0) return kp_infinity;
        else return kp_highest<Num>();
    }
};

struct kp_greatest {
    template <class Num> __device__ static Num of(Num a, Num b) { return b > a || a != a ? b : a; }
    template <class Num> __device__ static Num identity() {
        if constexpr ((Num)0.5f != 0) return -kp_infinity;
        else return kp_lowest<Num>();
    }
};

template <int Lanes, class Op, class Num> __device__ Num kp_sub_group_reduce(Num value) {
    unsigned lane = kp_get_sub_group_local_id<Lanes>(), size = kp_get_sub_group_size<Lanes>();
    for (unsigned distance = Lanes / 2; distance > 0; distance /= 2) {
        Num other = kp_sub_group_broadcast<Lanes>(value, min(lane + distance, size - 1));
        if (lane + distance < size) value = Op::of(value, other);
    }
    return kp_sub_group_broadcast<Lanes>(value, 0);
}

template <int Lanes, class Op, class Num> __device__ Num kp_sub_group_scan(Num value) {
    unsigned lane = kp_get_sub_group_local_id<Lanes>();
    for (unsigned distance = 1; distance < Lanes; distance *= 2) {
        Num other = kp_sub_group_broadcast<Lanes>(value, lane >= distance ? lane - distance : 0);
        if (lane >= distance) value = Op::of(other, value);
    }
    return value;
}

template <int Lanes, class Op, class Num> __device__ Num kp_sub_group_scan_before(Num value) {
    unsigned lane = kp_get_sub_group_local_id<Lanes>();
    Num before = kp_sub_group_broadcast<Lanes>(kp_sub_group_scan<Lanes, Op>(value), lane > 0 ? lane - 1 : 0);
    return lane > 0 ? before : Op::template identity<Num>();
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    int *out = io + 10 * g;
    out[0] = kp_get_sub_group_id<16>() + 10 * kp_get_sub_group_local_id<16>() + 1000 * kp_get_sub_group_size<16>();
    out[1] = kp_get_num_sub_groups<16>() + 10 * kp_get_max_sub_group_size<16>();
    out[2] = kp_sub_group_reduce<16, kp_sum, int>(n);
    out[3] = kp_sub_group_reduce<16, kp_least, long long>((long long)n << 33) >> 30;
    out[4] = kp_sub_group_scan<16, kp_sum, int>(n);
    out[5] = kp_sub_group_scan_before<16, kp_greatest, int>(n);
    out[6] = kp_sub_group_broadcast<16, int>(n, 3u);
    out[7] = !kp_sub_group_any<16>((int)(n > 900)) + 2 * !kp_sub_group_all<16>((int)(n > -900));
    fo[g] = kp_sub_group_reduce<16, kp_greatest, float>(fi[g]);
}

}  // namespace opencl

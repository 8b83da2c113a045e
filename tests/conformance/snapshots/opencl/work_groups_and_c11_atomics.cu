// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// Work-group functions over several warps, and the atomics of OpenCL 2.0.

// launch: grid=2,1,1 block=70,1,1 shared=0

// options: -cl-std=CL3.0

namespace opencl {

typedef unsigned long long kp_ulong;

#ifdef __CUDACC_RTC__
constexpr float kp_infinity = __builtin_bit_cast(float, 0x7f800000);
#else
constexpr float kp_infinity = __builtin_huge_valf();
#endif

template <class To, class From> __device__ To kp_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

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

template <class Num> __device__ Num kp_atomic_load(Num *object) { return *(volatile Num *)object; }

template <class Num> __device__ void kp_atomic_store(Num *object, Num value) { *(volatile Num *)object = value; }

template <class Bits, class Num> __device__ bool kp_compare_exchange(Num *object, Num *expected, Num desired) {
    Bits wanted = kp_as<Bits>(*expected), found = atomicCAS((Bits *)object, wanted, kp_as<Bits>(desired));
    if (found != wanted) *expected = kp_as<Num>(found);
    return found == wanted;
}

// CUDA's atomics are relaxed. A fence on each side gives the stronger orders.
template <class Num> __device__ Num kp_then_fence(Num result) {
    __threadfence();
    return result;
}

template <int Lanes> __device__ unsigned kp_get_sub_group_local_id() { return (unsigned)kp_get_local_linear_id() % Lanes; }

template <int Lanes> __device__ unsigned kp_get_sub_group_id() { return (unsigned)kp_get_local_linear_id() / Lanes; }

template <int Lanes> __device__ unsigned kp_get_num_sub_groups() { return (kp_group_size() + Lanes - 1) / Lanes; }

template <int Lanes> __device__ unsigned kp_get_sub_group_size() { return min(kp_group_size() - kp_get_sub_group_id<Lanes>() * Lanes, (unsigned)Lanes); }

template <int Lanes> __device__ unsigned kp_sub_group_mask() {
    return ~0u >> (32 - kp_get_sub_group_size<Lanes>()) << kp_get_sub_group_id<Lanes>() * Lanes % 32;
}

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

// Combines the totals of the first `warps` warps, each given by its last lane.
template <class Op, class Num> __device__ Num kp_across_warps(Num total, unsigned warps) {
    __shared__ Num totals[32];
    if (kp_get_sub_group_local_id<32>() + 1 == kp_get_sub_group_size<32>()) totals[kp_get_sub_group_id<32>()] = total;
    __syncthreads();
    Num result = Op::template identity<Num>();
    for (unsigned warp = 0; warp < warps; ++warp) result = Op::of(result, totals[warp]);
    __syncthreads();
    return result;
}

template <class Op, class Num> __device__ Num kp_work_group_reduce(Num value) {
    return kp_across_warps<Op>(kp_sub_group_scan<32, Op>(value), kp_get_num_sub_groups<32>());
}

template <class Op, bool Inclusive, class Num> __device__ Num kp_work_group_scan(Num value) {
    Num before = kp_sub_group_scan_before<32, Op>(value), through = Op::of(before, value);
    return Op::of(kp_across_warps<Op>(through, kp_get_sub_group_id<32>()), Inclusive ? through : before);
}

template <class Num> __device__ Num kp_work_group_broadcast(Num value, kp_ulong x, kp_ulong y, kp_ulong z) {
    __shared__ Num chosen;
    if (threadIdx.x == x && threadIdx.y == y && threadIdx.z == z) chosen = value;
    __syncthreads();
    value = chosen;
    __syncthreads();
    return value;
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    int *out = io + 16 + 6 * g;
    volatile int *counters = (volatile int *)io;
    out[0] = kp_work_group_reduce<kp_sum, int>(n);
    out[1] = kp_work_group_scan<kp_least, true, int>(n);
    out[2] = kp_work_group_scan<kp_sum, false, int>(n);
    out[3] = kp_work_group_broadcast<int>(n, 41ULL, 0, 0) + 10000 * !__syncthreads_or((int)(n > 990));
    fo[g] = kp_work_group_reduce<kp_greatest, float>(fi[g]);
    __threadfence();
    kp_then_fence(atomicAdd((int *)counters, n));
    atomicMax((int *)(counters + 1), n);
    volatile int *own = (volatile int *)(out + 4);
    __threadfence();
    kp_atomic_store<int>((int *)own, n);
    __threadfence();
    int expected = n & ~1;
    __threadfence();
    bool swapped = kp_then_fence(kp_compare_exchange<unsigned, int>((int *)own, &expected, 5));
    __threadfence();
    out[5] = swapped + 2 * expected + kp_then_fence(kp_atomic_load<int>((int *)own));
}

}  // namespace opencl

// Sub-group and work-group functions. A sub-group is a warp, or an aligned part of one with that many lanes.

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

template <int Lanes, class Num> __device__ Num kp_sub_group_shuffle(Num value, unsigned lane) { return kp_sub_group_broadcast<Lanes>(value, lane); }

template <int Lanes, class Num> __device__ Num kp_sub_group_shuffle_xor(Num value, unsigned bits) {
    return kp_sub_group_shuffle<Lanes>(value, kp_get_sub_group_local_id<Lanes>() ^ bits);
}

template <int Lanes, class Num> __device__ Num kp_sub_group_shuffle_up(Num value, unsigned distance) {
    return kp_sub_group_shuffle<Lanes>(value, kp_get_sub_group_local_id<Lanes>() - distance);
}

template <int Lanes, class Num> __device__ Num kp_sub_group_shuffle_down(Num value, unsigned distance) {
    return kp_sub_group_shuffle<Lanes>(value, kp_get_sub_group_local_id<Lanes>() + distance);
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

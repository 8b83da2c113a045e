// Operations on registers, in terms of the few that each instruction set defines. A mask is a bit for each lane, and
// may have the bits of later registers above those.

#define KP_VECTOR(T)                                                                                         \
    typedef T v##T __attribute__((vector_size(4 * KP_LANES)));                                               \
    typedef T h##T __attribute__((vector_size(2 * KP_LANES)));
// clang-format off
KP_VECTOR(u32) KP_VECTOR(i32) KP_VECTOR(f32) KP_VECTOR(u64) KP_VECTOR(i64) KP_VECTOR(f64)
// clang-format on

#define KP_BEGIN_TASK(Type)                                                                                  \
    const Launch launch = *kp_thread->launch;                                                                \
    const u64 kp_shared = kp_thread->shared;                                                                 \
    Type *const gangs = (Type *)scratch, *const gangs_end = gangs + launch.gang_count, *g;                   \
    KP_EACH_GANG __builtin_memcpy(g, launch.gangs + (g - gangs), sizeof(Gang));                              \
    u32 block0 = first % launch.grid[0], block1 = first / launch.grid[0] % launch.grid[1];                   \
    u32 block2 = first / launch.grid[0] / launch.grid[1], m, alive;
#define KP_EACH_BLOCK                                                                                        \
    for (; count--;                                                                                          \
         ++block0 == launch.grid[0] && (block0 = 0, ++block1 == launch.grid[1]) && (block1 = 0, ++block2))
#define KP_EACH_GANG for (g = gangs; g != gangs_end; ++g)
#define KP_ENTER(x, y, z) kp::enter(kp_thread, block0, block1, block2, x, y, z, l)
#define KP_ENTER_THREAD KP_ENTER(g->x + l, g->y, g->z)
#define KP_ENTER_LINEAR_THREAD                                                                               \
    KP_ENTER((g->x + l) % launch.block[0], (g->x + l) / launch.block[0] % launch.block[1],                   \
             (g->x + l) / launch.block[0] / launch.block[1])

namespace kp {

// The register that holds elements of a type, the indices of its lanes, and all its lanes as a mask.
template <class T> struct Register {
    typedef vu32 type, index;
    static constexpr u32 lanes = KP_LANES, all = (1u << lanes) - 1;
};
template <> struct Register<u64> {
    typedef vu64 type;
    typedef hu32 index;
    static constexpr u32 lanes = KP_LANES / 2, all = (1u << lanes) - 1;
};
template <class T> using Of = typename Register<T>::type;
template <class T> using Indices = typename Register<T>::index;

template <class T> KP_INLINE u64 element(u64 base, Indices<T> index, u32 lane, u32 scale, bool is_signed) {
    return base + (is_signed ? (u64)(i32)index[lane] : index[lane]) * scale;
}

// For what no instruction does.
template <class T, int scale, bool is_signed> static Of<T> load_lanes(u64 base, Indices<T> index, u32 mask) {
    Of<T> x = {};
    if (~mask & Register<T>::all) {
        KP_EACH_LANE(mask & Register<T>::all) x[l] = *(T *)element<T>(base, index, l, scale, is_signed);
        return x;
    }
    _Pragma("GCC unroll 16") for (u32 l = 0; l < Register<T>::lanes; ++l) x[l] =
        *(T *)element<T>(base, index, l, scale, is_signed);
    return x;
}

template <class T, int scale, bool is_signed> static void store_lanes(u64 base, Indices<T> index, u32 mask, Of<T> x) {
    KP_EACH_LANE(mask & Register<T>::all) *(T *)element<T>(base, index, l, scale, is_signed) = x[l];
}

template <int part, class V> KP_INLINE auto half(V x) {
    typedef __typeof__(x[0]) Half __attribute__((vector_size(sizeof(V) / 2)));
#if defined(__clang__) || __GNUC__ >= 12
#if KP_LANES == 16
    constexpr int n = 8 * part;
    return (Half)__builtin_shufflevector(x, x, n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7);
#elif KP_LANES == 8
    return (Half)__builtin_shufflevector(x, x, 4 * part, 4 * part + 1, 4 * part + 2, 4 * part + 3);
#else
    return (Half)__builtin_shufflevector(x, x, 2 * part, 2 * part + 1);
#endif
#else
    Half chosen;
    __builtin_memcpy(&chosen, (char *)&x + part * sizeof chosen, sizeof chosen);
    return chosen;
#endif
}

template <class T> KP_INLINE Indices<T> iota();

} // namespace kp

#include KP_INSTRUCTION_SET

namespace kp {

template <class T> KP_INLINE Indices<T> iota() {
    if constexpr (sizeof(T) == 8) return half<0>(KP_IOTA_u32);
    else return KP_IOTA_u32;
}

#ifdef KP_SCATTERS_BY_LANE
static inline vu64 load_scattered(vu64 addresses, u32 mask) {
    vu64 x = {};
    KP_EACH_LANE(mask & Register<u64>::all) x[l] = *(u64 *)addresses[l];
    return x;
}

static inline vu32 load_scattered(vu64 low, vu64 high, u32 mask) {
    vu64 addresses[] = {low, high};
    vu32 x = {};
    KP_EACH_LANE(mask & Register<u32>::all) x[l] = *((u32 **)addresses)[l];
    return x;
}

static inline void store_scattered(vu64 addresses, u32 mask, vu64 x) {
    KP_EACH_LANE(mask & Register<u64>::all) *(u64 *)addresses[l] = x[l];
}

static inline void store_scattered(vu64 low, vu64 high, u32 mask, vu32 x) {
    vu64 addresses[] = {low, high};
    KP_EACH_LANE(mask & Register<u32>::all) *((u32 **)addresses)[l] = x[l];
}
#endif

KP_INLINE void enter(Thread *thread, u32 block0, u32 block1, u32 block2, u32 x, u32 y, u32 z, u32 lane) {
    *(Index *)thread->block = {block0, block1, block2};
    *(Index *)thread->index = {x, y, z};
    thread->lane = lane;
}

// The lanes in which first + lane < limit, where the sum may wrap around.
template <u32 width, class T> KP_INLINE u32 lanes_below(T first, T limit) {
    constexpr u64 bias = T(-1) < 0 ? 1ul << (8 * sizeof(T) - 1) : 0, all = ~0ul >> (64 - 8 * sizeof(T));
    u64 count = first < limit ? ((u64)limit - (u64)first) & all : 0, to_wrap = (bias - (u64)first) & all;
    if (__builtin_expect(count >= width, 1)) return ~0u;
    u32 lanes = (1u << count) - 1;
    if (__builtin_expect(to_wrap - 1 < width - 1, 0))
        lanes |= ((1ul << least<u64>(((u64)limit - bias) & all, 32)) - 1) << to_wrap;
    return lanes;
}

KP_INLINE vu32 shift_left(vu32 x, vu32 n) { return n < 32 ? x << (n & 31) : 0; }
KP_INLINE vu64 shift_left(vu64 x, vu64 n) { return n < 64 ? x << (n & 63) : 0; }
KP_INLINE vu32 shift_right(vu32 x, vu32 n) { return n < 32 ? x >> (n & 31) : 0; }
KP_INLINE vu64 shift_right(vu64 x, vu64 n) { return n < 64 ? x >> (n & 63) : 0; }
KP_INLINE vi32 shift_right(vi32 x, vi32 n) { return x >> (vi32)least((vu32)n, vu32{} + 31); }
KP_INLINE vi64 shift_right(vi64 x, vi64 n) { return x >> (vi64)least((vu64)n, vu64{} + 63); }

KP_INLINE vf64 to_double(hu32 x) { return to_double((hi32)(x ^ 1u << 31)) + 0x1p31; }

// A double holds the quotient of two 32-bit numbers closely enough to round it right.
KP_INLINE vi32 divide(vi32 a, vi32 b) {
    return truncated(to_double(half<0>(a)) / to_double(half<0>(b)), to_double(half<1>(a)) / to_double(half<1>(b)));
}

KP_INLINE vu32 divide(vu32 a, vu32 b) {
    vf64 low = to_double(half<0>(a)) / to_double(half<0>(b)), high = to_double(half<1>(a)) / to_double(half<1>(b));
    return b == 1 ? a : (vu32)truncated(low, high);
}

template <class V> static inline V divide_wide(V a, V b) {
    if (!unequal((vu64)(a | b) >> 51, vu64{})) {
        // Adding 2^52 moves an integer into the low bits of a double, and back.
        vu64 magic = (vu64)(0x1p52 - vf64{});
        vf64 quotient = trunc(((vf64)((vu64)a | magic) - 0x1p52) / ((vf64)((vu64)b | magic) - 0x1p52));
        return (V)((vu64)(quotient + 0x1p52) ^ magic);
    }
    for (u32 l = 0; l < KP_LANES / 2; ++l) a[l] = divide(+a[l], +b[l]);
    return a;
}
KP_INLINE vi64 divide(vi64 a, vi64 b) { return divide_wide(a, b); }
KP_INLINE vu64 divide(vu64 a, vu64 b) { return divide_wide(a, b); }

#define KP_REMAINDER(V, U)                                                                                   \
    KP_INLINE V remainder_of(V a, V b) { return (V)((U)a - (U)divide(a, b) * (U)b); }
// clang-format off
KP_REMAINDER(vi32, vu32) KP_REMAINDER(vu32, vu32) KP_REMAINDER(vi64, vu64) KP_REMAINDER(vu64, vu64)
// clang-format on

KP_INLINE vu32 count_ones(vu32 x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

KP_INLINE vu64 count_ones(vu64 x) {
    x = (vu64)count_ones((vu32)x);
    return (x + (x >> 32)) & 127;
}

KP_INLINE vu64 leading_zeros(vu64 x) {
    vu64 words = (vu64)leading_zeros((vu32)x), high = words >> 32;
    return high == 32 ? 32 + (words & 63) : high;
}

KP_INLINE vi32 saturated_i32(vf32 x) { return x >= 0x1p31f ? 0x7fffffff : x == x ? truncated(x) : 0; }

KP_INLINE vu32 saturated_u32(vf32 x) {
    vu32 large = (vu32)truncated(x - 0x1p31f) ^ 1u << 31;
    return x >= 0x1p32f ? ~0u : x >= 0x1p31f ? large : x > 0 ? (vu32)truncated(x) : 0;
}

KP_INLINE vi32 saturated_i32(vf64 low, vf64 high) {
    vf64 most = 2147483647.0 - vf64{};
    return truncated(low == low ? least(low, most) : 0, high == high ? least(high, most) : 0);
}

// Whether the running lanes' indices are the first lane's plus `steps`.
template <class T> KP_INLINE bool follow(Indices<T> index, Indices<T> steps, u32 mask) {
    return !(differing(index, index[0] + steps) & mask & Register<T>::all) && index[0] < 0x7fffff00;
}

template <class T, int scale, bool is_signed> KP_INLINE Of<T> load_regular(u64 base, Indices<T> index, u32 mask) {
    if (follow<T>(index, iota<T>(), mask)) return load_strided<T, 1>(base + (u64)index[0] * scale, mask);
    if (follow<T>(index, Indices<T>{}, mask) && mask & 1) return Of<T>{} + *(T *)(base + (u64)index[0] * scale);
    return load_indexed<T, scale, is_signed>(base, index, mask);
}

template <class T, int scale, bool is_signed>
KP_INLINE void store_regular(u64 base, Indices<T> index, u32 mask, Of<T> x) {
    if (follow<T>(index, iota<T>(), mask)) store_strided<T, 1>(base + (u64)index[0] * scale, mask, x);
    else store_indexed<T, scale, is_signed>(base, index, mask, x);
}

// Updates whose results nobody reads are combined in a table of the processor's own, which has one entry for each
// remainder of the address. The list of the entries in use follows it, and the runtime applies those in the end.
enum { DEFERRED_ENTRIES = 1 << 14 };

template <class Op, class T> static void apply(u64 address, u64 bits) { locked(Op(), (T *)address, *(T *)&bits); }

template <class Op, class T> __attribute__((noinline)) static void replace(Thread *thread, T *address, T x) {
    if (!thread->deferred) return (void)atomic(Op(), (u64)address - thread->shared < (256u << 10), address, x);
    u32 position = (u64)address / sizeof(T) % DEFERRED_ENTRIES;
    Deferred &entry = thread->deferred[position];
    if (entry.address) entry.apply(entry.address, entry.bits);
    else ((u32 *)(thread->deferred + DEFERRED_ENTRIES))[thread->deferred_count++] = position;
    entry.address = (u64)address, entry.apply = apply<Op, T>, *(T *)&entry.bits = x;
}

template <class Op, class T> KP_INLINE void defer(Op op, Thread *thread, T *address, T x) {
    Deferred *entry = thread->deferred + (u64)address / sizeof(T) % DEFERRED_ENTRIES;
    if (thread->deferred && entry->address == (u64)address) *(T *)&entry->bits = op(*(T *)&entry->bits, x);
    else replace<Op>(thread, address, x);
}

} // namespace kp

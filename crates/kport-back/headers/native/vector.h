// Operations on registers, in terms of the few that each instruction set defines. A mask is a bit for each lane, and
// may have the bits of later registers above those.

#define KP_VECTOR(T)                                                                                         \
    typedef T v##T __attribute__((vector_size(4 * KP_LANES)));                                               \
    typedef T h##T __attribute__((vector_size(2 * KP_LANES)));
// clang-format off
KP_VECTOR(u32) KP_VECTOR(i32) KP_VECTOR(f32) KP_VECTOR(u64) KP_VECTOR(i64) KP_VECTOR(f64)
static_assert(sizeof(vf32) == 4 * KP_LANES);
// clang-format on

#define KP_BEGIN_TASK(Type)                                                                                  \
    const Launch launch = *kp_thread->launch;                                                                \
    const u64 kp_shared = kp_thread->shared;                                                                 \
    Deferred *const deferred = kp_thread->deferred;                                                          \
    Type *const gangs = (Type *)scratch, *gangs_end, *g;                                                     \
    u32 block0 = first % launch.grid[0], block1 = first / launch.grid[0] % launch.grid[1];                   \
    u32 block2 = first / launch.grid[0] / launch.grid[1], step = 0, m, alive, more;
// Takes the next blocks of the row, and lays their gangs out anew if their number has changed.
#define KP_TAKE_BLOCKS(joining)                                                                              \
    (m = joining ? kp::least<u64>(kp::least(launch.joined_blocks, launch.grid[0] - block0), count) : 1,      \
     __builtin_expect(m == step, 1) || (step = m, gangs_end = (decltype(g))kp::lay_out(                      \
                                                      kp_thread->launch, gangs, sizeof *g, step, joining)))
#define KP_EACH_BLOCK(joining)                                                                               \
    for (; count && KP_TAKE_BLOCKS(joining); count -= step, (block0 += step) == launch.grid[0] &&            \
                                                                (block0 = 0, ++block1 == launch.grid[1]) &&  \
                                                                (block1 = 0, ++block2))
#define KP_ALL_LANES(width, ...)                                                                             \
    if (m == ~0u >> (32 - width))                                                                            \
        _Pragma("GCC unroll 4") for (u32 l = 0; l < width; ++l) __VA_ARGS__;                                 \
    else                                                                                                     \
        KP_EACH_LANE(m) __VA_ARGS__;
// A block has one gang at least.
#define KP_EACH_GANG for (g = gangs, more = true; more; more = __builtin_expect(++g != gangs_end, 1))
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

template <class T, int scale, bool is_signed>
static void store_lanes(u64 base, Indices<T> index, u32 mask, Of<T> x) {
    KP_EACH_LANE(mask & Register<T>::all) * (T *)element<T>(base, index, l, scale, is_signed) = x[l];
}

template <auto function, class... Arguments>
__attribute__((noinline)) static auto call(Arguments... arguments) {
    return function(arguments...);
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
    if constexpr (sizeof(T) == 8)
        return half<0>(KP_IOTA_u32);
    else
        return KP_IOTA_u32;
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
    KP_EACH_LANE(mask & Register<u64>::all) * (u64 *)addresses[l] = x[l];
}

static inline void store_scattered(vu64 low, vu64 high, u32 mask, vu32 x) {
    vu64 addresses[] = {low, high};
    KP_EACH_LANE(mask & Register<u32>::all) * ((u32 **)addresses)[l] = x[l];
}
#endif

// Gives the end of the gangs.
__attribute__((noinline, cold, returns_nonnull)) static void *lay_out(const Launch *launch, void *gangs,
                                                                      u64 bytes, u32 blocks, u32 joining) {
    for (u32 block = 0; block < blocks; ++block) {
        for (u32 gang = 0; gang < launch->gangs_per_block; ++gang) {
            u32 place =
                joining == KP_INTERLEAVED ? gang * blocks + block : block * launch->gangs_per_block + gang;
            u32 *fields = (u32 *)((char *)gangs + place * bytes);
            *(Gang *)fields = launch->gangs[gang];
            fields[4] = block, fields[5] = block * launch->shared_stride;
        }
    }
    return (char *)gangs + blocks * launch->gangs_per_block * bytes;
}

KP_INLINE void enter(Thread *thread, u32 block0, u32 block1, u32 block2, u32 x, u32 y, u32 z, u32 lane) {
    *(Index *)thread->block = {block0, block1, block2};
    *(Index *)thread->index = {x, y, z};
    thread->lane = lane;
}

// The lanes in which first + lane < limit.
template <class T> KP_INLINE u32 plain_lanes_below(T first, T limit) {
    u64 count =
        sizeof(T) == 4 ? u32(greatest(first, limit) - first) : (u64)greatest(first, limit) - (u64)first;
    return (1ul << (count < 32 ? count : 32)) - 1;
}

template <class T> __attribute__((noinline, cold)) static u32 wrapping_lanes_below(T first, T limit) {
    u32 lanes = 0;
    for (u32 lane = 0; lane < 32; ++lane) lanes |= u32(T(first + lane) < limit) << lane;
    return lanes;
}

template <u32 width, bool may_wrap, class T> KP_INLINE u32 lanes_below(T first, T limit) {
    if (__builtin_expect(first < limit && (u64)limit - (u64)first >= width, 1)) return ~0u;
    if (may_wrap && __builtin_expect(T(first + (width - 1)) < first, 0))
        return wrapping_lanes_below(first, limit);
    return plain_lanes_below(first, limit);
}

KP_INLINE u32 lane_at(u64 lane) { return lane < 32 ? 1u << lane : 0; }

template <u32 bytes> KP_INLINE void prefetch(u64 address) {
    _Pragma("GCC unroll 16") for (u32 line = 0; line < bytes; line += 64)
        __builtin_prefetch((void *)(address + line));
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
    return truncated(to_double(half<0>(a)) / to_double(half<0>(b)),
                     to_double(half<1>(a)) / to_double(half<1>(b)));
}

KP_INLINE vu32 divide(vu32 a, vu32 b) {
    vf64 low = to_double(half<0>(a)) / to_double(half<0>(b)),
         high = to_double(half<1>(a)) / to_double(half<1>(b));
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

// With one divisor for all lanes, a product does: half a unit more keeps it on the right side of whole numbers.
template <bool is_natural, class V, class T> KP_INLINE vu32 quotient(V a, T b) {
    if (is_natural && b > 0 && !(b & (b - 1))) return (vu32)a >> __builtin_ctz(b);
    if (!is_natural && T(-1) > 0 && b == 1) return (vu32)a;
    vf64 inverse = 1 / (f64)b - vf64{}, halves[2];
    if constexpr (is_natural)
        halves[0] = to_double(half<0>((vi32)a)), halves[1] = to_double(half<1>((vi32)a));
    else
        halves[0] = to_double(half<0>(a)), halves[1] = to_double(half<1>(a));
    for (vf64 &x : halves)
        x = (x + (is_natural || T(-1) > 0 ? 0.5 - vf64{} : x < 0 ? -0.5 - vf64{} : 0.5)) * inverse;
    return (vu32)truncated(halves[0], halves[1]);
}

template <bool is_natural, class V, class T> KP_INLINE vu32 rest(V a, T b) {
    if (is_natural && b > 0 && !(b & (b - 1))) return (vu32)a & u32(b - 1);
    return (vu32)a - quotient<is_natural>(a, b) * (u32)b;
}

// A bit for each word of `stride` registers of structs: those of the running lanes' `fields`.
template <class T, int stride, u32 fields> KP_INLINE u64 words_of(u32 mask) {
    constexpr int words = sizeof(T) / 4;
    constexpr u64 firsts = ~0ul / ((1ul << words * stride) - 1) >> (64 % (words * stride));
    constexpr u64 each =
        words == 1 ? fields : ((fields & 1) | (fields & 2) << 1 | (fields & 4) << 2 | (fields & 8) << 3) * 3;
    return deposit(mask & Register<T>::all, firsts) * each;
}

// Loads one field of each lane's struct. The loads of the other `fields` are the same, so the compiler shares them.
template <class T, int stride, u32 fields, u32 field> KP_INLINE Of<T> load_fields(u64 address, u32 mask) {
    constexpr u32 words = sizeof(T) / 4, n = KP_LANES;
    u64 wanted = words_of<T, stride, fields>(mask);
    vu32 index = KP_IOTA_u32 / words * (words * stride) + KP_IOTA_u32 % words + field * words;
    vu32 first = permute(index, load_words(address, wanted), load_words(address + 4 * n, wanted >> n));
    if constexpr (stride == 2) return (Of<T>)first;
    vu32 third = load_words(address + 8 * n, wanted >> 2 * n);
    vu32 last = stride == 4 ? load_words(address + 12 * n, wanted >> 3 * n) : third;
    return (Of<T>)(index < 2 * n ? first : permute(index, third, last));
}

// Stores whole structs, or with one value the first field of each.
template <class T, int stride, u32 fields, u32, class... V>
KP_INLINE void store_fields(u64 address, u32 mask, V... values) {
    constexpr u32 words = sizeof(T) / 4, n = KP_LANES, count = sizeof...(V);
    const vu32 all[] = {(vu32)values...};
    u64 wanted = words_of<T, stride, fields>(mask);
    _Pragma("GCC unroll 4") for (u32 part = 0; part < stride; ++part) {
        vu32 word = KP_IOTA_u32 + n * part, field = word / words % stride;
        vu32 index = word / (words * stride) * words + word % words + field % 2 * n;
        vu32 low = permute(index, all[0], all[1 % count]),
             high = permute(index, all[2 % count], all[3 % count]);
        store_words(address + 4 * n * part, wanted >> n * part, field < 2 ? low : high);
    }
}

template <class T, int stride> KP_INLINE Of<T> load_strided(u64 address, u32 mask) {
    if constexpr (stride == 1 || sizeof(T) < 4)
        return load_close<T, stride>(address, mask);
    else
        return load_fields<T, stride, 1, 0>(address, mask);
}

template <class T, int stride> KP_INLINE void store_strided(u64 address, u32 mask, Of<T> x) {
    if constexpr (stride == 1 || sizeof(T) < 4)
        store_close<T, stride>(address, mask, x);
    else
        store_fields<T, stride, 1, 0>(address, mask, x);
}

// The next elements of each lane's row, as one vector for each register of the gang and each step along the rows.
template <class T, u32 width> struct Rows {
    static constexpr u32 n = Register<T>::lanes, words = sizeof(T) / 4;
    vu32 columns[width / n][n];

    __attribute__((noinline)) void fill(const u64 *starts, u32 mask, u64 left) {
        u32 wanted = (1u << least<u64>(left, n) * words) - 1;
        // Dealing two registers' elements out in turn, once for each bit of n, transposes the square.
        const vu32 dealt =
            KP_IOTA_u32 / words / 2 * words + KP_IOTA_u32 % words + KP_IOTA_u32 / words % 2 * KP_LANES;
        for (u32 part = 0; part < width / n; ++part, starts += n, mask >>= n) {
            vu32 square[n], next[n];
            _Pragma("GCC unroll 16") for (u32 row = 0; row < n; ++row) square[row] =
                load_words(starts[row], mask >> row & 1 ? wanted : 0);
            _Pragma("GCC unroll 4") for (u32 round = 1; round < n; round *= 2) {
                _Pragma("GCC unroll 16") for (u32 row = 0; row < n; ++row) next[row] =
                    permute(dealt + row % 2 * (KP_LANES / 2), square[row / 2], square[row / 2 + n / 2]);
                _Pragma("GCC unroll 16") for (u32 row = 0; row < n; ++row) square[row] = next[row];
            }
            _Pragma("GCC unroll 16") for (u32 row = 0; row < n; ++row) columns[part][row] = square[row];
        }
    }
};

// Whether the running lanes' indices are consecutive.
template <class T> KP_INLINE bool are_consecutive(Indices<T> index, u32 mask) {
    return !(differing(index, index[0] + iota<T>()) & mask & Register<T>::all) && index[0] < 0x7fffff00;
}

// Indices often lie close together, whether consecutive, equal, reversed or swapped. Then the two aligned registers
// at the first lane's element hold them all. Unless the memory is padded, each is read only if a lane needs it.
template <class T, int scale, bool is_signed, bool is_padded>
KP_INLINE Of<T> load_regular(u64 base, Indices<T> index, u32 mask) {
    if constexpr (sizeof(T) == 4 && KP_LANES > 4) {
        u32 first = index[0];
        u64 address = base + (u64)first * 4, start = address & -sizeof(vu32);
        u32 lowest = first - u32(address - start) / 4;
        vu32 place = index - lowest;
        bool exists =
            is_padded ? first < 1 << 14 : mask & 1 && first < 0x7fffff00 && (is_signed || lowest <= first);
        if (exists && !(less_equal(vu32{} + 2 * KP_LANES, place) & mask)) {
            u64 next = is_padded || less_equal(vu32{} + KP_LANES, place) & mask ? sizeof(vu32) : 0;
            return permute(place, *(vu32 *)start, *(vu32 *)(start + next));
        }
    } else {
        if (are_consecutive<T>(index, mask)) return load_strided<T, 1>(base + (u64)index[0] * scale, mask);
        if (!(differing(index, index[0] + Indices<T>{}) & mask & Register<T>::all) && mask & 1)
            return Of<T>{} + *(T *)element<T>(base, index, 0, scale, is_signed);
    }
    return load_indexed<T, scale, is_signed>(base, index, mask);
}

template <class T, int scale, bool is_signed, bool>
KP_INLINE void store_regular(u64 base, Indices<T> index, u32 mask, Of<T> x) {
    if (are_consecutive<T>(index, mask))
        store_strided<T, 1>(base + (u64)index[0] * scale, mask, x);
    else
        store_indexed<T, scale, is_signed>(base, index, mask, x);
}

// Updates whose results nobody reads are combined in a table of the processor's own, which has one entry for each
// remainder of the address. The list of the entries in use follows it, and the runtime applies those in the end.
enum { DEFERRED_ENTRIES = 1 << 14 };

template <class Op, class T> static void apply(u64 address, u64 bits) {
    locked(Op(), (T *)address, *(T *)&bits);
}

template <class Op, class T> __attribute__((noinline)) static void replace(Thread *thread, T *address, T x) {
    if (!thread->deferred)
        return (void)atomic(Op(), (u64)address - thread->shared < (256u << 10), address, x);
    u32 position = (u64)address / sizeof(T) % DEFERRED_ENTRIES;
    Deferred &entry = thread->deferred[position];
    if (entry.address)
        entry.apply(entry.address, entry.bits);
    else
        ((u32 *)(thread->deferred + DEFERRED_ENTRIES))[thread->deferred_count++] = position;
    entry.address = (u64)address, entry.apply = apply<Op, T>, *(T *)&entry.bits = x;
}

template <class Op, class T> KP_INLINE void defer(Op op, Thread *thread, Deferred *table, T *address, T x) {
    Deferred *entry = table + (u64)address / sizeof(T) % DEFERRED_ENTRIES;
    if (__builtin_expect(table && entry->address == (u64)address, 1))
        *(T *)&entry->bits = op(*(T *)&entry->bits, x);
    else
        replace<Op>(thread, address, x);
}

} // namespace kp

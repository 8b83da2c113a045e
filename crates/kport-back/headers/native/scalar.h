// Operations on one thread's numbers, with CUDA's results where C++ leaves them undefined.

#define KP_IS_SHARED(address) ((address)-kp_shared < (256u << 10))
#define KP_EACH_LANE(mask)                                                                                   \
    for (u32 rest = (mask), l; rest && (l = __builtin_ctz(rest), true); rest &= rest - 1)
#define KP_DECLARE_INDICES                                                                                   \
    const kp::Index threadIdx = *(kp::Index *)kp_thread->index, blockIdx = *(kp::Index *)kp_thread->block,   \
                    blockDim = *(kp::Index *)kp_thread->launch->block,                                       \
                    gridDim = *(kp::Index *)kp_thread->launch->grid;

namespace kp {

struct Index {
    u32 x, y, z;
};

template <class To, class From> KP_INLINE To as(From from) {
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

template <class T> KP_INLINE T rounded(T x) {
#ifdef __x86_64__
    asm("" : "+v"(x));
#elif defined(__aarch64__)
    asm("" : "+w"(x));
#else
    asm("" : "+m"(x));
#endif
    return x;
}

template <class T> KP_INLINE T negate(T x) { return -x; }
template <class T> KP_INLINE T least(T a, T b) { return a < b ? a : b; }
template <class T> KP_INLINE T greatest(T a, T b) { return a > b ? a : b; }

#define KP_INTEGERS(U, I, bits)                                                                              \
    KP_INLINE U divide(U a, U b) { return b ? a / b : ~U(); }                                                \
    KP_INLINE I divide(I a, I b) { return (U)b + 1 > 1 ? a / b : b ? -(U)a : ~U(); }                         \
    KP_INLINE U remainder_of(U a, U b) { return b ? a % b : ~U(); }                                          \
    KP_INLINE I remainder_of(I a, I b) { return (U)b + 1 > 1 ? a % b : b ? 0 : -1; }                         \
    KP_INLINE U shift_left(U a, U n) { return n < bits ? a << n : 0; }                                       \
    KP_INLINE U shift_right(U a, U n) { return n < bits ? a >> n : 0; }                                      \
    KP_INLINE I shift_right(I a, I n) { return a >> least<U>(n, bits - 1); }                                 \
    KP_INLINE U count_ones(U a) { return __builtin_popcountl(a); }                                           \
    KP_INLINE U leading_zeros(U a) { return a ? __builtin_clzl(a) - (64 - bits) : bits; }
KP_INTEGERS(u32, i32, 32)
KP_INTEGERS(u64, i64, 64)

KP_INLINE u64 multiply_high(u64 a, u64 b) { return (__int128)(i64)a * (i64)b >> 64; }
KP_INLINE u64 unsigned_multiply_high(u64 a, u64 b) { return (unsigned __int128)a * b >> 64; }

template <class I, class F> KP_INLINE I saturated(F x) {
    constexpr I most = I(-1) < 0 ? I(~0ul >> (65 - 8 * sizeof(I))) : I(-1), fewest = ~most;
    return x >= (F)most ? most : x > (F)fewest ? (I)x : x != x ? 0 : fewest;
}

// The C library computes these. Vector code has its own forms of the second kind, for scalars too.
#define KP_UNARY(name)                                                                                       \
    KP_INLINE f32 name(f32 x) { return __builtin_##name##f(x); }                                             \
    KP_INLINE f64 name(f64 x) { return __builtin_##name(x); }
#define KP_BINARY(name)                                                                                      \
    KP_INLINE f32 name(f32 x, f32 y) { return __builtin_##name##f(x, y); }                                   \
    KP_INLINE f64 name(f64 x, f64 y) { return __builtin_##name(x, y); }
// clang-format off
KP_UNARY(ceil) KP_UNARY(floor) KP_UNARY(rint) KP_UNARY(round) KP_UNARY(trunc) KP_UNARY(fabs) KP_UNARY(sqrt)
KP_UNARY(acosh) KP_UNARY(asinh) KP_UNARY(atanh) KP_UNARY(lgamma) KP_UNARY(tgamma) KP_UNARY(logb)
KP_BINARY(copysign) KP_BINARY(nextafter) KP_BINARY(remainder)
    // clang-format on

    f32 power_of_ten(f32) asm("exp10f");
long double power_of_ten(long double) asm("exp10l");

namespace c {
// clang-format off
KP_UNARY(exp) KP_UNARY(exp2) KP_UNARY(expm1) KP_UNARY(log) KP_UNARY(log2) KP_UNARY(log10) KP_UNARY(log1p)
KP_UNARY(sin) KP_UNARY(cos) KP_UNARY(tan) KP_UNARY(asin) KP_UNARY(acos) KP_UNARY(atan)
KP_UNARY(sinh) KP_UNARY(cosh) KP_UNARY(erf) KP_UNARY(erfc)
KP_BINARY(pow) KP_BINARY(atan2) KP_BINARY(hypot) KP_BINARY(fdim) KP_BINARY(fmod)
    // clang-format on
    // Its functions for doubles are further off than CUDA allows.
    KP_INLINE f32 exp10(f32 x) {
    return power_of_ten(x);
}
KP_INLINE f64 exp10(f64 x) { return power_of_ten((long double)x); }
KP_INLINE f32 tanh(f32 x) { return __builtin_tanh(x); }
KP_INLINE f64 tanh(f64 x) { return __builtin_tanhl(x); }
KP_INLINE f32 cbrt(f32 x) { return __builtin_cbrt(x); }
KP_INLINE f64 cbrt(f64 x) { return __builtin_cbrtl(x); }

// The argument is brought within a quarter of a period first, which is exact.
template <class T> static T sine_of_half_turns(T x, int quarters) {
    f64 halves = __builtin_rint(2 * __builtin_fmod(x, 2)), rest = __builtin_fmod(x, 2) - halves / 2;
    int quarter = halves == halves ? (int)halves + quarters : 0;
    f64 angle = rest * 3.14159265358979323846, result = quarter & 1 ? cos(angle) : sin(angle);
    return result == 0 ? (quarters ? 0 : copysign((T)0, x)) : quarter & 2 ? -result : result;
}
template <class T> KP_INLINE T sinpi(T x) { return sine_of_half_turns(x, 0); }
template <class T> KP_INLINE T cospi(T x) { return sine_of_half_turns(x, 1); }
} // namespace c

#ifndef KP_LANES
using namespace c;
#endif

#define KP_FLOATS(T, f)                                                                                      \
    KP_INLINE T fma(T a, T b, T c) { return __builtin_fma##f(a, b, c); }                                     \
    KP_INLINE T fmin(T a, T b) { return a == b ? (__builtin_signbit(a) ? a : b) : a < b || b != b ? a : b; } \
    KP_INLINE T fmax(T a, T b) { return a == b ? (__builtin_signbit(a) ? b : a) : a > b || b != b ? a : b; } \
    KP_INLINE T ldexp(T x, i32 power) { return __builtin_ldexp##f(x, power); }                               \
    KP_INLINE u32 ilogb(T x) { return x != x || x == 0 ? 1u << 31 : __builtin_ilogb##f(x); }                 \
    KP_INLINE T frexp(T x) {                                                                                 \
        int power;                                                                                           \
        return __builtin_frexp##f(x, &power);                                                                \
    }                                                                                                        \
    KP_INLINE u32 frexp_exponent(T x) {                                                                      \
        int power = 0;                                                                                       \
        return (void)__builtin_frexp##f(x, &power), power;                                                   \
    }                                                                                                        \
    KP_INLINE T modf(T x) { return __builtin_modf##f(x, &x); }                                               \
    KP_INLINE T remquo(T x, T y) { return remainder(x, y); }                                                 \
    KP_INLINE u32 remquo_quotient(T x, T y) {                                                                \
        int quotient = 0;                                                                                    \
        return (void)__builtin_remquo##f(x, y, &quotient), quotient;                                         \
    }                                                                                                        \
    KP_INLINE T rsqrt(T x) { return 1 / sqrt(x); }                                                           \
    KP_INLINE T saturate(T x) { return x > 0 ? least<T>(x, 1) : 0; }
KP_FLOATS(f32, f)
KP_FLOATS(f64, )

KP_INLINE f32 rounded_rsqrt(f32 x) { return 1 / sqrt((f64)x); }

// A conversion of a double or a 64-bit integer that rounds up (1), down (-1) or towards zero (0).
template <class From> static f64 directed(From bits, bool is_signed, bool to_single, int direction) {
    long double exact = From(0.5) != 0 || !is_signed ? (long double)bits : (long double)(i64)bits;
    f64 nearest = to_single ? (f64)(f32)exact : (f64)exact;
    f64 towards = (direction ? direction : exact > 0 ? -1 : 1) * __builtin_inf();
    if (towards > 0 ? !(nearest < exact) : !(nearest > exact)) return nearest;
    return to_single ? nextafter((f32)nearest, (f32)towards) : nextafter(nearest, towards);
}
template <class T> KP_INLINE f64 towards_zero(T x, bool is_signed, bool single) {
    return directed(x, is_signed, single, 0);
}
template <class T> KP_INLINE f64 upwards(T x, bool is_signed, bool single) {
    return directed(x, is_signed, single, 1);
}
template <class T> KP_INLINE f64 downwards(T x, bool is_signed, bool single) {
    return directed(x, is_signed, single, -1);
}

// These take and give bits.
static inline u32 widen_half(u32 bits) {
    u32 magnitude = bits & 0x7fff, bias = magnitude < 0x7c00 ? 112 : 224;
    return (magnitude < 0x400 ? as<u32>(magnitude * 0x1p-24f) : (magnitude << 13) + (bias << 23)) |
           (bits >> 15 << 31);
}

static inline u32 half_of_double(f64 x) {
    if (x != x) return 0x7fff;
    int power = greatest((int)(as<u64>(x) >> 52 & 0x7ff) - 1023, -14), sign = as<u64>(x) >> 63 << 15;
    if (power > 15) return sign | 0x7c00;
    f64 units = fabs(x) * as<f64>(u64(1033 - power) << 52);
    return sign | (((power + 14) << 10) + (u32)(rounded(rounded(units) + 0x1p52) - 0x1p52));
}

static inline u32 narrow_half(u32 bits) { return half_of_double(as<f32>(bits)); }

// Atomics and warp reductions are given their operation as one of these.
template <class T> struct Signed { typedef i32 type; };
template <> struct Signed<u64> { typedef i64 type; };
#define KP_OPERATION(name, result)                                                                           \
    struct name {                                                                                            \
        template <class T> __attribute__((always_inline)) T operator()(T old, T x) const {                   \
            typedef typename Signed<T>::type S;                                                              \
            return result;                                                                                   \
        }                                                                                                    \
    };
KP_OPERATION(Add, old + x)
KP_OPERATION(Subtract, old - x)
KP_OPERATION(And, old &x)
KP_OPERATION(Or, old | x)
KP_OPERATION(Xor, old ^ x)
KP_OPERATION(Min, least<S>(old, x))
KP_OPERATION(Max, greatest<S>(old, x))
KP_OPERATION(UnsignedMin, least(old, x))
KP_OPERATION(UnsignedMax, greatest(old, x))
KP_OPERATION(Exchange, x)
KP_OPERATION(Increment, old >= x ? 0 : old + 1)
KP_OPERATION(Decrement, old == 0 || old > x ? x : old - 1)
struct CompareAndSwap {};

template <class Op, class T> KP_INLINE T locked(Op op, T *address, T x) {
    T old, updated;
    __atomic_load(address, &old, __ATOMIC_ACQUIRE);
    do {
        updated = op(old, x);
        // A maximum that stays as it is need not take its cache line from the other processors.
        if (!__builtin_memcmp(&old, &updated, sizeof old)) break;
    } while (!__atomic_compare_exchange(address, &old, &updated, true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    return old;
}
KP_INLINE u32 locked(Add, u32 *address, u32 x) { return __atomic_fetch_add(address, x, __ATOMIC_ACQ_REL); }
KP_INLINE u64 locked(Add, u64 *address, u64 x) { return __atomic_fetch_add(address, x, __ATOMIC_ACQ_REL); }

template <class Op, class T> KP_INLINE T atomic(Op op, bool is_private, T *address, T x) {
    if (!is_private) return locked(op, address, x);
    T old = *address;
    *address = op(old, x);
    return old;
}

template <class T> KP_INLINE T atomic(CompareAndSwap, bool is_private, T *address, T expected, T x) {
    if (!is_private) {
        __atomic_compare_exchange_n(address, &expected, x, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
        return expected;
    }
    T old = *address;
    *address = old == expected ? x : old;
    return old;
}

KP_INLINE void fence(bool reaches_other_blocks) {
    if (reaches_other_blocks) __atomic_thread_fence(__ATOMIC_SEQ_CST);
    asm volatile("" ::: "memory");
}

KP_INLINE u32 meet(Thread *thread, u32 site, u32 mask, u32 word) {
    return thread->services->wait(thread, KP_WARP, site, mask, word);
}

static inline u32 matching(const u32 *words, u32 lanes, u32 word) {
    u32 found = 0;
    for (u32 lane = 0; lane < 32; ++lane) found |= u32(words[lane] == word) << lane;
    return found & lanes;
}

template <class Op> static inline u32 reduce(Op op, const u32 *words, u32 lanes) {
    u32 total = words[__builtin_ctz(lanes | 1u << 31)];
    KP_EACH_LANE(lanes & (lanes - 1)) total = op(total, words[l]);
    return total;
}

KP_INLINE void check_stack(Thread *thread, u64 frame_bytes) {
    if ((u64)__builtin_frame_address(0) < thread->stack_limit + frame_bytes)
        thread->services->wait(thread, KP_OVERFLOW, 0, 0, 0);
}

} // namespace kp

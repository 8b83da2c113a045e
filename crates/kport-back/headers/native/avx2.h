// AVX2, through the built-in functions that GCC and clang share, and assembly for the others.

#define KP_IOTA_u32 (vu32{0, 1, 2, 3, 4, 5, 6, 7})
#define KP_IOTA_u64 (vu64{0, 1, 2, 3})

namespace kp {

typedef long long Quads __attribute__((vector_size(32)));
typedef char Bytes __attribute__((vector_size(32)));

KP_INLINE u32 bits_of(vi32 holds) { return __builtin_ia32_movmskps256((vf32)holds); }
KP_INLINE u32 bits_of(vi64 holds) { return __builtin_ia32_movmskpd256((vf64)holds); }
template <class V> KP_INLINE auto truth(V holds) {
    if constexpr (sizeof holds[0] == 4)
        return (vi32)holds;
    else
        return (vi64)holds;
}
template <class V> KP_INLINE u32 equal(V a, V b) { return bits_of(truth(a == b)); }
template <class V> KP_INLINE u32 less(V a, V b) { return bits_of(truth(a < b)); }
template <class V> KP_INLINE u32 less_equal(V a, V b) { return bits_of(truth(a <= b)); }
template <class V> KP_INLINE u32 unequal(V a, V b) { return bits_of(truth(a != b)); }
KP_INLINE u32 differing(vu32 a, vu32 b) { return unequal(a, b); }
KP_INLINE u32 differing(hu32 a, hu32 b) { return __builtin_ia32_movmskps((hf32)(a != b)); }

// Each lane's bit of the mask as the top bit of its words, which is all that the instructions look at.
template <int bytes> KP_INLINE vi32 spread(u32 mask) {
    return (vi32)((vu32{} + mask) << (31 - KP_IOTA_u32 / (bytes / 4)));
}

template <class V> KP_INLINE V blend(u32 mask, V then, V otherwise) {
    return (V)__builtin_ia32_blendvps256((vf32)otherwise, (vf32)then, (vf32)spread<sizeof then[0]>(mask));
}

#define KP_INSTRUCTION(To, name, From, text)                                                                 \
    KP_INLINE To name(From x) {                                                                              \
        To result;                                                                                           \
        asm(text " %1, %0" : "=x"(result) : "x"(x));                                                         \
        return result;                                                                                       \
    }
#define KP_ROUNDING(name, mode)                                                                              \
    KP_INSTRUCTION(vf32, name, vf32, "vroundps $" #mode ",")                                                 \
    KP_INSTRUCTION(vf64, name, vf64, "vroundpd $" #mode ",")
// clang-format off
KP_ROUNDING(rint, 8)
KP_ROUNDING(floor, 9)
KP_ROUNDING(ceil, 10)
KP_ROUNDING(trunc, 11)
KP_INSTRUCTION(vf32, sqrt, vf32, "vsqrtps")
KP_INSTRUCTION(vf64, sqrt, vf64, "vsqrtpd")
KP_INSTRUCTION(vi64, widen, hi32, "vpmovsxdq")
KP_INSTRUCTION(vu64, widen, hu32, "vpmovzxdq")
KP_INSTRUCTION(vf64, widen, hf32, "vcvtps2pd")
KP_INSTRUCTION(vf64, to_double, hi32, "vcvtdq2pd")
KP_INSTRUCTION(vi32, truncated, vf32, "vcvttps2dq")
KP_INSTRUCTION(hu32, truncated_half, vf64, "vcvttpd2dq")
KP_INSTRUCTION(hu32, narrowed_half, vf64, "vcvtpd2ps")
KP_INSTRUCTION(vu32, extended_bytes, hu32, "vpmovzxbd")
KP_INSTRUCTION(vu32, extended_shorts, hu32, "vpmovzxwd")
KP_INSTRUCTION(vu32, floats_of_halves, hu32, "vcvtph2ps")
KP_INSTRUCTION(hu32, halves_of_floats, vu32, "vcvtps2ph $0,")
// clang-format on

KP_INLINE vf32 fma(vf32 a, vf32 b, vf32 c) { return __builtin_ia32_vfmaddps256(a, b, c); }
KP_INLINE vf64 fma(vf64 a, vf64 b, vf64 c) { return __builtin_ia32_vfmaddpd256(a, b, c); }

KP_INLINE vu32 joined(hu32 low, hu32 high) {
    vu32 result;
    asm("vinserti128 $1, %2, %t1, %0" : "=x"(result) : "x"(low), "x"(high));
    return result;
}

KP_INLINE vu32 permute(vu32 index, vu32 words) {
    return (vu32)__builtin_ia32_permvarsi256((vi32)words, (vi32)index);
}

KP_INLINE vu32 permute(vu32 index, vu32 low, vu32 high) {
#ifdef __clang__
    return (vi32)(index << 28) < 0 ? permute(index, high) : permute(index, low);
#else
    return __builtin_shuffle(low, high, index);
#endif
}

KP_INLINE vu32 permute(vu32 index, vu32 a, vu32 b, vu32 c, vu32 d) {
    return (vi32)(index << 27) < 0 ? permute(index, c, d) : permute(index, a, b);
}

KP_INLINE vi32 truncated(vf64 low, vf64 high) {
    return (vi32)joined(truncated_half(low), truncated_half(high));
}
KP_INLINE vf32 narrow(vf64 low, vf64 high) { return (vf32)joined(narrowed_half(low), narrowed_half(high)); }
KP_INLINE vu32 narrow(vi64 low, vi64 high) { return permute(2 * KP_IOTA_u32, (vu32)low, (vu32)high); }

KP_INLINE hu32 low_halves(vu32 x) {
    x &= 0xffff;
    return (hu32)__builtin_ia32_packusdw128((hi32)half<0>(x), (hi32)half<1>(x));
}

KP_INLINE vu32 widen_half(vu32 bits) { return floats_of_halves(low_halves(bits)); }
KP_INLINE vu32 narrow_half(vu32 bits) {
    return (vf32)bits == (vf32)bits ? extended_shorts(halves_of_floats(bits)) : 0x7fff;
}

// The exponent of the float, once the bits that could round it up are cleared.
KP_INLINE vu32 leading_zeros(vu32 x) {
    vu32 exponent = (vu32) __builtin_convertvector((vi32)(x & ~(x >> 8)), vf32) >> 23;
    return (vi32)x < 0 ? 0 : least(158 - exponent, vu32{} + 32);
}

template <class T, int scale, bool is_signed>
KP_INLINE Of<T> load_indexed(u64 base, Indices<T> index, u32 mask) {
    if constexpr (sizeof(T) < 4) {
        return load_lanes<T, scale, is_signed>(base, index, mask);
    } else {
        // The instruction's indices are signed.
        u64 middle = base + (is_signed ? 0 : (u64)scale << 31);
        Indices<T> offset = is_signed ? index : index ^ 1u << 31;
        vi32 lanes = spread<sizeof(T)>(mask);
#ifdef __clang__
        if constexpr (sizeof(T) == 4)
            return (vu32)__builtin_ia32_gatherd_d256(vi32{}, (int *)middle, (vi32)offset, lanes, scale);
        else
            return (vu64)__builtin_ia32_gatherd_q256(Quads{}, (long long *)middle, (hi32)offset, (Quads)lanes,
                                                     scale);
#else
        if constexpr (sizeof(T) == 4)
            return (vu32)__builtin_ia32_gathersiv8si(vi32{}, (int *)middle, (vi32)offset, lanes, scale);
        else
            return (vu64)__builtin_ia32_gathersiv4di(Quads{}, (long long *)middle, (hi32)offset, (Quads)lanes,
                                                     scale);
#endif
    }
}

template <class T, int scale, bool is_signed>
KP_INLINE void store_indexed(u64 base, Indices<T> index, u32 mask, Of<T> x) {
    store_lanes<T, scale, is_signed>(base, index, mask, x);
}

template <class T, int stride> KP_INLINE Of<T> load_close(u64 address, u32 mask) {
    constexpr u32 words = sizeof(T) / 4, step = sizeof(T) * stride;
    if constexpr (words > 0) {
        return (Of<T>)__builtin_ia32_maskloadd256((const vi32 *)address, spread<sizeof(T)>(mask));
    } else {
        if (stride > 1 || ~mask & 0xff) return load_lanes<T, 1, true>(address, KP_IOTA_u32 * step, mask);
        hu32 packed = {};
        __builtin_memcpy(&packed, (void *)address, 8 * sizeof(T));
        return sizeof(T) == 1 ? extended_bytes(packed) : extended_shorts(packed);
    }
}

// A masked store is slow on many processors, so a whole register goes without.
template <class T, int stride> KP_INLINE void store_close(u64 address, u32 mask, Of<T> x) {
    if (stride == 1 && __builtin_expect(!(~mask & Register<T>::all), 1)) {
        if constexpr (sizeof(T) >= 4) {
            __builtin_memcpy((void *)address, &x, sizeof x);
        } else {
            typedef short Shorts __attribute__((vector_size(16)));
            hu32 packed = low_halves(sizeof(T) == 1 ? x & 0xff : x);
            if (sizeof(T) == 1) packed = (hu32)__builtin_ia32_packuswb128((Shorts)packed, (Shorts)packed);
            __builtin_memcpy((void *)address, &packed, 8 * sizeof(T));
        }
    } else if constexpr (stride == 1 && sizeof(T) >= 4) {
        __builtin_ia32_maskstored256((vi32 *)address, spread<sizeof(T)>(mask), (vi32)x);
    } else {
        store_lanes<T, 1, true>(address, iota<T>() * u32(sizeof(T) * stride), mask, x);
    }
}

KP_INLINE vu32 load_words(u64 address, u32 mask) { return load_close<u32, 1>(address, mask); }
KP_INLINE void store_words(u64 address, u32 mask, vu32 x) { store_close<u32, 1>(address, mask, x); }

// Spreads the low bits out to the places that are set.
KP_INLINE u64 deposit(u64 bits, u64 places) { return __builtin_ia32_pdep_di(bits, places); }

} // namespace kp

#define KP_SCATTERS_BY_LANE

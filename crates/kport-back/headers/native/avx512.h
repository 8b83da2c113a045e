// AVX-512. <immintrin.h> would take longer to read than most kernels take to compile, so this uses the built-in
// functions that GCC and clang share, and assembly for the others.

#define KP_IOTA_u32 (vu32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#define KP_IOTA_u64 (vu64{0, 1, 2, 3, 4, 5, 6, 7})

namespace kp {

typedef long long Quads __attribute__((vector_size(64)));
typedef short Shorts __attribute__((vector_size(32)));
typedef char Bytes __attribute__((vector_size(16)));

#define KP_COMPARISON(name, on_integers, on_floats)                                                          \
    KP_INLINE u32 name(vi32 a, vi32 b) { return __builtin_ia32_cmpd512_mask(a, b, on_integers, -1); }        \
    KP_INLINE u32 name(vu32 a, vu32 b) {                                                                     \
        return __builtin_ia32_ucmpd512_mask((vi32)a, (vi32)b, on_integers, -1);                              \
    }                                                                                                        \
    KP_INLINE u32 name(vi64 a, vi64 b) {                                                                     \
        return __builtin_ia32_cmpq512_mask((Quads)a, (Quads)b, on_integers, -1);                             \
    }                                                                                                        \
    KP_INLINE u32 name(vu64 a, vu64 b) {                                                                     \
        return __builtin_ia32_ucmpq512_mask((Quads)a, (Quads)b, on_integers, -1);                            \
    }                                                                                                        \
    KP_INLINE u32 name(vf32 a, vf32 b) { return __builtin_ia32_cmpps512_mask(a, b, on_floats, -1, 4); }      \
    KP_INLINE u32 name(vf64 a, vf64 b) { return __builtin_ia32_cmppd512_mask(a, b, on_floats, -1, 4); }
KP_COMPARISON(equal, 0, 0)
KP_COMPARISON(less, 1, 17)
KP_COMPARISON(less_equal, 2, 18)
KP_COMPARISON(unequal, 4, 4)

KP_INLINE u32 differing(vu32 a, vu32 b) { return unequal(a, b); }
KP_INLINE u32 differing(hu32 a, hu32 b) { return __builtin_ia32_cmpd256_mask((hi32)a, (hi32)b, 4, -1); }

template <class V> KP_INLINE V blend(u32 mask, V then, V otherwise) {
#ifdef __clang__
    if constexpr (sizeof then[0] == 4)
        return (V)__builtin_ia32_selectd_512(mask, (vi32)then, (vi32)otherwise);
    else
        return (V)__builtin_ia32_selectq_512(mask, (Quads)then, (Quads)otherwise);
#else
    if constexpr (sizeof then[0] == 4)
        return (V)__builtin_ia32_blendmd_512_mask((vi32)otherwise, (vi32)then, mask);
    else
        return (V)__builtin_ia32_blendmq_512_mask((Quads)otherwise, (Quads)then, mask);
#endif
}

#define KP_INSTRUCTION(To, name, From, text)                                                                 \
    KP_INLINE To name(From x) {                                                                              \
        To result;                                                                                           \
        asm(text " %1, %0" : "=v"(result) : "v"(x));                                                         \
        return result;                                                                                       \
    }
#define KP_ROUNDING(name, mode)                                                                              \
    KP_INSTRUCTION(vf32, name, vf32, "vrndscaleps $" #mode ",")                                              \
    KP_INSTRUCTION(vf64, name, vf64, "vrndscalepd $" #mode ",")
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
KP_INSTRUCTION(vu32, leading_zeros, vu32, "vplzcntd")
KP_INSTRUCTION(vu32, extended, Bytes, "vpmovzxbd")
KP_INSTRUCTION(vu32, extended, Shorts, "vpmovzxwd")
KP_INSTRUCTION(Shorts, low_halves, vu32, "vpmovdw")
KP_INSTRUCTION(Bytes, low_bytes, vu32, "vpmovdb")
KP_INSTRUCTION(vu32, floats_of_halves, Shorts, "vcvtph2ps")
KP_INSTRUCTION(Shorts, halves_of_floats, vu32, "vcvtps2ph $0,")
// clang-format on

KP_INLINE vu32 widen_half(vu32 bits) { return floats_of_halves(low_halves(bits)); }
KP_INLINE vu32 narrow_half(vu32 bits) {
    return (vf32)bits == (vf32)bits ? extended(halves_of_floats(bits)) : 0x7fff;
}

#define KP_PAIR(V, name, text)                                                                               \
    KP_INLINE V name(V a, V b) {                                                                             \
        asm(text " %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));                                                  \
        return a;                                                                                            \
    }
KP_PAIR(vf32, fmin, "vrangeps $4,")
KP_PAIR(vf64, fmin, "vrangepd $4,")
KP_PAIR(vf32, fmax, "vrangeps $5,")
KP_PAIR(vf64, fmax, "vrangepd $5,")
// The first times two to the power of the second, which is whole.
KP_PAIR(vf32, scaled, "vscalefps")
KP_PAIR(vf64, scaled, "vscalefpd")
#define KP_HAS_EXTREMES_AND_SCALING

KP_INLINE vf32 fma(vf32 a, vf32 b, vf32 c) { return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4); }
KP_INLINE vf64 fma(vf64 a, vf64 b, vf64 c) { return __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4); }

KP_INLINE vu32 joined(hu32 low, hu32 high) {
    vu32 result;
    asm("vinserti64x4 $1, %2, %g1, %0" : "=v"(result) : "v"(low), "v"(high));
    return result;
}

// The words at `index` in the two registers.
KP_INLINE vu32 permute(vu32 index, vu32 low, vu32 high) {
#ifdef __clang__
    return (vu32)__builtin_ia32_vpermi2vard512((vi32)low, (vi32)index, (vi32)high);
#else
    return __builtin_shuffle(low, high, index);
#endif
}

KP_INLINE vi32 truncated(vf64 low, vf64 high) {
    return (vi32)joined(truncated_half(low), truncated_half(high));
}
KP_INLINE vf32 narrow(vf64 low, vf64 high) { return (vf32)joined(narrowed_half(low), narrowed_half(high)); }
KP_INLINE vu32 narrow(vi64 low, vi64 high) { return permute(2 * KP_IOTA_u32, (vu32)low, (vu32)high); }

KP_INLINE vu32 load_words(u64 address, u32 mask) {
    return (vu32)__builtin_ia32_loaddqusi512_mask((const int *)address, vi32{}, mask);
}

KP_INLINE void store_words(u64 address, u32 mask, vu32 x) {
    __builtin_ia32_storedqusi512_mask((int *)address, (vi32)x, mask);
}

#ifdef __clang__
#define KP_POINTER(Element, Vector) Vector *
#else
#define KP_POINTER(Element, Vector) Element *
#endif

KP_INLINE u64 deposit(u64 bits, u64 places) { return __builtin_ia32_pdep_di(bits, places); }

template <class T, int scale, bool is_signed>
KP_INLINE Of<T> load_indexed(u64 base, Indices<T> index, u32 mask) {
    if (!(mask & Register<T>::all)) return Of<T>{};
    // The instruction's indices are signed.
    const void *middle = (void *)(base + (is_signed ? 0 : (u64)scale << 31));
    Indices<T> offset = is_signed ? index : index ^ 1u << 31;
    if constexpr (sizeof(T) == 4)
        return (vu32)__builtin_ia32_gathersiv16si(vi32{}, middle, (vi32)offset, mask, scale);
    else if constexpr (sizeof(T) == 8)
        return (vu64)__builtin_ia32_gathersiv8di(Quads{}, middle, (hi32)offset, mask, scale);
    else
        return load_lanes<T, scale, is_signed>(base, index, mask);
}

template <class T, int scale, bool is_signed>
KP_INLINE void store_indexed(u64 base, Indices<T> index, u32 mask, Of<T> x) {
    if (!(mask & Register<T>::all)) return;
    void *middle = (void *)(base + (is_signed ? 0 : (u64)scale << 31));
    Indices<T> offset = is_signed ? index : index ^ 1u << 31;
    if constexpr (sizeof(T) == 4)
        __builtin_ia32_scattersiv16si(middle, mask, (vi32)offset, (vi32)x, scale);
    else if constexpr (sizeof(T) == 8)
        __builtin_ia32_scattersiv8di(middle, mask, (hi32)offset, (Quads)x, scale);
    else
        store_lanes<T, scale, is_signed>(base, index, mask, x);
}

KP_INLINE vu64 load_scattered(vu64 addresses, u32 mask) {
    return (vu64)__builtin_ia32_gatherdiv8di(Quads{}, nullptr, (Quads)addresses, mask, 1);
}

KP_INLINE vu32 load_scattered(vu64 low, vu64 high, u32 mask) {
    return joined((hu32)__builtin_ia32_gatherdiv16si(hi32{}, nullptr, (Quads)low, mask, 1),
                  (hu32)__builtin_ia32_gatherdiv16si(hi32{}, nullptr, (Quads)high, mask >> 8, 1));
}

KP_INLINE void store_scattered(vu64 addresses, u32 mask, vu64 x) {
    __builtin_ia32_scatterdiv8di(nullptr, mask, (Quads)addresses, (Quads)x, 1);
}

KP_INLINE void store_scattered(vu64 low, vu64 high, u32 mask, vu32 x) {
    __builtin_ia32_scatterdiv16si(nullptr, mask, (Quads)low, (hi32)half<0>(x), 1);
    __builtin_ia32_scatterdiv16si(nullptr, mask >> 8, (Quads)high, (hi32)half<1>(x), 1);
}

typedef char AllBytes __attribute__((vector_size(64)));

// For elements of one or two bytes that lie a word or less apart: a bit for each of their bytes.
template <class T, int stride> KP_INLINE u64 bytes_of(u32 mask) {
    constexpr int step = sizeof(T) * stride;
    return __builtin_ia32_pdep_di(mask & 0xffff, ~0ul / ((1ul << step) - 1) >> (64 % step)) *
           (sizeof(T) == 2 ? 3 : 1);
}

template <class T, int stride> KP_INLINE Of<T> load_close(u64 address, u32 mask) {
    constexpr u32 words = sizeof(T) / 4, step = sizeof(T) * stride;
    if constexpr (step == 1) {
        return extended(
            __builtin_ia32_loaddquqi128_mask((const KP_POINTER(char, Bytes))address, Bytes{}, mask));
    } else if constexpr (sizeof(T) == 2 && stride == 1) {
        return extended(
            __builtin_ia32_loaddquhi256_mask((const KP_POINTER(short, Shorts))address, Shorts{}, mask));
    } else if constexpr (words == 0 && step <= 4) {
        vu32 all = (vu32)__builtin_ia32_loaddquqi512_mask((const KP_POINTER(char, AllBytes))address,
                                                          AllBytes{}, bytes_of<T, stride>(mask));
        return step == 4 ? all
                         : permute(KP_IOTA_u32 * step / 4, all, all) >> KP_IOTA_u32 * step % 4 * 8 & 0xff;
    } else if constexpr (words == 0) {
        return load_lanes<T, 1, true>(address, KP_IOTA_u32 * step, mask);
    } else if constexpr (words == 1) {
        return load_words(address, mask);
    } else {
        return (vu64)__builtin_ia32_loaddqudi512_mask((const long long *)address, Quads{}, mask);
    }
}

template <class T, int stride> KP_INLINE void store_close(u64 address, u32 mask, Of<T> x) {
    constexpr u32 words = sizeof(T) / 4, step = sizeof(T) * stride;
    if constexpr (step == 1) {
        __builtin_ia32_storedquqi128_mask((KP_POINTER(char, Bytes))address, low_bytes(x), mask);
    } else if constexpr (sizeof(T) == 2 && stride == 1) {
        __builtin_ia32_storedquhi256_mask((KP_POINTER(short, Shorts))address, low_halves(x), mask);
    } else if constexpr (words == 0 && step <= 4) {
        if constexpr (step < 4) {
            // A word takes the first element that starts in it, and the next.
            vu32 lane = (4 * KP_IOTA_u32 + step - 1) / step, shift = (lane * step - 4 * KP_IOTA_u32) * 8;
            x &= 0xff;
            x = (permute(lane, x, x) | permute(lane + 1, x, x) << 8 * step) << shift;
        }
        __builtin_ia32_storedquqi512_mask((KP_POINTER(char, AllBytes))address, (AllBytes)x,
                                          bytes_of<T, stride>(mask));
    } else if constexpr (words == 0) {
        store_lanes<T, 1, true>(address, KP_IOTA_u32 * step, mask, x);
    } else if constexpr (words == 1) {
        store_words(address, mask, x);
    } else {
        __builtin_ia32_storedqudi512_mask((long long *)address, (Quads)x, mask);
    }
}

} // namespace kp

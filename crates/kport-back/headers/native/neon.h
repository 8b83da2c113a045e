// NEON, in the compilers' portable vector syntax. It has no masked accesses, so those go lane by lane.

#define KP_IOTA_u32 (vu32{0, 1, 2, 3})
#define KP_IOTA_u64 (vu64{0, 1})

namespace kp {

template <class V> KP_INLINE u32 bits_of(V holds) {
    vu32 weighted = (vu32)holds & (sizeof holds[0] == 4 ? vu32{1, 2, 4, 8} : vu32{1, 0, 2, 0});
    asm("addv %s0, %0.4s" : "+w"(weighted));
    return weighted[0];
}
template <class V> KP_INLINE u32 equal(V a, V b) { return bits_of(a == b); }
template <class V> KP_INLINE u32 less(V a, V b) { return bits_of(a < b); }
template <class V> KP_INLINE u32 less_equal(V a, V b) { return bits_of(a <= b); }
template <class V> KP_INLINE u32 unequal(V a, V b) { return bits_of(a != b); }
KP_INLINE u32 differing(vu32 a, vu32 b) { return unequal(a, b); }
KP_INLINE u32 differing(hu32 a, hu32 b) { return u32(a[0] != b[0]) | u32(a[1] != b[1]) << 1; }

template <class V> KP_INLINE V blend(u32 mask, V then, V otherwise) {
    vu32 weights = sizeof then[0] == 4 ? vu32{1, 2, 4, 8} : vu32{1, 1, 2, 2};
    return (V)((weights & mask) != 0 ? (vu32)then : (vu32)otherwise);
}

#define KP_INSTRUCTION(To, name, From, text)                                                                 \
    KP_INLINE To name(From x) {                                                                              \
        To result;                                                                                           \
        asm(text : "=w"(result) : "w"(x));                                                                   \
        return result;                                                                                       \
    }
#define KP_ON_FLOATS(name, text)                                                                             \
    KP_INSTRUCTION(vf32, name, vf32, text " %0.4s, %1.4s")                                                   \
    KP_INSTRUCTION(vf64, name, vf64, text " %0.2d, %1.2d")
// clang-format off
KP_ON_FLOATS(rint, "frintn") KP_ON_FLOATS(floor, "frintm") KP_ON_FLOATS(ceil, "frintp")
KP_ON_FLOATS(trunc, "frintz") KP_ON_FLOATS(sqrt, "fsqrt")
    // clang-format on
    KP_INSTRUCTION(vi32, truncated, vf32, "fcvtzs %0.4s, %1.4s")
        KP_INSTRUCTION(vi64, truncated_wide, vf64, "fcvtzs %0.2d, %1.2d")
            KP_INSTRUCTION(vu32, leading_zeros, vu32, "clz %0.4s, %1.4s")
                KP_INSTRUCTION(vu32, widen_half, vu32, "xtn %0.4h, %1.4s\n\tfcvtl %0.4s, %0.4h")
                    KP_INSTRUCTION(vu32, halves_of_floats, vu32, "fcvtn %0.4h, %1.4s\n\tuxtl %0.4s, %0.4h")

                        KP_INLINE vu32 narrow_half(vu32 bits) {
    return (vf32)bits == (vf32)bits ? halves_of_floats(bits) : 0x7fff;
}
KP_INLINE vi64 widen(hi32 x) { return __builtin_convertvector(x, vi64); }
KP_INLINE vu64 widen(hu32 x) { return __builtin_convertvector(x, vu64); }
KP_INLINE vf64 widen(hf32 x) { return __builtin_convertvector(x, vf64); }
KP_INLINE vf64 to_double(hi32 x) { return __builtin_convertvector(widen(x), vf64); }
KP_INLINE vf32 narrow(vf64 low, vf64 high) {
    return vf32{(f32)low[0], (f32)low[1], (f32)high[0], (f32)high[1]};
}
KP_INLINE vu32 narrow(vi64 low, vi64 high) {
    return vu32{(u32)low[0], (u32)low[1], (u32)high[0], (u32)high[1]};
}

KP_INLINE vi32 truncated(vf64 low, vf64 high) {
    vf64 fewest = -0x1p31 - vf64{};
    return (vi32)narrow(truncated_wide(greatest(low, fewest)), truncated_wide(greatest(high, fewest)));
}

KP_INLINE vf32 fma(vf32 a, vf32 b, vf32 c) {
    asm("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
    return c;
}

KP_INLINE vf64 fma(vf64 a, vf64 b, vf64 c) {
    asm("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b));
    return c;
}

KP_INLINE vu32 permute(vu32 index, vu32 low, vu32 high) {
    index &= 7;
    return vu32{(index[0] < 4 ? low : high)[index[0] & 3], (index[1] < 4 ? low : high)[index[1] & 3],
                (index[2] < 4 ? low : high)[index[2] & 3], (index[3] < 4 ? low : high)[index[3] & 3]};
}

template <class... V> KP_INLINE vu32 permute(vu32 index, V... registers) {
    const vu32 all[] = {registers...};
    const u32 *words = (const u32 *)all;
    index &= 31;
    return vu32{words[index[0]], words[index[1]], words[index[2]], words[index[3]]};
}

template <class T, int scale, bool is_signed>
KP_INLINE Of<T> load_indexed(u64 base, Indices<T> index, u32 mask) {
    return load_lanes<T, scale, is_signed>(base, index, mask);
}

template <class T, int scale, bool is_signed>
KP_INLINE void store_indexed(u64 base, Indices<T> index, u32 mask, Of<T> x) {
    store_lanes<T, scale, is_signed>(base, index, mask, x);
}

template <class T, int stride> KP_INLINE Of<T> load_close(u64 address, u32 mask) {
    typedef T Packed __attribute__((vector_size(Register<T>::lanes * sizeof(T))));
    if (stride > 1 || __builtin_expect(~mask & Register<T>::all, 0))
        return load_lanes<T, 1, true>(address, iota<T>() * u32(sizeof(T) * stride), mask);
    Packed packed;
    __builtin_memcpy(&packed, (void *)address, sizeof packed);
    return __builtin_convertvector(packed, Of<T>);
}

template <class T, int stride> KP_INLINE void store_close(u64 address, u32 mask, Of<T> x) {
    typedef T Packed __attribute__((vector_size(Register<T>::lanes * sizeof(T))));
    if (stride > 1 || __builtin_expect(~mask & Register<T>::all, 0))
        return store_lanes<T, 1, true>(address, iota<T>() * u32(sizeof(T) * stride), mask, x);
    Packed packed = __builtin_convertvector(x, Packed);
    __builtin_memcpy((void *)address, &packed, sizeof packed);
}

KP_INLINE vu32 load_words(u64 address, u32 mask) { return load_close<u32, 1>(address, mask); }
KP_INLINE void store_words(u64 address, u32 mask, vu32 x) { store_close<u32, 1>(address, mask, x); }

// Spreads the low bits out to the places that are set.
KP_INLINE u64 deposit(u64 bits, u64 places) {
    u64 spread = 0;
    _Pragma("GCC unroll 4") for (int lane = 0; lane < 4; ++lane, places &= places - 1) spread |=
        (bits >> lane & 1) * (places & -places);
    return spread;
}

} // namespace kp

#define KP_SCATTERS_BY_LANE

// The intrinsics that treat a word as two or four small integers, and those for dynamic programming.
// Most are OpenCL's operations on short vectors.

#define __KP_SIMD(name, operation, lanes)                                                                    \
    __opencl("as_uint(" operation "(as_" lanes "($0), as_" lanes "($1)))") unsigned name(unsigned, unsigned);
#define __KP_SIMD_OPERATOR(name, operator, lanes)                                                            \
    __opencl("as_uint(as_" lanes "($0) " operator" as_" lanes "($1))") unsigned name(unsigned, unsigned);

// __vcmp gives all ones for true, and __vset gives 1. `ones` has the lowest bit of each element.
#define __KP_SIMD_COMPARISON(word, operator, lanes, ones)                                                    \
    __KP_SIMD_OPERATOR(__vcmp##word, operator, lanes)                                                        \
    __device__ unsigned __vset##word(unsigned a, unsigned b) { return __vcmp##word(a, b) & ones; }
#define __KP_SIMD_ORDER(kind, lanes, ones)                                                                   \
    __KP_SIMD_COMPARISON(gt##kind, ">", lanes, ones)                                                         \
    __KP_SIMD_COMPARISON(ge##kind, ">=", lanes, ones)                                                        \
    __KP_SIMD_COMPARISON(lt##kind, "<", lanes, ones)                                                         \
    __KP_SIMD_COMPARISON(le##kind, "<=", lanes, ones)                                                        \
    __KP_SIMD(__vmax##kind, "max", lanes)                                                                    \
    __KP_SIMD(__vmin##kind, "min", lanes)                                                                    \
    __KP_SIMD(__vabsdiff##kind, "abs_diff", lanes)

__device__ unsigned __kp_sum_elements2(unsigned word) { return (word & 0xffff) + (word >> 16); }
__device__ unsigned __kp_sum_elements4(unsigned word) {
    return __kp_sum_elements2((word & 0xff00ff) + (word >> 8 & 0xff00ff));
}

#define __KP_SIMD_FAMILY(n, signed_lanes, lanes, ones)                                                       \
    __KP_SIMD_OPERATOR(__vadd##n, "+", lanes)                                                                \
    __KP_SIMD_OPERATOR(__vsub##n, "-", lanes)                                                                \
    __KP_SIMD_COMPARISON(eq##n, "==", lanes, ones)                                                           \
    __KP_SIMD_COMPARISON(ne##n, "!=", lanes, ones)                                                           \
    __KP_SIMD_ORDER(s##n, signed_lanes, ones)                                                                \
    __KP_SIMD_ORDER(u##n, lanes, ones)                                                                       \
    __KP_SIMD(__vaddss##n, "add_sat", signed_lanes)                                                          \
    __KP_SIMD(__vaddus##n, "add_sat", lanes)                                                                 \
    __KP_SIMD(__vsubss##n, "sub_sat", signed_lanes)                                                          \
    __KP_SIMD(__vsubus##n, "sub_sat", lanes)                                                                 \
    __KP_SIMD(__vavgu##n, "rhadd", lanes)                                                                    \
    __KP_SIMD(__vhaddu##n, "hadd", lanes)                                                                    \
    __KP_SIMD(__kp_signed_halving_add##n, "hadd", signed_lanes)                                              \
    __device__ unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                                    \
    __device__ unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }                                \
    __device__ unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }                               \
    __device__ unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }                    \
    __device__ unsigned __vsads##n(unsigned a, unsigned b) {                                                 \
        return __kp_sum_elements##n(__vabsdiffs##n(a, b));                                                   \
    }                                                                                                        \
    __device__ unsigned __vsadu##n(unsigned a, unsigned b) {                                                 \
        return __kp_sum_elements##n(__vabsdiffu##n(a, b));                                                   \
    }                                                                                                        \
    /* Halves are rounded away from zero. */                                                                 \
    __device__ unsigned __vavgs##n(unsigned a, unsigned b) {                                                 \
        unsigned floor = __kp_signed_halving_add##n(a, b);                                                   \
        return __vadd##n(floor, (a ^ b) & __vsetges##n(floor, 0));                                           \
    }
__KP_SIMD_FAMILY(2, "short2", "ushort2", 0x10001u)
__KP_SIMD_FAMILY(4, "char4", "uchar4", 0x1010101u)

__device__ unsigned __kp_wrapping_add(unsigned a, unsigned b) { return a + b; }

// `pick` is the lesser or the greater of two values of type T.
#define __KP_DPX(word, kind, T, pick, add)                                                                   \
    __device__ T __vi##word##3_##kind(T a, T b, T c) { return pick(pick(a, b), c); }                         \
    __device__ T __viadd##word##_##kind(T a, T b, T c) { return pick((T)add(a, b), c); }
// The _relu forms clamp their result at zero, with `larger`.
#define __KP_DPX_SIGNED(word, kind, T, pick, add, larger)                                                    \
    __KP_DPX(word, kind, T, pick, add)                                                                       \
    __device__ T __vi##word##_##kind##_relu(T a, T b) { return larger(pick(a, b), 0); }                      \
    __device__ T __vi##word##3_##kind##_relu(T a, T b, T c) { return larger(pick(pick(a, b), c), 0); }       \
    __device__ T __viadd##word##_##kind##_relu(T a, T b, T c) { return larger(pick((T)add(a, b), c), 0); }
// The __vib forms also tell whether the first argument was picked.
#define __KP_DPX_WORD(word, kind, T)                                                                         \
    __device__ T __vib##word##_##kind(T a, T b, bool *is_first) {                                            \
        *is_first = word(a, b) == a;                                                                         \
        return word(a, b);                                                                                   \
    }
#define __KP_DPX_PAIR(word, kind, pick)                                                                      \
    __device__ unsigned __vib##word##_##kind(unsigned a, unsigned b, bool *high, bool *low) {                \
        unsigned picked = pick(a, b);                                                                        \
        *high = picked >> 16 == a >> 16;                                                                     \
        *low = (picked & 0xffff) == (a & 0xffff);                                                            \
        return picked;                                                                                       \
    }
#define __KP_DPX_FAMILY(word)                                                                                \
    __KP_DPX_SIGNED(word, s32, int, word, __kp_wrapping_add, max)                                            \
    __KP_DPX_SIGNED(word, s16x2, unsigned, __v##word##s2, __vadd2, __vmaxs2)                                 \
    __KP_DPX(word, u32, unsigned, word, __kp_wrapping_add)                                                   \
    __KP_DPX(word, u16x2, unsigned, __v##word##u2, __vadd2)                                                  \
    __KP_DPX_WORD(word, s32, int)                                                                            \
    __KP_DPX_WORD(word, u32, unsigned)                                                                       \
    __KP_DPX_PAIR(word, s16x2, __v##word##s2)                                                                \
    __KP_DPX_PAIR(word, u16x2, __v##word##u2)
__KP_DPX_FAMILY(min)
__KP_DPX_FAMILY(max)

// The 8-bit floats, for host and device code alike. The includer defines
//   __kp_narrow                   rounds a magnitude to a narrower format
//   __KP_FP8_SOURCE               the type that it takes
//   __KP_FP8_FROM_DOUBLE(x)       gives that type a value that rounds as the double x does
//   __KP_FP8_BY_PTX               optionally, returns early where the device has instructions for the conversions
#ifndef __KP_FP8_BY_PTX
#define __KP_FP8_BY_PTX(e4m3, e5m2, result)
#endif
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

#define __KP_FP8_OPTIONS __nv_saturation_t saturation, __nv_fp8_interpretation_t format

// e4m3 has no infinity, and overflows to NaN unless it saturates.
__device__ unsigned char __kp_to_fp8(__KP_FP8_SOURCE x, __KP_FP8_OPTIONS) {
    if (saturation == __NV_SATFINITE) {
        __KP_FP8_BY_PTX(asm("cvt.rn.satfinite.e4m3x2.f32 %0, 0f00000000, %1;"
                            : "=h"(narrow)
                            : "f"(x)),
                        asm("cvt.rn.satfinite.e5m2x2.f32 %0, 0f00000000, %1;"
                            : "=h"(narrow)
                            : "f"(x)),
                        narrow)
    }
    if (isnan(x)) return 0x7f;
    unsigned magnitude = format == __NV_E4M3 ? __kp_narrow(x, 4, 3, -1) : __kp_narrow(x, 5, 2, -1);
    unsigned largest = (format == __NV_E4M3 ? 0x7e : 0x7b) + (saturation == __NV_NOSAT);
    return (signbit(x) ? 0x80 : 0) | (magnitude < largest ? magnitude : largest);
}

#define __KP_TO_FP8(word, pair_word, T, Pair, widen)                                                         \
    __device__ unsigned char __nv_cvt_##word##_to_fp8(T x, __KP_FP8_OPTIONS) {                               \
        return __kp_to_fp8(widen(x), saturation, format);                                                    \
    }                                                                                                        \
    __device__ unsigned short __nv_cvt_##pair_word##_to_fp8x2(Pair pair, __KP_FP8_OPTIONS) {                 \
        return __nv_cvt_##word##_to_fp8(T{pair.x}, saturation, format) |                                     \
               __nv_cvt_##word##_to_fp8(T{pair.y}, saturation, format) << 8;                                 \
    }
__KP_TO_FP8(float, float2, float, float2, )
__KP_TO_FP8(double, double2, double, double2, __KP_FP8_FROM_DOUBLE)
__KP_TO_FP8(halfraw, halfraw2, __half_raw, __half2_raw, __half2float)
__KP_TO_FP8(bfloat16raw, bfloat16raw2, __nv_bfloat16_raw, __nv_bfloat162_raw, __bfloat162float)

__device__ __half_raw __nv_cvt_fp8_to_halfraw(unsigned char bits, __nv_fp8_interpretation_t format) {
    __KP_FP8_BY_PTX(asm("cvt.rn.f16x2.e4m3x2 %0, %1;"
                        : "=r"(wide)
                        : "h"((unsigned short)bits)),
                    asm("cvt.rn.f16x2.e5m2x2 %0, %1;"
                        : "=r"(wide)
                        : "h"((unsigned short)bits)),
                    {(unsigned short)wide})
    unsigned magnitude = bits & 0x7f;
    if (magnitude > (format == __NV_E4M3 ? 0x7eu : 0x7cu)) return {0x7fff};
    if (format == __NV_E5M2) return {(unsigned short)(bits << 8)};
    return __float2half(256 * __half2float(__ushort_as_half((bits & 0x80) << 8 | magnitude << 7)));
}

__device__ __half2_raw __nv_cvt_fp8x2_to_halfraw2(unsigned short bits, __nv_fp8_interpretation_t format) {
    return {__nv_cvt_fp8_to_halfraw(bits, format).x, __nv_cvt_fp8_to_halfraw(bits >> 8, format).x};
}

#define __KP_FP8_FROM(Fp8, format, T)                                                                        \
    __device__ explicit Fp8(T x) : __x(__kp_to_fp8((float)x, __NV_SATFINITE, format)) {}
#define __KP_FP8_TO(format, T, convert)                                                                      \
    __device__ explicit operator T() const { return convert(__half(__nv_cvt_fp8_to_halfraw(__x, format))); }
#define __KP_FP8_PAIR_FROM(Pair, format, T, word)                                                            \
    __device__ explicit Pair(T pair) : __x(__nv_cvt_##word##_to_fp8x2(pair, __NV_SATFINITE, format)) {}
#define __KP_FP8_JOIN(Pair, low, high) __x(Pair(low).__x | (unsigned)Pair(high).__x << 16)

#define __KP_FP8(Fp8, Pair, Quad, format)                                                                    \
    struct Fp8 {                                                                                             \
        unsigned char __x;                                                                                   \
        Fp8() = default;                                                                                     \
        __device__ explicit Fp8(double x) : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, format)) {}        \
        __KP_FP8_FROM(Fp8, format, float)                                                                    \
        __KP_FP8_FROM(Fp8, format, __half)                                                                   \
        __KP_FP8_FROM(Fp8, format, __nv_bfloat16)                                                            \
        __KP_FP8_FROM(Fp8, format, short)                                                                    \
        __KP_FP8_FROM(Fp8, format, unsigned short)                                                           \
        __KP_FP8_FROM(Fp8, format, int)                                                                      \
        __KP_FP8_FROM(Fp8, format, unsigned)                                                                 \
        __KP_FP8_FROM(Fp8, format, long)                                                                     \
        __KP_FP8_FROM(Fp8, format, unsigned long)                                                            \
        __KP_FP8_FROM(Fp8, format, long long)                                                                \
        __KP_FP8_FROM(Fp8, format, unsigned long long)                                                       \
        __KP_FP8_TO(format, float, __half2float)                                                             \
        __KP_FP8_TO(format, double, __half2float)                                                            \
        __KP_FP8_TO(format, bool, 0 != __half2float)                                                         \
        __KP_FP8_TO(format, __half, )                                                                        \
        __KP_FP8_TO(format, char, __half2char_rz)                                                            \
        __KP_FP8_TO(format, signed char, __half2char_rz)                                                     \
        __KP_FP8_TO(format, unsigned char, __half2uchar_rz)                                                  \
        __KP_FP8_TO(format, short, __half2short_rz)                                                          \
        __KP_FP8_TO(format, unsigned short, __half2ushort_rz)                                                \
        __KP_FP8_TO(format, int, __half2int_rz)                                                              \
        __KP_FP8_TO(format, unsigned, __half2uint_rz)                                                        \
        __KP_FP8_TO(format, long, __half2ll_rz)                                                              \
        __KP_FP8_TO(format, unsigned long, __half2ull_rz)                                                    \
        __KP_FP8_TO(format, long long, __half2ll_rz)                                                         \
        __KP_FP8_TO(format, unsigned long long, __half2ull_rz)                                               \
        __device__ explicit operator __nv_bfloat16() const { return (float)*this; }                          \
    };                                                                                                       \
    struct alignas(2) Pair {                                                                                 \
        unsigned short __x;                                                                                  \
        Pair() = default;                                                                                    \
        __KP_FP8_PAIR_FROM(Pair, format, float2, float2)                                                     \
        __KP_FP8_PAIR_FROM(Pair, format, double2, double2)                                                   \
        __KP_FP8_PAIR_FROM(Pair, format, __half2, halfraw2)                                                  \
        __KP_FP8_PAIR_FROM(Pair, format, __nv_bfloat162, bfloat16raw2)                                       \
        __device__ explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, format); }     \
        __device__ explicit operator float2() const { return __half22float2((__half2) * this); }             \
    };                                                                                                       \
    struct alignas(4) Quad {                                                                                 \
        unsigned __x;                                                                                        \
        Quad() = default;                                                                                    \
        __device__ explicit Quad(float4 v)                                                                   \
            : __KP_FP8_JOIN(Pair, make_float2(v.x, v.y), make_float2(v.z, v.w)) {}                           \
        __device__ explicit Quad(double4 v)                                                                  \
            : __KP_FP8_JOIN(Pair, make_double2(v.x, v.y), make_double2(v.z, v.w)) {}                         \
        __device__ explicit Quad(__half2 low, __half2 high) : __KP_FP8_JOIN(Pair, low, high) {}              \
        __device__ explicit Quad(__nv_bfloat162 low, __nv_bfloat162 high)                                    \
            : __KP_FP8_JOIN(Pair, low, high) {}                                                              \
        __device__ explicit operator float4() const {                                                        \
            float2 low = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x, format));                            \
            float2 high = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x >> 16, format));                     \
            return make_float4(low.x, low.y, high.x, high.y);                                                \
        }                                                                                                    \
    };
__KP_FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
__KP_FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)

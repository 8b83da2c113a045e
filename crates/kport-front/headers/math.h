// The math library, with the overloads that C++ and CUDA give it.

// C++ computes in double when an argument is an integer, or when two arguments differ in type.
template <class T> struct __kp_number {};
#define __KP_NUMBER(T) template <> struct __kp_number<T> { typedef double wide; };
__KP_NUMBER(bool) __KP_NUMBER(char) __KP_NUMBER(signed char) __KP_NUMBER(unsigned char) __KP_NUMBER(short)
__KP_NUMBER(unsigned short) __KP_NUMBER(int) __KP_NUMBER(unsigned) __KP_NUMBER(long) __KP_NUMBER(unsigned long)
__KP_NUMBER(long long) __KP_NUMBER(unsigned long long) __KP_NUMBER(float) __KP_NUMBER(double)
#define __KP_WIDE(T) typename __kp_number<T>::wide

// `std` gets the overloads that stand before its `using`, so those for mixed arguments come first.
#define __KP_OVERLOADS(name, spelling, single, wide, ...)                                    \
    __opencl(spelling) single; __opencl(spelling) wide; __VA_ARGS__; __KP_STD(name) __KP_STD(name##f)
#define __KP_UNARY_AS(name, opencl)                                                          \
    __opencl(#opencl) float name##f(float);                                                  \
    __KP_OVERLOADS(name, #opencl, float name(float), double name(double),                    \
                   template <class T> __opencl(#opencl "((double)$0)") __KP_WIDE(T) name(T))
#define __KP_UNARY(name) __KP_UNARY_AS(name, name)
#define __KP_BINARY(name)                                                                    \
    __opencl(#name) float name##f(float, float);                                             \
    __KP_OVERLOADS(name, #name, float name(float, float), double name(double, double),       \
                   template <class A, class B, class = __KP_WIDE(B)> __opencl(#name "((double)$0, (double)$1)") __KP_WIDE(A) name(A, B))
// The macro `signature` gives a declaration for a name and a floating-point type.
#define __KP_SPELLED(name, spelling, signature)                                              \
    __opencl(spelling) signature(name##f, float);                                            \
    __KP_OVERLOADS(name, spelling, signature(name, float), signature(name, double), )

__KP_UNARY(acos) __KP_UNARY(acosh) __KP_UNARY(asin) __KP_UNARY(asinh) __KP_UNARY(atan) __KP_UNARY(atanh)
__KP_UNARY(cbrt) __KP_UNARY(ceil) __KP_UNARY(cos) __KP_UNARY(cosh) __KP_UNARY(cospi) __KP_UNARY(erf)
 __KP_UNARY(exp10) __KP_UNARY(exp2) __KP_UNARY(expm1) __KP_UNARY(fabs)
__KP_UNARY(floor) __KP_UNARY(lgamma) __KP_UNARY(log) __KP_UNARY(log10) __KP_UNARY(log1p) __KP_UNARY(log2)
__KP_UNARY(logb) __KP_UNARY(rint) __KP_UNARY(round) __KP_UNARY(rsqrt) __KP_UNARY(sin) __KP_UNARY(sinh)
__KP_UNARY(sinpi) __KP_UNARY(tan) __KP_UNARY(tanh) __KP_UNARY(tgamma) __KP_UNARY(trunc)
__KP_UNARY_AS(nearbyint, rint)
__KP_BINARY(atan2) __KP_BINARY(copysign) __KP_BINARY(fdim) __KP_BINARY(fmax) __KP_BINARY(fmin) __KP_BINARY(fmod)
__KP_BINARY(hypot) __KP_BINARY(nextafter) __KP_BINARY(pow) __KP_BINARY(remainder)
__opencl("pown((double)$0, $1)") double pow(float, int);
__opencl("pown") double pow(double, int);
__KP_STD(pow)

#define __KP_FMA(name, T) T name(T, T, T)
#define __KP_SCALE(name, T) T name(T, int)
#define __KP_FREXP(name, T) T name(T, int *)
#define __KP_MODF(name, T) T name(T, T *)
#define __KP_REMQUO(name, T) T name(T, T, int *)
#define __KP_TO_INT(name, T) int name(T)
#define __KP_TO_LONG(name, T) long name(T)
#define __KP_TO_LONG_LONG(name, T) long long name(T)
__KP_SPELLED(fma, "fma", __KP_FMA)
__KP_SPELLED(ldexp, "ldexp", __KP_SCALE)
__KP_SPELLED(scalbn, "ldexp", __KP_SCALE)
__KP_SPELLED(frexp, "frexp", __KP_FREXP)
__KP_SPELLED(modf, "modf", __KP_MODF)
__KP_SPELLED(remquo, "remquo", __KP_REMQUO)
__KP_SPELLED(ilogb, "ilogb", __KP_TO_INT)
__KP_SPELLED(lrint, "convert_long_sat_rte", __KP_TO_LONG)
__KP_SPELLED(llrint, "convert_long_sat_rte", __KP_TO_LONG_LONG)
__KP_SPELLED(lround, "convert_long_sat(round($0))", __KP_TO_LONG)
__KP_SPELLED(llround, "convert_long_sat(round($0))", __KP_TO_LONG_LONG)
template <class A, class B, class C, class = __KP_WIDE(B), class = __KP_WIDE(C)>
__opencl("fma((double)$0, (double)$1, (double)$2)") __KP_WIDE(A) fma(A, B, C);
__KP_STD(fma)
#define __KP_OF_INTEGER(name, Result, parameters, ...) \
    template <class T, class = __KP_WIDE(T)> __device__ Result name parameters { return name((double)__VA_ARGS__); } __KP_STD(name)
__KP_OF_INTEGER(ldexp, double, (T x, int power), x, power) __KP_OF_INTEGER(scalbn, double, (T x, int power), x, power)
__KP_OF_INTEGER(frexp, double, (T x, int *power), x, power) __KP_OF_INTEGER(ilogb, int, (T x), x)
__KP_OF_INTEGER(lrint, long, (T x), x) __KP_OF_INTEGER(llrint, long long, (T x), x)
__KP_OF_INTEGER(lround, long, (T x), x) __KP_OF_INTEGER(llround, long long, (T x), x)
template <class A, class B, class = __KP_WIDE(B)>
__device__ __KP_WIDE(A) remquo(A a, B b, int *quotient) { return remquo((double)a, (double)b, quotient); }
__KP_STD(remquo)

// Some drivers give other numbers than 1 for true.
#define __KP_TEST(name)                                                                      \
    __opencl("(" #name "($0) != 0)") bool name(float); __opencl("(" #name "($0) != 0)") bool name(double); \
    template <class T, class = __KP_WIDE(T)> __opencl("(" #name "((float)$0) != 0)") bool name(T); __KP_STD(name)
__KP_TEST(isnan) __KP_TEST(isinf) __KP_TEST(isfinite) __KP_TEST(isnormal) __KP_TEST(signbit)
__device__ double nan(const char *) { return NAN; }
__device__ float nanf(const char *) { return NAN; }
__KP_STD(nanf)
#define __builtin_nanf(tag) NAN
#define __builtin_inff() INFINITY
#define __builtin_huge_valf() INFINITY
#define __builtin_nan(tag) ((double)NAN)
#define __builtin_inf() ((double)INFINITY)
#define __builtin_huge_val() ((double)INFINITY)
#define __builtin_isnan isnan
#define __builtin_isinf isinf
#define __builtin_isfinite isfinite
#define __builtin_signbit signbit
#define __builtin_fabs fabs
#define __builtin_fabsf fabsf
#define __isnanf isnan
#define __isinff isinf
#define __isnan isnan
#define __isinf isinf
#define __finite isfinite
#define __finitef isfinite
#define __signbit signbit
#define __signbitf signbit

// NVIDIA's OpenCL approximates these two, where CUDA rounds correctly.
__opencl("sqrt") float __kp_opencl_sqrt(float);
__device__ float sqrtf(float x) {
    if (__kport_has_ptx) asm("sqrt.rn.f32 %0, %0;" : "+f"(x));
    else x = __kp_opencl_sqrt(x);
    return x;
}
__device__ float __kp_div(float a, float b) {
    if (__kport_has_ptx) asm("div.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    else a /= b;
    return a;
}
__device__ float sqrt(float x) { return sqrtf(x); }
__opencl("sqrt") double sqrt(double);
template <class T> __opencl("sqrt((double)$0)") __KP_WIDE(T) sqrt(T);
__KP_STD(sqrt) __KP_STD(sqrtf)

// NVIDIA's OpenCL takes twice the instructions for exp that CUDA does. This is 2^n * 2^r, within 2 ulp; adding the
// large constant rounds n, and leaves its biased exponent in the low bits.
__opencl("exp") float __kp_opencl_exp(float);
__device__ float expf(float x) {
    if (__kport_has_ptx) {
        float biased = fminf(fmaxf(fmaf(x, 1.44269502f, 12583039.0f), 12582913.0f), 12583165.0f);
        float r = fmaf(x, 1.92596303e-8f, fmaf(x, 1.44269502f, 12583039.0f - biased));
        asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(r));
        return r * __uint_as_float(__float_as_uint(biased) << 23);
    } else {
        return __kp_opencl_exp(x);
    }
}
__device__ float exp(float x) { return expf(x); }
__opencl("exp") double exp(double);
template <class T> __opencl("exp((double)$0)") __KP_WIDE(T) exp(T);
__KP_STD(exp) __KP_STD(expf)

// Likewise slow there. erfc(a) exp(a^2) (1 + 2a) is smooth in t, and p is a least-squares fit to it for a <= 10.1.
__opencl("erfc") float __kp_opencl_erfc(float);
__opencl("native_recip") float __kp_native_recip(float);
__device__ float erfcf(float x) {
    if (__kport_has_ptx) {
        float a = fabsf(x) > 10.1f ? 10.1f : fabsf(x), square = a * a;
        float t = (a - 4) * __kp_native_recip(a + 4);
        float p = 0.000875194732f;
        p = fmaf(p, t, 0.00699686166f);
        p = fmaf(p, t, -0.0159139708f);
        p = fmaf(p, t, 0.0364243351f);
        p = fmaf(p, t, -0.0666284785f);
        p = fmaf(p, t, 0.0938199461f);
        p = fmaf(p, t, -0.100991867f);
        p = fmaf(p, t, 0.0680933669f);
        p = fmaf(p, t, 0.0153774219f);
        p = fmaf(p, t, -0.139621064f);
        p = fmaf(p, t, 1.23299515f);
        float tail = fmaf(p, fmaf(-a, a, square), p) * __kp_native_recip(fmaf(a, 2, 1)) * expf(-square);
        return x < 0 ? 2 - tail : a == 10.1f ? 0 : tail;
    } else {
        return __kp_opencl_erfc(x);
    }
}
__device__ float erfc(float x) { return erfcf(x); }
__opencl("erfc") double erfc(double);
template <class T> __opencl("erfc((double)$0)") __KP_WIDE(T) erfc(T);
__KP_STD(erfc) __KP_STD(erfcf)

// The x >= 0 for which erf(x) = p, given also q = 1 - p, since only the smaller of the two is exact. Halley's
// method refines a guess that is right to three digits.
template <class T> __device__ T __kp_inverse_erf(T p, T q) {
    if (!(q > 0)) return q == 0 ? INFINITY : NAN;
    T spread = p < q ? log1p(-p * p) : log(q * (1 + p)), middle = (T)4.3307f + spread / 2;
    T x = p < (T)0.01f ? p * (T)0.8862269f : sqrt(sqrt(middle * middle - spread / (T)0.147f) - middle);
    for (int round = 0; round < 4; ++round) {
        T step = (p < q ? erf(x) - p : q - erfc(x)) * (T)0.8862269f / exp(-x * x);
        x -= isfinite(step) ? step / (1 + x * step) : 0;
    }
    return x;
}

#define __KP_COMPOSED(f, T)                                                                             \
    __device__ void sincos##f(T x, T *sine, T *cosine) { *sine = sin(x); *cosine = cos(x); }            \
    __device__ void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi(x); *cosine = cospi(x); }      \
    __device__ T rcbrt##f(T x) { return 1 / cbrt(x); }                                                  \
    __device__ T rhypot##f(T x, T y) { return 1 / hypot(x, y); }                                        \
    __device__ T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }                             \
    __device__ T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }              \
    __device__ T rnorm3d##f(T x, T y, T z) { return 1 / hypot(hypot(x, y), z); }                        \
    __device__ T rnorm4d##f(T x, T y, T z, T w) { return 1 / hypot(hypot(x, y), hypot(z, w)); }         \
        __device__ T erfinv##f(T p) { return copysign(__kp_inverse_erf(fabs(p), 1 - fabs(p)), p); }         \
    __device__ T erfcinv##f(T q) { return q > 1 ? -__kp_inverse_erf(q - 1, 2 - q) : __kp_inverse_erf(1 - q, q); } \
    __device__ T normcdfinv##f(T p) { return (T)-1.41421356237309504880##f * erfcinv##f(2 * p); }       \
__device__ T normcdf##f(T x) { return erfc(x * (T)-0.70710678118654752440##f) / 2; }
__KP_COMPOSED(f, float)
__KP_COMPOSED(, double)
__device__ void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
__device__ float normcdf(float x) { return normcdff(x); }
__device__ float erfinv(float p) { return erfinvf(p); }
__device__ float rcbrt(float x) { return rcbrtf(x); }
__device__ double fdivide(double a, double b) { return a / b; }
__device__ float fdividef(float a, float b) { return __kp_div(a, b); }

// OpenCL's abs is unsigned.
__role(abs) __opencl("(int)abs($0)") int abs(int);
__role(abs) __opencl("(long)abs($0)") long abs(long);
__role(abs) __opencl("(long)abs($0)") long long abs(long long);
__opencl("(long)abs($0)") long labs(long);
__opencl("(long)abs($0)") long long llabs(long long);
__opencl("fabs") float abs(float);
__opencl("fabs") double abs(double);
__KP_STD(abs) __KP_STD(labs) __KP_STD(llabs)

// A signed and an unsigned argument are compared as unsigned.
#define __KP_INTEGER_EXTREME(name, T, opencl)                                                \
    __role(name) __opencl(#name) T name(T, T);                                                                \
    __role(name) __opencl(#name) unsigned T name(unsigned T, unsigned T);                                     \
    __role(name) __opencl(#name "((" #opencl ")$0, $1)") unsigned T name(T, unsigned T);                      \
    __opencl(#name "($0, (" #opencl ")$1)") unsigned T name(unsigned T, T);
#define __KP_EXTREME(name)                                                                   \
    __KP_INTEGER_EXTREME(name, int, uint)                                                    \
    __KP_INTEGER_EXTREME(name, long, ulong)                                                  \
    __KP_INTEGER_EXTREME(name, long long, ulong)                                             \
    __opencl("f" #name) float name(float, float);                                            \
    __opencl("f" #name) double name(double, double);                                         \
    __opencl("f" #name "((double)$0, $1)") double name(float, double);                       \
    __opencl("f" #name "($0, (double)$1)") double name(double, float);                       \
    __opencl(#name) unsigned u##name(unsigned, unsigned);                                    \
    __opencl(#name) long long ll##name(long long, long long);                                \
    __opencl(#name) unsigned long long ull##name(unsigned long long, unsigned long long);
__KP_EXTREME(min)
__KP_EXTREME(max)

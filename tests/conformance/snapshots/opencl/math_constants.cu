// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

#ifdef __CUDACC_RTC__
constexpr float kp_infinity = __builtin_bit_cast(float, 0x7f800000);
#else
constexpr float kp_infinity = __builtin_huge_valf();
#endif

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

constexpr float kp_M_PI_F = 3.141592653589793f;
constexpr float kp_M_PI_2_F = 1.5707963267948966f;
constexpr float kp_M_PI_4_F = 0.7853981633974483f;
constexpr float kp_M_1_PI_F = 0.3183098861837907f;
constexpr float kp_M_2_PI_F = 0.6366197723675814f;
constexpr float kp_M_2_SQRTPI_F = 1.1283791670955126f;
constexpr float kp_M_E_F = 2.718281828459045f;
constexpr float kp_M_LOG2E_F = 1.4426950408889634f;
constexpr float kp_M_LOG10E_F = 0.4342944819032518f;
constexpr float kp_M_LN2_F = 0.6931471805599453f;
constexpr float kp_M_LN10_F = 2.302585092994046f;
constexpr float kp_M_SQRT2_F = 1.4142135623730951f;
constexpr float kp_M_SQRT1_2_F = 0.7071067811865476f;
constexpr float kp_FLT_EPSILON = 0x1p-23f;
constexpr float kp_FLT_MIN = 0x1p-126f;
constexpr int kp_CHAR_BIT = 8;
constexpr int kp_CHAR_MIN = -128;
constexpr int kp_CHAR_MAX = 127;
constexpr int kp_UCHAR_MAX = 255;
constexpr int kp_SHRT_MIN = -32768;
constexpr int kp_USHRT_MAX = 65535;
constexpr int kp_INT_MIN = -2147483647 - 1;
constexpr int kp_INT_MAX = 2147483647;
constexpr int kp_FLT_DIG = 6;
constexpr int kp_FLT_MANT_DIG = 24;
constexpr int kp_FLT_MAX_EXP = 128;
constexpr int kp_FLT_MIN_10_EXP = -37;
constexpr int kp_FLT_RADIX = 2;
constexpr float kp_MAXFLOAT = 0x1.fffffep127f;
constexpr float kp_HUGE_VALF = kp_infinity;
constexpr float kp_FLT_MAX = 0x1.fffffep127f;
constexpr float kp_INFINITY = kp_infinity;
constexpr unsigned kp_UINT_MAX = 0xffffffff;
constexpr kp_ulong kp_ULONG_MAX = 0xffffffffffffffffULL;
constexpr long long kp_LONG_MIN = -0x7fffffffffffffffLL - 1;
constexpr long long kp_LONG_MAX = 0x7fffffffffffffffLL;

// The predefined math constants and limits have the right values and types.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    float constants[15] = {kp_M_PI_F, kp_M_PI_2_F, kp_M_PI_4_F, kp_M_1_PI_F, kp_M_2_PI_F, kp_M_2_SQRTPI_F, kp_M_E_F, kp_M_LOG2E_F, kp_M_LOG10E_F, kp_M_LN2_F, kp_M_LN10_F, kp_M_SQRT2_F, kp_M_SQRT1_2_F, kp_FLT_EPSILON, kp_FLT_MIN};
    int limits[13] = {kp_CHAR_BIT, kp_CHAR_MIN, kp_CHAR_MAX, kp_UCHAR_MAX, kp_SHRT_MIN, kp_USHRT_MAX, kp_INT_MIN, kp_INT_MAX, kp_FLT_DIG, kp_FLT_MANT_DIG, kp_FLT_MAX_EXP, kp_FLT_MIN_10_EXP, kp_FLT_RADIX};
    int *out = io + 8 * g;
    out[0] = __float_as_int(constants[g % 15]) ^ n;
    out[1] = limits[g % 13] ^ n;
    out[2] = __float_as_int(kp_MAXFLOAT) ^ n;
    out[3] = __float_as_int(fi[g] * kp_HUGE_VALF);
    out[4] = (kp_FLT_MAX == kp_MAXFLOAT) + 2 * (kp_INFINITY > kp_MAXFLOAT) + 10 * sizeof(float);
    out[5] = kp_UINT_MAX / (g + 2);
    out[6] = (kp_ULONG_MAX >> (g & 63)) % 1000003;
    out[7] = (kp_LONG_MIN + g) % 1000 + kp_LONG_MAX % (g + 2);
    fo[g] = fi[g] * kp_M_PI_F;
}

}  // namespace opencl

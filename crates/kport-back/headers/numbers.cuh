// Math, integer, geometric and relational functions that CUDA lacks, or defines otherwise.

template <class Num> __device__ Num kp_acospi(Num x) { return acos(x) / (Num)3.141592653589793; }

template <class Num> __device__ Num kp_asinpi(Num x) { return asin(x) / (Num)3.141592653589793; }

template <class Num> __device__ Num kp_atanpi(Num x) { return atan(x) / (Num)3.141592653589793; }

template <class Num> __device__ Num kp_atan2pi(Num y, Num x) { return atan2(y, x) / (Num)3.141592653589793; }

template <class Num> __device__ Num kp_tanpi(Num x) { return sinpi(x) / cospi(x); }

template <class Num> __device__ Num kp_degrees(Num x) { return x * (Num)57.29577951308232; }

template <class Num> __device__ Num kp_radians(Num x) { return x * (Num)0.017453292519943295; }

template <class Num> __device__ Num kp_sign(Num x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }

template <class Num> __device__ Num kp_step(Num edge, Num x) { return x < edge ? 0 : 1; }

template <class Num> __device__ Num kp_mix(Num x, Num y, Num share) { return x + (y - x) * share; }

template <class Num> __device__ Num kp_smoothstep(Num low, Num high, Num x) {
    Num t = fmin(fmax((x - low) / (high - low), (Num)0), (Num)1);
    return t * t * (3 - 2 * t);
}

template <class Num> __device__ Num kp_maxmag(Num x, Num y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }

template <class Num> __device__ Num kp_minmag(Num x, Num y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

template <class Num> __device__ Num kp_powr(Num x, Num y) {
    bool undefined = !(x >= 0) || y != y || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return undefined ? (Num)kp_not_a_number : pow(fabs(x), y);
}

// The sign is set apart because a large n is not exact as a float.
template <class Num> __device__ Num kp_pown(Num x, int n) {
    if (n == 2) return x * x;
    Num magnitude = n > -(1 << 24) && n < 1 << 24 ? pow(fabs(x), (Num)n) : (Num)pow(fabs((double)x), (double)n);
    return n & 1 ? copysign(magnitude, x) : magnitude;
}

// One Newton step repairs the rounding of 1 / n.
template <class Num> __device__ Num kp_rootn(Num x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0)) return (Num)kp_not_a_number;
    double magnitude = fabs((double)x), root = pow(magnitude, 1.0 / n);
    if constexpr (sizeof(Num) == 8) {
        double ratio = magnitude / pow(root, (double)n);
        if (ratio > 0.5 && ratio < 2) root += root * (ratio - 1) / n;
    }
    return (Num)(n & 1 ? copysign(root, (double)x) : root);
}

template <class Num> __device__ int kp_ilogb(Num x) { return x != x ? 2147483647 : ilogb(x); }

template <class Num, class Lane> __device__ Num kp_fract(Num x, Lane *whole) {
    *whole = floor(x);
    Num below_one = sizeof(Lane) == 8 ? (Num)0x1.fffffffffffffp-1 : sizeof(Lane) == 4 ? (Num)0x1.fffffep-1f : (Num)0x1.ffcp-1f;
    return x != x || x == 0 ? x : isinf(x) ? copysign((Num)0, x) : fmin(x - floor(x), below_one);
}

template <class Num, class Lane> __device__ Num kp_modf(Num x, Lane *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? 0 : x - trunc(x), x);
}

template <class Num, class Lane> __device__ Num kp_sincos(Num x, Lane *cosine) {
    Num sine, other;
    if constexpr (sizeof(Num) == 8) sincos(x, &sine, &other);
    else sincosf(x, &sine, &other);
    *cosine = other;
    return sine;
}

template <class Num> __device__ Num kp_lgamma_r(Num x, int *sign) {
    *sign = x > 0 ? 1 : x != x || x == floor(x) ? 0 : fmod(floor(x), (Num)2) == 0 ? 1 : -1;
    return lgamma(x);
}

// OpenCL promises seven bits of the quotient, and CUDA three.
template <class Num> __device__ Num kp_remquo(Num x, Num y, int *quotient) {
    Num result = remainder(x, y), divisor = fabs(y), part = fmod(fabs(x), 128 * divisor);
    int bits = result != result ? 0 : (int)rint(part / divisor - remainder(part, divisor) / divisor) & 127;
    *quotient = (x < 0) != (y < 0) ? -bits : bits;
    return result;
}

__device__ inline kp_half kp_next_half(kp_half from, kp_half to) {
    float x = from, y = to;
    if (x != x || y != y || x == y) return x != x ? from : to;
    if (x == 0) return kp_half{(unsigned short)(y < 0 ? 0x8001 : 1)};
    return kp_half{(unsigned short)(from.bits + ((x < y) == (x > 0) ? 1 : -1))};
}

__device__ inline float kp_fast_sqrt(float x) {
    float root;
    asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
}

template <class Unsigned, class Num> __device__ Unsigned kp_abs_diff(Num x, Num y) { return x > y ? (Unsigned)((Unsigned)x - (Unsigned)y) : (Unsigned)((Unsigned)y - (Unsigned)x); }

template <class Num> __device__ Num kp_add_sat(Num x, Num y) {
    if (y > 0) return x > kp_highest<Num>() - y ? kp_highest<Num>() : (Num)(x + y);
    return x < kp_lowest<Num>() - y ? kp_lowest<Num>() : (Num)(x + y);
}

template <class Num> __device__ Num kp_sub_sat(Num x, Num y) {
    if (y > 0) return x < kp_lowest<Num>() + y ? kp_lowest<Num>() : (Num)(x - y);
    return x > kp_highest<Num>() + y ? kp_highest<Num>() : (Num)(x - y);
}

template <class Num> __device__ Num kp_hadd(Num x, Num y) { return (x & y) + ((x ^ y) >> 1); }

template <class Num> __device__ Num kp_rhadd(Num x, Num y) { return (x | y) - ((x ^ y) >> 1); }

template <class Num> __device__ Num kp_mul_hi(Num x, Num y) {
    if constexpr (sizeof(Num) == 8) return (Num)-1 < 0 ? (Num)__mul64hi(x, y) : (Num)__umul64hi(x, y);
    else if constexpr (sizeof(Num) == 4) return (Num)-1 < 0 ? (Num)__mulhi(x, y) : (Num)__umulhi(x, y);
    else return (Num)((long long)x * y >> 8 * sizeof(Num));
}

template <class Num> __device__ Num kp_mad_hi(Num x, Num y, Num z) { return (Num)((kp_ulong)kp_mul_hi(x, y) + z); }

template <class Num> __device__ Num kp_mad_sat(Num x, Num y, Num z) {
    if constexpr (sizeof(Num) < 8 && (Num)-1 < 0) {
        return kp_saturate<Num>((long long)x * y + z);
    } else if constexpr (sizeof(Num) < 8) {
        return kp_saturate<Num>((kp_ulong)x * y + z);
    } else {
        kp_ulong low = (kp_ulong)x * (kp_ulong)y + z;
        Num high = kp_mul_hi(x, y) + (low < (kp_ulong)z) + ((Num)-1 < 0 ? z >> 63 : 0);
        return high == ((Num)-1 < 0 ? (Num)low >> 63 : 0) ? (Num)low : (Num)-1 < 0 && (long long)high < 0 ? kp_lowest<Num>() : kp_highest<Num>();
    }
}

// The bits of x, without those that sign extension adds.
template <class Num> __device__ kp_ulong kp_bits(Num x) { return (kp_ulong)x & ~0ULL >> (64 - 8 * sizeof(Num)); }

template <class Num> __device__ Num kp_rotate(Num x, Num count) {
    if constexpr (sizeof(Num) == 4) return __funnelshift_l(x, x, count);
    else return (Num)(kp_bits(x) << (count & (8 * sizeof(Num) - 1)) | kp_bits(x) >> ((0ULL - count) & (8 * sizeof(Num) - 1)));
}

template <class Num> __device__ Num kp_clz(Num x) {
    if constexpr (sizeof(Num) == 8) return __clzll(x);
    else return __clz((int)kp_bits(x)) - (32 - 8 * sizeof(Num));
}

template <class Num> __device__ Num kp_ctz(Num x) {
    return x == 0 ? 8 * sizeof(Num) : (sizeof(Num) == 8 ? __ffsll(x) : __ffs((int)x)) - 1;
}

template <class Num> __device__ Num kp_popcount(Num x) { return sizeof(Num) == 8 ? __popcll(x) : __popc((unsigned)kp_bits(x)); }

template <class Num> __device__ Num kp_bit_reverse(Num x) { return (Num)(__brevll(x) >> (64 - 8 * sizeof(Num))); }

template <class Wide, class Num> __device__ Wide kp_upsample(Num high, kp_ulong low) { return (Wide)((kp_ulong)high << 8 * sizeof(Num) | low); }

template <class Num, class Lane, int Width, class Vec> __device__ Num kp_dot(Vec a, Vec b) {
    Num sum = (Num)((Lane *)&a)[0] * (Num)((Lane *)&b)[0];
    for (int i = 1; i < Width; ++i) sum += (Num)((Lane *)&a)[i] * (Num)((Lane *)&b)[i];
    return sum;
}

template <class Num, class Lane, int Width, class Vec> __device__ Vec kp_cross(Vec a, Vec b) {
    Vec product = {};
    product.x = (Num)a.y * b.z - (Num)a.z * b.y;
    product.y = (Num)a.z * b.x - (Num)a.x * b.z;
    product.z = (Num)a.x * b.y - (Num)a.y * b.x;
    return product;
}

// The sum of the squares, after any scaling that keeps it from overflow and underflow. Gives the factor too.
template <class Num, class Lane, int Width, class Vec> __device__ Num kp_scaled_square(Vec *v, Num *factor) {
    Num square = kp_dot<Num, Lane, Width>(*v, *v), large = sizeof(Num) == 8 ? (Num)0x1p600 : (Num)0x1p90f;
    *factor = 1;
    if (sizeof(Lane) == 2 || (square > (sizeof(Num) == 8 ? (Num)0x1p-900 : (Num)0x1p-100f) && !isinf(square))) return square;
    *factor = square > 1 ? 1 / large : large;
    for (int i = 0; i < Width; ++i) ((Lane *)v)[i] = ((Lane *)v)[i] * *factor;
    return kp_dot<Num, Lane, Width>(*v, *v);
}

template <class Num, class Lane, int Width, class Vec> __device__ Num kp_length(Vec v) {
    Num factor, length = sqrt(kp_scaled_square<Num, Lane, Width>(&v, &factor));
    return factor == 1 ? length : length / factor;
}

template <class Num, class Lane, int Width, class Vec> __device__ Num kp_fast_length(Vec v) { return kp_fast_sqrt(kp_dot<Num, Lane, Width>(v, v)); }

template <class Num, class Lane, int Width, class Vec> __device__ Num kp_distance(Vec a, Vec b) {
    for (int i = 0; i < Width; ++i) ((Lane *)&a)[i] = (Num)((Lane *)&a)[i] - (Num)((Lane *)&b)[i];
    return kp_length<Num, Lane, Width>(a);
}

template <class Num, class Lane, int Width, class Vec> __device__ Num kp_fast_distance(Vec a, Vec b) {
    for (int i = 0; i < Width; ++i) ((Lane *)&a)[i] = (Num)((Lane *)&a)[i] - (Num)((Lane *)&b)[i];
    return kp_fast_length<Num, Lane, Width>(a);
}

template <class Num, class Lane, int Width, class Vec> __device__ Vec kp_normalize(Vec v) {
    Num factor, square = kp_scaled_square<Num, Lane, Width>(&v, &factor);
    if (isinf(square)) {
        for (int i = 0; i < Width; ++i) ((Lane *)&v)[i] = copysign((Num)(isinf((Num)((Lane *)&v)[i]) ? 1 : 0), (Num)((Lane *)&v)[i]);
        square = kp_dot<Num, Lane, Width>(v, v);
    }
    Num inverse = square == 0 ? 1 : rsqrt(square);
    for (int i = 0; i < Width; ++i) ((Lane *)&v)[i] = ((Lane *)&v)[i] * inverse;
    return v;
}

template <class Num, class Lane, int Width, class Vec> __device__ Vec kp_fast_normalize(Vec v) {
    Num square = kp_dot<Num, Lane, Width>(v, v), inverse = square == 0 ? 1 : rsqrt(square);
    for (int i = 0; i < Width; ++i) ((Lane *)&v)[i] = ((Lane *)&v)[i] * inverse;
    return v;
}

template <class Num> __device__ bool kp_islessgreater(Num x, Num y) { return x < y || x > y; }

template <class Num> __device__ bool kp_isordered(Num x, Num y) { return x == x && y == y; }

template <class Num> __device__ bool kp_isunordered(Num x, Num y) { return x != x || y != y; }

template <class Num> __device__ bool kp_isnormal(Num x, Num smallest) { return fabs(x) >= smallest && !isinf(x); }

template <class Num> __device__ bool kp_top_bit(Num x) { return x >> (8 * sizeof(Num) - 1) & 1; }

template <class Lane, int Width, class Vec> __device__ int kp_any(Vec v) {
    Lane bits = 0;
    for (int i = 0; i < Width; ++i) bits |= ((Lane *)&v)[i];
    return kp_top_bit(bits);
}

template <class Lane, int Width, class Vec> __device__ int kp_all(Vec v) {
    Lane bits = (Lane)-1;
    for (int i = 0; i < Width; ++i) bits &= ((Lane *)&v)[i];
    return kp_top_bit(bits);
}

template <class Num> __device__ Num kp_bitselect(Num a, Num b, Num mask) { return (a & ~mask) | (b & mask); }

template <class Num, class Bits> __device__ Num kp_bitselect_as(Num a, Num b, Num mask) {
    return kp_as<Num>(kp_bitselect(kp_as<Bits>(a), kp_as<Bits>(b), kp_as<Bits>(mask)));
}

// The lane of a vector chooses by its top bit, and a scalar by any.
template <class Num, int Width, class Mask> __device__ Num kp_select(Num a, Num b, Mask mask) { return (Width > 1 ? kp_top_bit(mask) : mask != 0) ? b : a; }

template <class Result, class Lane, class Vec, class Mask> __device__ Result kp_shuffle(Vec v, Mask mask) {
    Result result;
    for (unsigned i = 0; i < sizeof(Result) / sizeof(Lane); ++i)
        ((Lane *)&result)[i] = ((Lane *)&v)[((unsigned char *)&mask)[i * sizeof(Lane)] % (sizeof(Vec) / sizeof(Lane))];
    return result;
}

template <class Result, class Lane, class Vec, class Mask> __device__ Result kp_shuffle2(Vec a, Vec b, Mask mask) {
    struct { Vec first, second; } both = {a, b};
    return kp_shuffle<Result, Lane>(both, mask);
}

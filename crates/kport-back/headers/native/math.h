// The math library on whole registers, within the error bounds that CUDA documents. The polynomials are Chebyshev
// fits. Arguments that are rare, such as huge angles, go to the C library lane by lane. Each function is a template
// so that only those in use are compiled.

namespace kp {

template <class V> struct Real;
template <> struct Real<vf32> {
    typedef f32 type;
    typedef vi32 bits;
    static constexpr int mantissa = 23, bias = 127;
    static constexpr f32 ln2_high = 0.693359375f, ln2_low = -2.12194440e-4f, least_normal = 0x1p-126f;
};
template <> struct Real<vf64> {
    typedef f64 type;
    typedef vi64 bits;
    static constexpr int mantissa = 52, bias = 1023;
    static constexpr f64 ln2_high = 6.93147180369123816490e-1, ln2_low = 1.90821492927058770002e-10;
    static constexpr f64 least_normal = 0x1p-1022;
};

#define KP_REAL                                                                                              \
    template <class V, class T = typename Real<V>::type, class I = typename Real<V>::bits> static inline
#define KP_IS_SINGLE (sizeof(T) == 4)
#define KP_ALL(x) (T(x) - V{})

template <class V, class... C> KP_INLINE V polynomial(V x, f64 highest, C... others) {
    typedef typename Real<V>::type T;
    V sum = KP_ALL(highest);
    ((sum = fma(sum, x, KP_ALL(others))), ...);
    return sum;
}

template <class V, class T> __attribute__((noinline)) static V by_lane(T (*function)(T), V x) {
    for (u32 l = 0; l < sizeof x / sizeof(T); ++l) x[l] = function(x[l]);
    return x;
}

template <class V, class T> __attribute__((noinline)) static V by_lane(T (*function)(T, T), V x, V y) {
    for (u32 l = 0; l < sizeof x / sizeof(T); ++l) x[l] = function(x[l], y[l]);
    return x;
}
#define KP_BY_LANE(name, x)                                                                                  \
    by_lane<V, T>(                                                                                           \
        +[](T a) { return c::name(a); }, x)
#define KP_BY_LANES(name, x, y)                                                                              \
    by_lane<V, T>(                                                                                           \
        +[](T a, T b) { return c::name(a, b); }, x, y)

KP_REAL V fabs(V x) { return (V)((I)x & ~(I)KP_ALL(-0.0)); }
KP_REAL V copysign(V x, V sign) { return (V)((I)fabs(x) | ((I)sign & (I)KP_ALL(-0.0))); }
KP_REAL V rsqrt(V x) { return 1 / sqrt(x); }
KP_REAL V saturate(V x) { return x > 0 ? least(x, KP_ALL(1)) : 0; }
KP_REAL V round(V x) {
    return trunc(x + copysign(KP_ALL(KP_IS_SINGLE ? 0x1.fffffep-2 : 0x1.fffffffffffffp-2), x));
}
KP_REAL V fdim(V x, V y) { return x <= y ? 0 : x - y; }

// Whole numbers of moderate size, between floats and integers.
KP_REAL I whole_bits(V x) {
    return (I)(x + T(3ul << (Real<V>::mantissa - 1))) - (I)KP_ALL(3ul << (Real<V>::mantissa - 1));
}
KP_REAL V whole_number(typename Real<V>::bits n, V) {
    return (V)(n + (I)KP_ALL(3ul << (Real<V>::mantissa - 1))) - T(3ul << (Real<V>::mantissa - 1));
}

#ifndef KP_HAS_EXTREMES_AND_SCALING
KP_REAL V fmin(V a, V b) { return a == b ? (V)((I)a | (I)b) : b != b ? a : least(a, b); }
KP_REAL V fmax(V a, V b) { return a == b ? (V)((I)a & (I)b) : b != b ? a : greatest(a, b); }
KP_REAL V scaled(V x, V power) {
    V part = floor(power * T(0.5));
    x *= (V)((whole_bits(part) + Real<V>::bias) << Real<V>::mantissa);
    return x * (V)((whole_bits(power - part) + Real<V>::bias) << Real<V>::mantissa);
}
#endif

// Keeps a NaN.
KP_REAL V clamped(V x, f64 limit) { return greatest(KP_ALL(-limit), least(KP_ALL(limit), x)); }

// (e^r - 1 - r) / r^2, for r within ln 2 / 2.
KP_REAL V exp_tail(V r) {
    if constexpr (KP_IS_SINGLE)
        return polynomial(r, 0.0001989126851, 0.001393390005, 0.008333310675, 0.04166646267, 0.1666666668,
                          0.5);
    else
        return polynomial(r, 2.09148987271842988e-9, 2.51055135418470849e-8, 2.75572731328960118e-7,
                          2.75572546857288025e-6, 0.0000248015873259511094, 0.000198412698753854795,
                          0.00138888888888836326, 0.00833333333332597311, 0.0416666666666666698,
                          0.166666666666666711, 0.5);
}
KP_REAL V small_expm1(V r) { return fma(r * r, exp_tail(r), r); }

// Splits x into n ln 2 and a rest.
KP_REAL V exp_rest(V x, V &n) {
    x = clamped(x, KP_IS_SINGLE ? 110 : 760);
    n = rint(x * T(1.4426950408889634));
    return fma(n, KP_ALL(-Real<V>::ln2_low), fma(n, KP_ALL(-Real<V>::ln2_high), x));
}

KP_REAL V exp(V x) {
    V n, rest = exp_rest(x, n);
    return scaled(small_expm1(rest) + 1, n);
}

KP_REAL V exp2(V x) {
    x = clamped(x, KP_IS_SINGLE ? 160 : 1100);
    return scaled(small_expm1((x - rint(x)) * T(0.6931471805599453)) + 1, rint(x));
}

KP_REAL V exp10(V x) {
    constexpr T ln10 = 2.302585092994045684,
                ln10_low = KP_IS_SINGLE ? 2.302585092994045684 - ln10 : -2.1707562233822494e-16;
    x = clamped(x, 400);
    V product = rounded(x * ln10), n, rest = exp_rest(product, n);
    return scaled(small_expm1(rest + fma(x, KP_ALL(ln10_low), fma(x, KP_ALL(ln10), -product))) + 1, n);
}

KP_REAL V expm1(V x) {
    V n, rest = exp_rest(x, n), power = scaled(KP_ALL(1), n);
    V high = fma(n, KP_ALL(-Real<V>::ln2_high), clamped(x, 60)),
      low = fma(rest * rest, exp_tail(rest), n * -Real<V>::ln2_low);
    V sum = fma(power, high, power - 1), lost = fma(power, high, power - 1 - sum);
    return x == 0    ? x
           : n > 60  ? scaled(small_expm1(rest) + 1, n)
           : n < -60 ? KP_ALL(-1)
                     : sum + fma(power, low, lost);
}

// Gives m - 1, where x = m 2^n and m lies between the roots of 1/2 and 2.
KP_REAL V log_rest(V x, V &n) {
    I is_tiny = x < Real<V>::least_normal, bits = (I)(is_tiny ? x * T(0x1p60) : x);
    I power = (bits - (I)KP_ALL(0.70710678118654752)) >> Real<V>::mantissa;
    n = whole_number(power - (is_tiny & 60), x);
    return (V)(bits - (power << Real<V>::mantissa)) - 1;
}

// ln(1 + f) - f, from the series of 2 atanh(s) with s = f / (2 + f).
KP_REAL V log_tail(V f) {
    V s = f / (2 + f), z = s * s, half_square = T(0.5) * f * f, series;
    if constexpr (KP_IS_SINGLE)
        series = polynomial(z, 0.2958215895, 0.3998873183, 0.6666668516);
    else
        series = polynomial(z, 0.130896291606746226, 0.132684856806544268, 0.153862504479401886,
                            0.181817954423719854, 0.222222223935666087, 0.285714285707954309,
                            0.400000000000008904, 0.666666666666666665);
    return fma(s, fma(z, series, half_square), -half_square);
}

KP_REAL V log_or_limit(V x, V result) {
    V infinity = KP_ALL(__builtin_inf());
    return x > 0 ? (x == infinity ? x : result) : x == 0 ? -infinity : KP_ALL(__builtin_nan(""));
}

KP_REAL V log(V x) {
    V n, f = log_rest(x, n);
    return log_or_limit(x,
                        fma(n, KP_ALL(Real<V>::ln2_high), fma(n, KP_ALL(Real<V>::ln2_low), log_tail(f)) + f));
}

// n a + (f + tail) b, where each constant is a float and what that leaves.
KP_REAL V log_in_base(V x, f64 a, f64 a_low, f64 b, f64 b_low) {
    V n, f = log_rest(x, n);
    V low = fma(n, KP_ALL(a - T(a) + a_low), fma(f, KP_ALL(b - T(b) + b_low), log_tail(f) * T(b)));
    return log_or_limit(x, fma(n, KP_ALL(a), fma(f, KP_ALL(b), low)));
}
KP_REAL V log2(V x) { return log_in_base(x, 1, 0, 1.4426950408889634, 2.0355273740931033e-17); }
KP_REAL V log10(V x) {
    return log_in_base(x, 0.3010299956639812, -2.8037281277851704e-18, 0.4342944819032518,
                       1.098319650216765e-17);
}

KP_REAL V log1p(V x) {
    V sum = 1 + x, n, f = log_rest(sum, n), lost = (x - (sum - 1)) / sum;
    V low = fma(n, KP_ALL(Real<V>::ln2_low), lost) + log_tail(f);
    return x == 0 ? x : log_or_limit(sum, fma(n, KP_ALL(Real<V>::ln2_high), low + f));
}

// Floats go through doubles. For doubles, the logarithm is carried as a sum of two.
KP_REAL V pow(V x, V y) {
    constexpr u32 all = (1u << sizeof x / sizeof(T)) - 1;
    V size = fabs(x), n, f = log_rest(size, n), result, infinity = KP_ALL(__builtin_inf());
    u32 is_plain = less(size, infinity) & less(fabs(y), KP_ALL(KP_IS_SINGLE ? 0x1p22 : 200));
    if (is_plain != all) return KP_BY_LANES(pow, x, y);
    if constexpr (KP_IS_SINGLE) {
        auto exponent = [](vf64 n, vf64 f, vf64 y) {
            return y * fma(n, 0.6931471805599453 - vf64{}, f + log_tail(f));
        };
        vf64 low = exponent(widen(half<0>(n)), widen(half<0>(f)), widen(half<0>(y)));
        vf64 high = exponent(widen(half<1>(n)), widen(half<1>(f)), widen(half<1>(y)));
        V nearest = narrow(low, high),
          lost = narrow(low - widen(half<0>(nearest)), high - widen(half<1>(nearest)));
        V rest = exp_rest(nearest, n) + clamped(lost, 0x1p-10);
        result = scaled(small_expm1(rest) + 1, n);
    } else {
        V sum = 2 + f, s = f / sum, s_low = (fma(-s, sum, f) - s * (f - (sum - 2))) / sum, z = s * s;
        V series = polynomial(z, 0.130896291606746226, 0.132684856806544268, 0.153862504479401886,
                              0.181817954423719854, 0.222222223935666087, 0.285714285707954309,
                              0.400000000000008904, 0.666666666666666665);
        V whole = n * Real<V>::ln2_high, high = whole + 2 * s;
        V low = (whole - high + 2 * s) +
                fma(n, KP_ALL(Real<V>::ln2_low), fma(s * z, series, 2 * s_low * (1 + z)));
        V total = high + low, product = rounded(y * total),
          lost = fma(y, high - total + low, fma(y, total, -product));
        V rest = exp_rest(product, n) + clamped(lost, 0x1p-10);
        result = scaled(small_expm1(rest) + 1, n);
    }
    result = size == 0 ? (y > 0 ? 0 : y < 0 ? infinity : 1) : result;
    V odd_sign = (V)((whole_bits(y) << (8 * sizeof(T) - 1)) & (I)x);
    return rint(y) == y ? (V)((I)result | (I)odd_sign) : x < 0 ? KP_ALL(__builtin_nan("")) : result;
}

// The sine and the cosine of r, which is within an eighth of a turn.
KP_REAL void small_sincos(V r, V &sine, V &cosine) {
    V z = r * r, odd, even;
    if constexpr (KP_IS_SINGLE) {
        odd = polynomial(z, -0.000195814395, 0.008332718027, -0.166666645);
        even = polynomial(z, 2.454147693e-5, -0.001388827273, 0.0416666645, -0.5);
    } else {
        odd = polynomial(z, -7.58515362986117548e-13, 1.60585050996287875e-10, -2.50521060629838703e-8,
                         2.75573192188450091e-6, -0.000198412698412644216, 0.00833333333333333119,
                         -0.166666666666666667);
        even = polynomial(z, -1.13803831008214522e-11, 2.08761146479300423e-9, -2.75573171180605595e-7,
                          0.0000248015872984656115, -0.00138888888888871963, 0.0416666666666666652, -0.5);
    }
    sine = copysign(fma(r * z, odd, r), r), cosine = fma(z, even, KP_ALL(1));
}

// The sine of r plus a number of quarter turns.
KP_REAL V turned_sine(V r, typename Real<V>::bits quarters) {
    V sine, cosine;
    small_sincos(r, sine, cosine);
    return (V)((I)((quarters & 1) != 0 ? cosine : sine) ^ (quarters & 2) << (8 * sizeof(T) - 2));
}

KP_REAL V angle_rest(V x, typename Real<V>::bits &quarters) {
    V n = rint(x * T(0.6366197723675814)) + 0;
    quarters = whole_bits(n);
    V rest = fma(n, KP_ALL(KP_IS_SINGLE ? -0x1.921fb6p+0 : -0x1.921fb54442d18p+0), x);
    rest = fma(n, KP_ALL(KP_IS_SINGLE ? 0x1.777a5cp-25 : -0x1.1a62633145c07p-54), rest);
    return x == 0 ? x : fma(n, KP_ALL(KP_IS_SINGLE ? 0x1.ee59dap-50 : 0x1.f1976b7ed8fbcp-110), rest);
}

#define KP_CIRCULAR(name, result)                                                                            \
    KP_REAL V name(V x) {                                                                                    \
        if (__builtin_expect(less(KP_ALL(KP_IS_SINGLE ? 1e5 : 1e9), fabs(x)), 0))                            \
            return KP_BY_LANE(name, x);                                                                      \
        I quarters;                                                                                          \
        V rest = angle_rest(x, quarters);                                                                    \
        return result;                                                                                       \
    }
KP_CIRCULAR(sin, turned_sine(rest, quarters))
KP_CIRCULAR(cos, turned_sine(rest, quarters + 1))
KP_CIRCULAR(tan, turned_sine(rest, quarters) / turned_sine(rest, quarters + 1))

KP_REAL V half_turns(V x, int quarters) {
    V within = x - 2 * rint(x * T(0.5)), n = rint(2 * within), rest = within - n * T(0.5);
    constexpr T pi = 3.141592653589793,
                pi_low = KP_IS_SINGLE ? 3.141592653589793 - pi : 1.2246467991473532e-16;
    V result = turned_sine(fma(rest, KP_ALL(pi), rest * pi_low), whole_bits(n) + quarters);
    return result == 0 ? (quarters ? V{} : copysign(V{}, x)) : result;
}
KP_REAL V sinpi(V x) { return half_turns(x, 0); }
KP_REAL V cospi(V x) { return half_turns(x, 1); }

// The angle of (1, ratio), for a ratio from 0 to 1.
KP_REAL V small_atan(V ratio) {
    if constexpr (KP_IS_SINGLE) {
        V z = ratio * ratio;
        V tail = polynomial(z, -0.002386997317, 0.01350777143, -0.03587153898, 0.06250169445, -0.0865688043,
                            0.1103376412, -0.1427856875, 0.1999973933, -0.3333333173);
        return fma(ratio * z, tail, ratio);
    } else {
        I is_large = ratio > 0.41421356237309503;
        V t = is_large ? (ratio - 1) / (ratio + 1) : ratio, z = t * t;
        V tail = polynomial(z, -0.0191745435720213323, 0.0392297445366122309, -0.0508538348884283141,
                            0.0585813625190614628, -0.0666450998981804447, 0.0769218308734202595,
                            -0.0909090457366905996, 0.111111110151467146, -0.142857142846651796,
                            0.199999999999955141, -0.333333333333333302);
        return is_large ? fma(t * z, tail, KP_ALL(3.061616997868383e-17)) + t + 0.7853981633974483
                        : fma(t * z, tail, t);
    }
}

// Some quarter turns plus an angle.
KP_REAL V from_quarters(int quarters, V angle) {
    constexpr T high = 1.5707963267948966,
                low = KP_IS_SINGLE ? 1.5707963267948966 - high : 6.123233995736766e-17;
    return quarters * high + (quarters * low + angle);
}

KP_REAL V atan2(V y, V x) {
    V across = fabs(x), up = fabs(y);
    I is_steep = up > across;
    V ratio = (is_steep ? across : up) / (is_steep ? up : across);
    V angle = small_atan(up == across ? (up == 0 ? V{} : KP_ALL(1)) : ratio);
    angle = is_steep   ? from_quarters(1, (I)x < 0 ? angle : -angle)
            : (I)x < 0 ? from_quarters(2, -angle)
                       : angle;
    return copysign(angle, y);
}
KP_REAL V atan(V x) { return atan2(x, KP_ALL(1)); }

// The arcsine of |x| up to 1/2, and beyond that of the root of (1 - |x|) / 2.
KP_REAL V small_asin(V x) {
    V size = fabs(x), z = size > T(0.5) ? (1 - size) * T(0.5) : x * x, t = size > T(0.5) ? sqrt(z) : size,
      tail;
    if constexpr (KP_IS_SINGLE)
        tail = polynomial(z, 0.03808502356, 0.02655454221, 0.04500138007, 0.07498855073, 0.1666667241);
    else
        tail = polynomial(z, 0.0287578513674215647, -0.0148518870712472032, 0.0174008794426940224,
                          0.0054575067186403583, 0.0103228143501857793, 0.0114791774151849059,
                          0.0139712129735529333, 0.0173523927208699729, 0.0223721729421498879,
                          0.0303819441385312473, 0.0446428571463554298, 0.0749999999999843293,
                          0.166666666666666678);
    return fma(t * z, tail, t);
}

KP_REAL V asin(V x) {
    V angle = small_asin(x);
    return copysign(fabs(x) > T(0.5) ? from_quarters(1, -2 * angle) : angle, x);
}

KP_REAL V acos(V x) {
    V angle = small_asin(x);
    return x > T(0.5)    ? 2 * angle
           : x < T(-0.5) ? from_quarters(2, -2 * angle)
                         : from_quarters(1, -copysign(angle, x));
}

// Half of e^|x|, which overflows later than e^|x| does.
KP_REAL V half_exp(V x) {
    V n, rest = exp_rest(fabs(x), n);
    return scaled(small_expm1(rest) + 1, n - 1);
}

KP_REAL V cosh(V x) {
    V grown = half_exp(x);
    return grown + T(0.25) / grown;
}

KP_REAL V sinh(V x) {
    V grown = expm1(fabs(x));
    return copysign(fabs(x) > 20 ? half_exp(x) : T(0.5) * (grown + grown / (grown + 1)), x);
}

KP_REAL V tanh(V x) {
    V size = fabs(x), z = x * x, tail;
    if constexpr (KP_IS_SINGLE)
        tail = polynomial(z, -0.006096714166, 0.020997179, -0.05385090958, 0.1333276974, -0.3333332894);
    else
        tail = polynomial(z, 6.48516348279311315e-6, -0.0000312011014257974, 0.0000925711612955676827,
                          -0.000237590649605556196, 0.000589660657775704335, -0.00145577541204780551,
                          0.00359212175115496227, -0.00886323510324087792, 0.0218694885190083058,
                          -0.0539682539678969917, 0.133333333333330416, -0.333333333333333329);
    return copysign(size < T(0.625) ? fma(size * z, tail, size) : 1 - 2 / (exp(2 * size) + 1), x);
}

KP_REAL V erf(V x) {
    if constexpr (!KP_IS_SINGLE) return KP_BY_LANE(erf, x);
    V size = fabs(clamped(x, 4));
    V small = polynomial(x * x, 7.875875063e-5, -0.0008016864287, 0.005189087423, -0.02685421201,
                         0.1128359472, -0.3761262667, 0.1283791658);
    V log_of_rest =
        polynomial(size - T(2.5), 1.637151415e-6, -1.33150144e-5, 7.729137615e-5, -0.0004201225235,
                   0.002165303549, -0.01085854164, -0.9438937036, -5.352680674, -7.806815273);
    return copysign(size < 1 ? fma(size, small, size) : 1 - exp(log_of_rest), x);
}

KP_REAL V hypot(V x, V y) {
    V squares = fma(x, x, y * y), larger = greatest(fabs(x), fabs(y));
    u32 is_rare = unequal(squares - squares, V{}) |
                  (less(squares, KP_ALL(Real<V>::least_normal * 0x1p30)) & unequal(larger, V{}));
    return is_rare ? KP_BY_LANES(hypot, x, y) : sqrt(squares);
}

// A step of Newton's method mends the guess.
KP_REAL V cbrt(V x) {
    V size = fabs(x), guess = exp2(log2(size) * T(1.0 / 3)), square = rounded(guess * guess);
    V error =
        fma(-square, guess * T(0.125), size * T(0.125)) - fma(guess, guess, -square) * (guess * T(0.125));
    if (less(size, KP_ALL(Real<V>::least_normal * 0x1p60)) & unequal(size, V{})) return KP_BY_LANE(cbrt, x);
    return size + size == size ? x : copysign(guess + 8 * error / (3 * square), x);
}

// The quotient is right, or one too large.
KP_REAL V fmod(V x, V y) {
    V size = fabs(x), step = fabs(y), times = trunc(size / step), rest = fma(-times, step, size);
    constexpr u32 all = (1u << sizeof x / sizeof(T)) - 1;
    if ((less(times, KP_ALL(0x1p22)) & equal(rest, rest)) != all) return KP_BY_LANES(fmod, x, y);
    return copysign(rest < 0 ? fma(1 - times, step, size) : rest, x);
}

KP_REAL V erfc(V x) { return KP_BY_LANE(erfc, x); }

// A value that is the same in all lanes gets the result that it would get in a lane.
template <class T> struct Lanes;
template <> struct Lanes<f32> { typedef vf32 type; };
template <> struct Lanes<f64> { typedef vf64 type; };
#define KP_ON_SCALARS(name)                                                                                  \
    template <class T, class... Others, class V = typename Lanes<T>::type>                                   \
    KP_INLINE T name(T x, Others... others) {                                                                \
        return name(KP_ALL(x), KP_ALL(others)...)[0];                                                        \
    }
// clang-format off
KP_ON_SCALARS(exp) KP_ON_SCALARS(exp2) KP_ON_SCALARS(exp10) KP_ON_SCALARS(expm1) KP_ON_SCALARS(log) KP_ON_SCALARS(log2)
KP_ON_SCALARS(log10) KP_ON_SCALARS(log1p) KP_ON_SCALARS(pow) KP_ON_SCALARS(sin) KP_ON_SCALARS(cos) KP_ON_SCALARS(tan)
KP_ON_SCALARS(sinpi) KP_ON_SCALARS(cospi) KP_ON_SCALARS(asin) KP_ON_SCALARS(acos) KP_ON_SCALARS(atan)
KP_ON_SCALARS(atan2) KP_ON_SCALARS(sinh) KP_ON_SCALARS(cosh) KP_ON_SCALARS(hypot) KP_ON_SCALARS(cbrt)
KP_ON_SCALARS(fdim) KP_ON_SCALARS(tanh)
    // clang-format on

    KP_INLINE f32 erf(f32 x) {
    return erf(x - vf32{})[0];
}
KP_INLINE f64 erf(f64 x) { return c::erf(x); }
using c::erfc;
using c::fmod;

} // namespace kp

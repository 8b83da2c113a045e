// Bessel functions, and the other parts of CUDA's math library that OpenCL's lacks. Floats are computed in double.

// Hankel's expansion for a large x, of J (second = false) or Y, of order 0 or 1.
__device__ double __kp_bessel_far(int order, double x, bool second) {
    if (isinf(x)) return 0;
    double even = 1, odd = 0, term = 1;
    for (int k = 1; k < 24; ++k) {
        term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
        if (k & 1) {
            odd += k & 2 ? -term : term;
        } else {
            even += k & 2 ? -term : term;
        }
    }
    // The cosine and sine of x - pi/4 - order * pi/2, times the root of 2. Subtracting from x would lose digits.
    double sum = sin(x) + cos(x), difference = sin(x) - cos(x);
    double cosine = order ? difference : sum, sine = order ? -sum : difference;
    return (second ? even * sine + odd * cosine : even * cosine - odd * sine) * 0.5641895835477563 / sqrt(x);
}

// J of order n, and the two sums over other orders from which Neumann's series give Y0 and Y1.
struct __kp_bessel_sums {
    double j, for_y0, for_y1;
};

// Miller's algorithm. The recurrence between orders is stable downwards, so it starts far above n and x with an
// arbitrary value. The identity J0 + 2 J2 + 2 J4 + ... = 1 then gives the scale. x is at least 1e-9.
__device__ __kp_bessel_sums __kp_bessel_near(int n, double x) {
    double largest = fmax((double)n, x), above = 0, current = 1e-200, total = 0;
    __kp_bessel_sums sums = {0, 0, 0};
    for (int order = (int)(largest + 12 * cbrt(largest)) + 16; order >= 0; --order) {
        int k = order / 2;
        double alternating = k & 1 ? -current : current;
        if (order == n) sums.j = current;
        if (order % 2 == 0) total += k ? 2 * current : current;
        if (order % 2 == 0 && k) sums.for_y0 += alternating / k;
        if (order % 2 == 1 && k) sums.for_y1 += alternating * order / k / (k + 1);
        double below = 2.0 * order / x * current - above;
        double scale = fabs(below) > 1e200 ? 0x1p-600 : 1;
        above = current * scale, current = below * scale, total *= scale;
        sums = {sums.j * scale, sums.for_y0 * scale, sums.for_y1 * scale};
    }
    return {sums.j / total, sums.for_y0 / total, sums.for_y1 / total};
}

// Takes the functions of orders 0 and 1 up to order n.
__device__ double __kp_bessel_upwards(int n, double x, double below, double current) {
    for (int order = 1; order < n && !isinf(current); ++order) {
        double above = 2.0 * order / x * current - below;
        below = current, current = above;
    }
    return n ? current : below;
}

__device__ double jn(int n, double x) {
    if (n < 0 || isnan(x)) return NAN;
    double size = fabs(x), result = 1;
    if (size < 1e-9) {
        for (int k = 1; k <= n && result != 0; ++k) result *= size / (2 * k);
    } else if (size >= 25 && size >= n) {
        result =
            __kp_bessel_upwards(n, size, __kp_bessel_far(0, size, false), __kp_bessel_far(1, size, false));
    } else {
        result = __kp_bessel_near(n, size).j;
    }
    return n & 1 && signbit(x) ? -result : result;
}

__device__ double yn(int n, double x) {
    if (n < 0 || !(x >= 0)) return NAN;
    if (x == 0) return -INFINITY;
    if (x >= 25) return __kp_bessel_upwards(n, x, __kp_bessel_far(0, x, true), __kp_bessel_far(1, x, true));
    // The constant is Euler's, less log(2).
    double logarithm = log(x) - 0.11593151565841245, zeroth = logarithm, first = -1 / x;
    if (x >= 1e-9) {
        __kp_bessel_sums sums = __kp_bessel_near(0, x);
        zeroth = logarithm * sums.j - 2 * sums.for_y0;
        first = (logarithm - 1) * __kp_bessel_near(1, x).j - sums.j / x - sums.for_y1;
    }
    return __kp_bessel_upwards(n, x, zeroth * 0.6366197723675814, first * 0.6366197723675814);
}

// The modified function of order 0 or 1: its power series, or for a large x its asymptotic series.
__device__ double __kp_bessel_i(int order, double x) {
    double size = fabs(x), term = 1, sum = 1;
    if (size < 25) {
        for (int k = 1; k < 50; ++k) sum += term *= x * x / (4 * k * (k + order));
        return order ? sum * x / 2 : sum;
    }
    for (int k = 1; k < 24; ++k) sum += term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    double result = isinf(x) ? size : exp(size / 2) * (sum * 0.3989422804014327 / sqrt(size)) * exp(size / 2);
    return order ? copysign(result, x) : result;
}

// exp(x^2) erfc(x). The fma recovers what rounding took from the square.
__device__ double erfcx(double x) {
    if (x < -27) return INFINITY;
    double square = x * x, term = 1, sum = 1;
    if (x < 20) return exp(square) * (erfc(x) * (1 + fma(x, x, -square)));
    for (int k = 1; k < 12; ++k) sum += term *= (0.5 - k) / square;
    return sum * 0.5641895835477563 / x;
}

#define __KP_IN_DOUBLE(name, value)                                                                          \
    __device__ double name(double x) { return value; }                                                       \
    __device__ float name##f(float x) { return value; }
__KP_IN_DOUBLE(j0, jn(0, (double)x))
__KP_IN_DOUBLE(j1, jn(1, (double)x))
__KP_IN_DOUBLE(y0, yn(0, (double)x))
__KP_IN_DOUBLE(y1, yn(1, (double)x))
__KP_IN_DOUBLE(cyl_bessel_i0, __kp_bessel_i(0, x))
__KP_IN_DOUBLE(cyl_bessel_i1, __kp_bessel_i(1, x))
__device__ float jnf(int n, float x) { return jn(n, (double)x); }
__device__ float ynf(int n, float x) { return yn(n, (double)x); }
__device__ float erfcxf(float x) { return erfcx((double)x); }

// nvcc also gives the names without an f to floats.
#define __KP_FOR_FLOAT(name)                                                                                 \
    __device__ float name(float x) { return name##f(x); }
__KP_FOR_FLOAT(j0)
__KP_FOR_FLOAT(j1)
__KP_FOR_FLOAT(y0)
__KP_FOR_FLOAT(y1)
__KP_FOR_FLOAT(cyl_bessel_i0)
__KP_FOR_FLOAT(cyl_bessel_i1)
__KP_FOR_FLOAT(erfcx)
__device__ float jn(int n, float x) { return jnf(n, x); }
__device__ float yn(int n, float x) { return ynf(n, x); }

#define __KP_OF_ARRAY(f, T)                                                                                  \
    __device__ T norm##f(int length, const T *elements) {                                                    \
        T result = 0;                                                                                        \
        for (int i = 0; i < length; ++i) result = hypot(result, elements[i]);                                \
        return result;                                                                                       \
    }                                                                                                        \
    __device__ T rnorm##f(int length, const T *elements) { return 1 / norm##f(length, elements); }           \
    __device__ T scalbln##f(T x, long power) { return ldexp(x, (int)max(min(power, 9999l), -9999l)); }
__KP_OF_ARRAY(f, float)
__KP_OF_ARRAY(, double)
__device__ float scalbln(float x, long power) { return scalblnf(x, power); }

// Checks the math library against the host's in higher precision, within the errors that CUDA documents.

#include <cfloat>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

constexpr int COUNT = 1 << 14;

template <class T, class Function> __global__ void apply(const T *x, const T *y, T *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = Function()(x[i], y[i]);
}

// Ordinary sizes come in runs, since one rare argument sends a whole register to the C library.
template <class T> static T *arguments(unsigned seed) {
    using Limits = std::numeric_limits<T>;
    const T special[] = {0,
                         -T(0),
                         1,
                         -1,
                         2,
                         -2,
                         0.5,
                         -0.5,
                         3,
                         -3,
                         INFINITY,
                         -INFINITY,
                         NAN,
                         Limits::max(),
                         Limits::min(),
                         Limits::denorm_min()};
    const double scales[] = {1e-3, 1, 1, 3, 10, 100, 760, 1e5};
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> unit(-1, 1);
    T *values;
    cudaMallocManaged(&values, COUNT * sizeof(T));
    for (int i = 0; i < COUNT; ++i) {
        int run = i / 64 % (9 + 2 * seed);
        values[i] = run < 8 ? unit(random) * scales[run]
                            : std::ldexp(unit(random), unit(random) * (Limits::max_exponent + 20));
        if (i < 256 * 32 && i % 32 == 5) values[i] = special[seed ? i / 32 % 16 : i / 512];
    }
    return values;
}

static int failures;

template <class T, class Function>
static void check(const char *name, double bound, long double (*exact)(long double, long double)) {
    static T *x = arguments<T>(0), *y = arguments<T>(1), *out = arguments<T>(2);
    apply<T, Function><<<COUNT / 256, 256>>>(x, y, out);
    cudaDeviceSynchronize();
    for (int i = 0; i < COUNT; ++i) {
        long double wanted = exact(x[i], y[i]);
        T nearest = wanted, size = std::fabs(nearest), unit = std::nextafter(size, T(INFINITY)) - size;
        bool is_right = nearest != nearest ? out[i] != out[i]
                        : wanted == 0      ? out[i] == 0 && std::signbit(out[i]) == std::signbit(nearest)
                        : !std::isfinite(unit)
                            ? out[i] == nearest || std::nextafter(out[i], nearest) == nearest
                            : std::fabs(out[i] - (long double)nearest) <= bound * (long double)unit;
        if (!is_right) {
            printf("%s(%a, %a) of %zu bytes is %a, not %a\n", name, x[i], y[i], sizeof(T), out[i], nearest);
            return (void)++failures;
        }
    }
}

static long double half_turns(long double x, int quarters) {
    long double within = remainderl(x, 2), halves = rintl(2 * within), angle = (within - halves / 2) * M_PIl;
    int quarter = halves == halves ? int(halves) + quarters : 0;
    long double result = (quarter & 1 ? cosl(angle) : sinl(angle)) * (quarter & 2 ? -1 : 1);
    return result == 0 ? (quarters ? 0 : copysignl(0, x)) : result;
}
#define sinpil(x) half_turns(x, 0)
#define cospil(x) half_turns(x, 1)
#define rsqrtl(x) (1 / sqrtl(x))

// Each function with its arguments, and its bounds in ulps for floats and for doubles.
// clang-format off
#define FUNCTIONS(F) \
    F(exp, (x), 2, 1) F(exp2, (x), 2, 1) F(exp10, (x), 2, 1) F(expm1, (x), 1, 1) F(log, (x), 1, 1) F(log2, (x), 1, 1) \
    F(log10, (x), 2, 1) F(log1p, (x), 1, 1) F(pow, (x, y), 4, 2) F(sin, (x), 2, 2) F(cos, (x), 2, 2) F(tan, (x), 4, 2) \
    F(sinpi, (x), 1, 2) F(cospi, (x), 1, 2) F(asin, (x), 2, 2) F(acos, (x), 2, 2) F(atan, (x), 2, 2) \
    F(atan2, (x, y), 3, 2) F(sinh, (x), 3, 2) F(cosh, (x), 2, 1) F(tanh, (x), 2, 1) F(erf, (x), 2, 2) F(erfc, (x), 4, 5) \
    F(hypot, (x, y), 3, 2) F(cbrt, (x), 1, 1) F(rsqrt, (x), 2, 1) F(sqrt, (x), 0, 1) F(fmod, (x, y), 0, 0) \
    F(round, (x), 0, 0) F(rint, (x), 0, 0) F(floor, (x), 0, 0) F(fdim, (x, y), 0, 1)
// clang-format on

#define DEFINE(name, arguments, single, wide)                                                                \
    struct name##_of {                                                                                       \
        template <class T> __device__ T operator()(T x, T y) const { return name arguments; }                \
        static long double exact(long double x, long double y) { return name##l arguments; }                 \
    };
FUNCTIONS(DEFINE)

int main() {
#define CHECK(name, arguments, single, wide)                                                                 \
    check<float, name##_of>(#name, single, name##_of::exact),                                                \
        check<double, name##_of>(#name, wide, name##_of::exact);
    FUNCTIONS(CHECK)
    puts(failures || cudaGetLastError() ? "failed" : "ok");
}

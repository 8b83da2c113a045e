// Thrust's random engines and distributions. The engines are those of the C++ standard, and L'Ecuyer's taus88.
#pragma once
#include <kport/thrust/basics.h>

namespace thrust {
namespace random {
// A modulus of zero stands for the type's whole range.
template <class T, T A, T C, T M> class linear_congruential_engine {
    static_assert(M == 0 || M <= 0xffffffffu, "the modulus must fit in 32 bits");
    T state;

    __host__ __device__ static T affine(uint64_t a, uint64_t x, uint64_t c) {
        return M == 0 ? a * x + c : (a * x + c) % (M == 0 ? 1 : M);
    }

  public:
    using result_type = T;
    static constexpr T multiplier = A, increment = C, modulus = M, min = C == 0, max = M - 1,
                       default_seed = 1;

    __host__ __device__ explicit linear_congruential_engine(T value = 1) { seed(value); }
    __host__ __device__ void seed(T value = 1) {
        state = affine(1, value, 0);
        if (C == 0 && state == 0) state = 1;
    }
    __host__ __device__ T operator()() { return state = affine(A, state, C); }
    // It squares the step, so it takes logarithmic time.
    __host__ __device__ void discard(unsigned long long steps) {
        for (T a = A, c = C; steps; steps >>= 1, c = affine(a, c, c), a = affine(a, a, 0))
            if (steps & 1) state = affine(a, state, c);
    }
    __host__ __device__ bool operator==(const linear_congruential_engine &other) const {
        return state == other.state;
    }
    __host__ __device__ bool operator!=(const linear_congruential_engine &other) const {
        return state != other.state;
    }
};
using minstd_rand0 = linear_congruential_engine<uint32_t, 16807, 0, 2147483647>;
using minstd_rand = linear_congruential_engine<uint32_t, 48271, 0, 2147483647>;
using default_random_engine = minstd_rand;

class taus88 {
    uint32_t a, b, c;

    template <int K, int Q, int S> __host__ __device__ static uint32_t step(uint32_t &x) {
        return x = (x & ~0u << (32 - K)) << S ^ ((x << Q) ^ x) >> (K - S);
    }

  public:
    using result_type = uint32_t;
    static constexpr uint32_t min = 0, max = ~0u;

    __host__ __device__ explicit taus88(uint32_t value = 341) { seed(value); }
    __host__ __device__ void seed(uint32_t value = 341) { a = b = c = value; }
    __host__ __device__ uint32_t operator()() {
        return step<31, 13, 12>(a) ^ step<29, 2, 4>(b) ^ step<28, 3, 17>(c);
    }
    __host__ __device__ void discard(unsigned long long steps) {
        for (; steps; steps--) (*this)();
    }
};

template <class T = double> class uniform_real_distribution {
    T low, high;

  public:
    using result_type = T;
    __host__ __device__ explicit uniform_real_distribution(T low = 0, T high = 1) : low(low), high(high) {}
    __host__ __device__ void reset() {}
    __host__ __device__ T a() const { return low; }
    __host__ __device__ T b() const { return high; }
    __host__ __device__ T min() const { return low; }
    __host__ __device__ T max() const { return high; }
    template <class Engine> __host__ __device__ T operator()(Engine &engine) const {
        return T(engine() - Engine::min) / (1 + T(Engine::max - Engine::min)) * (high - low) + low;
    }
};

template <class T = int> class uniform_int_distribution {
    T low, high;

  public:
    using result_type = T;
    __host__ __device__ explicit uniform_int_distribution(T low = 0, T high = std::numeric_limits<T>::max())
        : low(low), high(high) {}
    __host__ __device__ void reset() {}
    __host__ __device__ T a() const { return low; }
    __host__ __device__ T b() const { return high; }
    __host__ __device__ T min() const { return low; }
    __host__ __device__ T max() const { return high; }
    template <class Engine> __host__ __device__ T operator()(Engine &engine) const {
        return T(uniform_real_distribution<double>(low, double(high) + 1)(engine));
    }
};

// It inverts the distribution function at one number of the engine, whose upper half mirrors the lower.
template <class T = double> class normal_distribution {
    T centre, spread;

  public:
    using result_type = T;
    __host__ __device__ explicit normal_distribution(T mean = 0, T deviation = 1)
        : centre(mean), spread(deviation) {}
    __host__ __device__ void reset() {}
    __host__ __device__ T mean() const { return centre; }
    __host__ __device__ T stddev() const { return spread; }
    template <class Engine> __host__ __device__ T operator()(Engine &engine) const {
        const typename Engine::result_type range = Engine::max - Engine::min, drawn = engine() - Engine::min;
        const bool is_upper = drawn > range / 2;
        const T step = T(1) / T(range), tail = (is_upper ? range - drawn : drawn) * step + step / 2;
        return centre +
               spread * T(is_upper ? 1.4142135623730950488 : -1.4142135623730950488) * T(erfcinv(2 * tail));
    }
};
} // namespace random
using namespace random;
} // namespace thrust

// Uniform, normal and log-normal numbers from either generator's bits.
#pragma once
#include <kport/curand/engines.h>

#define CURAND_2POW32_INV 2.3283064e-10f
#define CURAND_2POW32_INV_DOUBLE 2.3283064365386963e-10
#define CURAND_2POW53_INV_DOUBLE 1.1102230246251565e-16

// Uniform numbers are above 0 and at most 1.
__host__ __device__ inline float _curand_uniform(unsigned bits) {
    return bits * CURAND_2POW32_INV + CURAND_2POW32_INV / 2;
}
__host__ __device__ inline double _curand_uniform_double_hq(unsigned low, unsigned high) {
    return (low ^ static_cast<unsigned long long>(high) << 21) * CURAND_2POW53_INV_DOUBLE +
           CURAND_2POW53_INV_DOUBLE / 2;
}
__host__ __device__ inline float2 _curand_box_muller(unsigned first, unsigned second) {
    const float turn = CURAND_2POW32_INV * 6.2831855f, angle = second * turn + turn / 2,
                length = sqrtf(-2 * logf(_curand_uniform(first)));
#ifdef __CUDA_ARCH__
    return make_float2(length * __sinf(angle), length * __cosf(angle));
#else
    return make_float2(length * sinf(angle), length * cosf(angle));
#endif
}

namespace kport {
template <class State> __host__ __device__ double uniform_of_two(State *state) {
    const unsigned low = curand(state);
    return _curand_uniform_double_hq(low, curand(state));
}

enum spare_kind { no_spare, normal_spare, log_normal_spare };

// Numbers come in pairs, of which the state keeps the second for the next call, if that asks for the same kind.
template <class T, class Draw>
__host__ __device__ T one_of_pair(spare_kind kind, int &kept, T &spare, Draw draw) {
    kept = kept == kind ? no_spare : kind;
    if (kept == no_spare) return spare;
    const auto pair = draw();
    spare = pair.y;
    return pair.x;
}
} // namespace kport

template <class State> __host__ __device__ float curand_uniform(State *state) {
    return _curand_uniform(curand(state));
}
__host__ __device__ inline double curand_uniform_double(curandStateXORWOW *state) {
    return kport::uniform_of_two(state);
}
__host__ __device__ inline double curand_uniform_double(curandStatePhilox4_32_10 *state) {
    return curand(state) * CURAND_2POW32_INV_DOUBLE + CURAND_2POW32_INV_DOUBLE;
}
__host__ __device__ inline float4 curand_uniform4(curandStatePhilox4_32_10 *state) {
    const uint4 bits = curand4(state);
    return make_float4(_curand_uniform(bits.x), _curand_uniform(bits.y), _curand_uniform(bits.z),
                       _curand_uniform(bits.w));
}
__host__ __device__ inline double2 curand_uniform2_double(curandStatePhilox4_32_10 *state) {
    const uint4 bits = curand4(state);
    return make_double2(_curand_uniform_double_hq(bits.x, bits.y), _curand_uniform_double_hq(bits.z, bits.w));
}

template <class State> __host__ __device__ float2 curand_normal2(State *state) {
    const unsigned first = curand(state);
    return _curand_box_muller(first, curand(state));
}
template <class State> __host__ __device__ double2 curand_normal2_double(State *state) {
    const double length = sqrt(-2 * log(kport::uniform_of_two(state))),
                 half_turns = 2 * kport::uniform_of_two(state);
#ifdef __CUDA_ARCH__
    return make_double2(length * sinpi(half_turns), length * cospi(half_turns));
#else
    return make_double2(length * sin(M_PI * half_turns), length * cos(M_PI * half_turns));
#endif
}
__host__ __device__ inline float4 curand_normal4(curandStatePhilox4_32_10 *state) {
    const uint4 bits = curand4(state);
    const float2 low = _curand_box_muller(bits.x, bits.y), high = _curand_box_muller(bits.z, bits.w);
    return make_float4(low.x, low.y, high.x, high.y);
}
template <class State> __host__ __device__ float curand_normal(State *state) {
    return kport::one_of_pair(kport::normal_spare, state->boxmuller_flag, state->boxmuller_extra,
                              [&] { return curand_normal2(state); });
}
template <class State> __host__ __device__ double curand_normal_double(State *state) {
    return kport::one_of_pair(kport::normal_spare, state->boxmuller_flag_double,
                              state->boxmuller_extra_double, [&] { return curand_normal2_double(state); });
}

template <class State>
__host__ __device__ float2 curand_log_normal2(State *state, float mean, float deviation) {
    const float2 normal = curand_normal2(state);
    return make_float2(expf(mean + deviation * normal.x), expf(mean + deviation * normal.y));
}
template <class State>
__host__ __device__ double2 curand_log_normal2_double(State *state, double mean, double deviation) {
    const double2 normal = curand_normal2_double(state);
    return make_double2(exp(mean + deviation * normal.x), exp(mean + deviation * normal.y));
}
template <class State>
__host__ __device__ float curand_log_normal(State *state, float mean, float deviation) {
    return kport::one_of_pair(kport::log_normal_spare, state->boxmuller_flag, state->boxmuller_extra,
                              [&] { return curand_log_normal2(state, mean, deviation); });
}
template <class State>
__host__ __device__ double curand_log_normal_double(State *state, double mean, double deviation) {
    return kport::one_of_pair(kport::log_normal_spare, state->boxmuller_flag_double,
                              state->boxmuller_extra_double,
                              [&] { return curand_log_normal2_double(state, mean, deviation); });
}

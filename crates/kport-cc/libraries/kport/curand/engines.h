// The generators XORWOW and Philox, which give the same bits as cuRAND's.
#pragma once
#include <cuda_runtime.h>
#include <math.h>
#include <stdlib.h>

struct curandStateXORWOW {
    unsigned d, v[5];
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
};
typedef curandStateXORWOW curandStateXORWOW_t, curandState, curandState_t;

struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    unsigned STATE;
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
};
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;

// XORWOW adds a counter to a shift register of 160 bits. The register's step is linear over GF(2), and satisfies its
// characteristic polynomial. So n steps are the same as the polynomial x^n, reduced by that one, applied to the step.
// Squaring finds it in logarithmic time, and 160 steps apply it.
namespace kport {
namespace xorwow {
constexpr unsigned counter_step = 362437;

// Also the register. The lowest coefficient is the lowest bit of the first word.
struct polynomial {
    unsigned words[5];

    __host__ __device__ void add_if(bool condition, const polynomial &other) {
#pragma unroll
        for (int k = 0; k < 5; k++) words[k] ^= condition ? other.words[k] : 0;
    }
    // Gives the coefficient that leaves.
    __host__ __device__ bool shift() {
        const bool top = words[4] >> 31;
#pragma unroll
        for (int k = 4; k > 0; k--) words[k] = words[k] << 1 | words[k - 1] >> 31;
        words[0] <<= 1;
        return top;
    }
};

__host__ __device__ inline void step(unsigned (&v)[5]) {
    const unsigned t = v[0] ^ v[0] >> 2;
    v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
    v[4] ^= v[4] << 4 ^ t ^ t << 1;
}

__host__ __device__ inline polynomial times(const polynomial &a, polynomial b) {
    const polynomial characteristic = {{0x00060001, 0x08610030, 0x00062121, 0x0f3c0035, 0x00000f0e}};
    polynomial product = {};
#pragma unroll 1
    for (int bit = 0; bit < 160; bit++) {
        product.add_if(product.shift(), characteristic);
        product.add_if(b.shift(), a);
    }
    return product;
}

// Moves the register `count` times as far as `leap` does.
__host__ __device__ inline void jump(unsigned (&v)[5], polynomial leap, unsigned long long count) {
    for (; count; count >>= 1, leap = times(leap, leap)) {
        if (count % 2 == 0) continue;
        const polynomial start = {{v[0], v[1], v[2], v[3], v[4]}};
        polynomial sum = {}, coefficients = leap;
#pragma unroll 1
        for (int bit = 0; bit < 160; bit++) {
            step(sum.words);
            sum.add_if(coefficients.shift(), start);
        }
#pragma unroll
        for (int k = 0; k < 5; k++) v[k] = sum.words[k];
    }
}
} // namespace xorwow

namespace philox {
__host__ __device__ inline void refill(curandStatePhilox4_32_10 *state) {
    uint4 x = state->ctr;
    uint2 key = state->key;
#pragma unroll
    for (int round = 0; round < 10; round++, key.x += 0x9e3779b9, key.y += 0xbb67ae85) {
        const unsigned long long low = 0xd2511f53ull * x.x, high = 0xcd9e8d57ull * x.z;
        x = make_uint4(unsigned(high >> 32) ^ x.y ^ key.x, unsigned(high), unsigned(low >> 32) ^ x.w ^ key.y,
                       unsigned(low));
    }
    state->output = x;
}

// Adds to one half of the counter, and gives the carry.
__host__ __device__ inline bool add(unsigned &low, unsigned &high, unsigned long long amount) {
    const unsigned long long sum = (static_cast<unsigned long long>(high) << 32 | low) + amount;
    low = unsigned(sum), high = unsigned(sum >> 32);
    return sum < amount;
}

__host__ __device__ inline void advance(curandStatePhilox4_32_10 *state, unsigned long long blocks,
                                        unsigned long long sequences) {
    add(state->ctr.z, state->ctr.w, sequences + add(state->ctr.x, state->ctr.y, blocks));
    refill(state);
}
} // namespace philox
} // namespace kport

__host__ __device__ inline unsigned curand(curandStateXORWOW *state) {
    kport::xorwow::step(state->v);
    return state->v[4] + (state->d += kport::xorwow::counter_step);
}
__host__ __device__ inline void skipahead(unsigned long long count, curandStateXORWOW *state) {
    kport::xorwow::jump(state->v, {{2, 0, 0, 0, 0}}, count);
    state->d += kport::xorwow::counter_step * unsigned(count);
}
// Sequences are 2^67 numbers apart.
__host__ __device__ inline void skipahead_sequence(unsigned long long count, curandStateXORWOW *state) {
    kport::xorwow::jump(state->v, {{0x26294934, 0x77bbc248, 0x1a87dad0, 0x930052d4, 0x947e6dd2}}, count);
}
__host__ __device__ inline void curand_init(unsigned long long seed, unsigned long long sequence,
                                            unsigned long long offset, curandStateXORWOW *state) {
    const unsigned a = 1099087573u * (unsigned(seed) ^ 0xaad26b49u),
                   b = 2591861531u * (unsigned(seed >> 32) ^ 0xf7dcefddu);
    curandStateXORWOW fresh = {6615241 + a + b,
                               {123456789 + a, 362436069 ^ a, 521288629 + b, 88675123 ^ b, 5783321 + a}};
    skipahead_sequence(sequence, &fresh);
    skipahead(offset, &fresh);
    *state = fresh;
}

__host__ __device__ inline unsigned curand(curandStatePhilox4_32_10 *state) {
    const uint4 block = state->output;
    const unsigned place = state->STATE;
    state->STATE = (place + 1) % 4;
    if (place == 3) kport::philox::advance(state, 1, 0);
    return place == 0 ? block.x : place == 1 ? block.y : place == 2 ? block.z : block.w;
}
__host__ __device__ inline uint4 curand4(curandStatePhilox4_32_10 *state) {
    const uint4 a = state->output;
    kport::philox::advance(state, 1, 0);
    const uint4 b = state->output;
    const unsigned place = state->STATE;
    return place == 0   ? a
           : place == 1 ? make_uint4(a.y, a.z, a.w, b.x)
           : place == 2 ? make_uint4(a.z, a.w, b.x, b.y)
                        : make_uint4(a.w, b.x, b.y, b.z);
}
__host__ __device__ inline void skipahead(unsigned long long count, curandStatePhilox4_32_10 *state) {
    const unsigned place = state->STATE + count % 4;
    state->STATE = place % 4;
    kport::philox::advance(state, count / 4 + place / 4, 0);
}
__host__ __device__ inline void skipahead_sequence(unsigned long long count,
                                                   curandStatePhilox4_32_10 *state) {
    kport::philox::advance(state, 0, count);
}
__host__ __device__ inline void curand_init(unsigned long long seed, unsigned long long sequence,
                                            unsigned long long offset, curandStatePhilox4_32_10 *state) {
    curandStatePhilox4_32_10 fresh = {};
    fresh.key = make_uint2(unsigned(seed), unsigned(seed >> 32));
    fresh.STATE = offset % 4;
    kport::philox::advance(&fresh, offset / 4, sequence);
    *state = fresh;
}

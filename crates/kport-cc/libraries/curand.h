// cuRAND's host interface, with its default generator and ordering.
//
// A generator has 4,096 XORWOW sequences, which take turns to supply a result, or a pair of normal ones.
#pragma once
#include <kport/curand/distributions.h>

#define CURAND_VERSION 10400

typedef enum curandStatus {
    CURAND_STATUS_SUCCESS = 0,
    CURAND_STATUS_VERSION_MISMATCH = 100,
    CURAND_STATUS_NOT_INITIALIZED,
    CURAND_STATUS_ALLOCATION_FAILED,
    CURAND_STATUS_TYPE_ERROR,
    CURAND_STATUS_OUT_OF_RANGE,
    CURAND_STATUS_LENGTH_NOT_MULTIPLE,
    CURAND_STATUS_DOUBLE_PRECISION_REQUIRED,
    CURAND_STATUS_LAUNCH_FAILURE = 201,
    CURAND_STATUS_PREEXISTING_FAILURE,
    CURAND_STATUS_INITIALIZATION_FAILED,
    CURAND_STATUS_ARCH_MISMATCH,
    CURAND_STATUS_INTERNAL_ERROR = 999
} curandStatus_t;

// A program that names another generator does not build.
typedef enum curandRngType { CURAND_RNG_PSEUDO_DEFAULT = 100, CURAND_RNG_PSEUDO_XORWOW } curandRngType_t;

typedef struct curandGenerator_st {
    static constexpr unsigned sequences = 4096;

    bool is_on_host, is_seeded;
    unsigned long long seed, offset;
    unsigned next_sequence;
    curandState *states;
    cudaStream_t stream;
} * curandGenerator_t;

namespace kport {
struct draw_bits {
    unsigned *out;
    __host__ __device__ void operator()(size_t i, curandState *state) const { out[i] = curand(state); }
};
template <class T> struct draw_uniform {
    T *out;
    __host__ __device__ void operator()(size_t i, curandState *state) const {
        out[i] = sizeof(T) == 4 ? T(curand_uniform(state)) : T(curand_uniform_double(state));
    }
};
template <class T> struct draw_normal {
    T *out, mean, deviation;
    template <class Pair> __host__ __device__ void put(size_t i, Pair pair) const {
        out[2 * i] = pair.x * deviation + mean, out[2 * i + 1] = pair.y * deviation + mean;
    }
    __host__ __device__ void operator()(size_t i, curandState *state) const {
        sizeof(T) == 4 ? put(i, curand_normal2(state)) : put(i, curand_normal2_double(state));
    }
};

template <class Draw>
__host__ __device__ void draw_from_sequence(const curandGenerator_st &generator, unsigned sequence,
                                            size_t count, Draw draw) {
    constexpr unsigned sequences = curandGenerator_st::sequences;
    curandState state = generator.states[sequence];
    if (!generator.is_seeded)
        curand_init(generator.seed, sequence,
                    generator.offset / sequences + (sequence < generator.offset % sequences), &state);
    for (size_t i = (sequence - generator.next_sequence) % sequences; i < count; i += sequences)
        draw(i, &state);
    generator.states[sequence] = state;
}

#ifdef __CUDACC__
template <class Draw> __global__ void draw_kernel(curandGenerator_st generator, size_t count, Draw draw) {
    draw_from_sequence(generator, blockIdx.x * blockDim.x + threadIdx.x, count, draw);
}
#endif

template <class Count, class Draw>
curandStatus_t generate(curandGenerator_t generator, Count count, Draw draw) {
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    if (!generator->is_seeded) generator->next_sequence = generator->offset % generator->sequences;
    if (generator->is_on_host) {
        for (unsigned sequence = 0; sequence < generator->sequences; sequence++)
            draw_from_sequence(*generator, sequence, count, draw);
    } else {
#ifdef __CUDACC__
        if (cudaPeekAtLastError() != cudaSuccess) return CURAND_STATUS_PREEXISTING_FAILURE;
        draw_kernel<<<generator->sequences / 64, 64, 0, generator->stream>>>(*generator, count, draw);
        if (cudaGetLastError() != cudaSuccess) return CURAND_STATUS_LAUNCH_FAILURE;
#else
        static_assert(sizeof(Draw) == 0,
                      "kport's cuRAND is in its headers; compile the file as CUDA, with -x cu");
#endif
    }
    generator->is_seeded = true;
    generator->next_sequence = (generator->next_sequence + size_t(count)) % generator->sequences;
    return CURAND_STATUS_SUCCESS;
}

inline curandStatus_t create_generator(curandGenerator_t *generator, curandRngType_t type, bool is_on_host) {
    if (type != CURAND_RNG_PSEUDO_DEFAULT && type != CURAND_RNG_PSEUDO_XORWOW)
        return CURAND_STATUS_TYPE_ERROR;
    curandState *states = is_on_host ? new curandState[curandGenerator_st::sequences]() : nullptr;
    if (!is_on_host && cudaMalloc(&states, curandGenerator_st::sequences * sizeof *states) != cudaSuccess)
        return CURAND_STATUS_ALLOCATION_FAILED;
    *generator = new curandGenerator_st{is_on_host, false, 0, 0, 0, states, nullptr};
    return CURAND_STATUS_SUCCESS;
}

template <class Change> curandStatus_t change_generator(curandGenerator_t generator, Change change) {
    if (generator) change();
    return generator ? CURAND_STATUS_SUCCESS : CURAND_STATUS_NOT_INITIALIZED;
}
} // namespace kport

inline curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type) {
    return kport::create_generator(generator, type, false);
}
inline curandStatus_t curandCreateGeneratorHost(curandGenerator_t *generator, curandRngType_t type) {
    return kport::create_generator(generator, type, true);
}
inline curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
    return kport::change_generator(generator, [&] {
        generator->is_on_host ? delete[] generator->states : void(cudaFree(generator->states));
        delete generator;
    });
}
inline curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
    return kport::change_generator(generator, [&] { generator->stream = stream; });
}
inline curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                         unsigned long long seed) {
    return kport::change_generator(generator, [&] { generator->seed = seed, generator->is_seeded = false; });
}
inline curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
    return kport::change_generator(generator,
                                   [&] { generator->offset = offset, generator->is_seeded = false; });
}

// These are templates so that only a file that calls one gets its kernel.
#define KPORT_CALL template <class Count> curandStatus_t
KPORT_CALL curandGenerate(curandGenerator_t generator, unsigned *out, Count count) {
    return kport::generate(generator, count, kport::draw_bits{out});
}
KPORT_CALL curandGenerateUniform(curandGenerator_t generator, float *out, Count count) {
    return kport::generate(generator, count, kport::draw_uniform<float>{out});
}
KPORT_CALL curandGenerateUniformDouble(curandGenerator_t generator, double *out, Count count) {
    return kport::generate(generator, count, kport::draw_uniform<double>{out});
}
KPORT_CALL curandGenerateNormal(curandGenerator_t generator, float *out, Count count, float mean,
                                float deviation) {
    return size_t(count) % 2
               ? CURAND_STATUS_LENGTH_NOT_MULTIPLE
               : kport::generate(generator, count / 2, kport::draw_normal<float>{out, mean, deviation});
}
KPORT_CALL curandGenerateNormalDouble(curandGenerator_t generator, double *out, Count count, double mean,
                                      double deviation) {
    return size_t(count) % 2
               ? CURAND_STATUS_LENGTH_NOT_MULTIPLE
               : kport::generate(generator, count / 2, kport::draw_normal<double>{out, mean, deviation});
}
#undef KPORT_CALL

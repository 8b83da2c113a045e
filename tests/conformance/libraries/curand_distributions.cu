// Each distribution of XORWOW and Philox at far offsets, and a mix of calls to one generator of the host interface.
// flags: -lcurand
#include <cstdio>
#include <curand.h>
#include <curand_kernel.h>

template <class State> __device__ void drawAll(State &state) {
    curand_init(0x123456789abcull, 1234567891011ull, 98765432103ull, &state);
    const unsigned bits = curand(&state);
    skipahead_sequence(77ull, &state);
    skipahead(6ull, &state);
    const float uniform = curand_uniform(&state), first = curand_normal(&state);
    const double precise = curand_uniform_double(&state), normal = curand_normal_double(&state);
    const float second = curand_normal(&state), logNormal = curand_log_normal(&state, 0.5f, 0.25f);
    const double spare = curand_log_normal_double(&state, 0.5, 0.25);
    printf("%08x %.7f %.3f %.3f %.3f %.15f %.10f %.10f\n", bits, uniform, first, second, logNormal, precise,
           normal, spare);
}

__global__ void draw() {
    curandState xorwow;
    curandStatePhilox4_32_10_t philox;
    drawAll(xorwow);
    drawAll(philox);
    const uint4 bits = curand4(&philox);
    const float4 uniform = curand_uniform4(&philox), normal = curand_normal4(&philox);
    const double2 precise = curand_uniform2_double(&philox);
    printf("%08x %08x %.7f %.3f %.3f %.15f\n", bits.x, bits.w, uniform.z, normal.y, normal.z, precise.y);
}

void mix(curandGenerator_t generator, unsigned long long offset, float *singles, double *doubles) {
    curandSetPseudoRandomGeneratorSeed(generator, 42);
    curandSetGeneratorOffset(generator, offset);
    auto show = [&](const char *what, int digits, auto *values, curandStatus_t status) {
        cudaDeviceSynchronize();
        printf("%s %d: %.*f %.*f %.*f\n", what, int(status), digits, values[0], digits, values[1], digits,
               values[9001]);
    };
    if (offset != 6) show("normal", 3, singles, curandGenerateNormal(generator, singles, 9002, 1, 2));
    show("double", 15, doubles, curandGenerateUniformDouble(generator, doubles, 9003));
    show("uniform", 7, singles, curandGenerateUniform(generator, singles, 9005));
    show("normal double", 10, doubles, curandGenerateNormalDouble(generator, doubles, 9002, 1, 2));
    show("normal", 3, singles, curandGenerateNormal(generator, singles, 9002, 1, 2));
    curandDestroyGenerator(generator);
}

int main() {
    draw<<<1, 1>>>();
    cudaDeviceSynchronize();
    float *singles;
    double *doubles;
    cudaMallocManaged(&singles, 10000 * sizeof(float));
    cudaMallocManaged(&doubles, 10000 * sizeof(double));
    curandGenerator_t generator;
    for (unsigned long long offset : {0, 6, 10000}) {
        curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
        mix(generator, offset, singles, doubles);
    }
    curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_XORWOW);
    mix(generator, 0, singles, doubles);
}

// cuRAND's host API with the default generator: raw bits, uniform floats, successive calls and offsets.
// flags: -lcurand
#include <cstdio>
#include <cuda_runtime.h>
#include <curand.h>
#include <vector>

constexpr int Count = 9001;

template <class T> std::vector<T> download(const T *device) {
    std::vector<T> host(Count);
    cudaMemcpy(host.data(), device, Count * sizeof(T), cudaMemcpyDeviceToHost);
    return host;
}

curandGenerator_t seeded(unsigned long long seed) {
    curandGenerator_t generator;
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
    curandSetPseudoRandomGeneratorSeed(generator, seed);
    return generator;
}

void showBits(const char *label, const std::vector<unsigned> &v) {
    unsigned hash = 0;
    for (unsigned word : v) hash = hash * 31 + word;
    printf("%s %08x %08x %08x %08x %08x hash %08x\n", label, v[0], v[1], v[4096], v[5003], v[9000], hash);
}

int main() {
    unsigned *bits;
    float *reals;
    cudaMalloc(&bits, Count * sizeof(unsigned));
    cudaMalloc(&reals, Count * sizeof(float));
    curandGenerator_t generator = seeded(1234);
    printf("status %d\n", int(curandGenerate(generator, bits, Count)));
    showBits("first", download(bits));
    curandGenerate(generator, bits, Count);
    showBits("second", download(bits));
    curandDestroyGenerator(generator);

    generator = seeded(1234);
    curandSetGeneratorOffset(generator, 5003);
    curandGenerate(generator, bits, Count);
    showBits("offset", download(bits));
    curandDestroyGenerator(generator);

    generator = seeded(99);
    curandGenerateUniform(generator, reals, Count);
    std::vector<float> uniform = download(reals);
    for (int i : {0, 1, 4095, 6007, 9000}) printf("uniform %d is %.5f\n", i, uniform[i]);
    curandDestroyGenerator(generator);
    return 0;
}

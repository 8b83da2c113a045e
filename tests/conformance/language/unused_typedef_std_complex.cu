// A class template with a member typedef that names std::complex, and that no kernel uses.
#include <complex>
#include <cstdio>
template <class T, int N> struct Column {};
template <class T> struct Vec {
    typedef Column<std::complex<T>, 3> Spectrum;
    T x;
};
__global__ void k(float *o) {
    Vec<float> v{2.f};
    *o = v.x;
}
int main() {
    float h, *d;
    cudaMalloc(&d, 4);
    k<<<1, 1>>>(d);
    cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
    printf("%g\n", h);
}

// A namespace's own functions with the C library's names, as fast approximations and portability layers have.
#include <cstdio>
namespace own {
__device__ float sqrtf(float v) { return v + 100; }
__device__ float fabsf(float v) { return v + 100; }
__device__ float floorf(float v) { return v + 100; }
__device__ float ceilf(float v) { return v + 100; }
__device__ float truncf(float v) { return v + 100; }
__device__ float roundf(float v) { return v + 100; }
__device__ float rintf(float v) { return v + 100; }
__device__ float nearbyintf(float v) { return v + 100; }
__device__ float expf(float v) { return v + 100; }
__device__ float exp2f(float v) { return v + 100; }
__device__ float exp10f(float v) { return v + 100; }
__device__ float logf(float v) { return v + 100; }
__device__ float log2f(float v) { return v + 100; }
__device__ float log10f(float v) { return v + 100; }
__device__ float sinf(float v) { return v + 100; }
__device__ float cosf(float v) { return v + 100; }
__device__ float tanf(float v) { return v + 100; }
__device__ float tanhf(float v) { return v + 100; }
__device__ float atanf(float v) { return v + 100; }
__device__ float cbrtf(float v) { return v + 100; }
__device__ float erff(float v) { return v + 100; }
__device__ float powf(float v, float w) { return v + w + 99; }
__device__ float fminf(float v, float w) { return v + w + 99; }
__device__ float fmaxf(float v, float w) { return v + w + 99; }
__device__ float fmodf(float v, float w) { return v + w + 99; }
__device__ float copysignf(float v, float w) { return v + w + 99; }
__device__ float atan2f(float v, float w) { return v + w + 99; }
__device__ float hypotf(float v, float w) { return v + w + 99; }
__device__ int ffs(int v) { return v + 100; }
__device__ int isdigit(int v) { return v + 100; }
__device__ int labs(int v) { return v + 100; }
__device__ int toupper(int v) { return v + 100; }
__device__ int htonl(int v) { return v + 100; }
} // namespace own
__global__ void look(int *out, int three) {
    int n = 0;
    out[n++] = own::sqrtf(3);
    out[n++] = own::sqrtf(three);
    out[n++] = own::fabsf(3);
    out[n++] = own::fabsf(three);
    out[n++] = own::floorf(3);
    out[n++] = own::floorf(three);
    out[n++] = own::ceilf(3);
    out[n++] = own::ceilf(three);
    out[n++] = own::truncf(3);
    out[n++] = own::truncf(three);
    out[n++] = own::roundf(3);
    out[n++] = own::roundf(three);
    out[n++] = own::rintf(3);
    out[n++] = own::rintf(three);
    out[n++] = own::nearbyintf(3);
    out[n++] = own::nearbyintf(three);
    out[n++] = own::expf(3);
    out[n++] = own::expf(three);
    out[n++] = own::exp2f(3);
    out[n++] = own::exp2f(three);
    out[n++] = own::exp10f(3);
    out[n++] = own::exp10f(three);
    out[n++] = own::logf(3);
    out[n++] = own::logf(three);
    out[n++] = own::log2f(3);
    out[n++] = own::log2f(three);
    out[n++] = own::log10f(3);
    out[n++] = own::log10f(three);
    out[n++] = own::sinf(3);
    out[n++] = own::sinf(three);
    out[n++] = own::cosf(3);
    out[n++] = own::cosf(three);
    out[n++] = own::tanf(3);
    out[n++] = own::tanf(three);
    out[n++] = own::tanhf(3);
    out[n++] = own::tanhf(three);
    out[n++] = own::atanf(3);
    out[n++] = own::atanf(three);
    out[n++] = own::cbrtf(3);
    out[n++] = own::cbrtf(three);
    out[n++] = own::erff(3);
    out[n++] = own::erff(three);
    out[n++] = own::ffs(3);
    out[n++] = own::ffs(three);
    out[n++] = own::isdigit(3);
    out[n++] = own::isdigit(three);
    out[n++] = own::labs(3);
    out[n++] = own::labs(three);
    out[n++] = own::toupper(3);
    out[n++] = own::toupper(three);
    out[n++] = own::htonl(3);
    out[n++] = own::htonl(three);
    out[n++] = own::powf(3, 1);
    out[n++] = own::powf(three, 1);
    out[n++] = own::fminf(3, 1);
    out[n++] = own::fminf(three, 1);
    out[n++] = own::fmaxf(3, 1);
    out[n++] = own::fmaxf(three, 1);
    out[n++] = own::fmodf(3, 1);
    out[n++] = own::fmodf(three, 1);
    out[n++] = own::copysignf(3, 1);
    out[n++] = own::copysignf(three, 1);
    out[n++] = own::atan2f(3, 1);
    out[n++] = own::atan2f(three, 1);
    out[n++] = own::hypotf(3, 1);
    out[n++] = own::hypotf(three, 1);
}
int main() {
    const char *names[] = {"sqrtf",      "fabsf",   "floorf",    "ceilf",   "truncf", "roundf", "rintf",
                           "nearbyintf", "expf",    "exp2f",     "exp10f",  "logf",   "log2f",  "log10f",
                           "sinf",       "cosf",    "tanf",      "tanhf",   "atanf",  "cbrtf",  "erff",
                           "ffs",        "isdigit", "labs",      "toupper", "htonl",  "powf",   "fminf",
                           "fmaxf",      "fmodf",   "copysignf", "atan2f",  "hypotf"};
    int *out, h[66], wrong = 0;
    cudaMalloc(&out, sizeof h);
    look<<<1, 1>>>(out, 3);
    cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
    for (int i = 0; i < 33; ++i)
        if (h[2 * i] != 103 || h[2 * i + 1] != 103)
            ++wrong, printf("%s %d %d\n", names[i], h[2 * i], h[2 * i + 1]);
    printf("%d wrong\n", wrong);
}

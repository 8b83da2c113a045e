// Kernel templates and overloads: deduction, functors, packs, values of every kind, and pointers to kernels.
#include <cstdio>
#include <type_traits>
#include <vector>

namespace {
struct Scale {
    float by;
    __device__ float operator()(float x) const { return x * by; }
};
}

namespace maths {
enum class Mode { Add, Subtract };
template <class T, int N> struct Poly {
    T terms[N];
    __host__ __device__ T operator()(T x) const { T sum = 0; for (T term : terms) sum = sum * x + term; return sum; }
};
template <Mode M, char Tag, bool = true> __global__ void shift(float *data, int);
}

template <maths::Mode M, char Tag, bool Twice> __global__ void maths::shift(float *data, int) {
    data[threadIdx.x] += (M == Mode::Add ? Tag : -Tag) * (Twice + 1);
}

template <class T, class F> __global__ void map(T *__restrict__ data, const F f) { data[threadIdx.x] = f(data[threadIdx.x]); }
template <class... More> __global__ void addAll(float *data, More... more) { data[threadIdx.x] += (0.0f + ... + more); }
template <template <class> class Op> __global__ void with(float data[]) { data[threadIdx.x] = Op<float>::of(data[threadIdx.x]); }
template <class T> struct Negate { static __device__ T of(T x) { return -x; } };
__device__ float square(float x) { return x * x; }
template <float (*F)(float)> static __global__ void __launch_bounds__(64) call(float *data) { data[threadIdx.x] = F(data[threadIdx.x]); }

template <class T, typename std::enable_if<std::is_integral<T>::value, int>::type = 0> __global__ void set(float *data, T set) { data[0] = set; }
template <class T, typename std::enable_if<!std::is_integral<T>::value, int>::type = 0> __global__ void set(float *data, T value) { data[1] = value; }
template <class T> __global__ void mark(float *data) { data[2] = sizeof(T); }
template <> __global__ void mark<char>(float *data) { data[3] = 77; }
__global__ void bump(float *data) { data[threadIdx.x] += 1; }
__global__ void bump(float (*rows)[2], unsigned) { rows[threadIdx.x / 2][threadIdx.x % 2] += 10; }
extern "C" __global__ void idle(void) {}

static float *data;

static void show(const char *label) {
    float host[4];
    cudaError_t status = cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);
    printf("%s %d %d: %g %g %g %g\n", label, status, cudaGetLastError(), host[0], host[1], host[2], host[3]);
}

template <class T> struct Runner {
    template <int N> void run(std::vector<T> &terms) {
        auto launch = [&](auto poly) { map<<<1, 4>>>(data, poly); };
        launch(maths::Poly<T, N>{{terms[0], terms[1]}});
    }
};

int main() {
    std::vector<float> start = {1, 2, 3, 4};
    cudaMalloc(&data, 16);
    cudaMemcpy(data, start.data(), 16, cudaMemcpyHostToDevice);
    map<<<1, 4>>>(data, Scale{1.5f});
    Runner<float>().run<2>(start);
    show("functors");
    maths::shift<maths::Mode::Add, 'a'><<<1, 4>>>(data, 0);
    ::maths::shift<maths::Mode::Subtract, (char)-3, (4 >> 3)> << <1, 2 >> > (data, 0);
    show("values");
    addAll<<<1, 4>>>(data);
    addAll<<<1, 3>>>(data, 1, 0.5f, 'b', 2.0);
    with<Negate><<<1, 4>>>(data);
    call<square><<<1, 1>>>(data);
    show("packs");
    set<<<1, 1>>>(data, 5ul), set<<<1, 1>>>(data, 2.5);
    if (data) mark<double2><<<1, 1>>>(data); else idle<<<1, 1>>>();
    mark<char><<<1, 1>>>(data);
    idle<<<1, 1>>>();
    show("overloads");
    struct { void (*kernel)(float *); } table[] = {{bump}, {mark<short>}};
    for (int i = 0; i < 2; i++) table[i].kernel<<<1, 4>>>(data);
    if (data) (*table[0].kernel)<<<1, 1>>>(data);
    bump<<<1, 4>>>((float(*)[2])data, 0);
    Scale scale = {2};
    void *arguments[] = {&data, &scale};
    cudaLaunchKernel((void *)map<float, Scale>, dim3(1), dim3(3), arguments, 0, 0);
    show("pointers");
    int grid, block;
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, call<square>);
    cudaOccupancyMaxPotentialBlockSize(&grid, &block, call<square>);
    printf("bounds %d %d %d\n", attributes.maxThreadsPerBlock, block, grid > 0);
}

// Extended lambdas that use each kind of name from the host function around them.
// flags: --extended-lambda --expt-relaxed-constexpr
#include <cstdio>
#include <string>
#include <type_traits>
#include <vector>

#define LAMBDA [=] __host__ __device__

template <class Body> __global__ void runAll(Body body) { body(threadIdx.x); }
template <class Body> struct Policy {
    int count;
    Body body;
    __device__ void operator()(int i) const { body(i); }
};
template <class Body> void forall(int n, const Body &body) {
    runAll<<<1, n>>>(Policy<Body>{n, body});
    cudaDeviceSynchronize();
}

int *out;
void show(const char *label) { printf("%s %d %d %d\n", label, out[0], out[1], out[3]); }

constexpr int size = 100;
namespace tools {
__host__ __device__ int twice(int v) { return 2 * v; }
} // namespace tools

namespace outer::inner {
__device__ int offset() { return 7; }
template <class T, int N, class... Rest> void fromTemplate(T *values, T step);
} // namespace outer::inner

template <class T, int N, class... Rest> void outer::inner::fromTemplate(T *values, T step) {
    using Wide = std::conditional_t<sizeof(T) == 4, long long, T>;
    typedef std::vector<T> OnHost;
    OnHost unused(3);
    forall(4, [=] __device__(int i) {
        T parts[N];
        for (int unused = 0; unused < N; ++unused) parts[unused] = step * unused;
        values[i] = parts[N - 1] + sizeof(Wide) + sizeof...(Rest) + offset() + i;
    });
}

class Solver {
    std::vector<int> history;
    std::string name;
    int *cells;
    int gain = 3;
    static constexpr int Bias = 40;
    using Index = unsigned;

  public:
    explicit Solver(int *cells) : cells{cells} { start(cells); }
    void start(int *cells) {
        forall(4, [=] __device__(Index i) { cells[i] = Bias + i; });
    }
    __host__ __device__ int scaled(int v) const { return gain * v; }
    void step() const;
    static void clear(int *cells);
    void operator()(int by) {
        forall(4, [=] __device__(int i) { cells[i] += by + gain; });
    }
};

void Solver::step() const {
    forall(4, [*this] __device__(Index i) { cells[i] = scaled(cells[i]); });
}

void Solver::clear(int *cells) {
    forall(4, [=] __device__(int i) { cells[i] = -Bias; });
}

template <class T> struct Box {
    T *data;
    template <int K> void add(T more) {
        auto data = this->data;
        forall(
            4, LAMBDA(int i) { data[i] += K * more; });
    }
};

int main(int argc, char **) {
    cudaMallocManaged(&out, 4 * sizeof(int));
    int *values = out, table[4] = {5, 6, 7, 8}, (*rows)[2] = (int(*)[2])out;
    const int size = 3, late = argc + 1;
    constexpr float half = 0.5f;
    static const int Fixed = 9;
    enum { Local = 11 };
    char tag = 2;
    double ratio = 1.5;
    using namespace tools;
    forall(4, [=] __device__(int i) {
        int copy[size + Fixed] = {late};
        constexpr float quarter = half * half;
        values[i] = sizeof copy + copy[0] + table[i] + int(8 * quarter) + tag * ratio + twice(Local) + ::size;
    });
    show("locals");
    forall(2, [rows, shift = late * 10, tag] __device__(int i) { rows[i][1] = shift + tag + size; });
    show("written");
    for (int round = 0; round < 2; ++round)
        if (const int &step = table[round]; step & late)
            forall(4, [=] __device__(auto i) { values[i] += step * (round + 1); });
        else
            forall(4, [=] __device__(auto i) { values[i] -= step; });
    show("heads");
    auto onHost = [&](int more) {
        forall(
            4, LAMBDA(int i) { values[i] = more + tag + i; });
    };
    onHost(30);
    show("nested");
    auto square = LAMBDA(int v)->int { return v * v + tag; };
    forall(4, [=] __device__(int i) { values[i] = square(i); });
    printf("host %d traits %d %d\n", square(5),
           __nv_is_extended_host_device_lambda_closure_type(decltype(square)),
           __nv_is_extended_device_lambda_closure_type(decltype(square)));
    show("captured");
    runAll<<<1, 4>>>([=] __device__(int i) mutable { values[i] = ++table[i] + atomicAdd(values + i, 0); });
    cudaDeviceSynchronize();
    show("mutable");
    outer::inner::fromTemplate<int, 3, char, short>(out, 10);
    show("template");
    outer::inner::fromTemplate<int, 5>(out, 10);
    show("template");

    Solver *solver;
    cudaMallocManaged(&solver, sizeof(Solver));
    new (solver) Solver(out);
    show("constructor");
    solver->step();
    show("copy of this");
    (*solver)(100);
    show("this");
    Solver::clear(out);
    Box<int>{out}.add<2>(6);
    show("members");
    return 0;
}

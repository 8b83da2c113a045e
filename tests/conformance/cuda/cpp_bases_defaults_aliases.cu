// Null base pointers, defaults that read members, aliases in deduction and temporaries in loop tests.
// launch: grid=2,1,1 block=64,1,1 shared=0
#include <utility>
struct First { int a; };
struct Second { int b; };
struct Both : First, Second {};
struct Chain {
    int a = 1, b = a + 1;
    __device__ int other(int v) const { return Chain{v}.b; }
};
namespace outer {
inline namespace v1 { template <class T> struct Box { T x; }; }
template <class T> __device__ T open(Box<T> box) { return box.x; }
}
template <size_t... I> __device__ int sum(const int *p, std::index_sequence<I...>) { return (p[I] + ...); }
__device__ int same(const int &x) { return x; }
struct Copied {
    int v;
    __device__ Copied(int v) : v(v) {}
    __device__ Copied(const Copied &other) : v(other.v + 10) {}
    __device__ int operator,(int x) const { return v + x; }
};
__device__ Copied pass(Copied c) { return c; }
namespace later { __device__ int pick(int) { return 1; } }
__device__ int pick(double) { return 2; }
__device__ int before() { return pick(1); }
using namespace later;
struct Shadow { __device__ int same(int) { return -1; } };
template <class Base> struct Derived : Base { __device__ int both(int v) { return same(v) + this->same(v); } };

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int *out = io + 6 * i, count = 0, pair[2] = {3, ii[i]};
    Both both{{1}, {ii[i]}};
    Second *second = i & 1 ? &both : nullptr;
    out[0] = second ? static_cast<Both *>(second)->a + second->b : static_cast<Both *>(second) == nullptr;
    out[1] = Chain{ii[i]}.b + Chain().other(40);
    out[2] = open(outer::Box<int>{ii[i]}) + sum(ii + i, std::make_index_sequence<4>());
    do count += 3; while (same(count + 1) < (ii[i] & 31));
    auto [x, y] = pair;
    x += y;
    out[3] = count + x * pair[0];
    out[5] = (pass(Copied(ii[i])), 3) + 1000 * before() + 10000 * pick(1);
    out[4] = Derived<Shadow>().both(ii[i]);
}

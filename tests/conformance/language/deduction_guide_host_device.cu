// A deduction guide marked __host__ __device__. Only host code uses it.
// flags: -std=c++17
#include <cstdio>
template <class T> struct Box { T v; };
template <class T> __host__ __device__ Box(T)->Box<T>;
int main() {
    Box b{7};
    printf("%d\n", b.v);
}

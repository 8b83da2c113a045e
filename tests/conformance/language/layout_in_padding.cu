// Members in the padding of a base and among bit-fields, written on one side and read on the other.
// flags: -std=c++20
#include <cstdio>

struct Base {
    __host__ __device__ Base(int n = 0) : x(n / 2.0), n(n) {}
    double x;
    int n;
};
struct Derived : Base {
    __host__ __device__ Derived(int k = 1) : Base(10 * k), s(k), text{'a', 'b', 'c', 'd', 'e'} {}
    short s;
    char text[5];
};
struct Leaf : Derived {
    char c = 3;
    int bits : 5 = -2;
};
struct Counting {
    __host__ __device__ Counting() {}
    __host__ __device__ Counting(const Counting &other) : copies(other.copies + 1) {}
    long copies = 0;
    char flag = 0;
};
struct Copied : Counting {
    int value = 4;
};
struct Mixed {
    char c;
    int wide : 20;
    int narrow : 3;
    char after;
    unsigned : 5;
    unsigned three : 17;
    char last;
};
struct Empty {};
struct Shared {
    [[no_unique_address]] Empty empty;
    int value;
};
#pragma pack(push, 1)
struct Packed {
    char c;
    unsigned low : 3, high : 13;
};
#pragma pack(pop)
struct All {
    Leaf leaf;
    Copied copied;
    Mixed mixed;
    Shared shared;
    Packed packed;
};

__device__ void reset(Base &base) { base = Base(8); }

__global__ void change(All *all, All given) {
    Leaf leaf = given.leaf;
    leaf.s += 5, leaf.text[4] += 1, leaf.bits -= 3;
    reset(leaf);
    all->leaf = leaf;
    static_cast<Derived &>(all->leaf) = leaf;
    Copied copy = all->copied;
    all->copied.value = 100 * copy.value + copy.copies;
    all->mixed = {1, given.mixed.wide * 2, -3, 4, 70000, given.mixed.last};
    all->shared.value = given.shared.value + sizeof(All);
    all->packed.high = given.packed.high + given.packed.low;
}

int main() {
    All given{{}, {}, {9, -12345, 1, 2, 3, 44}, {{}, 1000}, {1, 5, 4000}}, *all;
    cudaMallocManaged(&all, sizeof(All));
    *all = given;
    change<<<1, 1>>>(all, given);
    cudaDeviceSynchronize();
    const Leaf &leaf = all->leaf;
    const Mixed &mixed = all->mixed;
    printf("%g %d %d %.5s %d %d\n", leaf.x, leaf.n, leaf.s, leaf.text, leaf.c, leaf.bits);
    printf("%d %d %d %d %d %d\n", mixed.c, mixed.wide, mixed.narrow, mixed.after, mixed.three, mixed.last);
    printf("%d %d %d %d\n", all->copied.value, all->shared.value, all->packed.low, all->packed.high);
}

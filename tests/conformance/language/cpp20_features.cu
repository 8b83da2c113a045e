// Concepts, deduction guides, ref-qualifiers, pointers to members and other C++ that libraries are written in.
// flags: -std=c++20 --expt-relaxed-constexpr
#include <concepts>
#include <cstddef>
#include <cstdio>
#include <type_traits>

template <class T>
concept Number = std::is_arithmetic_v<T>;
template <class T>
concept Whole = Number<T> && std::integral<T>;
template <class T>
concept Sized = requires(const T &all) {
    typename T::Item;
    { all.size() } -> std::convertible_to<int>;
    requires sizeof(T) > 1;
};
template <Number T> __device__ int kind(T) { return 1; }
template <Whole T> __device__ int kind(T) { return 2; }
template <class T>
requires Sized<T> __device__ int kind(const T &all) { return all.size(); }
__device__ int kind(void *) { return 4; }
__device__ auto sum(Number auto first, auto... rest) { return (first + ... + rest); }
template <class T> struct Rank : std::integral_constant<int, 0> {};
template <Whole T> struct Rank<T> : std::integral_constant<int, 2> {};
template <Number T> struct Rank<T> : std::integral_constant<int, 1> {};

template <class T, int N> struct Row {
    using Item = T;
    T items[N];
    __device__ int size() const { return N; }
    __device__ int half() const requires(N % 2 == 0) { return N / 2; }
    __device__ int half() const { return -1; }
    __device__ int origin() const & { return 1; }
    __device__ int origin() && { return 2; }
    __device__ T(max)() const { return items[N - 1]; }
    bool operator==(const Row &) const = default;
};
template <class T, class... Rest> Row(T, Rest...) -> Row<T, 1 + sizeof...(Rest)>;
template <class T, int N> __device__ const T *begin(const Row<T, N> &row) { return row.items; }
template <class T, int N> __device__ const T *end(const Row<T, N> &row) { return row.items + N; }

template <class A, class B> struct Both {
    A a;
    B b;
    __device__ Both(A a, const B &b) : a(a), b(b) {}
};
template <class... Calls> struct Overloaded : Calls... {
    __device__ Overloaded(Calls... calls) : Calls(calls)... {}
    using Calls::operator()...;
};

struct Point {
    char tag;
    int x, y[2];
    static const int Scale;
    __device__ int scaled(int by) const { return x * by; }
};
const int Point::Scale = 6;
template <class Class, class T> __device__ T pick(const Class &from, T Class::*member) {
    return from.*member;
}
template <auto Method> __device__ int call(const Point *point) { return (point->*Method)(3); }

static_assert(!noexcept(Point().scaled(1)) && std::is_nothrow_constructible_v<long, Point *> == false);
static_assert(std::is_nothrow_copy_constructible_v<Point> &&
              !std::is_nothrow_constructible_v<Both<int, int>, int, int>);

enum class Mode { slow = 3, fast };
consteval int cube(int v) { return v * v * v; }
__device__ constexpr int operator""_k(unsigned long long v) { return 1000 * v; }

struct Counted {
    int *count;
    __device__ ~Counted() { ++*count; }
    __device__ bool isEven() const { return *count % 2 == 0; }
};

__global__ void probe(int *out, int one) {
    int Point::*member = &Point::x;
    Row row{one, 5, 9, 11};
    *out++ = 1000 * kind(1.5) + 100 * kind(one) + 10 * kind(row) + kind(out);
    *out++ = sum(one, 2, 3) + 10 * Rank<int>::value + 100 * Rank<float>::value + 1000 * Rank<Point>::value;
    *out++ =
        row.half() + 10 * Row{1, 2, 3}.half() + 100 * row.origin() + 1000 * Row{1}.origin() + (row.max)();
    *out++ = (row == Row{1, 5, 9, 11}) + 2 * (row != Row{1, 5, 9, 12});
    int total = 0;
    for (int weight = 1; int item : row) total += item * weight++;
    *out++ = total;
    Both both(one, 2.5);
    *out++ = sizeof(both.b) + both.b * 2;
    Overloaded choose([](int) { return 1; }, [](double) { return 2; });
    *out++ = choose(1) + 10 * choose(1.0) + []<class T>(T) { return 100 * sizeof(T); }(short(1));
    Point point{.tag = 3, .x = 7, .y = {8, 9}};
    point.*member += 10;
    *out++ = pick(point, &Point::tag) + pick(point, &Point::x) + call<&Point::scaled>(&point) + Point::Scale;
    using enum Mode;
    *out++ = int(fast) + cube(2) + 2_k + offsetof(Point, y[1]);
    int ended = 0;
    for (int i = 0; i < 5; ++i)
        if (i != 2 && Counted{&ended}.isEven()) ended += 10;
    *out++ = ended;
}

int main() {
    int *out;
    cudaMallocManaged(&out, 10 * sizeof(int));
    probe<<<1, 1>>>(out, 1);
    cudaDeviceSynchronize();
    for (int i = 0; i < 10; ++i) printf("%d\n", out[i]);
}

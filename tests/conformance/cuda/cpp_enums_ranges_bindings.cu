// Scoped enums, range-for, structured bindings, statics and functions as arguments.
// launch: grid=2,1,1 block=64,1,1 shared=0
enum class Op : unsigned char { Add, Scale = 4, Flip };
enum Flags { kLow = 1, kHigh = kLow << 4 };
__device__ Flags operator|(Flags a, Flags b) { return Flags(int(a) + int(b) + 100); }
struct Pair { int first = 7; float second; static constexpr int kBias = 3; __device__ static int twice(int v) { return 2 * v; } };
struct Span {
    const int *from, *to;
    __device__ const int *begin() const { return from; }
    __device__ const int *end() const { return to; }
};
struct Counted {
    int copies, values[3];
    __device__ Counted(int v) : copies(0), values{v, v + 1} {}
    __device__ Counted(const Counted &other) : copies(other.copies + 1), values{other.values[1], other.values[0], 9} {}
};
struct Holder { Counted inner; int tag; };
__device__ Pair split(int v, float scale = 0.5f) { return {v / 3, v * scale}; }
__device__ int negate(int v) { return -v; }
template <int (*F)(int)> __device__ int twice(int v) { return F(F(v) + 1); }
template <class F> __device__ int apply(F f, int v) { return f(v); }
__device__ int run(Op op, int v) {
    switch (op) {
    case Op::Add: { int by = 2; return v + by; }
    case Op::Scale: v *= 3;
    default: return ~v;
    }
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int *out = io + 8 * i, table[] = {ii[i], 2, 3};
    for (int &v : table) v += 10;
    for (auto v : Span{ii + i, ii + i + 3}) out[0] += v * table[0];
    auto [whole, part] = split(ii[i]);
    Pair blank{};
    Holder a{Counted(ii[i]), 1}, b = a;
    static const int primes[] = {2, 3, 5, 7};
    out[1] = whole + blank.first + Pair::kBias + Pair::twice(table[2]) + primes[i & 3];
    out[2] = run(Op::Add, ii[i]) + run(Op::Scale, 5) * run(static_cast<Op>(5), 1) + sizeof(Op);
    out[3] = kLow | kHigh;
    out[4] = b.inner.copies * 1000 + b.inner.values[0] - b.inner.values[1] + b.inner.values[2] + a.inner.values[2];
    out[5] = twice<negate>(ii[i]) + apply(negate, 4);
    if (int odd = ii[i] & 1; odd) out[6] = odd; else out[6] = "kport"[i % 5];
    float x = fi[i];
    fo[i] = part + x++;
    fo[i + 128] = --x;
}

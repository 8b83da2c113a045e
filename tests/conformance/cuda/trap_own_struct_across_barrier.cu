// A thread's own struct changes on both sides of a barrier.
// Reduced from a random kernel, so its result is the host compiler's.
// launch: grid=2,1,1 block=16,4,1 shared=0
#undef THREAD_INDEX
#define THREAD_INDEX threadIdx.x + blockDim.x *(threadIdx.y + blockDim.y * threadIdx.z)
constexpr unsigned THREADS = 64;
template <long long N> __device__ long long folded() { return N; }
template <class T, class U> __device__ T mix(T a, const U &b) {
    return (((T(-1) ^ T(-1)) / 4 - ((int)sizeof(a ^ b) ^ a) % 7) / 4 -
            (((int)sizeof(a ^ b) ^ b) < ((T)b < a ? ~a : b) ? ~a : b) % 7);
}
template <class T> __device__ void exchange(T &a, T &b) {
    T kept = a;
    a = b;
    b = kept;
}
struct S {
    long v1;
    unsigned char v2;
    unsigned long v3[3];
    long v4;
    int b5 : 8;
    unsigned b6 : 8;
    unsigned b7 : 17;
    __device__ long step() {
        unsigned sum = 0;
        sum += v3[(unsigned)0x80000000 % 3]++;
        return sum ^ ((!v1) - (((signed char)167) * ((signed char)v4)));
    }
};
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    const unsigned t = THREAD_INDEX, lane = t % 32;
    const unsigned id = blockIdx.x * THREADS + t;
    unsigned *row = (unsigned *)io + 2 * id, *totals = (unsigned *)io + 1000;
    unsigned long long sum = 0;
    unsigned u = ii[300 + blockIdx.x], w = ii[400 + t / 32];
    __shared__ unsigned s[THREADS], ws[THREADS];
    s[t] = ws[t] = t;
    __syncthreads();
    unsigned v23 = ii[8 * id + 0];
    long long v24 = ii[8 * id + 1];
    unsigned char v25 = ii[8 * id + 2] % 3;
    bool v26 = ii[8 * id + 3] * 0x9e3779b97f4a7c15ull;
    S v29 = {(long)(214 >> (v26 & 31)),
             (unsigned char)(row[(unsigned)97 % 2] * v23),
             {(unsigned long)v24},
             (long)(v25 > v24)};
    {
        unsigned v30 = ((unsigned)blockIdx.x + (unsigned)blockIdx.x) & 3;
        do {
            sum ^= v29.step();
        } while (++v30 < 3);
    }
    sum = sum * 31 +
          __match_any_sync(0xffffffffu,
                           ((unsigned)((((int)v29.b5) + 108) % (((v23 - ((int)v29.b7)) & 63) + 1)) + t) % 3);
    {
        signed char v31 = (!folded<(long long)((121 ^ 246) < (158 - 146))>()) & 3;
        while (v31-- > 0) {
            exchange(v29, v29);
        }
    }
    sum ^= v29.step();
    for (auto element : v29.v3) sum = sum * 1000003 + element;
    row[0] ^= sum, row[1] += sum >> 32 ^ u ^ w;
}

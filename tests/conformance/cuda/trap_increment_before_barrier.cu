// The value of an increment is used after a barrier.
// Reduced from a random kernel, so its result is the host compiler's.
// launch: grid=2,1,1 block=32,1,1 shared=0
#undef THREAD_INDEX
#define THREAD_INDEX threadIdx.x
constexpr unsigned THREADS = 32;
template <long long N> __device__ long long folded() { return N; }
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    const unsigned t = THREAD_INDEX, lane = t % 32;
    const unsigned id = blockIdx.x * THREADS + t;
    unsigned *row = (unsigned *)io + 2 * id, *totals = (unsigned *)io + 1000;
    unsigned long long sum = 0;
    unsigned u = ii[300 + blockIdx.x], w = ii[400 + t / 32];
    __shared__ unsigned s[THREADS], ws[THREADS];
    s[t] = ws[t] = t;
    __syncthreads();
    long v16 = ii[8 * id + 1] % 3;
    sum += row[(unsigned)137 % 2]++;
    {
        bool vote18 = (((unsigned char)v16) + 3u) & 2;
        unsigned mask19 = __ballot_sync(0xffffffffu, vote18), mask21 = 0xffffffffu & ~mask19;
    }
    row[0] ^= sum, row[1] += sum >> 32 ^ u ^ w;
}

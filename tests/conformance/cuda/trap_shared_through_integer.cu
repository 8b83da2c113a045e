// A store through a pointer whose space is chosen at run time is seen by a direct load.
// Reduced from a random kernel, so its result is the host compiler's.
// launch: grid=2,1,1 block=16,4,1 shared=0
#undef THREAD_INDEX
#define THREAD_INDEX threadIdx.x + blockDim.x *(threadIdx.y + blockDim.y * threadIdx.z)
constexpr unsigned THREADS = 64;
template <long long N> __device__ long long folded() { return N; }
template <class T, class U> __device__ T mix(T a, const U &b) {
    return ((((T)b >> (T(-1) & 15)) / 4 - ((U)a ^ T(-1)) % 7) ^ ((a >> ((U)a & 15)) ^ (a < a ? ~a : b)));
}
struct S {
    unsigned long long v1;
    long v2;
    unsigned v3[3];
    long v4;
    unsigned b5 : 2;
};
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    const unsigned t = THREAD_INDEX, lane = t % 32;
    const unsigned id = blockIdx.x * THREADS + t;
    unsigned *row = (unsigned *)io + 4 * id, *totals = (unsigned *)io + 1000;
    unsigned long long sum = 0;
    unsigned u = ii[300 + blockIdx.x], w = ii[400 + t / 32];
    __shared__ unsigned rows[4 * THREADS];
    unsigned *own = rows + 4 * t;
    for (int j = 0; j < 4; j++) own[j] = j;
    unsigned long v10 = ii[8 * id + 0];
    unsigned long long v11 = ii[8 * id + 1] % 3;
    unsigned v12 = ii[8 * id + 2] % 3;
    S v13 = {(unsigned long long)(id < own[(unsigned)200 % 4]),
             (long)id,
             {(unsigned)(v11 >> (v11 & 63)), (unsigned)v10},
             (long)(-1)};
    S v14[2] = {
        {(unsigned long long)(((int)v13.b5) >> (own[(unsigned)v11 % 4] & 31)),
         (long)(v12 ^ v12),
         {},
         (long)((*(own + (unsigned)40 % 4)) * v11)},
        {(unsigned long long)folded<(long long)((~4) & (130 && 0x80000000))>(),
         (long)(v13.v2 * v11),
         {(unsigned)folded<(long long)(((signed char)(-2147483647 - 1)) - 132)>(),
          (unsigned)(0377 & 1 ? sizeof(short) : v11), (unsigned)folded<(long long)('\377' >> (44 & 31))>()},
         (long)mix(v12, ((int)v13.b5))}};
    short v15 = (id << (((int)v13.b5) & 31));
    {
        auto *p16 = folded<(long long)((((unsigned long long)85) >> ((true % ((85 & 63) + 1)) & 63)) +
                                       (113 >> (0xffffffffffffffff & 31)))>() &
                            1
                        ? &v12
                        : &(*(own + (unsigned)v12 % 4));
        *p16 ^= (v15 + own[(unsigned)71 % 4]);
    }
    S v17 = {
        (unsigned long long)(v15 % (((*(v14 + (unsigned)170 % 2)).v1 & 63) + 1)),
        (long)own[(unsigned)v12 % 4],
        {(unsigned)((*(own + (unsigned)78 % 4)) % ((v10 & 63) + 1)), (unsigned)v15, (unsigned)(v12 ^ 0377)},
        (long)(own[(unsigned)v10 % 4] + v12)};
    for (auto element : v17.v3) sum = sum * 1000003 + element;
    row[0] ^= sum, row[1] += sum >> 32 ^ u ^ w;
}

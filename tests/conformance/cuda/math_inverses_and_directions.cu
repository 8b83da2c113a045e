// Inverse error functions, the accuracy of the fast intrinsics, and directed doubles.
// launch: grid=2,1,1 block=64,1,1 shared=0
#include <cooperative_groups.h>

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    auto grid = cooperative_groups::this_grid();
    float x = fi[grid.thread_rank()], *out = fo + 8 * i;
    out[0] = erfinvf(x / 4);
    out[1] = normcdfinvf(exp2f(-fabsf(x) * 20));
    out[2] = erfcinv(x / 4 + 1.0);
    out[3] = __fdividef(x, 3) + __sinf(x);
    out[4] = __expf(x);
    out[5] = expf(x * 22) * exp2f(-rintf(x * 31));
    out[6] = expf(i & 1 ? -INFINITY : x * 1000 + 5000) + grid.size();
    out[7] = erfcf(x * 2.2f) * (x > 0 ? expf(x * x * 4.84f) : 1);
    double a = ldexp(x + 0.1, i % 3 ? 0 : -1040), b = fi[i + 1] + 0.3;
    io[4 * i] = __double2loint(__dmul_rd(a, b));
    io[4 * i + 1] = __double2loint(__dmul_rz(a, b));
    io[4 * i + 2] = __double2loint(__ddiv_ru(a, b));
    io[4 * i + 3] = __double2loint(__ddiv_rd(a, b));
}

// Inline PTX one-liners and the SIMD intrinsics.
// launch: grid=2,1,1 block=64,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned a = ii[i] * 2654435761u, b = ii[i + 1] * 2246822519u, lane, below, field, inserted, logic, bytes;
    int *out = io + 8 * i;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm volatile("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
    asm("bfe.u32 %0, %1, %2, %3;" : "=r"(field) : "r"(a), "r"(lane), "r"(i % 40));
    asm("bfi.b32 %0, %1, %2, %3, 9;" : "=r"(inserted) : "r"(a), "r"(b), "r"(lane));
    asm("lop3.b32 %0, %1, %2, %3, 0xE4;" : "=r"(logic) : "r"(a), "r"(b), "r"(below));
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(a), "r"(b), "r"(a >> 7));
    out[0] = field + lane;
    out[1] = inserted;
    out[2] = logic;
    out[3] = bytes;
    out[4] = __vsubss4(a, b) ^ __vaddus2(a, b);
    out[5] = __vcmpgts4(a, b) ^ __vabsdiffu4(a, b) ^ __vavgu2(a, b);
    out[6] = __vsub4(a, b) + __vmaxs2(a, b);
    out[7] = __dp2a_lo((int)a, (int)b, 3) + __dp2a_hi(a, b, 1u);
}

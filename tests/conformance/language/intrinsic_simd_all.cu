// Every SIMD and dynamic programming intrinsic, on extreme and on scattered values.
#include <cstdio>
#define WITH_FLAGS(call) (p = q = false, picked = call, picked + 3u * p + 7u * q)
// clang-format off
#define ALL \
    X(__vabs2(a)) X(__vabsss2(a)) X(__vneg2(a)) \
    X(__vnegss2(a)) X(__vabs4(a)) X(__vabsss4(a)) \
    X(__vneg4(a)) X(__vnegss4(a)) X(__vadd2(a, b)) \
    X(__vsub2(a, b)) X(__vaddss2(a, b)) X(__vaddus2(a, b)) \
    X(__vsubss2(a, b)) X(__vsubus2(a, b)) X(__vavgs2(a, b)) \
    X(__vavgu2(a, b)) X(__vhaddu2(a, b)) X(__vabsdiffs2(a, b)) \
    X(__vabsdiffu2(a, b)) X(__vsads2(a, b)) X(__vsadu2(a, b)) \
    X(__vmaxs2(a, b)) X(__vmaxu2(a, b)) X(__vmins2(a, b)) \
    X(__vminu2(a, b)) X(__vcmpeq2(a, b)) X(__vcmpne2(a, b)) \
    X(__vcmpgts2(a, b)) X(__vcmpgtu2(a, b)) X(__vcmpges2(a, b)) \
    X(__vcmpgeu2(a, b)) X(__vcmplts2(a, b)) X(__vcmpltu2(a, b)) \
    X(__vcmples2(a, b)) X(__vcmpleu2(a, b)) X(__vseteq2(a, b)) \
    X(__vsetne2(a, b)) X(__vsetgts2(a, b)) X(__vsetgtu2(a, b)) \
    X(__vsetges2(a, b)) X(__vsetgeu2(a, b)) X(__vsetlts2(a, b)) \
    X(__vsetltu2(a, b)) X(__vsetles2(a, b)) X(__vsetleu2(a, b)) \
    X(__vadd4(a, b)) X(__vsub4(a, b)) X(__vaddss4(a, b)) \
    X(__vaddus4(a, b)) X(__vsubss4(a, b)) X(__vsubus4(a, b)) \
    X(__vavgs4(a, b)) X(__vavgu4(a, b)) X(__vhaddu4(a, b)) \
    X(__vabsdiffs4(a, b)) X(__vabsdiffu4(a, b)) X(__vsads4(a, b)) \
    X(__vsadu4(a, b)) X(__vmaxs4(a, b)) X(__vmaxu4(a, b)) \
    X(__vmins4(a, b)) X(__vminu4(a, b)) X(__vcmpeq4(a, b)) \
    X(__vcmpne4(a, b)) X(__vcmpgts4(a, b)) X(__vcmpgtu4(a, b)) \
    X(__vcmpges4(a, b)) X(__vcmpgeu4(a, b)) X(__vcmplts4(a, b)) \
    X(__vcmpltu4(a, b)) X(__vcmples4(a, b)) X(__vcmpleu4(a, b)) \
    X(__vseteq4(a, b)) X(__vsetne4(a, b)) X(__vsetgts4(a, b)) \
    X(__vsetgtu4(a, b)) X(__vsetges4(a, b)) X(__vsetgeu4(a, b)) \
    X(__vsetlts4(a, b)) X(__vsetltu4(a, b)) X(__vsetles4(a, b)) \
    X(__vsetleu4(a, b)) X(__vimin_s32_relu(a, b)) X(__vimin_s16x2_relu(a, b)) \
    X(__vimax_s32_relu(a, b)) X(__vimax_s16x2_relu(a, b)) X(__vimin3_s32(a, b, c)) \
    X(__vimin3_u32(a, b, c)) X(__vimin3_s16x2(a, b, c)) X(__vimin3_u16x2(a, b, c)) \
    X(__vimin3_s32_relu(a, b, c)) X(__vimin3_s16x2_relu(a, b, c)) X(__viaddmin_s32(a, b, c)) \
    X(__viaddmin_u32(a, b, c)) X(__viaddmin_s16x2(a, b, c)) X(__viaddmin_u16x2(a, b, c)) \
    X(__viaddmin_s32_relu(a, b, c)) X(__viaddmin_s16x2_relu(a, b, c)) X(__vimax3_s32(a, b, c)) \
    X(__vimax3_u32(a, b, c)) X(__vimax3_s16x2(a, b, c)) X(__vimax3_u16x2(a, b, c)) \
    X(__vimax3_s32_relu(a, b, c)) X(__vimax3_s16x2_relu(a, b, c)) X(__viaddmax_s32(a, b, c)) \
    X(__viaddmax_u32(a, b, c)) X(__viaddmax_s16x2(a, b, c)) X(__viaddmax_u16x2(a, b, c)) \
    X(__viaddmax_s32_relu(a, b, c)) X(__viaddmax_s16x2_relu(a, b, c)) X(WITH_FLAGS(__vibmin_s32(a, b, &p))) \
    X(WITH_FLAGS(__vibmin_u32(a, b, &p))) X(WITH_FLAGS(__vibmax_s32(a, b, &p))) X(WITH_FLAGS(__vibmax_u32(a, b, &p))) \
    X(WITH_FLAGS(__vibmin_s16x2(a, b, &p, &q))) X(WITH_FLAGS(__vibmin_u16x2(a, b, &p, &q))) X(WITH_FLAGS(__vibmax_s16x2(a, b, &p, &q))) \
    X(WITH_FLAGS(__vibmax_u16x2(a, b, &p, &q))) X(__fns(a, b % 32, (int)(c % 9) - 4))
// clang-format on

__device__ unsigned operand(unsigned seed) {
    const unsigned extremes[] = {0,          0x80808080, 0x7f7f7f7f, 0xffffffff,
                                 0x80008000, 0x7fff7fff, 0x80000000, 0x01ff0180};
    return seed % 16 < 8 ? extremes[seed % 16] : seed * seed * 2654435761u + seed;
}

__global__ void hash(unsigned *out) {
    unsigned a = operand(threadIdx.x), b = operand(blockIdx.x), c = operand(threadIdx.x * 7 + blockIdx.x / 3),
             picked;
    bool p, q;
#define X(value) atomicAdd(out++, (unsigned)(value) * (2 * (blockIdx.x * 32 + threadIdx.x) * 40503 + 1));
    ALL
#undef X
}

int main() {
    unsigned *device, hashes[256], *next = hashes;
    cudaMalloc(&device, sizeof hashes);
    cudaMemset(device, 0, sizeof hashes);
    hash<<<32, 32>>>(device);
    cudaMemcpy(hashes, device, sizeof hashes, cudaMemcpyDeviceToHost);
#define X(value) printf("%08x %s\n", *next++, #value);
    ALL
}

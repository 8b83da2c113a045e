// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

static inline uint kp_thread(void) {
    return ((uint)get_local_id(2) * (uint)get_local_size(1) + (uint)get_local_id(1)) * (uint)get_local_size(0) + (uint)get_local_id(0);
}

static inline uint kp_threads(void) {
    return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2);
}

static inline uint kp_warp_start(void) {
    return kp_thread() & ~31u;
}

static inline uint kp_warp_lanes(void) {
    return min(32u, kp_threads() - kp_warp_start());
}

static inline uint kp_lane(void) {
    uint lane;
#ifdef __NV_CL_C_VERSION
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
#else
    lane = kp_thread() & 31;
#endif
    return lane;
}

void kp_block_exchange(uint word, __local uint *kp_words) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_words[kp_thread()] = word;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

void kp_warp_exchange(uint mask, uint word, __local uint *kp_words) {
    kp_block_exchange(word, kp_words);
}

uint kp_word_of(uint lane, __local uint *kp_words) {
    return lane < kp_warp_lanes() ? kp_words[kp_warp_start() + lane] : 0;
}

uint kp_shfl_sync_uint(uint mask, uint value, int operand, int width, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, %2, %3;" : "+r"(value) : "r"(operand), "r"(((32 - width) << 8) | 31), "r"(mask));
    return value;
#else
    kp_warp_exchange(mask, value, kp_words);
    int lane = kp_lane();
    int first = lane & -width;
    int from = first | (operand & (width - 1));
    return from < 32 ? kp_word_of(from, kp_words) : value;
#endif
}

int kp_shfl_sync_int(uint mask, int value, int operand, int width, __local uint *kp_words) {
    return kp_shfl_sync_uint(mask, (uint)value, operand, width, kp_words);
}

float kp_shfl_sync_float(uint mask, float value, int operand, int width, __local uint *kp_words) {
    return as_float(kp_shfl_sync_uint(mask, as_uint(value), operand, width, kp_words));
}

uint kp_shfl_up_sync_uint(uint mask, uint value, int operand, int width, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("shfl.sync.up.b32 %0, %0, %1, %2, %3;" : "+r"(value) : "r"(operand), "r"(((32 - width) << 8) | 0), "r"(mask));
    return value;
#else
    kp_warp_exchange(mask, value, kp_words);
    int lane = kp_lane();
    int first = lane & -width;
    int from = lane - (operand & 31);
    return from >= first ? kp_word_of(from, kp_words) : value;
#endif
}

int kp_shfl_up_sync_int(uint mask, int value, int operand, int width, __local uint *kp_words) {
    return kp_shfl_up_sync_uint(mask, (uint)value, operand, width, kp_words);
}

uint kp_shfl_down_sync_uint(uint mask, uint value, int operand, int width, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("shfl.sync.down.b32 %0, %0, %1, %2, %3;" : "+r"(value) : "r"(operand), "r"(((32 - width) << 8) | 31), "r"(mask));
    return value;
#else
    kp_warp_exchange(mask, value, kp_words);
    int lane = kp_lane();
    int first = lane & -width;
    int from = lane + (operand & 31);
    return from < first + width ? kp_word_of(from, kp_words) : value;
#endif
}

int kp_shfl_down_sync_int(uint mask, int value, int operand, int width, __local uint *kp_words) {
    return kp_shfl_down_sync_uint(mask, (uint)value, operand, width, kp_words);
}

uint kp_shfl_xor_sync_uint(uint mask, uint value, int operand, int width, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, %2, %3;" : "+r"(value) : "r"(operand), "r"(((32 - width) << 8) | 31), "r"(mask));
    return value;
#else
    kp_warp_exchange(mask, value, kp_words);
    int lane = kp_lane();
    int first = lane & -width;
    int from = lane ^ (operand & 31);
    return from < first + width ? kp_word_of(from, kp_words) : value;
#endif
}

int kp_shfl_xor_sync_int(uint mask, int value, int operand, int width, __local uint *kp_words) {
    return kp_shfl_xor_sync_uint(mask, (uint)value, operand, width, kp_words);
}

// The four shuffles at full and partial widths, including lanes whose source is out of range.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
    const uint all_ = 0xffffffffu;
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int lane = (uint)get_local_id(0) % 32;
    int v = ii[i];
    __global int *out = io + 8 * i;
    out[0] = kp_shfl_sync_int(all_, v, 5, 32, kp_words);
    out[1] = kp_shfl_sync_int(all_, v, lane + 11, 8, kp_words);
    out[2] = kp_shfl_up_sync_int(all_, v, 3, 32, kp_words);
    out[3] = kp_shfl_up_sync_int(all_, v, 2, 4, kp_words);
    out[4] = kp_shfl_down_sync_int(all_, v, 7, 32, kp_words);
    out[5] = kp_shfl_down_sync_int(all_, v, 5, 16, kp_words);
    out[6] = kp_shfl_xor_sync_int(all_, v, 21, 32, kp_words);
    out[7] = kp_shfl_xor_sync_int(all_, v, 9, 8, kp_words);
    fo[i] = kp_shfl_sync_float(all_, fi[i], v & 31, 32, kp_words);
}

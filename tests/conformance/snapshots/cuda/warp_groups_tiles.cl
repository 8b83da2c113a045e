// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Cooperative groups: the thread block and the shuffles and votes of 16-thread tiles.

// launch: grid=2,1,1 block=8,8,1 shared=0

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

typedef struct {
    uint x;
    uint y;
    uint z;
} kp_uint3;

typedef struct {
    uint x;
    uint y;
    uint z;
} kp_dim3;

typedef struct {
    char unused;
} kp_thread_block;

typedef struct {
    uint __parent_size;
} kp_thread_block_tile_thread_block;

typedef struct {
    uint __parent_size;
} kp_thread_block_tile_void;

static inline kp_dim3 kp_dim3_new(kp_uint3 from) {
    kp_dim3 self;
    self.x = from.x;
    self.y = from.y;
    self.z = from.z;
    return self;
}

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

uint kp_lanes_with(uint word, __local uint *kp_words) {
    uint lanes = 0;
    for (uint lane = 0; lane < kp_warp_lanes(); ++lane) {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        lanes |= (uint)(kp_word_of(lane, kp_words) == word) << lane;
    }
    return lanes;
}

uint kp_ballot_sync(uint mask, int predicate, __local uint *kp_words) {
    uint lanes;
#ifdef __NV_CL_C_VERSION
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }" : "=r"(lanes) : "r"(predicate), "r"(mask));
#else
    kp_warp_exchange(mask, predicate != 0, kp_words);
    lanes = kp_lanes_with(1, kp_words) & mask;
#endif
    return lanes;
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

float kp_shfl_xor_sync_float(uint mask, float value, int operand, int width, __local uint *kp_words) {
    return as_float(kp_shfl_xor_sync_uint(mask, as_uint(value), operand, width, kp_words));
}

static inline void kp_thread_block_sync(void) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

static inline uint kp_thread_block_size(void) {
    return kp_threads();
}

static inline uint kp_thread_block_thread_rank(void) {
    return kp_thread();
}

static inline kp_dim3 kp_thread_block_group_index(void) {
    return kp_dim3_new((kp_uint3){(uint)get_group_id(0), (uint)get_group_id(1), (uint)get_group_id(2)});
}

static inline kp_dim3 kp_thread_block_thread_index(void) {
    return kp_dim3_new((kp_uint3){(uint)get_local_id(0), (uint)get_local_id(1), (uint)get_local_id(2)});
}

static inline kp_thread_block kp_this_thread_block(void) {
    return (kp_thread_block){0};
}

static inline uint kp_tile_16___first(void) {
    return kp_lane() & -16u;
}

static inline uint kp_tile_16___lanes(void) {
    return 16u == 32 ? 0xffffffffu : 0xffffffffu >> (32 - 16u) << kp_tile_16___first();
}

static inline uint kp_tile_16_size(void) {
    return 16u;
}

static inline uint kp_tile_16_thread_rank(void) {
    return kp_lane() % 16u;
}

int kp_tile_16_shfl(int value, int operand, __local uint *kp_words) {
    return kp_shfl_sync_int(kp_tile_16___lanes(), value, operand, 16u, kp_words);
}

int kp_tile_16_shfl_down(int value, int operand, __local uint *kp_words) {
    return kp_shfl_down_sync_int(kp_tile_16___lanes(), value, operand, 16u, kp_words);
}

float kp_tile_16_shfl_xor(float value, int operand, __local uint *kp_words) {
    return kp_shfl_xor_sync_float(kp_tile_16___lanes(), value, operand, 16u, kp_words);
}

uint kp_tile_16_ballot(int predicate, __local uint *kp_words) {
    return kp_ballot_sync(kp_tile_16___lanes(), predicate, kp_words) >> kp_tile_16___first();
}

static inline kp_thread_block_tile_thread_block kp_thread_block_tile_16_thread_block_new(uint parent_size) {
    kp_thread_block_tile_thread_block self;
    self.__parent_size = parent_size;
    return self;
}

static inline kp_thread_block_tile_void kp_thread_block_tile_16_void_new(
    kp_thread_block_tile_thread_block other) {
    kp_thread_block_tile_void self;
    self.__parent_size = other.__parent_size;
    return self;
}

static inline uint kp_thread_block_tile_16_void_meta_group_rank(kp_thread_block_tile_void self) {
    return kp_thread() % self.__parent_size / 16u;
}

static inline uint kp_thread_block_tile_16_void_meta_group_size(kp_thread_block_tile_void self) {
    return (self.__parent_size + 16u - 1) / 16u;
}

static inline kp_thread_block_tile_thread_block kp_tiled_partition(kp_thread_block parent) {
    return kp_thread_block_tile_16_thread_block_new(kp_thread_block_size());
}

int tile_sum(kp_thread_block_tile_void tile, int v, __local uint *kp_words) {
    for (int offset = kp_tile_16_size() / 2; offset > 0; offset /= 2) {
        v += kp_tile_16_shfl_down(v, offset, kp_words);
    }
    return kp_tile_16_shfl(v, 0, kp_words);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
    __local int sums_storage[4];
    __local int *sums = KP_OPAQUE(sums_storage);
    kp_thread_block block = kp_this_thread_block();
    kp_thread_block_tile_void tile = kp_thread_block_tile_16_void_new(kp_tiled_partition(block));
    int i = kp_thread_block_group_index().x * kp_thread_block_size() + kp_thread_block_thread_rank();
    int sum = tile_sum(tile, ii[i], kp_words);
    if (kp_tile_16_thread_rank() == 3) {
        sums[kp_thread_block_tile_16_void_meta_group_rank(tile)] = sum;
    }
    kp_thread_block_sync();
    io[2 * i] = sums[(kp_thread_block_tile_16_void_meta_group_rank(tile) + 1) % kp_thread_block_tile_16_void_meta_group_size(tile)];
    io[2 * i + 1] = kp_tile_16_ballot(ii[i] > 0, kp_words);
    fo[i] = kp_tile_16_shfl_xor(fi[i], 5, kp_words) + kp_thread_block_thread_index().y;
}

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Cooperative groups' reductions, scans and groups chosen at run time.

// launch: grid=2,1,1 block=64,1,1 shared=0

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
#endif

typedef struct {
    uint lanes;
} kp_thread_group;

typedef struct {
    char unused;
} kp_thread_block;

typedef struct {
    char unused;
} kp_tile_8;

typedef struct {
    char unused;
} kp_tile_32;

typedef struct {
    int operand;
} kp_shfl_xor_lambda;

typedef struct {
    uint __parent_size;
} kp_thread_block_tile_32_thread_block;

typedef struct {
    uint __parent_size;
} kp_thread_block_tile_8_thread_block_tile_32_thread_block;

typedef struct {
    uint lanes;
} kp_coalesced_group;

typedef struct {
    char unused;
} kp_plus;

typedef struct {
    char unused;
} kp_greater;

void *kp_memcpy(void *to, const void *from, ulong bytes) {
    for (ulong i = 0; i < bytes; ++i) {
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}

static inline int kp_ffs(uint x) {
    return 32 - clz((int)(x & -x));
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

static inline uint kp_arrived(void) {
    return 0xffffffffu >> (32 - kp_warp_lanes());
}

uint kp_word_of(uint lane, __local uint *kp_words) {
    return lane < kp_warp_lanes() ? kp_words[kp_warp_start() + lane] : 0;
}

__attribute__((always_inline)) uint kp_schedule(
    uint site,
    uint mask,
    uint word,
    uint round_,
    uint verdict,
    __local uint *kp_words,
    __local uint *kp_rounds,
    __local uint *kp_sites,
    __local uint *kp_masks) {
    uint thread = kp_thread();
    uint start = kp_warp_start();
    if (round_ == 1 && thread == 0) {
        kp_rounds[32] = kp_rounds[33] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_sites[thread] = site;
    kp_masks[thread] = mask;
    kp_words[thread] = site == 0xfffffffeu ? 0 : word;
    if (verdict == 1) {
        kp_rounds[thread / 32] = round_;
    }
    if (site != 0xfffffffeu) {
        kp_rounds[32] = round_;
    }
    if (site & 1) {
        kp_rounds[33] = round_;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    bool released = site != 0xfffffffeu && kp_rounds[33] != round_;
    if (site & 1) {
        uchar complete = mask != 0;
        uchar hindmost = true;
        for (uint lane = 0; lane < kp_warp_lanes(); ++lane) {
            uint other = kp_sites[start + lane];
            bool present = other & 1 && kp_masks[start + lane] == mask;
            complete = (complete & (!((mask >> lane) & 1) || present || other == 0xfffffffeu)) != 0;
            hindmost = (hindmost & (!(other & 1) || other >= site)) != 0;
        }

        released = complete || (hindmost && (mask == 0 || kp_rounds[thread / 32] != round_));
    }
    return kp_rounds[32] != round_ ? 2 : released ? 1 : 0;
}

uint kp_arrived_scheduled(__local uint *kp_sites) {
    uint lanes = 0;
    for (uint lane = 0; lane < kp_warp_lanes(); ++lane) {
        lanes |= (uint)(kp_sites[kp_warp_start() + lane] == kp_sites[kp_thread()]) << lane;
    }
    return lanes;
}

void kp_syncwarp(uint mask, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("bar.warp.sync %0;" : : "r"(mask) : "memory");
#else
    kp_warp_exchange(mask, 0, kp_words);
#endif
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

uint kp_match(uint mask, uint word, __local uint *kp_words) {
    uint lanes;
#ifdef __NV_CL_C_VERSION
    asm volatile("match.any.sync.b32 %0, %1, %2;" : "=r"(lanes) : "r"(word), "r"(mask));
#else
    kp_warp_exchange(mask, word, kp_words);
    lanes = kp_lanes_with(word, kp_words) & kp_arrived() & mask;
#endif
    return lanes;
}

uint kp_match_any_sync(uint mask, int value, __local uint *kp_words) {
    return kp_match(mask, value, kp_words);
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

static inline uint kp_ptx_lanemask_lt(void) {
    return (1u << kp_lane()) - 1;
}

void kp_thread_group_sync(kp_thread_group self, __local uint *kp_words) {
    if (self.lanes) {
        kp_syncwarp(self.lanes, kp_words);
    } else {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}

static inline uint kp_thread_group_size(kp_thread_group self) {
    return self.lanes ? (int)popcount(self.lanes) : kp_threads();
}

static inline uint kp_thread_group_thread_rank(kp_thread_group self) {
    return self.lanes ? (int)popcount(self.lanes & kp_ptx_lanemask_lt()) : kp_thread();
}

static inline void kp_thread_block_sync(void) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

static inline uint kp_thread_block_size(void) {
    return kp_threads();
}

static inline kp_thread_group kp_thread_block_to_thread_group(kp_thread_block self) {
    return (kp_thread_group){0};
}

static inline kp_thread_block kp_this_thread_block(void) {
    return (kp_thread_block){0};
}

static inline uint kp_tile_8___first(void) {
    return kp_lane() & -8u;
}

static inline uint kp_tile_8___lanes(void) {
    return 8u == 32 ? 0xffffffffu : 0xffffffffu >> (32 - 8u) << kp_tile_8___first();
}

uint kp_tile_8_shfl_xor_uint(uint value, int operand, __local uint *kp_words) {
    return kp_shfl_xor_sync_uint(kp_tile_8___lanes(), value, operand, 8u, kp_words);
}

uint kp_shfl_xor_lambda_call(kp_shfl_xor_lambda self, uint word, __local uint *kp_words) {
    return kp_tile_8_shfl_xor_uint(word, self.operand, kp_words);
}

float2 kp_by_words(float2 value, kp_shfl_xor_lambda move, __local uint *kp_words) {
    uint words[2] = {0};
    kp_memcpy(words, &value, sizeof(float2));
    {
        uint (*range)[2] = &words;
        uint *cursor = *range;
        uint *end = *range + 2;
        for (; cursor != end; ++cursor) {
            uint *word = cursor;
            *word = kp_shfl_xor_lambda_call(move, *word, kp_words);
        }
    }
    kp_memcpy(&value, words, sizeof(float2));
    return value;
}

static inline uint kp_tile_32___first(void) {
    return kp_lane() & -32u;
}

static inline uint kp_tile_32___lanes(void) {
    return 32u == 32 ? 0xffffffffu : 0xffffffffu >> (32 - 32u) << kp_tile_32___first();
}

static inline uint kp_tile_32_size(void) {
    return 32u;
}

static inline uint kp_tile_8_size(void) {
    return 8u;
}

static inline uint kp_tile_8_thread_rank(void) {
    return kp_lane() % 8u;
}

static inline uint kp_tile_32_thread_rank(void) {
    return kp_lane() % 32u;
}

int kp_tile_8_shfl_up(int value, int operand, __local uint *kp_words) {
    return kp_shfl_up_sync_int(kp_tile_8___lanes(), value, operand, 8u, kp_words);
}

int kp_tile_32_shfl_up(int value, int operand, __local uint *kp_words) {
    return kp_shfl_up_sync_int(kp_tile_32___lanes(), value, operand, 32u, kp_words);
}

int kp_tile_32_shfl_xor(int value, int operand, __local uint *kp_words) {
    return kp_shfl_xor_sync_int(kp_tile_32___lanes(), value, operand, 32u, kp_words);
}

int kp_tile_8_shfl_xor_int(int value, int operand, __local uint *kp_words) {
    return kp_shfl_xor_sync_int(kp_tile_8___lanes(), value, operand, 8u, kp_words);
}

float2 kp_tile_8_shfl_xor_float2(float2 value, int operand, __local uint *kp_words) {
    return kp_by_words(value, (kp_shfl_xor_lambda){operand}, kp_words);
}

static inline kp_thread_group kp_tile_8_to_thread_group(kp_tile_8 self) {
    return (kp_thread_group){kp_tile_8___lanes()};
}

static inline kp_thread_group kp_tile_32_to_thread_group(kp_tile_32 self) {
    return (kp_thread_group){kp_tile_32___lanes()};
}

static inline kp_thread_block_tile_32_thread_block kp_thread_block_tile_32_thread_block_new(
    uint parent_size) {
    kp_thread_block_tile_32_thread_block self;
    self.__parent_size = parent_size;
    return self;
}

static inline kp_thread_block_tile_8_thread_block_tile_32_thread_block kp_thread_block_tile_8_thread_block_tile_32_thread__new(
    uint parent_size) {
    kp_thread_block_tile_8_thread_block_tile_32_thread_block self;
    self.__parent_size = parent_size;
    return self;
}

static inline uint kp_thread_block_tile_8_thread_block_tile_32_thread__meta_group_rank(
    kp_thread_block_tile_8_thread_block_tile_32_thread_block self) {
    return kp_thread() % self.__parent_size / 8u;
}

static inline uint kp_thread_block_tile_32_thread_block_meta_group_rank(
    kp_thread_block_tile_32_thread_block self) {
    return kp_thread() % self.__parent_size / 32u;
}

static inline uint kp_thread_block_tile_8_thread_block_tile_32_thread__meta_group_size(
    kp_thread_block_tile_8_thread_block_tile_32_thread_block self) {
    return (self.__parent_size + 8u - 1) / 8u;
}

static inline kp_thread_block_tile_32_thread_block kp_tiled_partition_32_thread_block(
    kp_thread_block parent) {
    return kp_thread_block_tile_32_thread_block_new(kp_thread_block_size());
}

static inline kp_thread_block_tile_8_thread_block_tile_32_thread_block kp_tiled_partition_8_thread_block_tile_32_thread_block(
    kp_thread_block_tile_32_thread_block parent) {
    return kp_thread_block_tile_8_thread_block_tile_32_thread__new(kp_tile_32_size());
}

static inline uint kp_coalesced_group_size(kp_coalesced_group self) {
    return (int)popcount(self.lanes);
}

static inline uint kp_coalesced_group_thread_rank(kp_coalesced_group self) {
    return (int)popcount(self.lanes & kp_ptx_lanemask_lt());
}

int kp_coalesced_group_shfl(kp_coalesced_group self, int value, uint rank, __local uint *kp_words) {
    uint rest = self.lanes;
    for (uint skipped = 0; skipped < rank; ++skipped) {
        rest &= rest - 1;
    }
    int source = rest ? kp_ffs(rest) - 1 : kp_lane();
    return kp_shfl_sync_int(self.lanes, value, source, 32, kp_words);
}

kp_coalesced_group kp_binary_partition(
    kp_thread_block_tile_32_thread_block group,
    bool predicate,
    __local uint *kp_words) {
    return (kp_coalesced_group){kp_match_any_sync(kp_tile_32_to_thread_group(*(kp_tile_32 *)&group).lanes, (int)predicate, kp_words)};
}

static inline void kp_sync(kp_thread_block group) {
    kp_thread_block_sync();
}

static inline int kp_plus_int_call(kp_plus self, int a, int b) {
    return a + b;
}

static inline int kp_greater_int_call(kp_greater self, int a, int b) {
    return a < b ? b : a;
}

int kp_inclusive_scan_thread_block_tile_8_thread_block_tile_32_thread_(
    kp_thread_block_tile_8_thread_block_tile_32_thread_block group,
    int value,
    kp_plus operation,
    __local uint *kp_words) {
    for (uint gap = 1; gap < kp_tile_8_size(); gap *= 2) {
        int before = kp_tile_8_shfl_up(value, gap, kp_words);
        if (kp_tile_8_thread_rank() >= gap) {
            value = kp_plus_int_call(operation, before, value);
        }
    }
    return value;
}

int kp_inclusive_scan_thread_block_tile_32_thread_block(
    kp_thread_block_tile_32_thread_block group,
    int value,
    kp_plus operation,
    __local uint *kp_words) {
    for (uint gap = 1; gap < kp_tile_32_size(); gap *= 2) {
        int before = kp_tile_32_shfl_up(value, gap, kp_words);
        if (kp_tile_32_thread_rank() >= gap) {
            value = kp_plus_int_call(operation, before, value);
        }
    }
    return value;
}

int kp_exclusive_scan(
    kp_thread_block_tile_32_thread_block group,
    int value,
    kp_plus operation,
    __local uint *kp_words) {
    int before = kp_tile_32_shfl_up(kp_inclusive_scan_thread_block_tile_32_thread_block(group, value, operation, kp_words), 1, kp_words);
    return kp_tile_32_thread_rank() ? before : 0;
}

int kp_reduce_32_thread_block_plus_int(
    kp_thread_block_tile_32_thread_block tile,
    int value,
    kp_plus operation,
    __local uint *kp_words) {
    for (int gap = 32u / 2; gap > 0; gap /= 2) {
        value = kp_plus_int_call(operation, value, kp_tile_32_shfl_xor(value, gap, kp_words));
    }
    return value;
}

int kp_reduce_8_thread_block_tile_32_thread_block_greater_int(
    kp_thread_block_tile_8_thread_block_tile_32_thread_block tile,
    int value,
    kp_greater operation,
    __local uint *kp_words) {
    for (int gap = 8u / 2; gap > 0; gap /= 2) {
        value = kp_greater_int_call(operation, value, kp_tile_8_shfl_xor_int(value, gap, kp_words));
    }
    return value;
}

int total(kp_thread_group group, __local int *scratch, int v, __local uint *kp_words) {
    int rank = kp_thread_group_thread_rank(group);
    for (int span = kp_thread_group_size(group) / 2; span > 0; span /= 2) {
        scratch[rank] = v;
        kp_thread_group_sync(group, kp_words);
        if (rank < span) {
            v += scratch[rank + span];
        }
        kp_thread_group_sync(group, kp_words);
    }
    return rank == 0 ? v : 0;
}

#ifdef __NV_CL_C_VERSION
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_HIDDEN(kp_words_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __local int scratch_storage[64];
    __local int *scratch = KP_HIDDEN(scratch_storage);
    kp_thread_block block = kp_this_thread_block();
    kp_thread_block_tile_32_thread_block warp = kp_tiled_partition_32_thread_block(block);
    kp_thread_block_tile_8_thread_block_tile_32_thread_block eight = kp_tiled_partition_8_thread_block_tile_32_thread_block(warp);
    __global int *out = io + 6 * i;
    out[0] = kp_reduce_32_thread_block_plus_int(warp, ii[i], (kp_plus){0}, kp_words) + kp_reduce_8_thread_block_tile_32_thread_block_greater_int(eight, ii[i], (kp_greater){0}, kp_words);
    out[1] = kp_inclusive_scan_thread_block_tile_8_thread_block_tile_32_thread_(eight, ii[i], (kp_plus){0}, kp_words) - 3 * kp_exclusive_scan(warp, ii[i], (kp_plus){0}, kp_words);
    out[2] = kp_thread_block_tile_8_thread_block_tile_32_thread__meta_group_rank(eight) * 100 + kp_thread_block_tile_8_thread_block_tile_32_thread__meta_group_size(eight) * 10 + kp_thread_block_tile_32_thread_block_meta_group_rank(warp);
    out[3] = total(kp_thread_block_to_thread_group(block), scratch, ii[i], kp_words);
    kp_sync(block);
    out[4] = total(kp_tile_8_to_thread_group(*(kp_tile_8 *)&eight), scratch + (uint)get_local_id(0) / 8 * 8, ii[i], kp_words);
    kp_coalesced_group half_ = kp_binary_partition(warp, ii[i] > 0, kp_words);
    out[5] = kp_coalesced_group_size(half_) * 100 + kp_coalesced_group_thread_rank(half_) + 10000 * kp_coalesced_group_shfl(half_, ii[i], 0, kp_words);
    fo[i] = kp_tile_8_shfl_xor_float2((float2)(fi[i], 2 * fi[i]), 1, kp_words).y;
}
#else
// Not all threads reach each barrier above. Here they do, and skip the work that is not theirs.
// Intel's vectoriser goes wrong where work-items differ in how they use their own arrays.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int scratch_storage[64];
    __local int *scratch = KP_HIDDEN(scratch_storage);
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_HIDDEN(kp_words_storage);
    __local uint kp_rounds_storage[34];
    __local uint *kp_rounds = KP_HIDDEN(kp_rounds_storage);
    __local uint kp_sites_storage[1024];
    __local uint *kp_sites = KP_HIDDEN(kp_sites_storage);
    __local uint kp_masks_storage[1024];
    __local uint *kp_masks = KP_HIDDEN(kp_masks_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = 0;
    kp_thread_block block = {0};
    kp_thread_block_tile_32_thread_block warp = {0};
    kp_thread_block_tile_8_thread_block_tile_32_thread_block eight = {0};
    __global int *out = 0;
    int reduce = 0;
    kp_thread_block_tile_32_thread_block tile = {0};
    int value = 0;
    kp_plus operation = {0};
    int gap = 0;
    kp_plus operand = {0};
    int operand_2 = 0;
    int kp_tile_32_shfl_xor_2 = 0;
    int value_2 = 0;
    int operand_3 = 0;
    int shfl_xor_sync = 0;
    uint mask = 0u;
    int value_3 = 0;
    int operand_4 = 0;
    int width = 0;
    uint shfl_xor_sync_2 = 0u;
    uint mask_2 = 0u;
    uint value_4 = 0u;
    int operand_5 = 0;
    int width_2 = 0;
    int lane = 0;
    int first = 0;
    int from = 0;
    int reduce_2 = 0;
    kp_thread_block_tile_8_thread_block_tile_32_thread_block tile_2 = {0};
    int value_5 = 0;
    kp_greater operation_2 = {0};
    int gap_2 = 0;
    kp_greater operand_6 = {0};
    int operand_7 = 0;
    int kp_tile_8_shfl_xor = 0;
    int value_6 = 0;
    int operand_8 = 0;
    int shfl_xor_sync_3 = 0;
    uint mask_3 = 0u;
    int value_7 = 0;
    int operand_9 = 0;
    int width_3 = 0;
    uint shfl_xor_sync_4 = 0u;
    uint mask_4 = 0u;
    uint value_8 = 0u;
    int operand_10 = 0;
    int width_4 = 0;
    int lane_2 = 0;
    int first_2 = 0;
    int from_2 = 0;
    int inclusive_scan = 0;
    kp_thread_block_tile_8_thread_block_tile_32_thread_block group = {0};
    int value_9 = 0;
    kp_plus operation_3 = {0};
    uint gap_3 = 0u;
    int kp_tile_8_shfl_up_2 = 0;
    int value_10 = 0;
    int operand_11 = 0;
    int shfl_up_sync = 0;
    uint mask_5 = 0u;
    int value_11 = 0;
    int operand_12 = 0;
    int width_5 = 0;
    uint shfl_up_sync_2 = 0u;
    uint mask_6 = 0u;
    uint value_12 = 0u;
    int operand_13 = 0;
    int width_6 = 0;
    int lane_3 = 0;
    int first_3 = 0;
    int from_3 = 0;
    int before = 0;
    int exclusive_scan = 0;
    kp_thread_block_tile_32_thread_block group_2 = {0};
    int value_13 = 0;
    kp_plus operation_4 = {0};
    int inclusive_scan_2 = 0;
    kp_thread_block_tile_32_thread_block group_3 = {0};
    int value_14 = 0;
    kp_plus operation_5 = {0};
    uint gap_4 = 0u;
    int kp_tile_32_shfl_up_2 = 0;
    int value_15 = 0;
    int operand_14 = 0;
    int shfl_up_sync_3 = 0;
    uint mask_7 = 0u;
    int value_16 = 0;
    int operand_15 = 0;
    int width_7 = 0;
    uint shfl_up_sync_4 = 0u;
    uint mask_8 = 0u;
    uint value_17 = 0u;
    int operand_16 = 0;
    int width_8 = 0;
    int lane_4 = 0;
    int first_4 = 0;
    int from_4 = 0;
    int before_2 = 0;
    int kp_tile_32_shfl_up_3 = 0;
    int value_18 = 0;
    int operand_17 = 0;
    int shfl_up_sync_5 = 0;
    uint mask_9 = 0u;
    int value_19 = 0;
    int operand_18 = 0;
    int width_9 = 0;
    uint shfl_up_sync_6 = 0u;
    uint mask_10 = 0u;
    uint value_20 = 0u;
    int operand_19 = 0;
    int width_10 = 0;
    int lane_5 = 0;
    int first_5 = 0;
    int from_5 = 0;
    int before_3 = 0;
    int total_2 = 0;
    kp_thread_group group_4 = {0};
    __local int *volatile scratch_2 = 0;
    int v = 0;
    int rank = 0;
    int span = 0;
    kp_thread_group self = {0};
    uint mask_11 = 0u;
    kp_thread_group self_2 = {0};
    uint mask_12 = 0u;
    kp_thread_block group_5 = {0};
    int total_3 = 0;
    kp_thread_group group_6 = {0};
    __local int *volatile scratch_3 = 0;
    int v_2 = 0;
    int rank_2 = 0;
    int span_2 = 0;
    kp_thread_group self_3 = {0};
    uint mask_13 = 0u;
    kp_thread_group self_4 = {0};
    uint mask_14 = 0u;
    kp_coalesced_group binary_partition = {0};
    kp_thread_block_tile_32_thread_block group_7 = {0};
    uchar predicate = false;
    uint match_any_sync = 0u;
    uint mask_15 = 0u;
    int value_21 = 0;
    uint kp_match_2 = 0u;
    uint mask_16 = 0u;
    uint word = 0u;
    uint lanes = 0u;
    uint operand_20 = 0u;
    uint kp_arrived_2 = 0u;
    kp_coalesced_group half_ = {0};
    uint operand_21 = 0u;
    int coalesced_group_shfl = 0;
    kp_coalesced_group self_5 = {0};
    int value_22 = 0;
    uint rank_3 = 0u;
    uint rest = 0u;
    int source = 0;
    int shfl_sync = 0;
    uint mask_17 = 0u;
    int value_23 = 0;
    int operand_22 = 0;
    int width_11 = 0;
    uint shfl_sync_2 = 0u;
    uint mask_18 = 0u;
    uint value_24 = 0u;
    int operand_23 = 0;
    int width_12 = 0;
    int lane_6 = 0;
    int first_6 = 0;
    int from_6 = 0;
    float2 kp_tile_8_shfl_xor_2 = (float2)(0);
    float2 value_25 = (float2)(0);
    int operand_24 = 0;
    float2 kp_by_words_2 = (float2)(0);
    float2 value_26 = (float2)(0);
    kp_shfl_xor_lambda move = {0};
    uint words[2] = {0};
    uint (*range)[2] = 0;
    uint *cursor = 0;
    uint *end = 0;
    uint *word_2 = 0;
    uint shfl_xor_lambda_call = 0u;
    kp_shfl_xor_lambda self_6 = {0};
    uint word_3 = 0u;
    uint kp_tile_8_shfl_xor_3 = 0u;
    uint value_27 = 0u;
    int operand_25 = 0;
    uint shfl_xor_sync_5 = 0u;
    uint mask_19 = 0u;
    uint value_28 = 0u;
    int operand_26 = 0;
    int width_13 = 0;
    int lane_7 = 0;
    int first_7 = 0;
    int from_7 = 0;
    volatile uint kp_site = 0u;
    uint kp_mask = 0u;
    uint kp_value = 0u;
    uint kp_round = 0u;
    uint kp_verdict = 1u;
    do {
        if (kp_verdict == 1u) {
        kp_dispatch:
            switch (kp_site) {
            case 3u:
                goto kp_resume_3;
            case 4u:
                goto kp_resume_4;
            case 7u:
                goto kp_resume_7;
            case 8u:
                goto kp_resume_8;
            case 11u:
                goto kp_resume_11;
            case 12u:
                goto kp_resume_12;
            case 15u:
                goto kp_resume_15;
            case 16u:
                goto kp_resume_16;
            case 19u:
                goto kp_resume_19;
            case 21u:
                goto kp_resume_21;
            case 22u:
                goto kp_resume_22;
            case 25u:
                goto kp_resume_25;
            case 26u:
                goto kp_resume_26;
            case 28u:
                goto kp_resume_28;
            case 30u:
                goto kp_resume_30;
            case 33u:
                goto kp_resume_33;
            case 34u:
                goto kp_resume_34;
            case 37u:
                goto kp_resume_37;
            case 38u:
                goto kp_resume_38;
            case 40u:
                goto kp_resume_40;
            case 43u:
                goto kp_resume_43;
            case 45u:
                goto kp_resume_45;
            case 47u:
                goto kp_resume_47;
            case 48u:
                goto kp_resume_48;
            }
            i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
            block = kp_this_thread_block();
            warp = kp_tiled_partition_32_thread_block(block);
            eight = kp_tiled_partition_8_thread_block_tile_32_thread_block(warp);
            out = io + 6 * i;
            tile = warp;
            value = ii[i];
            operation = (kp_plus){0};
            gap = 32u / 2;
            for (; gap > 0; gap /= 2) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 4u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_4:
                operand = operation;
                operand_2 = value;
                value_2 = value;
                operand_3 = gap;
                mask = kp_tile_32___lanes();
                value_3 = value_2;
                operand_4 = operand_3;
                width = 32u;
                mask_2 = mask;
                value_4 = (uint)value_3;
                operand_5 = operand_4;
                width_2 = width;
                kp_mask = mask_2;
                kp_value = value_4;
                kp_site = 3u;
                goto kp_pause;
            kp_resume_3:
                lane = kp_lane();
                first = lane & -width_2;
                from = lane ^ (operand_5 & 31);
                shfl_xor_sync_2 = from < first + width_2 ? kp_word_of(from, kp_words) : value_4;
                shfl_xor_sync = shfl_xor_sync_2;
                kp_tile_32_shfl_xor_2 = shfl_xor_sync;
                value = kp_plus_int_call(operand, operand_2, kp_tile_32_shfl_xor_2);
            }
            reduce = value;
            tile_2 = eight;
            value_5 = ii[i];
            operation_2 = (kp_greater){0};
            gap_2 = 8u / 2;
            for (; gap_2 > 0; gap_2 /= 2) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 8u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_8:
                operand_6 = operation_2;
                operand_7 = value_5;
                value_6 = value_5;
                operand_8 = gap_2;
                mask_3 = kp_tile_8___lanes();
                value_7 = value_6;
                operand_9 = operand_8;
                width_3 = 8u;
                mask_4 = mask_3;
                value_8 = (uint)value_7;
                operand_10 = operand_9;
                width_4 = width_3;
                kp_mask = mask_4;
                kp_value = value_8;
                kp_site = 7u;
                goto kp_pause;
            kp_resume_7:
                lane_2 = kp_lane();
                first_2 = lane_2 & -width_4;
                from_2 = lane_2 ^ (operand_10 & 31);
                shfl_xor_sync_4 = from_2 < first_2 + width_4 ? kp_word_of(from_2, kp_words) : value_8;
                shfl_xor_sync_3 = shfl_xor_sync_4;
                kp_tile_8_shfl_xor = shfl_xor_sync_3;
                value_5 = kp_greater_int_call(operand_6, operand_7, kp_tile_8_shfl_xor);
            }
            reduce_2 = value_5;
            out[0] = reduce + reduce_2;
            group = eight;
            value_9 = ii[i];
            operation_3 = (kp_plus){0};
            gap_3 = 1;
            for (; gap_3 < kp_tile_8_size(); gap_3 *= 2) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 12u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_12:
                value_10 = value_9;
                operand_11 = gap_3;
                mask_5 = kp_tile_8___lanes();
                value_11 = value_10;
                operand_12 = operand_11;
                width_5 = 8u;
                mask_6 = mask_5;
                value_12 = (uint)value_11;
                operand_13 = operand_12;
                width_6 = width_5;
                kp_mask = mask_6;
                kp_value = value_12;
                kp_site = 11u;
                goto kp_pause;
            kp_resume_11:
                lane_3 = kp_lane();
                first_3 = lane_3 & -width_6;
                from_3 = lane_3 - (operand_13 & 31);
                shfl_up_sync_2 = from_3 >= first_3 ? kp_word_of(from_3, kp_words) : value_12;
                shfl_up_sync = shfl_up_sync_2;
                kp_tile_8_shfl_up_2 = shfl_up_sync;
                before = kp_tile_8_shfl_up_2;
                if (kp_tile_8_thread_rank() >= gap_3) {
                    value_9 = kp_plus_int_call(operation_3, before, value_9);
                }
            }
            inclusive_scan = value_9;
            group_2 = warp;
            value_13 = ii[i];
            operation_4 = (kp_plus){0};
            group_3 = group_2;
            value_14 = value_13;
            operation_5 = operation_4;
            gap_4 = 1;
            for (; gap_4 < kp_tile_32_size(); gap_4 *= 2) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 16u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_16:
                value_15 = value_14;
                operand_14 = gap_4;
                mask_7 = kp_tile_32___lanes();
                value_16 = value_15;
                operand_15 = operand_14;
                width_7 = 32u;
                mask_8 = mask_7;
                value_17 = (uint)value_16;
                operand_16 = operand_15;
                width_8 = width_7;
                kp_mask = mask_8;
                kp_value = value_17;
                kp_site = 15u;
                goto kp_pause;
            kp_resume_15:
                lane_4 = kp_lane();
                first_4 = lane_4 & -width_8;
                from_4 = lane_4 - (operand_16 & 31);
                shfl_up_sync_4 = from_4 >= first_4 ? kp_word_of(from_4, kp_words) : value_17;
                shfl_up_sync_3 = shfl_up_sync_4;
                kp_tile_32_shfl_up_2 = shfl_up_sync_3;
                before_2 = kp_tile_32_shfl_up_2;
                if (kp_tile_32_thread_rank() >= gap_4) {
                    value_14 = kp_plus_int_call(operation_5, before_2, value_14);
                }
            }
            inclusive_scan_2 = value_14;
            value_18 = inclusive_scan_2;
            operand_17 = 1;
            mask_9 = kp_tile_32___lanes();
            value_19 = value_18;
            operand_18 = operand_17;
            width_9 = 32u;
            mask_10 = mask_9;
            value_20 = (uint)value_19;
            operand_19 = operand_18;
            width_10 = width_9;
            kp_mask = mask_10;
            kp_value = value_20;
            kp_site = 19u;
            goto kp_pause;
        kp_resume_19:
            lane_5 = kp_lane();
            first_5 = lane_5 & -width_10;
            from_5 = lane_5 - (operand_19 & 31);
            shfl_up_sync_6 = from_5 >= first_5 ? kp_word_of(from_5, kp_words) : value_20;
            shfl_up_sync_5 = shfl_up_sync_6;
            kp_tile_32_shfl_up_3 = shfl_up_sync_5;
            before_3 = kp_tile_32_shfl_up_3;
            exclusive_scan = kp_tile_32_thread_rank() ? before_3 : 0;
            out[1] = inclusive_scan - 3 * exclusive_scan;
            out[2] = kp_thread_block_tile_8_thread_block_tile_32_thread__meta_group_rank(eight) * 100 + kp_thread_block_tile_8_thread_block_tile_32_thread__meta_group_size(eight) * 10 + kp_thread_block_tile_32_thread_block_meta_group_rank(warp);
            group_4 = kp_thread_block_to_thread_group(block);
            scratch_2 = scratch;
            v = ii[i];
            rank = kp_thread_group_thread_rank(group_4);
            span = kp_thread_group_size(group_4) / 2;
            for (; span > 0; span /= 2) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 28u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_28:
                scratch_2[rank] = v;
                self = group_4;
                if (self.lanes) {
                    mask_11 = self.lanes;
                    kp_mask = mask_11;
                    kp_value = 0;
                    kp_site = 21u;
                    goto kp_pause;
                kp_resume_21:;
                } else {
                    kp_site = 22u;
                    goto kp_pause;
                kp_resume_22:;
                }
                if (rank < span) {
                    v += scratch_2[rank + span];
                }
                self_2 = group_4;
                if (self_2.lanes) {
                    mask_12 = self_2.lanes;
                    kp_mask = mask_12;
                    kp_value = 0;
                    kp_site = 25u;
                    goto kp_pause;
                kp_resume_25:;
                } else {
                    kp_site = 26u;
                    goto kp_pause;
                kp_resume_26:;
                }
            }
            total_2 = rank == 0 ? v : 0;
            out[3] = total_2;
            group_5 = block;
            kp_site = 30u;
            goto kp_pause;
        kp_resume_30:
            group_6 = kp_tile_8_to_thread_group(*(kp_tile_8 *)&eight);
            scratch_3 = scratch + (uint)get_local_id(0) / 8 * 8;
            v_2 = ii[i];
            rank_2 = kp_thread_group_thread_rank(group_6);
            span_2 = kp_thread_group_size(group_6) / 2;
            for (; span_2 > 0; span_2 /= 2) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 40u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_40:
                scratch_3[rank_2] = v_2;
                self_3 = group_6;
                if (self_3.lanes) {
                    mask_13 = self_3.lanes;
                    kp_mask = mask_13;
                    kp_value = 0;
                    kp_site = 33u;
                    goto kp_pause;
                kp_resume_33:;
                } else {
                    kp_site = 34u;
                    goto kp_pause;
                kp_resume_34:;
                }
                if (rank_2 < span_2) {
                    v_2 += scratch_3[rank_2 + span_2];
                }
                self_4 = group_6;
                if (self_4.lanes) {
                    mask_14 = self_4.lanes;
                    kp_mask = mask_14;
                    kp_value = 0;
                    kp_site = 37u;
                    goto kp_pause;
                kp_resume_37:;
                } else {
                    kp_site = 38u;
                    goto kp_pause;
                kp_resume_38:;
                }
            }
            total_3 = rank_2 == 0 ? v_2 : 0;
            out[4] = total_3;
            group_7 = warp;
            predicate = ii[i] > 0;
            mask_15 = kp_tile_32_to_thread_group(*(kp_tile_32 *)&group_7).lanes;
            value_21 = (int)predicate;
            mask_16 = mask_15;
            word = value_21;
            kp_mask = mask_16;
            kp_value = word;
            kp_site = 43u;
            goto kp_pause;
        kp_resume_43:
            operand_20 = kp_lanes_with(word, kp_words);
            kp_arrived_2 = kp_arrived_scheduled(kp_sites);
            lanes = operand_20 & kp_arrived_2 & mask_16;
            kp_match_2 = lanes;
            match_any_sync = kp_match_2;
            binary_partition = (kp_coalesced_group){match_any_sync};
            half_ = binary_partition;
            operand_21 = kp_coalesced_group_size(half_) * 100 + kp_coalesced_group_thread_rank(half_);
            self_5 = half_;
            value_22 = ii[i];
            rank_3 = 0;
            rest = self_5.lanes;
            for (uint skipped = 0; skipped < rank_3; ++skipped) {
                rest &= rest - 1;
            }
            source = rest ? kp_ffs(rest) - 1 : kp_lane();
            mask_17 = self_5.lanes;
            value_23 = value_22;
            operand_22 = source;
            width_11 = 32;
            mask_18 = mask_17;
            value_24 = (uint)value_23;
            operand_23 = operand_22;
            width_12 = width_11;
            kp_mask = mask_18;
            kp_value = value_24;
            kp_site = 45u;
            goto kp_pause;
        kp_resume_45:
            lane_6 = kp_lane();
            first_6 = lane_6 & -width_12;
            from_6 = first_6 | (operand_23 & (width_12 - 1));
            shfl_sync_2 = from_6 < 32 ? kp_word_of(from_6, kp_words) : value_24;
            shfl_sync = shfl_sync_2;
            coalesced_group_shfl = shfl_sync;
            out[5] = operand_21 + 10000 * coalesced_group_shfl;
            value_25 = (float2)(fi[i], 2 * fi[i]);
            operand_24 = 1;
            value_26 = value_25;
            move = (kp_shfl_xor_lambda){operand_24};
            {
                uint kp_values[2] = {0};
                for (unsigned kp_i = 0; kp_i < sizeof(kp_values) / sizeof(uint); ++kp_i)
                    ((uint *)words)[kp_i] = ((uint *)kp_values)[kp_i];
            }
            kp_memcpy(words, &value_26, sizeof(float2));
            range = &words;
            cursor = *range;
            end = *range + 2;
            for (; cursor != end; ++cursor) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 48u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_48:
                word_2 = cursor;
                self_6 = move;
                word_3 = *word_2;
                value_27 = word_3;
                operand_25 = self_6.operand;
                mask_19 = kp_tile_8___lanes();
                value_28 = value_27;
                operand_26 = operand_25;
                width_13 = 8u;
                kp_mask = mask_19;
                kp_value = value_28;
                kp_site = 47u;
                goto kp_pause;
            kp_resume_47:
                lane_7 = kp_lane();
                first_7 = lane_7 & -width_13;
                from_7 = lane_7 ^ (operand_26 & 31);
                shfl_xor_sync_5 = from_7 < first_7 + width_13 ? kp_word_of(from_7, kp_words) : value_28;
                kp_tile_8_shfl_xor_3 = shfl_xor_sync_5;
                shfl_xor_lambda_call = kp_tile_8_shfl_xor_3;
                *word_2 = shfl_xor_lambda_call;
            }
            kp_memcpy(&value_26, words, sizeof(float2));
            kp_by_words_2 = value_26;
            kp_tile_8_shfl_xor_2 = kp_by_words_2;
            fo[i] = kp_tile_8_shfl_xor_2.y;
            kp_site = 4294967294u;
        }
    kp_pause:
        kp_verdict = kp_schedule(kp_site, kp_mask, kp_value, ++kp_round, kp_verdict, kp_words, kp_rounds, kp_sites, kp_masks);
    } while (kp_verdict != 2u);
}
#endif

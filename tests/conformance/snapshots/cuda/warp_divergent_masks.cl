// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
#endif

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

int kp_any_sync(uint mask, int predicate, __local uint *kp_words) {
    return kp_ballot_sync(mask, predicate, kp_words) != 0;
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

ulong kp_shfl_down_sync_ulong(uint mask, ulong value, int operand, int width, __local uint *kp_words) {
    uint low = kp_shfl_down_sync_uint(mask, (uint)value, operand, width, kp_words);
    return upsample(kp_shfl_down_sync_uint(mask, (uint)(value >> 32), operand, width, kp_words), low);
}

double kp_shfl_down_sync_double(uint mask, double value, int operand, int width, __local uint *kp_words) {
    return as_double((long)kp_shfl_down_sync_ulong(mask, (ulong)as_long(value), operand, width, kp_words));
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

ulong kp_shfl_xor_sync_ulong(uint mask, ulong value, int operand, int width, __local uint *kp_words) {
    uint low = kp_shfl_xor_sync_uint(mask, (uint)value, operand, width, kp_words);
    return upsample(kp_shfl_xor_sync_uint(mask, (uint)(value >> 32), operand, width, kp_words), low);
}

long kp_shfl_xor_sync_long(uint mask, long value, int operand, int width, __local uint *kp_words) {
    return kp_shfl_xor_sync_ulong(mask, (ulong)value, operand, width, kp_words);
}

int kp_reduce_add_sync(uint mask, int value, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("redux.sync.add.s32 %0, %0, %1;" : "+r"(value) : "r"(mask));
#else
    kp_warp_exchange(mask, value, kp_words);
    for (uint rest = kp_arrived() & mask & ~(1u << kp_lane()); rest; rest &= rest - 1) {
        int other = kp_word_of(kp_ffs(rest) - 1, kp_words);
        value = (uint)value + other;
    }
#endif
    return value;
}

// Partial masks in branches, matches, wide shuffles and a wait after continue.
// launch: grid=2,1,1 block=96,1,1 shared=0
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
    int lane = (uint)get_local_id(0) & 31;
    int v = ii[i];
    __global int *out = io + 5 * i;
    uint odd = kp_ballot_sync(~0u, v & 1, kp_words);
    if (v & 1) {
        out[0] = kp_shfl_sync_int(odd, v, kp_ffs(odd) - 1, 32, kp_words) + kp_reduce_add_sync(odd, v, kp_words);
    } else {
        out[0] = (int)popcount(kp_ballot_sync(~odd, v > 0, kp_words));
    }
    out[1] = kp_match_any_sync(~0u, v & 3, kp_words);
    out[2] = kp_shfl_xor_sync_long(~0u, v * 10000000019l, 7, 32, kp_words) >> 20;
    int sum = 0;
    for (int round_ = 0; round_ < 4; ++round_) {
        if (((uint)get_local_id(0) / 32 + round_) % 3 == 0) {
            continue;
        }
        sum = sum * 2 + (round_ > 1 && kp_any_sync(~0u, v > 900 + 20 * round_, kp_words) ? kp_shfl_up_sync_int(~0u, v, round_, 32, kp_words) : 1);
    }
    out[3] = sum;
    switch ((uint)get_local_id(0) / 32) {
    case 0:
        out[4] = kp_shfl_sync_int(~0u, v, 3, 32, kp_words);
        break;
    case 1:
        do {
            v = kp_shfl_down_sync_int(~0u, v, 1, 32, kp_words) / 4;
        } while (kp_any_sync(~0u, v > 5, kp_words));
    default:
        out[4] = v;
    }
    fo[i] = kp_shfl_down_sync_double(~0u, (double)fi[i], lane % 3, 8, kp_words);
}
#else
// Not all threads reach each barrier above. Here they do, and skip the work that is not theirs.
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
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
    int lane = 0;
    int v = 0;
    __global int *out = 0;
    uint ballot_sync = 0u;
    uint mask = 0u;
    int predicate = 0;
    uint lanes = 0u;
    uint odd = 0u;
    int shfl_sync = 0;
    uint mask_2 = 0u;
    int value = 0;
    int operand = 0;
    int width = 0;
    uint shfl_sync_2 = 0u;
    uint mask_3 = 0u;
    uint value_2 = 0u;
    int operand_2 = 0;
    int width_2 = 0;
    int lane_2 = 0;
    int first = 0;
    int from = 0;
    int reduce_add_sync = 0;
    uint mask_4 = 0u;
    int value_3 = 0;
    uint kp_arrived_2 = 0u;
    uint rest = 0u;
    uint ballot_sync_2 = 0u;
    uint mask_5 = 0u;
    int predicate_2 = 0;
    uint lanes_2 = 0u;
    uint match_any_sync = 0u;
    uint mask_6 = 0u;
    int value_4 = 0;
    uint kp_match_2 = 0u;
    uint mask_7 = 0u;
    uint word = 0u;
    uint lanes_3 = 0u;
    uint operand_3 = 0u;
    uint kp_arrived_3 = 0u;
    long shfl_xor_sync = 0l;
    uint mask_8 = 0u;
    long value_5 = 0l;
    int operand_4 = 0;
    int width_3 = 0;
    ulong shfl_xor_sync_2 = 0ul;
    uint mask_9 = 0u;
    ulong value_6 = 0ul;
    int operand_5 = 0;
    int width_4 = 0;
    uint shfl_xor_sync_3 = 0u;
    uint mask_10 = 0u;
    uint value_7 = 0u;
    int operand_6 = 0;
    int width_5 = 0;
    int lane_3 = 0;
    int first_2 = 0;
    int from_2 = 0;
    uint low = 0u;
    uint shfl_xor_sync_4 = 0u;
    uint mask_11 = 0u;
    uint value_8 = 0u;
    int operand_7 = 0;
    int width_6 = 0;
    int lane_4 = 0;
    int first_3 = 0;
    int from_3 = 0;
    int sum = 0;
    int round_ = 0;
    int operand_8 = 0;
    uchar chosen = false;
    int any_sync = 0;
    uint mask_12 = 0u;
    int predicate_3 = 0;
    uint ballot_sync_3 = 0u;
    uint mask_13 = 0u;
    int predicate_4 = 0;
    uint lanes_4 = 0u;
    int chosen_2 = 0;
    int shfl_up_sync = 0;
    uint mask_14 = 0u;
    int value_9 = 0;
    int operand_9 = 0;
    int width_7 = 0;
    uint shfl_up_sync_2 = 0u;
    uint mask_15 = 0u;
    uint value_10 = 0u;
    int operand_10 = 0;
    int width_8 = 0;
    int lane_5 = 0;
    int first_4 = 0;
    int from_4 = 0;
    int shfl_sync_3 = 0;
    uint mask_16 = 0u;
    int value_11 = 0;
    int operand_11 = 0;
    int width_9 = 0;
    uint shfl_sync_4 = 0u;
    uint mask_17 = 0u;
    uint value_12 = 0u;
    int operand_12 = 0;
    int width_10 = 0;
    int lane_6 = 0;
    int first_5 = 0;
    int from_5 = 0;
    int shfl_down_sync = 0;
    uint mask_18 = 0u;
    int value_13 = 0;
    int operand_13 = 0;
    int width_11 = 0;
    uint shfl_down_sync_2 = 0u;
    uint mask_19 = 0u;
    uint value_14 = 0u;
    int operand_14 = 0;
    int width_12 = 0;
    int lane_7 = 0;
    int first_6 = 0;
    int from_6 = 0;
    int any_sync_2 = 0;
    uint mask_20 = 0u;
    int predicate_5 = 0;
    uint ballot_sync_4 = 0u;
    uint mask_21 = 0u;
    int predicate_6 = 0;
    uint lanes_5 = 0u;
    double shfl_down_sync_3 = 0.0;
    uint mask_22 = 0u;
    double value_15 = 0.0;
    int operand_15 = 0;
    int width_13 = 0;
    ulong shfl_down_sync_4 = 0ul;
    uint mask_23 = 0u;
    ulong value_16 = 0ul;
    int operand_16 = 0;
    int width_14 = 0;
    uint shfl_down_sync_5 = 0u;
    uint mask_24 = 0u;
    uint value_17 = 0u;
    int operand_17 = 0;
    int width_15 = 0;
    int lane_8 = 0;
    int first_7 = 0;
    int from_7 = 0;
    uint low_2 = 0u;
    uint shfl_down_sync_6 = 0u;
    uint mask_25 = 0u;
    uint value_18 = 0u;
    int operand_18 = 0;
    int width_16 = 0;
    int lane_9 = 0;
    int first_8 = 0;
    int from_8 = 0;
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
            case 5u:
                goto kp_resume_5;
            case 7u:
                goto kp_resume_7;
            case 9u:
                goto kp_resume_9;
            case 11u:
                goto kp_resume_11;
            case 13u:
                goto kp_resume_13;
            case 15u:
                goto kp_resume_15;
            case 17u:
                goto kp_resume_17;
            case 19u:
                goto kp_resume_19;
            case 20u:
                goto kp_resume_20;
            case 23u:
                goto kp_resume_23;
            case 25u:
                goto kp_resume_25;
            case 27u:
                goto kp_resume_27;
            case 28u:
                goto kp_resume_28;
            case 31u:
                goto kp_resume_31;
            case 33u:
                goto kp_resume_33;
            }
            i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
            lane = (uint)get_local_id(0) & 31;
            v = ii[i];
            out = io + 5 * i;
            mask = ~0u;
            predicate = v & 1;
            kp_mask = mask;
            kp_value = predicate != 0;
            kp_site = 3u;
            goto kp_pause;
        kp_resume_3:
            lanes = kp_lanes_with(1, kp_words) & mask;
            ballot_sync = lanes;
            odd = ballot_sync;
            if (v & 1) {
                mask_2 = odd;
                value = v;
                operand = kp_ffs(odd) - 1;
                width = 32;
                mask_3 = mask_2;
                value_2 = (uint)value;
                operand_2 = operand;
                width_2 = width;
                kp_mask = mask_3;
                kp_value = value_2;
                kp_site = 5u;
                goto kp_pause;
            kp_resume_5:
                lane_2 = kp_lane();
                first = lane_2 & -width_2;
                from = first | (operand_2 & (width_2 - 1));
                shfl_sync_2 = from < 32 ? kp_word_of(from, kp_words) : value_2;
                shfl_sync = shfl_sync_2;
                mask_4 = odd;
                value_3 = v;
                kp_mask = mask_4;
                kp_value = value_3;
                kp_site = 7u;
                goto kp_pause;
            kp_resume_7:
                kp_arrived_2 = kp_arrived_scheduled(kp_sites);
                rest = kp_arrived_2 & mask_4 & ~(1u << kp_lane());
                for (; rest; rest &= rest - 1) {
#ifdef cl_intel_vec_len_hint
                    __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                    int other = kp_word_of(kp_ffs(rest) - 1, kp_words);
                    value_3 = (uint)value_3 + other;
                }
                reduce_add_sync = value_3;
                out[0] = shfl_sync + reduce_add_sync;
            } else {
                mask_5 = ~odd;
                predicate_2 = v > 0;
                kp_mask = mask_5;
                kp_value = predicate_2 != 0;
                kp_site = 9u;
                goto kp_pause;
            kp_resume_9:
                lanes_2 = kp_lanes_with(1, kp_words) & mask_5;
                ballot_sync_2 = lanes_2;
                out[0] = (int)popcount(ballot_sync_2);
            }
            mask_6 = ~0u;
            value_4 = v & 3;
            mask_7 = mask_6;
            word = value_4;
            kp_mask = mask_7;
            kp_value = word;
            kp_site = 11u;
            goto kp_pause;
        kp_resume_11:
            operand_3 = kp_lanes_with(word, kp_words);
            kp_arrived_3 = kp_arrived_scheduled(kp_sites);
            lanes_3 = operand_3 & kp_arrived_3 & mask_7;
            kp_match_2 = lanes_3;
            match_any_sync = kp_match_2;
            out[1] = match_any_sync;
            mask_8 = ~0u;
            value_5 = v * 10000000019l;
            operand_4 = 7;
            width_3 = 32;
            mask_9 = mask_8;
            value_6 = (ulong)value_5;
            operand_5 = operand_4;
            width_4 = width_3;
            mask_10 = mask_9;
            value_7 = (uint)value_6;
            operand_6 = operand_5;
            width_5 = width_4;
            kp_mask = mask_10;
            kp_value = value_7;
            kp_site = 13u;
            goto kp_pause;
        kp_resume_13:
            lane_3 = kp_lane();
            first_2 = lane_3 & -width_5;
            from_2 = lane_3 ^ (operand_6 & 31);
            shfl_xor_sync_3 = from_2 < first_2 + width_5 ? kp_word_of(from_2, kp_words) : value_7;
            low = shfl_xor_sync_3;
            mask_11 = mask_9;
            value_8 = (uint)(value_6 >> 32);
            operand_7 = operand_5;
            width_6 = width_4;
            kp_mask = mask_11;
            kp_value = value_8;
            kp_site = 15u;
            goto kp_pause;
        kp_resume_15:
            lane_4 = kp_lane();
            first_3 = lane_4 & -width_6;
            from_3 = lane_4 ^ (operand_7 & 31);
            shfl_xor_sync_4 = from_3 < first_3 + width_6 ? kp_word_of(from_3, kp_words) : value_8;
            shfl_xor_sync_2 = upsample(shfl_xor_sync_4, low);
            shfl_xor_sync = shfl_xor_sync_2;
            out[2] = shfl_xor_sync >> 20;
            sum = 0;
            round_ = 0;
            for (; round_ < 4; ++round_) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 20u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_20:
                if (((uint)get_local_id(0) / 32 + round_) % 3 == 0) {
                    continue;
                }
                operand_8 = sum * 2;
                if (round_ > 1) {
                    mask_12 = ~0u;
                    predicate_3 = v > 900 + 20 * round_;
                    mask_13 = mask_12;
                    predicate_4 = predicate_3;
                    kp_mask = mask_13;
                    kp_value = predicate_4 != 0;
                    kp_site = 17u;
                    goto kp_pause;
                kp_resume_17:
                    lanes_4 = kp_lanes_with(1, kp_words) & mask_13;
                    ballot_sync_3 = lanes_4;
                    any_sync = ballot_sync_3 != 0;
                    chosen = !!any_sync;
                } else {
                    chosen = false;
                }
                if (chosen) {
                    mask_14 = ~0u;
                    value_9 = v;
                    operand_9 = round_;
                    width_7 = 32;
                    mask_15 = mask_14;
                    value_10 = (uint)value_9;
                    operand_10 = operand_9;
                    width_8 = width_7;
                    kp_mask = mask_15;
                    kp_value = value_10;
                    kp_site = 19u;
                    goto kp_pause;
                kp_resume_19:
                    lane_5 = kp_lane();
                    first_4 = lane_5 & -width_8;
                    from_4 = lane_5 - (operand_10 & 31);
                    shfl_up_sync_2 = from_4 >= first_4 ? kp_word_of(from_4, kp_words) : value_10;
                    shfl_up_sync = shfl_up_sync_2;
                    chosen_2 = shfl_up_sync;
                } else {
                    chosen_2 = 1;
                }
                sum = operand_8 + chosen_2;
            }
            out[3] = sum;
            switch ((uint)get_local_id(0) / 32) {
            case 0:
                mask_16 = ~0u;
                value_11 = v;
                operand_11 = 3;
                width_9 = 32;
                mask_17 = mask_16;
                value_12 = (uint)value_11;
                operand_12 = operand_11;
                width_10 = width_9;
                kp_mask = mask_17;
                kp_value = value_12;
                kp_site = 23u;
                goto kp_pause;
            kp_resume_23:
                lane_6 = kp_lane();
                first_5 = lane_6 & -width_10;
                from_5 = first_5 | (operand_12 & (width_10 - 1));
                shfl_sync_4 = from_5 < 32 ? kp_word_of(from_5, kp_words) : value_12;
                shfl_sync_3 = shfl_sync_4;
                out[4] = shfl_sync_3;
                break;
            case 1:
                for (;;) {
#ifdef cl_intel_vec_len_hint
                    __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                    kp_site = 28u;
#ifdef cl_intel_vec_len_hint
                    __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                    goto kp_dispatch;
                kp_resume_28:
                    mask_18 = ~0u;
                    value_13 = v;
                    operand_13 = 1;
                    width_11 = 32;
                    mask_19 = mask_18;
                    value_14 = (uint)value_13;
                    operand_14 = operand_13;
                    width_12 = width_11;
                    kp_mask = mask_19;
                    kp_value = value_14;
                    kp_site = 25u;
                    goto kp_pause;
                kp_resume_25:
                    lane_7 = kp_lane();
                    first_6 = lane_7 & -width_12;
                    from_6 = lane_7 + (operand_14 & 31);
                    shfl_down_sync_2 = from_6 < first_6 + width_12 ? kp_word_of(from_6, kp_words) : value_14;
                    shfl_down_sync = shfl_down_sync_2;
                    v = shfl_down_sync / 4;
                    mask_20 = ~0u;
                    predicate_5 = v > 5;
                    mask_21 = mask_20;
                    predicate_6 = predicate_5;
                    kp_mask = mask_21;
                    kp_value = predicate_6 != 0;
                    kp_site = 27u;
                    goto kp_pause;
                kp_resume_27:
                    lanes_5 = kp_lanes_with(1, kp_words) & mask_21;
                    ballot_sync_4 = lanes_5;
                    any_sync_2 = ballot_sync_4 != 0;
                    if (!any_sync_2) {
                        break;
                    }
#ifdef cl_intel_vec_len_hint
                    __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                }
            default:
                out[4] = v;
            }
            mask_22 = ~0u;
            value_15 = (double)fi[i];
            operand_15 = lane % 3;
            width_13 = 8;
            mask_23 = mask_22;
            value_16 = (ulong)as_long(value_15);
            operand_16 = operand_15;
            width_14 = width_13;
            mask_24 = mask_23;
            value_17 = (uint)value_16;
            operand_17 = operand_16;
            width_15 = width_14;
            kp_mask = mask_24;
            kp_value = value_17;
            kp_site = 31u;
            goto kp_pause;
        kp_resume_31:
            lane_8 = kp_lane();
            first_7 = lane_8 & -width_15;
            from_7 = lane_8 + (operand_17 & 31);
            shfl_down_sync_5 = from_7 < first_7 + width_15 ? kp_word_of(from_7, kp_words) : value_17;
            low_2 = shfl_down_sync_5;
            mask_25 = mask_23;
            value_18 = (uint)(value_16 >> 32);
            operand_18 = operand_16;
            width_16 = width_14;
            kp_mask = mask_25;
            kp_value = value_18;
            kp_site = 33u;
            goto kp_pause;
        kp_resume_33:
            lane_9 = kp_lane();
            first_8 = lane_9 & -width_16;
            from_8 = lane_9 + (operand_18 & 31);
            shfl_down_sync_6 = from_8 < first_8 + width_16 ? kp_word_of(from_8, kp_words) : value_18;
            shfl_down_sync_4 = upsample(shfl_down_sync_6, low_2);
            shfl_down_sync_3 = as_double((long)shfl_down_sync_4);
            fo[i] = shfl_down_sync_3;
            kp_site = 4294967294u;
        }
    kp_pause:
        kp_verdict = kp_schedule(kp_site, kp_mask, kp_value, ++kp_round, kp_verdict, kp_words, kp_rounds, kp_sites, kp_masks);
    } while (kp_verdict != 2u);
}
#endif

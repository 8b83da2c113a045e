// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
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

// Whole warps return early while the others go on to shuffle.
// launch: grid=3,1,1 block=128,1,1 shared=0
#ifdef __NV_CL_C_VERSION
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_HIDDEN(kp_words_storage);
    const int rows = 10;
    int lane = (uint)get_local_id(0) & 31;
    int row = (uint)get_group_id(0) * ((uint)get_local_size(0) / 32) + (uint)get_local_id(0) / 32;
    if (row >= rows) {
        return;
    }
    int at = row * 32 + lane;
    float top = fi[at];
    for (int mask = 1; mask < 32; mask *= 2) {
        top = fmax(top, kp_shfl_xor_sync_float(0xffffffffu, top, mask, 32, kp_words));
    }
    fo[at] = fi[at] - top;
    if (row % 3 == 0) {
        io[at] = -ii[at];
        return;
    }
    io[at] = kp_shfl_sync_int(0xffffffffu, ii[at], 31 - lane, 32, kp_words);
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
    int rows = 0;
    int lane = 0;
    int row = 0;
    int at = 0;
    float top = 0.0f;
    int mask = 0;
    float operand = 0.0f;
    float shfl_xor_sync = 0.0f;
    uint mask_2 = 0u;
    float value = 0.0f;
    int operand_2 = 0;
    int width = 0;
    uint shfl_xor_sync_2 = 0u;
    uint mask_3 = 0u;
    uint value_2 = 0u;
    int operand_3 = 0;
    int width_2 = 0;
    int lane_2 = 0;
    int first = 0;
    int from = 0;
    int shfl_sync = 0;
    uint mask_4 = 0u;
    int value_3 = 0;
    int operand_4 = 0;
    int width_3 = 0;
    uint shfl_sync_2 = 0u;
    uint mask_5 = 0u;
    uint value_4 = 0u;
    int operand_5 = 0;
    int width_4 = 0;
    int lane_3 = 0;
    int first_2 = 0;
    int from_2 = 0;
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
            }
            rows = 10;
            lane = (uint)get_local_id(0) & 31;
            row = (uint)get_group_id(0) * ((uint)get_local_size(0) / 32) + (uint)get_local_id(0) / 32;
            if (row >= rows) {
                goto kp_done;
            }
            at = row * 32 + lane;
            top = fi[at];
            mask = 1;
            for (; mask < 32; mask *= 2) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 4u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_4:
                operand = top;
                mask_2 = 0xffffffffu;
                value = top;
                operand_2 = mask;
                width = 32;
                mask_3 = mask_2;
                value_2 = as_uint(value);
                operand_3 = operand_2;
                width_2 = width;
                kp_mask = mask_3;
                kp_value = value_2;
                kp_site = 3u;
                goto kp_pause;
            kp_resume_3:
                lane_2 = kp_lane();
                first = lane_2 & -width_2;
                from = lane_2 ^ (operand_3 & 31);
                shfl_xor_sync_2 = from < first + width_2 ? kp_word_of(from, kp_words) : value_2;
                shfl_xor_sync = as_float(shfl_xor_sync_2);
                top = fmax(operand, shfl_xor_sync);
            }
            fo[at] = fi[at] - top;
            if (row % 3 == 0) {
                io[at] = -ii[at];
                goto kp_done;
            }
            mask_4 = 0xffffffffu;
            value_3 = ii[at];
            operand_4 = 31 - lane;
            width_3 = 32;
            mask_5 = mask_4;
            value_4 = (uint)value_3;
            operand_5 = operand_4;
            width_4 = width_3;
            kp_mask = mask_5;
            kp_value = value_4;
            kp_site = 7u;
            goto kp_pause;
        kp_resume_7:
            lane_3 = kp_lane();
            first_2 = lane_3 & -width_4;
            from_2 = first_2 | (operand_5 & (width_4 - 1));
            shfl_sync_2 = from_2 < 32 ? kp_word_of(from_2, kp_words) : value_4;
            shfl_sync = shfl_sync_2;
            io[at] = shfl_sync;
        kp_done:
            kp_site = 4294967294u;
        }
    kp_pause:
        kp_verdict = kp_schedule(kp_site, kp_mask, kp_value, ++kp_round, kp_verdict, kp_words, kp_rounds, kp_sites, kp_masks);
    } while (kp_verdict != 2u);
}
#endif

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

float kp_shfl_down_sync_float(uint mask, float value, int operand, int width, __local uint *kp_words) {
    return as_float(kp_shfl_down_sync_uint(mask, as_uint(value), operand, width, kp_words));
}

// A block reduction whose second stage shuffles inside if (warp == 0).
// launch: grid=4,1,1 block=256,1,1 shared=0
float warp_sum(float v, __local uint *kp_words) {
    for (int offset = 16; offset > 0; offset /= 2) {
        v += kp_shfl_down_sync_float(0xffffffffu, v, offset, 32, kp_words);
    }
    return v;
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
    __local float partial_storage[8];
    __local float *partial = KP_HIDDEN(partial_storage);
    __local float total_storage;
    __local float *total = KP_HIDDEN(&total_storage);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int lane = (uint)get_local_id(0) % 32;
    int warp = (uint)get_local_id(0) / 32;
    float sum = warp_sum(fi[i], kp_words);
    if (lane == 0) {
        partial[warp] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (warp == 0) {
        sum = warp_sum(lane < 8 ? partial[lane] * (lane + 1) : 0.0f, kp_words);
        if (lane == 0) {
            *total = sum;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    fo[i] = fi[i] - *total;
}
#else
// Not all threads reach each barrier above. Here they do, and skip the work that is not theirs.
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local float partial_storage[8];
    __local float *partial = KP_HIDDEN(partial_storage);
    __local float total_storage;
    __local float *total = KP_HIDDEN(&total_storage);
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
    int warp = 0;
    float warp_sum_2 = 0.0f;
    float v = 0.0f;
    int offset = 0;
    float shfl_down_sync = 0.0f;
    uint mask = 0u;
    float value = 0.0f;
    int operand = 0;
    int width = 0;
    uint shfl_down_sync_2 = 0u;
    uint mask_2 = 0u;
    uint value_2 = 0u;
    int operand_2 = 0;
    int width_2 = 0;
    int lane_2 = 0;
    int first = 0;
    int from = 0;
    float sum = 0.0f;
    float warp_sum_3 = 0.0f;
    float v_2 = 0.0f;
    int offset_2 = 0;
    float shfl_down_sync_3 = 0.0f;
    uint mask_3 = 0u;
    float value_3 = 0.0f;
    int operand_3 = 0;
    int width_3 = 0;
    uint shfl_down_sync_4 = 0u;
    uint mask_4 = 0u;
    uint value_4 = 0u;
    int operand_4 = 0;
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
            case 6u:
                goto kp_resume_6;
            case 9u:
                goto kp_resume_9;
            case 10u:
                goto kp_resume_10;
            case 12u:
                goto kp_resume_12;
            }
            i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
            lane = (uint)get_local_id(0) % 32;
            warp = (uint)get_local_id(0) / 32;
            v = fi[i];
            offset = 16;
            for (; offset > 0; offset /= 2) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 4u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_4:
                mask = 0xffffffffu;
                value = v;
                operand = offset;
                width = 32;
                mask_2 = mask;
                value_2 = as_uint(value);
                operand_2 = operand;
                width_2 = width;
                kp_mask = mask_2;
                kp_value = value_2;
                kp_site = 3u;
                goto kp_pause;
            kp_resume_3:
                lane_2 = kp_lane();
                first = lane_2 & -width_2;
                from = lane_2 + (operand_2 & 31);
                shfl_down_sync_2 = from < first + width_2 ? kp_word_of(from, kp_words) : value_2;
                shfl_down_sync = as_float(shfl_down_sync_2);
                v += shfl_down_sync;
            }
            warp_sum_2 = v;
            sum = warp_sum_2;
            if (lane == 0) {
                partial[warp] = sum;
            }
            kp_site = 6u;
            goto kp_pause;
        kp_resume_6:
            if (warp == 0) {
                v_2 = lane < 8 ? partial[lane] * (lane + 1) : 0.0f;
                offset_2 = 16;
                for (; offset_2 > 0; offset_2 /= 2) {
#ifdef cl_intel_vec_len_hint
                    __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                    kp_site = 10u;
#ifdef cl_intel_vec_len_hint
                    __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                    goto kp_dispatch;
                kp_resume_10:
                    mask_3 = 0xffffffffu;
                    value_3 = v_2;
                    operand_3 = offset_2;
                    width_3 = 32;
                    mask_4 = mask_3;
                    value_4 = as_uint(value_3);
                    operand_4 = operand_3;
                    width_4 = width_3;
                    kp_mask = mask_4;
                    kp_value = value_4;
                    kp_site = 9u;
                    goto kp_pause;
                kp_resume_9:
                    lane_3 = kp_lane();
                    first_2 = lane_3 & -width_4;
                    from_2 = lane_3 + (operand_4 & 31);
                    shfl_down_sync_4 = from_2 < first_2 + width_4 ? kp_word_of(from_2, kp_words) : value_4;
                    shfl_down_sync_3 = as_float(shfl_down_sync_4);
                    v_2 += shfl_down_sync_3;
                }
                warp_sum_3 = v_2;
                sum = warp_sum_3;
                if (lane == 0) {
                    *total = sum;
                }
            }
            kp_site = 12u;
            goto kp_pause;
        kp_resume_12:
            fo[i] = fi[i] - *total;
            kp_site = 4294967294u;
        }
    kp_pause:
        kp_verdict = kp_schedule(kp_site, kp_mask, kp_value, ++kp_round, kp_verdict, kp_words, kp_rounds, kp_sites, kp_masks);
    } while (kp_verdict != 2u);
}
#endif

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
#endif

static inline int kp_sar(int x, uint n) {
    return x >> min(n, 31u);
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

int kp_shfl_xor_sync_int(uint mask, int value, int operand, int width, __local uint *kp_words) {
    return kp_shfl_xor_sync_uint(mask, (uint)value, operand, width, kp_words);
}

// Each warp runs its own number of iterations around shuffles and votes.
// launch: grid=2,1,1 block=128,1,1 shared=0
#ifdef __NV_CL_C_VERSION
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_HIDDEN(kp_words_storage);
    const uint all_ = 0xffffffffu;
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int lane = (uint)get_local_id(0) & 31;
    int warp = i >> 5;
    int acc = 0;
    for (int row = 0; row < warp * 3 % 5; ++row) {
        int v = ii[32 * (warp + row) + lane];
        for (int mask = 16; mask > 0; mask >>= 1) {
            v = max(v, kp_shfl_xor_sync_int(all_, v, mask, 32, kp_words));
        }
        acc = acc * 2 + v;
    }
    int remaining = kp_sar((int)abs(ii[i]), warp);
    int rounds = 0;
    while (kp_any_sync(all_, remaining > 0, kp_words)) {
        remaining = kp_shfl_sync_int(all_, remaining, (lane + 1) & 31, 32, kp_words) / 2;
        ++rounds;
    }
    io[i] = acc * 16 + rounds + ii[i];
    fo[i] = fi[i] + rounds;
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
    uint all_ = 0u;
    int i = 0;
    int lane = 0;
    int warp = 0;
    int acc = 0;
    int row = 0;
    int v = 0;
    int mask = 0;
    int operand = 0;
    int shfl_xor_sync = 0;
    uint mask_2 = 0u;
    int value = 0;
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
    int remaining = 0;
    int rounds = 0;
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
    int any_sync = 0;
    uint mask_6 = 0u;
    int predicate = 0;
    uint ballot_sync = 0u;
    uint mask_7 = 0u;
    int predicate_2 = 0;
    uint lanes = 0u;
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
            case 11u:
                goto kp_resume_11;
            case 12u:
                goto kp_resume_12;
            }
            all_ = 0xffffffffu;
            i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
            lane = (uint)get_local_id(0) & 31;
            warp = i >> 5;
            acc = 0;
            row = 0;
            for (; row < warp * 3 % 5; ++row) {
                kp_site = 6u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_6:
                v = ii[32 * (warp + row) + lane];
                mask = 16;
                for (; mask > 0; mask >>= 1) {
#ifdef cl_intel_vec_len_hint
                    __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                    kp_site = 4u;
#ifdef cl_intel_vec_len_hint
                    __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                    goto kp_dispatch;
                kp_resume_4:
                    operand = v;
                    mask_2 = all_;
                    value = v;
                    operand_2 = mask;
                    width = 32;
                    mask_3 = mask_2;
                    value_2 = (uint)value;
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
                    shfl_xor_sync = shfl_xor_sync_2;
                    v = max(operand, shfl_xor_sync);
                }
                acc = acc * 2 + v;
            }
            remaining = kp_sar((int)abs(ii[i]), warp);
            rounds = 0;
            for (;;) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 12u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_12:
                mask_6 = all_;
                predicate = remaining > 0;
                mask_7 = mask_6;
                predicate_2 = predicate;
                kp_mask = mask_7;
                kp_value = predicate_2 != 0;
                kp_site = 9u;
                goto kp_pause;
            kp_resume_9:
                lanes = kp_lanes_with(1, kp_words) & mask_7;
                ballot_sync = lanes;
                any_sync = ballot_sync != 0;
                if (!any_sync) {
                    break;
                }
                mask_4 = all_;
                value_3 = remaining;
                operand_4 = (lane + 1) & 31;
                width_3 = 32;
                mask_5 = mask_4;
                value_4 = (uint)value_3;
                operand_5 = operand_4;
                width_4 = width_3;
                kp_mask = mask_5;
                kp_value = value_4;
                kp_site = 11u;
                goto kp_pause;
            kp_resume_11:
                lane_3 = kp_lane();
                first_2 = lane_3 & -width_4;
                from_2 = first_2 | (operand_5 & (width_4 - 1));
                shfl_sync_2 = from_2 < 32 ? kp_word_of(from_2, kp_words) : value_4;
                shfl_sync = shfl_sync_2;
                remaining = shfl_sync / 2;
                ++rounds;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            }
            io[i] = acc * 16 + rounds + ii[i];
            fo[i] = fi[i] + rounds;
            kp_site = 4294967294u;
        }
    kp_pause:
        kp_verdict = kp_schedule(kp_site, kp_mask, kp_value, ++kp_round, kp_verdict, kp_words, kp_rounds, kp_sites, kp_masks);
    } while (kp_verdict != 2u);
}
#endif

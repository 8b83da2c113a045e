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

void kp_block_exchange(uint word, __local uint *kp_words) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_words[kp_thread()] = word;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

void kp_warp_exchange(uint mask, uint word, __local uint *kp_words) {
    kp_block_exchange(word, kp_words);
}

uint kp_schedule(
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

void kp_converge(__local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("" : : : "memory");
#else
    kp_warp_exchange(0, 0, kp_words);
#endif
}

// A last-warp reduction over volatile shared memory with no barrier relies on lock-step.
// launch: grid=2,1,1 block=128,1,1 shared=0
#ifdef __NV_CL_C_VERSION
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
    int stored;
    int stored_2;
    int stored_3;
    int stored_4;
    int stored_5;
    int stored_6;
    __local int sums_storage[128];
    __local int *sums = KP_OPAQUE(sums_storage);
    uint tid = (uint)get_local_id(0);
    sums[tid] = ii[(uint)get_group_id(0) * 128 + tid];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (tid < 64) {
        sums[tid] += sums[tid + 64];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (tid < 32) {
        __local volatile int *v = sums;
        stored = v[tid];
        stored += v[tid + 32];
        kp_converge(kp_words);
        v[tid] = stored;
        kp_converge(kp_words);
        stored_2 = v[tid];
        stored_2 += v[tid + 16];
        kp_converge(kp_words);
        v[tid] = stored_2;
        kp_converge(kp_words);
        stored_3 = v[tid];
        stored_3 += v[tid + 8];
        kp_converge(kp_words);
        v[tid] = stored_3;
        kp_converge(kp_words);
        stored_4 = v[tid];
        stored_4 += v[tid + 4];
        kp_converge(kp_words);
        v[tid] = stored_4;
        kp_converge(kp_words);
        stored_5 = v[tid];
        stored_5 += v[tid + 2];
        kp_converge(kp_words);
        v[tid] = stored_5;
        kp_converge(kp_words);
        stored_6 = v[tid];
        stored_6 += v[tid + 1];
        kp_converge(kp_words);
        v[tid] = stored_6;
        kp_converge(kp_words);
    }
    if (tid == 0) {
        io[(uint)get_group_id(0)] = sums[0];
    }
}
#else
// Not all threads reach each wait below, so each runs to its next one and is resumed by kp_schedule.
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int sums_storage[128];
    __local int *sums = KP_OPAQUE(sums_storage);
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
    __local uint kp_rounds_storage[34];
    __local uint *kp_rounds = KP_OPAQUE(kp_rounds_storage);
    __local uint kp_sites_storage[1024];
    __local uint *kp_sites = KP_OPAQUE(kp_sites_storage);
    __local uint kp_masks_storage[1024];
    __local uint *kp_masks = KP_OPAQUE(kp_masks_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int stored = 0;
    int stored_2 = 0;
    int stored_3 = 0;
    int stored_4 = 0;
    int stored_5 = 0;
    int stored_6 = 0;
    uint tid = 0u;
    __local volatile int *v = 0;
    volatile uint kp_site = 0u;
    uint kp_mask = 0u;
    uint kp_value = 0u;
    uint kp_round = 0u;
    uint kp_verdict = 1u;
    do {
        if (kp_verdict == 1u) {
            switch (kp_site) {
            case 2u:
                goto kp_resume_2;
            case 4u:
                goto kp_resume_4;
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
            case 21u:
                goto kp_resume_21;
            case 23u:
                goto kp_resume_23;
            case 25u:
                goto kp_resume_25;
            case 27u:
                goto kp_resume_27;
            case 29u:
                goto kp_resume_29;
            }
            tid = (uint)get_local_id(0);
            sums[tid] = ii[(uint)get_group_id(0) * 128 + tid];
            kp_site = 2u;
            goto kp_pause;
        kp_resume_2:
            if (tid < 64) {
                sums[tid] += sums[tid + 64];
            }
            kp_site = 4u;
            goto kp_pause;
        kp_resume_4:
            if (tid < 32) {
                v = sums;
                stored = v[tid];
                stored += v[tid + 32];
                kp_mask = 0;
                kp_value = 0;
                kp_site = 7u;
                goto kp_pause;
            kp_resume_7:
                v[tid] = stored;
                kp_mask = 0;
                kp_value = 0;
                kp_site = 9u;
                goto kp_pause;
            kp_resume_9:
                stored_2 = v[tid];
                stored_2 += v[tid + 16];
                kp_mask = 0;
                kp_value = 0;
                kp_site = 11u;
                goto kp_pause;
            kp_resume_11:
                v[tid] = stored_2;
                kp_mask = 0;
                kp_value = 0;
                kp_site = 13u;
                goto kp_pause;
            kp_resume_13:
                stored_3 = v[tid];
                stored_3 += v[tid + 8];
                kp_mask = 0;
                kp_value = 0;
                kp_site = 15u;
                goto kp_pause;
            kp_resume_15:
                v[tid] = stored_3;
                kp_mask = 0;
                kp_value = 0;
                kp_site = 17u;
                goto kp_pause;
            kp_resume_17:
                stored_4 = v[tid];
                stored_4 += v[tid + 4];
                kp_mask = 0;
                kp_value = 0;
                kp_site = 19u;
                goto kp_pause;
            kp_resume_19:
                v[tid] = stored_4;
                kp_mask = 0;
                kp_value = 0;
                kp_site = 21u;
                goto kp_pause;
            kp_resume_21:
                stored_5 = v[tid];
                stored_5 += v[tid + 2];
                kp_mask = 0;
                kp_value = 0;
                kp_site = 23u;
                goto kp_pause;
            kp_resume_23:
                v[tid] = stored_5;
                kp_mask = 0;
                kp_value = 0;
                kp_site = 25u;
                goto kp_pause;
            kp_resume_25:
                stored_6 = v[tid];
                stored_6 += v[tid + 1];
                kp_mask = 0;
                kp_value = 0;
                kp_site = 27u;
                goto kp_pause;
            kp_resume_27:
                v[tid] = stored_6;
                kp_mask = 0;
                kp_value = 0;
                kp_site = 29u;
                goto kp_pause;
            kp_resume_29:;
            }
            if (tid == 0) {
                io[(uint)get_group_id(0)] = sums[0];
            }
            kp_site = 4294967294u;
        }
    kp_pause:
        kp_verdict = kp_schedule(kp_site, kp_mask, kp_value, ++kp_round, kp_verdict, kp_words, kp_rounds, kp_sites, kp_masks);
    } while (kp_verdict != 2u);
}
#endif

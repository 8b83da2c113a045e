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

// Threads past the end of the data return before the barriers that the others reach.
// launch: grid=3,1,1 block=128,1,1 shared=0
#ifdef __NV_CL_C_VERSION
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int tile_storage[128];
    __local int *tile = KP_HIDDEN(tile_storage);
    const int count = 301;
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    if (i >= count) {
        return;
    }
    int live = min(128, count - (i - t));
    tile[t] = ii[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int mirrored = tile[live - 1 - t];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    tile[t] = mirrored * 2 + t;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[i] = tile[(t + 37) % live];
    fo[i] = fi[i] + 5.0f;
}
#else
// Not all threads reach each barrier above. Here they do, and skip the work that is not theirs.
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int tile_storage[128];
    __local int *tile = KP_HIDDEN(tile_storage);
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
    int count = 0;
    int t = 0;
    int i = 0;
    int live = 0;
    int mirrored = 0;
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
            case 6u:
                goto kp_resume_6;
            }
            count = 301;
            t = (uint)get_local_id(0);
            i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
            if (i >= count) {
                goto kp_done;
            }
            live = min(128, count - (i - t));
            tile[t] = ii[i];
            kp_site = 2u;
            goto kp_pause;
        kp_resume_2:
            mirrored = tile[live - 1 - t];
            kp_site = 4u;
            goto kp_pause;
        kp_resume_4:
            tile[t] = mirrored * 2 + t;
            kp_site = 6u;
            goto kp_pause;
        kp_resume_6:
            io[i] = tile[(t + 37) % live];
            fo[i] = fi[i] + 5.0f;
        kp_done:
            kp_site = 4294967294u;
        }
    kp_pause:
        kp_verdict = kp_schedule(kp_site, kp_mask, kp_value, ++kp_round, kp_verdict, kp_words, kp_rounds, kp_sites, kp_masks);
    } while (kp_verdict != 2u);
}
#endif

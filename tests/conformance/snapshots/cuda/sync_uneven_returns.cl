// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
#endif

typedef struct {
    __global int **io;
    int *i;
    int *value;
    int (*history)[3];
} k_lambda;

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

void kp_block_exchange(uint word, __local uint *kp_words) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_words[kp_thread()] = word;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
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
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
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

int kp_syncthreads_count(int predicate, __local uint *kp_words) {
    int count = 0;
#ifdef __NV_CL_C_VERSION
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; bar.red.popc.u32 %0, 0, p; }" : "=r"(count) : "r"(predicate) : "memory");
#else
    kp_block_exchange(predicate != 0, kp_words);
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (uint thread = 0; thread < kp_threads(); ++thread) {
        count += kp_words[thread];
    }
#endif
    return count;
}

// Threads leave a loop of barriers at different times, inside a helper and a lambda.
// launch: grid=2,1,1 block=128,1,1 shared=0
bool step_(__local int *tile, int round_, int *value) {
    if ((uint)get_local_id(0) >= kp_sar(128, round_)) {
        return false;
    }
    tile[(uint)get_local_id(0)] = *value;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    *value += tile[(uint)get_local_id(0) ^ 1];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return true;
}

void k_lambda_call(const k_lambda *self) {
    (*self->io)[*self->i] = *self->value + (*self->history)[*self->i % 3];
}

#ifdef __NV_CL_C_VERSION
// Intel's vectoriser goes wrong where work-items differ in how they use their own arrays.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_HIDDEN(kp_words_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __local int tile_storage[128];
    __local int *tile = KP_HIDDEN(tile_storage);
    int value = ii[i];
    int history[3] = {1, 2, 3};
    k_lambda finish = {&io, &i, &value, &history};
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (int round_ = 0; round_ < 3; ++round_) {
        if (!step_(tile, round_, &value)) {
            k_lambda_call(&finish);
            return;
        }
        history[round_] += value;
    }
    fo[i] = kp_syncthreads_count(value > 0, kp_words);
    k_lambda_call(&finish);
}
#else
// Not all threads reach each barrier above. Here they do, and skip the work that is not theirs.
// Intel's vectoriser goes wrong where work-items differ in how they use their own arrays.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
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
    int i = 0;
    int value = 0;
    int history[3] = {0};
    k_lambda finish = {0};
    int round_ = 0;
    uchar step_2 = false;
    __local int *volatile tile_2 = 0;
    int round_2 = 0;
    int *value_2 = 0;
    int syncthreads_count = 0;
    int predicate = 0;
    int count = 0;
    volatile uint kp_site = 0u;
    uint kp_mask = 0u;
    uint kp_value = 0u;
    uint kp_round = 0u;
    uint kp_verdict = 1u;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    do {
        if (kp_verdict == 1u) {
        kp_dispatch:
            switch (kp_site) {
            case 2u:
                goto kp_resume_2;
            case 4u:
                goto kp_resume_4;
            case 6u:
                goto kp_resume_6;
            case 8u:
                goto kp_resume_8;
            }
            i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
            value = ii[i];
            {
                int kp_values[3] = {1, 2, 3};
                for (unsigned kp_i = 0; kp_i < sizeof(kp_values) / sizeof(int); ++kp_i)
                    ((int *)history)[kp_i] = ((int *)kp_values)[kp_i];
            }
            finish = (k_lambda){&io, &i, &value, &history};
            round_ = 0;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
            for (; round_ < 3; ++round_) {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                kp_site = 6u;
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                goto kp_dispatch;
            kp_resume_6:
                tile_2 = tile;
                round_2 = round_;
                value_2 = &value;
                if ((uint)get_local_id(0) >= kp_sar(128, round_2)) {
                    step_2 = false;
                    goto kp_returned_1;
                }
                tile_2[(uint)get_local_id(0)] = *value_2;
                kp_site = 2u;
                goto kp_pause;
            kp_resume_2:
                *value_2 += tile_2[(uint)get_local_id(0) ^ 1];
                kp_site = 4u;
                goto kp_pause;
            kp_resume_4:
                step_2 = true;
            kp_returned_1:
                if (!step_2) {
                    k_lambda_call(&finish);
                    goto kp_done;
                }
                history[round_] += value;
            }
            predicate = value > 0;
            count = 0;
            kp_value = predicate != 0;
            kp_site = 8u;
            goto kp_pause;
        kp_resume_8:
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
            for (uint thread = 0; thread < kp_threads(); ++thread) {
                count += kp_words[thread];
            }
            syncthreads_count = count;
            fo[i] = syncthreads_count;
            k_lambda_call(&finish);
        kp_done:
            kp_site = 4294967294u;
        }
    kp_pause:
        kp_verdict = kp_schedule(kp_site, kp_mask, kp_value, ++kp_round, kp_verdict, kp_words, kp_rounds, kp_sites, kp_masks);
    } while (kp_verdict != 2u);
}
#endif

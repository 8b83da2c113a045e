// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

uint kp_atomicInc_global(__global uint *address, uint value) {
    uint old = 0;
#ifdef __NV_CL_C_VERSION
    if (false) {
        asm volatile("atom.shared.inc.u32 %0, [%1], %2;" : "=r"(old) : "l"((ulong)address), "r"(value) : "memory");
    } else {
        asm volatile("atom.global.inc.u32 %0, [%1], %2;" : "=r"(old) : "l"((ulong)address), "r"(value) : "memory");
    }
#else
    {
        uint expected;
        uint seen = 0;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        do {
#ifdef cl_intel_vec_len_hint
            __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            expected = seen;
            old = expected;
            seen = atomic_cmpxchg(address, expected, old >= value ? 0 : old + 1);
        } while (seen != expected);
    }
#endif
    return old;
}

uint kp_atomicInc_local(__local uint *address, uint value) {
    uint old = 0;
#ifdef __NV_CL_C_VERSION
    if (true) {
        asm volatile("atom.shared.inc.u32 %0, [%1], %2;" : "=r"(old) : "l"((ulong)address), "r"(value) : "memory");
    } else {
        asm volatile("atom.global.inc.u32 %0, [%1], %2;" : "=r"(old) : "l"((ulong)address), "r"(value) : "memory");
    }
#else
    {
        uint expected;
        uint seen = 0;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        do {
#ifdef cl_intel_vec_len_hint
            __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            expected = seen;
            old = expected;
            seen = atomic_cmpxchg(address, expected, old >= value ? 0 : old + 1);
        } while (seen != expected);
    }
#endif
    return old;
}

uint kp_atomicDec_global(__global uint *address, uint value) {
    uint old = 0;
#ifdef __NV_CL_C_VERSION
    if (false) {
        asm volatile("atom.shared.dec.u32 %0, [%1], %2;" : "=r"(old) : "l"((ulong)address), "r"(value) : "memory");
    } else {
        asm volatile("atom.global.dec.u32 %0, [%1], %2;" : "=r"(old) : "l"((ulong)address), "r"(value) : "memory");
    }
#else
    {
        uint expected;
        uint seen = 0;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        do {
#ifdef cl_intel_vec_len_hint
            __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            expected = seen;
            old = expected;
            seen = atomic_cmpxchg(address, expected, old == 0 || old > value ? value : old - 1);
        } while (seen != expected);
    }
#endif
    return old;
}

uint kp_atomicDec_local(__local uint *address, uint value) {
    uint old = 0;
#ifdef __NV_CL_C_VERSION
    if (true) {
        asm volatile("atom.shared.dec.u32 %0, [%1], %2;" : "=r"(old) : "l"((ulong)address), "r"(value) : "memory");
    } else {
        asm volatile("atom.global.dec.u32 %0, [%1], %2;" : "=r"(old) : "l"((ulong)address), "r"(value) : "memory");
    }
#else
    {
        uint expected;
        uint seen = 0;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        do {
#ifdef cl_intel_vec_len_hint
            __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            expected = seen;
            old = expected;
            seen = atomic_cmpxchg(address, expected, old == 0 || old > value ? value : old - 1);
        } while (seen != expected);
    }
#endif
    return old;
}

// atomicInc and atomicDec wrap at their limit; exchanges return the old value.
// launch: grid=2,1,1 block=128,1,1 shared=0
// In Intel's vectors, a work-item that holds a lock would wait for those that want it.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    __local uint rings_storage[8];
    __local uint *rings = KP_OPAQUE(rings_storage);
    __local int slots_storage[128];
    __local int *slots = KP_OPAQUE(slots_storage);
    __global uint *counters = (__global uint *)io;
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    if (t < 8) {
        rings[t] = t < 4 ? 0 : 99;
    }
    slots[t] = ii[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_atomicInc_global(&counters[ii[i] & 7], 10u);
    kp_atomicDec_global(&counters[8 + (ii[i] & 7)], 12u);
    if (ii[i] > 0) {
        kp_atomicInc_local(&rings[2 * (t & 3)], 6u);
    } else {
        kp_atomicDec_local(&rings[2 * (t & 3) + 1], 6u);
    }
    int old = atomic_xchg(&slots[127 - t], t);
    int missed = atomic_cmpxchg(&slots[127 - t], -1, 5000);
    int hit = atomic_cmpxchg(&slots[127 - t], t, old * 3);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[256 + i] = slots[t] + missed + 2 * hit;
    io[512 + i] = rings[t % 8];
    atomic_xchg(&fo[i], fi[i]);
    fo[256 + i] = atomic_xchg(&fo[i], 1.5f);
}

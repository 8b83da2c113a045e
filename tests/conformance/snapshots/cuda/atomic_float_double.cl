// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

float kp_atomicAdd_float_ptr_float_local(__local float *address, float value) {
    float old = 0;
#ifdef __NV_CL_C_VERSION
    if (true) {
        asm volatile("atom.shared.add.f32 %0, [%1], %2;" : "=f"(old) : "l"((ulong)address), "f"(value) : "memory");
    } else {
        asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"((ulong)address), "f"(value) : "memory");
    }
#else
    {
        uint expected;
        uint seen = 0;
        do {
#ifdef cl_intel_vec_len_hint
            __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            expected = seen;
            old = as_float(expected);
            seen = atomic_cmpxchg((__local uint *)address, expected, as_uint(old + value));
        } while (seen != expected);
    }
#endif
    return old;
}

float kp_atomicAdd_float_ptr_float_global(__global float *address, float value) {
    float old = 0;
#ifdef __NV_CL_C_VERSION
    if (false) {
        asm volatile("atom.shared.add.f32 %0, [%1], %2;" : "=f"(old) : "l"((ulong)address), "f"(value) : "memory");
    } else {
        asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"((ulong)address), "f"(value) : "memory");
    }
#else
    {
        uint expected;
        uint seen = 0;
        do {
#ifdef cl_intel_vec_len_hint
            __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            expected = seen;
            old = as_float(expected);
            seen = atomic_cmpxchg((__global uint *)address, expected, as_uint(old + value));
        } while (seen != expected);
    }
#endif
    return old;
}

double kp_atomicAdd_double_ptr_double_local(__local double *address, double value) {
    double old = 0;
#ifdef __NV_CL_C_VERSION
    if (true) {
        asm volatile("atom.shared.add.f64 %0, [%1], %2;" : "=d"(old) : "l"((ulong)address), "d"(value) : "memory");
    } else {
        asm volatile("atom.global.add.f64 %0, [%1], %2;" : "=d"(old) : "l"((ulong)address), "d"(value) : "memory");
    }
#else
    {
        ulong expected;
        ulong seen = 0;
        do {
#ifdef cl_intel_vec_len_hint
            __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            expected = seen;
            old = as_double((long)expected);
            seen = atom_cmpxchg((__local ulong *)address, expected, (ulong)as_long(old + value));
        } while (seen != expected);
    }
#endif
    return old;
}

double kp_atomicAdd_double_ptr_double_global(__global double *address, double value) {
    double old = 0;
#ifdef __NV_CL_C_VERSION
    if (false) {
        asm volatile("atom.shared.add.f64 %0, [%1], %2;" : "=d"(old) : "l"((ulong)address), "d"(value) : "memory");
    } else {
        asm volatile("atom.global.add.f64 %0, [%1], %2;" : "=d"(old) : "l"((ulong)address), "d"(value) : "memory");
    }
#else
    {
        ulong expected;
        ulong seen = 0;
        do {
#ifdef cl_intel_vec_len_hint
            __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            expected = seen;
            old = as_double((long)expected);
            seen = atom_cmpxchg((__global ulong *)address, expected, (ulong)as_long(old + value));
        } while (seen != expected);
    }
#endif
    return old;
}

// Float and double atomicAdd on exactly representable values, in shared and global memory.
// launch: grid=4,1,1 block=128,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    __local float bins_storage[16];
    __local float *bins = KP_OPAQUE(bins_storage);
    __local double precise_storage[4];
    __local double *precise = KP_OPAQUE(precise_storage);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    if (t < 16) {
        bins[t] = 0.0f;
    }
    if (t < 4) {
        precise[t] = 1e10;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_atomicAdd_float_ptr_float_local(&bins[ii[i] & 15], fi[i]);
    kp_atomicAdd_double_ptr_double_local(&precise[t & 3], (double)fi[i + 512]);
    kp_atomicAdd_double_ptr_double_global((__global double *)io + (t & 7), fi[i] + 65536.0 * ii[i]);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (t < 16) {
        kp_atomicAdd_float_ptr_float_global(&fo[t], bins[t]);
    }
    if (t < 4) {
        fo[16 + 4 * (uint)get_group_id(0) + t] = (float)(precise[t] - 1e10);
    }
    kp_atomicAdd_float_ptr_float_global(&fo[512 + i], fi[i]);
    io[512 + i] = convert_int_sat(kp_atomicAdd_float_ptr_float_global(&fo[512 + i], 8.0f) * 256.0f);
}

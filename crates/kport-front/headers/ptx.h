// The PTX instructions that have a portable translation. `opcode.types d, a, b;` calls __ptx_opcode_types(a, b),
// and `mov.u32 d, %register;` calls __ptx_register().

__device__ unsigned __ptx_laneid() { return __kp_lane(); }
__device__ unsigned __ptx_warpid() { return __kp_thread() / 32; }
__device__ unsigned __ptx_lanemask_eq() { return 1u << __kp_lane(); }
__device__ unsigned __ptx_lanemask_lt() { return (1u << __kp_lane()) - 1; }
__device__ unsigned __ptx_lanemask_le() { return (2u << __kp_lane()) - 1; }
__device__ unsigned __ptx_lanemask_gt() { return ~__ptx_lanemask_le(); }
__device__ unsigned __ptx_lanemask_ge() { return ~__ptx_lanemask_lt(); }
#define __KP_REGISTER(name, variable)                                   \
    __device__ unsigned __ptx_##name##_x() { return variable.x; }       \
    __device__ unsigned __ptx_##name##_y() { return variable.y; }       \
    __device__ unsigned __ptx_##name##_z() { return variable.z; }
__KP_REGISTER(tid, threadIdx) __KP_REGISTER(ntid, blockDim) __KP_REGISTER(ctaid, blockIdx) __KP_REGISTER(nctaid, gridDim)

#define __KP_PTX_1(name, T, result) __device__ T __ptx_##name(T a) { return result; }
#define __KP_PTX_2(name, T, result) __device__ T __ptx_##name(T a, T b) { return result; }
#define __KP_PTX_3(name, T, result) __device__ T __ptx_##name(T a, T b, T c) { return result; }
#define __KP_PTX_INTEGERS(type, T)                                                                            \
    __KP_PTX_1(mov_##type, T, a) __KP_PTX_2(add_##type, T, 0ul + a + b) __KP_PTX_2(sub_##type, T, 0ul + a - b) \
    __KP_PTX_2(mul_lo_##type, T, 1ul * a * b) __KP_PTX_3(mad_lo_##type, T, 1ul * a * b + c)                   \
    __KP_PTX_2(min_##type, T, min(a, b)) __KP_PTX_2(max_##type, T, max(a, b))
__KP_PTX_INTEGERS(s32, int) __KP_PTX_INTEGERS(u32, unsigned) __KP_PTX_INTEGERS(s64, long) __KP_PTX_INTEGERS(u64, unsigned long)
__KP_PTX_2(mul_hi_s32, int, __mulhi(a, b)) __KP_PTX_2(mul_hi_u32, unsigned, __umulhi(a, b))
__KP_PTX_2(mul_hi_u64, unsigned long, __umul64hi(a, b)) __KP_PTX_3(mad_hi_u32, unsigned, __umulhi(a, b) + c)
__KP_PTX_1(mov_b32, unsigned, a) __KP_PTX_1(not_b32, unsigned, ~a) __KP_PTX_2(and_b32, unsigned, a & b)
__KP_PTX_2(or_b32, unsigned, a | b) __KP_PTX_2(xor_b32, unsigned, a ^ b) __KP_PTX_2(shl_b32, unsigned, __kp_shl(a, b))
__KP_PTX_2(shr_u32, unsigned, __kp_shr(a, b)) __KP_PTX_2(shr_s32, int, __kp_sar(a, b))
__KP_PTX_1(popc_b32, unsigned, __popc(a)) __KP_PTX_1(clz_b32, unsigned, __clz(a)) __KP_PTX_1(brev_b32, unsigned, __brev(a))
__KP_PTX_1(bfind_u32, unsigned, 31 - __clz(a))
__KP_PTX_3(bfe_u32, unsigned, __kp_shr(a, b & 255) & (__kp_shl(1, c & 255) - 1))
__KP_PTX_3(shf_l_wrap_b32, unsigned, __funnelshift_l(a, b, c)) __KP_PTX_3(shf_r_wrap_b32, unsigned, __funnelshift_r(a, b, c))
__KP_PTX_3(vabsdiff4_u32_u32_u32_add, unsigned, __dp4a(__vabsdiffu4(a, b), 0x01010101u, c))
__KP_PTX_3(dp4a_s32_s32, int, __dp4a(a, b, c)) __KP_PTX_3(dp4a_u32_u32, unsigned, __dp4a(a, b, c))

__device__ unsigned __ptx_bfi_b32(unsigned field, unsigned base, unsigned start, unsigned length) {
    unsigned mask = __kp_shl(__kp_shl(1, length & 255) - 1, start & 255);
    return (base & ~mask) | (__kp_shl(field, start & 255) & mask);
}

__device__ unsigned __ptx_lop3_b32(unsigned a, unsigned b, unsigned c, unsigned table) {
    unsigned result = 0;
    for (int row = 0; row < 8; ++row)
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}


#define __KP_PTX_APPROXIMATE(name, result) __KP_PTX_1(name##_approx_f32, float, result) __KP_PTX_1(name##_approx_ftz_f32, float, result)
__KP_PTX_APPROXIMATE(ex2, __exp2f(a)) __KP_PTX_APPROXIMATE(lg2, __log2f(a)) __KP_PTX_APPROXIMATE(sin, __sinf(a))
__KP_PTX_APPROXIMATE(cos, __cosf(a)) __KP_PTX_APPROXIMATE(rcp, __fdividef(1, a)) __KP_PTX_APPROXIMATE(rsqrt, rsqrtf(a))
__KP_PTX_APPROXIMATE(sqrt, __kp_opencl_sqrt(a)) __KP_PTX_APPROXIMATE(tanh, tanhf(a))
__KP_PTX_2(add_f32, float, a + b) __KP_PTX_2(mul_f32, float, a * b) __KP_PTX_2(add_rn_f32, float, __fadd_rn(a, b))
__KP_PTX_2(mul_rn_f32, float, __fmul_rn(a, b)) __KP_PTX_3(fma_rn_f32, float, fmaf(a, b, c)) __KP_PTX_3(fma_rn_f64, double, fma(a, b, c))
__KP_PTX_2(min_f32, float, fminf(a, b)) __KP_PTX_2(max_f32, float, fmaxf(a, b)) __KP_PTX_1(abs_f32, float, fabsf(a))
__device__ int __ptx_cvt_rni_s32_f32(float a) { return __float2int_rn(a); }

__opencl("vload_half(0, (const half *)$0)") float __kp_load_private_half(const unsigned short *);
__role(effect) __opencl("vstore_half_rte($0, 0, (half *)$1)") void __kp_store_private_half(float, unsigned short *);
__role(effect) __opencl("vstore_half_rte($0, 0, (half *)$1)") void __kp_store_private_half(double, unsigned short *);
__device__ float __ptx_cvt_f32_f16(unsigned short a) { return __kp_load_private_half(&a); }
__device__ unsigned short __ptx_cvt_rn_f16_f32(float a) { unsigned short d; __kp_store_private_half(a, &d); return d; }
__device__ unsigned short __ptx_cvt_rn_f16_f64(double a) { unsigned short d; __kp_store_private_half(a, &d); return d; }

// With no count of threads, every numbered barrier waits for the whole block.
__device__ void __ptx_bar_sync(unsigned) { __syncthreads(); }
__device__ void __ptx_barrier_sync(unsigned) { __syncthreads(); }
__device__ void __ptx_barrier_sync_aligned(unsigned) { __syncthreads(); }
__device__ void __ptx_bar_warp_sync(unsigned mask) { __syncwarp(mask); }
__device__ void __barrier_sync(unsigned) { __syncthreads(); }
__device__ void __ptx_membar_sys() { __threadfence_system(); }
__device__ void __ptx_membar_cta() { __threadfence_block(); }
__device__ void __ptx_membar_gl() { __threadfence(); }
__device__ void __ptx_trap() { __trap(); }

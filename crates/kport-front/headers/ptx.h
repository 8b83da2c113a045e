// The PTX instructions that have a portable translation. `opcode.types d, a, b;` calls __ptx_opcode_types(a, b), or else
// __ptx_opcode<type>(a, b), and `mov.u32 d, %register;` calls __ptx_register(). Loads and stores need no function.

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

#define __KP_PTX_ANY(name, Result, parameters, result) template <class T> __device__ Result __ptx_##name parameters { return result; }

__KP_PTX_ANY(mov, T, (T a), a) __KP_PTX_ANY(selp, T, (T a, T b, bool p), p ? a : b) __KP_PTX_ANY(not, T, (T a), (std::is_same_v<T, bool> ? !a : ~a))
__KP_PTX_ANY(and, T, (T a, T b), a & b) __KP_PTX_ANY(or, T, (T a, T b), a | b) __KP_PTX_ANY(xor, T, (T a, T b), a ^ b)
__KP_PTX_ANY(add, T, (T a, T b), a + b) __KP_PTX_ANY(sub, T, (T a, T b), a - b) __KP_PTX_ANY(neg, T, (T a), -a)
__KP_PTX_ANY(mul, T, (T a, T b), a * b) __KP_PTX_ANY(div, T, (T a, T b), a / b) __KP_PTX_ANY(rem, T, (T a, T b), a % b)
__KP_PTX_ANY(min, T, (T a, T b), min(a, b)) __KP_PTX_ANY(max, T, (T a, T b), max(a, b)) __KP_PTX_ANY(abs, T, (T a), abs(a))
__KP_PTX_ANY(div_rn, T, (T a, T b), a / b) __KP_PTX_ANY(rcp_rn, T, (T a), 1 / a) __KP_PTX_ANY(sqrt_rn, T, (T a), sqrt(a))
__KP_PTX_ANY(shl, T, (T a, unsigned b), b < 8 * sizeof(T) ? a << b : 0) __KP_PTX_ANY(shr, T, (T a, unsigned b), b < 8 * sizeof(T) ? a >> b : a < 0 ? -1 : 0)
__KP_PTX_2(div_approx_f32, float, __fdividef(a, b)) __KP_PTX_2(div_full_f32, float, a / b) __KP_PTX_2(sub_rn_f32, float, __fsub_rn(a, b))
__KP_PTX_2(add_rn_f64, double, __dadd_rn(a, b)) __KP_PTX_2(mul_rn_f64, double, __dmul_rn(a, b)) __KP_PTX_2(mul_hi_s64, long, __mul64hi(a, b))
__KP_PTX_3(mad_hi_u64, unsigned long, __umul64hi(a, b) + c) __KP_PTX_3(shf_l_clamp_b32, unsigned, __funnelshift_lc(a, b, c))
__KP_PTX_3(shf_r_clamp_b32, unsigned, __funnelshift_rc(a, b, c))
__device__ unsigned long __ptx_mul_wide_u32(unsigned a, unsigned b) { return 1ul * a * b; }
__device__ long __ptx_mul_wide_s32(int a, int b) { return 1l * a * b; }
__device__ unsigned long __ptx_mad_wide_u32(unsigned a, unsigned b, unsigned long c) { return 1ul * a * b + c; }
__device__ unsigned __ptx_popc_b64(unsigned long a) { return __popcll(a); }
__device__ unsigned __ptx_clz_b64(unsigned long a) { return __clzll(a); }
__device__ unsigned __ptx_bfind_u64(unsigned long a) { return 63 - __clzll(a); }
__device__ unsigned long __ptx_bfe_u64(unsigned long a, unsigned start, unsigned length) {
    return __ptx_shr(a, start & 255) & (__ptx_shl(1ul, length & 255) - 1);
}
// The high bit of a selector asks for the byte's sign.
__device__ unsigned __ptx_prmt_b32(unsigned a, unsigned b, unsigned selectors) {
    unsigned bytes = __byte_perm(a, b, selectors & 0x7777), signs = __byte_perm(0xff00, 0, selectors >> 3 & 0x1111);
    return (bytes & ~signs) | ((bytes >> 7 & 0x01010101) * 255 & signs);
}
#define __KP_PTX_TEST(name, holds) __KP_PTX_ANY(setp_##name, bool, (T a, T b), holds) __KP_PTX_ANY(setp_p_##name, bool, (T a, T b), !(holds))
__KP_PTX_TEST(eq, a == b) __KP_PTX_TEST(ne, a < b || a > b) __KP_PTX_TEST(neu, a != b) __KP_PTX_TEST(lt, a < b) __KP_PTX_TEST(le, a <= b)
__KP_PTX_TEST(gt, a > b) __KP_PTX_TEST(ge, a >= b) __KP_PTX_TEST(lo, a < b) __KP_PTX_TEST(ls, a <= b) __KP_PTX_TEST(hi, a > b) __KP_PTX_TEST(hs, a >= b)
#define __KP_PTX_TO(type, To)                                                                               \
    template <class T, class = std::enable_if_t<std::is_integral_v<T>>> __device__ To __ptx_cvt_##type(T a) { return a; } \
    __KP_PTX_ANY(cvt_rzi_##type, To, (T a), a)
__KP_PTX_TO(u16, unsigned short) __KP_PTX_TO(s32, int) __KP_PTX_TO(u32, unsigned) __KP_PTX_TO(s64, long) __KP_PTX_TO(u64, unsigned long)
__KP_PTX_ANY(cvt_rn_f32, float, (T a), a) __KP_PTX_ANY(cvt_rn_f64, double, (T a), a)
__device__ double __ptx_cvt_f64_f32(float a) { return a; }

// Carry chains. The flag outlives a statement, and even a function.
__shared__ unsigned char __kp_carries[1024];
template <class T> __device__ T __kp_carried(T a, T b, bool subtracts, bool takes, bool gives) {
    std::make_unsigned_t<T> left = a, right = b, carry = takes ? __kp_carries[__kp_thread()] : 0, result = subtracts ? left - right - carry : left + right + carry;
    if (gives) __kp_carries[__kp_thread()] = subtracts ? left < right || (left == right && carry) : result < left || (result == left && carry);
    return result;
}
template <class T> __device__ T __kp_high_product(T a, T b) {
    if constexpr (sizeof(T) == 4) return std::is_signed_v<T> ? __mulhi(a, b) : __umulhi(a, b);
    else return std::is_signed_v<T> ? __mul64hi(a, b) : __umul64hi(a, b);
}
#define __KP_PTX_CHAIN(c, cc, takes, gives)                                                                   \
    __KP_PTX_ANY(add##c##cc, T, (T a, T b), __kp_carried(a, b, false, takes, gives))                          \
    __KP_PTX_ANY(sub##c##cc, T, (T a, T b), __kp_carried(a, b, true, takes, gives))                           \
    __KP_PTX_ANY(mad##c##_lo##cc, T, (T a, T b, T sum), __kp_carried(T(1ul * a * b), sum, false, takes, gives)) \
    __KP_PTX_ANY(mad##c##_hi##cc, T, (T a, T b, T sum), __kp_carried(__kp_high_product(a, b), sum, false, takes, gives))
__KP_PTX_CHAIN(, _cc, false, true) __KP_PTX_CHAIN(c, , true, false) __KP_PTX_CHAIN(c, _cc, true, true)

// A shuffle's `c` has a mask of the segment's bits in its second byte, and a limit in its first.
#define __KP_PTX_SHUFFLE(mode, source, test)                                                                  \
    __device__ int __kp_source_##mode(int b, int c) {                                                         \
        int lane = __kp_lane(), segment = c >> 8 & 31, limit = (lane & segment) | (c & 31 & ~segment), from = source; \
        return from test limit ? from : -1;                                                                   \
    }                                                                                                         \
    __device__ bool __ptx_shfl_p_sync_##mode##_b32(unsigned, int b, int c, unsigned) { return __kp_source_##mode(b & 31, c) >= 0; } \
    __device__ unsigned __ptx_shfl_sync_##mode##_b32(unsigned a, int b, int c, unsigned mask) {               \
        int from = __kp_source_##mode(b & 31, c);                                                             \
        return __shfl_sync(mask, a, from < 0 ? __kp_lane() : from);                                           \
    }
__KP_PTX_SHUFFLE(up, lane - b, >=) __KP_PTX_SHUFFLE(down, lane + b, <=) __KP_PTX_SHUFFLE(bfly, lane ^ b, <=)
__KP_PTX_SHUFFLE(idx, (lane & segment) | (b & ~segment), <=)
__device__ unsigned __ptx_vote_sync_ballot_b32(bool p, unsigned mask) { return __ballot_sync(mask, p); }
__device__ bool __ptx_vote_sync_any_pred(bool p, unsigned mask) { return __any_sync(mask, p); }
__device__ bool __ptx_vote_sync_all_pred(bool p, unsigned mask) { return __all_sync(mask, p); }
__device__ unsigned __ptx_activemask_b32() { return __activemask(); }
__KP_PTX_ANY(match_any_sync, unsigned, (T a, unsigned mask), __match_any_sync(mask, a))

#define __KP_PTX_ATOMIC(name, function) \
    __KP_PTX_ANY(atom_##name, T, (T *a, T b), function(a, b)) __KP_PTX_ANY(red_##name, void, (T *a, T b), void(function(a, b)))
__KP_PTX_ATOMIC(add, atomicAdd) __KP_PTX_ATOMIC(min, atomicMin) __KP_PTX_ATOMIC(max, atomicMax) __KP_PTX_ATOMIC(and, atomicAnd)
__KP_PTX_ATOMIC(or, atomicOr) __KP_PTX_ATOMIC(xor, atomicXor) __KP_PTX_ATOMIC(inc, atomicInc) __KP_PTX_ATOMIC(dec, atomicDec)
template <class T> __role(emulated_swap) __device__ T __ptx_atom_exch(T *a, T b) { return atomicExch(a, b); }
template <class T> __role(emulated_swap) __device__ T __ptx_atom_cas(T *a, T b, T c) { return atomicCAS(a, b, c); }
__device__ void __ptx_fence() { __threadfence(); }
__device__ void __ptx_prefetch(const char *) {}
__device__ void __ptx_nanosleep_u32(unsigned) {}

// An address in shared memory is NVIDIA's own there, and elsewhere a distance from this variable.
__shared__ __align__(16) char __kp_shared_origin;
__device__ size_t __cvta_generic_to_shared(const volatile void *pointer) {
    size_t address;
    if (__kport_has_ptx) address = (unsigned)__kp_address(pointer);
    else address = (unsigned)((size_t)pointer - (size_t)&__kp_shared_origin + (1u << 30));
    return address;
}
__device__ void *__cvta_shared_to_generic(size_t address) {
    return (void *)((size_t)&__kp_shared_origin + (int)(address - __cvta_generic_to_shared(&__kp_shared_origin)));
}
// The atomic never runs. It makes the build refuse a pointer to a local variable or to constant memory.
__device__ bool __isGlobal(const volatile void *pointer) {
    if (blockDim.x == 0) atomicOr((unsigned *)pointer, 0u);
    return !__isShared(pointer);
}
__device__ size_t __cvta_generic_to_global(const volatile void *pointer) { return (size_t)pointer; }
__device__ void *__cvta_global_to_generic(size_t address) { return (void *)address; }
__device__ size_t __ptx_cvta_to_shared_u64(const void *pointer) { return __cvta_generic_to_shared(pointer); }
__KP_PTX_ANY(cvta_to_global, T, (T a), a) __KP_PTX_ANY(cvta_global, T, (T a), a)

// The copy is made at once.
__device__ void __ptx_cp_async(char *to, const char *from, unsigned bytes, unsigned given = 16) {
    for (unsigned i = 0; i < bytes; ++i) to[i] = i < given ? from[i] : 0;
}
__device__ void __ptx_cp_async_commit_group() {}
__device__ void __ptx_cp_async_wait_group(int) {}
__device__ void __ptx_cp_async_wait_all() {}

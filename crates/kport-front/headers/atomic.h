// Atomics. What OpenCL 1.2 lacks is a compare-and-swap loop, or on NVIDIA the instruction itself.

// $L is 1 if the first argument points to local memory.
__opencl("($L)") bool __isShared(const volatile void *);
__opencl("(ulong)$0") unsigned long __kp_address(const volatile void *);

#define __KP_ATOMIC(name, operation, role)                                                                    \
    __role(role) __opencl("atomic_" #operation) int name(int *, int);                                         \
    __role(role) __opencl("atomic_" #operation) unsigned name(unsigned *, unsigned);                          \
    __role(role) __opencl("atom_" #operation) long long name(long long *, long long);                         \
    __role(role) __opencl("atom_" #operation) unsigned long long name(unsigned long long *, unsigned long long);
__KP_ATOMIC(atomicAdd, add, atomic) __KP_ATOMIC(atomicSub, sub, atomic) __KP_ATOMIC(atomicExch, xchg, swap)
__KP_ATOMIC(atomicMin, min, atomic) __KP_ATOMIC(atomicMax, max, atomic) __KP_ATOMIC(atomicAnd, and, atomic)
__KP_ATOMIC(atomicOr, or, atomic) __KP_ATOMIC(atomicXor, xor, atomic)
__role(swap) __opencl("atomic_xchg") float atomicExch(float *, float);
__role(swap) __opencl("atomic_cmpxchg") int atomicCAS(int *, int, int);
__role(swap) __opencl("atomic_cmpxchg") unsigned atomicCAS(unsigned *, unsigned, unsigned);
__role(swap) __opencl("atom_cmpxchg") unsigned long long atomicCAS(unsigned long long *, unsigned long long, unsigned long long);

// The loop starts from a guess, since a plain read would race with the other threads' atomics.
#define __KP_UPDATE(name, T, Bits, to_bits, from_bits, updated, instruction, constraint)                      \
    __device__ T name(T *address, T value) {                                                                  \
        T old = 0;                                                                                            \
        if (__kport_has_ptx) {                                                                                 \
            if (__isShared(address))                                                                          \
                asm volatile("atom.shared." instruction " %0, [%1], %2;"                                      \
                             : "=" constraint(old) : "l"(__kp_address(address)), constraint(value) : "memory"); \
            else                                                                                              \
                asm volatile("atom.global." instruction " %0, [%1], %2;"                                      \
                             : "=" constraint(old) : "l"(__kp_address(address)), constraint(value) : "memory"); \
        } else {                                                                                              \
            Bits expected, seen = 0;                                                                          \
            do {                                                                                              \
                expected = seen;                                                                              \
                old = from_bits(expected);                                                                    \
                seen = atomicCAS((Bits *)address, expected, (Bits)to_bits(updated));                          \
            } while (seen != expected);                                                                       \
        }                                                                                                     \
        return old;                                                                                           \
    }
__KP_UPDATE(atomicAdd, float, unsigned, __float_as_uint, __uint_as_float, old + value, "add.f32", "f")
__KP_UPDATE(atomicAdd, double, unsigned long long, __double_as_longlong, __longlong_as_double, old + value, "add.f64", "d")
__KP_UPDATE(atomicInc, unsigned, unsigned, , , old >= value ? 0 : old + 1, "inc.u32", "r")
__KP_UPDATE(atomicDec, unsigned, unsigned, , , old == 0 || old > value ? value : old - 1, "dec.u32", "r")

// Works on the aligned word that holds the value.
__role(emulated_swap) __device__ unsigned short atomicCAS(unsigned short *address, unsigned short compare, unsigned short value) {
    unsigned shift = 8 * (__kp_address(address) & 2), mask = 0xffffu << shift;
    unsigned *word = (unsigned *)(address - shift / 16);
    unsigned expected, seen = 0;
    do {
        expected = (seen & ~mask) | (unsigned)compare << shift;
        seen = atomicCAS(word, expected, (expected & ~mask) | (unsigned)value << shift);
    } while (seen != expected && (seen & mask) == (expected & mask));
    return seen >> shift;
}

// OpenCL 1.2 has one scope, the device.
#define __KP_SCOPED(name, ...)                                                                                \
    template <class T, class... V> __VA_ARGS__ __device__ T name##_block(T *address, V... values) { return name(address, values...); } \
    template <class T, class... V> __VA_ARGS__ __device__ T name##_system(T *address, V... values) { return name(address, values...); }
__KP_SCOPED(atomicAdd) __KP_SCOPED(atomicSub) __KP_SCOPED(atomicMin) __KP_SCOPED(atomicMax) __KP_SCOPED(atomicAnd)
__KP_SCOPED(atomicOr) __KP_SCOPED(atomicXor) __KP_SCOPED(atomicInc) __KP_SCOPED(atomicDec)
__KP_SCOPED(atomicExch, __role(emulated_swap)) __KP_SCOPED(atomicCAS, __role(emulated_swap))

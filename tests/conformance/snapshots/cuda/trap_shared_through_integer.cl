// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// A store through a pointer whose space is chosen at run time is seen by a direct load.

// Reduced from a random kernel, so its result is the host compiler's.

// launch: grid=2,1,1 block=16,4,1 shared=0

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
#endif

#define THREADS 64u

typedef struct __attribute__((aligned(4))) {
    ulong v1;
    long v2;
    uint v3[3];
    long v4;
    uchar bits;
} S;

static long folded_1(void) {
    return 1l;
}

static long folded_minus132(void) {
    return -132l;
}

static long folded_minus1(void) {
    return -1l;
}

static long folded_42(void) {
    return 42l;
}

uint mix_(uint a, const int *b) {
    return (((uint)*b >> ((uint)-1 & 15)) / 4 - ((int)a ^ (uint)-1) % 7) ^ ((a >> ((int)a & 15)) ^ (a < a ? ~a : *b));
}

// Intel's vectoriser loses stores through a private address that has been an integer.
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
    uint value;
    const uint t = (uint)get_local_id(0) + (uint)get_local_size(0) * ((uint)get_local_id(1) + (uint)get_local_size(1) * (uint)get_local_id(2));
    const uint lane = t % 32;
    const uint id = (uint)get_group_id(0) * THREADS + t;
    __global uint *row = (__global uint *)io + 4 * id;
    __global uint *totals = (__global uint *)io + 1000;
    ulong sum = 0;
    uint u = ii[300 + (uint)get_group_id(0)];
    uint w = ii[400 + t / 32];
    __local uint rows_storage[4 * THREADS];
    __local uint *rows = KP_HIDDEN(rows_storage);
    __local uint *own = rows + 4 * t;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (int j = 0; j < 4; j++) {
        own[j] = j;
    }
    ulong v10 = ii[8 * id + 0];
    ulong v11 = ii[8 * id + 1] % 3;
    uint v12 = ii[8 * id + 2] % 3;
    S v13 = {(ulong)(id < own[(uint)200 % 4]), (long)id, {(uint)(v11 >> (v11 & 63)), (uint)v10}, (long)-1, 0u & 0x3u};
    int tmp;
    S v14[2] = {{(ulong)((int)((uint)v13.bits & 0x3u) >> (own[(uint)v11 % 4] & 31)), (long)(v12 ^ v12), {0}, (long)(*(own + (uint)40 % 4) * v11), 0u & 0x3u}, {(ulong)folded_1(), (long)(v13.v2 * v11), {(uint)folded_minus132(), (uint)(0377 & 1 ? sizeof(short) : v11), (uint)folded_minus1()}, (long)mix_(v12, (tmp = (int)((uint)v13.bits & 0x3u), &tmp)), 0u & 0x3u}};
    short v15 = id << ((int)((uint)v13.bits & 0x3u) & 31);
    {
        ulong p16 = folded_42() & 1 ? (ulong)&v12 | 0x300000000000000ul : (ulong)(own + v12 % 4) | 0x100000000000000ul;
        value = convert_short(v15) + own[(uint)71 % 4];
        (p16 >> 56) == 1 ? (*(__local uint *)(p16 & 0xfffffffffffffful) ^= value) : (*(uint *)(p16 & 0xfffffffffffffful) ^= value);
    }
    S v17 = {convert_short(v15) % (((v14 + (uint)170 % 2)->v1 & 63) + 1), (long)own[v12 % 4], {(uint)(*(own + (uint)78 % 4) % ((v10 & 63) + 1)), (uint)convert_short(v15), v12 ^ 0377}, (long)(own[(uint)v10 % 4] + v12), 0u & 0x3u};
    {
        uint (*range)[3] = &v17.v3;
        uint *cursor = *range;
        uint *end = *range + 3;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        for (; cursor != end; ++cursor) {
            uint element = *cursor;
            sum = sum * 1000003 + element;
        }
    }
    row[0] ^= sum;
    row[1] += (sum >> 32) ^ u ^ w;
}

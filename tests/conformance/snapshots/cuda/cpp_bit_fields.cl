// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// Signed and unsigned bit-fields truncate, wrap and pack into one word.
// launch: grid=2,1,1 block=64,1,1 shared=0
typedef struct __attribute__((aligned(4))) {
    uint bits;
} Header;

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local Header headers_storage[64];
    __local Header *headers = KP_OPAQUE(headers_storage);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    Header h = {(0u & 0x7u) | (((uint)0 & 0x7fu) << 3) | ((0u & 0xfffu) << 12) | ((0u & 0x1u) << 24)};
    h.bits = (h.bits & ~0x7u) | ((uint)ii[i] & 0x7u);
    h.bits = (h.bits & ~0x3f8u) | (((uint)(ii[i + 1] % 64) & 0x7fu) << 3);
    h.bits = (h.bits & ~0xfff000u) | (((uint)(ii[i + 2] * 9) & 0xfffu) << 12);
    h.bits = (h.bits & ~0x1000000u) | (((uint)(ii[i] > 0) & 0x1u) << 24);
    h.bits = (h.bits & ~0x7u) | ((uint)((int)(h.bits & 0x7u) + 5) & 0x7u);
    uint tmp = (h.bits >> 12) & 0xfffu;
    h.bits = (h.bits & ~0xfff000u) | (((uint)((int)((h.bits >> 12) & 0xfffu) + 1) & 0xfffu) << 12);
    headers[(uint)get_local_id(0)] = h;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    __local const Header *other = &headers[63 - (uint)get_local_id(0)];
    io[3 * i] = (int)(other->bits & 0x7u) + 8 * (int)((other->bits >> 12) & 0xfffu);
    io[3 * i + 1] = ((int)(other->bits << 22) >> 25) * (int)sizeof(Header);
    io[3 * i + 2] = ((int)(other->bits & 0x7u) - 4 < 0 ? 100 : 200) + (int)((other->bits >> 24) & 0x1u);
}

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
#endif

// Linked nodes across spaces, null shared pointers, unions of pointers and erased types.
// launch: grid=2,1,1 block=64,1,1 shared=0
typedef struct {
    ulong next;
    int value;
} Node;

typedef union {
    ulong ints;
    ulong floats;
} Either;

typedef struct {
    ulong from;
    ulong to;
    uchar negate;
} Args;

__constant int kOffsets[2] = {5, 9};

__constant int kWeights[3] = {1, 10, 100};

void *kp_memcpy(void *to, const void *from, ulong bytes) {
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (ulong i = 0; i < bytes; ++i) {
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}

void kp_sincosf(float x, float *sine, float *cosine) {
    *sine = sin(x);
    *cosine = cos(x);
}

int read_local(__local const void *p, int at) {
    return ((__local const int *)p)[at];
}

int read_constant(__constant void *p, int at) {
    return ((__constant int *)p)[at];
}

void copy(const Args *args) {
    ulong pointer;
    ulong pointer_2;
    int value = args->negate ? -(pointer = args->from, (pointer >> 56) == 1 ? *(__local const int *)(pointer & 0xfffffffffffffful) : (pointer >> 56) == 2 ? *(__constant int *)(pointer & 0xfffffffffffffful) : (pointer >> 56) == 3 ? *(const int *)(pointer & 0xfffffffffffffful) : *(__global const int *)pointer) : (pointer_2 = args->from, (pointer_2 >> 56) == 1 ? *(__local const int *)(pointer_2 & 0xfffffffffffffful) : (pointer_2 >> 56) == 2 ? *(__constant int *)(pointer_2 & 0xfffffffffffffful) : (pointer_2 >> 56) == 3 ? *(const int *)(pointer_2 & 0xfffffffffffffful) : *(__global const int *)pointer_2);
    ulong pointer_3 = args->to;
    (pointer_3 >> 56) == 1 ? (*(__local int *)(pointer_3 & 0xfffffffffffffful) = value) : (pointer_3 >> 56) == 3 ? (*(int *)(pointer_3 & 0xfffffffffffffful) = value) : (*(__global int *)pointer_3 = value);
}

#ifndef POCL_DEVICE_ADDRESS_BITS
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
    ulong pointer;
    ulong pointer_2;
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __local Node nodes_storage[64];
    __local Node *nodes = KP_HIDDEN(nodes_storage);
    __local int tile_storage[64] __attribute__((aligned(8)));
    __local int *tile = KP_HIDDEN(tile_storage);
    __local int counter_storage;
    __local int *counter = KP_HIDDEN(&counter_storage);
    int t = (uint)get_local_id(0);
    __global int *out = io + 6 * i;
    nodes[t] = (Node){t % 4 == 3 ? 0 : (ulong)&nodes[t + 1] | 0x100000000000000ul, ii[i]};
    tile[t] = ii[i + 128];
    if (t == 0) {
        *counter = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    Node head = {(ulong)&nodes[t] | 0x100000000000000ul, 7};
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (ulong at = (ulong)&head | 0x300000000000000ul; at; at = (at >> 56) == 1 ? ((__local Node *)(at & 0xfffffffffffffful))->next : (at >> 56) == 2 ? ((__constant Node *)(at & 0xfffffffffffffful))->next : (at >> 56) == 3 ? ((Node *)(at & 0xfffffffffffffful))->next : ((__global Node *)at)->next) {
        out[0] = out[0] * 3 + ((at >> 56) == 1 ? ((__local Node *)(at & 0xfffffffffffffful))->value : (at >> 56) == 2 ? ((__constant Node *)(at & 0xfffffffffffffful))->value : (at >> 56) == 3 ? ((Node *)(at & 0xfffffffffffffful))->value : ((__global Node *)at)->value);
    }
    ulong maybe = t % 3 ? 0 : (ulong)tile | 0x100000000000000ul;
    out[1] = maybe ? ((__local const int *)(maybe & 0xfffffffffffffful))[t] : -1;
    Either either;
    either.ints = t & 1 ? (ulong)(tile + t) | 0x100000000000000ul : (ulong)kOffsets | 0x200000000000000ul;
    ulong cursor = either.ints;
    (cursor += sizeof(int)) - sizeof(int);
    pointer = either.ints;
    out[2] = ((pointer >> 56) == 1 ? ((__local const int *)(pointer & 0xfffffffffffffful))[0] : (pointer >> 56) == 2 ? ((__constant int *)(pointer & 0xfffffffffffffful))[0] : (pointer >> 56) == 3 ? ((const int *)(pointer & 0xfffffffffffffful))[0] : ((__global const int *)pointer)[0]) + (long)(cursor - either.ints) / (long)sizeof(int) + read_local(tile, 63 - t) + read_constant(kOffsets, 1) + kWeights[t % 3];
    Args args = {(ulong)(tile + t) | 0x100000000000000ul, (ulong)(out + 3), ii[i] > 0};
    Args clone;
    kp_memcpy(&clone, &args, 24ul);
    copy(&clone);
    pointer_2 = t & 1 ? (ulong)counter | 0x100000000000000ul : (ulong)(io + 1000);
    (pointer_2 >> 56) == 1 ? atomic_add((__local int *)(pointer_2 & 0xfffffffffffffful), 1) : atomic_add((__global int *)pointer_2, 1);
    float4 quad_ = (float4)(fi[i], 1.0f, 2.0f, 3.0f);
    kp_sincosf(fi[i], (float *)&quad_ + 1, (float *)&quad_ + 3);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[4] = *counter;
    fo[i] = ((float *)(char *)((float *)&quad_ + 0))[t & 3];
}
#else
// PoCL miscompiles conditional barriers, so here the threads leave for one barrier and then resume.
// Intel's vectoriser loses stores through a private address that has been an integer.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local Node nodes_storage[64];
    __local Node *nodes = KP_HIDDEN(nodes_storage);
    __local int tile_storage[64] __attribute__((aligned(8)));
    __local int *tile = KP_HIDDEN(tile_storage);
    __local int counter_storage;
    __local int *counter = KP_HIDDEN(&counter_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    ulong pointer = 0;
    ulong pointer_2 = 0;
    int i = 0;
    int t = 0;
    __global int *out = 0;
    Node head = {0};
    ulong maybe = 0;
    Either either = {0};
    ulong cursor = 0;
    Args args = {0};
    Args clone = {0};
    float4 quad_ = (float4)(0);
    volatile uint kp_site = 0u;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    do {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        switch (kp_site) {
        case 2u:
            goto kp_resume_2;
        case 4u:
            goto kp_resume_4;
        }
        i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
        t = (uint)get_local_id(0);
        out = io + 6 * i;
        nodes[t] = (Node){t % 4 == 3 ? 0 : (ulong)&nodes[t + 1] | 0x100000000000000ul, ii[i]};
        tile[t] = ii[i + 128];
        if (t == 0) {
            *counter = 0;
        }
        kp_site = 2u;
        goto kp_pause;
    kp_resume_2:
        head = (Node){(ulong)&nodes[t] | 0x100000000000000ul, 7};
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        for (ulong at = (ulong)&head | 0x300000000000000ul; at; at = (at >> 56) == 1 ? ((__local Node *)(at & 0xfffffffffffffful))->next : (at >> 56) == 2 ? ((__constant Node *)(at & 0xfffffffffffffful))->next : (at >> 56) == 3 ? ((Node *)(at & 0xfffffffffffffful))->next : ((__global Node *)at)->next) {
            out[0] = out[0] * 3 + ((at >> 56) == 1 ? ((__local Node *)(at & 0xfffffffffffffful))->value : (at >> 56) == 2 ? ((__constant Node *)(at & 0xfffffffffffffful))->value : (at >> 56) == 3 ? ((Node *)(at & 0xfffffffffffffful))->value : ((__global Node *)at)->value);
        }
        maybe = t % 3 ? 0 : (ulong)tile | 0x100000000000000ul;
        out[1] = maybe ? ((__local const int *)(maybe & 0xfffffffffffffful))[t] : -1;
        either.ints = t & 1 ? (ulong)(tile + t) | 0x100000000000000ul : (ulong)kOffsets | 0x200000000000000ul;
        cursor = either.ints;
        (cursor += sizeof(int)) - sizeof(int);
        pointer = either.ints;
        out[2] = ((pointer >> 56) == 1 ? ((__local const int *)(pointer & 0xfffffffffffffful))[0] : (pointer >> 56) == 2 ? ((__constant int *)(pointer & 0xfffffffffffffful))[0] : (pointer >> 56) == 3 ? ((const int *)(pointer & 0xfffffffffffffful))[0] : ((__global const int *)pointer)[0]) + (long)(cursor - either.ints) / (long)sizeof(int) + read_local(tile, 63 - t) + read_constant(kOffsets, 1) + kWeights[t % 3];
        args = (Args){(ulong)(tile + t) | 0x100000000000000ul, (ulong)(out + 3), ii[i] > 0};
        kp_memcpy(&clone, &args, 24ul);
        copy(&clone);
        pointer_2 = t & 1 ? (ulong)counter | 0x100000000000000ul : (ulong)(io + 1000);
        (pointer_2 >> 56) == 1 ? atomic_add((__local int *)(pointer_2 & 0xfffffffffffffful), 1) : atomic_add((__global int *)pointer_2, 1);
        quad_ = (float4)(fi[i], 1.0f, 2.0f, 3.0f);
        kp_sincosf(fi[i], (float *)&quad_ + 1, (float *)&quad_ + 3);
        kp_site = 4u;
        goto kp_pause;
    kp_resume_4:
        out[4] = *counter;
        fo[i] = ((float *)(char *)((float *)&quad_ + 0))[t & 3];
        kp_site = 4294967294u;
    kp_pause:
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } while (kp_site != 4294967294u);
}
#endif

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// PoCL 7 would repeat these loads after a barrier, when the memory may have changed.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_LOAD_NOW(object) (*(volatile __typeof__(object) *)&(object))
#else
#define KP_LOAD_NOW(object) (object)
#endif

// A device function owns a __shared__ array that keeps its contents between calls.
// launch: grid=2,1,1 block=64,1,1 shared=0
int exchange(int value, int slot, bool store, __local int *mailbox) {
    if (store) {
        mailbox[(uint)get_local_id(0)] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int received = KP_LOAD_NOW(mailbox[slot]);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return received;
}

int peek_neighbour(__local int *mailbox) {
    return exchange(0, (uint)get_local_id(0) ^ 1, false, mailbox);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int mailbox_storage[64];
    __local int *mailbox = KP_OPAQUE(mailbox_storage);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int mirrored = exchange(ii[i], 63 - (uint)get_local_id(0), true, mailbox);
    io[i] = mirrored * 3 + peek_neighbour(mailbox);
    fo[i] = fi[i] + exchange(mirrored, 5, true, mailbox);
}

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// PoCL 7 would load these variables' values again after a barrier, when memory has changed.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_KEPT volatile
#define KP_KEEP(variable) variable = variable
#else
#define KP_KEPT
#define KP_KEEP(variable)
#endif

// A device function owns a __shared__ array that keeps its contents between calls.
// launch: grid=2,1,1 block=64,1,1 shared=0
int exchange(int value, int slot, bool store, __local int *mailbox) {
    if (store) {
        mailbox[(uint)get_local_id(0)] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    KP_KEPT int received = mailbox[slot]; KP_KEEP(received);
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
    KP_KEPT int mirrored = exchange(ii[i], 63 - (uint)get_local_id(0), true, mailbox); KP_KEEP(mirrored);
    io[i] = mirrored * 3 + peek_neighbour(mailbox);
    fo[i] = fi[i] + exchange(mirrored, 5, true, mailbox);
}

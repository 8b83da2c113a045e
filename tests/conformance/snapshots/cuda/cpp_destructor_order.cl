// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Destructors run in reverse order at scope exit, continue, break and early return.
// launch: grid=2,1,1 block=64,1,1 shared=0
typedef struct {
    uint *history;
    uint id;
} Trace;

Trace Trace_new(uint *h, uint n) {
    Trace self;
    self.history = h;
    self.id = n;
    *self.history = *self.history * 31 + self.id;
    return self;
}

void Trace_destroy(Trace *self) {
    *self->history = *self->history * 37 + self->id;
}

uint walk(uint *history, int bits) {
    Trace outer = Trace_new(history, 1);
    for (int j = 0; j < 4; ++j) {
        Trace inner = Trace_new(history, 2 + j);
        int code = (bits >> (2 * j)) & 3;
        if (code == 0) {
            Trace_destroy(&inner);
            continue;
        }
        if (code == 1) {
            Trace_destroy(&inner);
            break;
        }
        if (code == 2) {
            uint result = *history;
            Trace_destroy(&inner);
            Trace_destroy(&outer);
            return result;
        }
        Trace tmp = Trace_new(history, 9);
        Trace_destroy(&tmp);
        Trace_destroy(&inner);
    }
    uint result = 5;
    Trace_destroy(&outer);
    return result;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    uint history = ii[i];
    io[2 * i] = walk(&history, ii[i] + 1000);
    io[2 * i + 1] = history;
}

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    int items_[3];
} TopList_int_3_true;

typedef struct {
    float items_[2];
} TopList_float_2_false;

static TopList_int_3_true TopList_int_3_true_new(int worst) {
    TopList_int_3_true self;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (int j = 0; j < 3; ++j) {
        self.items_[j] = worst;
    }
    return self;
}

static TopList_float_2_false TopList_float_2_false_new(float worst) {
    TopList_float_2_false self;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (int j = 0; j < 2; ++j) {
        self.items_[j] = worst;
    }
    return self;
}

int TopList_int_3_true_last(const TopList_int_3_true *self) {
    return self->items_[3 - 1];
}

float TopList_float_2_false_last(const TopList_float_2_false *self) {
    return self->items_[2 - 1];
}

void TopList_int_3_true_offer(TopList_int_3_true *self, int value) {
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (int j = 0; j < 3; ++j) {
        if (true ? value > self->items_[j] : value < self->items_[j]) {
            int displaced = self->items_[j];
            self->items_[j] = value;
            value = displaced;
        }
    }
}

void TopList_float_2_false_offer(TopList_float_2_false *self, float value) {
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (int j = 0; j < 2; ++j) {
        if (false ? value > self->items_[j] : value < self->items_[j]) {
            float displaced = self->items_[j];
            self->items_[j] = value;
            value = displaced;
        }
    }
}

// Intel's vectoriser goes wrong where work-items differ in how they use their own arrays.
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
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    TopList_int_3_true high = TopList_int_3_true_new(-2000);
    TopList_float_2_false low = TopList_float_2_false_new(10.0f);
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (int j = 0; j < 8; ++j) {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        TopList_int_3_true_offer(&high, ii[i + j]);
        TopList_float_2_false_offer(&low, fi[i + j]);
    }
    io[i] = TopList_int_3_true_last(&high);
    fo[i] = TopList_float_2_false_last(&low);
}

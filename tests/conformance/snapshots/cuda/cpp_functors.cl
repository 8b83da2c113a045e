// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    char unused;
} Larger_int;

typedef struct {
    char unused;
} Larger_float;

typedef struct {
    int weight;
} WeightedSum;

int Larger_int_call(const Larger_int *self, int a, int b) {
    return a > b ? a : b;
}

float Larger_float_call(const Larger_float *self, float a, float b) {
    return a > b ? a : b;
}

int WeightedSum_call(WeightedSum *self, int acc, int v) {
    return acc + v * self->weight++;
}

int accumulate_int_WeightedSum(__global const int *p, int n, int acc, WeightedSum *op) {
    for (int j = 0; j < n; ++j) {
        acc = WeightedSum_call(op, acc, p[j]);
    }
    return acc;
}

int accumulate_int_Larger_int(__global const int *p, int n, int acc, Larger_int *op) {
    for (int j = 0; j < n; ++j) {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        acc = Larger_int_call(op, acc, p[j]);
    }
    return acc;
}

float accumulate_float_Larger_float(__global const float *p, int n, float acc, Larger_float *op) {
    for (int j = 0; j < n; ++j) {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        acc = Larger_float_call(op, acc, p[j]);
    }
    return acc;
}

int reduce_five_int(__global const int *p) {
    Larger_int tmp = {0};
    return accumulate_int_Larger_int(p + 1, 4, p[0], &tmp);
}

float reduce_five_float(__global const float *p) {
    Larger_float tmp = {0};
    return accumulate_float_Larger_float(p + 1, 4, p[0], &tmp);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    WeightedSum weighted = {i % 5};
    int sum = accumulate_int_WeightedSum(ii + i, 6, 0, &weighted);
    io[i] = sum + weighted.weight * reduce_five_int(ii + i);
    fo[i] = reduce_five_float(fi + i);
}

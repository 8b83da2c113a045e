// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

typedef struct {
    __global const int *ii;
    int i;
    int bias;
} k_lambda_global;

typedef struct {
    int *sum;
    k_lambda_global *load;
    int *bias;
} k_lambda_private_private_global_private;

typedef struct {
    int next;
} k_lambda;

typedef struct {
    char unused;
} k_lambda_2;

typedef struct {
    int *bias;
    __global const float *fi;
} k_lambda_private_global;

int k_lambda_call_int_private_global(const k_lambda_global *self, int j) {
    return self->ii[self->i + j] + self->bias;
}

void k_lambda_call_int_private_private_private_global_private(
    const k_lambda_private_private_global_private *self,
    int j,
    __local int *tile) {
    *self->sum += k_lambda_call_int_private_global(self->load, j) * j + tile[((uint)get_local_id(0) + j) % 64] + *self->bias;
}

// Lambdas with value, reference and init captures, mutable state and generic parameters.
// launch: grid=2,1,1 block=64,1,1 shared=0
void repeat(int n, k_lambda_private_private_global_private body, __local int *tile) {
    for (int j = 0; j < n; ++j) {
        k_lambda_call_int_private_private_private_global_private(&body, j, tile);
    }
}

int k_lambda_call_private(k_lambda *self) {
    return self->next += 3;
}

int k_lambda_call_int_private(const k_lambda_2 *self, int v) {
    return v * v;
}

float k_lambda_call_private_private_global(const k_lambda_private_global *self) {
    return self->fi[7] + *self->bias;
}

float k_lambda_call_float_private(const k_lambda_2 *self, float v) {
    return v * v;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int tile_storage[64];
    __local int *tile = KP_OPAQUE(tile_storage);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    tile[(uint)get_local_id(0)] = ii[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int bias = 5;
    int sum = 0;
    k_lambda_global load = {ii, i, bias};
    bias = 1000;
    repeat(4, (k_lambda_private_private_global_private){&sum, &load, &bias}, tile);
    k_lambda ticket = {ii[i + 9]};
    k_lambda_2 square = {0};
    k_lambda_call_private(&ticket);
    io[i] = sum + k_lambda_call_int_private(&square, k_lambda_call_private(&ticket));
    k_lambda_private_global tmp = {&bias, fi};
    float scale = k_lambda_call_private_private_global(&tmp);
    fo[i] = k_lambda_call_float_private(&square, fi[i]) + scale;
}

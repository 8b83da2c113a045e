// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Packs, folds, if constexpr and the standard traits.

// launch: grid=2,1,1 block=64,1,1 shared=0

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    char unused;
} kp_integer_sequence;

typedef struct {
    int *total;
    __global const int **ii;
    int *i;
} k_lambda_private_private_global_private;

typedef struct {
    char unused;
} k_lambda;

int *kp_forward(int *value) {
    return value;
}

int *kp_forward_2(int *value) {
    return value;
}

static inline float kp_numeric_limits_float_infinity(void) {
    return INFINITY;
}

static inline uchar kp_numeric_limits_uchar_max(void) {
    return UCHAR_MAX;
}

static inline short kp_numeric_limits_short_lowest(void) {
    return SHRT_MIN;
}

static int sum(void) {
    return 0;
}

static double sum_float_int_double(float v, int v_2, double v_3) {
    return v + (v_2 + (v_3 + 0));
}

static int difference(int v, int v_2, int v_3) {
    return v - v_2 - v_3;
}

static int largest(int v) {
    return v;
}

static int largest_int(int v, int rest) {
    return max(v, largest(rest));
}

static int largest_int_int(int v, int rest, int rest_2) {
    return max(v, largest_int(rest, rest_2));
}

void k_lambda_call_private_global_private(const k_lambda_private_private_global_private *self, int n) {
    *self->total = *self->total * 3 + (*self->ii)[*self->i + n];
}

void each(k_lambda_private_private_global_private f, kp_integer_sequence unused) {
    k_lambda_call_private_global_private(&f, 0);
    k_lambda_call_private_global_private(&f, 1);
    k_lambda_call_private_global_private(&f, 2);
    k_lambda_call_private_global_private(&f, 3);
}

void k_lambda_call_int(const k_lambda *self, int *t, int by) {
    *t += by;
}

void call(k_lambda *f, int *a, int *a_2) {
    k_lambda_call_int(f, kp_forward(a), *kp_forward_2(a_2));
    return;
}

static int kind_double(double v) {
    return 1;
}

int kind_int_ptr_global(__global const int *v) {
    return 2 + *v;
}

static int kind_uint(uint v) {
    return sizeof(double);
}

static int kind_char(char v) {
    return sizeof(char);
}

static int pick_int(int unused) {
    return 10;
}

static int pick_float(float unused) {
    return 20;
}

static int special(int unused) {
    return 1;
}

int special_global(__global int *unused) {
    return 2;
}

int special_global_2(__global const int *unused) {
    return 3;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __global int *out = io + 8 * i;
    int total = 0;
    each((k_lambda_private_private_global_private){&total, &ii, &i}, (kp_integer_sequence){0});
    k_lambda tmp = {0};
    int tmp_2 = 5;
    call(&tmp, &total, &tmp_2);
    out[0] = total;
    out[1] = difference(ii[i], 1, ii[i + 1]) + sum();
    out[2] = largest_int_int(ii[i], ii[i + 1], ii[i + 2]);
    out[3] = kind_double(1.0) + 10 * kind_int_ptr_global(ii + i) + 100 * kind_uint(1u) + 1000 * kind_char('a');
    out[4] = pick_int(1) + 2 * pick_float(1.0f) + 100 * special(1) + 1000 * special_global(out) + 10000 * special_global_2(ii);
    out[5] = true + 2 * false;
    out[6] = kp_numeric_limits_short_lowest() + kp_numeric_limits_uchar_max();
    fo[i] = sum_float_int_double(fi[i], ii[i], 0.5) + (fi[i] < kp_numeric_limits_float_infinity());
}

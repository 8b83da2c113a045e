// Each comes narrow for GPUs and wide for CPUs.
__kernel void copy4(__global float4 *out, __global const float4 *in) {
    out[get_global_id(0)] = in[get_global_id(0)];
}

__kernel __attribute__((vec_type_hint(float16))) void copy16(__global float16 *out, __global const float16 *in) {
    out[get_global_id(0)] = in[get_global_id(0)];
}

#define TWICE(code) code code
#define EACH6(step, i) step(i + 0) step(i + 1) step(i + 2) step(i + 3) step(i + 4) step(i + 5)
#define START(i) x[i] = in[i] + get_local_id(0);
#define STEP(i) x[i] = x[i] * a + b;
#define ADD(i) sum += x[i];

// Independent chains hide the latency of a multiply-add. Each round has 8 for each chain.
#define CHAINS(type, each)                                                  \
    type x[12], sum = 0, a = in[12], b = in[13];                            \
    each(START)                                                             \
    for (int round = 0; round < rounds; round++) {                          \
        TWICE(TWICE(TWICE(each(STEP))))                                     \
    }                                                                       \
    each(ADD)                                                               \
    out[get_global_id(0)] = sum;
#define SIX(step) EACH6(step, 0)
#define TWELVE(step) EACH6(step, 0) EACH6(step, 6)

__kernel void chains12x1(__global float *out, __global const float *in, int rounds) {
    CHAINS(float, TWELVE)
}

__kernel __attribute__((vec_type_hint(float16))) void chains6x16(__global float16 *out, __global const float *in, int rounds) {
    CHAINS(float16, SIX)
}

__kernel __attribute__((vec_type_hint(float16))) void chains12x16(__global float16 *out, __global const float *in, int rounds) {
    CHAINS(float16, TWELVE)
}

// The kernels of kernel_speed.py: the usual kinds of OpenCL, with vectors, local memory, atomics, math and images.

kernel void axpy(global float4 *y, global const float4 *x, float a) {
    size_t i = get_global_id(0);
    y[i] = mad(x[i], a, y[i]);
}

#define TILE 64
kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void gemm(global float4 *c, global const float4 *a, global const float4 *b, int n) {
    local float4 left[TILE][4], right[16][16];
    int x = get_local_id(0), y = get_local_id(1), id = 16 * y + x, row = get_group_id(1) * TILE, quads = n / 4;
    float4 sum[4] = {0, 0, 0, 0};
    for (int k = 0; k < n; k += 16) {
        left[id / 4][id % 4] = a[(row + id / 4) * quads + k / 4 + id % 4];
        right[y][x] = b[(k + y) * quads + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int q = 0; q < 4; q++)
            for (int r = 0; r < 4; r++) {
                float4 v = left[4 * y + r][q];
                sum[r] += v.x * right[4 * q][x] + v.y * right[4 * q + 1][x] + v.z * right[4 * q + 2][x] + v.w * right[4 * q + 3][x];
            }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < 4; r++) c[(row + 4 * y + r) * quads + get_global_id(0)] = sum[r];
}

kernel void reduce(global float *sums, global const float *in, local float *scratch) {
    uint l = get_local_id(0);
    scratch[l] = dot(vload4(get_global_id(0), in), (float4)1);
    for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < half_size) scratch[l] += scratch[l + half_size];
    }
    if (l == 0) sums[get_group_id(0)] = scratch[0];
}

kernel void nbody(global float4 *force, global const float4 *bodies, local float4 *tile) {
    float3 own = bodies[get_global_id(0)].xyz, pull = 0;
    for (uint start = 0; start < get_global_size(0); start += get_local_size(0)) {
        tile[get_local_id(0)] = bodies[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < get_local_size(0); i++) {
            float3 towards = tile[i].xyz - own;
            float inverse = rsqrt(dot(towards, towards) + 0.01f);
            pull += towards * (tile[i].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    force[get_global_id(0)] = (float4)(pull / get_global_size(0), 0);
}

kernel void histogram(global uint *bins, global const uchar4 *pixels, uint count) {
    local uint own[256];
    own[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
        uint4 pixel = convert_uint4(pixels[i]);
        atomic_inc(&own[(pixel.x + 2 * pixel.y + pixel.z) / 4]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[get_local_id(0)], own[get_local_id(0)]);
}

kernel void transpose(global float *out, global const float *in, int n) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * 16 + y) * n + get_group_id(1) * 16 + x] = tile[x][y];
}

kernel void convolve(global float *out, global const float *in, constant float *weights, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int j = -2; j <= 2; j++)
        for (int i = -2; i <= 2; i++) sum += weights[5 * j + i + 12] * in[clamp(y + j, 0, n - 1) * n + clamp(x + i, 0, n - 1)];
    out[y * n + x] = sum;
}

kernel void black_scholes(global float2 *prices, global const float4 *options) {
    float4 option = options[get_global_id(0)] + 0.5f;
    float spread = option.w * sqrt(option.z), d = (log(option.x / option.y) + 0.02f * option.z) / spread + spread / 2;
    float2 chance = 0.5f * erfc((float2)(d, d - spread) * -M_SQRT1_2_F), worth = (float2)(option.x, option.y * exp(-0.02f * option.z));
    prices[get_global_id(0)] = (float2)(worth.x * chance.x - worth.y * chance.y, worth.y * (1 - chance.y) - worth.x * (1 - chance.x));
}

kernel void hash(global uint4 *state) {
    uint4 a = state[get_global_id(0)], b = ~a;
    for (uint round = 0; round < 64; round++) {
        a = rotate(a + b, (uint4)(7, 9, 13, 18)) ^ bitselect(a, b, a.yzwx);
        b = b.wxyz + mul_hi(a, (uint4)0x9e3779b9u) + (a >> round);
    }
    state[get_global_id(0)] = a ^ b;
}

kernel void tone_map(global uchar4 *out, global const float4 *in) {
    float4 colour = native_powr(in[get_global_id(0)], (float4)(1 / 2.2f));
    colour.xyz = mix(colour.xyz, normalize(colour.zxy), smoothstep(0.2f, 0.8f, length(colour.xyz)));
    out[get_global_id(0)] = convert_uchar4_sat_rte(colour * 255);
}

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void image_blur(write_only image2d_t out, read_only image2d_t in) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) sum += read_imagef(in, nearest, at + (int2)(i, j));
    write_imagef(out, at, sum / 9);
}

kernel void image_zoom(write_only image2d_t out, read_only image2d_t in) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, linear, convert_float2(at) * 0.75f));
}

extern "C" __global__ void copy4(float4 *out, const float4 *in) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i];
}

// Independent chains hide the latency of a multiply-add. Each round has 8 for each chain.
extern "C" __global__ void chains12x1(float *out, const float *in, int rounds) {
    float x[12], sum = 0, a = in[12], b = in[13];
    for (int i = 0; i < 12; i++) x[i] = in[i] + threadIdx.x;
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < 8 * 12; i++) x[i % 12] = x[i % 12] * a + b;
    for (int i = 0; i < 12; i++) sum += x[i];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// Kernels in everyday CUDA styles. Each takes an output, an input and a size; speed.py has their launches.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

#define KERNEL(name, Out, In) extern "C" __global__ void name(Out *__restrict__ out, const In *__restrict__ in, int n)

__device__ int global_x() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class Op> __device__ float warp_reduce(float v, Op op) {
    for (int mask = 16; mask > 0; mask /= 2) v = op(v, __shfl_xor_sync(~0u, v, mask));
    return v;
}

template <class Op> __device__ float block_reduce(float v, float neutral, Op op) {
    __shared__ float partial[32];
    v = warp_reduce(v, op);
    __syncthreads();
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = v;
    __syncthreads();
    return warp_reduce(threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : neutral, op);
}

KERNEL(gemm, float, float) {
    constexpr int kTile = 64, kDepth = 16, kEach = 4;
    __shared__ float a[kDepth][kTile + 4], b[kDepth][kTile];
    float sum[kEach][kEach] = {};
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * kTile, col = blockIdx.x * kTile;
    for (int k0 = 0; k0 < n; k0 += kDepth) {
        for (int i = y * 16 + x; i < kTile * kDepth; i += 256) {
            a[i % kDepth][i / kDepth] = in[(row + i / kDepth) * n + k0 + i % kDepth];
            b[i / kTile][i % kTile] = in[(n + k0 + i / kTile) * n + col + i % kTile];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < kDepth; ++k)
#pragma unroll
            for (int i = 0; i < kEach * kEach; ++i) sum[i / kEach][i % kEach] += a[k][y * kEach + i / kEach] * b[k][i % kEach * 16 + x];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < kEach * kEach; ++i) out[(row + y * kEach + i / kEach) * n + col + i % kEach * 16 + x] = sum[i / kEach][i % kEach];
}

KERNEL(warp_sum, float, float) {
    float sum = 0;
    for (int i = global_x(); i < n; i += gridDim.x * blockDim.x) sum += in[i];
    sum = warp_reduce(sum, [](float a, float b) { return a + b; });
    if (threadIdx.x % 32 == 0) out[global_x() / 32] = sum;
}

KERNEL(softmax, float, float) {
    const float *row = in + (size_t)blockIdx.x * n;
    float top = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) top = fmaxf(top, row[i]);
    top = block_reduce(top, -INFINITY, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < n; i += blockDim.x) sum += expf(row[i] - top);
    sum = block_reduce(sum, 0, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < n; i += blockDim.x) out[(size_t)blockIdx.x * n + i] = expf(row[i] - top) / sum;
}

KERNEL(scan, float, float) {
    __shared__ float totals[32];
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto scanned = [&](float v) {
        for (int gap = 1; gap < 32; gap *= 2) {
            float before = warp.shfl_up(v, gap);
            if (warp.thread_rank() >= gap) v += before;
        }
        return v;
    };
    int index = threadIdx.x / 32;
    float v = scanned(in[global_x()]);
    if (warp.thread_rank() == 31) totals[index] = v;
    __syncthreads();
    if (index == 0) totals[threadIdx.x] = scanned(threadIdx.x < blockDim.x / 32 ? totals[threadIdx.x] : 0);
    __syncthreads();
    out[global_x()] = v + (index ? totals[index - 1] : 0);
}

KERNEL(histogram, float, float) {
    __shared__ unsigned bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = global_x(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[(int)(in[i] * 255)], 1);
    __syncthreads();
    atomicAdd(&out[threadIdx.x], (float)bins[threadIdx.x]);
}

KERNEL(stencil, float, float) {
    int x = global_x(), y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
    if (min(x, min(y, z)) == 0 || max(x, max(y, z)) == n - 1) return;
    int at = (z * n + y) * n + x;
    out[at] = 0.4f * in[at] + 0.1f * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n]);
}

KERNEL(transpose, float, float) {
    __shared__ float tile[32][33];
    for (int j = threadIdx.y; j < 32; j += 8) tile[j][threadIdx.x] = in[(blockIdx.y * 32 + j) * n + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int j = threadIdx.y; j < 32; j += 8) out[(blockIdx.x * 32 + j) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][j];
}

__device__ float3 operator-(float4 a, float4 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ void operator+=(float3 &a, float3 b) { a = {a.x + b.x, a.y + b.y, a.z + b.z}; }

KERNEL(nbody, float3, float4) {
    __shared__ float4 tile[256];
    float4 self = in[global_x()];
    float3 pull = {};
    for (int start = 0; start < n; start += 256) {
        tile[threadIdx.x] = in[start + threadIdx.x];
        __syncthreads();
#pragma unroll 8
        for (int j = 0; j < 256; ++j) {
            float3 d = tile[j] - self;
            float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.1f);
            pull += d * (tile[j].w * inverse * inverse * inverse);
        }
        __syncthreads();
    }
    out[global_x()] = pull;
}

KERNEL(half_polynomial, float2, float2) {
    __half2 x = __float22half2_rn(in[global_x()]), y = x;
#pragma unroll
    for (int step = 0; step < 64; ++step) y = __hfma2(y, x, __float2half2_rn(0.25f));
    out[global_x()] = __half22float2(y);
}

KERNEL(bfloat16_axpy, float, float) {
    __nv_bfloat16 x = in[global_x()], y = in[n + global_x()];
    out[global_x()] = __hmax(x * y, y - x);
}

KERNEL(black_scholes, float, float) {
    int i = global_x();
    float price = 5 + 25 * in[i], strike = 1 + 99 * in[n + i], years = 0.25f + 9.75f * in[2 * n + i];
    float spread = 0.3f * sqrtf(years), d = (logf(price / strike) + 0.065f * years) / spread;
    out[i] = price * normcdff(d) - strike * expf(-0.02f * years) * normcdff(d - spread);
}

KERNEL(bitonic, float, float) {
    __shared__ float keys[1024];
    int t = threadIdx.x;
    keys[t] = in[global_x()];
    for (int size = 2; size <= 1024; size <<= 1) {
        for (int stride = size >> 1; stride > 0; stride >>= 1) {
            __syncthreads();
            float own = keys[t], other = keys[t ^ stride];
            __syncthreads();
            keys[t] = ((t & size) == 0) == ((t & stride) == 0) ? fminf(own, other) : fmaxf(own, other);
        }
    }
    out[global_x()] = keys[t];
}

KERNEL(mandelbrot, float, float) {
    double re = 3.0 * global_x() / n - 2, im = 3.0 * blockIdx.y / n - 1.5, x = 0, y = 0;
    int count = 0;
    for (; count < 128 && x * x + y * y < 4; ++count) {
        double next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
    }
    out[blockIdx.y * n + global_x()] = count / 128;
}

KERNEL(gather, float, float) {
    unsigned state = global_x() * 2654435761u;
    float sum = 0;
    for (int step = 0; step < 8; ++step) {
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
        sum += __ldg(in + state % n);
    }
    out[global_x()] = sum;
}

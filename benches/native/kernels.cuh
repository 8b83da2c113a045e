// Kernels as GPU programmers write them. compare.cu launches each, beside a plain OpenMP loop.

constexpr unsigned FULL = 0xffffffff;

__device__ float warp_sum(float x) {
    for (int offset = 16; offset > 0; offset /= 2) x += __shfl_xor_sync(FULL, x, offset);
    return x;
}

__device__ float warp_max(float x) {
    for (int offset = 16; offset > 0; offset /= 2) x = fmaxf(x, __shfl_xor_sync(FULL, x, offset));
    return x;
}

__device__ float block_sum(float x) {
    __shared__ float sums[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    x = warp_sum(x);
    __syncthreads();
    if (lane == 0) sums[warp] = x;
    __syncthreads();
    return warp_sum(lane < blockDim.x / 32 ? sums[lane] : 0);
}

__global__ void saxpy(const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i] + 0.5f * y[i];
}

__global__ void grid_stride_triad(const float *x, const float *y, float *out, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        out[i] = x[i] + 3 * y[i];
}

__global__ void scale_float4(const float4 *in, float4 *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 v = in[i];
    out[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
}

__global__ void tree_sum(const float *in, float *out, int n) {
    __shared__ float partial[256];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0;
    __syncthreads();
    for (unsigned s = blockDim.x / 2; s > 0; s >>= 1) {
        if (t < s) partial[t] += partial[t + s];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = partial[0];
}

__global__ void interleaved_sum(const float *in, float *out, int n) {
    __shared__ float partial[256];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0;
    __syncthreads();
    for (unsigned s = 1; s < blockDim.x; s *= 2) {
        if (t % (2 * s) == 0) partial[t] += partial[t + s];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = partial[0];
}

__global__ void shuffle_sum(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = i < n ? in[i] : 0;
    for (int offset = 16; offset > 0; offset /= 2) x += __shfl_down_sync(FULL, x, offset);
    if (threadIdx.x % 32 == 0) atomicAdd(out, x);
}

__global__ void grid_stride_dot(const float *x, const float *y, float *out, int n) {
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += x[i] * y[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) atomicAdd(out, sum);
}

__global__ void softmax(const float *in, float *out, int rows, int columns) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    const float *x = in + (size_t)row * columns;
    float most = -INFINITY, sum = 0;
    for (int j = lane; j < columns; j += 32) most = fmaxf(most, x[j]);
    most = warp_max(most);
    for (int j = lane; j < columns; j += 32) sum += expf(x[j] - most);
    sum = warp_sum(sum);
    for (int j = lane; j < columns; j += 32) out[(size_t)row * columns + j] = expf(x[j] - most) / sum;
}

__global__ void layer_norm(const float *in, float *out, int columns) {
    const float *x = in + blockIdx.x * columns;
    float sum = 0, squares = 0;
    for (int j = threadIdx.x; j < columns; j += blockDim.x) sum += x[j];
    float mean = block_sum(sum) / columns;
    for (int j = threadIdx.x; j < columns; j += blockDim.x) squares += (x[j] - mean) * (x[j] - mean);
    float scale = rsqrtf(block_sum(squares) / columns + 1e-5f);
    for (int j = threadIdx.x; j < columns; j += blockDim.x)
        out[blockIdx.x * columns + j] = (x[j] - mean) * scale;
}

__global__ void shuffle_scan(const float *in, float *out) {
    __shared__ float totals[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x & 31, warp = threadIdx.x >> 5;
    auto scan = [=](float x) {
        for (int offset = 1; offset < 32; offset *= 2) {
            float lower = __shfl_up_sync(FULL, x, offset);
            if (lane >= offset) x += lower;
        }
        return x;
    };
    float x = scan(in[i]);
    if (lane == 31) totals[warp] = x;
    __syncthreads();
    if (warp == 0) totals[lane] = scan(lane < blockDim.x / 32 ? totals[lane] : 0);
    __syncthreads();
    out[i] = warp > 0 ? x + totals[warp - 1] : x;
}

__global__ void shared_scan(const float *in, float *out) {
    __shared__ float sums[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    sums[t] = in[i];
    __syncthreads();
    for (int offset = 1; offset < blockDim.x; offset *= 2) {
        float lower = t >= offset ? sums[t - offset] : 0;
        __syncthreads();
        sums[t] += lower;
        __syncthreads();
    }
    out[i] = sums[t];
}

__global__ void work_efficient_scan(const float *in, float *out) {
    __shared__ float sums[256];
    int t = threadIdx.x, first = blockIdx.x * 256, offset = 1;
    sums[2 * t] = in[first + 2 * t], sums[2 * t + 1] = in[first + 2 * t + 1];
    for (int active = 128; active > 0; active >>= 1, offset *= 2) {
        __syncthreads();
        if (t < active) sums[offset * (2 * t + 2) - 1] += sums[offset * (2 * t + 1) - 1];
    }
    if (t == 0) sums[255] = 0;
    for (int active = 1; active < 256; active *= 2) {
        offset >>= 1;
        __syncthreads();
        if (t < active) {
            int a = offset * (2 * t + 1) - 1, b = offset * (2 * t + 2) - 1;
            float left = sums[a];
            sums[a] = sums[b];
            sums[b] += left;
        }
    }
    __syncthreads();
    out[first + 2 * t] = sums[2 * t], out[first + 2 * t + 1] = sums[2 * t + 1];
}

__global__ void tiled_gemm(const float *a, const float *b, float *c, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;
    for (int tile = 0; tile < n; tile += 16) {
        left[y][x] = a[row * n + tile + x];
        right[y][x] = b[(tile + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

__global__ void register_gemm(const float *a, const float *b, float *c, int n) {
    __shared__ float left[64][8], right[8][64];
    int t = threadIdx.x, x = t % 16, y = t / 16;
    float sums[4][4] = {};
    for (int tile = 0; tile < n; tile += 8) {
        for (int i = t; i < 512; i += 256) {
            left[i / 8][i % 8] = a[(blockIdx.y * 64 + i / 8) * n + tile + i % 8];
            right[i / 64][i % 64] = b[(tile + i / 64) * n + blockIdx.x * 64 + i % 64];
        }
        __syncthreads();
        for (int k = 0; k < 8; ++k)
            for (int i = 0; i < 4; ++i)
                for (int j = 0; j < 4; ++j) sums[i][j] += left[4 * y + i][k] * right[k][4 * x + j];
        __syncthreads();
    }
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
            c[(blockIdx.y * 64 + 4 * y + i) * n + blockIdx.x * 64 + 4 * x + j] = sums[i][j];
}

__global__ void naive_gemm(const float *a, const float *b, float *c, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

__global__ void row_per_thread(const float *a, const float *x, float *y, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n) return;
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[row * n + k] * x[k];
    y[row] = sum;
}

__global__ void transpose(const float *in, float *out, int n) {
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}

__global__ void halo_stencil(const float *in, float *out, int n) {
    __shared__ float tile[18][18];
    int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 16 + tx, y = blockIdx.y * 16 + ty;
    tile[ty + 1][tx + 1] = in[y * n + x];
    if (tx == 0) tile[ty + 1][0] = x > 0 ? in[y * n + x - 1] : 0;
    if (tx == 15) tile[ty + 1][17] = x < n - 1 ? in[y * n + x + 1] : 0;
    if (ty == 0) tile[0][tx + 1] = y > 0 ? in[(y - 1) * n + x] : 0;
    if (ty == 15) tile[17][tx + 1] = y < n - 1 ? in[(y + 1) * n + x] : 0;
    __syncthreads();
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[y * n + x] = 0.2f * (tile[ty + 1][tx + 1] + tile[ty][tx + 1] + tile[ty + 2][tx + 1] +
                                 tile[ty + 1][tx] + tile[ty + 1][tx + 2]);
}

__global__ void convolution(const float *in, const float *taps, float *out, int n) {
    __shared__ float tile[20][20];
    for (int i = threadIdx.y * 16 + threadIdx.x; i < 400; i += 256) {
        int y = blockIdx.y * 16 + i / 20 - 2, x = blockIdx.x * 16 + i % 20 - 2;
        tile[i / 20][i % 20] = in[min(max(y, 0), n - 1) * n + min(max(x, 0), n - 1)];
    }
    __syncthreads();
    float sum = 0;
    for (int dy = 0; dy < 5; ++dy)
        for (int dx = 0; dx < 5; ++dx) sum += taps[5 * dy + dx] * tile[threadIdx.y + dy][threadIdx.x + dx];
    out[(blockIdx.y * 16 + threadIdx.y) * n + blockIdx.x * 16 + threadIdx.x] = sum;
}

__global__ void flat_stencil(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, y = i / n, x = i % n;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[y * n + x] = 0.2f * (in[y * n + x] + in[(y - 1) * n + x] + in[(y + 1) * n + x] +
                                 in[y * n + x - 1] + in[y * n + x + 1]);
}

__global__ void histogram(const unsigned char *in, unsigned *bins, int n) {
    __shared__ unsigned counts[256];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&counts[in[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

__global__ void global_histogram(const unsigned char *in, unsigned *bins, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&bins[in[i]], 1);
}

__global__ void sparse_rows(const int *starts, const int *columns, const float *values, const float *x,
                            float *y, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x & 31;
    if (row >= rows) return;
    float sum = 0;
    for (int j = starts[row] + lane; j < starts[row + 1]; j += 32) sum += values[j] * x[columns[j]];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(FULL, sum, offset);
    if (lane == 0) y[row] = sum;
}

__global__ void n_body(const float4 *bodies, float *pull, int n) {
    __shared__ float4 tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 own = bodies[i];
    float3 sum = {0, 0, 0};
    for (int first = 0; first < n; first += blockDim.x) {
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < blockDim.x; ++j) {
            float x = tile[j].x - own.x, y = tile[j].y - own.y, z = tile[j].z - own.z;
            float inverse = rsqrtf(x * x + y * y + z * z + 0.01f),
                  scale = tile[j].w * inverse * inverse * inverse;
            sum.x += x * scale, sum.y += y * scale, sum.z += z * scale;
        }
        __syncthreads();
    }
    pull[i] = sum.x * sum.x + sum.y * sum.y + sum.z * sum.z;
}

__global__ void bitonic_sort(const float *in, float *out) {
    __shared__ float keys[256];
    unsigned t = threadIdx.x, i = blockIdx.x * 256 + t;
    keys[t] = in[i];
    __syncthreads();
    for (unsigned size = 2; size <= 256; size *= 2) {
        for (unsigned stride = size / 2; stride > 0; stride /= 2) {
            unsigned partner = t ^ stride;
            if (partner > t && (keys[t] > keys[partner]) == ((t & size) == 0)) {
                float kept = keys[t];
                keys[t] = keys[partner];
                keys[partner] = kept;
            }
            __syncthreads();
        }
    }
    out[i] = keys[t];
}

__global__ void compact(const float *in, float *out, unsigned *count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
    bool keeps = i < n && in[i] > 0.5f;
    unsigned lanes = __ballot_sync(FULL, keeps), first = 0;
    if (lane == 0) first = atomicAdd(count, __popc(lanes));
    first = __shfl_sync(FULL, first, 0);
    if (keeps) out[first + __popc(lanes & ((1u << lane) - 1))] = in[i];
}

__global__ void mandelbrot(float *out, int n) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y,
        count = 0;
    float cx = 3.0f * column / n - 2, cy = 2.0f * row / n - 1;
    for (float x = 0, y = 0; count < 64 && x * x + y * y < 4; ++count) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next;
    }
    out[row * n + column] = count;
}

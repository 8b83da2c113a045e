/* ktune
[size]
n = 1024

[params]
BLOCK_X = [8, 32, 128]
BLOCK_Y = [8, 1]
ROWS = [1, 4]           # output rows per thread

[launch]
global = ["n", "cdiv(n, ROWS)"]
block = ["BLOCK_X", "BLOCK_Y"]

[args]
out = { len = "n * n", output = true }
in = { len = "n * n", fill = "random" }
n = "n"

[work]
bytes = "8 * n * n"

[split]
rows = "n"
group_rows = "BLOCK_Y * ROWS"
buffers = { out = "n", in = { row = "n", halo = 1 } }
*/

// The sum of three pixels along a row; the image's edge repeats outwards.
__device__ float row_sum(const float *in, int x, int y, int n) {
    const float *row = in + min(max(y, 0), n - 1) * n;
    return row[max(x - 1, 0)] + row[x] + row[min(x + 1, n - 1)];
}

// A 3x3 box blur of an n x n image. Each thread slides down ROWS rows and reuses their sums.
extern "C" __global__ void blur(float *out, const float *in, int n) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int top = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
    if (x >= n)
        return;
    float above = row_sum(in, x, top - 1, n);
    float level = row_sum(in, x, top, n);
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const float below = row_sum(in, x, top + i + 1, n);
        if (top + i < n)
            out[(top + i) * n + x] = (above + level + below) / 9.0f;
        above = level;
        level = below;
    }
}

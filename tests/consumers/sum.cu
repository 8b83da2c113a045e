/* ktune
name = "sum"

[size]
n = 1000

[params]
BLOCK = [64, 128]

# On CUDA, the first step needs more shared memory than a kernel gets unasked.
[[step]]
kernel = "add"
grid = ["cdiv(n, BLOCK)"]
block = ["BLOCK"]
shared = "4 * (16384 if device.api == 'cuda' else 1024)"
args = { out = "partial", words = "16384 if device.api == 'cuda' else 1024", share = 1.0 }

[[step]]
kernel = "add"
grid = [1]
block = ["BLOCK"]
shared = "4 * BLOCK"
args = { in = "partial", n = "cdiv(n, BLOCK)", words = "BLOCK", share = "1 / n" }

[args]
out = { len = 1, output = true }
in = { len = "n" }
partial = { len = "cdiv(n, BLOCK)", scratch = true }
scale = 2.0
*/

// A pipeline with dynamic shared memory: the mean of `in`, times `scale` squared.
__global__ void add(float *out, const float *in, int n, int words, float scale, float share) {
    extern __shared__ float memory[];
    float *sums = memory + words - BLOCK, sum = 0;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK)
        sum += in[i];
    sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int i = 1; i < BLOCK; i++)
            sum += sums[i];
        out[blockIdx.x] = sum * scale * share;
    }
}

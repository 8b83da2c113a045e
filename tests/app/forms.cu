// Kernels of the forms that variants are derived from. The argument picks one, and the program prints a digest.
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Weights { float gain; short taps[3]; };
__constant__ float bias[2];

__global__ void product(int n, const float *a, const float *b, float *c) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = threadIdx.y + blockDim.y * blockIdx.y;
    if (i < n && j < n) {
        c[i * n + j] *= 0.5f;
        int k;
        for (k = 0; k < n; k++)
            c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}

__global__ void mixed(Weights weights, const float *in, float *out, long n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float recent[2] = {in[i], bias[i & 1]};
    int steps = 0, scale = 2;
    for (int round = 0; round < 3; round++) {
        scale += round;
        for (int k = i % 5; k > 0; k--) {
            if (in[k] > 6) continue;
            steps += weights.taps[round];
        }
        float next = recent[round & 1] * weights.gain + scale;
        if (round == 1) recent[0] = next;
        else if (i % 3) recent[1] -= next;
    }
    out[i] = recent[0] + recent[1] + steps + threadIdx.x + 7 * blockIdx.x + gridDim.x;
}

__global__ void strided(const float *in, float *out, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        out[i + n * (blockIdx.z * blockDim.z + threadIdx.z)] += in[i] * blockDim.x + threadIdx.z;
}

__global__ void mirrored(const float *in, float *out, int rounds) {
    extern __shared__ float tile[];
    tile[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
    __syncthreads();
    for (int round = 0; round < rounds; round++)
        out[blockIdx.x * blockDim.x + threadIdx.x] += tile[(blockDim.x - 1 - threadIdx.x + round) % blockDim.x];
}

__global__ void triangle(int n, const float *a, float *c) {
    int row = blockIdx.x * blockDim.x + threadIdx.x, column, k;
    if (row >= n) return;
    for (column = row + 1; column < n; column++) {
        for (k = 0; k < n; k++) c[row * n + column] += a[k * n + row] * a[k * n + column];
        c[column * n + row] = c[row * n + column];
    }
}

int main(int count, char **words) {
    const int form = atoi(words[1]), n = count > 2 ? atoi(words[2]) : 150;
    std::vector<float> host(200 * 200);
    float *data[3], biases[2] = {1, -2};
    for (float *&buffer : data) {
        for (float &value : host) value = rand() % 9;
        cudaMalloc(&buffer, 4 * host.size());
        cudaMemcpy(buffer, host.data(), 4 * host.size(), cudaMemcpyHostToDevice);
    }
    cudaMemcpyToSymbol(bias, biases, sizeof biases);
    if (form == 0) product<<<dim3(5, 19), dim3(32, 8)>>>(n, data[0], data[count > 3 ? 0 : 1], data[2]);
    if (form == 1) mixed<<<21, 48>>>(Weights{0.5f, {1, -2, 3}}, data[0], data[2], 1000);
    if (form == 2) strided<<<dim3(7, 1, 3), dim3(50, 1, 2)>>>(data[0], data[2], 2001);
    if (form == 3) mirrored<<<9, 64, 256>>>(data[0], data[2], 37);
    if (form == 4) triangle<<<5, 32>>>(n, data[0], data[2]);
    int status = cudaMemcpy(host.data(), data[2], 4 * host.size(), cudaMemcpyDeviceToHost);
    double digest = 0;
    for (size_t i = 0; i < host.size(); i++) digest += host[i] * double(i % 101 + 1);
    printf("%.2f\n", digest);
    return status + cudaGetLastError();
}

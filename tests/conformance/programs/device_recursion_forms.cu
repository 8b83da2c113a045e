// Recursion in loops and conditions, with references, structs, local arrays, function pointers and a raised stack.
#include <cstdio>

struct Range {
    int low, high;
};

__device__ void quicksort(int *values, Range range) {
    if (range.low >= range.high)
        return;
    int pivot = values[range.high], split = range.low;
    for (int i = range.low; i <= range.high; i++)
        if (values[i] <= pivot) {
            int moved = values[i];
            values[i] = values[split], values[split++] = moved;
        }
    quicksort(values, {range.low, split - 2});
    quicksort(values, {split, range.high});
}

__device__ void queens(int size, int row, const int *above, int &count) {
    int placed[8] = {};
    for (int i = 0; i < row; i++)
        placed[i] = above[i];
    if (row == size)
        count++;
    for (int column = 0; row < size && column < size; column++) {
        bool attacked = false;
        for (int i = 0; i < row; i++)
            attacked |= placed[i] == column || abs(placed[i] - column) == row - i;
        if (attacked)
            continue;
        placed[row] = column;
        queens(size, row + 1, placed, count);
    }
}

__device__ int ackermann(int m, int n) {
    return m == 0 ? n + 1 : n == 0 ? ackermann(m - 1, 1) : ackermann(m - 1, ackermann(m, n - 1));
}

__device__ bool reaches(int from, int to) {
    return from == to || (from < to && (reaches(from * 3, to) || reaches(from + 5, to)));
}

__device__ Range spread(int n) {
    switch (n) {
    case 0: return {0, 1};
    default: Range inner = spread(n - 1); return {inner.high, inner.low + inner.high};
    }
}

typedef float Step(float, int);
__device__ float halve(float x, int n);
__device__ float lift(float x, int n) { return n ? halve(x + 3, n - 1) : x; }
__device__ float halve(float x, int n) {
    Step *next = n % 3 ? lift : halve;
    if (n > 5)
        next = [](float x, int n) { return lift(-x, n); };
    return n && next != nullptr ? next(x / 2, n - 1) + (next == lift) : x;
}

__device__ int deep(int n) { return n ? deep(n - 1) * 3 % 1001 + n : 0; }

__global__ void run(int *out) {
    int t = threadIdx.x, values[9], count = 0;
    __shared__ int sorted[4][9];
    for (int i = 0; i < 9; i++)
        sorted[t][i] = values[i] = (i * 7 + t * 5) % 11;
    quicksort(values, {0, 8});
    quicksort(sorted[t], {2, 7});
    __syncthreads();
    queens(4 + t, 0, values, count);
    int results[] = {values[t], sorted[3 - t][4], count, ackermann(2, t), reaches(1, 11 + t), spread(9 + t).high, int(64 * halve(40, 4 + t)), deep(300 + t)};
    for (int i = 0; i < 8; i++)
        out[8 * t + i] = results[i];
}

int main() {
    int *out, host[32];
    cudaDeviceSetLimit(cudaLimitStackSize, 16384);
    cudaMalloc(&out, sizeof host);
    run<<<1, 4>>>(out);
    printf("%d\n", cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 32; i++)
        printf("%d%c", host[i], i % 8 == 7 ? '\n' : ' ');
}

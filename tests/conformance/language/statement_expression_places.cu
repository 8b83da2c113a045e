// Statement expressions in conditions, after && and in chains, with what else macros of their kind use.
#include <cstdio>
#include <nv/target>
#define LESSER(x, y)                                                                                         \
    ({                                                                                                       \
        __typeof__(x) x_ = (x);                                                                              \
        typeof(y) y_ = (y);                                                                                  \
        x_ < y_ ? x_ : y_;                                                                                   \
    })

struct Log {
    int digits = 0;
    __device__ Log &add(int digit) {
        digits = digits * 10 + digit;
        return *this;
    }
};

__device__ float2 __shfl_down(float2 pair, unsigned by) {
    return make_float2(__shfl_down_sync(~0u, pair.x, by), __shfl_down_sync(~0u, pair.y, by));
}

__host__ __device__ int tier() {
    NV_DISPATCH_TARGET(NV_PROVIDES_SM_120, (return 3;), NV_PROVIDES_SM_70, (int a = 1, b = 1; return a + b;),
                       NV_IS_HOST, (return 1;))
}

template <int Limit> __global__ void probe(int *out, int n) {
    __shared__ int tile[32];
    int t = threadIdx.x, calls = 0, sum = 0;
    for (int i = 0; i < LESSER(n, LESSER(Limit, n + 1)); i++) {
        tile[t] = t * i;
        __syncthreads();
        sum += tile[31 - t];
        __syncthreads();
    }
    if (t & 1 && ({
            calls++;
            t > 2;
        }))
        calls += 10;
    Log log;
    log.add(1).add(({ log.digits + 1; }));
    ({
        for (int i = 0; i < 9; i++) {
            if (i == t) break;
            sum++;
        }
    });
    int(*rows)[8] = reinterpret_cast<decltype(rows)>(out);
    float2 next = __shfl_down(make_float2(t, -t), 1);
    if (t < 4)
        rows[t][0] = sum, rows[t][1] = calls, rows[t][2] = log.digits, rows[t][3] = next.x - next.y,
        rows[t][4] = tier();
}

int main() {
    int *out, rows[4][8];
    cudaMalloc(&out, sizeof rows);
    probe<3><<<1, 32>>>(out, 5);
    cudaMemcpy(rows, out, sizeof rows, cudaMemcpyDeviceToHost);
    for (auto &row : rows) printf("%d %d %d %d %d\n", row[0], row[1], row[2], row[3], row[4]);
    printf("host %d\n", tier());
}

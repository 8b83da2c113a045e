// Bessel functions and erfcx in each of their ranges, directed roots, and constants.
#include <cstdio>
#include <math_constants.h>
constexpr int Points = 14, Columns = 14;

__global__ void tabulate(const double *points, double *out) {
    double x = points[threadIdx.x], sides[] = {x, 3, -4};
    // CUDA's jn gives NaN at 0, where the function is 0.
    double nonzero = x == 0 ? NAN : x;
    double row[Columns] = {j0(x),
                           j1(x),
                           jn(5, nonzero),
                           jn(40, nonzero),
                           y0(x),
                           y1(x),
                           yn(4, x),
                           cyl_bessel_i0(x),
                           cyl_bessel_i1(x),
                           erfcx(x),
                           rnorm(3, sides),
                           scalbln(x, 5l),
                           (__dsqrt_ru(x) > __dsqrt_rn(x)) + 2 * (__dsqrt_rd(x) < __dsqrt_rn(x)) +
                               4.0 * (__dsqrt_rz(x) < __dsqrt_rn(x)),
                           (__drcp_ru(x) > __drcp_rn(x)) + 2 * (__drcp_rd(x) < __drcp_rn(x)) +
                               4.0 * (__drcp_rz(x) != __drcp_rn(x))};
    for (int i = 0; i < Columns; i++) out[threadIdx.x * Columns + i] = row[i];
    if (threadIdx.x == 0)
        out[Points * Columns] = CUDART_PI_LO + CUDART_LN2_LO + CUDART_SQRT_HALF_LO + CUDART_LNT_LO;
}

int main() {
    const double points[Points] = {0, 1e-12, 1e-4, 0.3, 1, 2.5, 7, 19.5, 24.9, 25.1, 39, 120, 650, -3.25};
    double *in, *out, results[Points * Columns + 1];
    cudaMalloc(&in, sizeof points);
    cudaMalloc(&out, sizeof results);
    cudaMemcpy(in, points, sizeof points, cudaMemcpyHostToDevice);
    tabulate<<<1, Points>>>(in, out);
    cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
    for (int i = 0; i <= Points * Columns; i++) {
        results[i] != results[i] ? printf("nan") : printf("%.7g", fabs(results[i]) < 1e-290 ? 0 : results[i]);
        putchar(i % Columns == Columns - 1 || i == Points * Columns ? '\n' : ' ');
    }
}

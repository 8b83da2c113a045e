// Times each kernel of kernels.cuh, or the OpenMP loop that does its job.
//
//     compare cuda|openmp SCALE [NAME...]
//
// Each line has a name, the least time in milliseconds and a checksum of the result. run.py compares the two.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <random>
#include <string>
#include <vector>

#ifndef LAUNCH
#include "kernels.cuh"
#define LAUNCH(kernel, grid, block, ...) kernel<<<grid, block>>>(__VA_ARGS__)
#endif

static bool is_cuda;
static std::vector<std::string> wanted;

template <class T> static T *upload(const std::vector<T> &values) {
    T *copy = nullptr;
    if (!is_cuda)
        return (T *)memcpy(aligned_alloc(256, (values.size() * sizeof(T) + 255) / 256 * 256), values.data(),
                           values.size() * sizeof(T));
    cudaMalloc((void **)&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

static void clear(void *memory, size_t bytes) {
    is_cuda ? (void)cudaMemset(memory, 0, bytes) : (void)memset(memory, 0, bytes);
}

// The checksum is that of the first run, from zeros. It weighs elements by their place, unless `order` is 0.
template <class T>
static void measure(const char *name, T *out, size_t count, std::function<void()> kernel,
                    std::function<void()> loop, int order = 7) {
    if (!wanted.empty() && std::find(wanted.begin(), wanted.end(), name) == wanted.end()) return;
    auto run = [&] {
        auto start = std::chrono::steady_clock::now();
        is_cuda ? (kernel(), (void)cudaDeviceSynchronize()) : loop();
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    };
    clear(out, count * sizeof(T));
    double least = run(), spent = 0, checksum = 0;
    std::vector<T> result(count);
    if (is_cuda)
        cudaMemcpy(result.data(), out, count * sizeof(T), cudaMemcpyDeviceToHost);
    else
        std::copy(out, out + count, result.begin());
    for (size_t i = 0; i < count; ++i) checksum += std::fabs((double)result[i]) * (1 + i % (order + 1));
    for (int round = 0; round < 2 || spent < 100; ++round) {
        double time = run();
        least = std::min(least, time), spent += time;
    }
    printf("%s %.5f %.8g\n", name, least, checksum);
}

#define PARALLEL _Pragma("omp parallel for")

int main(int argc, char **argv) {
    if (argc < 3) return fprintf(stderr, "usage: compare cuda|openmp SCALE [NAME...]\n"), 2;
    is_cuda = !strcmp(argv[1], "cuda"), wanted.assign(argv + 3, argv + argc);
    const double scale = atof(argv[2]);
    const int n = int(2048 * scale) * 1024, blocks = n / 256, side = int(sqrt(n)) / 32 * 32;
    const int order = int(448 * cbrt(scale)) / 64 * 64, bodies = int(4096 * sqrt(scale)) / 128 * 128,
              rows = n / 64;
    std::mt19937 random(1);
    auto floats = [&] {
        std::vector<float> values(n);
        for (float &value : values) value = random() % 4096 / 4096.0f;
        return upload(values);
    };
    float *x = floats(), *y = floats(), *out = floats();
    std::vector<int> row_starts(1), row_columns;
    for (int row = 0; row < rows; ++row) {
        for (int left = 8 + random() % 56; left > 0; --left)
            row_columns.push_back((row + random() % 4096) % rows);
        row_starts.push_back(row_columns.size());
    }
    std::vector<unsigned char> noise(n);
    for (auto &byte : noise) byte = random();
    const int *starts = upload(row_starts), *columns = upload(row_columns);
    const unsigned char *bytes = upload(noise);
    unsigned *bins = upload(std::vector<unsigned>(256));
    const dim3 square(16, 16), squares(side / 16, side / 16), tiles(order / 16, order / 16);

    auto block_sums = [=] {
        PARALLEL for (int block = 0; block < blocks; ++block) {
            const float *in = x + 256 * block;
            float sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int i = 0; i < 256; ++i) sum += in[i];
            out[block] = sum;
        }
    };
    auto total = [=] {
        const float *in = x;
        float sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
        for (int i = 0; i < n; ++i) sum += in[i];
        *out = sum;
    };
    auto dot = [=] {
        const float *left = x, *right = y;
        float sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
        for (int i = 0; i < n; ++i) sum += left[i] * right[i];
        *out = sum;
    };
    auto scan = [=](bool is_inclusive) {
        return [=] {
            PARALLEL for (int block = 0; block < blocks; ++block) {
                float sum = 0;
                for (int i = 256 * block; i < 256 * block + 256; ++i)
                    out[i] = is_inclusive ? sum + x[i] : sum, sum += x[i];
            }
        };
    };
    auto gemm = [=] {
        PARALLEL for (int row = 0; row < order; ++row) {
            float *c = out + row * order;
            std::fill(c, c + order, 0.0f);
            for (int k = 0; k < order; ++k) {
                float factor = x[row * order + k];
#pragma omp simd
                for (int column = 0; column < order; ++column) c[column] += factor * y[k * order + column];
            }
        }
    };
    auto stencil = [=] {
        PARALLEL for (int row = 1; row < side - 1; ++row) {
#pragma omp simd
            for (int i = row * side + 1; i < (row + 1) * side - 1; ++i)
                out[i] = 0.2f * (x[i] + x[i - side] + x[i + side] + x[i - 1] + x[i + 1]);
        }
    };
    auto count_bytes = [=] {
#pragma omp parallel for reduction(+ : bins[:256])
        for (int i = 0; i < n; ++i) ++bins[bytes[i]];
    };

    measure(
        "saxpy", out, n, [=] { LAUNCH(saxpy, blocks, 256, x, out, n); },
        [=] {
#pragma omp parallel for simd
            for (int i = 0; i < n; ++i) out[i] = 2 * x[i] + 0.5f * out[i];
        });
    measure(
        "grid_stride_triad", out, n, [=] { LAUNCH(grid_stride_triad, 256, 256, x, y, out, n); },
        [=] {
#pragma omp parallel for simd
            for (int i = 0; i < n; ++i) out[i] = x[i] + 3 * y[i];
        });
    measure(
        "scale_float4", out, n,
        [=] { LAUNCH(scale_float4, blocks / 4, 256, (float4 *)x, (float4 *)out, n / 4); },
        [=] {
#pragma omp parallel for simd
            for (int i = 0; i < n; ++i) out[i] = 2 * x[i];
        });
    measure(
        "tree_sum", out, blocks, [=] { LAUNCH(tree_sum, blocks, 256, x, out, n); }, block_sums);
    measure(
        "interleaved_sum", out, blocks, [=] { LAUNCH(interleaved_sum, blocks, 256, x, out, n); }, block_sums);
    measure(
        "shuffle_sum", out, 1, [=] { LAUNCH(shuffle_sum, blocks, 256, x, out, n); }, total);
    measure(
        "grid_stride_dot", out, 1, [=] { LAUNCH(grid_stride_dot, 256, 256, x, y, out, n); }, dot);
    measure(
        "softmax", out, n, [=] { LAUNCH(softmax, n / 512 / 8, 256, x, out, n / 512, 512); },
        [=] {
            PARALLEL for (int row = 0; row < n / 512; ++row) {
                float *in = x + 512 * row, *result = out + 512 * row, most = -INFINITY, sum = 0;
#pragma omp simd reduction(max : most)
                for (int j = 0; j < 512; ++j) most = most > in[j] ? most : in[j];
                for (int j = 0; j < 512; ++j) sum += result[j] = expf(in[j] - most);
                for (int j = 0; j < 512; ++j) result[j] /= sum;
            }
        });
    measure(
        "layer_norm", out, n, [=] { LAUNCH(layer_norm, n / 1024, 256, x, out, 1024); },
        [=] {
            PARALLEL for (int row = 0; row < n / 1024; ++row) {
                float *in = x + 1024 * row, sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
                for (int j = 0; j < 1024; ++j) sum += in[j];
#pragma omp simd reduction(+ : squares)
                for (int j = 0; j < 1024; ++j) squares += (in[j] - sum / 1024) * (in[j] - sum / 1024);
                float factor = 1 / sqrtf(squares / 1024 + 1e-5f);
#pragma omp simd
                for (int j = 0; j < 1024; ++j) out[1024 * row + j] = (in[j] - sum / 1024) * factor;
            }
        });
    measure(
        "shuffle_scan", out, n, [=] { LAUNCH(shuffle_scan, blocks, 256, x, out); }, scan(true));
    measure(
        "shared_scan", out, n, [=] { LAUNCH(shared_scan, blocks, 256, x, out); }, scan(true));
    measure(
        "work_efficient_scan", out, n, [=] { LAUNCH(work_efficient_scan, blocks, 128, x, out); },
        scan(false));
    measure(
        "tiled_gemm", out, order * order, [=] { LAUNCH(tiled_gemm, tiles, square, x, y, out, order); }, gemm);
    measure(
        "register_gemm", out, order * order,
        [=] { LAUNCH(register_gemm, dim3(order / 64, order / 64), 256, x, y, out, order); }, gemm);
    measure(
        "naive_gemm", out, order * order, [=] { LAUNCH(naive_gemm, tiles, square, x, y, out, order); }, gemm);
    measure(
        "row_per_thread", out, side,
        [=] { LAUNCH(row_per_thread, (side + 127) / 128, 128, x, y, out, side); },
        [=] {
            PARALLEL for (int row = 0; row < side; ++row) {
                const float *left = x + row * side, *right = y;
                float sum = 0;
#pragma omp simd reduction(+ : sum)
                for (int k = 0; k < side; ++k) sum += left[k] * right[k];
                out[row] = sum;
            }
        });
    measure(
        "transpose", out, side * side,
        [=] { LAUNCH(transpose, dim3(side / 32, side / 32), dim3(32, 8), x, out, side); },
        [=] {
            PARALLEL for (int top = 0; top < side;
                          top += 32) for (int left = 0; left < side;
                                          left += 32) for (int row = top; row < top + 32;
                                                           ++row) for (int column = left; column < left + 32;
                                                                       ++column) out[row * side + column] =
                x[column * side + row];
        });
    measure(
        "halo_stencil", out, side * side, [=] { LAUNCH(halo_stencil, squares, square, x, out, side); },
        stencil);
    measure(
        "flat_stencil", out, side * side, [=] { LAUNCH(flat_stencil, side * side / 256, 256, x, out, side); },
        stencil);
    measure(
        "convolution", out, side * side, [=] { LAUNCH(convolution, squares, square, x, y, out, side); },
        [=] {
            PARALLEL for (int row = 0; row < side; ++row) {
                auto clamped = [=](int at) { return std::min(std::max(at, 0), side - 1); };
                float *sums = out + row * side;
                std::fill(sums, sums + side, 0.0f);
                for (int dy = 0; dy < 5; ++dy) {
                    const float *in = x + clamped(row + dy - 2) * side, *taps = y + 5 * dy;
#pragma omp simd
                    for (int i = 2; i < side - 2; ++i)
                        sums[i] += taps[0] * in[i - 2] + taps[1] * in[i - 1] + taps[2] * in[i] +
                                   taps[3] * in[i + 1] + taps[4] * in[i + 2];
                    for (int i : {0, 1, side - 2, side - 1})
                        for (int dx = 0; dx < 5; ++dx) sums[i] += taps[dx] * in[clamped(i + dx - 2)];
                }
            }
        });
    measure(
        "histogram", bins, 256, [=] { LAUNCH(histogram, 128, 256, bytes, bins, n); }, count_bytes);
    measure(
        "global_histogram", bins, 256, [=] { LAUNCH(global_histogram, blocks, 256, bytes, bins, n); },
        count_bytes);
    measure(
        "sparse_rows", out, rows,
        [=] { LAUNCH(sparse_rows, rows / 8, 256, starts, columns, x, y, out, rows); },
        [=] {
            PARALLEL for (int row = 0; row < rows; ++row) {
                float sum = 0;
                for (int j = starts[row]; j < starts[row + 1]; ++j) sum += x[j] * y[columns[j]];
                out[row] = sum;
            }
        });
    measure(
        "n_body", out, bodies, [=] { LAUNCH(n_body, bodies / 128, 128, (float4 *)x, out, bodies); },
        [=] {
            PARALLEL for (int i = 0; i < bodies; ++i) {
                const float4 *all = (float4 *)x, own = all[i];
                float a = 0, b = 0, c = 0;
#pragma omp simd reduction(+ : a, b, c)
                for (int j = 0; j < bodies; ++j) {
                    float u = all[j].x - own.x, v = all[j].y - own.y, w = all[j].z - own.z;
                    float inverse = 1 / sqrtf(u * u + v * v + w * w + 0.01f),
                          factor = all[j].w * inverse * inverse * inverse;
                    a += u * factor, b += v * factor, c += w * factor;
                }
                out[i] = a * a + b * b + c * c;
            }
        });
    measure(
        "bitonic_sort", out, n / 8, [=] { LAUNCH(bitonic_sort, blocks / 8, 256, x, out); },
        [=] {
            PARALLEL for (int block = 0; block < blocks / 8; ++block)
                std::sort(out + 256 * block, std::copy_n(x + 256 * block, 256, out + 256 * block));
        });
    measure(
        "compact", out, n, [=] { clear(bins, 4), LAUNCH(compact, blocks, 256, x, out, bins, n); },
        [=] {
            unsigned count = 0;
            PARALLEL for (int block = 0; block < blocks / 4; ++block) {
                float kept[1025];
                unsigned own = 0, first;
                for (int i = 1024 * block; i < 1024 * block + 1024; ++i) kept[own] = x[i], own += x[i] > 0.5f;
#pragma omp atomic capture
                first = count += own;
                std::copy_n(kept, own, out + first - own);
            }
        },
        0);
    measure(
        "mandelbrot", out, side * side, [=] { LAUNCH(mandelbrot, squares, square, out, side); },
        [=] {
#pragma omp parallel for schedule(dynamic)
            for (int row = 0; row < side; ++row) {
                for (int column = 0; column < side; ++column) {
                    float cx = 3.0f * column / side - 2, cy = 2.0f * row / side - 1, u = 0, v = 0;
                    int count = 0;
                    for (; count < 64 && u * u + v * v < 4; ++count) {
                        float next = u * u - v * v + cx;
                        v = 2 * u * v + cy, u = next;
                    }
                    out[row * side + column] = count;
                }
            }
        });
}

#pragma once
// wmma, which host code shares for the names of its types.
//
// A fragment is laid out as on NVIDIA's tensor cores. Its matrix is cut into blocks of 8 rows and 8 columns, and in each
// block lane 4 * g + t holds columns 2 * t and 2 * t + 1 of row g. B is held transposed, so both factors' columns run
// along k. A product takes the others' elements by shuffles, or on NVIDIA, for 16-bit floats, is the instruction itself.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision {
struct tf32;
}

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
    typedef
        typename ::std::conditional<::std::is_same<T, precision::tf32>::value, float, T>::type element_type;
    typedef element_type storage_element_type;
    static constexpr bool __is_b = ::std::is_same<Use, matrix_b>::value,
                          __is_sum = ::std::is_same<Use, accumulator>::value;
    static constexpr int __rows = __is_b ? N : M, __columns = __is_sum ? N : K,
                         __held = __rows * __columns / 32;
    // With k = 4 a lane has one column of a block, not two.
    static constexpr int __width = __columns < 8 ? 1 : 2, __column_blocks = __columns / (4 * __width);
    // Factors in half repeat their elements, as NVIDIA's do.
    static constexpr int num_elements = ::std::is_same<T, __half>::value && !__is_sum ? 16 : __held,
                         num_storage_elements = num_elements;
    alignas(4) alignas(element_type) element_type x[num_elements];

    __device__ static constexpr int __index(int row_block, int column_block, int column) {
        return __width * (__is_b ? column_block + __column_blocks * row_block
                                 : row_block + __rows / 8 * column_block) +
               column;
    }
#ifdef __CUDA_ARCH__
    // Where element `index` of this lane lies in memory.
    __device__ static size_t __offset(int index, unsigned stride, bool is_row_major) {
        int block = index % __held / __width, lane = __kp_lane();
        int row = 8 * (__is_b ? block / __column_blocks : block % (__rows / 8)) + lane / 4;
        int column = __width * (4 * (__is_b ? block % __column_blocks : block / (__rows / 8)) + lane % 4) +
                     index % __width;
        return is_row_major != __is_b ? (size_t)row * stride + column : (size_t)column * stride + row;
    }
    __device__ unsigned __pair(int row_block, int column_block) const {
        int first = __index(row_block, column_block, 0);
        return ::std::bit_cast<unsigned short>(x[first]) |
               (unsigned)::std::bit_cast<unsigned short>(x[first + 1]) << 16;
    }
#endif
};

#ifdef __CUDA_ARCH__
__device__ float __float_to_tf32(float value) {
    return isfinite(value) ? __uint_as_float(__float_as_uint(value) + 0x1000 & ~0x1fffu) : value;
}

template <class Fragment>
__device__ void fill_fragment(Fragment &whole, typename Fragment::element_type value) {
#pragma unroll
    for (int i = 0; i < Fragment::num_elements; ++i) whole.x[i] = value;
}

// The lanes meet first, since one may read what another has just written.
template <class Fragment>
__device__ void load_matrix_sync(Fragment &whole, const typename Fragment::element_type *from,
                                 unsigned stride, layout_t layout) {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Fragment::num_elements; ++i)
        whole.x[i] = from[Fragment::__offset(i, stride, layout == mem_row_major)];
    __syncwarp();
}
template <class Use, int M, int N, int K, class T, class Layout, class Element>
__device__ void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &whole, const Element *from,
                                 unsigned stride) {
    load_matrix_sync(whole, from, stride,
                     ::std::is_same_v<Layout, row_major> ? mem_row_major : mem_col_major);
}
template <class Fragment>
__device__ void store_matrix_sync(typename Fragment::element_type *to, const Fragment &whole, unsigned stride,
                                  layout_t layout) {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Fragment::num_elements; ++i)
        to[Fragment::__offset(i, stride, layout == mem_row_major)] = whole.x[i];
    __syncwarp();
}

template <class Wide, class A, class B, class C>
__device__ void __kp_multiply_by_shuffles(Wide *sums, const A &a, const B &b, C *) {
    constexpr int RowBlocks = A::__rows / 8, ColumnBlocks = B::__rows / 8;
    int lane = __kp_lane();
#pragma unroll 1
    for (int k = 0; k < A::__columns; ++k) {
        int block = k / (4 * A::__width), holder = k / A::__width % 4, column = k % A::__width;
        Wide left[RowBlocks];
        for (int i = 0; i < RowBlocks; ++i)
            left[i] = __shfl_sync(~0u, (Wide)a.x[A::__index(i, block, column)], lane & ~3 | holder);
        for (int j = 0; j < 2 * ColumnBlocks; ++j) {
            Wide right = __shfl_sync(~0u, (Wide)b.x[B::__index(j / 2, block, column)],
                                     4 * (2 * (lane % 4) + j % 2) + holder);
            for (int i = 0; i < RowBlocks; ++i) sums[C::__index(i, j / 2, j % 2)] += left[i] * right;
        }
    }
}

#define __KP_MMA(type)                                                                                       \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                                      \
                 ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                \
                 : "+f"(part[0]), "+f"(part[1]), "+f"(part[2]), "+f"(part[3])                                \
                 : "r"(a.__pair(i, 0)), "r"(a.__pair(i + 1, 0)), "r"(a.__pair(i, 1)),                        \
                   "r"(a.__pair(i + 1, 1)), "r"(b.__pair(j, 0)), "r"(b.__pair(j, 1)))
template <class A, class B, class C>
__device__ void __kp_multiply_on_cores(float *sums, const A &a, const B &b, C *sum) {
    if (__kport_has_ptx) {
#pragma unroll
        for (int tile = 0; tile < C::__held / 4; ++tile) {
            int i = 2 * tile % (A::__rows / 8), j = 2 * tile / (A::__rows / 8);
            float *part = sums + C::__index(i, j, 0);
            if constexpr (::std::is_same_v<typename A::element_type, __half>)
                __KP_MMA("f16");
            else
                __KP_MMA("bf16");
        }
    } else {
        __kp_multiply_by_shuffles(sums, a, b, sum);
    }
}

template <int M, int N, int K, class D, class T, class LayoutA, class LayoutB, class C>
__device__ void mma_sync(fragment<accumulator, M, N, K, D> &d, fragment<matrix_a, M, N, K, T, LayoutA> a,
                         fragment<matrix_b, M, N, K, T, LayoutB> b,
                         const fragment<accumulator, M, N, K, C> &c, bool saturates = false) {
    typedef ::std::conditional_t<::std::is_class_v<D>, float, D> Wide;
    constexpr int Count = M * N / 32;
    Wide sums[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = ::std::is_integral_v<D> ? Wide(0) : (Wide)c.x[i];
    if constexpr (::std::is_same_v<T, precision::tf32>) {
        for (float &value : a.x) value = __uint_as_float(__float_as_uint(value) & ~0x1fffu);
        for (float &value : b.x) value = __uint_as_float(__float_as_uint(value) & ~0x1fffu);
    }
    if constexpr (__CUDA_ARCH__ >= 800 && M >= 16 && ::std::__kp_one_of<T, __half, __nv_bfloat16>)
        __kp_multiply_on_cores(sums, a, b, &d);
    else
        __kp_multiply_by_shuffles(sums, a, b, &d);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
        if constexpr (::std::is_integral_v<D>)
            d.x[i] = saturates ? max(min(1l * sums[i] + c.x[i], 1l * INT_MAX), 1l * INT_MIN)
                               : 1l * sums[i] + c.x[i];
        else
            d.x[i] = (D)sums[i];
    }
}
#endif

} // namespace wmma
} // namespace nvcuda

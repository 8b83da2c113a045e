#pragma once
// cuda::std::span, which host code shares. It has the layout of GCC's std::span.

#include <cuda/std/array>

namespace cuda {
namespace std {

constexpr size_t dynamic_extent = ~size_t(0);

template <class T, size_t Extent> struct __kp_range {
    T *_M_ptr;
    __device__ constexpr __kp_range(T *first, size_t) : _M_ptr(first) {}
    __device__ constexpr size_t size() const { return Extent; }
};
template <class T> struct __kp_range<T, dynamic_extent> {
    T *_M_ptr;
    size_t _M_extent;
    __device__ constexpr __kp_range(T *first, size_t count) : _M_ptr(first), _M_extent(count) {}
    __device__ constexpr size_t size() const { return _M_extent; }
};

template <class T, size_t Extent = dynamic_extent> struct span : __kp_range<T, Extent> {
    typedef T element_type, *pointer, &reference, *iterator;
    typedef typename ::std::remove_cv<T>::type value_type;
    typedef size_t size_type;
    typedef ptrdiff_t difference_type;
    static constexpr size_t extent = Extent;

    __device__ constexpr span() : __kp_range<T, Extent>(nullptr, 0) {}
    __device__ constexpr span(T *first, size_t count) : __kp_range<T, Extent>(first, count) {}
    template <class U>
    __device__ constexpr span(T *first, U *last) : __kp_range<T, Extent>(first, last - first) {}
    template <size_t N> __device__ constexpr span(T (&all)[N]) : __kp_range<T, Extent>(all, N) {}
    template <class Range, class = typename ::std::enable_if<::std::is_convertible<
                               decltype(::std::declval<Range &>().data()), T *>::value>::type>
    __device__ constexpr span(Range &&all) : __kp_range<T, Extent>(all.data(), all.size()) {}

    __device__ constexpr T *data() const { return this->_M_ptr; }
    __device__ constexpr T *begin() const { return data(); }
    __device__ constexpr T *end() const { return data() + this->size(); }
    __device__ constexpr T &operator[](size_t index) const { return data()[index]; }
    __device__ constexpr T &front() const { return *data(); }
    __device__ constexpr T &back() const { return end()[-1]; }
    __device__ constexpr bool empty() const { return this->size() == 0; }
    __device__ constexpr size_t size_bytes() const { return this->size() * sizeof(T); }
    __device__ constexpr span<T> first(size_t count) const { return {data(), count}; }
    __device__ constexpr span<T> last(size_t count) const { return {end() - count, count}; }
    __device__ constexpr span<T> subspan(size_t start, size_t count = dynamic_extent) const {
        return {data() + start, count == dynamic_extent ? this->size() - start : count};
    }
    template <size_t Count> __device__ constexpr span<T, Count> first() const { return {data(), Count}; }
    template <size_t Count> __device__ constexpr span<T, Count> last() const {
        return {end() - Count, Count};
    }
    template <size_t Start, size_t Count = dynamic_extent>
    __device__ constexpr span<T, Count != dynamic_extent || Extent == dynamic_extent ? Count : Extent - Start>
    subspan() const {
        return {data() + Start, subspan(Start, Count).size()};
    }
};
#if __cplusplus >= 201703L
template <class T, size_t N> span(T (&)[N]) -> span<T, N>;
template <class T, size_t N> span(::std::array<T, N> &) -> span<T, N>;
template <class T, size_t N> span(const ::std::array<T, N> &) -> span<const T, N>;
template <class T, class End> span(T *, End) -> span<T>;
template <class Range>
span(Range &&) -> span<::std::remove_pointer_t<decltype(::std::declval<Range &>().data())>>;
#endif

} // namespace std
} // namespace cuda

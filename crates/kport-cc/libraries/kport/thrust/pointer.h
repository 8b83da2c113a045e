// Pointers and references to device memory, which the host can read and write one element at a time.
#pragma once
#include <kport/thrust/facade.h>

namespace thrust {
template <class T> class device_ptr;

template <class T> class device_reference {
    T *place;

  public:
    using value_type = typename std::remove_const<T>::type;
    using pointer = device_ptr<T>;

    __host__ __device__ explicit device_reference(const device_ptr<T> &to) : place(to.get()) {}
    device_reference(const device_reference &) = default;
    template <class U, class = detail::when<std::is_same<const U, T>::value>>
    __host__ __device__ device_reference(const device_reference<U> &other) : place(other.raw()) {}

    __host__ __device__ T *raw() const { return place; }
    __host__ __device__ pointer operator&() const { return pointer(place); }
    __host__ __device__ value_type read() const {
#ifdef __CUDA_ARCH__
        return *place;
#else
        return detail::fetch<value_type>(nullptr, place);
#endif
    }
    __host__ __device__ operator value_type() const { return read(); }

    __host__ __device__ const device_reference &operator=(const value_type &value) const {
#ifdef __CUDA_ARCH__
        *place = value;
#else
        detail::copy_bytes(nullptr, place, std::addressof(value), sizeof value);
#endif
        return *this;
    }
    __host__ __device__ const device_reference &operator=(const device_reference &other) const {
        return *this = other.read();
    }

#define KPORT_UPDATE(sign)                                                                                   \
    template <class U> __host__ __device__ const device_reference &operator sign(const U &operand) const {   \
        value_type value = read();                                                                           \
        value sign operand;                                                                                  \
        return *this = value;                                                                                \
    }
    // clang-format off
    KPORT_UPDATE(+=) KPORT_UPDATE(-=) KPORT_UPDATE(*=) KPORT_UPDATE(/=) KPORT_UPDATE(%=)
    KPORT_UPDATE(&=) KPORT_UPDATE(|=) KPORT_UPDATE(^=) KPORT_UPDATE(<<=) KPORT_UPDATE(>>=)
    __host__ __device__ const device_reference &operator++() const { return *this += 1; }
    // clang-format on
#undef KPORT_UPDATE
    __host__ __device__ const device_reference &operator--() const { return *this -= 1; }
    __host__ __device__ value_type operator++(int) const { return exchange(read() + 1); }
    __host__ __device__ value_type operator--(int) const { return exchange(read() - 1); }
    __host__ __device__ value_type exchange(const value_type &value) const {
        value_type before = read();
        *this = value;
        return before;
    }
};

template <class T> __host__ __device__ void swap(device_reference<T> a, device_reference<T> b) {
    b = a.exchange(b.read());
}
template <class Stream, class T, class = typename Stream::char_type>
Stream &operator<<(Stream &stream, const device_reference<T> &reference) {
    stream << reference.read();
    return stream;
}

template <class T>
class device_ptr : public iterator_facade<device_ptr<T>, T, device_system_tag, random_access_traversal_tag,
                                          device_reference<T>> {
    friend class iterator_core_access;
    T *place;

    __host__ __device__ device_reference<T> dereference() const { return device_reference<T>(*this); }
    __host__ __device__ void advance(std::ptrdiff_t n) { place += n; }
    template <class U> __host__ __device__ std::ptrdiff_t distance_to(const device_ptr<U> &other) const {
        return other.get() - place;
    }

  public:
    using element_type = T;
    using raw_pointer = T *;

    __host__ __device__ device_ptr() : place(nullptr) {}
    __host__ __device__ device_ptr(decltype(nullptr)) : place(nullptr) {}
    template <class U> __host__ __device__ explicit device_ptr(U *raw) : place(static_cast<T *>(raw)) {}
    template <class U, class = detail::when<std::is_convertible<U *, T *>::value>>
    __host__ __device__ device_ptr(const device_ptr<U> &other) : place(other.get()) {}

    __host__ __device__ T *get() const { return place; }
    __host__ __device__ T *operator->() const { return place; }
    // It is also the iterator of device_vector, whose base is a pointer.
    __host__ __device__ device_ptr base() const { return *this; }
    __host__ __device__ explicit operator bool() const { return place != nullptr; }
};

template <> class device_ptr<void> {
    void *place;

  public:
    __host__ __device__ explicit device_ptr(void *raw = nullptr) : place(raw) {}
    template <class U> __host__ __device__ device_ptr(const device_ptr<U> &other) : place(other.get()) {}
    __host__ __device__ void *get() const { return place; }
};

template <class T> __host__ __device__ bool operator==(const device_ptr<T> &p, decltype(nullptr)) {
    return !p.get();
}
template <class T> __host__ __device__ bool operator!=(const device_ptr<T> &p, decltype(nullptr)) {
    return p.get();
}

template <class T> __host__ __device__ device_ptr<T> device_pointer_cast(T *raw) {
    return device_ptr<T>(raw);
}
template <class T> __host__ __device__ device_ptr<T> device_pointer_cast(const device_ptr<T> &p) { return p; }
template <class T> __host__ __device__ T *raw_pointer_cast(T *raw) { return raw; }
template <class T> __host__ __device__ T *raw_pointer_cast(const device_ptr<T> &p) { return p.get(); }
template <class T> __host__ __device__ T &raw_reference_cast(T &reference) { return reference; }
template <class T> __host__ __device__ T &raw_reference_cast(device_reference<T> reference) {
    return *reference.raw();
}

template <class T> device_ptr<T> device_malloc(size_t count) {
    void *memory = nullptr;
    detail::check(count > size_t(-1) / sizeof(T) ? cudaErrorMemoryAllocation
                                                 : cudaMalloc(&memory, count * sizeof(T)),
                  "allocation failed");
    return device_ptr<T>(memory);
}
inline device_ptr<void> device_malloc(size_t bytes) { return device_malloc<char>(bytes); }
inline void device_free(device_ptr<void> memory) { cudaFree(memory.get()); }

template <class T> struct device_allocator {
    using value_type = T;
    using pointer = device_ptr<T>;
    using const_pointer = device_ptr<const T>;
    using size_type = size_t;
    template <class U> struct rebind { using other = device_allocator<U>; };

    device_allocator() {}
    template <class U> device_allocator(const device_allocator<U> &) {}
    pointer allocate(size_t count) { return device_malloc<T>(count); }
    void deallocate(pointer memory, size_t) { device_free(memory); }
};
template <class T> struct device_malloc_allocator : device_allocator<T> {};

namespace detail {
// What a function object is given for an iterator's reference: the same, with plain references for the wrapped ones.
template <class R> struct unwrapped {
    using type = R;
    __host__ __device__ static R of(R reference) { return static_cast<R &&>(reference); }
};
template <class T> struct unwrapped<device_reference<T>> {
    using type = T &;
    __host__ __device__ static T &of(device_reference<T> reference) { return *reference.raw(); }
};
template <class... R> struct unwrapped<tuple<R...>> {
    using type = tuple<typename unwrapped<R>::type...>;
    template <size_t... I> __host__ __device__ static type each(tuple<R...> &all, indices<I...>) {
        return type(unwrapped<R>::of(std::get<I>(all))...);
    }
    __host__ __device__ static type of(tuple<R...> all) {
        return each(all, typename count_to<sizeof...(R)>::type());
    }
};

template <class It> using reference_of = decltype(*std::declval<It &>());
// An inserter's `*` gives the inserter itself, which must outlive the call.
template <class It>
using element = either<only_takes_output<It>::value, It, typename unwrapped<reference_of<It>>::type>;
template <class It> using value = plain<iterator_value_t<It>>;

template <class It> __host__ __device__ element<It> at(const It &it, index i) {
    It there = thrust::next(it, i);
    if constexpr (only_takes_output<It>::value)
        return there;
    else
        return unwrapped<reference_of<It>>::of(*there);
}
} // namespace detail
} // namespace thrust

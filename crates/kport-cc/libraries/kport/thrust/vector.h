// host_vector and device_vector.
#pragma once
#include <kport/thrust/reduce.h>

#include <initializer_list>

namespace thrust {
namespace detail {
template <class T, class In> struct construct_step {
    T *items;
    In in;
    __host__ __device__ void operator()(index i) const { new (items + i) T(at(in, i)); }
};
template <class T> struct destroy_step {
    T *items;
    __host__ __device__ void operator()(index i) const { items[i].~T(); }
};

// The allocator's pointer says in which system the elements are.
template <class T, class Allocator> class vector_base {
  public:
    using value_type = T;
    using allocator_type = Allocator;
    using size_type = size_t;
    using difference_type = std::ptrdiff_t;
    using pointer = decltype(std::declval<Allocator &>().allocate(0));

  private:
    static constexpr bool on_device = is_on_device<pointer>::value;
    static constexpr bool is_plain = std::is_trivially_destructible<T>::value;
    template <class It> using if_iterator = when<!std::is_integral<It>::value>;

  public:
    using const_pointer = either<on_device, device_ptr<const T>, const T *>;
    using iterator = pointer;
    using const_iterator = const_pointer;
    using reference = iterator_reference_t<iterator>;
    using const_reference = iterator_reference_t<const_iterator>;
    using reverse_iterator = thrust::reverse_iterator<iterator>;
    using const_reverse_iterator = thrust::reverse_iterator<const_iterator>;

    vector_base() {}
    explicit vector_base(const Allocator &allocator) : allocator(allocator) {}
    explicit vector_base(size_t n, const Allocator &allocator = Allocator()) : vector_base(allocator) {
        resize(n);
    }
    vector_base(size_t n, const T &item, const Allocator &allocator = Allocator()) : vector_base(allocator) {
        resize(n, item);
    }
    template <class It, class = if_iterator<It>>
    vector_base(It first, It last, const Allocator &allocator = Allocator()) : vector_base(allocator) {
        append(first, last);
    }
    vector_base(std::initializer_list<T> list) : vector_base(list.begin(), list.end()) {}
    vector_base(const vector_base &other) : vector_base(other.begin(), other.end(), other.allocator) {}
    template <class U, class A>
    vector_base(const vector_base<U, A> &other) : vector_base(other.begin(), other.end()) {}
    template <class U, class A>
    vector_base(const std::vector<U, A> &other) : vector_base(other.begin(), other.end()) {}
    vector_base(vector_base &&other) noexcept : allocator(other.allocator) { swap(other); }
    ~vector_base() {
        clear();
        if (room > 0) allocator.deallocate(items, room);
    }

    vector_base &operator=(const vector_base &other) { return this == &other ? *this : copy_of(other); }
    vector_base &operator=(vector_base &&other) noexcept {
        vector_base(std::move(other)).swap(*this);
        return *this;
    }
    template <class U, class A> vector_base &operator=(const vector_base<U, A> &other) {
        return copy_of(other);
    }
    template <class U, class A> vector_base &operator=(const std::vector<U, A> &other) {
        return copy_of(other);
    }
    vector_base &operator=(std::initializer_list<T> list) { return copy_of(list); }
    void assign(size_t n, T item) { clear(), resize(n, item); }
    template <class It, class = if_iterator<It>> void assign(It first, It last) {
        if (size_t(thrust::distance(first, last)) == count)
            thrust::copy(first, last, items);
        else
            vector_base(first, last, allocator).swap(*this);
    }

    size_t size() const { return count; }
    size_t capacity() const { return room; }
    size_t max_size() const { return size_t(-1) / sizeof(T); }
    bool empty() const { return count == 0; }
    Allocator get_allocator() const { return allocator; }

    pointer data() { return items; }
    const_pointer data() const { return items; }
    iterator begin() { return items; }
    iterator end() { return items + count; }
    const_iterator begin() const { return items; }
    const_iterator end() const { return items + count; }
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    reverse_iterator rbegin() { return reverse_iterator(end()); }
    reverse_iterator rend() { return reverse_iterator(begin()); }
    const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
    const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }
    const_reverse_iterator crbegin() const { return rbegin(); }
    const_reverse_iterator crend() const { return rend(); }
    reference operator[](size_t i) { return begin()[i]; }
    const_reference operator[](size_t i) const { return begin()[i]; }
    reference front() { return *begin(); }
    const_reference front() const { return *begin(); }
    reference back() { return *(end() - 1); }
    const_reference back() const { return *(end() - 1); }

    void swap(vector_base &other) {
        std::swap(allocator, other.allocator), std::swap(items, other.items);
        std::swap(count, other.count), std::swap(room, other.room);
    }
    void reserve(size_t n) {
        if (n > room) move_to(n);
    }
    void shrink_to_fit() {
        if (count < room) move_to(count);
    }
    void clear() { truncate(0); }
    void pop_back() { truncate(count - 1); }
    void push_back(T item) { append(std::addressof(item), std::addressof(item) + 1); }
    void resize(size_t n) {
        if constexpr (on_device && std::is_trivially_default_constructible<T>::value) {
            if (n <= count) return truncate(n);
            grow(n);
            check(cudaMemset(raw() + count, 0, (n - count) * sizeof(T)), "fill failed");
            finish(device);
            count = n;
        } else {
            resize(n, T());
        }
    }
    void resize(size_t n, T item) {
        if (n <= count) return truncate(n);
        grow(n);
        construct(constant_iterator<T>(item), n - count);
    }

    template <class It, class = if_iterator<It>> void insert(const_iterator place, It first, It last) {
        const size_t before = place - cbegin();
        const vector_base added(first, last, allocator), tail(place, cend(), allocator);
        truncate(before);
        append(added.begin(), added.end());
        append(tail.begin(), tail.end());
    }
    void insert(const_iterator place, size_t n, const T &item) {
        const vector_base added(n, item, allocator);
        insert(place, added.begin(), added.end());
    }
    iterator insert(const_iterator place, const T &item) {
        const size_t before = place - cbegin();
        insert(place, std::addressof(item), std::addressof(item) + 1);
        return items + before;
    }
    iterator erase(const_iterator first, const_iterator last) {
        const size_t before = first - cbegin();
        const vector_base tail(last, cend(), allocator);
        truncate(before);
        append(tail.begin(), tail.end());
        return items + before;
    }
    iterator erase(const_iterator place) { return erase(place, place + 1); }

  private:
    Allocator allocator;
    pointer items = nullptr;
    size_t count = 0, room = 0;

    T *raw() const { return thrust::raw_pointer_cast(items); }

    template <class Range> vector_base &copy_of(const Range &range) {
        if (size_t(range.size()) <= room)
            clear(), append(range.begin(), range.end());
        else
            vector_base(range.begin(), range.end(), allocator).swap(*this);
        return *this;
    }
    template <class In> void construct(In in, size_t n) {
        detail::loop(policy<on_device>(), n, construct_step<T, In>{raw() + count, in});
        count += n;
    }
    template <class It> void append(It first, It last) {
        const size_t n = thrust::distance(first, last);
        grow(count + n);
        if constexpr (is_plain && (on_device || is_on_device<It>::value)) {
            thrust::copy(first, last, items + count);
            count += n;
        } else if constexpr (!on_device && !is_on_device<It>::value) {
            for (; first != last; ++first, count++) new (raw() + count) T(*first);
        } else if constexpr (on_device && !is_on_host<It>::value) {
            construct(first, n);
        } else {
            resize(count + n);
            thrust::copy(first, last, items + (count - n));
        }
    }
    void truncate(size_t n) {
        if constexpr (!is_plain) detail::loop(policy<on_device>(), count - n, destroy_step<T>{raw() + n});
        count = n;
    }
    void grow(size_t n) {
        if (n > room) move_to(std::max(n, 2 * room));
    }
    void move_to(size_t n) {
        vector_base moved(allocator);
        if (n > 0) moved.items = moved.allocator.allocate(n), moved.room = n;
        moved.append(begin(), end());
        swap(moved);
    }
};

template <class T, class A, class U, class B>
bool operator==(const vector_base<T, A> &a, const vector_base<U, B> &b) {
    if (a.size() != b.size()) return false;
    if constexpr (is_on_device<decltype(a.begin())>::value == is_on_device<decltype(b.begin())>::value)
        return thrust::equal(a.begin(), a.end(), b.begin());
    else
        return vector_base<T, std::allocator<T>>(a) == vector_base<U, std::allocator<U>>(b);
}
template <class T, class A, class U, class B>
bool operator==(const vector_base<T, A> &a, const std::vector<U, B> &b) {
    return a == vector_base<U, B>(b);
}
template <class T, class A, class U, class B>
bool operator==(const std::vector<U, B> &a, const vector_base<T, A> &b) {
    return b == a;
}
template <class T, class A, class Other> bool operator!=(const vector_base<T, A> &a, const Other &b) {
    return !(a == b);
}
} // namespace detail

#define KPORT_VECTOR(name, DefaultAllocator)                                                                 \
    template <class T, class Allocator = DefaultAllocator<T>>                                                \
    class name : public detail::vector_base<T, Allocator> {                                                  \
      public:                                                                                                \
        using detail::vector_base<T, Allocator>::vector_base;                                                \
        using detail::vector_base<T, Allocator>::operator=;                                                  \
        name() {}                                                                                            \
    };
KPORT_VECTOR(host_vector, std::allocator)
KPORT_VECTOR(device_vector, device_allocator)
#undef KPORT_VECTOR
} // namespace thrust

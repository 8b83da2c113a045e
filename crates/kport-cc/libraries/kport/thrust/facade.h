// The traits of iterators, and the base classes that make an iterator of a few members.
#pragma once
#include <kport/thrust/basics.h>

namespace thrust {
using std::iterator_traits;
template <class It> struct iterator_value { using type = typename std::iterator_traits<It>::value_type; };
template <class It> struct iterator_reference { using type = typename std::iterator_traits<It>::reference; };
template <class It> struct iterator_difference {
    using type = typename std::iterator_traits<It>::difference_type;
};
template <class It> struct iterator_pointer { using type = typename std::iterator_traits<It>::pointer; };
template <class It> using iterator_value_t = typename iterator_value<It>::type;
template <class It> using iterator_reference_t = typename iterator_reference<It>::type;
template <class It> using iterator_difference_t = typename iterator_difference<It>::type;

struct random_access_traversal_tag {};
struct random_access_device_iterator_tag : std::random_access_iterator_tag {};
template <class It> struct iterator_traversal { using type = random_access_traversal_tag; };

namespace detail {
// The system of an algorithm's argument. What is no iterator has no say.
template <class T, class = void> struct foreign_system {
    using type = either<std::is_pointer<T>::value, host_system_tag, any_system_tag>;
};
template <class T> struct foreign_system<T, typename voided<typename T::iterator_category>::type> {
    using type = either<std::is_same<typename T::iterator_category, random_access_device_iterator_tag>::value,
                        device_system_tag, host_system_tag>;
};
template <class T, class = void> struct system_of : foreign_system<T> {};
template <class T> struct system_of<T, typename voided<typename T::system_tag>::type> {
    using type = typename T::system_tag;
};

template <class T> struct is_on_device : std::is_same<typename system_of<T>::type, device_system_tag> {};
template <class T> struct is_on_host : std::is_same<typename system_of<T>::type, host_system_tag> {};
template <class... T> struct common_system {
    using type = either<(is_on_device<T>::value || ...), device_system_tag,
                        either<(is_on_host<T>::value || ...), host_system_tag, any_system_tag>>;
};
// Iterators that hold no memory, such as counting ones, go to the device.
template <class... T>
using policy_for = policy<!std::is_same<typename common_system<T...>::type, host_system_tag>::value>;
} // namespace detail
template <class It> struct iterator_system : detail::system_of<It> {};

class iterator_core_access {
  public:
    template <class It> __host__ __device__ static typename It::reference dereference(const It &it) {
        return it.dereference();
    }
    template <class It> __host__ __device__ static void advance(It &it, std::ptrdiff_t n) { it.advance(n); }
    template <class A, class B>
    __host__ __device__ static std::ptrdiff_t distance(const A &from, const B &to) {
        return from.distance_to(to);
    }
};

// `Derived` supplies dereference, advance and distance_to.
template <class Derived, class Value, class System, class Traversal, class Reference,
          class Difference = std::ptrdiff_t>
class iterator_facade {
    __host__ __device__ Derived &self() { return static_cast<Derived &>(*this); }

  public:
    using value_type = typename std::remove_const<Value>::type;
    using reference = Reference;
    using pointer = Value *;
    using difference_type = Difference;
    using iterator_category = std::random_access_iterator_tag;
    using system_tag = System;

    __host__ __device__ const Derived &derived() const { return static_cast<const Derived &>(*this); }
    __host__ __device__ Reference operator*() const { return iterator_core_access::dereference(derived()); }
    __host__ __device__ Reference operator[](std::ptrdiff_t n) const { return *(derived() + n); }
    __host__ __device__ Derived &operator+=(std::ptrdiff_t n) {
        iterator_core_access::advance(self(), n);
        return self();
    }
    __host__ __device__ Derived &operator-=(std::ptrdiff_t n) { return *this += -n; }
    __host__ __device__ Derived &operator++() { return *this += 1; }
    __host__ __device__ Derived &operator--() { return *this += -1; }
    __host__ __device__ Derived operator++(int) { return (*this += 1) - 1; }
    __host__ __device__ Derived operator--(int) { return (*this += -1) + 1; }
    __host__ __device__ Derived operator+(std::ptrdiff_t n) const {
        Derived moved(derived());
        iterator_core_access::advance(moved, n);
        return moved;
    }
    __host__ __device__ Derived operator-(std::ptrdiff_t n) const { return *this + -n; }
};

template <class D, class V, class S, class T, class R, class F>
__host__ __device__ D operator+(std::ptrdiff_t n, const iterator_facade<D, V, S, T, R, F> &it) {
    return it + n;
}

#define KPORT_RELATION(Result, sign, outcome)                                                                \
    template <class D, class V, class S, class T, class R, class F, class D2, class V2, class S2, class T2,  \
              class R2, class F2>                                                                            \
    __host__ __device__ Result operator sign(const iterator_facade<D, V, S, T, R, F> &a,                     \
                                             const iterator_facade<D2, V2, S2, T2, R2, F2> &b) {             \
        const std::ptrdiff_t ahead = iterator_core_access::distance(b.derived(), a.derived());               \
        return outcome;                                                                                      \
    }
KPORT_RELATION(F, -, ahead)
KPORT_RELATION(bool, ==, ahead == 0)
KPORT_RELATION(bool, !=, ahead != 0)
KPORT_RELATION(bool, <, ahead < 0)
KPORT_RELATION(bool, >, ahead > 0)
KPORT_RELATION(bool, <=, ahead <= 0)
KPORT_RELATION(bool, >=, ahead >= 0)
#undef KPORT_RELATION

// An iterator that moves as `Base` does, unless `Derived` says otherwise.
template <class Derived, class Base, class Value = use_default, class System = use_default,
          class Traversal = use_default, class Reference = use_default, class Difference = use_default>
class iterator_adaptor
    : public iterator_facade<
          Derived, detail::or_default<Value, iterator_value_t<Base>>,
          detail::or_default<System, typename iterator_system<Base>::type>, Traversal,
          detail::or_default<Reference, detail::either<std::is_same<Value, use_default>::value,
                                                       iterator_reference_t<Base>, Value &>>,
          detail::or_default<Difference, std::ptrdiff_t>> {
    friend class iterator_core_access;
    Base adapted;

    __host__ __device__ iterator_reference_t<Base> dereference() const { return *adapted; }
    __host__ __device__ void advance(std::ptrdiff_t n) { adapted += n; }
    template <class Other> __host__ __device__ std::ptrdiff_t distance_to(const Other &other) const {
        return other.base() - adapted;
    }

  protected:
    __host__ __device__ Base &base_reference() { return adapted; }
    __host__ __device__ const Base &base_reference() const { return adapted; }

  public:
    using base_type = Base;
    iterator_adaptor() = default;
    __host__ __device__ explicit iterator_adaptor(const Base &base) : adapted(base) {}
    __host__ __device__ const Base &base() const { return adapted; }
};

namespace detail {
template <class It, class = void> struct can_subtract : std::false_type {};
template <class It>
struct can_subtract<It, typename voided<decltype(std::declval<It>() - std::declval<It>())>::type>
    : std::true_type {};
template <class It>
struct only_takes_output
    : std::is_same<typename std::iterator_traits<It>::iterator_category, std::output_iterator_tag> {};
} // namespace detail

template <class It> __host__ __device__ std::ptrdiff_t distance(It first, It last) {
    if constexpr (detail::can_subtract<It>::value)
        return last - first;
    else
        return std::distance(first, last);
}
// A stream or an inserter is written in order, so it has no position to move.
template <class It> __host__ __device__ It next(It it, std::ptrdiff_t n = 1) {
    if constexpr (detail::can_subtract<It>::value)
        return it + n;
    else if constexpr (detail::only_takes_output<It>::value)
        return it;
    else
        return std::next(it, n);
}
template <class It> __host__ __device__ It prev(It it, std::ptrdiff_t n = 1) { return thrust::next(it, -n); }
template <class It, class N> __host__ __device__ void advance(It &it, N n) { it = thrust::next(it, n); }
} // namespace thrust

// The fancy iterators.
#pragma once
#include <kport/thrust/pointer.h>

namespace thrust {
namespace detail {
// The base of iterators that have a position but no memory.
template <class Derived, class Value, class System, class Reference>
class positioned
    : public iterator_facade<Derived, Value, or_default<System, any_system_tag>, use_default, Reference> {
  public:
    index position;

    __host__ __device__ explicit positioned(index position) : position(position) {}
    __host__ __device__ void advance(index n) { position += n; }
    __host__ __device__ index distance_to(const positioned &other) const { return other.position - position; }
};

struct ignored {
    ignored() = default;
    template <class T> __host__ __device__ ignored(const T &) {}
};

// What is assigned to it goes through a function.
template <class F, class It> struct transforming_reference {
    mutable F function;
    It target;
    template <class T> __host__ __device__ const transforming_reference &operator=(const T &value) const {
        It there = target;
        *there = function(value);
        return *this;
    }
};

// It holds a function object, and can be assigned even if that is a lambda.
template <class F> struct assignable {
    mutable F function;

    assignable() = default;
    assignable(const assignable &) = default;
    __host__ __device__ assignable(F function) : function(function) {}
    __host__ __device__ assignable &operator=(const assignable &other) {
        if (this != &other) {
            function.~F();
            new (&function) F(other.function);
        }
        return *this;
    }
};
} // namespace detail

template <class T, class System = use_default, class Traversal = use_default, class Difference = use_default>
class counting_iterator : public iterator_facade<counting_iterator<T, System, Traversal, Difference>, T,
                                                 detail::or_default<System, any_system_tag>, Traversal, T> {
    T count;

  public:
    __host__ __device__ explicit counting_iterator(T first = T()) : count(first) {}
    __host__ __device__ T base() const { return count; }
    __host__ __device__ T dereference() const { return count; }
    __host__ __device__ void advance(std::ptrdiff_t n) { count += n; }
    template <class Other> __host__ __device__ std::ptrdiff_t distance_to(const Other &other) const {
        if constexpr (std::is_integral<T>::value)
            return std::ptrdiff_t(other.base()) - std::ptrdiff_t(count);
        else
            return other.base() - count;
    }
};

template <class T, class Index = use_default, class System = use_default>
class constant_iterator : public detail::positioned<constant_iterator<T, Index, System>, T, System, T> {
    T constant;

  public:
    __host__ __device__ constant_iterator(const T &constant = T(), std::ptrdiff_t position = 0)
        : detail::positioned<constant_iterator, T, System, T>(position), constant(constant) {}
    __host__ __device__ T value() const { return constant; }
    __host__ __device__ T dereference() const { return constant; }
};

template <class System = use_default>
class discard_iterator
    : public detail::positioned<discard_iterator<System>, detail::ignored, System, detail::ignored> {
  public:
    __host__ __device__ discard_iterator(std::ptrdiff_t position = 0)
        : detail::positioned<discard_iterator, detail::ignored, System, detail::ignored>(position) {}
    __host__ __device__ detail::ignored dereference() const { return detail::ignored(); }
};

namespace detail {
template <class F, class It, class Reference> struct transformed { using type = Reference; };
template <class F, class It> struct transformed<F, It, use_default> {
    using outcome = result<F, element<It>>;
    // A constant reference may be to a temporary.
    using type =
        either<std::is_const<typename std::remove_reference<outcome>::type>::value, plain<outcome>, outcome>;
};
template <class Derived, class It, class Value, class Reference>
using adaptor =
    iterator_adaptor<Derived, It, or_default<Value, plain<Reference>>, use_default, use_default, Reference>;
} // namespace detail

template <class F, class It, class Reference = use_default, class Value = use_default>
class transform_iterator : public detail::adaptor<transform_iterator<F, It, Reference, Value>, It, Value,
                                                  typename detail::transformed<F, It, Reference>::type> {
    using outcome = typename detail::transformed<F, It, Reference>::type;
    using super_t = detail::adaptor<transform_iterator, It, Value, outcome>;
    detail::assignable<F> held;

  public:
    transform_iterator() = default;
    __host__ __device__ transform_iterator(const It &it, F function) : super_t(it), held(function) {}
    __host__ __device__ explicit transform_iterator(const It &it) : super_t(it), held(F()) {}
    __host__ __device__ F functor() const { return held.function; }
    __host__ __device__ outcome dereference() const {
#ifndef __CUDA_ARCH__
        if constexpr (detail::is_on_device<It>::value && !std::is_reference<outcome>::value) {
            detail::value<It> copy = *this->base();
            return held.function(copy);
        }
#endif
        return held.function(detail::at(this->base(), 0));
    }
};

template <class F, class It>
class transform_output_iterator
    : public detail::adaptor<transform_output_iterator<F, It>, It, iterator_value_t<It>,
                             detail::transforming_reference<F, It>> {
    using super_t = detail::adaptor<transform_output_iterator, It, iterator_value_t<It>,
                                    detail::transforming_reference<F, It>>;
    detail::assignable<F> held;

  public:
    __host__ __device__ transform_output_iterator(const It &it, F function) : super_t(it), held(function) {}
    __host__ __device__ detail::transforming_reference<F, It> dereference() const {
        return {held.function, this->base()};
    }
};

template <class Elements, class Indices>
class permutation_iterator
    : public iterator_adaptor<permutation_iterator<Elements, Indices>, Indices, iterator_value_t<Elements>,
                              typename detail::common_system<Elements, Indices>::type, use_default,
                              iterator_reference_t<Elements>> {
    using super_t = iterator_adaptor<permutation_iterator, Indices, iterator_value_t<Elements>,
                                     typename detail::common_system<Elements, Indices>::type, use_default,
                                     iterator_reference_t<Elements>>;
    Elements elements;

  public:
    permutation_iterator() = default;
    __host__ __device__ permutation_iterator(Elements elements, Indices indices)
        : super_t(indices), elements(elements) {}
    __host__ __device__ iterator_reference_t<Elements> dereference() const {
        const detail::value<Indices> place = *this->base();
        return *(elements + place);
    }
};

template <class It> class reverse_iterator : public iterator_adaptor<reverse_iterator<It>, It> {
  public:
    reverse_iterator() = default;
    __host__ __device__ explicit reverse_iterator(It it) : iterator_adaptor<reverse_iterator, It>(it) {}
    template <class Other>
    __host__ __device__ reverse_iterator(const reverse_iterator<Other> &other)
        : iterator_adaptor<reverse_iterator, It>(other.base()) {}
    __host__ __device__ iterator_reference_t<It> dereference() const { return *(this->base() - 1); }
    __host__ __device__ void advance(std::ptrdiff_t n) { this->base_reference() -= n; }
    template <class Other> __host__ __device__ std::ptrdiff_t distance_to(const Other &other) const {
        return this->base() - other.base();
    }
};

template <class Tuple> class zip_iterator;
template <class... It>
class zip_iterator<tuple<It...>>
    : public iterator_facade<zip_iterator<tuple<It...>>, tuple<detail::value<It>...>,
                             typename detail::common_system<It...>::type, use_default,
                             tuple<iterator_reference_t<It>...>> {
    using references = tuple<iterator_reference_t<It>...>;
    using all = typename detail::count_to<sizeof...(It)>::type;
    tuple<It...> iterators;

    template <size_t... I> __host__ __device__ references read(detail::indices<I...>) const {
        return references(*std::get<I>(iterators)...);
    }
    template <size_t... I> __host__ __device__ void move(std::ptrdiff_t n, detail::indices<I...>) {
        ((std::get<I>(iterators) += n), ...);
    }

  public:
    using iterator_tuple = tuple<It...>;
    zip_iterator() = default;
    __host__ __device__ zip_iterator(tuple<It...> iterators) : iterators(iterators) {}
    template <class Other>
    __host__ __device__ zip_iterator(const zip_iterator<Other> &other)
        : iterators(other.get_iterator_tuple()) {}

    __host__ __device__ const tuple<It...> &get_iterator_tuple() const { return iterators; }
    __host__ __device__ references dereference() const { return read(all()); }
    __host__ __device__ void advance(std::ptrdiff_t n) { move(n, all()); }
    template <class Other> __host__ __device__ std::ptrdiff_t distance_to(const Other &other) const {
        return std::get<0>(other.get_iterator_tuple()) - std::get<0>(iterators);
    }
};

template <class T> __host__ __device__ counting_iterator<T> make_counting_iterator(T first) {
    return counting_iterator<T>(first);
}
template <class T>
__host__ __device__ constant_iterator<T> make_constant_iterator(T constant, std::ptrdiff_t position = 0) {
    return constant_iterator<T>(constant, position);
}
__host__ __device__ inline discard_iterator<> make_discard_iterator(std::ptrdiff_t position = 0) {
    return discard_iterator<>(position);
}
template <class F, class It>
__host__ __device__ transform_iterator<F, It> make_transform_iterator(It it, F function) {
    return transform_iterator<F, It>(it, function);
}
template <class F, class It>
__host__ __device__ transform_output_iterator<F, It> make_transform_output_iterator(It it, F function) {
    return transform_output_iterator<F, It>(it, function);
}
template <class Elements, class Indices>
__host__ __device__ permutation_iterator<Elements, Indices> make_permutation_iterator(Elements elements,
                                                                                      Indices indices) {
    return permutation_iterator<Elements, Indices>(elements, indices);
}
template <class It> __host__ __device__ reverse_iterator<It> make_reverse_iterator(It it) {
    return reverse_iterator<It>(it);
}
template <class... It>
__host__ __device__ zip_iterator<tuple<It...>> make_zip_iterator(tuple<It...> iterators) {
    return zip_iterator<tuple<It...>>(iterators);
}
template <class... It> __host__ __device__ zip_iterator<tuple<It...>> make_zip_iterator(It... iterators) {
    return zip_iterator<tuple<It...>>(tuple<It...>(iterators...));
}
} // namespace thrust

#pragma once
// <optional>, with the layout of GCC's library.

namespace std {

struct nullopt_t {
    __device__ explicit constexpr nullopt_t(int) {}
};
constexpr nullopt_t nullopt(0);

template <class T, bool = is_trivially_copyable_v<T>> struct __kp_payload {
    union {
        char __kp_none;
        T __kp_value;
    };
    bool _M_engaged;
    __device__ constexpr __kp_payload() : __kp_none(0), _M_engaged(false) {}
    template <class... A>
    __device__ constexpr __kp_payload(in_place_t, A &&...arguments)
        : __kp_value(static_cast<A &&>(arguments)...), _M_engaged(true) {}
};
template <class T> struct __kp_payload<T, false> {
    union {
        char __kp_none;
        T __kp_value;
    };
    bool _M_engaged = false;
    __device__ __kp_payload() {}
    template <class... A>
    __device__ __kp_payload(in_place_t, A &&...arguments)
        : __kp_value(static_cast<A &&>(arguments)...), _M_engaged(true) {}
    __device__ __kp_payload(const __kp_payload &other) { __kp_take(other.__kp_value, other._M_engaged); }
    __device__ __kp_payload(__kp_payload &&other) { __kp_take(move(other.__kp_value), other._M_engaged); }
    __device__ __kp_payload &operator=(const __kp_payload &other) {
        return __kp_take(other.__kp_value, other._M_engaged);
    }
    __device__ __kp_payload &operator=(__kp_payload &&other) {
        return __kp_take(move(other.__kp_value), other._M_engaged);
    }
    __device__ ~__kp_payload() {
        if (_M_engaged) __kp_value.~T();
    }
    template <class U> __device__ __kp_payload &__kp_take(U &&value, bool is_engaged) {
        if (is_engaged && _M_engaged)
            __kp_value = static_cast<U &&>(value);
        else if (is_engaged)
            new (&__kp_value) T(static_cast<U &&>(value));
        else if (_M_engaged)
            __kp_value.~T();
        return _M_engaged = is_engaged, *this;
    }
};

template <class T> class optional {
    __kp_payload<T> _M_payload;

  public:
    typedef T value_type;
    __device__ constexpr optional() {}
    __device__ constexpr optional(nullopt_t) {}
    template <class... A>
    __device__ explicit constexpr optional(in_place_t, A &&...arguments)
        : _M_payload(in_place, static_cast<A &&>(arguments)...) {}
    template <class U = T,
              class = enable_if_t<!__kp_one_of<remove_reference_t<U>, optional, nullopt_t, in_place_t>>,
              class = enable_if_t<is_constructible_v<T, U>>>
    __device__ constexpr optional(U &&value) : _M_payload(in_place, static_cast<U &&>(value)) {}
    __device__ constexpr bool has_value() const { return _M_payload._M_engaged; }
    __device__ explicit constexpr operator bool() const { return has_value(); }
#define __KP_CONTENTS(qualifier)                                                                             \
    __device__ constexpr qualifier T &operator*() qualifier { return _M_payload.__kp_value; }                \
    __device__ constexpr qualifier T *operator->() qualifier { return &_M_payload.__kp_value; }              \
    __device__ constexpr qualifier T &value() qualifier {                                                    \
        if (!has_value()) __trap();                                                                          \
        return _M_payload.__kp_value;                                                                        \
    }
    __KP_CONTENTS() __KP_CONTENTS(const) template <class U> __device__ constexpr T value_or(U &&other) const {
        return has_value() ? **this : static_cast<T>(static_cast<U &&>(other));
    }
    __device__ constexpr void reset() {
        if (has_value()) _M_payload.__kp_value.~T();
        _M_payload._M_engaged = false;
    }
    template <class... A> __device__ T &emplace(A &&...arguments) {
        reset();
        new (&_M_payload.__kp_value) T(static_cast<A &&>(arguments)...);
        return _M_payload._M_engaged = true, **this;
    }
    __device__ constexpr void swap(optional &other) { std::swap(*this, other); }
};
template <class T> optional(T) -> optional<T>;
template <class T> __device__ constexpr optional<decay_t<T>> make_optional(T &&value) {
    return static_cast<T &&>(value);
}

// An empty one is less than any value.
#define __KP_OPTIONALS(op)                                                                                   \
    template <class T, class U>                                                                              \
    __device__ constexpr bool operator op(const optional<T> &a, const optional<U> &b) {                      \
        return a && b ? *a op * b : bool(a) op bool(b);                                                      \
    }                                                                                                        \
    template <class T, class U> __device__ constexpr bool operator op(const optional<T> &a, const U &b) {    \
        return a ? *a op b : 0 op 1;                                                                         \
    }                                                                                                        \
    template <class T, class U> __device__ constexpr bool operator op(const U &a, const optional<T> &b) {    \
        return b ? a op * b : 1 op 0;                                                                        \
    }                                                                                                        \
    template <class T> __device__ constexpr bool operator op(const optional<T> &a, nullopt_t) {              \
        return bool(a) op false;                                                                             \
    }                                                                                                        \
    template <class T> __device__ constexpr bool operator op(nullopt_t, const optional<T> &b) {              \
        return false op bool(b);                                                                             \
    }
__KP_OPTIONALS(==)
__KP_OPTIONALS(!=) __KP_OPTIONALS(<) __KP_OPTIONALS(>) __KP_OPTIONALS(<=) __KP_OPTIONALS(>=)

} // namespace std

#pragma once
// What device code commonly takes from <type_traits>, <limits>, <utility>, <algorithm>, <array> and <functional>.

namespace std {

template <class T, T Value> struct integral_constant {
    typedef T value_type;
    typedef integral_constant type;
    static constexpr T value = Value;
    __device__ constexpr operator T() const { return Value; }
    __device__ constexpr T operator()() const { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;
template <class...> using void_t = void;

template <bool Condition, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool Condition, class T = void> using enable_if_t = typename enable_if<Condition, T>::type;
template <bool Condition, class Then, class Else> struct conditional { typedef Then type; };
template <class Then, class Else> struct conditional<false, Then, Else> { typedef Else type; };
template <bool Condition, class Then, class Else> using conditional_t = typename conditional<Condition, Then, Else>::type;

#define __KP_TRANSFORM(name, ...)                                   \
    template <class T> struct name { typedef __VA_ARGS__ type; };   \
    template <class T> using name##_t = typename name<T>::type;
#define __KP_STRIP(name, pattern) template <class T> struct name<pattern> { typedef T type; };
__KP_TRANSFORM(type_identity, T)
__KP_TRANSFORM(remove_const, T) __KP_STRIP(remove_const, const T)
__KP_TRANSFORM(remove_volatile, T) __KP_STRIP(remove_volatile, volatile T)
__KP_TRANSFORM(remove_reference, T) __KP_STRIP(remove_reference, T &) __KP_STRIP(remove_reference, T &&)
__KP_TRANSFORM(remove_pointer, T) __KP_STRIP(remove_pointer, T *)
__KP_TRANSFORM(remove_extent, T) template <class T, size_t N> struct remove_extent<T[N]> { typedef T type; };
__KP_TRANSFORM(remove_cv, remove_const_t<remove_volatile_t<T>>)
__KP_TRANSFORM(remove_cvref, remove_cv_t<remove_reference_t<T>>)
__KP_TRANSFORM(add_const, const T)
__KP_TRANSFORM(add_pointer, remove_reference_t<T> *)

#define __KP_TRAIT(name, ...)                                       \
    template <class T> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <class T> constexpr bool name##_v = name<T>::value;
#define __KP_HOLDS(name, pattern) template <class T> struct name<pattern> : true_type {};
#define __KP_RELATION(name, ...)                                                \
    template <class A, class B> struct name : bool_constant<(__VA_ARGS__)> {};  \
    template <class A, class B> constexpr bool name##_v = name<A, B>::value;
__KP_RELATION(is_same, false) template <class T> struct is_same<T, T> : true_type {};
__KP_RELATION(is_base_of, __kport_is_base_of(A, B))
__KP_RELATION(is_convertible, __kport_is_convertible(A, B))
template <class T, class... Options> constexpr bool __kp_one_of = (is_same_v<remove_cv_t<T>, Options> || ...);
__KP_TRAIT(is_void, __kp_one_of<T, void>)
__KP_TRAIT(is_floating_point, __kp_one_of<T, float, double>)
__KP_TRAIT(is_unsigned, __kp_one_of<T, bool, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)
__KP_TRAIT(is_signed, __kp_one_of<T, char, signed char, short, int, long, long long, float, double>)
__KP_TRAIT(is_arithmetic, is_signed_v<T> || is_unsigned_v<T>)
__KP_TRAIT(is_integral, is_arithmetic_v<T> && !is_floating_point_v<T>)
__KP_TRAIT(is_enum, __kport_is_enum(T))
__KP_TRAIT(is_class, __kport_is_class(T))
__KP_TRAIT(is_trivially_copyable, __kport_is_trivially_copyable(T))
__KP_TRAIT(is_const, false) __KP_HOLDS(is_const, const T)
__KP_TRAIT(is_volatile, false) __KP_HOLDS(is_volatile, volatile T)
__KP_TRAIT(is_pointer, !is_same_v<remove_pointer_t<remove_cv_t<T>>, remove_cv_t<T>>)
__KP_TRAIT(is_array, !is_same_v<remove_extent_t<T>, T>)
__KP_TRAIT(is_lvalue_reference, false) __KP_HOLDS(is_lvalue_reference, T &)
__KP_TRAIT(is_rvalue_reference, false) __KP_HOLDS(is_rvalue_reference, T &&)
__KP_TRAIT(is_reference, is_lvalue_reference_v<T> || is_rvalue_reference_v<T>)
__KP_TRAIT(is_scalar, is_arithmetic_v<T> || is_enum_v<T> || is_pointer_v<T>)
__KP_TRAIT(negation, !T::value)
template <class... Traits> struct conjunction : bool_constant<(Traits::value && ...)> {};
template <class... Traits> struct disjunction : bool_constant<(Traits::value || ...)> {};
template <class... Traits> constexpr bool conjunction_v = conjunction<Traits...>::value;
template <class... Traits> constexpr bool disjunction_v = disjunction<Traits...>::value;
__KP_TRANSFORM(decay, conditional_t<is_array_v<remove_reference_t<T>>, remove_extent_t<remove_reference_t<T>> *, remove_cvref_t<T>>)

template <class T> struct make_signed;
template <class T> struct make_unsigned;
template <class T> using make_signed_t = typename make_signed<T>::type;
template <class T> using make_unsigned_t = typename make_unsigned<T>::type;
#define __KP_SIGNS(T, Signed, Unsigned)                             \
    template <> struct make_signed<T> { typedef Signed type; };     \
    template <> struct make_unsigned<T> { typedef Unsigned type; };
#define __KP_BOTH_SIGNS(T) __KP_SIGNS(signed T, signed T, unsigned T) __KP_SIGNS(unsigned T, signed T, unsigned T)
__KP_SIGNS(char, signed char, unsigned char)
__KP_BOTH_SIGNS(char) __KP_BOTH_SIGNS(short) __KP_BOTH_SIGNS(int) __KP_BOTH_SIGNS(long) __KP_BOTH_SIGNS(long long)

template <class T> __device__ T &&declval();
template <class First, class... Rest> struct common_type { typedef decay_t<First> type; };
template <class A, class B, class... Rest> struct common_type<A, B, Rest...> : common_type<decltype(true ? declval<A>() : declval<B>()), Rest...> {};
template <class... Types> using common_type_t = typename common_type<Types...>::type;

template <class T> __device__ constexpr remove_reference_t<T> &&move(T &&value) { return static_cast<remove_reference_t<T> &&>(value); }
template <class T> __device__ constexpr T &&forward(remove_reference_t<T> &value) { return static_cast<T &&>(value); }
template <class T> __device__ constexpr void swap(T &a, T &b) { T held = move(a); a = move(b); b = move(held); }
template <class T, class U = T> __device__ constexpr T exchange(T &object, U &&value) { T old = move(object); object = forward<U>(value); return old; }
template <class T> __device__ constexpr T clamp(T value, T low, T high) { return value < low ? low : high < value ? high : value; }

template <class To, class From> __device__ To bit_cast(From from) { To to; memcpy(&to, &from, sizeof(To)); return to; }

template <class A, class B> struct pair { A first; B second; __device__ constexpr pair() : first(), second() {} __device__ constexpr pair(A a, B b) : first(a), second(b) {} };
template <class A, class B> __device__ constexpr pair<A, B> make_pair(A a, B b) { return {a, b}; }

template <class T, T... Values> struct integer_sequence { __device__ static constexpr size_t size() { return sizeof...(Values); } };
template <class T, size_t Count, T... Values> struct __kp_count : __kp_count<T, Count - 1, Count - 1, Values...> {};
template <class T, T... Values> struct __kp_count<T, 0, Values...> { typedef integer_sequence<T, Values...> type; };
template <class T, T Count> using make_integer_sequence = typename __kp_count<T, Count>::type;
template <size_t... Values> using index_sequence = integer_sequence<size_t, Values...>;
template <size_t Count> using make_index_sequence = make_integer_sequence<size_t, Count>;

template <class T, size_t N> struct array {
    typedef T value_type;
    T elements[N];
    __device__ static constexpr size_t size() { return N; }
#define __KP_ACCESSORS(qualifier)                                                                    \
    __device__ constexpr qualifier T &operator[](size_t i) qualifier { return elements[i]; }         \
    __device__ constexpr qualifier T &front() qualifier { return elements[0]; }                      \
    __device__ constexpr qualifier T &back() qualifier { return elements[N - 1]; }                   \
    __device__ constexpr qualifier T *data() qualifier { return elements; }                          \
    __device__ constexpr qualifier T *begin() qualifier { return elements; }                         \
    __device__ constexpr qualifier T *end() qualifier { return elements + N; }
    __KP_ACCESSORS()
    __KP_ACCESSORS(const)
    __device__ constexpr void fill(T value) { for (T &element : elements) element = value; }
};

#define __KP_FUNCTOR(name, op) template <class T> struct name { __device__ constexpr auto operator()(T a, T b) const { return a op b; } };
__KP_FUNCTOR(less, <) __KP_FUNCTOR(greater, >) __KP_FUNCTOR(equal_to, ==)
template <class T> struct plus { __device__ constexpr T operator()(T a, T b) const { return a + b; } };
template <class T> struct multiplies { __device__ constexpr T operator()(T a, T b) const { return a * b; } };

#define __KP_LIMITS(T, least, lowest_value, greatest, step, infinite, not_a_number, bits)             \
    {                                                                                                \
        static constexpr bool is_specialized = is_arithmetic_v<T>, is_integer = is_integral_v<T>;    \
        static constexpr bool is_signed = is_signed_v<T>, has_infinity = is_floating_point_v<T>;     \
        static constexpr bool has_quiet_NaN = has_infinity, is_iec559 = has_infinity;                \
        static constexpr int digits = bits;                                                          \
        __device__ static constexpr T min() { return least; }                                        \
        __device__ static constexpr T lowest() { return lowest_value; }                              \
        __device__ static constexpr T max() { return greatest; }                                     \
        __device__ static constexpr T epsilon() { return step; }                                     \
        __device__ static constexpr T infinity() { return infinite; }                                \
        __device__ static constexpr T quiet_NaN() { return not_a_number; }                           \
    };
#define __KP_INTEGER_LIMITS(T, least, greatest) \
    template <> struct numeric_limits<T> __KP_LIMITS(T, least, least, greatest, 0, 0, 0, 8 * sizeof(T) - (least < 0))
template <class T> struct numeric_limits {
    static_assert(!is_class_v<T>, "numeric_limits is not provided for this class; write the limit out");
    static constexpr bool is_specialized = false;
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <> struct numeric_limits<float> __KP_LIMITS(float, FLT_MIN, -FLT_MAX, FLT_MAX, FLT_EPSILON, INFINITY, NAN, 24)
template <> struct numeric_limits<double> __KP_LIMITS(double, DBL_MIN, -DBL_MAX, DBL_MAX, DBL_EPSILON, INFINITY, NAN, 53)
template <> struct numeric_limits<bool> __KP_LIMITS(bool, false, false, true, false, false, false, 1)
__KP_INTEGER_LIMITS(char, CHAR_MIN, CHAR_MAX) __KP_INTEGER_LIMITS(signed char, SCHAR_MIN, SCHAR_MAX)
__KP_INTEGER_LIMITS(unsigned char, 0, UCHAR_MAX) __KP_INTEGER_LIMITS(short, SHRT_MIN, SHRT_MAX)
__KP_INTEGER_LIMITS(unsigned short, 0, USHRT_MAX) __KP_INTEGER_LIMITS(int, INT_MIN, INT_MAX)
__KP_INTEGER_LIMITS(unsigned, 0, UINT_MAX) __KP_INTEGER_LIMITS(long, LONG_MIN, LONG_MAX)
__KP_INTEGER_LIMITS(unsigned long, 0, ULONG_MAX) __KP_INTEGER_LIMITS(long long, LLONG_MIN, LLONG_MAX)
__KP_INTEGER_LIMITS(unsigned long long, 0, ULLONG_MAX)

}

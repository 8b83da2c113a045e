#pragma once
// What device code commonly takes from <type_traits>, <limits>, <utility>, <algorithm>, <array>, <functional> and
// <initializer_list>.

// What std::min, max and clamp become where a reference to their result is kept.
template <class T> __device__ constexpr const T *__kp_address_of_min(const T *a, const T *b) { return *b < *a ? b : a; }
template <class T> __device__ constexpr const T *__kp_address_of_max(const T *a, const T *b) { return *a < *b ? b : a; }
template <class T> __device__ constexpr const T *__kp_address_of_clamp(const T *value, const T *low, const T *high) {
    return *value < *low ? low : *high < *value ? high : value;
}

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
__KP_TRANSFORM(remove_all_extents, T) template <class T, size_t N> struct remove_all_extents<T[N]> : remove_all_extents<T> {};
__KP_TRANSFORM(add_const, const T) __KP_TRANSFORM(add_volatile, volatile T) __KP_TRANSFORM(add_cv, const volatile T)
#define __KP_REFER(name, reference)                                                                  \
    template <class T, class = void> struct name { typedef T type; };                                \
    template <class T> struct name<T, void_t<T reference>> { typedef T reference type; };            \
    template <class T> using name##_t = typename name<T>::type;
__KP_REFER(add_lvalue_reference, &) __KP_REFER(add_rvalue_reference, &&)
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
#ifdef __CHAR_UNSIGNED__
#define __KP_CHAR_IF_UNSIGNED char,
#define __KP_CHAR_IF_SIGNED
#else
#define __KP_CHAR_IF_UNSIGNED
#define __KP_CHAR_IF_SIGNED char,
#endif
__KP_TRAIT(is_unsigned, __kp_one_of<T, bool, __KP_CHAR_IF_UNSIGNED unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)
__KP_TRAIT(is_signed, __kp_one_of<T, __KP_CHAR_IF_SIGNED signed char, short, int, long, long long, float, double>)
__KP_TRAIT(is_arithmetic, is_signed_v<T> || is_unsigned_v<T>)
__KP_TRAIT(is_integral, is_arithmetic_v<T> && !is_floating_point_v<T>)
__KP_TRAIT(is_enum, __kport_is_enum(T))
__KP_TRAIT(is_class, __kport_is_class(T))
__KP_TRAIT(is_union, __kport_is_union(T))
__KP_TRAIT(is_empty, __kport_is_empty(T))
__KP_TRAIT(is_polymorphic, __kport_is_polymorphic(T))
__KP_TRAIT(is_standard_layout, __kport_is_standard_layout(T))
__KP_TRAIT(is_trivially_copyable, __kport_is_trivially_copyable(T))
__KP_TRAIT(is_trivially_destructible, __kport_is_trivially_destructible(T))
template <class T, class... Arguments> struct is_constructible : bool_constant<__kport_is_constructible(T, Arguments...)> {};
template <class T, class... Arguments> constexpr bool is_constructible_v = is_constructible<T, Arguments...>::value;
__KP_TRAIT(is_default_constructible, is_constructible_v<T>)
__KP_TRAIT(is_copy_constructible, is_constructible_v<T, add_lvalue_reference_t<const T>>)
__KP_TRAIT(is_move_constructible, is_constructible_v<T, T>)
__KP_TRAIT(is_trivially_default_constructible, is_constructible_v<T> && __kport_starts_trivially(T) && is_trivially_destructible_v<T>)
__KP_TRAIT(is_trivial, is_trivially_copyable_v<T> && is_trivially_default_constructible_v<T>)
__KP_TRAIT(is_pod, is_trivial_v<T> && is_standard_layout_v<T>)
__KP_TRAIT(is_null_pointer, __kp_one_of<T, nullptr_t>)
__KP_TRAIT(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
__KP_TRAIT(is_compound, !is_fundamental_v<T>)
__KP_TRAIT(is_const, false) __KP_HOLDS(is_const, const T)
__KP_TRAIT(is_volatile, false) __KP_HOLDS(is_volatile, volatile T)
__KP_TRAIT(is_pointer, !is_same_v<remove_pointer_t<remove_cv_t<T>>, remove_cv_t<T>>)
__KP_TRAIT(is_array, !is_same_v<remove_extent_t<T>, T>)
__KP_TRAIT(is_lvalue_reference, false) __KP_HOLDS(is_lvalue_reference, T &)
__KP_TRAIT(is_rvalue_reference, false) __KP_HOLDS(is_rvalue_reference, T &&)
__KP_TRAIT(is_reference, is_lvalue_reference_v<T> || is_rvalue_reference_v<T>)
__KP_TRAIT(is_scalar, is_arithmetic_v<T> || is_enum_v<T> || is_pointer_v<T> || is_null_pointer_v<T>)
__KP_TRAIT(is_object, is_scalar_v<T> || is_array_v<T> || is_class_v<T> || is_union_v<T>)
__KP_TRAIT(is_destructible, requires(T *object) { object->~T(); } || is_reference_v<T> || is_array_v<T>)
__KP_TRAIT(is_function, __kport_is_function(T))
__KP_TRAIT(is_aggregate, __kport_is_aggregate(T))
__KP_TRAIT(is_member_object_pointer, false) template <class T, class Class> struct is_member_object_pointer<T Class::*> : true_type {};
__KP_TRAIT(is_bounded_array, is_array_v<T>)
__KP_TRAIT(is_trivially_copy_constructible, is_trivially_copyable_v<T> && is_copy_constructible_v<T>)
__KP_TRAIT(is_trivially_move_constructible, is_trivially_copyable_v<T> && is_move_constructible_v<T>)
template <size_t Size, size_t Alignment = 16> struct aligned_storage { struct alignas(Alignment) type { unsigned char __data[Size]; }; };
template <size_t Size, size_t Alignment = 16> using aligned_storage_t = typename aligned_storage<Size, Alignment>::type;
struct alignas(16) max_align_t { long __parts[4]; };
template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> struct rank : integral_constant<size_t, 0> {};
template <class T, size_t N> struct rank<T[N]> : integral_constant<size_t, rank<T>::value + 1> {};
template <class T, unsigned Axis = 0> struct extent : integral_constant<size_t, 0> {};
template <class T, size_t N, unsigned Axis> struct extent<T[N], Axis> : integral_constant<size_t, Axis ? extent<T, Axis - 1>::value : N> {};
template <class T> constexpr size_t alignment_of_v = alignof(T);
template <class T> constexpr size_t rank_v = rank<T>::value;
template <class T, unsigned Axis = 0> constexpr size_t extent_v = extent<T, Axis>::value;
template <class T, bool = is_enum_v<T>> struct underlying_type {};
template <class T> struct underlying_type<T, true> { typedef decltype(__kport_underlying(T)) type; };
template <class T> using underlying_type_t = typename underlying_type<T>::type;
__KP_TRAIT(negation, !T::value)
template <class...> struct conjunction : true_type {};
template <class...> struct disjunction : false_type {};
template <class First, class... Rest> struct conjunction<First, Rest...> : conditional_t<bool(First::value), conjunction<Rest...>, First> {};
template <class First, class... Rest> struct disjunction<First, Rest...> : conditional_t<bool(First::value), First, disjunction<Rest...>> {};
template <class... Traits> constexpr bool conjunction_v = conjunction<Traits...>::value;
template <class... Traits> constexpr bool disjunction_v = disjunction<Traits...>::value;
__KP_TRANSFORM(decay, conditional_t<is_array_v<remove_reference_t<T>>, remove_extent_t<remove_reference_t<T>> *, remove_cvref_t<T>>)

template <class T> struct make_signed : make_signed<underlying_type_t<T>> {};
template <class T> struct make_unsigned : make_unsigned<underlying_type_t<T>> {};
template <class T> struct make_signed<const T> : add_const<typename make_signed<T>::type> {};
template <class T> struct make_unsigned<const T> : add_const<typename make_unsigned<T>::type> {};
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

template <class To, class From, class = void> struct __kp_assigns : false_type {};
template <class To, class From> struct __kp_assigns<To, From, void_t<decltype(declval<To>() = declval<From>())>> : true_type {};
__KP_RELATION(is_assignable, __kp_assigns<A, B>::value)
__KP_TRAIT(is_copy_assignable, is_assignable_v<add_lvalue_reference_t<T>, add_lvalue_reference_t<const T>>)
__KP_TRAIT(is_move_assignable, is_assignable_v<add_lvalue_reference_t<T>, T>)

template <class T, class... Arguments> struct is_nothrow_constructible : bool_constant<__kport_is_nothrow_constructible(T, Arguments...)> {};
template <class T, class... Arguments> constexpr bool is_nothrow_constructible_v = is_nothrow_constructible<T, Arguments...>::value;
__KP_RELATION(is_nothrow_convertible, __kport_is_nothrow_convertible(A, B))
__KP_RELATION(is_nothrow_assignable, requires { requires noexcept(declval<A>() = declval<B>()); })
__KP_TRAIT(is_nothrow_default_constructible, is_nothrow_constructible_v<T>)
__KP_TRAIT(is_nothrow_copy_constructible, is_nothrow_constructible_v<T, add_lvalue_reference_t<const T>>)
__KP_TRAIT(is_nothrow_move_constructible, is_nothrow_constructible_v<T, T>)
__KP_TRAIT(is_nothrow_copy_assignable, is_nothrow_assignable_v<add_lvalue_reference_t<T>, add_lvalue_reference_t<const T>>)
__KP_TRAIT(is_nothrow_move_assignable, is_nothrow_assignable_v<add_lvalue_reference_t<T>, T>)
__KP_TRAIT(is_nothrow_destructible, is_destructible_v<T>)
__KP_TRAIT(is_trivially_copy_assignable, is_trivially_copyable_v<T> && is_copy_assignable_v<T>)
__KP_TRAIT(is_trivially_move_assignable, is_trivially_copyable_v<T> && is_move_assignable_v<T>)
template <class, class F, class... Arguments> struct __kp_invoke { typedef false_type works; };
template <class F, class... Arguments> struct __kp_invoke<void_t<decltype(declval<F>()(declval<Arguments>()...))>, F, Arguments...> {
    typedef true_type works;
    typedef decltype(declval<F>()(declval<Arguments>()...)) type;
};
template <class F, class... Arguments> struct invoke_result : __kp_invoke<void, F, Arguments...> {};
template <class F, class... Arguments> using invoke_result_t = typename invoke_result<F, Arguments...>::type;
template <class> struct result_of;
template <class F, class... Arguments> struct result_of<F(Arguments...)> : invoke_result<F, Arguments...> {};
template <class Call> using result_of_t = typename result_of<Call>::type;
template <class F, class... Arguments> struct is_invocable : invoke_result<F, Arguments...>::works {};
template <class F, class... Arguments> constexpr bool is_invocable_v = is_invocable<F, Arguments...>::value;

template <class R, class F, class... Arguments>
constexpr bool is_invocable_r_v = is_invocable_v<F, Arguments...> && (is_void_v<R> || requires { requires is_convertible_v<invoke_result_t<F, Arguments...>, R>; });
template <class R, class F, class... Arguments> struct is_invocable_r : bool_constant<is_invocable_r_v<R, F, Arguments...>> {};
template <class F, class... Arguments> __device__ constexpr invoke_result_t<F, Arguments...> invoke(F &&function, Arguments &&...arguments) {
    return static_cast<F &&>(function)(static_cast<Arguments &&>(arguments)...);
}
template <class T> __device__ constexpr T *addressof(T &object) { return __builtin_addressof(object); }
template <class T> __device__ constexpr underlying_type_t<T> to_underlying(T value) { return underlying_type_t<T>(value); }
struct in_place_t {};
constexpr in_place_t in_place = {};

template <class T> struct reference_wrapper {
    typedef T type;
    T *_M_data;
    __device__ constexpr reference_wrapper(T &object) : _M_data(&object) {}
    __device__ constexpr operator T &() const { return *_M_data; }
    __device__ constexpr T &get() const { return *_M_data; }
    template <class... A> __device__ constexpr decltype(auto) operator()(A &&...arguments) const { return get()(static_cast<A &&>(arguments)...); }
};
template <class T> __device__ constexpr reference_wrapper<T> ref(T &object) { return object; }
template <class T> __device__ constexpr reference_wrapper<const T> cref(const T &object) { return object; }
__KP_TRANSFORM(unwrap_reference, T) template <class T> struct unwrap_reference<reference_wrapper<T>> { typedef T &type; };
template <class T> using unwrap_ref_decay_t = unwrap_reference_t<decay_t<T>>;

template <class T> __device__ constexpr remove_reference_t<T> &&move(T &&value) { return static_cast<remove_reference_t<T> &&>(value); }
template <class T> __device__ constexpr T &&forward(remove_reference_t<T> &value) { return static_cast<T &&>(value); }
template <class T> __device__ constexpr void swap(T &a, T &b) { T held = move(a); a = move(b); b = move(held); }
template <class T, class U = T> __device__ constexpr T exchange(T &object, U &&value) { T old = move(object); object = forward<U>(value); return old; }
template <class T, size_t N> __device__ constexpr void swap(T (&a)[N], T (&b)[N]) { for (size_t i = 0; i < N; ++i) swap(a[i], b[i]); }
template <class T> __device__ constexpr const T &as_const(T &value) { return value; }

enum class byte : unsigned char {};
template <class T> __device__ constexpr T to_integer(byte value) { return T(value); }
#define __KP_BYTE(op, Right)                                                                                 \
    __device__ constexpr byte operator op(byte a, Right b) { return byte((unsigned)a op (unsigned)b); }      \
    __device__ constexpr byte &operator op##=(byte &a, Right b) { return a = a op b; }
__KP_BYTE(&, byte) __KP_BYTE(|, byte) __KP_BYTE(^, byte) __KP_BYTE(<<, int) __KP_BYTE(>>, int)
__device__ constexpr byte operator~(byte a) { return byte(~(unsigned)a); }

template <class A, class B> struct pair;

// The translator fills it in.
template <class T> class initializer_list {
    const T *first = nullptr;
    size_t count = 0;

public:
    typedef T value_type;
    typedef size_t size_type;
    typedef const T &reference, &const_reference, *iterator, *const_iterator;
    __device__ constexpr size_t size() const { return count; }
    __device__ constexpr const T *begin() const { return first; }
    __device__ constexpr const T *end() const { return first + count; }
};

// By value where a copy cannot be noticed, so that the arguments may lie in different address spaces.
template <class T, bool Plain> using __kp_if_plain = enable_if_t<is_trivially_copyable_v<T> == Plain, T>;
#define __KP_SELECTORS(Parameter, ...)                                                                                    \
    template <class T> __device__ constexpr __VA_ARGS__ min(Parameter a, Parameter b) { return b < a ? b : a; }           \
    template <class T> __device__ constexpr __VA_ARGS__ max(Parameter a, Parameter b) { return a < b ? b : a; }           \
    template <class T> __device__ constexpr __VA_ARGS__ clamp(Parameter value, Parameter low, Parameter high) { return value < low ? low : high < value ? high : value; }
__KP_SELECTORS(T, __kp_if_plain<T, true>)
__KP_SELECTORS(const T &, const __kp_if_plain<T, false> &)
template <class T> __device__ constexpr pair<T, T> minmax(T a, T b) { return b < a ? pair<T, T>(b, a) : pair<T, T>(a, b); }
template <class T, class Less> __device__ constexpr const T &min(const T &a, const T &b, Less less) { return less(b, a) ? b : a; }
template <class T, class Less> __device__ constexpr const T &max(const T &a, const T &b, Less less) { return less(a, b) ? b : a; }
#define __KP_OF_LIST(name, replaces)                                                     \
    template <class T> __device__ constexpr T name(initializer_list<T> all) {            \
        const T *best = all.begin();                                                     \
        for (const T *next = best + 1; next != all.end(); ++next)                   \
            if (replaces) best = next;                                                   \
        return *best;                                                                    \
    }
__KP_OF_LIST(min, *next < *best) __KP_OF_LIST(max, *best < *next)

template <class To, class From> __device__ To bit_cast(From from) { To to; memcpy(&to, &from, sizeof(To)); return to; }

template <class A, class B> struct pair {
    typedef A first_type;
    typedef B second_type;
    A first;
    B second;
    __device__ constexpr pair() : first(), second() {}
    __device__ constexpr pair(A a, B b) : first(static_cast<A &&>(a)), second(static_cast<B &&>(b)) {}
    template <class C, class D, class = enable_if_t<is_convertible_v<const C &, A> && is_convertible_v<const D &, B>>>
    __device__ constexpr pair(const pair<C, D> &other) : first(other.first), second(other.second) {}
    __device__ constexpr void swap(pair &other) { std::swap(first, other.first); std::swap(second, other.second); }
};
template <class A, class B> __device__ constexpr pair<A, B> make_pair(A a, B b) { return {static_cast<A &&>(a), static_cast<B &&>(b)}; }

// Defines `==` and `<` of two objects a and b by their bodies, and the other comparisons by those.
#define __KP_COMPARISON_OF(head, T, op, body) template <__KP_LIST head> __device__ constexpr bool operator op(const __KP_LIST T &a, const __KP_LIST T &b) { body; }
#define __KP_LIST(...) __VA_ARGS__
#define __KP_ORDERED(head, T, equal, less)                                                                   \
    __KP_COMPARISON_OF(head, T, ==, equal) __KP_COMPARISON_OF(head, T, !=, return !(a == b))                 \
    __KP_COMPARISON_OF(head, T, <, less) __KP_COMPARISON_OF(head, T, >, return b < a)                        \
    __KP_COMPARISON_OF(head, T, <=, return !(b < a)) __KP_COMPARISON_OF(head, T, >=, return !(a < b))
__KP_ORDERED((class A, class B), (pair<A, B>), return a.first == b.first && a.second == b.second,
             return a.first < b.first || (!(b.first < a.first) && a.second < b.second))

template <class T, T... Values> struct integer_sequence { __device__ static constexpr size_t size() { return sizeof...(Values); } };
template <class T, size_t Count, T... Values> struct __kp_count : __kp_count<T, Count - 1, Count - 1, Values...> {};
template <class T, T... Values> struct __kp_count<T, 0, Values...> { typedef integer_sequence<T, Values...> type; };
template <class T, T Count> using make_integer_sequence = typename __kp_count<T, Count>::type;
template <size_t... Values> using index_sequence = integer_sequence<size_t, Values...>;
template <size_t Count> using make_index_sequence = make_integer_sequence<size_t, Count>;

template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;

template <class... T> class tuple;
template <class T, size_t N> struct array;
template <class T> struct tuple_size;
template <size_t I, class T> struct tuple_element;
template <class T> struct tuple_size<const T> : tuple_size<T> {};
template <size_t I, class T> struct tuple_element<I, const T> : add_const<typename tuple_element<I, T>::type> {};
template <class A, class B> struct tuple_size<pair<A, B>> : integral_constant<size_t, 2> {};
template <size_t I, class A, class B> struct tuple_element<I, pair<A, B>> : conditional<I == 0, A, B> {};
template <class T, size_t N> struct tuple_size<array<T, N>> : integral_constant<size_t, N> {};
template <size_t I, class T, size_t N> struct tuple_element<I, array<T, N>> { typedef T type; };
template <class T> constexpr size_t tuple_size_v = tuple_size<T>::value;
template <size_t I, class T> using tuple_element_t = typename tuple_element<I, T>::type;
template <class T, class... Rest> array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

template <class T, size_t N> struct array {
    typedef T value_type, &reference, *pointer, *iterator;
    typedef const T &const_reference, *const_pointer, *const_iterator;
    typedef size_t size_type;
    typedef ptrdiff_t difference_type;
    T elements[N];
    __device__ static constexpr size_t size() { return N; }
    __device__ static constexpr size_t max_size() { return N; }
    __device__ static constexpr bool empty() { return N == 0; }
#define __KP_ACCESSORS(qualifier)                                                                    \
    __device__ constexpr qualifier T &operator[](size_t i) qualifier { return elements[i]; }         \
    __device__ constexpr qualifier T &at(size_t i) qualifier { return elements[i]; }                 \
    __device__ constexpr qualifier T &front() qualifier { return elements[0]; }                      \
    __device__ constexpr qualifier T &back() qualifier { return elements[N - 1]; }                   \
    __device__ constexpr qualifier T *data() qualifier { return elements; }                          \
    __device__ constexpr qualifier T *begin() qualifier { return elements; }                         \
    __device__ constexpr qualifier T *end() qualifier { return elements + N; }
    __KP_ACCESSORS()
    __KP_ACCESSORS(const)
    __device__ constexpr const T *cbegin() const { return elements; }
    __device__ constexpr const T *cend() const { return elements + N; }
    __device__ constexpr void fill(T value) { for (T &element : elements) element = value; }
    __device__ constexpr void swap(array &other) { std::swap(elements, other.elements); }
};
__KP_ORDERED((class T, size_t N), (array<T, N>), for (size_t i = 0; i < N; ++i) { if (!(a[i] == b[i])) return false; } return true,
             for (size_t i = 0; i < N; ++i) { if (a[i] < b[i] || b[i] < a[i]) return a[i] < b[i]; } return false)

#define __KP_PARTS(qualifier)                                                                                            \
    template <size_t I, class T, size_t N> __device__ constexpr qualifier T &get(qualifier array<T, N> &all) { return all[I]; } \
    template <size_t I, class A, class B> __device__ constexpr auto &get(qualifier pair<A, B> &both) {                   \
        if constexpr (I == 0) return both.first;                                                                         \
        else return both.second;                                                                                         \
    }                                                                                                                    \
    template <class Range> __device__ constexpr auto begin(qualifier Range &all) -> decltype(all.begin()) { return all.begin(); } \
    template <class Range> __device__ constexpr auto end(qualifier Range &all) -> decltype(all.end()) { return all.end(); }
__KP_PARTS() __KP_PARTS(const)
template <class Range> __device__ constexpr auto size(const Range &all) -> decltype(all.size()) { return all.size(); }
template <class T, size_t N> __device__ constexpr T *begin(T (&all)[N]) { return all; }
template <class T, size_t N> __device__ constexpr T *end(T (&all)[N]) { return all + N; }
template <class T, size_t N> __device__ constexpr size_t size(const T (&)[N]) { return N; }

#define __KP_FUNCTOR(name, Result, op)                                                                                   \
    template <class T = void> struct name { __device__ constexpr Result operator()(T a, T b) const { return a op b; } }; \
    template <> struct name<void> { template <class A, class B> __device__ constexpr auto operator()(A a, B b) const { return a op b; } };
__KP_FUNCTOR(less, bool, <) __KP_FUNCTOR(greater, bool, >) __KP_FUNCTOR(less_equal, bool, <=) __KP_FUNCTOR(greater_equal, bool, >=)
__KP_FUNCTOR(equal_to, bool, ==) __KP_FUNCTOR(not_equal_to, bool, !=)
__KP_FUNCTOR(plus, T, +) __KP_FUNCTOR(minus, T, -) __KP_FUNCTOR(multiplies, T, *) __KP_FUNCTOR(divides, T, /)
__KP_FUNCTOR(modulus, T, %) __KP_FUNCTOR(bit_and, T, &) __KP_FUNCTOR(bit_or, T, |) __KP_FUNCTOR(bit_xor, T, ^)
__KP_FUNCTOR(logical_and, bool, &&) __KP_FUNCTOR(logical_or, bool, ||)
template <class T> struct negate { __device__ constexpr T operator()(T a) const { return -a; } };
struct identity { template <class T> __device__ constexpr T &&operator()(T &&value) const { return static_cast<T &&>(value); } };

// Picks a limit by the kind of T.
#define __KP_BY_KIND(T, integer, single, wide) (is_integer ? (integer) : sizeof(T) == 4 ? (single) : (wide))
#define __KP_LIMITS(T, least, lowest_value, greatest, step, infinite, not_a_number, tiniest, bits)   \
    {                                                                                                \
        static constexpr bool is_specialized = true, is_bounded = true, is_integer = is_integral_v<T>; \
        static constexpr bool is_signed = is_signed_v<T>, has_infinity = is_floating_point_v<T>;     \
        static constexpr bool has_quiet_NaN = has_infinity, has_signaling_NaN = has_infinity;        \
        static constexpr bool is_iec559 = has_infinity, is_exact = is_integer;                       \
        static constexpr bool is_modulo = !is_signed && (bits) > 1;                                  \
        static constexpr int digits = bits, radix = 2;                                               \
        static constexpr int digits10 = __KP_BY_KIND(T, digits * 643 / 2136, 6, 15);                 \
        static constexpr int max_digits10 = __KP_BY_KIND(T, 0, 9, 17);                               \
        static constexpr int min_exponent = __KP_BY_KIND(T, 0, -125, -1021);                         \
        static constexpr int max_exponent = __KP_BY_KIND(T, 0, 128, 1024);                           \
        static constexpr int min_exponent10 = __KP_BY_KIND(T, 0, -37, -307);                         \
        static constexpr int max_exponent10 = __KP_BY_KIND(T, 0, 38, 308);                           \
        __device__ static constexpr T min() { return least; }                                        \
        __device__ static constexpr T lowest() { return lowest_value; }                              \
        __device__ static constexpr T max() { return greatest; }                                     \
        __device__ static constexpr T epsilon() { return step; }                                     \
        __device__ static constexpr T round_error() { return is_integer ? 0 : 0.5f; }                \
        __device__ static constexpr T infinity() { return infinite; }                                \
        __device__ static constexpr T quiet_NaN() { return not_a_number; }                           \
        __device__ static constexpr T signaling_NaN() { return not_a_number; }                       \
        __device__ static constexpr T denorm_min() { return tiniest; }                               \
    };
#define __KP_INTEGER_LIMITS(T, least, greatest) \
    template <> struct numeric_limits<T> __KP_LIMITS(T, least, least, greatest, 0, 0, 0, 0, 8 * sizeof(T) - (least < 0))
template <class T> struct numeric_limits {
    static_assert(!is_class_v<T>, "numeric_limits is not provided for this class; write the limit out");
    static constexpr bool is_specialized = false, is_integer = false, is_signed = false, is_exact = false, is_iec559 = false;
    static constexpr bool has_infinity = false, has_quiet_NaN = false;
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <> struct numeric_limits<float> __KP_LIMITS(float, FLT_MIN, -FLT_MAX, FLT_MAX, FLT_EPSILON, INFINITY, NAN, FLT_TRUE_MIN, 24)
template <> struct numeric_limits<double> __KP_LIMITS(double, DBL_MIN, -DBL_MAX, DBL_MAX, DBL_EPSILON, INFINITY, NAN, DBL_TRUE_MIN, 53)
template <> struct numeric_limits<bool> __KP_LIMITS(bool, false, false, true, false, false, false, false, 1)
__KP_INTEGER_LIMITS(char, CHAR_MIN, CHAR_MAX) __KP_INTEGER_LIMITS(signed char, SCHAR_MIN, SCHAR_MAX)
__KP_INTEGER_LIMITS(unsigned char, 0, UCHAR_MAX) __KP_INTEGER_LIMITS(short, SHRT_MIN, SHRT_MAX)
__KP_INTEGER_LIMITS(unsigned short, 0, USHRT_MAX) __KP_INTEGER_LIMITS(int, INT_MIN, INT_MAX)
__KP_INTEGER_LIMITS(unsigned, 0, UINT_MAX) __KP_INTEGER_LIMITS(long, LONG_MIN, LONG_MAX)
__KP_INTEGER_LIMITS(unsigned long, 0, ULONG_MAX) __KP_INTEGER_LIMITS(long long, LLONG_MIN, LLONG_MAX)
__KP_INTEGER_LIMITS(unsigned long long, 0, ULLONG_MAX)

}

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>

#include "check.h"

struct Empty {};
union Either { int i; float f; };
struct Explicit { HD explicit Explicit(int) {} };
struct Copies { int x = 1; Copies() = default; HD Copies(const Copies &) {} HD bool operator<(const Copies &o) const { return x < o.x; } };
struct Moves { Moves() = default; Moves(Moves &&) = default; Moves &operator=(Moves &&) = default; };
struct HoldsMoves { Moves moves; };
struct Pinned { Pinned() = delete; Pinned(const Pinned &) = delete; };
struct Ends { HD ~Ends() {} };
struct Refers { int &x; };
struct Mixed { int a; private: int b; };
class Secret { Secret() {} Secret(const Secret &); };
class Lasting { ~Lasting(); };
struct Calls { HD float operator()(int) const; };
enum class Short : short {};
enum Natural { zero };

// One bit for each of a list of types that has the trait.
template <template <class...> class Trait, class... Types> HD constexpr long bits() {
    long all = 0;
    return ((all = 2 * all + Trait<Types>::value), ...), all;
}
#define BITS(trait) (bits<std::trait, int, const int, int &, Empty, Either, Explicit, Copies, Moves, HoldsMoves, Pinned, Ends, Refers, Mixed, Secret>())

HD void traits() {
    CHECK(BITS(is_class), 0b00010111111111);
    CHECK(BITS(is_empty), 0b00010101011001);
    CHECK(BITS(is_standard_layout), 0b11011111111001);
    CHECK(BITS(is_trivially_destructible), 0b11111111110111);
    CHECK(BITS(is_default_constructible), 0b11011011101010);
    CHECK(BITS(is_copy_constructible), 0b11111110001110);
    CHECK(BITS(is_move_constructible), 0b11111111101110);
    CHECK(BITS(is_copy_assignable), 0b10111110011011);
    CHECK(BITS(is_move_assignable), 0b10111111111011);
    CHECK((bits<std::is_trivial, int, Empty, Explicit, Copies, Ends>()), 0b11000);
    CHECK((std::is_constructible_v<Explicit, float> && std::is_constructible_v<float, int> && std::is_convertible_v<void, void>), true);
    CHECK((std::is_convertible_v<int, Explicit> || std::is_constructible_v<int *, void *> || std::is_constructible_v<int, Short>), false);
    CHECK(std::is_default_constructible_v<Lasting>, false);
    CHECK((std::is_invocable_v<Calls, char> && !std::is_invocable_v<Calls, Empty>), true);
    CHECK((std::disjunction_v<std::true_type, int> && std::extent_v<int[2][3], 1> == 3 && std::rank_v<int[2][3]> == 2), true);
    SAME(std::invoke_result_t<Calls, int>, float);
    SAME(std::underlying_type_t<Natural>, unsigned);
    SAME(std::make_unsigned_t<const Short>, const unsigned short);
    CHECK(sizeof(std::underlying_type_t<Short>), 2);
}

HD void numbers(int three) {
    CHECK(std::lround(std::pow(2, three)) + std::sqrt(three * three) + std::fmax(1.f, three) + std::ldexp(three, 1), 20);
    SAME(decltype(std::pow(2.f, three)), double);
    SAME(decltype(std::atan2(1.f, 2.)), double);
    SAME(decltype(std::fma(1.f, 2, 3)), double);
    SAME(decltype(std::floor(three)), double);
    SAME(decltype(std::sin(1.f)), float);
    typedef std::numeric_limits<double> Limits;
    CHECK(Limits::denorm_min() > 0 && Limits::denorm_min() < Limits::min() && std::numeric_limits<float>::denorm_min() == 0x1p-149f, true);
    CHECK(Limits::max_digits10 + std::numeric_limits<long>::digits10, 35);
    CHECK(std::to_integer<int>(std::byte(three) << 7 | std::byte{1}), 129);
}

HD const int &larger(const int &a, const int &b) { return std::max(a, b); }

HD void containers(int three) {
    std::pair<int, float> low{1, three}, high = std::make_pair(1, 5);
    CHECK(low < high && high >= low && low != high && std::min(high, low) == low, true);
    std::array<int, 3> a{1, three}, b{};
    a.swap(b);
    const std::array<int, 3> &fixed = b;
    CHECK(a < b && a != b && std::get<1>(b) == 3 && &fixed[1] == std::begin(b) + 1, true);
    CHECK(std::min({three, 2, 4}) * 10 + std::max({1, three}), 23);
    CHECK(std::min(three, 5, std::greater<>()), 5);
    int one = 1;
    const int &kept = std::max(b[0], b[1]);
    auto &least = std::min(three, std::min(b[1], one));
    CHECK(&kept == &b[1] && &least == &one && &larger(one, three) == &three, true);
    Copies first, second;
    CHECK(&std::max(first, second) == &first, true);
}

HD void halves(int three) {
    half2 pair = __floats2half2_rn(1, three);
    pair = __hadd2(pair, pair) * pair - __half2half2(__int2half_rn(1));
    CHECK(__half2int_rz(__hmax(pair.x, pair.y)), 17);
    CHECK(__hgt2_mask(++pair, __float2half2_rn(2)), 0xffff0000);
    CHECK(__half2float(__low2half(__hadd2_sat(__lowhigh2highlow(pair), pair))), 1);
    CHECK(__half_as_ushort(__int2half_ru(2046 + three)), 0x6801);
    CHECK(__half2short_rz(__float2half(2e4f * three)), 32767);
    CHECK(__hbneu2(__half2half2(CUDART_NAN_FP16), pair) && !__hbne2(__half2half2(CUDART_NAN_FP16), pair), true);
    nv_bfloat162 wide = __floats2bfloat162_rn(three, -4);
    CHECK(__high2float(__habs2(__hmul2(wide, -wide))), 16);
}

HD void checks(int three) { traits(), numbers(three), containers(three), halves(three); }

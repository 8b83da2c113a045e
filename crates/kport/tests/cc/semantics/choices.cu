#include <complex>
#include <initializer_list>
#include <ostream>
#include <string>
#include <vector>

#include "check.h"

enum Narrow : char { narrow };
enum Small : short { small };
enum Plain { plain };
HD int takes(char) { return 1; }
HD int takes(int) { return 2; }
HD int takes(long) { return 3; }

struct Cells { int d[2]; int &alias; HD int &at(int i) { return d[i]; } };
HD decltype(auto) forwarded(Cells &cells, int i) { return cells.at(i); }
HD decltype(auto) copied(std::pair<int, int> &both) { return both.first; }
HD decltype(auto) enclosed(std::pair<int, int> &both) { return (both.first); }

struct List {
    int n = -1;
    HD List() {}
    HD List(int, int) : n(100) {}
    HD List(const char *) : n(200) {}
    HD List(std::initializer_list<int> all) : n(0) { for (int x : all) n += x; }
};
struct OnlyList { long n; HD OnlyList(std::initializer_list<List> all) : n(all.size() ? all.end()[-1].n : 7) {} };
HD int braces(int) { return 1; }
HD int braces(std::initializer_list<long>) { return 2; }
template <class T> HD int deduced(std::initializer_list<T> all) { return all.size() * sizeof(T); }

struct Handle { int v; HD operator int &() { return v; } };
HD void twice(int &x) { x *= 2; }
struct Inner { Handle *handle; HD Handle *operator->() { return handle; } };
struct Outer { Inner inner; HD Inner operator->() { return inner; } };

// Overloads and specialisations for types that device code lacks, none of which could be chosen.
HD int scale(float) { return 1; }
HD int scale(const std::complex<float> &) { return 2; }
HD int scale(std::string *) { return 3; }
template <class T> std::vector<T> scale(T, T);
template <class T> struct Kind { static constexpr int value = 1; };
typedef std::complex<double> Complex;
template <> struct Kind<Complex> { static constexpr int value = 2; };
template <> struct Kind<cudaStream_t> { static constexpr int value = 3; };
template <class T> struct Kind<std::vector<T>> { static constexpr int value = 4; };
struct Qualified { HD int get(int) const { return 1; } HD int get(int, int) && { return 2; } };

#define DETECT(name, ...)                                                                     \
    template <class T, class = void> struct name : std::false_type {};                        \
    template <class T> struct name<T, std::void_t<__VA_ARGS__>> : std::true_type {};
DETECT(has_x, decltype(std::declval<T>().x))
DETECT(has_type, typename T::type)
DETECT(takes_int, decltype(std::declval<T>().f(1)))
DETECT(is_found, decltype(find_me(std::declval<T>())))
struct Open { int x; typedef int type; HD void f(int); };
HD void find_me(Open);
class Closed { int x; typedef int type; HD void f(int); template <class, class> friend struct Peer; public: HD void f(long); };
struct Guarded { protected: int x; HD void f(int); };
struct Reopened : Guarded { using Guarded::x; using Guarded::f; };
class Hidden : Open {};
template <class T, class = void> struct Peer {
    template <class U> HD static auto sees(U u) -> decltype(u.x, 1) { return 1; }
    HD static int sees(...) { return 0; }
};

#if __has_include(<unistd.h>) && __has_include(<optional>) && !__has_include(<no_such_header.h>)
constexpr bool finds_headers = true;
#else
constexpr bool finds_headers = false;
#endif

HD void checks(int three) {
    CHECK(takes(narrow) * 100 + takes(small) * 10 + takes(plain), 122);

    int y = 1;
    Cells cells{{1, 1}, y};
    decltype(auto) first = cells.at(0);
    decltype(auto) same = (y);
    decltype(auto) copy = y;
    decltype(auto) alias = cells.alias;
    decltype(auto) moved = std::move(y);
    ++first, ++same, ++copy, ++alias, ++forwarded(cells, 1);
    CHECK(cells.d[0] * 100 + cells.d[1] * 10 + y, 223);
    std::pair<int, int> both;
    SAME(decltype(moved), int &&);
    SAME(decltype(copied(both)), int);
    SAME(decltype(enclosed(both)), int &);

    List listed{1, three}, called(1, three), empty{}, text{"a"}, assigned = {three};
    CHECK(listed.n, 4);
    CHECK(called.n + empty.n + text.n + assigned.n, 302);
    CHECK((OnlyList{{1}, {2, three}}.n) + OnlyList{}.n, 12);
    CHECK(braces({three}), 2);
    CHECK(deduced({1.0, 2.0}), 16);
    auto all = {three, 4};
    CHECK(all.size() + *all.begin(), 5);
    assigned = {three, three, three};
    CHECK(assigned.n, 9);

    Handle handle{three};
    int &bound = handle;
    const int &watching = handle;
    ++bound, twice(handle), handle += 2, handle++;
    Outer outer{{&handle}};
    CHECK(outer->v + watching, 22);

    CHECK(scale(three) + Kind<float>::value + Qualified().get(three), 3);

    CHECK(has_x<Open>() + has_type<Open>() + takes_int<Open>() + is_found<Open>(), 4);
    CHECK(has_x<Closed>() + has_type<Closed>() + takes_int<Closed>() + is_found<Closed>(), 0);
    CHECK(has_x<Guarded>() + takes_int<Guarded>() + has_x<Hidden>(), 0);
    CHECK(has_x<Reopened>() + takes_int<Reopened>(), 2);
    CHECK(Peer<int>::sees(Closed()), 1);
    CHECK((std::is_convertible<Hidden *, Open *>::value), false);

    CHECK(finds_headers, true);
}

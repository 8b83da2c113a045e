// Macros of every kind.
#pragma once
#define N 16 // a constant
/* Above a definition. */
#define ROWS (N * 2)
#define EMPTY
#define ID(x) x
#define TEXT(x) #x
#define XTEXT(x) TEXT(x)
#define CAT(a, b) a ## b
#define XCAT(a, b) CAT(a, b)
#define LOG(format, ...) printf(format, ## __VA_ARGS__)
#define CALL(f, ...) f(0 __VA_OPT__(, __VA_ARGS__))
#define NAMED(rest...) { rest }
#define SELF SELF + ID(SELF)
#define LATER(f) f EMPTY
#define PRAGMA(x) _Pragma(#x)
#define LONG(a, b) \
    do { a >>= b; /* inside */ \
    } while (0)
int XCAT(v, __COUNTER__)[ROWS] = NAMED(1, ID(ID(2)), SELF);
const char *s = XTEXT(ROWS "é\n" 'c' __LINE__) R"x(raw)x" __FILE__;
LOG("a") LOG("b", 1, (2, 3)) CALL(f) CALL(g, 1, 2) LATER(ID)(3) CAT(, x) CAT(1e, +) CAT(<, <=)
PRAGMA(unroll N) LONG(x,
    y);
#undef N

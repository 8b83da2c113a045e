// C++'s order of evaluation holds around a call that waits or recurses, which the translation takes apart.
#include "check.h"

typedef int Number;
struct Pair { int first, second; };
struct Chain {
    int digits;
    HD Chain &add(int digit) { return digits = digits * 10 + digit, *this; }
};

HD Number waits(Number &v) {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
    return ++v;
}
HD Number recurses(Number &v, Number depth) {
    if (depth == 0) return ++v;
    Pair both{v, recurses(v, depth - 1)};
    return both.first * 10 + both.second;
}
HD Number next(Number &v) { return ++v; }

HD void in_order(int v) {
    Pair pair{v, waits(v)};
    CHECK(pair.first * 10 + pair.second, 12);
    int nested[2][2] = {{next(v), v}, {waits(v), v}};
    CHECK(nested[0][0] * 1000 + nested[0][1] * 100 + nested[1][0] * 10 + nested[1][1], 3344);
    Chain chain{0};
    CHECK(chain.add(next(v)).add(waits(v)).digits, 56);
    CHECK(v << (waits(v) - 6), 12);
    int cells[4] = {}, *at = cells;
    cells[waits(v) - 8] = v;
    CHECK(cells[0], 7);
    (at + (v - 7))[waits(v) - 8] = 5;
    CHECK(cells[2], 5);
}

HD void checks(int three) {
    if (three > 2) in_order(three - 2);
    int v = 1;
    CHECK(recurses(v, three - 2), 12);
    Number (*chosen)(Number &) = next, (*const other)(Number &) = next;
    Number (*table[2])(Number &) = {chosen, other};
    CHECK(table[three & 1](v), 3);
}

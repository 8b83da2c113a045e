#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition, message) \
    do { if (!(condition)) { fprintf(stderr, "error: %s\n", message); exit(1); } } while (0)

/* Small whole numbers make the product exact. */
static float *matrix(size_t n, size_t period) {
    float *values = (float *)malloc(n * n * sizeof *values);
    REQUIRE(values, "out of memory");
    for (size_t i = 0; i < n * n; i++) values[i] = (float)(i % period) - 3;
    return values;
}

/* Freivalds' check: C x must equal A (B x). It covers every element in quadratic time. */
static void check(const float *c, const float *a, const float *b, size_t n) {
    double *bx = (double *)calloc(n, sizeof *bx);
    REQUIRE(bx, "out of memory");
    for (size_t i = 0; i < n * n; i++) bx[i / n] += b[i] * (double)(1 + i % n * 7919 % 1009);
    for (size_t row = 0; row < n; row++) {
        double difference = 0;
        for (size_t i = 0; i < n; i++)
            difference += c[row * n + i] * (double)(1 + i * 7919 % 1009) - a[row * n + i] * bx[i];
        REQUIRE(difference == 0, "the product is wrong");
    }
    free(bx);
    puts("  the product is right");
}

// An enum with no negative value is unsigned, `true` fills a vector with ones unless it is a literal's lane, and
// sizes mix with ulong. One member of a struct may be packed.
// launch: grid=2,1,1 block=32,1,1 shared=0
typedef struct Outer Outer;
typedef struct {
    Outer *owner;
    int x;
} Inner;
struct Outer {
    Inner inner;
    int y;
};
struct Partly {
    char tag;
    int value __attribute__((packed));
    short last;
};
enum Side { LEFT, RIGHT };
enum Sign { MINUS = -1, PLUS = 1 };

int second(const int pair[static 2]) {
    return pair[1];
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    int n = ii[g];
    __global int *out = io + 8 * g;
    enum Side side = n & 1;
    enum Sign sign = n & 1;
    bool positive = n > 0;
    Outer outer = {{0, g}, n};
    outer.inner.owner = &outer;
    int pair[2] = {g, n};
    out[0] = (side - 1) / 2;
    out[1] = (sign - 1 < 0) + 2 * (LEFT - 1 < 0);
    out[2] = ((int4)positive).x + 4 * ((int4)(positive)).y + 16 * ((int4)(n > 0)).z;
    out[3] = min((ulong)n, sizeof(int) + 1) + max((long)n, pair + 2 - pair);
    out[4] = outer.inner.owner->y + second(pair);
    out[6] = ((int4)(char)n).y + ((float2)(uchar)(n + 1)).x;
    out[5] = ((__global const struct Partly *)ii)[g].value + sizeof(struct Partly) + '\xf0';
}

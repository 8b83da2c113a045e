// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#define Add ((uchar)0)
#define Scale ((uchar)4)
enum { kLow = 1 };
enum { kHigh = kLow << 4 };

typedef struct {
    int first;
    float second;
} Pair;

enum { kBias = 3 };

typedef struct {
    __global const int *from;
    __global const int *to;
} Span;

typedef struct {
    int copies;
    int values[3];
} Counted;

typedef struct {
    Counted inner;
    int tag;
} Holder;

typedef struct {
    char unused;
} negate_function;

__constant int primes[4] = {2, 3, 5, 7};

static int operator_bitor(int a, int b) {
    return (int)((int)a + (int)b + 100);
}

static int Pair_twice(int v) {
    return 2 * v;
}

__global const int *Span_begin(const Span *self) {
    return self->from;
}

__global const int *Span_end(const Span *self) {
    return self->to;
}

static Counted Counted_new_int(int v) {
    Counted self;
    self.copies = 0;
    {
        int kp_values[3] = {v, v + 1};
        for (unsigned kp_i = 0; kp_i < sizeof(kp_values) / sizeof(int); ++kp_i)
            ((int *)self.values)[kp_i] = ((int *)kp_values)[kp_i];
    }
    return self;
}

Counted Counted_new_Counted_private(const Counted *other) {
    Counted self;
    self.copies = other->copies + 1;
    {
        int kp_values[3] = {other->values[1], other->values[0], 9};
        for (unsigned kp_i = 0; kp_i < sizeof(kp_values) / sizeof(int); ++kp_i)
            ((int *)self.values)[kp_i] = ((int *)kp_values)[kp_i];
    }
    return self;
}

static Pair split(int v, float scale) {
    return (Pair){v / 3, v * scale};
}

static int negate(int v) {
    return -v;
}

static int twice(int v) {
    return negate(negate(v) + 1);
}

static int apply(negate_function f, int v) {
    return negate(v);
}

static int run(uchar op, int v) {
    switch (op) {
    case Add:
        {
            int by = 2;
            return v + by;
        }
    case Scale:
        v *= 3;
    default:
        return ~v;
    }
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __global int *out = io + 8 * i;
    int table[3] = {ii[i], 2, 3};
    {
        int (*range)[3] = &table;
        int *cursor = *range;
        int *end = *range + 3;
        for (; cursor != end; ++cursor) {
            int *v = cursor;
            *v += 10;
        }
    }
    {
        Span tmp = {ii + i, ii + i + 3};
        Span *range = &tmp;
        __global const int *cursor = Span_begin(range);
        __global const int *end = Span_end(range);
        for (; cursor != end; ++cursor) {
            int v = *cursor;
            out[0] += v * table[0];
        }
    }
    Pair whole_part_ = split(ii[i], 0.5f);
    Pair blank = {7, 0.0f};
    Holder a = {Counted_new_int(ii[i]), 1};
    Holder b = {Counted_new_Counted_private(&a.inner), a.tag};
    out[1] = whole_part_.first + blank.first + kBias + Pair_twice(table[2]) + primes[i & 3];
    out[2] = run(Add, ii[i]) + run(Scale, 5) * run((uchar)5, 1) + sizeof(uchar);
    out[3] = operator_bitor(kLow, kHigh);
    out[4] = b.inner.copies * 1000 + b.inner.values[0] - b.inner.values[1] + b.inner.values[2] + a.inner.values[2];
    out[5] = twice(ii[i]) + apply((negate_function){0}, 4);
    {
        int odd = ii[i] & 1;
        if (odd) {
            out[6] = odd;
        } else {
            out[6] = "kport"[i % 5];
        }
    }
    float x = fi[i];
    float tmp = x;
    x += 1;
    fo[i] = whole_part_.second + tmp;
    fo[i + 128] = x -= 1;
}

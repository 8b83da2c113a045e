// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Null base pointers, defaults that read members, aliases in deduction and temporaries in loop tests.

// launch: grid=2,1,1 block=64,1,1 shared=0

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    char unused;
} kp_integer_sequence;

typedef struct {
    int a;
} First;

typedef struct {
    int b;
} Second;

typedef struct {
    First first;
    Second second;
} Both;

typedef struct {
    int a;
    int b;
} Chain;

typedef struct {
    int x;
} Box;

typedef struct {
    int v;
} Copied;

typedef struct {
    char unused;
} Shadow;

typedef struct {
    char unused;
} Derived;

int Chain_other(const Chain *self, int v) {
    Chain tmp = {0};
    tmp.a = v;
    tmp.b = tmp.a + 1;
    return tmp.b;
}

static int open_(Box box) {
    return box.x;
}

int sum(__global const int *p, kp_integer_sequence unused) {
    return p[0ul] + (p[1ul] + (p[2ul] + p[3ul]));
}

int same(const int *x) {
    return *x;
}

static Copied Copied_new_int(int v) {
    Copied self;
    self.v = v;
    return self;
}

Copied Copied_new_Copied_private(const Copied *other) {
    Copied self;
    self.v = other->v + 10;
    return self;
}

int Copied_comma(const Copied *self, int x) {
    return self->v + x;
}

static Copied pass(Copied c) {
    return Copied_new_Copied_private(&c);
}

static int pick(int unused) {
    return 1;
}

static int pick_2(double unused) {
    return 2;
}

static int before(void) {
    return pick_2(1);
}

int Shadow_same(Shadow *self, int unused) {
    return -1;
}

int Derived_Shadow_both(Derived *self, int v) {
    return same(&v) + Shadow_same((Shadow *)self, v);
}

// Intel's vectoriser loses stores through a private address that has been an integer.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __global int *out = io + 6 * i;
    int count = 0;
    int pair[2] = {3, ii[i]};
    Both both = {{1}, {ii[i]}};
    ulong tmp = i & 1 ? (ulong)&both | 0x300000000000000ul : 0;
    ulong second = tmp ? (ulong)&((Both *)(tmp & 0xfffffffffffffful))->second | 0x300000000000000ul : 0;
    ulong tmp_2;
    ulong tmp_3;
    out[0] = second ? ((Both *)((tmp_2 = second, tmp_2 ? tmp_2 - 4 * sizeof(char) : 0) & 0xfffffffffffffful))->first.a + ((Second *)(second & 0xfffffffffffffful))->b : (tmp_3 = second, tmp_3 ? tmp_3 - 4 * sizeof(char) : 0) == 0;
    Chain tmp_4;
    Chain tmp_5;
    Chain tmp_6 = {0};
    tmp_6.a = ii[i];
    tmp_6.b = tmp_6.a + 1;
    tmp_4 = (Chain){0};
    tmp_4.a = 1;
    tmp_4.b = tmp_4.a + 1;
    tmp_5 = tmp_4;
    out[1] = tmp_6.b + Chain_other(&tmp_5, 40);
    out[2] = open_((Box){ii[i]}) + sum(ii + i, (kp_integer_sequence){0});
    {
        int tmp_7;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        do {
            count += 3;
        } while (same((tmp_7 = count + 1, &tmp_7)) < (ii[i] & 31));
    }
    int x_y_[2] = {pair[0], pair[1]};
    x_y_[0] += x_y_[1];
    out[3] = count + x_y_[0] * pair[0];
    Copied tmp_8 = pass(Copied_new_int(ii[i]));
    out[5] = Copied_comma(&tmp_8, 3) + 1000 * before() + 10000 * pick(1);
    Derived tmp_9 = {0};
    out[4] = Derived_Shadow_both(&tmp_9, ii[i]);
}

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Member, friend, unary, compound, subscript and postfix operators on a Gaussian integer.
// launch: grid=2,1,1 block=64,1,1 shared=0
typedef struct {
    int re;
    int im;
} Gauss;

Gauss Gauss_sub(const Gauss *self) {
    return (Gauss){-self->re, -self->im};
}

Gauss *Gauss_add_assign(Gauss *self, const Gauss *o) {
    self->re += o->re;
    self->im += o->im;
    return self;
}

Gauss Gauss_increment(Gauss *self, int unused) {
    return (Gauss){self->re++, self->im};
}

int *Gauss_index(Gauss *self, int n) {
    return n ? &self->im : &self->re;
}

static Gauss Gauss_mul(Gauss a, Gauss b) {
    return (Gauss){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

bool operator_lt(const Gauss *a, const Gauss *b) {
    return a->re * a->re + a->im * a->im < b->re * b->re + b->im * b->im;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    Gauss a = {ii[i], ii[i + 1]};
    Gauss b = {ii[i + 2], ii[i + 3]};
    Gauss c = operator_lt(&a, &b) ? Gauss_mul(a, Gauss_sub(&b)) : Gauss_mul(b, b);
    Gauss tmp = Gauss_increment(&a, 1);
    *Gauss_add_assign(&c, &tmp);
    *Gauss_index(&c, i & 1) -= *Gauss_index(&a, 0) * 2;
    io[2 * i] = c.re;
    io[2 * i + 1] = *Gauss_index(&c, 1);
}

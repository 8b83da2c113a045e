// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Converting constructors, conversion operators and assignment of a fixed-point type.
// launch: grid=2,1,1 block=64,1,1 shared=0
typedef struct {
    int raw;
} Fixed;

static Fixed Fixed_new(float v) {
    Fixed self;
    self.raw = convert_int_sat(v * 16.0f);
    return self;
}

Fixed *Fixed_assign(Fixed *self, int whole) {
    self->raw = whole * 16 + 1;
    return self;
}

float Fixed_to_float(const Fixed *self) {
    return self->raw / 16.0f;
}

bool Fixed_to_bool(const Fixed *self) {
    return self->raw > 0;
}

static Fixed tripled(Fixed v) {
    return Fixed_new(Fixed_to_float(&v) * 3.0f);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    Fixed a = Fixed_new(fi[i]);
    Fixed b = tripled(Fixed_new(fi[i + 1]));
    if (Fixed_to_bool(&a)) {
        *Fixed_assign(&b, ii[i]);
    }
    io[i] = b.raw + (Fixed_to_bool(&b) ? 100000 : 0);
    fo[i] = Fixed_to_float(&a) + Fixed_to_float(&b);
}

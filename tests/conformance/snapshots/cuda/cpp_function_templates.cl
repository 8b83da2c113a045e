// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Function templates with deduced and explicit arguments, a specialisation and an array reference.
// launch: grid=2,1,1 block=64,1,1 shared=0
static int midpoint_int(int a, int b) {
    return (a + b) / 2;
}

// Function templates with deduced and explicit arguments, a specialisation and an array reference.
// launch: grid=2,1,1 block=64,1,1 shared=0
static float midpoint_float(float a, float b) {
    return (a + b) / 2;
}

static uint midpoint_uint(uint a, uint b) {
    return (a & b) + ((a ^ b) >> 1);
}

int total_int(const float (*values)[3]) {
    int sum = 0;
    for (int j = 0; j < 3; ++j) {
        sum += convert_int_sat((*values)[j]);
    }
    return sum;
}

float total_float(const float (*values)[3]) {
    float sum = 0.0f;
    for (int j = 0; j < 3; ++j) {
        sum += (*values)[j];
    }
    return sum;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    float samples[3] = {fi[i], fi[i + 1], fi[i + 2]};
    io[3 * i] = midpoint_int(ii[i], ii[i + 1]);
    io[3 * i + 1] = midpoint_uint(ii[i], ii[i + 1]);
    io[3 * i + 2] = total_int((const float (*)[3])&samples);
    fo[i] = midpoint_float(ii[i], 3) + total_float((const float (*)[3])&samples);
}

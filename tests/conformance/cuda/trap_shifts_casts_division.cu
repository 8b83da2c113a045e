// Oversized shifts, plain casts of huge floats, exact division and mixed min.
// launch: grid=2,1,1 block=64,1,1 shared=0
constexpr float x = 1e6f;

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int *out = io + 8 * i;
    unsigned count = ii[i] & 63, bits = ii[i + 1];
    float huge = fi[i] * 3e9f;
    out[0] = ((1u << count) - 1) ^ (bits >> count) ^ (ii[i + 2] >> count);
    out[1] = (int)huge;
    out[2] = (unsigned)huge;
    out[3] = __float_as_int(fi[i] / (fi[i + 1] + 4.5f));
    out[4] = __float_as_int(sqrtf(fabsf(fi[i])));
    out[5] = min(ii[i], 5u) + max(1ll << 33, (long long)ii[i]) / 4 + abs(ii[i]) - 2000 + (abs(ii[i]) - 2000 < 0);
    int scaled = ii[i];
    scaled *= 0.37f;
    bool flag = false;
    flag += ii[i] & 256;
    out[6] = scaled + flag + (unsigned char)(fabsf(fi[i]) * 60) + (short)(fi[i] * 8000);
    out[7] = __float_as_int(__fadd_ru(fi[i], 1e-9f)) - __float_as_int(__fadd_rd(fi[i], 1e-9f)) + __float_as_int(__fmul_rz(fi[i], 0.1f));
    int from_constant = i & 1 ? (int)3e10f : (int)-1e20;
    fo[128 + i] = from_constant + make_float2(fi[i], 1).x * x;
    fo[i] = min(fi[i], 0.25) + pow(fi[i], 2) + sqrt(i);
}

// Packed structs, wide vectors and offsets.
// launch: grid=2,1,1 block=64,1,1 shared=0
#include <cstddef>
#pragma pack(push, 2)
struct Tight { char tag; int value; short rest; };
#pragma pack(pop)
struct __attribute__((packed)) Bytes { char tag; int value; };
struct Wide { bool flag; double4 quad; bool flags[3]; };

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int *out = io + 4 * i;
    const Tight &tight = reinterpret_cast<const Tight *>(ii)[i];
    out[0] = tight.value + tight.rest + reinterpret_cast<const Bytes *>(ii)[i].value;
    Wide wide = {ii[i] > 0, {1, 2, fi[i], 4}};
    bool &second = wide.flags[1];
    second = ii[i] & 4;
    out[1] = sizeof(Tight) + 100 * sizeof(Bytes) + 10000 * sizeof(Wide) + 1000000 * offsetof(Wide, flags);
    out[2] = wide.flag + 2 * wide.flags[1];
    fo[i] = wide.quad.z;
}

// Linked nodes across spaces, null shared pointers, unions of pointers and erased types.
// launch: grid=2,1,1 block=64,1,1 shared=0
struct Node { Node *next; int value; };
union Either { const int *ints; const float *floats; };
struct Args { const int *from; int *to; bool negate; };
__constant__ int kOffsets[2] = {5, 9};
__device__ int kWeights[3] = {1, 10, 100};
__device__ int read(const void *p, int at) { return static_cast<const int *>(p)[at]; }
__device__ void copy(const Args &args) { *args.to = args.negate ? -*args.from : *args.from; }

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    __shared__ Node nodes[64];
    __shared__ int tile[64], counter;
    int t = threadIdx.x, *out = io + 6 * i;
    nodes[t] = {t % 4 == 3 ? nullptr : &nodes[t + 1], ii[i]};
    tile[t] = ii[i + 128];
    if (t == 0) counter = 0;
    __syncthreads();
    Node head{&nodes[t], 7};
    for (Node *at = &head; at; at = at->next) out[0] = out[0] * 3 + at->value;
    const int *maybe = t % 3 ? nullptr : tile;
    out[1] = maybe ? maybe[t] : -1;
    Either either;
    either.ints = t & 1 ? tile + t : kOffsets;
    const int *cursor = either.ints;
    cursor++;
    out[2] = either.ints[0] + (cursor - either.ints) + read(tile, 63 - t) + read(kOffsets, 1) + kWeights[t % 3];
    Args args{tile + t, out + 3, ii[i] > 0}, clone;
    memcpy(&clone, &args, sizeof args);
    copy(clone);
    atomicAdd(t & 1 ? &counter : io + 1000, 1);
    float4 quad = make_float4(fi[i], 1, 2, 3);
    sincosf(fi[i], &quad.y, &quad.w);
    __syncthreads();
    out[4] = counter;
    fo[i] = (&quad.x)[t & 3];
}

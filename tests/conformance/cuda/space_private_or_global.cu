// A store through a pointer that is private for some threads and global for others.
// launch: grid=2,1,1 block=64,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int own = 1;
    int *target = i & 4 ? io + 384 + i : &own;
    *target = ii[i];
    io[i] = own;
}

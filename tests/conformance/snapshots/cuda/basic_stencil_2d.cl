// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// A five-point stencil on a 2D grid that overhangs the image.
// launch: grid=3,4,1 block=16,8,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    const int width = 37;
    const int height = 27;
    int x = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int y = (uint)get_group_id(1) * (uint)get_local_size(1) + (uint)get_local_id(1);
    if (x >= width || y >= height) {
        return;
    }
    int at = y * width + x;
    float west = x > 0 ? fi[at - 1] : 0.0f;
    float east = x + 1 < width ? fi[at + 1] : 0.0f;
    float north = y > 0 ? fi[at - width] : 0.0f;
    float south = y + 1 < height ? fi[at + width] : 0.0f;
    fo[at] = west + east + north + south - 4.0f * fi[at];
    io[x * height + y] = ii[at];
}

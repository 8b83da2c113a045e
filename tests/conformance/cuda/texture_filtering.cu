// Linear filtering in one, two and three dimensions. The hardware also rounds the products of its weights.
// launch: grid=1,1,1 block=128,1,1 shared=0
// tolerance: 2e-2
// texture: size=64 texel=f32x1 address=border linear=1
// texture: size=16,8 texel=f32x1 address=wrap,mirror normalized=1 linear=1
// texture: size=8,4,4 texel=u8x1 address=clamp,clamp,clamp scaled=1 linear=1
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo, cudaTextureObject_t line,
                             cudaTextureObject_t plane, cudaTextureObject_t volume) {
    int i = threadIdx.x;
    float x = fi[i], y = fi[i + 200];
    fo[3 * i] = tex1D<float>(line, x * 9.3f + 30);
    fo[3 * i + 1] = tex2D<float>(plane, x * 0.7f, y * 0.9f);
    fo[3 * i + 2] = tex3D<float>(volume, x + 4, y * 0.6f + 2, (x - y) * 0.3f + 2);
}

// A cube map picks its face by the longest coordinate.
// launch: grid=1,1,1 block=128,1,1 shared=0
// texture: size=8,8,6 texel=f32x1 address=clamp,clamp,clamp normalized=1 cube=1
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo, cudaTextureObject_t cube) {
    int i = threadIdx.x;
    fo[i] = texCubemap<float>(cube, fi[i] + 0.001f, fi[i + 200] + 0.002f, fi[i + 400] + 0.0005f);
}

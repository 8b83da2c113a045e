// Point sampling in each address mode, with integer, scaled and vector texels, and a 3D surface.
// launch: grid=1,1,1 block=128,1,1 shared=0
// texture: size=16,8 texel=f32x1 address=clamp,border
// texture: size=16,8 texel=f32x2 address=wrap,mirror normalized=1
// texture: size=8,4,4 texel=u8x4 address=clamp,clamp,border scaled=1
// texture: size=64 texel=i16x1 address=clamp
// surface: size=8,4,4 texel=f32x1
struct Inputs { cudaTextureObject_t plain; };

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo, cudaTextureObject_t plain, cudaTextureObject_t tiled,
                             cudaTextureObject_t volume, cudaTextureObject_t line, cudaSurfaceObject_t surface) {
    int i = threadIdx.x;
    Inputs inputs{plain};
    float x = fi[i], y = fi[i + 200], *out = fo + 8 * i;
    out[0] = tex2D<float>(inputs.plain, x * 6, y * 3);
    float2 pair = tex2D<float2>(tiled, x + 0.001f, y + 0.001f);
    out[1] = pair.x + 2 * pair.y;
    float4 colour = tex3D<float4>(volume, x + 4, y + 2, x - y);
    out[2] = colour.x + 2 * colour.y + 4 * colour.w;
    io[i] = tex1D<short>(line, x * 20);
    out[3] = surf3Dread<float>(surface, 4 * (i % 10), i % 4, i % 5, cudaBoundaryModeZero);
    __syncthreads();
    surf3Dwrite(x, surface, 4 * (i % 8), i / 8 % 4, i / 32);
    __syncthreads();
    surf3Dread(&out[4], surface, 4 * (i % 11), 3 - i % 4, i % 3, cudaBoundaryModeClamp);
}

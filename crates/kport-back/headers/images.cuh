// Images, as a texture to read and a surface to write. A sampler is an integer, applied here in code: CUDA binds one
// to a texture, while OpenCL chooses it at each read.

// The texture has point filtering, unnormalised coordinates, clamping, and normalised reads for UNORM and SNORM.
// For an image1d_buffer_t, `surface` is the address of the texels. Sizes of unused axes are 1.
template <int Axes, bool Layered, bool Buffer = false> struct kp_image {
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    int width, height, depth, layers;
    int channel_order, channel_data_type;  // as in cl_image_format
};

typedef kp_image<1, false> kp_image1d_t;

typedef kp_image<1, false, true> kp_image1d_buffer_t;

typedef kp_image<1, true> kp_image1d_array_t;

typedef kp_image<2, false> kp_image2d_t;

typedef kp_image<2, true> kp_image2d_array_t;

typedef kp_image<3, false> kp_image3d_t;

enum kp_order { kp_R = 0x10b0, kp_A, kp_RG, kp_RA, kp_RGBA = 0x10b5, kp_BGRA, kp_ARGB, kp_INTENSITY, kp_LUMINANCE };

enum kp_data_type {
    kp_SNORM_INT8 = 0x10d0, kp_SNORM_INT16, kp_UNORM_INT8, kp_UNORM_INT16, kp_SIGNED_INT8 = 0x10d7, kp_SIGNED_INT16,
    kp_SIGNED_INT32, kp_UNSIGNED_INT8, kp_UNSIGNED_INT16, kp_UNSIGNED_INT32, kp_HALF_FLOAT, kp_FLOAT
};

// Stored channels as red, green, blue and alpha.
template <class Vec> __device__ Vec kp_to_rgba(Vec v, int order) {
    if (order == kp_RGBA) return v;
    bool grey = order == kp_INTENSITY || order == kp_LUMINANCE;
    Vec rgba;
    rgba.x = order == kp_BGRA ? v.z : order == kp_ARGB ? v.y : order == kp_A ? 0 : v.x;
    rgba.y = order == kp_RG || order == kp_BGRA ? v.y : order == kp_ARGB ? v.z : grey ? v.x : 0;
    rgba.z = order == kp_BGRA || grey ? v.x : order == kp_ARGB ? v.w : 0;
    rgba.w = order == kp_BGRA ? v.w : order == kp_RA ? v.y : order == kp_A || order == kp_ARGB || order == kp_INTENSITY ? v.x : 1;
    return rgba;
}

template <class Vec> __device__ Vec kp_from_rgba(Vec v, int order) {
    if (order == kp_BGRA) return {v.z, v.y, v.x, v.w};
    if (order == kp_ARGB) return {v.w, v.x, v.y, v.z};
    return {order == kp_A ? v.w : v.x, order == kp_RA ? v.w : v.y, v.z, v.w};
}

__device__ inline int kp_channels(int order) {
    return order >= kp_RGBA && order <= kp_ARGB ? 4 : order == kp_RG || order == kp_RA ? 2 : 1;
}

__device__ inline int kp_channel_bytes(int type) {
    if (type == kp_FLOAT || type == kp_SIGNED_INT32 || type == kp_UNSIGNED_INT32) return 4;
    return type == kp_SNORM_INT8 || type == kp_UNORM_INT8 || type == kp_SIGNED_INT8 || type == kp_UNSIGNED_INT8 ? 1 : 2;
}

// Reads or writes the bytes of one texel. Outside the image a write does nothing.
template <bool Write, class Raw, int Axes, bool Layered, bool Buffer>
__device__ void kp_access(kp_image<Axes, Layered, Buffer> image, int4 at, Raw *raw) {
    int x = at.x * sizeof(Raw);
    cudaSurfaceBoundaryMode mode = cudaBoundaryModeZero;
    if constexpr (Buffer) {
        if ((unsigned)at.x >= (unsigned)image.width) return;
        if (Write) ((Raw *)image.surface)[at.x] = *raw;
        else *raw = ((Raw *)image.surface)[at.x];
    } else if constexpr (Write) {
        if constexpr (Axes == 3) surf3Dwrite(*raw, image.surface, x, at.y, at.z, mode);
        else if constexpr (Layered && Axes == 2) surf2DLayeredwrite(*raw, image.surface, x, at.y, at.z, mode);
        else if constexpr (Layered) surf1DLayeredwrite(*raw, image.surface, x, at.y, mode);
        else if constexpr (Axes == 2) surf2Dwrite(*raw, image.surface, x, at.y, mode);
        else surf1Dwrite(*raw, image.surface, x, mode);
    } else {
        if constexpr (Axes == 3) surf3Dread(raw, image.surface, x, at.y, at.z, mode);
        else if constexpr (Layered && Axes == 2) surf2DLayeredread(raw, image.surface, x, at.y, at.z, mode);
        else if constexpr (Layered) surf1DLayeredread(raw, image.surface, x, at.y, mode);
        else if constexpr (Axes == 2) surf2Dread(raw, image.surface, x, at.y, mode);
        else surf1Dread(raw, image.surface, x, mode);
    }
}

template <bool Write, class Raw, class Image> __device__ void kp_access_as(Image image, int4 at, uint4 *bytes) {
    Raw raw = kp_as<Raw>(*bytes);
    kp_access<Write>(image, at, &raw);
    if (!Write) memcpy(bytes, &raw, sizeof raw);
}

template <bool Write, class Image> __device__ void kp_access_texel(Image image, int4 at, uint4 *bytes) {
    int size = kp_channels(image.channel_order) * kp_channel_bytes(image.channel_data_type);
    if (size == 16) kp_access_as<Write, uint4>(image, at, bytes);
    else if (size == 8) kp_access_as<Write, uint2>(image, at, bytes);
    else if (size == 4) kp_access_as<Write, unsigned>(image, at, bytes);
    else if (size == 2) kp_access_as<Write, unsigned short>(image, at, bytes);
    else kp_access_as<Write, unsigned char>(image, at, bytes);
}

template <class Lane> __device__ unsigned kp_pack_channel(Lane value, int type) {
    if constexpr ((Lane)0.5f == 0) {
        if (type == kp_SIGNED_INT8) return (unsigned char)kp_saturate<signed char>(value);
        if (type == kp_SIGNED_INT16) return (unsigned short)kp_saturate<short>(value);
        return type == kp_UNSIGNED_INT8 ? kp_saturate<unsigned char>(value) : kp_saturate<unsigned short>(value);
    } else {
        if (type == kp_HALF_FLOAT) return kp_to_half(value).bits;
        if (type == kp_SNORM_INT8) return (unsigned char)kp_saturate<signed char>(rintf(value * 127));
        if (type == kp_SNORM_INT16) return (unsigned short)kp_saturate<short>(rintf(value * 32767));
        return __float2uint_rn(__saturatef(value) * (type == kp_UNORM_INT8 ? 255 : 65535));
    }
}

template <class Lane> __device__ Lane kp_unpack_channel(uint4 bytes, int channel, int type) {
    int bits = 8 * kp_channel_bytes(type);
    unsigned raw = (unsigned)(((kp_ulong)bytes.y << 32 | bytes.x) >> channel * bits) & ((1u << bits) - 1);
    int value = bits == 8 ? (signed char)raw : (short)raw;
    if (type == kp_HALF_FLOAT) return (Lane)(float)kp_half{(unsigned short)raw};
    if (type <= kp_SNORM_INT16) return (Lane)fmaxf((float)value / ((1 << (bits - 1)) - 1), -1.0f);
    if (type <= kp_UNORM_INT16) return (Lane)((float)raw / ((1 << bits) - 1));
    return type <= kp_SIGNED_INT16 ? (Lane)value : (Lane)raw;
}

template <class Image, class Vec> __device__ void kp_write_image(Image image, int4 at, Vec color) {
    int type = image.channel_data_type, size = kp_channel_bytes(type);
    uint4 bytes = kp_as<uint4>(color);
    if (size == 4 && image.channel_order == kp_RGBA) return kp_access<true>(image, at, &bytes);
    color = kp_from_rgba(color, image.channel_order);
    bytes = kp_as<uint4>(color);
    if (size < 4) {
        unsigned x = kp_pack_channel(color.x, type), y = kp_pack_channel(color.y, type);
        unsigned z = kp_pack_channel(color.z, type), w = kp_pack_channel(color.w, type);
        bytes.x = size == 2 ? x | y << 16 : x | y << 8 | z << 16 | w << 24;
        bytes.y = z | w << 16;
    }
    kp_access_texel<true>(image, at, &bytes);
}

// A read_write image is read through its surface, since a texture does not see the kernel's own writes.
template <class Vec, class Image> __device__ Vec kp_load_image(Image image, int4 at) {
    uint4 bytes = {};
    kp_access_texel<false>(image, at, &bytes);
    Vec v = kp_as<Vec>(bytes);
    typedef decltype(v.x) Lane;
    int type = image.channel_data_type;
    if (kp_channel_bytes(type) < 4) {
        v = {kp_unpack_channel<Lane>(bytes, 0, type), kp_unpack_channel<Lane>(bytes, 1, type),
             kp_unpack_channel<Lane>(bytes, 2, type), kp_unpack_channel<Lane>(bytes, 3, type)};
    }
    return kp_to_rgba(v, image.channel_order);
}

// The stored channels of the texel that holds a point; outside the image, of the nearest texel.
template <class Vec, int Axes, bool Layered, bool Buffer>
__device__ Vec kp_fetch(kp_image<Axes, Layered, Buffer> image, float x, float y, float z, int layer) {
    if constexpr (Axes == 3) return tex3D<Vec>(image.texture, x, y, z);
    else if constexpr (Layered && Axes == 2) return tex2DLayered<Vec>(image.texture, x, y, layer);
    else if constexpr (Layered) return tex1DLayered<Vec>(image.texture, x, layer);
    else if constexpr (Axes == 2) return tex2D<Vec>(image.texture, x, y);
    else return tex1D<Vec>(image.texture, x);
}

// As kp_fetch, with the border of CLK_ADDRESS_CLAMP.
template <class Vec, int Axes, bool Layered>
__device__ Vec kp_texel(kp_image<Axes, Layered> image, int sampler, float x, float y, float z, int layer) {
    bool inside = x >= 0 && x < image.width && (Axes < 2 || (y >= 0 && y < image.height)) && (Axes < 3 || (z >= 0 && z < image.depth));
    Vec v = kp_fetch<Vec>(image, x, y, z, layer);
    return (sampler & 14) == 4 && !inside ? Vec{} : v;
}

// A coordinate in texels, after CLK_ADDRESS_REPEAT or CLK_ADDRESS_MIRRORED_REPEAT.
__device__ inline float kp_unnormalize(float s, int size, int sampler) {
    if ((sampler & 14) == 6) s -= floorf(s);
    if ((sampler & 14) == 8) s = fabsf(s - 2 * rintf(s / 2));
    return sampler & 1 ? s * size : s;
}

__device__ inline float kp_wrap(float texel, int size, int sampler) {
    return (sampler & 14) != 6 ? texel : texel < 0 ? texel + size : texel >= size ? texel - size : texel;
}

template <class Vec, int Axes, bool Layered> __device__ Vec kp_read_image(kp_image<Axes, Layered> image, int sampler, float4 at) {
    int layer = Layered ? min(max(__float2int_rn(Axes == 1 ? at.y : at.z), 0), image.layers - 1) : 0;
    float x = kp_unnormalize(at.x, image.width, sampler), y = kp_unnormalize(at.y, image.height, sampler);
    float z = kp_unnormalize(at.z, image.depth, sampler);
    Vec sum = {};
    if constexpr ((decltype(sum.x))0.5f != 0) {
        if (sampler & 0x20) {
            float left = floorf(x - 0.5f), top = floorf(y - 0.5f), front = floorf(z - 0.5f);
            float a = x - 0.5f - left, b = y - 0.5f - top, c = z - 0.5f - front;
#pragma unroll
            for (int corner = 0; corner < 1 << Axes; ++corner) {
                int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
                float share = (i ? a : 1 - a) * (Axes < 2 ? 1 : j ? b : 1 - b) * (Axes < 3 ? 1 : k ? c : 1 - c);
                Vec v = kp_texel<Vec>(image, sampler, kp_wrap(left + i, image.width, sampler), kp_wrap(top + j, image.height, sampler),
                                  kp_wrap(front + k, image.depth, sampler), layer);
                sum = {sum.x + share * v.x, sum.y + share * v.y, sum.z + share * v.z, sum.w + share * v.w};
            }
            return kp_to_rgba(sum, image.channel_order);
        }
    }
    x = kp_wrap(floorf(x), image.width, sampler), y = kp_wrap(floorf(y), image.height, sampler);
    return kp_to_rgba(kp_texel<Vec>(image, sampler, x, y, kp_wrap(floorf(z), image.depth, sampler), layer), image.channel_order);
}

template <class Vec, int Axes, bool Layered, bool Buffer>
__device__ Vec kp_read_texel(kp_image<Axes, Layered, Buffer> image, int sampler, int4 at) {
    int layer = Layered ? min(max(Axes == 1 ? at.y : at.z, 0), image.layers - 1) : 0;
    if constexpr (Buffer) return kp_to_rgba(tex1Dfetch<Vec>(image.texture, at.x), image.channel_order);
    else return kp_to_rgba(kp_texel<Vec>(image, sampler, at.x, at.y, at.z, layer), image.channel_order);
}

// Coordinates of any width, as four.
template <class Four, class Given> __device__ Four kp_coordinates(Given given) {
    Four four = {};
    memcpy(&four, &given, sizeof given);
    return four;
}

template <class Image> __device__ int2 kp_get_image_dim2(Image image) { return {image.width, image.height}; }

template <class Image> __device__ int4 kp_get_image_dim4(Image image) { return {image.width, image.height, image.depth, 0}; }

template <class Image> __device__ int kp_get_image_width(Image image) { return image.width; }

template <class Image> __device__ int kp_get_image_height(Image image) { return image.height; }

template <class Image> __device__ int kp_get_image_depth(Image image) { return image.depth; }

template <class Image> __device__ int kp_get_image_array_size(Image image) { return image.layers; }

template <class Image> __device__ int kp_get_image_channel_order(Image image) { return image.channel_order; }

template <class Image> __device__ int kp_get_image_channel_data_type(Image image) { return image.channel_data_type; }

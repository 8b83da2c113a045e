// Texture and surface objects, sampled in software: OpenCL's images cannot be stored in structs, read and written by
// one kernel, or filtered alike on every device. A handle points to the header below; docs/cuda2cl.md has its layout.

struct __kp_image {
    long texels;
    unsigned long row_pitch, slice_pitch;
    int size[3];
    unsigned channels, bits, kind;
    unsigned address[3];
    unsigned linear, normalized_coordinates, normalized_read;
    float border[4];
};
typedef const __kp_image *cudaTextureObject_t, *cudaSurfaceObject_t, *CUtexObject, *CUsurfObject;
enum cudaChannelFormatKind { cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat };
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

__opencl("vload_half(0, (__global const half *)$0)") float __kp_load_half(unsigned long address);

__device__ char *__kp_image_row(const __kp_image *image, int y, int z) {
    return (char *)image + image->texels + y * image->row_pitch + z * image->slice_pitch;
}

// The texel that an index stands for, or -1 for the border. Wrapping and mirroring need normalised coordinates.
__device__ int __kp_texel_index(const __kp_image *image, int axis, int index) {
    int size = image->size[axis];
    unsigned mode = image->address[axis];
    if (mode == cudaAddressModeBorder) return index < size ? max(index, -1) : -1;
    if (mode == cudaAddressModeClamp || !image->normalized_coordinates) return min(max(index, 0), size - 1);
    int period = mode == cudaAddressModeWrap ? size : 2 * size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

template <class Lane> __device__ Lane __kp_texel(const __kp_image *image, int x, int y, int z, unsigned channel) {
    if (channel >= image->channels) return 0;
    if ((x | y | z) < 0) return image->border[channel];
    const char *row = __kp_image_row(image, y, z);
    long at = (long)x * image->channels + channel;
    if (image->bits == 32) return image->kind == cudaChannelFormatKindFloat ? (Lane)((const float *)row)[at] : (Lane)((const int *)row)[at];
    if (image->kind == cudaChannelFormatKindFloat) return __kp_load_half(__kp_address(row + 2 * at));
    int is_signed = image->kind == cudaChannelFormatKindSigned, sign = is_signed << (image->bits - 1);
    int value = ((image->bits == 8 ? ((const unsigned char *)row)[at] : ((const unsigned short *)row)[at]) ^ sign) - sign;
    return image->normalized_read ? (Lane)fmaxf(__kp_div(value, (1 << (image->bits - is_signed)) - 1), -1) : (Lane)value;
}

// Filters along the first `axes` axes; `layer` is the last index of a layered texture.
template <class Lane> __device__ Lane __kp_sample(const __kp_image *image, float3 at, int axes, int layer, unsigned channel) {
    int low[3] = {0, 0, min(max(layer, 0), image->size[2] - 1)}, high[3] = {};
    float weight[3] = {}, position[3] = {at.x, at.y, at.z};
    for (int axis = 0; axis < axes; ++axis) {
        float x = position[axis] * (image->normalized_coordinates ? image->size[axis] : 1);
        // The hardware keeps eight bits of the fraction.
        x = image->linear ? floorf((x - 0.5f) * 256 + 0.5f) / 256 : floorf(x);
        weight[axis] = x - floorf(x);
        low[axis] = __kp_texel_index(image, axis, __float2int_rd(x));
        high[axis] = __kp_texel_index(image, axis, __float2int_ru(x));
    }
    if (!image->linear) return __kp_texel<Lane>(image, low[0], low[1], low[2], channel);
    float sum = 0;
    for (int corner = 0; corner < 1 << axes; ++corner) {
        float share = 1;
        int index[3] = {low[0], low[1], low[2]};
        for (int axis = 0; axis < axes; ++axis) {
            share *= corner >> axis & 1 ? weight[axis] : 1 - weight[axis];
            index[axis] = corner >> axis & 1 ? high[axis] : low[axis];
        }
        if (share != 0) sum += share * __kp_texel<float>(image, index[0], index[1], index[2], channel);
    }
    return sum;
}

template <class T> __device__ T __kp_first_lane(T scalar, ...);
template <class T> __device__ auto __kp_first_lane(T vector, int) -> decltype(vector.x);

// Builds a scalar or a vector from `lane(first, channel)`, where `first` only carries the type of a lane.
template <class T, class Read> __device__ T __kp_gather_lanes(Read lane) {
    T result;
    typedef decltype(__kp_first_lane(result, 0)) Lane;
    if constexpr (__kport_is_class(T)) {
        result.x = lane(Lane(), 0);
        if constexpr (sizeof(T) > sizeof(Lane)) result.y = lane(Lane(), 1);
        if constexpr (sizeof(T) > 2 * sizeof(Lane)) result.z = lane(Lane(), 2);
        if constexpr (sizeof(T) > 3 * sizeof(Lane)) result.w = lane(Lane(), 3);
    } else {
        result = lane(Lane(), 0);
    }
    return result;
}

template <class T> __device__ T __kp_texture(const __kp_image *image, float3 at, int axes, int layer) {
    return __kp_gather_lanes<T>([=](auto first, unsigned channel) { return __kp_sample<decltype(first)>(image, at, axes, layer, channel); });
}

template <class T> __device__ T tex1Dfetch(cudaTextureObject_t image, int x) {
    bool inside = x >= 0 && x < image->size[0];
    return __kp_gather_lanes<T>([=](auto first, unsigned channel) { return inside ? __kp_texel<decltype(first)>(image, x, 0, 0, channel) : 0; });
}
template <class T> __device__ T tex1D(cudaTextureObject_t image, float x) { return __kp_texture<T>(image, {x, 0, 0}, 1, 0); }
template <class T> __device__ T tex2D(cudaTextureObject_t image, float x, float y) { return __kp_texture<T>(image, {x, y, 0}, 2, 0); }
template <class T> __device__ T tex3D(cudaTextureObject_t image, float x, float y, float z) { return __kp_texture<T>(image, {x, y, z}, 3, 0); }
template <class T> __device__ T tex1DLayered(cudaTextureObject_t image, float x, int layer) { return __kp_texture<T>(image, {x, 0, 0}, 1, layer); }
template <class T> __device__ T tex2DLayered(cudaTextureObject_t image, float x, float y, int layer) { return __kp_texture<T>(image, {x, y, 0}, 2, layer); }

// The six faces are layers, in the order +x, -x, +y, -y, +z, -z.
template <class T> __device__ T texCubemap(cudaTextureObject_t image, float x, float y, float z) {
    int axis = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : fabsf(y) >= fabsf(x);
    float major = axis == 0 ? x : axis == 1 ? y : z, sign = major < 0 ? -1 : 1;
    float s = axis == 0 ? -sign * z : axis == 1 ? x : sign * x, t = axis == 1 ? sign * z : -y;
    return __kp_texture<T>(image, {(s / fabsf(major) + 1) / 2, (t / fabsf(major) + 1) / 2, 0}, 2, 2 * axis + (major < 0));
}

// `x` counts bytes. Gives null for an access that the boundary mode drops.
template <class T> __device__ T *__kp_surface(const __kp_image *image, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
    int last = image->size[0] * image->channels * (image->bits / 8) - sizeof(T);
    int3 nearest = {min(max(x, 0), last), min(max(y, 0), image->size[1] - 1), min(max(z, 0), image->size[2] - 1)};
    bool outside = nearest.x != x || nearest.y != y || nearest.z != z;
    if (outside && mode == cudaBoundaryModeTrap) __trap();
    return outside && mode != cudaBoundaryModeClamp ? nullptr : (T *)(__kp_image_row(image, nearest.y, nearest.z) + nearest.x);
}

#define __KP_SURFACE(name, y, z, ...)                                                                                        \
    template <class T> __device__ T name##read(cudaSurfaceObject_t image, __VA_ARGS__, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
        T *texel = __kp_surface<T>(image, x, y, z, mode);                                                                    \
        return texel ? *texel : T();                                                                                         \
    }                                                                                                                        \
    template <class T> __device__ void name##read(T *value, cudaSurfaceObject_t image, __VA_ARGS__, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
        T *texel = __kp_surface<T>(image, x, y, z, mode);                                                                    \
        *value = texel ? *texel : T();                                                                                       \
    }                                                                                                                        \
    template <class T> __device__ void name##write(T value, cudaSurfaceObject_t image, __VA_ARGS__, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
        if (T *texel = __kp_surface<T>(image, x, y, z, mode)) *texel = value;                                                \
    }
__KP_SURFACE(surf1D, 0, 0, int x)
__KP_SURFACE(surf2D, y, 0, int x, int y)
__KP_SURFACE(surf3D, y, z, int x, int y, int z)
__KP_SURFACE(surf2DLayered, y, z, int x, int y, int z)

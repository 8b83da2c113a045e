// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    float x;
    float y;
    float z;
} kp_float3;

typedef struct {
    long texels;
    ulong row_pitch;
    ulong slice_pitch;
    int size[3];
    uint channels;
    uint bits;
    uint kind;
    uint address[3];
    uint linear;
    uint normalized_coordinates;
    uint normalized_read;
    float border[4];
} kp_image;

typedef struct {
    __global const kp_image *image;
    kp_float3 at;
    int axes;
    int layer;
} kp_texture_lambda;

static inline float kp_div(float a, float b) {
#ifdef __NV_CL_C_VERSION
    asm("div.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
#else
    a /= b;
#endif
    return a;
}

__global char *kp_image_row(__global const kp_image *image, int y, int z) {
    return (__global char *)image + image->texels + y * image->row_pitch + z * image->slice_pitch;
}

int kp_texel_index(__global const kp_image *image, int axis, int index) {
    int size = image->size[axis];
    uint mode = image->address[axis];
    if (mode == 3) {
        return index < size ? max(index, -1) : -1;
    }
    if (mode == 1 || !image->normalized_coordinates) {
        return min(max(index, 0), size - 1);
    }
    int period = mode == 0 ? size : 2 * size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

float kp_texel(__global const kp_image *image, int x, int y, int z, uint channel) {
    if (channel >= image->channels) {
        return 0;
    }
    if ((x | y | z) < 0) {
        return image->border[channel];
    }
    __global const char *row = kp_image_row(image, y, z);
    long at = (long)x * image->channels + channel;
    if (image->bits == 32) {
        return image->kind == 2 ? ((__global const float *)row)[at] : (float)((__global const int *)row)[at];
    }
    if (image->kind == 2) {
        return vload_half(0, (__global const half *)(ulong)(row + 2 * at));
    }
    int is_signed = image->kind == 0;
    int sign_ = is_signed << (image->bits - 1);
    int value = ((image->bits == 8 ? ((__global const uchar *)row)[at] : ((__global const ushort *)row)[at]) ^ sign_) - sign_;
    return image->normalized_read ? fmax(kp_div(value, (1 << (image->bits - is_signed)) - 1), (float)-1) : (float)value;
}

float kp_sample(__global const kp_image *image, kp_float3 at, int axes, int layer, uint channel) {
    int low[3] = {0, 0, min(max(layer, 0), image->size[2] - 1)};
    int high[3] = {0};
    float weight[3] = {0};
    float position[3] = {at.x, at.y, at.z};
    for (int axis = 0; axis < axes; ++axis) {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        float x = position[axis] * (image->normalized_coordinates ? image->size[axis] : 1);

        x = image->linear ? floor((x - 0.5f) * 256 + 0.5f) / 256 : floor(x);
        weight[axis] = x - floor(x);
        low[axis] = kp_texel_index(image, axis, convert_int_sat_rtn(x));
        high[axis] = kp_texel_index(image, axis, convert_int_sat_rtp(x));
    }
    if (!image->linear) {
        return kp_texel(image, low[0], low[1], low[2], channel);
    }
    float sum = 0;
    for (int corner = 0; corner < 1 << axes; ++corner) {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        float share = 1;
        int index[3] = {low[0], low[1], low[2]};
        for (int axis = 0; axis < axes; ++axis) {
            share *= (corner >> axis) & 1 ? weight[axis] : 1 - weight[axis];
            index[axis] = (corner >> axis) & 1 ? high[axis] : low[axis];
        }
        if (share != 0) {
            sum += share * kp_texel(image, index[0], index[1], index[2], channel);
        }
    }
    return sum;
}

float kp_texture_lambda_call(kp_texture_lambda self, float first, uint channel) {
    return kp_sample(self.image, self.at, self.axes, self.layer, channel);
}

float kp_gather_lanes(kp_texture_lambda lane) {
    float result = kp_texture_lambda_call(lane, 0.0f, 0);
    return result;
}

float kp_texture(__global const kp_image *image, kp_float3 at, int axes, int layer) {
    return kp_gather_lanes((kp_texture_lambda){image, at, axes, layer});
}

float kp_texCubemap(__global const kp_image *image, float x, float y, float z) {
    int axis = fabs(z) >= fmax(fabs(x), fabs(y)) ? 2 : fabs(y) >= fabs(x);
    float major = axis == 0 ? x : axis == 1 ? y : z;
    float sign_ = major < 0 ? -1 : 1;
    float s = axis == 0 ? -sign_ * z : axis == 1 ? x : sign_ * x;
    float t = axis == 1 ? sign_ * z : -y;
    return kp_texture(image, (kp_float3){(s / fabs(major) + 1) / 2, (t / fabs(major) + 1) / 2, 0}, 2, 2 * axis + (major < 0));
}

// A cube map picks its face by the longest coordinate.
// launch: grid=1,1,1 block=128,1,1 shared=0
// texture: size=8,8,6 texel=f32x1 address=clamp,clamp,clamp normalized=1 cube=1
__kernel void k(
    __global const int *ii,
    __global const float *fi,
    __global int *io,
    __global float *fo,
    __global const kp_image *cube) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_local_id(0);
    fo[i] = kp_texCubemap(cube, fi[i] + 0.001f, fi[i + 200] + 0.002f, fi[i + 400] + 0.0005f);
}

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    int x;
    int y;
    int z;
} kp_int3;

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

typedef struct {
    __global const kp_image *image;
    kp_float3 at;
    int axes;
    int layer;
} kp_texture_lambda_2;

typedef struct {
    __global const kp_image *image;
    kp_float3 at;
    int axes;
    int layer;
} kp_texture_lambda_3;

typedef struct {
    __global const kp_image *image;
    kp_float3 at;
    int axes;
    int layer;
} kp_texture_lambda_4;

// Point sampling in each address mode, with integer, scaled and vector texels, and a 3D surface.
// launch: grid=1,1,1 block=128,1,1 shared=0
// texture: size=16,8 texel=f32x1 address=clamp,border
// texture: size=16,8 texel=f32x2 address=wrap,mirror normalized=1
// texture: size=8,4,4 texel=u8x4 address=clamp,clamp,border scaled=1
// texture: size=64 texel=i16x1 address=clamp
// surface: size=8,4,4 texel=f32x1
typedef struct {
    __global const kp_image *plain;
} Inputs;

static inline void kp_trap(void) {
#ifdef __NV_CL_C_VERSION
    asm volatile("trap;");
#else
    printf("kport: a thread called __trap()\n");
#endif
}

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

float kp_texel_float(__global const kp_image *image, int x, int y, int z, uint channel) {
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

short kp_texel_short(__global const kp_image *image, int x, int y, int z, uint channel) {
    if (channel >= image->channels) {
        return 0;
    }
    if ((x | y | z) < 0) {
        return image->border[channel];
    }
    __global const char *row = kp_image_row(image, y, z);
    long at = (long)x * image->channels + channel;
    if (image->bits == 32) {
        return image->kind == 2 ? (short)((__global const float *)row)[at] : (short)((__global const int *)row)[at];
    }
    if (image->kind == 2) {
        return vload_half(0, (__global const half *)(ulong)(row + 2 * at));
    }
    int is_signed = image->kind == 0;
    int sign_ = is_signed << (image->bits - 1);
    int value = ((image->bits == 8 ? ((__global const uchar *)row)[at] : ((__global const ushort *)row)[at]) ^ sign_) - sign_;
    return image->normalized_read ? (short)fmax(kp_div(value, (1 << (image->bits - is_signed)) - 1), (float)-1) : (short)value;
}

float kp_sample_float(__global const kp_image *image, kp_float3 at, int axes, int layer, uint channel) {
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
        return kp_texel_float(image, low[0], low[1], low[2], channel);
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
            sum += share * kp_texel_float(image, index[0], index[1], index[2], channel);
        }
    }
    return sum;
}

short kp_sample_short(__global const kp_image *image, kp_float3 at, int axes, int layer, uint channel) {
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
        return kp_texel_short(image, low[0], low[1], low[2], channel);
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
            sum += share * kp_texel_float(image, index[0], index[1], index[2], channel);
        }
    }
    return sum;
}

float kp_texture_lambda_call_float(kp_texture_lambda self, float first, uint channel) {
    return kp_sample_float(self.image, self.at, self.axes, self.layer, channel);
}

float kp_gather_lanes_float(kp_texture_lambda lane) {
    float result = kp_texture_lambda_call_float(lane, 0.0f, 0);
    return result;
}

float kp_texture_lambda_call_float_2(kp_texture_lambda_2 self, float first, uint channel) {
    return kp_sample_float(self.image, self.at, self.axes, self.layer, channel);
}

float2 kp_gather_lanes_float2(kp_texture_lambda_2 lane) {
    float2 result;
    result.x = kp_texture_lambda_call_float_2(lane, 0.0f, 0);
    result.y = kp_texture_lambda_call_float_2(lane, 0.0f, 1);
    return result;
}

float kp_texture_lambda_call_float_3(kp_texture_lambda_3 self, float first, uint channel) {
    return kp_sample_float(self.image, self.at, self.axes, self.layer, channel);
}

float4 kp_gather_lanes_float4(kp_texture_lambda_3 lane) {
    float4 result;
    result.x = kp_texture_lambda_call_float_3(lane, 0.0f, 0);
    result.y = kp_texture_lambda_call_float_3(lane, 0.0f, 1);
    result.z = kp_texture_lambda_call_float_3(lane, 0.0f, 2);
    result.w = kp_texture_lambda_call_float_3(lane, 0.0f, 3);
    return result;
}

short kp_texture_lambda_call_short(kp_texture_lambda_4 self, short first, uint channel) {
    return kp_sample_short(self.image, self.at, self.axes, self.layer, channel);
}

short kp_gather_lanes_short(kp_texture_lambda_4 lane) {
    short result = kp_texture_lambda_call_short(lane, 0, 0);
    return result;
}

float kp_texture_float(__global const kp_image *image, kp_float3 at, int axes, int layer) {
    return kp_gather_lanes_float((kp_texture_lambda){image, at, axes, layer});
}

float2 kp_texture_float2(__global const kp_image *image, kp_float3 at, int axes, int layer) {
    return kp_gather_lanes_float2((kp_texture_lambda_2){image, at, axes, layer});
}

float4 kp_texture_float4(__global const kp_image *image, kp_float3 at, int axes, int layer) {
    return kp_gather_lanes_float4((kp_texture_lambda_3){image, at, axes, layer});
}

short kp_texture_short(__global const kp_image *image, kp_float3 at, int axes, int layer) {
    return kp_gather_lanes_short((kp_texture_lambda_4){image, at, axes, layer});
}

short kp_tex1D(__global const kp_image *image, float x) {
    return kp_texture_short(image, (kp_float3){x, 0, 0}, 1, 0);
}

float kp_tex2D_float(__global const kp_image *image, float x, float y) {
    return kp_texture_float(image, (kp_float3){x, y, 0}, 2, 0);
}

float2 kp_tex2D_float2(__global const kp_image *image, float x, float y) {
    return kp_texture_float2(image, (kp_float3){x, y, 0}, 2, 0);
}

float4 kp_tex3D(__global const kp_image *image, float x, float y, float z) {
    return kp_texture_float4(image, (kp_float3){x, y, z}, 3, 0);
}

__global float *kp_surface(__global const kp_image *image, int x, int y, int z, int mode) {
    int last = image->size[0] * image->channels * (image->bits / 8) - sizeof(float);
    kp_int3 nearest = {min(max(x, 0), last), min(max(y, 0), image->size[1] - 1), min(max(z, 0), image->size[2] - 1)};
    bool outside = nearest.x != x || nearest.y != y || nearest.z != z;
    if (outside && mode == 2) {
        kp_trap();
    }
    return outside && mode != 1 ? 0 : (__global float *)(kp_image_row(image, nearest.y, nearest.z) + nearest.x);
}

float kp_surf3Dread(__global const kp_image *image, int x, int y, int z, int mode) {
    __global float *texel = kp_surface(image, x, y, z, mode);
    return texel ? *texel : 0.0f;
}

void kp_surf3Dread_global(
    __global float *value,
    __global const kp_image *image,
    int x,
    int y,
    int z,
    int mode) {
    __global float *texel = kp_surface(image, x, y, z, mode);
    *value = texel ? *texel : 0.0f;
}

void kp_surf3Dwrite(float value, __global const kp_image *image, int x, int y, int z, int mode) {
    __global float *texel = kp_surface(image, x, y, z, mode);
    if (texel) {
        *texel = value;
    }
}

#ifndef POCL_DEVICE_ADDRESS_BITS
__kernel void k(
    __global const int *ii,
    __global const float *fi,
    __global int *io,
    __global float *fo,
    __global const kp_image *plain,
    __global const kp_image *tiled,
    __global const kp_image *volume,
    __global const kp_image *line,
    __global const kp_image *surface) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_local_id(0);
    Inputs inputs = {plain};
    float x = fi[i];
    float y = fi[i + 200];
    __global float *out = fo + 8 * i;
    out[0] = kp_tex2D_float(inputs.plain, x * 6, y * 3);
    float2 pair = kp_tex2D_float2(tiled, x + 0.001f, y + 0.001f);
    out[1] = pair.x + 2 * pair.y;
    float4 colour = kp_tex3D(volume, x + 4, y + 2, x - y);
    out[2] = colour.x + 2 * colour.y + 4 * colour.w;
    io[i] = kp_tex1D(line, x * 20);
    out[3] = kp_surf3Dread(surface, 4 * (i % 10), i % 4, i % 5, 0);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_surf3Dwrite(x, surface, 4 * (i % 8), i / 8 % 4, i / 32, 2);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_surf3Dread_global(&out[4], surface, 4 * (i % 11), 3 - i % 4, i % 3, 1);
}
#else
// PoCL miscompiles conditional barriers, so here the threads leave for one barrier and then resume.
__kernel void k(
    __global const int *ii,
    __global const float *fi,
    __global int *io,
    __global float *fo,
    __global const kp_image *plain,
    __global const kp_image *tiled,
    __global const kp_image *volume,
    __global const kp_image *line,
    __global const kp_image *surface) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = 0;
    Inputs inputs = {0};
    float x = 0.0f;
    float y = 0.0f;
    __global float *out = 0;
    float2 pair = (float2)(0);
    float4 colour = (float4)(0);
    volatile uint kp_site = 0u;
    do {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        switch (kp_site) {
        case 2u:
            goto kp_resume_2;
        case 4u:
            goto kp_resume_4;
        }
        i = (uint)get_local_id(0);
        inputs = (Inputs){plain};
        x = fi[i];
        y = fi[i + 200];
        out = fo + 8 * i;
        out[0] = kp_tex2D_float(inputs.plain, x * 6, y * 3);
        pair = kp_tex2D_float2(tiled, x + 0.001f, y + 0.001f);
        out[1] = pair.x + 2 * pair.y;
        colour = kp_tex3D(volume, x + 4, y + 2, x - y);
        out[2] = colour.x + 2 * colour.y + 4 * colour.w;
        io[i] = kp_tex1D(line, x * 20);
        out[3] = kp_surf3Dread(surface, 4 * (i % 10), i % 4, i % 5, 0);
        kp_site = 2u;
        goto kp_pause;
    kp_resume_2:
        kp_surf3Dwrite(x, surface, 4 * (i % 8), i / 8 % 4, i / 32, 2);
        kp_site = 4u;
        goto kp_pause;
    kp_resume_4:
        kp_surf3Dread_global(&out[4], surface, 4 * (i % 11), 3 - i % 4, i % 3, 1);
        kp_site = 4294967294u;
    kp_pause:
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } while (kp_site != 4294967294u);
}
#endif

// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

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

static inline kp_int3 kp_make_int3(int x, int y, int z) {
    return (kp_int3){x, y, z};
}

// float3 and int3 take 12 bytes in global, shared and private arrays.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local kp_float3 staged_storage[64];
    __local kp_float3 *staged = KP_OPAQUE(staged_storage);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    __global const kp_float3 *points = (__global const kp_float3 *)fi;
    staged[t] = points[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_float3 pair[2] = {staged[63 - t], points[i + 128]};
    pair[1].y += ((__local const float *)staged)[t + 100];
    __global kp_float3 *out = (__global kp_float3 *)fo;
    out[2 * i] = pair[1];
    out[2 * i + 1] = pair[0];
    kp_int3 triangle = ((__global const kp_int3 *)ii)[i];
    ((__global kp_int3 *)io)[i] = kp_make_int3(triangle.z, triangle.x, triangle.y + (int)sizeof(kp_float3 [2]));
}

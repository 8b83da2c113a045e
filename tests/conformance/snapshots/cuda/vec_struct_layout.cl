// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    uchar x;
    uchar y;
    uchar z;
} kp_uchar3;

typedef struct {
    short x;
    short y;
    short z;
} kp_short3;

typedef struct {
    float x;
    float y;
    float z;
} kp_float3;

// Vector members give a struct CUDA's sizes and alignments.
// launch: grid=2,1,1 block=32,1,1 shared=0
typedef struct {
    kp_float3 position;
    float mass;
    kp_float3 velocity;
} Particle;

typedef struct {
    kp_uchar3 colour;
    uchar alpha;
    int id;
    int2 link;
    kp_short3 normal;
} Vertex;

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    Particle p = ((__global const Particle *)fi)[i];
    p.position.x += p.velocity.z * p.mass;
    p.position.z -= p.velocity.x;
    ((__global Particle *)fo)[i] = p;
    __global const Vertex *v = &((__global const Vertex *)ii)[i];
    io[3 * i] = v->colour.x + 256 * v->colour.y + 65536 * v->alpha;
    io[3 * i + 1] = v->id + 3 * v->link.y + 7 * v->normal.z;
    io[3 * i + 2] = sizeof(Particle) * 10000 + sizeof(Vertex) * 100 + 4ul;
}

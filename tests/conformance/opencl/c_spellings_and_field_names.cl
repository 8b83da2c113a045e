// Trigraphs and digraphs, fields named like the types and constants beside them, and a macro as an unroll count.
// launch: grid=1,1,1 block=16,1,1 shared=0
%:define TURNS 2
??=define JOIN(a, b) a %:%: b
enum { count = 3 };
typedef double wide;
typedef struct { float t; } ray;
struct material { int shine; };
typedef struct {
    ray ray;
    ray shadow;
    struct material material;
    struct material back;
    char wide;
    char bytes[sizeof(wide)];
    int count;
    int items[count];
    float2 float2;
    float2 other;
} Hit;
int new(void) { return sizeof(__func__); }
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) <%
    int t = get_global_id(0), a = ii<:t:>;
    __global int *JOIN(o, ut) = io + 16 * t;
    out[0] = 1; // Is the next line a comment??/
    out[0] = 2;
    out[1] = sizeof("??!") + 10 * sizeof("???=") + 100 * sizeof("??x") + 1000 * sizeof("<:");
    out??(2??) = (a ??' 5) ??! ??-t;
    out[3] = '??'' + sizeof(__func__) + 1000 * new();

    Hit hit = {{fi[t]}, {2}, {a}, {4}};
    hit.shadow = hit.ray;
    hit.back = hit.material;
    hit.count = count;
    hit.other = hit.float2 + 1;
    out[4] = sizeof(hit.bytes) + 100 * sizeof(hit.items) + 10000 * sizeof(Hit);
    out[5] = hit.back.shine + hit.count + __builtin_offsetof(Hit, items);
    fo[t] = hit.shadow.t + hit.other.y;

    switch (t % 2) {
    case 0:
#pragma unroll TURNS
        for (int i = 0; i < 5; i++) out[6] += ii[t + i] & 7;
        break;
    case 1:
#pragma unroll 2 * TURNS
        for (int i = 0; i < 9; i++) out[7] += ii[t + i] & 3;
    }
%>

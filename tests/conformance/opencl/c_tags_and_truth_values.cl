// Tags have a namespace of their own, a comparison is an int wherever its type shows, and `bool` counts.
// launch: grid=1,1,1 block=16,1,1 shared=0
#define N 4
#define HAS_ROOM (N > 2)
enum Mode { FAST, EXACT };
typedef float Mode;
struct Cell { int count; };
typedef char Cell;
typedef float real;
__attribute__((overloadable)) int rank(int value) { return 1; }
__attribute__((overloadable)) int rank(bool value) { return 2; }
__attribute__((overloadable)) int home(const __global int *p) { return 1; }
__attribute__((overloadable)) int home(__local int *p) { return 2; }
__attribute__((overloadable)) int home(__private int *p) { return 3; }
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int shared[1];
    int t = get_global_id(0), a = ii[t], b = ii[t + 16];
    __global int *o = io + 32 * t;
    Mode scale = fi[t];
    enum Mode mode = EXACT;
    struct real { int parts[4]; } whole = {{a, b}};
    real third = scale / 3;
    fo[4 * t] = scale + third + mode + whole.parts[1];
    o[0] = sizeof(Cell) + 10 * sizeof(struct Cell) + 100 * sizeof(real);

    __typeof__(a < b) five = 5;
    o[1] = five;
    o[2] = sizeof((o[3]++, a < b));
    o[4] = rank(a < b) + 10 * rank((bool)a);
    o[5] = ((int4)(HAS_ROOM)).y;
    int4 lanes = (int4)(({ a < b; }));
    o[6] = lanes.z;
    lanes = (__typeof__(lanes))(a, b, 7, 8);
    vstore4(lanes, 2, o);
    o[12] = home(o) + 10 * home(shared) + 100 * home(&a);

    o[18] = ((int4)((bool)a)).x + 10 * sizeof((bool)a);
    bool flag = a > 0;
    o[13] = flag--;
    o[14] = flag;
    o[15] = ++flag;
    switch ((uint)(a >> 31)) {
    case -1: o[16] = 1; break;
    case 0: o[16] = 2;
    }
#if __STDC_VERSION__ >= 199901L
    o[17] = 1;
#endif
}

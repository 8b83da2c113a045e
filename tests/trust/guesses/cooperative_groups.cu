// guess: global = ["n"]
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void k(float *y, const float *x, int n) {
    int i = cg::this_grid().thread_rank();
    if (i < n) y[i] = x[i];
}

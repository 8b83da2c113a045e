/* ktune
[size]
n = 1000

[params]
WG = [64, 32]

[launch]
global = ["n"]
local = ["WG"]

[args]
out = { len = "n", output = true }
in = { len = "n", fill = "random" }
tile = { len = "WG" }
scale = [1, 2, 3, 4]
bias = [0.5, 2]
n = "n"
*/

typedef struct {
    float step;
    int count;
} Bias;

// Takes every kind of argument, and was tuned at a size that its work-groups do not divide.
kernel void blend(global float4 *out, global const float *in, local float *tile, float4 scale, Bias bias, uint n) {
    const uint i = get_global_id(0);
    tile[get_local_id(0)] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) out[i] = scale * tile[get_local_id(0)] + bias.step * bias.count;
}

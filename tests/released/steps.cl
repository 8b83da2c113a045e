/* ktune
name = "sum"
[size]
n = 256
[params]
WG = [16, 32]
[[step]]
kernel = "add"
global = ["n"]
local = ["WG"]
args = { out = "partial" }
[[step]]
kernel = "add"
grid = [1]
block = ["WG"]
args = { in = "partial", count = "n // WG" }
when = "WG > 0"
[args]
out = { len = 1, output = true, atol = 0.5 }
in = { len = "n", fill = [0, 2.5] }
partial = { len = "n", scratch = true, fill = 0 }
count = { value = "n", type = "int" }
[check]
rtol = 1e-3
[build]
opencl = ["-cl-mad-enable"]
*/
kernel void add(global float *out, global const float *in, int count) {
    if (get_local_id(0) > 0) return;
    float sum = 0;
    for (int i = get_global_id(0); i < min(count, (int)get_global_id(0) + WG); ++i) sum += in[i];
    out[get_group_id(0)] = sum;
}

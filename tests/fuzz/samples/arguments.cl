/* ktune
kernel = "k"
constraints = ["WG <= n and device.kind != 'cpu'"]
[size]
n = 64
m = "n // 2"
[params]
WG = "range(8, 33, 8)"
T = ["float", "int"]
FAST = [true, false]
[qualifiers]
work_group = ["hint", "required", "none"]
[launch]
global = ["n", "m"]
local = ["WG", 1]
[args]
out = { len = "n * m", output = true, fill = 0.5 }
pairs = { len = "round_up(n, 3)", fill = [1, 9] }
tile = { len = "WG" }
picture = { image = ["n", "m"], type = "uchar4" }
edge = { sampler = "CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR" }
scale = [1, 2.5]
count = "n"
[work]
flops = "2 * n ** 3"
[build]
opencl = ["-cl-mad-enable"]
*/
#define WIDTH (2 + 1)
#pragma pack(push, 2)
typedef struct { short a[WIDTH]; struct { uchar4 b; } inner; } __attribute__((aligned(8))) Pair;
#pragma pack(pop)
enum Mode { A = 1 << 2, B };
#if FAST && defined(WIDTH)
kernel void k(global float *out, constant Pair *pairs, local T *tile, read_only image2d_t picture,
              sampler_t edge, float2 scale, uint count) {}
#else
kernel void k(global float *out, constant Pair *pairs, local T *tile, read_only image2d_t picture,
              sampler_t edge, float2 scale, long count) {}
#endif

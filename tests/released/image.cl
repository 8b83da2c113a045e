/* ktune
kernel = "look"
[params]
WG = [4, 8]
[launch]
global = [16]
local = ["WG"]
[reference]
kernel = "look_plain"
file = "image_plain.cl"
[args]
y = { len = 16, output = true }
x = { len = 16, fill = "range" }
picture = { image = [16, 2], type = "float4" }
how = { sampler = "CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST" }
*/
kernel void look(global float *y, global const float *x, read_only image2d_t picture, sampler_t how) {
    int i = get_global_id(0);
    y[i] = x[i] + read_imagef(picture, how, (int2)(i, 1)).x;
}

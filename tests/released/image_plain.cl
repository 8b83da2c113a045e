kernel void look_plain(global float *y, global const float *x, read_only image2d_t picture, sampler_t how) {
    int i = get_global_id(0);
    y[i] = x[i] + read_imagef(picture, how, (int2)(i, 1)).x;
}

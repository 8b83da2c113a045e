// guess: o = { len = "cdiv(n, 64)"
// guess: local = [64]
kernel void k(global float *o, global const float *x, local float *s, int n) {
    int l = get_local_id(0), i = get_global_id(0);
    s[l] = i < n ? x[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = get_local_size(0) / 2; d > 0; d /= 2) {
        if (l < d) s[l] += s[l + d];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0) o[get_group_id(0)] = s[0];
}

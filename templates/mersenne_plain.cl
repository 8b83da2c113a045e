// What mersenne.cl.j2 must compute: Matsumoto and Nishimura's MT19937, one stream for each work-item.
__kernel void mersenne_plain(__global uint *out, const __global uint *seeds, int n, int count) {
    const size_t stream = get_global_id(0);
    if (stream >= n) return;
    uint state[624];
    state[0] = seeds[stream];
    for (int i = 1; i < 624; i++) state[i] = 1812433253u * (state[i - 1] ^ state[i - 1] >> 30) + i;
    for (int done = 0; done < count; done++) {
        const int i = done % 624;
        const uint joined = (state[i] & 0x80000000u) | (state[(i + 1) % 624] & 0x7fffffffu);
        uint word = state[i] = state[(i + 397) % 624] ^ joined >> 1 ^ (joined & 1 ? 0x9908b0dfu : 0);
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c5680u;
        word ^= word << 15 & 0xefc60000u;
        out[stream * count + done] = word ^ word >> 18;
    }
}

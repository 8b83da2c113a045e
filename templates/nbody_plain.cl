// What nbody.cl.j2 must compute.
__kernel void nbody_plain(__global float4 *accelerations, const __global float4 *bodies, float softening, int n) {
    const int i = get_global_id(0);
    if (i >= n) return;
    float3 sum = 0;
    for (int j = 0; j < n; j++) {
        const float3 towards = bodies[j].xyz - bodies[i].xyz;
        const float distance = sqrt(dot(towards, towards) + softening);
        sum += towards * (bodies[j].w / (distance * distance * distance));
    }
    accelerations[i] = (float4)(sum, 0.0f);
}

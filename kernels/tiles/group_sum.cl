// The sum of every thread's value, given to every thread. GROUP_SIZE is a power of two.

FUNCTION float4 group_sum(PARAMETERS int thread, float4 value) {
    staging[thread] = value;
    BARRIER;
    for (int stride = GROUP_SIZE / 2; stride > 0; stride /= 2) {
        if (thread < stride) staging[thread] += staging[thread + stride];
        BARRIER;
    }
    float4 sum = staging[0];
    BARRIER;
    return sum;
}

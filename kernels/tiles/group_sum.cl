// The sum of every item's value, given to every item. GROUP_SIZE is a power of two.

FUNCTION float4 group_sum(PARAMETERS int item, float4 value) {
    staging[item] = value;
    BARRIER;
    for (int stride = GROUP_SIZE / 2; stride > 0; stride /= 2) {
        if (item < stride) staging[item] += staging[item + stride];
        BARRIER;
    }
    float4 sum = staging[0];
    BARRIER;
    return sum;
}

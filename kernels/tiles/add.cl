// The sum of one or two maps and a bias.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    float4 sum = IN0(ARGUMENTS block, x, y) + WEIGHT(block);
#ifdef IN1
    sum += IN1(ARGUMENTS block, x, y);
#endif
    return sum;
}

// SYENet's quadratic connection unit: the product of two maps, plus a bias.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    return IN0(ARGUMENTS block, x, y) * IN1(ARGUMENTS block, x, y) + WEIGHT(block);
}

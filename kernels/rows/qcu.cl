// SYENet's quadratic connection unit: the product of two maps, plus a bias.

FUNCTION vec VALUE(PARAMETERS int c, int v, int x, int y) {
    return IN0(ARGUMENTS c, v, x, y) * IN1(ARGUMENTS c, v, x, y) + WEIGHT(c);
}

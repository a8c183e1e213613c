// The channels of one map, then those of another.

FUNCTION vec VALUE(PARAMETERS int c, int v, int x, int y) {
    return c < IN_CHANNELS ? IN0(ARGUMENTS c, v, x, y) : IN1(ARGUMENTS c - IN_CHANNELS, v, x, y);
}

// Weighs each channel by the gate that tiles/excite.cl computed.

FUNCTION vec VALUE(PARAMETERS int c, int v, int x, int y) {
    return IN0(ARGUMENTS c, v, x, y) * ((global const float *)gate)[c];
}

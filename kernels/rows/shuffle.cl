// Pixel shuffle by 2, which in this layout only picks another vector.

FUNCTION vec VALUE(PARAMETERS int c, int v, int x, int y) {
    return IN0(ARGUMENTS 4 * c + 2 * (y & 1) + (x & 1), v, x >> 1, y >> 1);
}

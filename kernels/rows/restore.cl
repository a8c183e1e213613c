// A map that save.cl put aside.

FUNCTION vec VALUE(PARAMETERS int c, int v, int x, int y) {
    if (y < SCALED(SPILL_TOP) || y >= SCALED_SIDE(SPILL_BOTTOM, SCALE2)) return 0.0f;
    return SPILL(c, v, x, y);
}

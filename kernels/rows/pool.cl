// The maximum over 3x3 pixels at stride 2, ignoring those outside the map.

FUNCTION vec VALUE(PARAMETERS int c, int v, int x, int y) {
    vec result = IN0(ARGUMENTS c, v, 2 * x, 2 * y);
    int above = y > 0 ? 2 * y - 1 : 2 * y, below = 2 * y + 1 < IN_HEIGHT ? 2 * y + 1 : 2 * y;
    EACH(j, 3) {
        int column = 2 * x + j - 1;
        vec tallest = max(IN0(ARGUMENTS c, v, column, above), IN0(ARGUMENTS c, v, column, below));
        tallest = max(tallest, IN0(ARGUMENTS c, v, column, 2 * y));
        result = within(lane_columns(strip, v, column, IN_SCALE2), IN_WIDTH) ? max(result, tallest) : result;
    }
    return result;
}

// Bilinear enlargement by 2 or 4. Each step starts from the nearest pixel, so flat colour stays exact.

FUNCTION vec VALUE(PARAMETERS int c, int v, int x, int y) {
    float down = RESIZE_OFFSET(y) + (y + 0.5f) * RESIZE_DRIFT(IN_HEIGHT, MAP_HEIGHT);
    int row = y >> FACTOR_BITS, other_row = row + (down < 0.0f ? -1 : 1), column = x >> FACTOR_BITS;
    if (ZERO_BORDER && (other_row < 0 || other_row >= IN_HEIGHT)) other_row = row;
    vec columns[3];
    EACH(j, 3) {
        vec near = IN0(ARGUMENTS c, v, column + j - 1, row);
        columns[j] = near + (IN0(ARGUMENTS c, v, column + j - 1, other_row) - near) * (down < 0.0f ? -down : down);
    }
    if (ZERO_BORDER) EACH(j, 3)
        columns[j] = within(lane_columns(strip, v, column + j - 1, IN_SCALE2), IN_WIDTH) ? columns[j] : columns[1];
    vec across = RESIZE_OFFSET(x);
    vec centres = CONVERT(vec, lane_columns(strip, v, x, SCALE2)) + 0.5f;
    if (IN_SCALE2 == 1) across += centres * RESIZE_DRIFT(IN_WIDTH, MAP_WIDTH);
    return columns[1] + (across < 0.0f ? columns[1] - columns[0] : columns[2] - columns[1]) * across;
}

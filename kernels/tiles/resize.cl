// Bilinear enlargement by 2 or 4. Each step starts from the nearest pixel, so flat colour stays exact.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    float across = RESIZE_OFFSET(x) + (TO_FLOAT(x) + 0.5f) * RESIZE_DRIFT(IN_WIDTH, MAP_WIDTH);
    float down = RESIZE_OFFSET(y) + (TO_FLOAT(y) + 0.5f) * RESIZE_DRIFT(IN_HEIGHT, MAP_HEIGHT);
    int column = x >> FACTOR_BITS, other_column = column + (across < 0.0f ? -1 : 1);
    int row = y >> FACTOR_BITS, other_row = row + (down < 0.0f ? -1 : 1);
    if (ZERO_BORDER == 1) {
        other_column = clamp(other_column, 0, IN_WIDTH - 1);
        other_row = clamp(other_row, 0, IN_HEIGHT - 1);
    }
    float4 near = IN0(ARGUMENTS block, column, row), far = IN0(ARGUMENTS block, column, other_row);
    near += (IN0(ARGUMENTS block, other_column, row) - near) * fabs(across);
    far += (IN0(ARGUMENTS block, other_column, other_row) - far) * fabs(across);
    return near + (far - near) * fabs(down);
}

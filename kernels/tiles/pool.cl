// The maximum over 3x3 pixels at stride 2. Clamping repeats a pixel of the window, which equals ignoring the outside.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    float4 most = SPLAT(-3e38f);
    EACH(i, 3) EACH(j, 3) {
        int column = clamp(2 * x + j - 1, 0, IN_WIDTH - 1), row = clamp(2 * y + i - 1, 0, IN_HEIGHT - 1);
        most = max(most, IN0(ARGUMENTS block, column, row));
    }
    return most;
}

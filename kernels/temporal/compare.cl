// Keeps one sample of the frame, and how it differs from the warped history at its own place. Comparing there tells
// real change from detail that lies between the samples.
//
// Reads    source, warped
// Writes   samples

FUNCTION void compare_sample(PARAMETERS int x, int y) {
    float across = (TO_FLOAT(x) + 0.5f - frame.jitter_x) * RATIO_X - 0.5f;
    float down = (TO_FLOAT(y) + 0.5f - frame.jitter_y) * RATIO_Y - 0.5f;
    float4 horizontal = catmull_rom_weights(across - floor(across)), vertical = catmull_rom_weights(down - floor(down));
    int left = TO_INT(floor(across)) - 1, top = TO_INT(floor(down)) - 1, columns[4];
    EACH(j, 4) columns[j] = clamp(left + j, 0, 2 * CELLS_ACROSS - 1);
    float4 old = SPLAT(0.0f);
    EACH(i, 4) {
        int row = PIXEL_AT(0, clamp(top + i, 0, 2 * CELLS_DOWN - 1));
        float4 sum = SPLAT(0.0f);
        EACH(j, 4) sum += LANE(horizontal, j) * LEVELS(warped[row + columns[j]]);
        old += LANE(vertical, i) * sum;
    }
    float4 colour = load_pixel(ARGUMENTS x, y), error = colour - old * (1.0f / WHITE);
    if (ALPHA == NO_ALPHA) colour.w = LUMA(colour), error.w = LUMA(error);
    int at = 2 * ((y - FIRST_SAMPLE_ROW) * frame.width + x);
#if HALF_MAPS
    // Some devices cut a float to a half, so a level that came out a hair too low would lose a whole step.
    STORE_HALVES(samples, at, TO_REAL4(colour * (SAMPLE_UNIT * 1.000001f)));
    STORE_HALVES(samples, at + 1, TO_REAL4(error * SAMPLE_ERROR_UNIT));
#else
    samples[at] = TO_TEXEL(colour * WHITE);
    samples[at + 1] = TO_TEXEL(error * ERROR_UNIT + ERROR_ZERO);
#endif
}

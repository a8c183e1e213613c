// Puts a map aside for after the gate. For the gate's own input (SUMMED), also sums each row of the strip.
//
// Layout   gate  [GATE_BLOCKS + (row * strips + strip) * blocks + block]

APART void RUN(PARAMETERS int unused) {
    EACH_ROW(y, 1) {
        if (y < SCALED(strip.top) || y >= SCALED_SIDE(strip.bottom, SCALE2)) continue;
        const int left = strip.x + STRIP_HALO, width = own_columns(frame, strip);
        float sums[(CHANNELS + 3) & ~3] = {0};
        for (int c = 0; c < CHANNELS; c++) {
            vec sum = 0.0f;
            for (int v = 0; v < strip.vectors; v++) EACH(x, PHASES) {
                vec value = SPILL(c, v, x, y) = IN0(ARGUMENTS c, v, x, y);
                sum += within(lane_columns(strip, v, x, SCALE2) - left, width) ? value : 0.0f;
            }
            float4 quarter = 0.0f;
            EACH(i, WIDTH / 4) quarter += ((float4 *)&sum)[i];
            sums[c] = quarter.x + quarter.y + quarter.z + quarter.w;
        }
#if SUMMED
        const int blocks = (CHANNELS + 3) / 4, first = GATE_BLOCKS + (y * STRIPS + strip.number) * blocks;
        for (int block = 0; block < blocks; block++) gate[first + block] = vload4(block, sums);
#endif
    }
}

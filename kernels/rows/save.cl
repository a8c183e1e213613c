// Puts a map aside for after the gate. For the gate's own input (SUMMED), also sums each row of the strip.
//
// Layout   gate  [4 GATE_BLOCKS + (row * strips + strip) * channels, rounded up to 4, + channel]

STAGE RUN(PARAMETERS int unused) {
    EACH_ROW(y, 1) {
        if (y < SCALED(strip.top) || y >= SCALED_SIDE(strip.bottom, SCALE2)) continue;
        global float *sums = gate + 4 * GATE_BLOCKS + (y * frame.strips + strip.number) * ((CHANNELS + 3) & ~3);
        const int left = strip.x + HALO, width = min(STRIP_STEP, frame.width - left);
        for (int c = 0; c < CHANNELS; c++) {
            vec sum = 0.0f;
            for (int v = 0; v < strip.vectors; v++) EACH(x, PHASES) {
                vec value = SPILL(c, v, x, y) = IN0(ARGUMENTS c, v, x, y);
                sum += WITHIN(COLUMNS(v, x, SCALE2) - left, width) ? value : 0.0f;
            }
            float4 quarter = 0.0f;
            EACH(i, WIDTH / 4) quarter += ((float4 *)&sum)[i];
            if (SUMMED) sums[c] = quarter.x + quarter.y + quarter.z + quarter.w;
        }
        if (SUMMED) for (int c = CHANNELS; c % 4; c++) sums[c] = 0.0f;
    }
}

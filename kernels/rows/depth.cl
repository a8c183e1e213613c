// The encoded depth buffer.

FUNCTION float8 depth_ratios(PARAMETERS int x, int y) {
    if (x < 1 || x + 9 > frame.width) {
        float each[8];
        ROLLED for (int i = 0; i < 8; i++) each[i] = depth_ratio(ARGUMENTS x + i, y);
        return vload8(0, each);
    }
    const int row = clamp(y, 0, frame.height - 1);
    float8 inverse = 1.0f / NEARNESS(raw_nearness8(ARGUMENTS x, row)), ratio = 1.0f;
    EACH(i, 3) EACH(j, 3) if (i != 1 || j != 1) {
        float8 raw = raw_nearness8(ARGUMENTS x + j - 1, clamp(row + i - 1, 0, frame.height - 1));
        ratio *= NEARNESS(raw) * inverse;
    }
    return ratio;
}

APART void RUN(PARAMETERS int unused) {
    if (IDLE) return;
    EACH_ROW(y, 1) {
        for (int i = 0; i < 4 * WIDTH * strip.vectors; i += 8)
            EIGHT_AT(STAGING + i) = depth_ratios(ARGUMENTS strip.x + i, y);
        for (int v = 0; v < strip.vectors; v++) {
            uvec phases[4];
            load_phases((global const uvec *)STAGING + 4 * v, phases, 4);
            EACH(x, 4) WRITE(ARGUMENTS 0, v, x, y, ENCODE_DEPTH(AS(vec, phases[x])));
        }
    }
}

// Stores eight pixels of a single-frame network's picture. ../pixels/finish.cl is the same for one.

#ifdef USES_SOURCE
FUNCTION float8 picked(float8 values, int8 lanes) {
    float8 result;
    EACH(i, 8) result[i] = values[lanes[i] & 7];
    return result;
}

// The output is no smaller than the input, so eight of its pixels lie between nine of the input's. From a ratio of
// 7 / 6 on they lie between eight, which are then loaded and encoded only once.
FUNCTION Footprints footprints_at(PARAMETERS int x, int y) {
    const float8 steps = (float8)(0.5f, 1.5f, 2.5f, 3.5f, 4.5f, 5.5f, 6.5f, 7.5f);
    float8 across = ((float)x + steps) * ((float)frame.width / frame.out_width) - 0.5f;
    float down = (y + 0.5f) * ((float)frame.height / frame.out_height) - 0.5f;
    const int8 lefts = CONVERT(int8, across + 1.0f) - 1, lanes = min(lefts - lefts.s0, 7);
    const int top = (int)(down + 1.0f) - 1;
    across -= CONVERT(float8, lefts.s0 + lanes);
    down -= top;
    float8 light[4][4], encoded[3][4];  // [channel][corner]
    EACH(level, 2) {
        Channels run, encoded_run;
        EACH(side, 2) {
            const bool loads = side == 0 || lanes.s7 == 7;
            if (loads) run = straight_eight(ARGUMENTS lefts.s0 + side, top + level);
            if (loads) EACH(c, 3) encoded_run.c[c] = ENCODE_HDR(run.c[c]);
            EACH(c, 4) light[c][2 * level + side] = picked(run.c[c], loads ? lanes : lanes + 1);
            EACH(c, 3) encoded[c][2 * level + side] = picked(encoded_run.c[c], loads ? lanes : lanes + 1);
        }
    }
    Footprints under;
    EACH(c, 3) under.c[c] = footprint_between(frame, light[c], encoded[c], across, down);
    under.alpha = bilinear(light[3], across, down);
    return under;
}
#endif

// Writes the first `count` of them.
FUNCTION void store_eight(PARAMETERS int x, int y, int count, Channels pixels) {
    EACH(c, 3) pixels.c[c] = clamp(pixels.c[c], 0.0f, 1.0f);
#ifdef USES_SOURCE
    Footprints under = footprints_at(ARGUMENTS x, y);
    if (HDR) pixels = with_highlights(frame, pixels, under);
    pixels.c[3] = clamp(under.alpha, 0.0f, 1.0f);
    if (ALPHA == PREMULTIPLIED) EACH(c, 3) pixels.c[c] *= pixels.c[3];
#endif
    write_frame_eight(ARGUMENTS x, y, count, pixels);
}

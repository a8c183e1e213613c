// Stores eight pixels of a single-frame network's picture. ../pixels/finish.cl is the same for one.
//
// Layout   footprints  two tags (a slot's row + 2, or 0 when a job starts), then for each slot a line of each channel
//                      of the frame, and of each encoded colour. They start one column before the strip's own
// Defines  FOOTPRINTS_AT, FOOTPRINT_PITCH

#ifdef USES_SOURCE
APART void convert_row(PARAMETERS int y, global float *lines) {
    for (int i = 0; i < own_columns(frame, strip) + 11; i += 8) {
        const Channels pixels = straight_eight(ARGUMENTS strip.x + STRIP_HALO - 1 + i, y);
        if (ALPHA != NO_ALPHA) EIGHT_AT(lines + 3 * FOOTPRINT_PITCH + i) = pixels.c[3];
        if (HDR) EACH(c, 3) {
            EIGHT_AT(lines + c * FOOTPRINT_PITCH + i) = pixels.c[c];
            EIGHT_AT(lines + (4 + c) * FOOTPRINT_PITCH + i) = ENCODE_HDR(pixels.c[c]);
        }
    }
}

// Several rows of the output lie over each of the input's, which is converted only once.
FUNCTION global const float *converted_row(PARAMETERS int y) {
    global int *tag = (global int *)(ring_memory + FOOTPRINTS_AT) + (y & 1);
    global float *lines = ring_memory + FOOTPRINTS_AT + 8 + (y & 1) * 7 * FOOTPRINT_PITCH;
    if (*tag != y + 2) convert_row(ARGUMENTS y, lines);
    *tag = y + 2;
    return lines;
}

// The output is no smaller than the input, so eight of its pixels lie between nine of the input's.
FUNCTION Footprints footprints_at(PARAMETERS int x, int y) {
    const float8 steps = (float8)(0.5f, 1.5f, 2.5f, 3.5f, 4.5f, 5.5f, 6.5f, 7.5f);
    float8 across = ((float)x + steps) * ((float)frame.width / frame.out_width) - 0.5f;
    float down = (y + 0.5f) * ((float)frame.height / frame.out_height) - 0.5f;
    const int8 lefts = CONVERT(int8, across + 1.0f) - 1, lanes = min(lefts - lefts.s0, 7);
    const int top = (int)(down + 1.0f) - 1, first = lefts.s0 - (strip.x + STRIP_HALO - 1);
    across -= CONVERT(float8, lefts.s0 + lanes);
    down -= top;
    global const float *rows[2] = {converted_row(ARGUMENTS top), converted_row(ARGUMENTS top + 1)};
    float8 corners[7][4];
    EACH(line, 7) EACH(k, 4)
        corners[line][k] = permuted(EIGHT_AT(rows[k / 2] + line * FOOTPRINT_PITCH + first + k % 2), lanes);
    Footprints under;
    EACH(c, 3) under.c[c] = footprint_between(frame, corners[c], corners[4 + c], across, down);
    under.alpha = ALPHA == NO_ALPHA ? 1.0f : bilinear(corners[3], across, down);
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

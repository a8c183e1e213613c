// Stores one pixel of a single-frame network's picture. Its alpha and highlights come from the frame itself.
// rows/eights.cl is the same for eight.
//
// Defines  SHRINKS

#ifdef USES_SOURCE
#if SHRINKS
// A tent as wide as an output pixel, so that every input pixel counts.
FUNCTION Footprints footprints_at(PARAMETERS int x, int y) {
    float width = TO_FLOAT(frame.width) / TO_FLOAT(frame.out_width);
    float height = TO_FLOAT(frame.height) / TO_FLOAT(frame.out_height);
    float across = (TO_FLOAT(x) + 0.5f) * width - 0.5f, down = (TO_FLOAT(y) + 0.5f) * height - 0.5f, total = 0.0f;
    width = max(width, 1.0f);
    height = max(height, 1.0f);
    float4 light = SPLAT(0.0f), encoded = SPLAT(0.0f), darkest = SPLAT(BRIGHTEST), brightest = SPLAT(0.0f);
    for (int row = TO_INT(floor(down - height)) + 1; TO_FLOAT(row) < down + height; row++)
        for (int column = TO_INT(floor(across - width)) + 1; TO_FLOAT(column) < across + width; column++) {
            float4 pixel = straight_pixel(ARGUMENTS column, row);
            float share = (height - fabs(TO_FLOAT(row) - down)) * (width - fabs(TO_FLOAT(column) - across));
            total += share;
            light += share * pixel;
            encoded += share * ENCODE_HDR(pixel);
            darkest = min(darkest, pixel);
            brightest = max(brightest, pixel);
        }
    Footprints under;
    EACH(c, 3) {
        under.c[c].covered = lane(light, c) / total;
        under.c[c].darkest = lane(darkest, c);
        under.c[c].brightest = lane(brightest, c);
        under.c[c].smoothed = lane(encoded, c) / total;
        under.c[c].low = ENCODE_HDR(under.c[c].darkest);
        under.c[c].high = ENCODE_HDR(under.c[c].brightest);
    }
    under.alpha = light.w / total;
    return under;
}
#else
FUNCTION Footprints footprints_at(PARAMETERS int x, int y) {
    float across = (TO_FLOAT(x) + 0.5f) * (TO_FLOAT(frame.width) / TO_FLOAT(frame.out_width)) - 0.5f;
    float down = (TO_FLOAT(y) + 0.5f) * (TO_FLOAT(frame.height) / TO_FLOAT(frame.out_height)) - 0.5f;
    int left = TO_INT(across + 1.0f) - 1, top = TO_INT(down + 1.0f) - 1;
    across -= TO_FLOAT(left);
    down -= TO_FLOAT(top);
    float4 corners[4];
    float light[4], encoded[4];
    EACH(k, 4) corners[k] = straight_pixel(ARGUMENTS left + k % 2, top + k / 2);
    Footprints under;
    EACH(c, 3) {
        EACH(k, 4) light[k] = lane(corners[k], c), encoded[k] = ENCODE_HDR(light[k]);
        under.c[c] = footprint_between(frame, light, encoded, across, down);
    }
    EACH(k, 4) light[k] = corners[k].w;
    under.alpha = bilinear(light, across, down);
    return under;
}
#endif
#endif

FUNCTION void store_pixel(PARAMETERS int x, int y, float4 colour) {
    Channels pixel;
    EACH(c, 4) pixel.c[c] = bounded(lane(colour, c), 1.0f);
#ifdef USES_SOURCE
    if (HDR == 1 || ALPHA != NO_ALPHA) {
        Footprints under = footprints_at(ARGUMENTS x, y);
        if (HDR == 1) pixel = with_highlights(frame, pixel, under);
        pixel.c[3] = under.alpha;
    }
#endif
    write_pixel(ARGUMENTS x, y, FLOAT4(pixel.c[0], pixel.c[1], pixel.c[2], pixel.c[3]));
}

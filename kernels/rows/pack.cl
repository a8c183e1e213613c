// Writes the strip's own columns of the picture: to the frame, or to the buffer MAPS for shrinking.
// Plain 8-bit pixels are rounded and packed before they are put back in order, which takes a third of the permutes.

#if !defined(MAPS) && PLAIN_BYTES
#if ALPHA != NO_ALPHA
FUNCTION bool opaque_around(PARAMETERS int y) {
    uint opaque = 255;
    int first = max(strip.x + STRIP_HALO - 1, 0), last = min(strip.x + STRIP_HALO + STRIP_STEP, frame.width - 1);
    int above = max(y - SCALE2 / 4, 0) * 2 / SCALE2, below = (y + SCALE2 / 4) * 2 / SCALE2;
    for (int row = above; row <= min(below, frame.height - 1); row++) {
        global const uint *pixels = (global const uint *)source + SOURCE_INDEX(0, row);
        for (int x = first; x <= last; x++) opaque &= pixels[x] >> 24;
    }
    return opaque == 255;
}
#endif

FUNCTION void pack_row(PARAMETERS int origin, int left, int right, int y) {
    global uint *words = (global uint *)STAGING;
    for (int v = 0; v < strip.vectors; v++) {
        uvec pixels[PHASES];
        EACH(x, PHASES) {
            pixels[x] = 0xff000000;
            EACH(c, 3) {
                ivec level = CONVERT(ivec, clamp(IN0(ARGUMENTS c, v, x, y), 0.0f, 1.0f) * 255.0f + 0.5f);
                pixels[x] |= AS(uvec, level) << 8 * (BGR ? 2 - c : c);
            }
        }
        store_phases((global uvec *)words + v * PHASES, pixels, PHASES);
    }
#if ALPHA != NO_ALPHA
    if (!opaque_around(ARGUMENTS y)) for (int i = left; i < right; i += 8) {
        int8 alpha = CONVERT(int8, footprints_at(ARGUMENTS origin + i, y).alpha * 255.0f + 0.5f);
        EIGHT_AT(words + i) = AS(float8, (AS(int8, EIGHT_AT(words + i)) & 0xffffff) | alpha << 24);
    }
#endif
    global uchar *out = target + TARGET_INDEX(origin + left, y) * TARGET_CHANNELS;
    int i = left;
    for (; i + 6 <= right; i += 4, out += 4 * TARGET_CHANNELS) {  // the 16 bytes stay inside this strip's columns
        uchar16 bytes = *(global const unaligned_bytes *)(words + i);
        *(global unaligned_bytes *)out = TARGET_CHANNELS == 4 ? bytes : bytes.s01245689acdeffff;
    }
    for (; i < right; i++) EACH(c, TARGET_CHANNELS) *out++ = words[i] >> 8 * c;
}
#else
FUNCTION void pack_row(PARAMETERS int origin, int left, int right, int y) {
    const int plane = PHASES * LANES;
    for (int v = 0; v < strip.vectors; v++) {
        uvec pixels[CHANNELS][PHASES];
        EACH(x, PHASES) EACH(c, CHANNELS) pixels[c][x] = AS(uvec, IN0(ARGUMENTS c, v, x, y));
        EACH(c, CHANNELS) store_phases((global uvec *)(STAGING + c * plane) + v * PHASES, pixels[c], PHASES);
    }
#ifdef MAPS
    for (int i = left; i < right; i++)
        MAPS[MAP_INDEX(0, origin + i, y)] = (float4)(STAGING[i], STAGING[plane + i], STAGING[2 * plane + i], 0.0f);
#else
    for (int i = left; i < right; i += 8) {
        Channels pixels = {{0}};
        EACH(c, CHANNELS) pixels.c[c] = EIGHT_AT(STAGING + c * plane + i);
        store_eight(ARGUMENTS origin + i, y, right - i, pixels);
    }
#endif
}
#endif

APART void RUN(PARAMETERS int unused) {
    const int origin = SCALED(strip.x), left = SCALED(STRIP_HALO);
    const int right = min(left + SCALED(STRIP_STEP), MAP_WIDTH - origin);
    const int bottom = min(SCALED(strip.bottom), MAP_HEIGHT);
    EACH_ROW(y, 1) if (y >= SCALED(strip.top) && y < bottom) pack_row(ARGUMENTS origin, left, right, y);
}

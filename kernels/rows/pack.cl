// Writes the strip's own columns of the picture: to the frame, or to the buffer MAPS for resampling.
// Plain 8-bit pixels are rounded, put back in order and packed a vector at a time.

STAGE RUN(PARAMETERS int unused) {
    const int origin = SCALED(strip.x), left = SCALED(STRIP_MARGIN);
    const int right = min(left + SCALED(STRIP_STEP), MAP_WIDTH - origin);
    EACH_ROW(y, 1) {
        if (y < SCALED(strip.top) || y >= SCALED(strip.bottom)) continue;
#if !defined(MAPS) && PLAIN_BYTES
        global uint *words = (global uint *)STAGING;
        for (int v = 0; v < strip.vectors; v++) {
            uvec pixels[PHASES], zipped[PHASES];
            EACH(x, PHASES) {
                pixels[x] = 0xff000000;
                EACH(c, 3) {
                    ivec level = TO_IVEC(saturated(IN0(ARGUMENTS c, v, x, y)) * 255.0f + 0.5f);
                    pixels[x] |= JOIN(as_uint, WIDTH)(level) << 8 * (BGR ? 2 - c : c);
                }
            }
            EACH(round, 4) if (1 << round < PHASES) {
                EACH(i, PHASES / 2) {
                    zipped[2 * i].even = pixels[i].lo, zipped[2 * i].odd = pixels[i + PHASES / 2].lo;
                    zipped[2 * i + 1].even = pixels[i].hi, zipped[2 * i + 1].odd = pixels[i + PHASES / 2].hi;
                }
                EACH(i, PHASES) pixels[i] = zipped[i];
            }
            EACH(i, PHASES) ((global uvec *)words)[v * PHASES + i] = pixels[i];
        }
#if ALPHA != NO_ALPHA
        {
            uint opaque = 255;
            int first = max(strip.x + STRIP_MARGIN - 1, 0), last = min(strip.x + STRIP_MARGIN + STRIP_STEP, frame.width - 1);
            int above = max(y - SCALE2 / 4, 0) * 2 / SCALE2, below = (y + SCALE2 / 4) * 2 / SCALE2;
            for (int row = above; row <= min(below, frame.height - 1); row++) {
                global const uint *pixels = (global const uint *)source + SOURCE_INDEX(0, row);
                for (int x = first; x <= last; x++) opaque &= pixels[x] >> 24;
            }
            if (opaque != 255) for (int i = left; i < right; i++) {
                uint alpha = footprint(ARGUMENTS origin + i, y).mixed.w * 255.0f + 0.5f;
                words[i] = (words[i] & 0xffffff) | alpha << 24;
            }
        }
#endif
        global uchar *out = target + TARGET_INDEX(origin + left, y) * TARGET_CHANNELS;
        int i = left;
        for (; i + 6 <= right; i += 4, out += 4 * TARGET_CHANNELS) {  // the 16 bytes stay inside this strip's columns
            uchar16 bytes = *(global const unaligned_bytes *)(words + i);
            *(global unaligned_bytes *)out = TARGET_CHANNELS == 4 ? bytes : bytes.s01245689acdeffff;
        }
        for (; i < right; i++) EACH(c, TARGET_CHANNELS) *out++ = words[i] >> 8 * c;
#else
        for (int v = 0; v < strip.vectors; v++) EACH(x, PHASES) EACH(c, 3)
            ((global vec *)STAGING)[(c * PHASES + x) * VECTORS + v] = IN0(ARGUMENTS c, v, x, y);
        for (int i = left; i < right; i++) {
            global const float *red = STAGING + (uint)i % PHASES * LANES + (uint)i / PHASES;
            float4 pixel = (float4)(red[0], red[PHASES * LANES], red[2 * PHASES * LANES], 0.0f);
#ifndef MAPS
            store_pixel(ARGUMENTS origin + i, y, pixel);
#else
            MAPS[MAP_INDEX(0, origin + i, y)] = pixel;
#endif
        }
#endif
    }
}

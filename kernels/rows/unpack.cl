// The frame's colour, or its four RAW planes. Plain 8-bit pixels have a path of their own.
// One more column is kept on each side of the strip, so that the first convolution is right across its whole width.

FUNCTION void unpack_apron(PARAMETERS int y) {
    ROLLED for (int side = 0; side < 2; side++) {
        int x = side ? 4 * WIDTH * strip.vectors : -1, column = strip.x + x;
        bool outside = column < 0 || column >= frame.width || y < 0 || y >= frame.height;
        float4 pixel = ZERO_BORDER && outside ? 0.0f : load_pixel(ARGUMENTS column, y);
        EACH(c, CHANNELS) *PLACE(ARGUMENTS c, 0, x, y) = pixel[c];
    }
}

APART void RUN(PARAMETERS int unused) {
    if (IDLE) return;
    global uint *words = (global uint *)STAGING;
    const int count = 4 * WIDTH * strip.vectors;
    EACH_ROW(y, 1) {
        unpack_apron(ARGUMENTS y);
        bool plain = PLAIN_BYTES;
        if (plain) {
            global const uchar *row = source + SOURCE_INDEX(0, clamp(y, 0, frame.height - 1)) * SOURCE_CHANNELS;
            for (int i = 0; i < count; i += 4) {
                int x = strip.x + i;
                if (x >= 0 && x + 6 <= frame.width) {  // the 16 bytes stay inside the row
                    uchar16 bytes = *(global const unaligned_bytes *)(row + x * SOURCE_CHANNELS);
                    *(global uchar16 *)(words + i) = SOURCE_CHANNELS == 4 ? bytes : bytes.s0122345567889abb;
                } else for (int j = 0; j < 4; j++) {
                    global const uchar *pixel = row + clamp(x + j, 0, frame.width - 1) * SOURCE_CHANNELS;
                    words[i + j] = AS(uint, (uchar4)(pixel[0], pixel[1], pixel[2], pixel[SOURCE_CHANNELS - 1]));
                }
            }
            ivec transparent = 0;
            for (int v = 0; v < strip.vectors; v++) {
                uvec phases[4];
                load_phases((global const uvec *)words + 4 * v, phases, 4);
                EACH(x, 4) {
                    transparent |= phases[x] >> 24 == 0;
                    EACH(c, 3) {
                        vec level = CONVERT(vec, AS(ivec, phases[x] >> 8 * c & 255));
                        WRITE(ARGUMENTS BGR ? 2 - c : c, v, x, y, level * (1.0f / 255.0f));
                    }
                }
            }
            plain = ALPHA != STRAIGHT || !any(transparent);
        }
        if (plain) continue;
        for (int i = 0; i < count; i += 8) {
            Channels pixels = bled_eight(ARGUMENTS strip.x + i, y);
            if (HDR) EACH(c, 3) pixels.c[c] = ENCODE_HDR(pixels.c[c]);
            EACH(c, CHANNELS) EIGHT_AT(STAGING + c * 4 * LANES + i) = pixels.c[c];
        }
        for (int v = 0; v < strip.vectors; v++) EACH(c, CHANNELS) {
            uvec phases[4];
            load_phases((global const uvec *)STAGING + 4 * (c * VECTORS + v), phases, 4);
            EACH(x, 4) WRITE(ARGUMENTS c, v, x, y, AS(vec, phases[x]));
        }
    }
}

// The frame's pixels eight at a time, with a vector for each channel. These are the functions of ../pixels, and give
// the same values. Rare formats and the frame's edges go through those.

FUNCTION float8 get_elements(global const uchar *memory, int element, long index) {
    if (element == UINT8) return CONVERT(float8, vload8(0, memory + index)) * (1.0f / 255.0f);
    if (element == UINT16) return CONVERT(float8, vload8(0, (global const ushort *)memory + index)) * (1.0f / 65535.0f);
    if (element == FLOAT16) return vload_half8(0, (global const half *)memory + index);
    float8 words = EIGHT_AT((global const float *)memory + index);
    if (element == FLOAT32) return words;
    uint8 levels = element == HIGH24 ? AS(uint8, words) >> 8 : AS(uint8, words) & 0xffffff;
    return CONVERT(float8, AS(int8, levels)) / 16777215.0f;
}

APART float8 gather_elements(global const uchar *memory, int element, long first, int8 offsets) {
    float each[8];
    for (int i = 0; i < 8; i++) each[i] = get_element(memory, element, first + offsets[i]);
    return vload8(0, each);
}

// Loads take any column, and repeat the frame's edge.
FUNCTION bool inside_row(Frame frame, int x) { return x >= 0 && x + 8 <= frame.width; }
FUNCTION int8 eight_columns(Frame frame, int x) {
    return clamp(x + (int8)(0, 1, 2, 3, 4, 5, 6, 7), 0, frame.width - 1);
}

// Of a picture with one channel.
FUNCTION float8 plane_eight(Frame frame, global const uchar *plane, int element, int x, int y) {
    if (inside_row(frame, x)) return get_elements(plane, element, SOURCE_INDEX(x, y));
    return gather_elements(plane, element, SOURCE_INDEX(0, y), eight_columns(frame, x));
}

#ifdef USES_DEPTH
FUNCTION float8 raw_nearness8(PARAMETERS int x, int y) {
    float8 stored = plane_eight(frame, depth, DEPTH_ELEMENT, x, y);
    return RAW_NEARNESS(stored);
}
#endif

#ifdef SWIZZLED
#define LOADS_VECTORS 0
#else
#define LOADS_VECTORS (ELEMENT != RGB10_A2 && SOURCE_CHANNELS >= 3)
#endif
#define PLAIN_BYTES (LOADS_VECTORS && ELEMENT == UINT8 && !HDR && ALPHA != PREMULTIPLIED && CHANNELS == 3)

#ifdef USES_SOURCE
FUNCTION Channels frame_eight(PARAMETERS int x, int y) {
    const int row = clamp(y, 0, frame.height - 1);
    Channels pixels;
    if (!LOADS_VECTORS || !inside_row(frame, x)) {
        float4 each[8];
        ROLLED for (int i = 0; i < 8; i++) each[i] = frame_pixel(ARGUMENTS clamp(x + i, 0, frame.width - 1), row);
        EACH(c, 4) EACH(i, 8) pixels.c[c][i] = each[i][c];
        return pixels;
    }
    long first = SOURCE_INDEX(x, row) * SOURCE_CHANNELS;
    if (ELEMENT == UINT8 && SOURCE_CHANNELS == 4) {
        int8 words = AS(int8, EIGHT_AT(source + first));
        EACH(c, 4) pixels.c[c] = CONVERT(float8, words >> 8 * c & 255) * (1.0f / 255.0f);
    } else {
        float8 parts[4];
        EACH(k, SOURCE_CHANNELS) parts[k] = get_elements(source, ELEMENT, first + 8 * k) * SOURCE_GAIN;
        pixels.c[3] = 1.0f;
        EACH(c, SOURCE_CHANNELS) EACH(i, 8)
            pixels.c[c][i] = parts[(i * SOURCE_CHANNELS + c) / 8][(i * SOURCE_CHANNELS + c) % 8];
    }
    float8 red = pixels.c[BGR ? 2 : 0], blue = pixels.c[BGR ? 0 : 2];
    pixels.c[0] = red;
    pixels.c[2] = blue;
    return pixels;
}

FUNCTION Channels bounded_eight(Channels pixels) {
    if (ELEMENT != UINT8 || ALPHA == PREMULTIPLIED)
        EACH(c, 4) pixels.c[c] = clamp(pixels.c[c], 0.0f, c < 3 ? BRIGHTEST : 1.0f);
    return pixels;
}

FUNCTION Channels covered_eight(PARAMETERS int x, int y) {
    Channels pixels = bounded_eight(frame_eight(ARGUMENTS x, y));
    if (ALPHA == STRAIGHT) EACH(c, 3) pixels.c[c] *= pixels.c[3];
    return pixels;
}

FUNCTION Channels straight_eight(PARAMETERS int x, int y) {
    Channels pixels = frame_eight(ARGUMENTS x, y);
    if (ALPHA == PREMULTIPLIED) EACH(c, 3) pixels.c[c] /= pixels.c[3] > 0.0f ? min(pixels.c[3], 1.0f) : 1.0f;
    return bounded_eight(pixels);
}

FUNCTION Channels bled_eight(PARAMETERS int x, int y) {
    Channels pixels = straight_eight(ARGUMENTS x, y);
    if (ALPHA >= STRAIGHT && any(pixels.c[3] == 0.0f)) {
        const int row = clamp(y, 0, frame.height - 1);
        float4 each[8];
        ROLLED for (int i = 0; i < 8; i++) each[i] = bled_pixel(ARGUMENTS clamp(x + i, 0, frame.width - 1), row);
        EACH(c, 3) EACH(i, 8) pixels.c[c][i] = each[i][c];
    }
    return pixels;
}
#endif

#ifdef USES_TARGET
FUNCTION void set_elements(global uchar *memory, long index, float8 values) {
    ushort8 levels = CONVERT(ushort8, CONVERT(int8, values * 65535.0f + 0.5f));
    if (ELEMENT == FLOAT16) vstore_half8(values, 0, (global half *)memory + index);
    else if (ELEMENT == FLOAT32) EIGHT_AT((global float *)memory + index) = values;
    else vstore8(levels, 0, (global ushort *)memory + index);
}

// Writes the first `count` of them.
FUNCTION void write_frame_eight(PARAMETERS int x, int y, int count, Channels pixels) {
    if (ALPHA == NO_ALPHA) pixels.c[3] = 1.0f;
    if (count < 8 || ELEMENT == RGB10_A2 || TARGET_CHANNELS < 3) {
        float4 each[8];
        EACH(c, 4) EACH(i, 8) each[i][c] = pixels.c[c][i];
        ROLLED for (int i = 0; i < min(count, 8); i++) write_as_frame(ARGUMENTS x + i, y, each[i]);
        return;
    }
    float8 channels[4];
    EACH(c, 4) channels[BGR && c < 3 ? 2 - c : c] = pixels.c[c];
    long first = TARGET_INDEX(x, y) * TARGET_CHANNELS;
    if (ELEMENT == UINT8) {
        int8 words = 0;
        EACH(c, TARGET_CHANNELS) words |= CONVERT(int8, channels[c] * 255.0f + 0.5f) << 8 * c;
        uchar16 low = AS(uchar16, words.lo), high = AS(uchar16, words.hi);
        global unaligned_bytes *out = (global unaligned_bytes *)(target + first);
        if (TARGET_CHANNELS == 4) out[0] = low, out[1] = high;
        else {  // 24 bytes, as two runs of 16 that overlap
            *out = __builtin_shufflevector(low, high, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18, 20);
            *(global unaligned_bytes *)(target + first + 8) =
                __builtin_shufflevector(low, high, 10, 12, 13, 14, 16, 17, 18, 20, 21, 22, 24, 25, 26, 28, 29, 30);
        }
        return;
    }
    EACH(k, TARGET_CHANNELS) {
        float8 part;
        EACH(i, 8) part[i] = channels[(8 * k + i) % TARGET_CHANNELS][(8 * k + i) / TARGET_CHANNELS];
        set_elements(target, first + 8 * k, part * TARGET_GAIN);
    }
}

FUNCTION void write_covered_eight(PARAMETERS int x, int y, int count, Channels pixels) {
    if (ALPHA == STRAIGHT) EACH(c, 3) pixels.c[c] = min(pixels.c[c] / max(pixels.c[3], 1e-4f), BRIGHTEST);
    write_frame_eight(ARGUMENTS x, y, count, pixels);
}
#endif

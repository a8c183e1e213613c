// The frame's pixels eight at a time, with a vector for each channel. These are the functions of ../pixels, and give
// the same values. Rare formats and the frame's edges go through those.

STRUCT(Eight, float8 c[4];);
typedef float8 __attribute__((aligned(4))) unaligned_eight;
typedef uchar16 __attribute__((aligned(1))) unaligned_bytes;
#define EIGHT_AT(pointer) (*(global unaligned_eight *)(pointer))
#define ZERO_TO_SEVEN ((int8)(0, 1, 2, 3, 4, 5, 6, 7))
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))
#define TO_FLOAT8(value) __builtin_convertvector(value, float8)
#define TO_INT8(value) __builtin_convertvector(value, int8)

FUNCTION float8 bounded8(float8 value, float most) {
    float8 positive = MOST(value, 0.0f);  // a NaN fails the comparison
    return LEAST(positive, most);
}

FUNCTION float8 get_elements(global const uchar *memory, int element, long index) {
    if (element == UINT8) return TO_FLOAT8(vload8(0, memory + index)) * (1.0f / 255.0f);
    if (element == UINT16) return TO_FLOAT8(vload8(0, (global const ushort *)memory + index)) * (1.0f / 65535.0f);
    if (element == FLOAT16) return vload_half8(0, (global const half *)memory + index);
    float8 words = EIGHT_AT((global const float *)memory + index);
    if (element == FLOAT32) return words;
    return TO_FLOAT8(as_int8(element == HIGH24 ? as_uint8(words) >> 8 : as_uint8(words) & 0xffffff)) / 16777215.0f;
}

#ifdef USES_DEPTH
// All eight lie inside the frame.
FUNCTION float8 raw_nearness8(PARAMETERS int x, int y) {
    float8 stored = get_elements(depth, DEPTH_ELEMENT, SOURCE_INDEX(x, y));
    return DEPTH_KIND == STANDARD ? 1.0f - stored : DEPTH_KIND == REVERSED ? stored : 1.0f / stored;
}

#define NEARNESS8(raw) (bounded8((raw) * frame.depth_gain + frame.depth_offset, 1.0f) + 1e-4f)
#endif

#ifdef USES_SOURCE
#ifdef SWIZZLED
#define LOADS_VECTORS 0
#else
#define LOADS_VECTORS (ELEMENT != RGB10_A2 && SOURCE_CHANNELS >= 3)
#endif

FUNCTION Eight straight_eight(PARAMETERS int x, int y) {
    Eight pixels;
    if (!LOADS_VECTORS || x < 0 || x + 8 > frame.width) {
        float4 each[8];
        ROLLED for (int i = 0; i < 8; i++) each[i] = straight_pixel(ARGUMENTS x + i, y);
        EACH(c, 4) EACH(i, 8) pixels.c[c][i] = each[i][c];
        return pixels;
    }
    long first = SOURCE_INDEX(x, clamp(y, 0, frame.height - 1)) * SOURCE_CHANNELS;
    if (ELEMENT == UINT8 && SOURCE_CHANNELS == 4) {
        int8 words = as_int8(EIGHT_AT(source + first));
        EACH(c, 4) pixels.c[c] = TO_FLOAT8(words >> 8 * c & 255) * (1.0f / 255.0f);
    } else {
        float8 parts[4];
        EACH(k, SOURCE_CHANNELS) parts[k] = get_elements(source, ELEMENT, first + 8 * k) * SOURCE_GAIN;
        pixels.c[3] = 1.0f;
        EACH(c, SOURCE_CHANNELS) EACH(i, 8)
            pixels.c[c][i] = parts[(i * SOURCE_CHANNELS + c) / 8][(i * SOURCE_CHANNELS + c) % 8];
    }
    float8 red = pixels.c[BGR ? 2 : 0], blue = pixels.c[BGR ? 0 : 2], alpha = pixels.c[3];
    pixels.c[0] = red;
    pixels.c[2] = blue;
    if (ALPHA == PREMULTIPLIED) EACH(c, 3) pixels.c[c] /= alpha > 0.0f ? LEAST(alpha, 1.0f) : 1.0f;
    if (ELEMENT != UINT8 || ALPHA == PREMULTIPLIED)
        EACH(c, 4) pixels.c[c] = bounded8(pixels.c[c], c < 3 ? BRIGHTEST : 1.0f);
    return pixels;
}

FUNCTION Eight load_eight(PARAMETERS int x, int y) {
    Eight pixels = straight_eight(ARGUMENTS x, y);
    if (ALPHA >= STRAIGHT && any(pixels.c[3] == 0.0f)) {
        float4 each[8];
        ROLLED for (int i = 0; i < 8; i++) each[i] = load_pixel(ARGUMENTS x + i, y);
        EACH(c, 3) EACH(i, 8) pixels.c[c][i] = each[i][c];
    } else if (HDR) EACH(c, 3) pixels.c[c] = log2(1.0f + HDR_TOE * pixels.c[c]) / HDR_STOPS;
    return pixels;
}

STRUCT(Footprints, Eight mixed; Eight low; Eight high;);

// The output is no smaller than the input, so eight of its pixels lie between nine of the input's.
FUNCTION Footprints footprints(PARAMETERS int x, int y) {
    float8 across = (TO_FLOAT8(x + ZERO_TO_SEVEN) + 0.5f) * ((float)frame.width / frame.out_width) - 0.5f;
    float down = (y + 0.5f) * ((float)frame.height / frame.out_height) - 0.5f;
    int8 lefts = TO_INT8(across + 1.0f) - 1;
    int left = lefts.s0, top = (int)(down + 1.0f) - 1;
    int8 picks = LEAST(lefts - left, 7);
    float8 rightwards = across - TO_FLOAT8(left + picks);
    Eight corners[4];
    EACH(k, 4) {
        Eight run = straight_eight(ARGUMENTS left + k % 2, top + k / 2);
        EACH(c, 4) EACH(i, 8) corners[k].c[c][i] = run.c[c][picks[i]];
    }
    Footprints around;
    EACH(c, 4) {
        float8 a = corners[0].c[c], b = corners[1].c[c], d = corners[2].c[c], e = corners[3].c[c];
        float8 upper = a + (b - a) * rightwards, lower = d + (e - d) * rightwards;
        around.mixed.c[c] = upper + (lower - upper) * (down - top);
        around.low.c[c] = LEAST(LEAST(a, b), LEAST(d, e));
        around.high.c[c] = MOST(MOST(a, b), MOST(d, e));
    }
    return around;
}
#endif

#ifdef USES_TARGET
FUNCTION Eight decoded_eight(Eight pixels) {
    EACH(c, 3) pixels.c[c] = bounded8(pixels.c[c], 1.0f);
    if (HDR) EACH(c, 3) pixels.c[c] = bounded8((exp2(pixels.c[c] * HDR_STOPS) - 1.0f) / HDR_TOE, BRIGHTEST);
    return pixels;
}

FUNCTION void set_elements(global uchar *memory, long index, float8 values) {
    ushort8 levels = __builtin_convertvector(TO_INT8(values * 65535.0f + 0.5f), ushort8);
    if (ELEMENT == FLOAT16) vstore_half8(values, 0, (global half *)memory + index);
    else if (ELEMENT == FLOAT32) EIGHT_AT((global float *)memory + index) = values;
    else vstore8(levels, 0, (global ushort *)memory + index);
}

// Writes the first `count` of them.
FUNCTION void write_eight(PARAMETERS int x, int y, int count, Eight pixels) {
    if (count < 8 || ELEMENT == RGB10_A2 || TARGET_CHANNELS < 3) {
        float4 each[8];
        EACH(c, 4) EACH(i, 8) each[i][c] = pixels.c[c][i];
        ROLLED for (int i = 0; i < min(count, 8); i++) write_pixel(ARGUMENTS x + i, y, each[i]);
        return;
    }
    float8 alpha = ALPHA == NO_ALPHA ? 1.0f : bounded8(pixels.c[3], 1.0f), channels[4];
    EACH(c, 3) channels[BGR ? 2 - c : c] = ALPHA == PREMULTIPLIED ? pixels.c[c] * alpha : pixels.c[c];
    channels[3] = alpha;
    long first = TARGET_INDEX(x, y) * TARGET_CHANNELS;
    if (ELEMENT == UINT8) {
        int8 words = 0;
        EACH(c, TARGET_CHANNELS) words |= TO_INT8(channels[c] * 255.0f + 0.5f) << 8 * c;
        uchar16 low = as_uchar16(words.lo), high = as_uchar16(words.hi);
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

FUNCTION void store_eight(PARAMETERS int x, int y, int count, Eight colour) {
    Eight pixels = decoded_eight(colour);
#if defined(USES_SOURCE) && (HDR || ALPHA != NO_ALPHA)
    Footprints around = footprints(ARGUMENTS x, y);
    pixels.c[3] = around.mixed.c[3];
    float8 contrast = 0.0f;
    if (HDR) EACH(c, 3) {
        float8 low = around.low.c[c], high = around.high.c[c], own = high / MOST(low, HIGHLIGHT_FLOOR);
        float8 raised = MOST(pixels.c[c], low >= 1.0f ? low : 0.0f);
        pixels.c[c] = LEAST(raised, MOST(high, 1.0f));
        contrast = MOST(contrast, own);
    }
    if (HDR) EACH(c, 3) pixels.c[c] += (around.mixed.c[c] - pixels.c[c]) * bounded8(HIGHLIGHT_SHARE(contrast), 1.0f);
#endif
    write_eight(ARGUMENTS x, y, count, pixels);
}
#endif

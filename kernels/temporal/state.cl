// What a temporal model keeps, in texels of four 16-bit levels. Halves would be too coarse for slow accumulation.
//
// Layout   history  [display row][column] of RGBA, both sides even; then a Memory for each cell
//          warped   the same, moved to where its surfaces are now; then a Passage for each cell
//          samples  [render row from FIRST_SAMPLE_ROW][column] of two texels: the frame's colour, and its error.
//                   Without alpha, the fourth channel of each is its luma. Under HALF_MAPS both are halves
// Defines  SAMPLE_MARGIN (cells past the band whose samples are kept), SHRINKS (then all are kept)

#ifdef __OPENCL_C_VERSION__
#define texel ushort4
#define LEVELS(stored) convert_float4(stored)
#define TO_TEXEL(levels) convert_ushort4(convert_int4((levels) + 0.5f))
#define WORDS(stored) as_uint2(stored)
#define FROM_WORDS(low, high) as_ushort4((uint2)(low, high))
#else
#define texel uvec2
#define LEVELS(stored) levels_of(stored)
uvec2 TO_TEXEL(vec4 levels) {
    uvec4 whole = uvec4(levels + 0.5);
    return whole.xz | whole.yw << 16;
}
#define WORDS(stored) (stored)
#define FROM_WORDS(low, high) uvec2(low, high)
#endif

// On x86 the built-in min and max spend instructions on NaNs, and there are none here.
#ifdef __x86_64__
#define LEAST4(a, b) ((a) < (b) ? (a) : (b))
#define MOST4(a, b) ((a) > (b) ? (a) : (b))
#else
#define LEAST4(a, b) min(a, b)
#define MOST4(a, b) max(a, b)
#endif
#define CLAMPED4(value, low, high) LEAST4(MOST4(value, SPLAT(low)), SPLAT(high))
#define SATURATED(value) LEAST4(MOST4(value, 0.0f), 1.0f)
#define LANE(four, index) ((index) == 0 ? (four).x : (index) == 1 ? (four).y : (index) == 2 ? (four).z : (four).w)

#define WHITE 65535.0f
#define ERROR_UNIT 16384.0f  // errors run from -2 to 2
#define ERROR_ZERO 32768.0f

#if HALF_MAPS
#define SAMPLE_UNIT 255.0f  // so that 8-bit colour is exact
#define SAMPLE_ERROR_UNIT 255.0f
#define SAMPLE_COLOUR(index) LOAD_HALVES(samples, 2 * (index))
#define SAMPLE_ERROR(index) LOAD_HALVES(samples, 2 * (index) + 1)
#else
#define SAMPLE_UNIT WHITE
#define SAMPLE_ERROR_UNIT ERROR_UNIT
#define SAMPLE_COLOUR(index) LEVELS(samples[2 * (index)])
#define SAMPLE_ERROR(index) (LEVELS(samples[2 * (index) + 1]) - ERROR_ZERO)
#endif
#define SAMPLE_LUMA(sample) (ALPHA == NO_ALPHA ? (sample).w : LUMA(sample))

#define CELLS_ACROSS WIDTH_OF(CELLS)
#define CELLS_DOWN HEIGHT_OF(CELLS)
#define PIXEL_AT(x, y) ((y) * 2 * CELLS_ACROSS + (x))
#define MEMORY_AT(x, y) ((4 * CELLS_DOWN + (y)) * CELLS_ACROSS + (x))
#define PASSAGE_AT(x, y) ((5 * CELLS_DOWN + (y)) * CELLS_ACROSS + (x))

// Display pixels for each render pixel, and the other way round.
#define RATIO_X (TO_FLOAT(frame.out_width) / TO_FLOAT(frame.width))
#define RATIO_Y (TO_FLOAT(frame.out_height) / TO_FLOAT(frame.height))
#define STEP_X (TO_FLOAT(frame.width) / TO_FLOAT(frame.out_width))
#define STEP_Y (TO_FLOAT(frame.height) / TO_FLOAT(frame.out_height))

// Filters and jitter reach 4 rows further on each side. In whole numbers, so that every launch finds the same rows.
#define SAMPLE_ROW_OF(cell_row) (max(2 * (cell_row), 0) * frame.height / frame.out_height)
#define FIRST_SAMPLE_ROW (SHRINKS == 1 ? 0 : max(SAMPLE_ROW_OF(frame.band_top - SAMPLE_MARGIN) - 4, 0))
#define END_SAMPLE_ROW (SHRINKS == 1 ? frame.height \
    : min(SAMPLE_ROW_OF(frame.band_top + frame.band_rows + SAMPLE_MARGIN) + 5, frame.height))

// What a cell remembers, in two words of three fields: the network's two hidden channels in -1..1, the usual size of
// its error in 0..0.5, and its age, speed and distance in 0..1. The macros serve one cell or a vector of them.
#define UNREST 2
#define AGE 3
#define SPEED 4
#define DISTANCE 5
#define FIELD_WORD(k) ((k) < UNREST || (k) == DISTANCE ? 0 : 1)
#define FIELD_MASK(k) ((k) < UNREST ? 511u : (k) == DISTANCE ? 16383u : (k) == SPEED ? 1023u : 2047u)
#define FIELD_SHIFT(k) ((k) < UNREST ? 9 * (k) : (k) == DISTANCE ? 18 : (k) == AGE ? 0 : (k) == UNREST ? 11 : 22)
#define FIELD_UNIT(k) ((k) < UNREST ? 255.0f : TO_FLOAT(FIELD_MASK(k)) * ((k) == UNREST ? 2.0f : 1.0f))
#define FIELD_ZERO(k) ((k) < UNREST ? 255.0f : 0.0f)
#define FIELD_LEVELS(first, second, k) ((FIELD_WORD(k) == 0 ? (first) : (second)) >> FIELD_SHIFT(k) & FIELD_MASK(k))
#define FIELD_VALUE(levels, k) (((levels) - FIELD_ZERO(k)) * (1.0f / FIELD_UNIT(k)))
#define TO_FIELD(value, k) ((value) * FIELD_UNIT(k) + FIELD_ZERO(k))

#define AGEING 0.125f
#define UNREST_RATE 0.0625f
#define MAX_UNREST 0.5f
#define CALM 0.01f
#define CREEP 0.005f
// Moire looks like a spark in any one frame, but it is there in every frame.
#define SURPRISE(size, unrest) ((size) / ((size) + (2.0f * (unrest) + CALM)))

STRUCT(Memory, float fields[6];);

FUNCTION texel packed_memory(Memory memory) {
    uint words[2];
    words[0] = words[1] = 0u;
    EACH(k, 6)
        words[FIELD_WORD(k)] |= TO_UINT(memory.fields[k] * FIELD_UNIT(k) + (FIELD_ZERO(k) + 0.5f)) << FIELD_SHIFT(k);
    return FROM_WORDS(words[0], words[1]);
}

FUNCTION Memory unpacked_memory(texel stored) {
    Memory memory;
    EACH(k, 6) memory.fields[k] = FIELD_VALUE(TO_FLOAT(FIELD_LEVELS(WORDS(stored).x, WORDS(stored).y, k)), k);
    return memory;
}

// How a cell came here: how far its history may be trusted, whether it was uncovered (-1..1), how much the warp blurred
// it, and its speed. The network takes the four as they are.
#define PACKED_PASSAGE(values) TO_TEXEL((values) * PASSAGE_UNIT + PASSAGE_ZERO)
#define UNPACKED_PASSAGE(stored) ((LEVELS(stored) - PASSAGE_ZERO) * (1.0f / PASSAGE_UNIT))
#define PASSAGE_UNIT 16384.0f
#define PASSAGE_ZERO 32768.0f

#define SOFTSIGN(value) ((value) / (1.0f + fabs(value)))
#define LUMA(colour) (((colour).x + (colour).y + (colour).z) * (1.0f / 3.0f))

// For the four pixels around a place that is `t` past the second of them.
FUNCTION float4 catmull_rom_weights(float t) {
    float4 weights = FLOAT4(-0.5f, 1.5f, -1.5f, 0.5f) * t + FLOAT4(1.0f, -2.5f, 2.0f, -0.5f);
    return (weights * t + FLOAT4(-0.5f, 0.0f, 0.5f, 0.0f)) * t + FLOAT4(0.0f, 1.0f, 0.0f, 0.0f);
}

// What the frame's samples and the warped history say about a row of cells.
// ../temporal/gather.cl is the same for one cell.
//
// Work     Each render row is filtered across once, to the display's pixels in phase order, and cached. All that is
//          left for each display row is a few plain loads with weights that every lane shares.
// Layout   cache  [slot][filter][COLOURS][8 phases][LANES]. A slot's tag is its render row + 1, and a job starts with 0
// Defines  CACHE_AT, TAGS_AT, CACHE_ROWS

#define COLOURS (ALPHA == NO_ALPHA ? 3 : 4)
#define BOUNDED (HDR || ALPHA != NO_ALPHA)  // blending needs the range of the samples around
enum { SHARP, SOFT, SLOPE, WIDE, NARROW, LOWEST, HIGHEST };
#define CACHE_PITCH ((BOUNDED ? 7 : 5) * COLOURS * 8 * VECTORS + 1)
#define CACHED(row, filter, c, v, x) (row)[(((v) * 8 + (x)) * (BOUNDED ? 7 : 5) + (filter)) * COLOURS + (c)]
#define TO_LEVELS(words, c) \
    __builtin_convertvector(AS_IVEC((c) % 2 ? (words)[(c) / 2] >> 16 : (words)[(c) / 2] & 65535), vec)

// For a place `t` past the second of four samples. Each takes a vector or one number.
#define CUBIC(t, a, b, c, d) ((((a) * (t) + (b)) * (t) + (c)) * (t) + (d))
#define SHARP_WEIGHTS(t) \
    {CUBIC(t, -0.5f, 1.0f, -0.5f, 0.0f), CUBIC(t, 1.5f, -2.5f, 0.0f, 1.0f), CUBIC(t, -1.5f, 2.0f, 0.5f, 0.0f), \
     CUBIC(t, 0.5f, -0.5f, 0.0f, 0.0f)}
#define SOFT_WEIGHTS(t) \
    {CUBIC(t, -1.0f / 6, 0.5f, -0.5f, 1.0f / 6), CUBIC(t, 0.5f, -1.0f, 0.0f, 4.0f / 6), \
     CUBIC(t, -0.5f, 0.5f, 0.5f, 1.0f / 6), (t) * (t) * (t) * (1.0f / 6)}
#define SLOPE_WEIGHTS(t) \
    {(1.0f - 0.5f * (t)) * (t) - 0.5f, (1.5f * (t) - 2.0f) * (t), (1.0f - 1.5f * (t)) * (t) + 0.5f, 0.5f * (t) * (t)}
#define BUMP(distance) ((distance) < 1.0f ? CUBIC(distance, 2.0f, -3.0f, 0.0f, 1.0f) : 0.0f)
#define NARROW_WEIGHTS(t, ratio) {BUMP((t) * MOST(ratio, 1.0f)), BUMP((1.0f - (t)) * MOST(ratio, 1.0f))}

FUNCTION vec absolute(vec value) { return AS_VEC(AS_UVEC(value) & 0x7fffffff); }

// Where the pixels of one phase lie in the render: the sample before each, and how far past it.
FUNCTION vec find_samples(PARAMETERS int v, int x, ivec *before) {
    vec place = (__builtin_convertvector(COLUMNS(v, x, 4), vec) + 0.5f) * STEP_X + frame.jitter_x - 0.5f;
    vec whole = floor(place);
    *before = __builtin_convertvector(whole, ivec);
    return place - whole;
}

STAGE filter_across(PARAMETERS int row, global vec *cached) {
    global const uint4 *texels = (global const uint4 *)samples + (row - FIRST_SAMPLE_ROW) * frame.width;
    for (int v = 0; v < strip.vectors; v++) ROLLED for (int x = 0; x < 8; x++) {
        ivec before;
        vec t = find_samples(ARGUMENTS v, x, &before);
        uvec words[4][4];  // of each tap: two of its colour, and two of its error
        EACH(j, 4) {
            ivec column = MOST(before + j - 1, 0);
            column = LEAST(column, frame.width - 1);
            uvec *tap = words[j];
            EACH(i, WIDTH) ((uint4 *)tap)[i] = texels[column[i]];
            split_phases(tap, 4);
        }
        vec sharp[4] = SHARP_WEIGHTS(t), soft[4] = SOFT_WEIGHTS(t), slope[4] = SLOPE_WEIGHTS(t);
        vec narrow[2] = NARROW_WEIGHTS(t, RATIO_X);
        EACH(c, COLOURS) {
            vec taps[4], errors[2];
            EACH(j, 4) taps[j] = TO_LEVELS(words[j], c) * (1.0f / WHITE);
            EACH(j, 2) errors[j] = (TO_LEVELS(words[j + 1] + 2, c) - ERROR_ZERO) * (1.0f / ERROR_UNIT);
#define ACROSS(weights) (weights[0] * taps[0] + weights[1] * taps[1] + weights[2] * taps[2] + weights[3] * taps[3])
            CACHED(cached, SHARP, c, v, x) = ACROSS(sharp);
            CACHED(cached, SOFT, c, v, x) = ACROSS(soft);
            CACHED(cached, SLOPE, c, v, x) = ACROSS(slope);
            CACHED(cached, WIDE, c, v, x) = errors[0] + (errors[1] - errors[0]) * t;
            CACHED(cached, NARROW, c, v, x) = narrow[0] * errors[0] + narrow[1] * errors[1];
            if (BOUNDED) CACHED(cached, LOWEST, c, v, x) = least(least(taps[1], taps[2]), taps[3]);
            if (BOUNDED) CACHED(cached, HIGHEST, c, v, x) = most(most(taps[1], taps[2]), taps[3]);
        }
    }
}

// One display row's four render rows, and its weights for them. Errors take only the middle two.
STRUCT(Taps, global const vec *rows[4]; float sharp[4]; float soft[4]; float slope[4]; float wide[2]; float narrow[2];);

FUNCTION void find_taps(PARAMETERS int y, Taps *found) {
    float place = (y + 0.5f) * STEP_Y + frame.jitter_y - 0.5f, t = place - floor(place);
    Taps taps = {{0}, SHARP_WEIGHTS(t), SOFT_WEIGHTS(t), SLOPE_WEIGHTS(t), {1.0f - t, t}, NARROW_WEIGHTS(t, RATIO_Y)};
    // No more slots than this ratio needs, so that they stay in the processor's cache.
    const int slots = clamp((int)(CACHE_ROWS * STEP_Y) + 4, 8, CACHE_ROWS);
    global int *tags = (global int *)ring_memory + TAGS_AT;
    for (int k = 0; k < 4; k++) {
        int row = clamp((int)floor(place) - 1 + k, FIRST_SAMPLE_ROW, END_SAMPLE_ROW - 1);
        int slot = SHRINKS ? 4 * (y & 1) + k : row % slots;  // a cell's rows may then lie far apart
        global vec *cached = (global vec *)(ring_memory + CACHE_AT) + slot * CACHE_PITCH;
        if (tags[slot] != row + 1) filter_across(ARGUMENTS row, cached);
        tags[slot] = row + 1;
        taps.rows[k] = cached;
    }
    *found = taps;
}

#define DOWN(taps, weights, filter, c, v, x) \
    (taps.weights[0] * CACHED(taps.rows[0], filter, c, v, x) + taps.weights[1] * CACHED(taps.rows[1], filter, c, v, x) \
   + taps.weights[2] * CACHED(taps.rows[2], filter, c, v, x) + taps.weights[3] * CACHED(taps.rows[3], filter, c, v, x))
#define ERROR_DOWN(taps, weights, filter, c, v, x) \
    (taps.weights[0] * CACHED(taps.rows[1], filter, c, v, x) + taps.weights[1] * CACHED(taps.rows[2], filter, c, v, x))

// One vector's texels of a row of `warped`, as two words for each of `phases`. Past the row's ends they repeat.
FUNCTION void load_texels(PARAMETERS int row, int v, int phases, uvec *words) {
    int first = (strip.x + 4 * WIDTH * v) * phases / 4, width = CELLS_ACROSS * phases / 4;
    global const texel *from = warped + row + first;
    if (first < 0 || first + phases * WIDTH > width) {
        global texel *copy = (global texel *)STAGING;
        for (int i = 0; i < phases * WIDTH; i++) copy[i] = warped[row + clamp(first + i, 0, width - 1)];
        from = copy;
    }
    load_phases(from, words, 2 * phases);
}

// The words of one vector of cells: two for each phase.
STRUCT(Past, uvec pixels[2][16]; uvec memory[8]; uvec passage[8];);

STAGE load_past(PARAMETERS int v, int y, Past *past) {
    EACH(level, 2) load_texels(ARGUMENTS PIXEL_AT(0, 2 * y + level), v, 8, past->pixels[level]);
    load_texels(ARGUMENTS MEMORY_AT(0, y), v, 4, past->memory);
    load_texels(ARGUMENTS PASSAGE_AT(0, y), v, 4, past->passage);
}

#define PASSAGE(past, x, c) ((TO_LEVELS((past)->passage + 2 * (x), c) - PASSAGE_ZERO) * (1.0f / PASSAGE_UNIT))
#define OLD_PIXEL(past, x, p, c) (TO_LEVELS((past)->pixels[(p) / 2] + 4 * (x) + 2 * ((p) % 2), c) * (1.0f / WHITE))
#define REMEMBERED(past, x, k) FIELD_VALUE(__builtin_convertvector( \
    AS_IVEC(FIELD_LEVELS((past)->memory[2 * (x)], (past)->memory[2 * (x) + 1], k)), vec), k)
#define MEAN(four) ((four[0] + four[1] + four[2] + four[3]) * 0.25f)

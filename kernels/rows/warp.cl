// Moves the history, eight cells at a time. ../temporal/warp.cl is the same for one cell, and has the reasons.
//
// Work     A launch of tiles, each for one item, as a cell may read any part of the history. Motion and weights have a
//          lane for each cell. Each cell then filters its own window, with two RGBA pixels in a vector.
// Edges    The output is no smaller than the input, so eight cells lie within 16 render pixels.

#define SURFACE_PITCH (2 * TILE_WIDTH + 32)
#define ABSOLUTE(value) as_float8(as_int8(value) & 0x7fffffff)
#define TO_WORDS(value) TO_INT8((value) + 0.5f)
typedef ushort8 __attribute__((aligned(8))) texel_pair;

// Eight of what surface_at gives, with a vector for each part.
FUNCTION Eight surfaces_at(PARAMETERS int x, int row) {
    Eight found;
    const int y = clamp(row, 0, frame.height - 1);
    if (x < 0 || x + 8 > frame.width) {
        float4 each[8];
        ROLLED for (int i = 0; i < 8; i++) each[i] = surface_at(ARGUMENTS x + i, y);
        EACH(c, 4) EACH(i, 8) found.c[c][i] = each[i][c];
        return found;
    }
    float8 raw = raw_nearness8(ARGUMENTS x, y), reactivity = 0.0f;
#ifdef USES_MOTION
    float8 first = get_elements(motion, MOTION_ELEMENT, 2 * SOURCE_INDEX(x, y));
    float8 second = get_elements(motion, MOTION_ELEMENT, 2 * SOURCE_INDEX(x, y) + 8);
    float8 across = (float8)(first.even, second.even) * (frame.motion_scale_x * RATIO_X);
    float8 down = (float8)(first.odd, second.odd) * (frame.motion_scale_y * RATIO_Y);
#else
    float8 clip_x = (TO_FLOAT8(x + ZERO_TO_SEVEN) + 0.5f - frame.jitter_x) * (2.0f / frame.width) - 1.0f;
    float clip_y = 1.0f - (y + 0.5f - frame.jitter_y) * (2.0f / frame.height);
#define LAST(part) (clip_x * frame.last_##part##_by_x + clip_y * frame.last_##part##_by_y \
    + raw * frame.last_##part##_by_depth + frame.last_##part##_by_one)
    float8 across = LAST(w) <= 0.0f ? 1e9f : (LAST(x) / LAST(w) - clip_x) * (0.5f * frame.out_width);
    float8 down = (clip_y - LAST(y) / LAST(w)) * (0.5f * frame.out_height);
#endif
#ifdef USES_REACTIVE
    float8 mask = get_elements(reactive, REACTIVE_ELEMENT, SOURCE_INDEX(x, y));
    reactivity = bounded8(LEAST(mask, 1.0f), 1.0f);
#endif
    int8 usable = MOST(as_int8(ABSOLUTE(across)), as_int8(ABSOLUTE(down))) <= (int)MAX_MOTION_BITS;
    found.c[0] = usable ? across : 0.0f;
    found.c[1] = usable ? down : 0.0f;
    found.c[2] = usable ? reactivity : 1.0f;
    found.c[3] = NEARNESS8(raw);
    return found;
}

FUNCTION float8 pick_of_sixteen(const float *values, int8 picks) {
    float8 low = *(const unaligned_eight *)values, high = *(const unaligned_eight *)(values + 8), from_low, from_high;
    int8 lanes = picks & 7;
    EACH(i, 8) from_low[i] = low[lanes[i]], from_high[i] = high[lanes[i]];
    return picks < 8 ? from_low : from_high;
}

// `surfaces` holds three render rows from column `start`, and the cells lie `t` into the second.
FUNCTION Eight foregrounds(PARAMETERS int x, float t, int start, float surfaces[3][4][SURFACE_PITCH]) {
    float8 across = TO_FLOAT8(2 * (x + ZERO_TO_SEVEN) + 1) * STEP_X + frame.jitter_x, s = across - floor(across);
    int8 lefts = TO_INT8(floor(across)) - 1 - start, picks = lefts - lefts.s0;
    float8 columns[3] = {0.5f * (1.0f - s) * (1.0f - s), 0.5f + s * (1.0f - s), 0.5f * s * s};
    float rows[3] = {0.5f * (1.0f - t) * (1.0f - t), 0.5f + t * (1.0f - t), 0.5f * t * t};
    float8 nearness[9], usual = 0.0f, total = 0.0f;
    EACH(k, 9) {
        nearness[k] = pick_of_sixteen(surfaces[k / 3][3] + lefts.s0 + k % 3, picks);
        usual += rows[k / 3] * columns[k % 3] * nearness[k];
    }
    Eight mean = {{0}};
    float8 inverse = 4.0f / usual;
    EACH(k, 9) {
        float8 lead = bounded8(nearness[k] * inverse - 4.0f, 1.0f);
        float8 weight = rows[k / 3] * columns[k % 3] * (1.0f + FOREGROUND_WEIGHT * lead * lead);
        EACH(c, 3) mean.c[c] += weight * pick_of_sixteen(surfaces[k / 3][c] + lefts.s0 + k % 3, picks);
        mean.c[3] += weight * nearness[k];
        total += weight;
    }
    inverse = 1.0f / total;
    EACH(c, 4) mean.c[c] *= inverse;
    return mean;
}

FUNCTION void weigh_lanczos(float8 fraction, float8 *weights) {
    float8 t = MOST(bounded8(fraction, 1.0f - 1e-6f), 1e-6f), sines[2], total = 0.0f;
    EACH(k, 2) {
        float8 angle = (k ? 1.0f - t : t) * 1.04719755f, square = angle * angle;
        sines[k] = angle * (1.0f + square * (-1.0f / 6.0f + square * (1.0f / 120.0f - square * (1.0f / 5040.0f))));
    }
    EACH(j, 6) {
        float8 sine = j % 3 == 0 ? sines[1] : j % 3 == 2 ? sines[0] : -sines[0] - sines[1], distance = t + (2.0f - j);
        total += weights[j] = sine / (distance * distance);
    }
    total = 1.0f / total;
    EACH(j, 6) weights[j] *= total;
}

// Each line has the window's seven texels and one more. The weights are 8 floats apart.
FUNCTION void filter_window(PARAMETERS int x, int y, const texel_pair lines[7][4],
                            const float *across, const float *down) {
    float8 sums[2][4];
    EACH(level, 2) EACH(k, 4) sums[level][k] = 0.0f;
    EACH(i, 7) EACH(k, 4) {
        float8 pair = TO_FLOAT8(lines[i][k]);
        if (i < 6) sums[0][k] += down[8 * i] * pair;
        if (i > 0) sums[1][k] += down[8 * (i - 1)] * pair;
    }
    ushort8 darkest[3];
    EACH(i, 3) {
        ushort8 left = lines[i + 2][1], right = (ushort8)(left.hi, lines[i + 2][2].lo);
        darkest[i] = LEAST(left, right);
    }
    EACH(level, 2) {
        // Even taps line up with the pairs. Odd ones straddle two, so their sum is swapped afterwards.
        float8 even = 0.0f, odd = 0.0f;
        EACH(k, 3) {
            even += across[16 * k] * sums[level][k];
            odd += across[16 * k + 8] * (float8)(sums[level][k + 1].lo, sums[level][k].hi);
        }
        float8 levels = even + (float8)(odd.hi, odd.lo);
        float8 lowest = RING_FLOOR * TO_FLOAT8(LEAST(darkest[level], darkest[level + 1]));
        levels = MOST(levels, lowest);
        int8 whole = TO_WORDS(LEAST(levels, WHITE));
        *(global texel_pair *)(warped + PIXEL_AT(2 * x, 2 * y + level)) = __builtin_convertvector(whole, ushort8);
    }
}

FUNCTION void warp_window(PARAMETERS int x, int y, int left, int top, const float *across, const float *down) {
    texel_pair lines[7][4];
    const int width = 2 * CELLS_ACROSS, height = 2 * CELLS_DOWN;
    if (left >= 0 && top >= 0 && left + 8 <= width && top + 7 <= height) {
        EACH(i, 7) EACH(k, 4) lines[i][k] = ((global const texel_pair *)(history + PIXEL_AT(left, top + i)))[k];
        filter_window(ARGUMENTS x, y, lines, across, down);
        return;
    }
    texel_pair edge[7][4];
    ROLLED for (int i = 0; i < 56; i++)
        ((texel *)edge)[i] = history[PIXEL_AT(clamp(left + i % 8, 0, width - 1), clamp(top + i / 8, 0, height - 1))];
    filter_window(ARGUMENTS x, y, edge, across, down);
}

FUNCTION void memories_between(PARAMETERS int x, int y, float8 across, float8 down, float8 *mixed) {
    int8 left = x + ZERO_TO_SEVEN + TO_INT8(floor(across)), top = y + TO_INT8(floor(down));
    float8 s = across - floor(across), t = down - floor(down);
    EACH(c, 6) mixed[c] = 0.0f;
    EACH(k, 4) {
        int8 column = MOST(left + k % 2, 0), row = MOST(top + k / 2, 0);
        int8 at = MEMORY_AT(LEAST(column, CELLS_ACROSS - 1), LEAST(row, CELLS_DOWN - 1));
        ulong8 texels;
        EACH(i, 8) texels[i] = ((global const ulong *)history)[at[i]];
        uint8 first = as_uint16(texels).even, second = as_uint16(texels).odd;
        float8 weight = (k % 2 ? s : 1.0f - s) * (k / 2 ? t : 1.0f - t);
        EACH(c, 6) mixed[c] += weight * TO_FLOAT8(as_int8(FIELD_LEVELS(first, second, c)));
    }
    EACH(c, 6) mixed[c] = FIELD_VALUE(mixed[c], c);
}

FUNCTION void store_words(global texel *first, int count, int8 low, int8 high) {
    int16 words;
    words.even = low, words.odd = high;
    if (count == 8) vstore16(words, 0, (global int *)first);
    else for (int i = 0; i < 2 * count; i++) ((global int *)first)[i] = ((int *)&words)[i];
}

FUNCTION void warp_eight(PARAMETERS int x, int y, Eight surface) {
    const int count = min(CELLS_ACROSS - x, 8);
    float8 across = surface.c[0], down = surface.c[1], s = across - floor(across), t = down - floor(down);
    float8 weights[2][6];
    weigh_lanczos(s, weights[0]);
    weigh_lanczos(t, weights[1]);
    int8 corners[2] = {2 * (x + ZERO_TO_SEVEN) + TO_INT8(floor(across)) - 2, 2 * y + TO_INT8(floor(down)) - 2};
    ROLLED for (int i = 0; i < count; i++)
        warp_window(ARGUMENTS x + i, y, ((int *)corners)[i], ((int *)corners)[8 + i], (float *)weights[0] + i,
                    (float *)weights[1] + i);

    float8 from_x = TO_FLOAT8(2 * (x + ZERO_TO_SEVEN) + 1) + across, from_y = (2 * y + 1.0f) + down, memory[6];
    float8 inside_x = LEAST(from_x, 2.0f * CELLS_ACROSS - from_x);
    float8 inside_y = LEAST(from_y, 2.0f * CELLS_DOWN - from_y);
    float8 trust = bounded8(LEAST(inside_x, inside_y), 1.0f) * bounded8(1.0f - surface.c[2], 1.0f);
    trust *= 1.0f - frame.reset;
    memories_between(ARGUMENTS x, y, 0.5f * across, 0.5f * down, memory);
    float8 distance = bounded8(log2(surface.c[3]) * -0.0693147181f, 1.0f);
    int8 words[2] = {0, 0};
    EACH(c, 6)
        words[FIELD_WORD(c)] |= TO_WORDS(TO_FIELD(c == DISTANCE ? distance : memory[c] * trust, c)) << FIELD_SHIFT(c);
    store_words(warped + MEMORY_AT(x, y), count, words[0], words[1]);

    float8 receded = 40.0f * (distance - memory[DISTANCE]), speed = ABSOLUTE(across) + ABSOLUTE(down);
    float8 passage[4] = {1.0f, receded / (1.0f + ABSOLUTE(receded)), 2.0f * (s * (1.0f - s) + t * (1.0f - t)),
                         speed / (speed + 4.0f)};
    int8 levels[4];
    EACH(c, 4) levels[c] = TO_WORDS(passage[c] * trust * PASSAGE_UNIT + PASSAGE_ZERO);
    store_words(warped + PASSAGE_AT(x, y), count, levels[0] | levels[1] << 16, levels[2] | levels[3] << 16);
}

FUNCTION void RUN(PARAMETERS int item) {
    const int right = min(RIGHT, CELLS_ACROSS), start = (int)floor((2 * LEFT + 1) * STEP_X + frame.jitter_x) - 2;
    const int count = (int)(2 * (right - LEFT + 8) * STEP_X) + 6;
    float surfaces[3][4][SURFACE_PITCH] = {{{0}}};
    for (int y = TOP; y < min(BOTTOM, CELLS_DOWN); y++) {
        float down = (2 * y + 1) * STEP_Y + frame.jitter_y;
        ROLLED for (int i = 0; i < 3; i++) for (int j = 0; j < min(count, frame.width + 4 - start); j += 8) {
            Eight found = surfaces_at(ARGUMENTS start + j, (int)floor(down) - 1 + i);
            EACH(c, 4) *(unaligned_eight *)(surfaces[i][c] + j) = found.c[c];
        }
        for (int x = LEFT; x < right; x += 8)
            warp_eight(ARGUMENTS x, y, foregrounds(ARGUMENTS x, down - floor(down), start, surfaces));
    }
}

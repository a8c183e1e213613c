// A temporal model's picture and next history, so MARGIN is even. ../temporal/blend.cl is the same for one cell.

#define GREY_BIAS 1e-3f
#define MAX_DETAIL 0.125f
#define ENCODED_WHITE (6.02236781f / HDR_STOPS)
#define TO_WORD(value) AS_UVEC(__builtin_convertvector((value) + 0.5f, ivec))

// By a short series, which is right to 3e-6: the library's exponential takes several times as long.
FUNCTION vec sigmoid(vec value) {
    vec power = least(most(value * -1.44269504f, -40.0f), 40.0f), whole = floor(power + 0.5f), f = power - whole;
    vec series = 1.0f + f * (0.6931472f + f * (0.2402265f + f * (0.05550411f + f * (0.009618129f + f * 0.001333356f))));
    return 1.0f / (1.0f + AS_VEC(AS_IVEC(series) + (__builtin_convertvector(whole, ivec) << 23)));
}

// What one unit of detail adds to a cell: nothing on flat colour, and at an edge the colour that changes there.
FUNCTION void find_detail_colour(vec sharp[4][COLOURS], vec old[4][COLOURS], vec *colour) {
    vec fresh[4], contrast = 0.0f;
    EACH(p, 4) fresh[p] = (sharp[p][0] + sharp[p][1] + sharp[p][2]) * (1.0f / 3);
    vec level = MEAN(fresh);
    EACH(c, 3) colour[c] = 4 * GREY_BIAS;
    EACH(p, 4) {
        contrast += absolute(fresh[p] - level) + absolute((old[p][0] + old[p][1] + old[p][2]) * (1.0f / 3) - level);
        EACH(c, 3) colour[c] += sharp[p][c] * (fresh[p] - level);
    }
    vec scale = least(2.0f * contrast, MAX_DETAIL) * 3.0f / (colour[0] + colour[1] + colour[2]);
    EACH(c, 3) colour[c] *= scale;
}

// Leaves the next history in the place of the past.
FUNCTION void blend_phase(PARAMETERS int v, int x, int y, const Taps *taps, Past *past) {
#define CONTROL(c) IN0(ARGUMENTS c, v, x, y >> 1)
#define RANGE(pick, filter, c) pick(pick(CACHED(taps[0].rows[1], filter, c, v, 2 * x), \
    CACHED(taps[0].rows[2], filter, c, v, 2 * x)), CACHED(taps[0].rows[3], filter, c, v, 2 * x))
    vec trust = PASSAGE(past, x, 0), follow = sigmoid(CONTROL(16)) * trust, stretch = CONTROL(17);
    vec shear = 0.5f * CONTROL(18), sharp[4][COLOURS], old[4][COLOURS], detail[3], keeps[4], wide_size = 0.0f;
    EACH(p, 4) EACH(c, COLOURS) {
        sharp[p][c] = DOWN(taps[p / 2], sharp, SHARP, c, v, 2 * x + p % 2);
        old[p][c] = sharp[p][c] + (OLD_PIXEL(past, x, p, c) - sharp[p][c]) * trust;
    }
    find_detail_colour(sharp, old, detail);
    EACH(p, 4) {
        const int phase = 2 * x + p % 2;
        vec correct = sigmoid(CONTROL(4 + p)) * trust, sharpen = 2.0f * sigmoid(CONTROL(8 + p));
        uvec levels[4] = {0, 0, 0, 65535};
        keeps[p] = sigmoid(-CONTROL(p)) * trust;
        EACH(c, COLOURS) {
            vec soft = DOWN(taps[p / 2], soft, SOFT, c, v, phase), enlarged = soft + sharpen * (sharp[p][c] - soft);
            vec tall = DOWN(taps[p / 2], soft, SHARP, c, v, phase), broad = DOWN(taps[p / 2], sharp, SOFT, c, v, phase);
            enlarged += stretch * (broad - tall);
            enlarged += shear * DOWN(taps[p / 2], slope, SLOPE, c, v, phase);
            vec wide = ERROR_DOWN(taps[p / 2], wide, WIDE, c, v, phase), corrected = old[p][c] + follow * wide;
            if (c < 3) wide_size += absolute(wide);
            corrected += correct * ERROR_DOWN(taps[p / 2], narrow, NARROW, c, v, phase);
            vec mixed = enlarged + (corrected - enlarged) * keeps[p], low = 0.0f, high = 1.0f;
            if (c == 3) low = RANGE(least, LOWEST, c), high = RANGE(most, HIGHEST, c);
            else if (HDR) high = most(most(RANGE(most, HIGHEST, c), old[p][c]), ENCODED_WHITE);
            vec shown = c < 3 ? mixed + CONTROL(12 + p) * detail[c] : mixed;
            *(global vec *)PLACE(ARGUMENTS c, v, phase & 7, y + p / 2) = least(most(shown, low), high);
            levels[c] = TO_WORD(least(most(mixed, low), least(high, 1.0f)) * WHITE);
        }
        EACH(word, 2) past->pixels[p / 2][2 * phase + word] = levels[2 * word] | levels[2 * word + 1] << 16;
    }
    vec fields[DISTANCE], unrest = REMEMBERED(past, x, UNREST), age = REMEMBERED(past, x, AGE);
    EACH(k, UNREST) {
        vec control = least(most(CONTROL(19 + k), -1e6f), 1e6f);
        fields[k] = control / (1.0f + absolute(control));
    }
    fields[UNREST] = unrest + UNREST_RATE * (least(wide_size * trust * (1.0f / 12), MAX_UNREST) - unrest);
    fields[AGE] = MEAN(keeps) * (age + AGEING * (1.0f - age));
    fields[SPEED] = PASSAGE(past, x, 3);
    uvec words[2] = {past->memory[2 * x] & FIELD_MASK(DISTANCE) << FIELD_SHIFT(DISTANCE), 0};
    EACH(k, DISTANCE) words[FIELD_WORD(k)] |= TO_WORD(TO_FIELD(fields[k], k)) << FIELD_SHIFT(k);
    EACH(word, 2) past->memory[2 * x + word] = words[word];
}

// The strip's own cells only: its neighbours keep theirs.
FUNCTION void keep_texels(PARAMETERS int row, int v, int phases, uvec *words) {
    int first = strip.x + 4 * WIDTH * v, end = min(strip.x + STRIP_MARGIN + STRIP_STEP, CELLS_ACROSS);
    int from = max(strip.x + STRIP_MARGIN - first, 0) * phases / 4, to = min(end - first, 4 * WIDTH) * phases / 4;
    global texel *kept = history + row + first * phases / 4, *copy = (global texel *)STAGING;
    bool all_own = from == 0 && to == phases * WIDTH;
    store_phases(all_own ? kept : copy, words, 2 * phases);
    if (!all_own) for (int i = from; i < to; i++) kept[i] = copy[i];
}

STAGE RUN(PARAMETERS int unused) {
    EACH_ROW(y, 2) {
        if (y < max(2 * strip.top - MARGIN, 0) || y >= min(2 * strip.bottom + MARGIN, MAP_HEIGHT)) continue;
        Taps taps[2];
        EACH(level, 2) find_taps(ARGUMENTS y + level, taps + level);
        for (int v = 0; v < strip.vectors; v++) {
            Past past;
            load_past(ARGUMENTS v, y >> 1, &past);
            ROLLED for (int x = 0; x < 4; x++) blend_phase(ARGUMENTS v, x & 3, y, taps, &past);
            if (y < 2 * strip.top || y >= 2 * strip.bottom) continue;
            EACH(level, 2) keep_texels(ARGUMENTS PIXEL_AT(0, y + level), v, 8, past.pixels[level]);
            keep_texels(ARGUMENTS MEMORY_AT(0, y >> 1), v, 4, past.memory);
        }
    }
}

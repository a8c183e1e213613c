// A temporal network's input. ../temporal/describe.cl is the same for one cell.

#define GAIN 8.0f
#define MAGNITUDE(size) ((size) / ((size) + 0.03f))
#define FLAT_SLOPE 2e-3f

FUNCTION void describe_phase(PARAMETERS int v, int x, const Taps *taps, const Past *past, vec *features) {
    vec trust = PASSAGE(past, x, 0), old[4], fresh[4], wide = 0.0f, wide_size = 0.0f;
    EACH(side, 2) {
        ivec before;
        vec t = find_samples(ARGUMENTS v, 2 * x + side, &before), across[2] = NARROW_WEIGHTS(t, RATIO_X);
        EACH(level, 2) {
            const int p = 2 * level + side, phase = 2 * x + side;
            vec sharp = 0.0f, kept = 0.0f, narrow = 0.0f;
            EACH(c, 3) {
                vec error = ERROR_DOWN(taps[level], wide, WIDE, c, v, phase);
                wide += error;
                wide_size += absolute(error);
                narrow += ERROR_DOWN(taps[level], narrow, NARROW, c, v, phase);
                sharp += DOWN(taps[level], sharp, SHARP, c, v, phase);
                kept += OLD_PIXEL(past, x, p, c);
            }
            fresh[p] = sharp * (1.0f / 3);
            old[p] = fresh[p] + (kept * (1.0f / 3) - fresh[p]) * trust;
            features[8 + p] = narrow * trust * (GAIN / 3);
            features[12 + p] = (across[0] + across[1]) * (taps[level].narrow[0] + taps[level].narrow[1]);
        }
    }
    vec level = MEAN(fresh), old_level = MEAN(old), spreads[2][4], xx = 0.0f, yy = 0.0f, xy = 0.0f;
    EACH(p, 4) {
        features[p] = GAIN * (old[p] - level);
        features[4 + p] = GAIN * (fresh[p] - level);
        features[24 + p] = PASSAGE(past, x, p);
        spreads[0][p] = absolute(fresh[p] - level);
        spreads[1][p] = absolute(old[p] - old_level);
    }
    EACH(age, 2) {
        const vec *cell = age ? old : fresh;
        vec across = cell[1] + cell[3] - cell[0] - cell[2], down = cell[2] + cell[3] - cell[0] - cell[1];
        xx += across * across, yy += down * down, xy += across * down;
    }
    vec mean_error = wide * trust * (1.0f / 12), size = wide_size * trust * (1.0f / 12);
    vec unrest = REMEMBERED(past, x, UNREST), speed = PASSAGE(past, x, 3);
    EACH(k, UNREST) features[16 + k] = REMEMBERED(past, x, k);
    features[18] = GAIN * unrest;
    features[19] = REMEMBERED(past, x, AGE);
    features[20] = GAIN * mean_error;
    features[21] = (xx - yy) / (xx + yy + FLAT_SLOPE);
    features[22] = 2.0f * xy / (xx + yy + FLAT_SLOPE);
    features[23] = MAGNITUDE(size);
    features[28] = level;
    EACH(age, 2) features[29 + age] = MAGNITUDE(MEAN(spreads[age]));
    features[31] = STEP_X * STEP_Y;
    features[32] = SURPRISE(size, unrest);
    features[33] = SURPRISE(absolute(mean_error), unrest);
    features[34] = trust * CREEP / (speed + CREEP);
    features[35] = 4.0f * absolute(speed - REMEMBERED(past, x, SPEED));
}

STAGE RUN(PARAMETERS int unused) {
    EACH_ROW(y, 1) {
        if (y < strip.top - MARGIN || y >= strip.bottom + MARGIN) continue;
        const int row = clamp(y, 0, MAP_HEIGHT - 1);  // WRITE stores zeros outside the frame
        Taps taps[2];
        EACH(level, 2) find_taps(ARGUMENTS 2 * row + level, taps + level);
        for (int v = 0; v < strip.vectors; v++) {
            Past past;
            load_past(ARGUMENTS v, row, &past);
            ROLLED for (int x = 0; x < 4; x++) {
                vec features[CHANNELS];
                describe_phase(ARGUMENTS v, x, taps, &past, features);
                EACH(c, CHANNELS) WRITE(ARGUMENTS c, v, x & 3, y, features[c]);
            }
        }
    }
}

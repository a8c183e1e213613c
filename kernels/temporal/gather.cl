// What the frame's samples say about one cell. Pixels are top left, top right, bottom left, bottom right.
//
// Reads    samples, warped
// Work     Unless the output is smaller than the input, the four pixels share a window of 5x5 samples.

STRUCT(Gathered, float4 sharp[4]; float4 enlarged[4]; float4 wide_error[4]; float4 narrow_error[4]; float4 coverage;
       float4 low; float4 high;);

// How `enlarged` is made: each pixel's way from the soft filter (0) past the sharp one (0.5), and what turns both to
// follow an edge that lies along an axis, or along a diagonal.
STRUCT(Shaping, float4 sharpen; float stretch; float shear;);

// One pixel's weights over one axis of the window. The errors' filters reach only its middle three.
STRUCT(Weights, float sharp[5]; float soft[5]; float slope[5]; float wide[3]; float narrow[3];);

FUNCTION float bump(float distance) {
    float near = min(distance, 1.0f);
    return 1.0f - near * near * (3.0f - 2.0f * near);
}

// `place` is how far the pixel lies past the window's second sample. Only a cell's second pixel can pass the third.
FUNCTION Weights weights_at(float place, bool second, float ratio) {
    bool shifted = second && place >= 1.0f;
    float t = shifted ? place - 1.0f : place, narrowing = max(ratio, 1.0f);
    float4 sharp = catmull_rom_weights(t);
    float4 soft = FLOAT4(-1.0f, 3.0f, -3.0f, 1.0f) / 6.0f * t + FLOAT4(0.5f, -1.0f, 0.5f, 0.0f);
    soft = (soft * t + FLOAT4(-0.5f, 0.0f, 0.5f, 0.0f)) * t + FLOAT4(1.0f, 4.0f, 1.0f, 0.0f) / 6.0f;
    float4 slope = FLOAT4(-0.5f, 1.5f, -1.5f, 0.5f) * t + FLOAT4(1.0f, -2.0f, 1.0f, 0.0f);
    slope = slope * t + FLOAT4(-0.5f, 0.0f, 0.5f, 0.0f);
    float4 wide = FLOAT4(1.0f - t, t, 0.0f, 0.0f);
    float4 narrow = FLOAT4(bump(t * narrowing), bump((1.0f - t) * narrowing), 0.0f, 0.0f);
#define SPREAD(four, j) (shifted ? ((j) > 0 ? LANE(four, (j) - 1) : 0.0f) : (j) < 4 ? LANE(four, j) : 0.0f)
    Weights weights;
    EACH(j, 5) weights.sharp[j] = SPREAD(sharp, j), weights.soft[j] = SPREAD(soft, j), weights.slope[j] = SPREAD(slope, j);
    EACH(j, 3) weights.wide[j] = SPREAD(wide, j), weights.narrow[j] = SPREAD(narrow, j);
    return weights;
}

// The first pixel is at (`across`, `down`) in the render, and the others are a step further.
FUNCTION Gathered gather_window(PARAMETERS float across, float down, float step_x, float step_y, Shaping shaping) {
    float first_x = floor(across - 0.5f), first_y = floor(down - 0.5f);
    Weights horizontal[2], vertical[2];
    EACH(k, 2) {
        horizontal[k] = weights_at(across - 0.5f - first_x + TO_FLOAT(k) * step_x, k == 1, RATIO_X);
        vertical[k] = weights_at(down - 0.5f - first_y + TO_FLOAT(k) * step_y, k == 1, RATIO_Y);
    }
    int columns[5], first_row = FIRST_SAMPLE_ROW, last_row = END_SAMPLE_ROW - 1;
    EACH(j, 5) columns[j] = 2 * clamp(TO_INT(first_x) - 1 + j, 0, frame.width - 1);
    Gathered all;
    all.low = SPLAT(WHITE);
    all.high = SPLAT(0.0f);
    EACH(p, 4) all.sharp[p] = all.enlarged[p] = all.wide_error[p] = all.narrow_error[p] = SPLAT(0.0f);
    EACH(i, 5) {
        int row = 2 * frame.width * (clamp(TO_INT(first_y) - 1 + i, first_row, last_row) - first_row);
        bool middle = i >= 1 && i <= 3;
        float4 colours[5], errors[3];
        EACH(j, 5) colours[j] = LEVELS(samples[row + columns[j]]);
        if (middle) EACH(j, 3) {
            errors[j] = LEVELS(samples[row + columns[j + 1] + 1]) - ERROR_ZERO;
            all.low = LEAST4(all.low, colours[j + 1]);
            all.high = MOST4(all.high, colours[j + 1]);
        }
        EACH(side, 2) {
            float4 sharp = SPLAT(0.0f), soft = sharp, slope = sharp, wide = sharp, narrow = sharp;
            EACH(j, 5) if (j < 4 + side) {
                sharp += horizontal[side].sharp[j] * colours[j];
                soft += horizontal[side].soft[j] * colours[j];
                slope += horizontal[side].slope[j] * colours[j];
            }
            if (middle) EACH(j, 3) if (j < 2 + side) {
                wide += horizontal[side].wide[j] * errors[j];
                narrow += horizontal[side].narrow[j] * errors[j];
            }
            EACH(level, 2) if (i < 4 + level) {
                int p = 2 * level + side;
                float sharp_down = vertical[level].sharp[i], soft_down = vertical[level].soft[i];
                float amount = 2.0f * LANE(shaping.sharpen, p);
                all.sharp[p] += sharp_down * sharp;
                all.enlarged[p] += ((1.0f - amount) * soft_down + shaping.stretch * sharp_down) * soft;
                all.enlarged[p] += (amount * sharp_down - shaping.stretch * soft_down) * sharp;
                all.enlarged[p] += (0.5f * shaping.shear * vertical[level].slope[i]) * slope;
                if (middle && i < 3 + level) {
                    all.wide_error[p] += vertical[level].wide[clamp(i - 1, 0, 2)] * wide;
                    all.narrow_error[p] += vertical[level].narrow[clamp(i - 1, 0, 2)] * narrow;
                }
            }
        }
    }
    float near_x[2], near_y[2];
    EACH(k, 2) {
        near_x[k] = horizontal[k].narrow[0] + horizontal[k].narrow[1] + horizontal[k].narrow[2];
        near_y[k] = vertical[k].narrow[0] + vertical[k].narrow[1] + vertical[k].narrow[2];
    }
    all.coverage = FLOAT4(near_x[0], near_x[1], near_x[0], near_x[1]) * FLOAT4(near_y[0], near_y[0], near_y[1], near_y[1]);
    return all;
}

// Errors count only as far as the history is trusted.
FUNCTION Gathered gather(PARAMETERS int x, int y, float trust, Shaping shaping) {
    float across = (TO_FLOAT(2 * x) + 0.5f) * STEP_X + frame.jitter_x;
    float down = (TO_FLOAT(2 * y) + 0.5f) * STEP_Y + frame.jitter_y;
#if SHRINKS
    Gathered all = gather_window(ARGUMENTS across, down, 0.0f, 0.0f, shaping);
    ROLLED for (int p = 1; p < 4; p++) {
        float own_x = across + TO_FLOAT(p % 2) * STEP_X, own_y = down + TO_FLOAT(p / 2) * STEP_Y;
        Gathered own = gather_window(ARGUMENTS own_x, own_y, 0.0f, 0.0f, shaping);
        all.sharp[p] = own.sharp[p], all.enlarged[p] = own.enlarged[p];
        all.wide_error[p] = own.wide_error[p], all.narrow_error[p] = own.narrow_error[p];
        all.low = LEAST4(all.low, own.low), all.high = MOST4(all.high, own.high);
        all.coverage = FLOAT4(all.coverage.x, p == 1 ? own.coverage.y : all.coverage.y,
                              p == 2 ? own.coverage.z : all.coverage.z, own.coverage.w);
    }
#else
    Gathered all = gather_window(ARGUMENTS across, down, STEP_X, STEP_Y, shaping);
#endif
    EACH(p, 4) {
        all.sharp[p] *= 1.0f / WHITE;
        all.enlarged[p] *= 1.0f / WHITE;
        all.wide_error[p] *= trust / ERROR_UNIT;
        all.narrow_error[p] *= trust / ERROR_UNIT;
    }
    all.low *= 1.0f / WHITE;
    all.high *= 1.0f / WHITE;
    return all;
}

// Where it is not trusted, the new frame stands in for it.
FUNCTION float4 old_pixel(PARAMETERS int x, int y, int p, float trust, float4 sharp) {
    return sharp + (LEVELS(warped[PIXEL_AT(2 * x + p % 2, 2 * y + p / 2)]) * (1.0f / WHITE) - sharp) * trust;
}

#define LUMAS(pixels) FLOAT4(LUMA(pixels[0]), LUMA(pixels[1]), LUMA(pixels[2]), LUMA(pixels[3]))

FUNCTION float mean(float4 values) { return (values.x + values.y + values.z + values.w) * 0.25f; }

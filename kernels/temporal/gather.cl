// What the frame's samples say about one cell. Pixels are top left, top right, bottom left, bottom right.
//
// Reads    samples, warped
// Work     Unless the output is smaller than the input, the four pixels share a window of 5x5 samples. A cell's two
//          columns go through it side by side as a real2, which in half precision takes one instruction.
//          All four channels of all filters are written out, and the compiler drops what a stage does not use.

// Errors are in a sample's own unit, and count only as far as the history is trusted: multiply by ERROR_GAIN.
STRUCT(Gathered, float4 sharp[4]; float4 enlarged[4]; float4 wide_error[4]; float4 narrow_error[4]; float4 coverage;
       float4 low; float4 high;);
#define ERROR_GAIN(trust) ((trust) * (1.0f / SAMPLE_ERROR_UNIT))

// How `enlarged` is made: each pixel's way from the soft filter (0) past the sharp one (0.5), and what turns both to
// follow an edge that lies along an axis, or along a diagonal.
STRUCT(Shaping, float4 sharpen; float stretch; float shear;);

// Two pixels' weights over one axis of the window. The errors' filters reach only its middle three.
STRUCT(Weights, real2 sharp[5]; real2 soft[5]; real2 slope[5]; real2 wide[3]; real2 narrow[3];);

FUNCTION real2 bump(real2 distance) {
    real2 near = BOTH(min(distance, BOTH(1.0f)));
    return BOTH(1.0f) - near * near * (BOTH(3.0f) - BOTH(2.0f) * near);
}

// Catmull-Rom, the cubic B-spline and its slope, for pixels that lie `first` (-1..0) and `second` (-1..1) past the
// middle sample. Each piece of a filter is a polynomial in how far a pixel lies ahead of it, or behind.
FUNCTION Weights weights_at(float first, float second, float ratio) {
    real2 past = PAIR(first, second), sides[2];
    sides[1] = PAIR(0.0f, max(second, 0.0f));
    sides[0] = sides[1] - past;
    real2 distance = sides[0] + sides[1], square = past * past, cube = square * distance;
    real2 narrowing = BOTH(max(ratio, 1.0f));
    Weights weights;
    weights.sharp[2] = BOTH(1.0f) - BOTH(2.5f) * square + BOTH(1.5f) * cube;
    weights.soft[2] = BOTH(2.0f / 3.0f) - square + BOTH(0.5f) * cube;
    weights.slope[2] = past * (BOTH(1.5f) * distance - BOTH(2.0f));
    weights.wide[1] = BOTH(1.0f) - distance;
    weights.narrow[1] = bump(distance * narrowing);
    EACH(k, 2) {
        real2 sign = BOTH(2 * k - 1), towards = sides[k], away = sides[1 - k], half_way = BOTH(0.5f) * sign * past;
        real2 towards2 = towards * towards, away2 = away * away, towards3 = towards2 * towards, away3 = away2 * away;
        weights.sharp[4 * k] = BOTH(0.5f) * (towards3 - towards2);
        weights.soft[4 * k] = BOTH(1.0f / 6.0f) * towards3;
        weights.slope[4 * k] = BOTH(0.5f) * sign * towards2;
        weights.sharp[1 + 2 * k] = half_way + square + towards2 - BOTH(1.5f) * towards3 - BOTH(0.5f) * away3;
        weights.soft[1 + 2 * k] =
            half_way + BOTH(1.0f / 6.0f) + BOTH(0.5f) * square - BOTH(0.5f) * towards3 - BOTH(1.0f / 6.0f) * away3;
        weights.slope[1 + 2 * k] = past + sign * (BOTH(0.5f) + BOTH(0.5f) * away2 - BOTH(1.5f) * towards2);
        weights.wide[2 * k] = towards;
        weights.narrow[2 * k] = bump(narrowing - towards * narrowing);
    }
    return weights;
}

#define OF_PAIR(pair, index) ((index) == 0 ? (pair).x : (pair).y)
#define OF_PIXEL(sums, p) \
    FLOAT4(OF_PAIR(sums[p / 2 * 4], p % 2), OF_PAIR(sums[p / 2 * 4 + 1], p % 2), \
           OF_PAIR(sums[p / 2 * 4 + 2], p % 2), OF_PAIR(sums[p / 2 * 4 + 3], p % 2))

// The first pixel is at (`across`, `down`) in the render, and the others are a step further.
FUNCTION Gathered gather_window(PARAMETERS float across, float down, float step_x, float step_y, Shaping shaping) {
    float middle_x = floor(across + 0.5f), middle_y = floor(down + 0.5f);
    float past_x = across - 0.5f - middle_x, past_y = down - 0.5f - middle_y;
    Weights horizontal = weights_at(past_x, past_x + step_x, RATIO_X);
    Weights vertical = weights_at(past_y, past_y + step_y, RATIO_Y);
    int columns[5], rows[5], first_row = FIRST_SAMPLE_ROW, last_row = END_SAMPLE_ROW - 1;
    EACH(k, 5) {
        columns[k] = clamp(TO_INT(middle_x) - 2 + k, 0, frame.width - 1);
        rows[k] = frame.width * (clamp(TO_INT(middle_y) - 2 + k, first_row, last_row) - first_row);
    }
    // Halves filter the differences from the middle sample, so flat colour stays exact and errors shrink with contrast.
    real4 middle = HALF_MATH == 1 ? SAMPLE_COLOUR(rows[2] + columns[2]) : TO_REAL4(SPLAT(0.0f));
    real2 stretch = BOTH(shaping.stretch), shear = BOTH(0.5f * shaping.shear), amounts[2];
    amounts[0] = PAIR(2.0f * shaping.sharpen.x, 2.0f * shaping.sharpen.y);
    amounts[1] = PAIR(2.0f * shaping.sharpen.z, 2.0f * shaping.sharpen.w);

    Gathered all;
    all.low = SPLAT(SAMPLE_UNIT);
    all.high = SPLAT(0.0f);
    real2 sharps[8], enlarged[8], wide_errors[8], narrow_errors[8];  // [upper or lower pixels][channel]
    EACH(k, 8) sharps[k] = enlarged[k] = wide_errors[k] = narrow_errors[k] = BOTH(0.0f);
    EACH(i, 5) {
        bool inner = i >= 1 && i <= 3;
        real4 colours[5], errors[3];
        EACH(j, 5) colours[j] = SAMPLE_COLOUR(rows[i] + columns[j]);
        if (inner) EACH(j, 3) {
            errors[j] = SAMPLE_ERROR(rows[i] + columns[j + 1]);
            all.low = LEAST4(all.low, TO_FLOAT4(colours[j + 1]));
            all.high = MOST4(all.high, TO_FLOAT4(colours[j + 1]));
        }
        EACH(j, 5) colours[j] -= middle;
        EACH(c, 4) {
            real2 sharp = BOTH(0.0f), soft = sharp, slope = sharp, wide = sharp, narrow = sharp;
            EACH(j, 5) {
                sharp += horizontal.sharp[j] * LANE(colours[j], c);
                soft += horizontal.soft[j] * LANE(colours[j], c);
                slope += horizontal.slope[j] * LANE(colours[j], c);
            }
            if (inner) EACH(j, 3) {
                wide += horizontal.wide[j] * LANE(errors[j], c);
                narrow += horizontal.narrow[j] * LANE(errors[j], c);
            }
            EACH(level, 2) if (i < 4 + level) {
                int at = 4 * level + c;
                real2 sharp_down = BOTH(OF_PAIR(vertical.sharp[i], level));
                real2 soft_down = BOTH(OF_PAIR(vertical.soft[i], level));
                sharps[at] += sharp_down * sharp;
                enlarged[at] += (soft_down - amounts[level] * soft_down + stretch * sharp_down) * soft;
                enlarged[at] += (amounts[level] * sharp_down - stretch * soft_down) * sharp;
                enlarged[at] += OF_PAIR(shear * vertical.slope[i], level) * slope;
                if (inner && i < 3 + level) {
                    wide_errors[at] += OF_PAIR(vertical.wide[clamp(i - 1, 0, 2)], level) * wide;
                    narrow_errors[at] += OF_PAIR(vertical.narrow[clamp(i - 1, 0, 2)], level) * narrow;
                }
            }
        }
    }
    float4 base = TO_FLOAT4(middle) * (1.0f / SAMPLE_UNIT);
    EACH(p, 4) {
        all.sharp[p] = base + OF_PIXEL(sharps, p) * (1.0f / SAMPLE_UNIT);
        all.enlarged[p] = base + OF_PIXEL(enlarged, p) * (1.0f / SAMPLE_UNIT);
        all.wide_error[p] = OF_PIXEL(wide_errors, p);
        all.narrow_error[p] = OF_PIXEL(narrow_errors, p);
    }
    all.low *= 1.0f / SAMPLE_UNIT;
    all.high *= 1.0f / SAMPLE_UNIT;
    real2 near_x = horizontal.narrow[0] + horizontal.narrow[1] + horizontal.narrow[2];
    real2 near_y = vertical.narrow[0] + vertical.narrow[1] + vertical.narrow[2];
    real2 upper = near_x * near_y.x, lower = near_x * near_y.y;
    all.coverage = FLOAT4(upper.x, upper.y, lower.x, lower.y);
    return all;
}

FUNCTION Gathered gather(PARAMETERS int x, int y, Shaping shaping) {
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
    return all;
#else
    return gather_window(ARGUMENTS across, down, STEP_X, STEP_Y, shaping);
#endif
}

FUNCTION float4 warped_pixel(PARAMETERS int x, int y, int p) {
    return LEVELS(warped[PIXEL_AT(2 * x, 2 * y + p / 2) + p % 2]) * (1.0f / WHITE);
}

// Where the history is not trusted, the new frame stands in for it.
#define TRUSTED(old, fresh, trust) ((fresh) + ((old) - (fresh)) * (trust))

#define EACH_PIXEL(measure, pixels) FLOAT4(measure(pixels[0]), measure(pixels[1]), measure(pixels[2]), measure(pixels[3]))

FUNCTION float mean(float4 values) { return (values.x + values.y + values.z + values.w) * 0.25f; }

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

// Where two pixels lie on one axis of the window: how far past its middle sample, and so how far before it (sides[0])
// or after it (sides[1]), of which one is zero. The first pixel is never after it.
STRUCT(Places, real2 past; real2 sides[2]; real2 narrowing;);

FUNCTION Places places_at(float first, float second, float ratio) {
    Places places;
    places.past = PAIR(first, second);
    places.sides[1] = PAIR(0.0f, max(second, 0.0f));
    places.sides[0] = places.sides[1] - places.past;
    places.narrowing = BOTH(max(ratio, 1.0f));
    return places;
}

FUNCTION real2 bump(real2 distance) {
    real2 near = BOTH(min(distance, BOTH(1.0f)));
    return BOTH(1.0f) - near * near * (BOTH(3.0f) - BOTH(2.0f) * near);
}

// Their weights for one sample: Catmull-Rom, the cubic B-spline, its slope, and the errors' filters.
STRUCT(Tap, real2 sharp; real2 soft; real2 slope; real2 wide; real2 narrow;);

// `offset` is -2 to 2. In how far a pixel lies towards the sample or away from it, each weight is one polynomial.
FUNCTION Tap tap_at(Places places, int offset) {
    real2 towards = offset > 0 ? places.sides[1] : places.sides[0], away = offset > 0 ? places.sides[0] : places.sides[1];
    real2 past = places.past, square = past * past, direction = BOTH(offset > 0 ? 1.0f : -1.0f);
    real2 towards2 = towards * towards, away2 = away * away, towards3 = towards2 * towards, away3 = away2 * away;
    Tap tap;
    if (offset == 0) {
        real2 distance = towards + away, cube = square * distance;
        tap.sharp = BOTH(1.0f) - BOTH(2.5f) * square + BOTH(1.5f) * cube;
        tap.soft = BOTH(2.0f / 3.0f) - square + BOTH(0.5f) * cube;
        tap.slope = past * (BOTH(1.5f) * distance - BOTH(2.0f));
        tap.wide = BOTH(1.0f) - distance;
        tap.narrow = bump(distance * places.narrowing);
    } else if (offset == 1 || offset == -1) {
        real2 lead = BOTH(0.5f) * direction * past;
        tap.sharp = lead + square + towards2 - BOTH(1.5f) * towards3 - BOTH(0.5f) * away3;
        tap.soft = lead + BOTH(1.0f / 6.0f) + BOTH(0.5f) * square - BOTH(0.5f) * towards3 - BOTH(1.0f / 6.0f) * away3;
        tap.slope = past + direction * (BOTH(0.5f) + BOTH(0.5f) * away2 - BOTH(1.5f) * towards2);
        tap.wide = towards;
        tap.narrow = bump(places.narrowing - towards * places.narrowing);
    } else {
        tap.sharp = BOTH(0.5f) * (towards3 - towards2);
        tap.soft = BOTH(1.0f / 6.0f) * towards3;
        tap.slope = BOTH(0.5f) * direction * towards2;
        tap.wide = tap.narrow = BOTH(0.0f);
    }
    return tap;
}

#define OF_PAIR(pair, index) ((index) == 0 ? (pair).x : (pair).y)
#define OF_PIXEL(sums, p) \
    FLOAT4(OF_PAIR(sums[p / 2 * 4], p % 2), OF_PAIR(sums[p / 2 * 4 + 1], p % 2), \
           OF_PAIR(sums[p / 2 * 4 + 2], p % 2), OF_PAIR(sums[p / 2 * 4 + 3], p % 2))

// A window's samples, and where the cell's pixels lie in it.
STRUCT(Window, int columns[5]; int rows[5]; Places across; Places down;);

// The first pixel is at (`across`, `down`) in the render, and the others are a step further.
FUNCTION Window window_at(PARAMETERS float across, float down, float step_x, float step_y) {
    float middle_x = floor(across + 0.5f), middle_y = floor(down + 0.5f);
    float past_x = across - 0.5f - middle_x, past_y = down - 0.5f - middle_y;
    int first_row = FIRST_SAMPLE_ROW, last_row = END_SAMPLE_ROW - 1;
    Window window;
    window.across = places_at(past_x, past_x + step_x, RATIO_X);
    window.down = places_at(past_y, past_y + step_y, RATIO_Y);
    EACH(k, 5) {
        window.columns[k] = clamp(TO_INT(middle_x) - 2 + k, 0, frame.width - 1);
        window.rows[k] = frame.width * (clamp(TO_INT(middle_y) - 2 + k, first_row, last_row) - first_row);
    }
    return window;
}

FUNCTION Gathered gather_colours(PARAMETERS Window window, Shaping shaping) {
    // Halves filter the differences from the middle sample, so flat colour stays exact and errors shrink with contrast.
    real4 middle = HALF_MATH == 1 ? SAMPLE_COLOUR(window.rows[2] + window.columns[2]) : TO_REAL4(SPLAT(0.0f));
    real2 stretch = BOTH(shaping.stretch), shear = BOTH(0.5f * shaping.shear), amounts[2];
    amounts[0] = PAIR(2.0f * shaping.sharpen.x, 2.0f * shaping.sharpen.y);
    amounts[1] = PAIR(2.0f * shaping.sharpen.z, 2.0f * shaping.sharpen.w);
    Tap horizontal[5];
    EACH(j, 5) horizontal[j] = tap_at(window.across, j - 2);
    float4 low = SPLAT(SAMPLE_UNIT), high = SPLAT(0.0f);
    real2 sharps[8], enlarged[8];  // [upper or lower pixels][channel]
    EACH(k, 8) sharps[k] = enlarged[k] = BOTH(0.0f);
    EACH(i, 5) {
        Tap vertical = tap_at(window.down, i - 2);
        real4 colours[5];
        EACH(j, 5) colours[j] = SAMPLE_COLOUR(window.rows[i] + window.columns[j]);
        if (i >= 1 && i <= 3) EACH(j, 3) {
            low = LEAST4(low, TO_FLOAT4(colours[j + 1]));
            high = MOST4(high, TO_FLOAT4(colours[j + 1]));
        }
        EACH(j, 5) colours[j] -= middle;
        EACH(c, 4) {
            real2 sharp = BOTH(0.0f), soft = sharp, slope = sharp;
            EACH(j, 5) {
                sharp += horizontal[j].sharp * LANE(colours[j], c);
                soft += horizontal[j].soft * LANE(colours[j], c);
                slope += horizontal[j].slope * LANE(colours[j], c);
            }
            EACH(level, 2) if (i < 4 + level) {
                int at = 4 * level + c;
                real2 sharp_down = BOTH(OF_PAIR(vertical.sharp, level)), soft_down = BOTH(OF_PAIR(vertical.soft, level));
                sharps[at] += sharp_down * sharp;
                enlarged[at] += (soft_down - amounts[level] * soft_down + stretch * sharp_down) * soft;
                enlarged[at] += (amounts[level] * sharp_down - stretch * soft_down) * sharp;
                enlarged[at] += OF_PAIR(shear * vertical.slope, level) * slope;
            }
        }
    }
    Gathered all;
    float4 base = TO_FLOAT4(middle) * (1.0f / SAMPLE_UNIT);
    EACH(p, 4) {
        all.sharp[p] = base + OF_PIXEL(sharps, p) * (1.0f / SAMPLE_UNIT);
        all.enlarged[p] = base + OF_PIXEL(enlarged, p) * (1.0f / SAMPLE_UNIT);
    }
    all.low = low * (1.0f / SAMPLE_UNIT);
    all.high = high * (1.0f / SAMPLE_UNIT);
    return all;
}

// The errors' filters reach only the middle 3x3. They follow the colours', as registers would not hold both at once.
FUNCTION Gathered gather_window(PARAMETERS Window window, Shaping shaping) {
    Gathered all = gather_colours(ARGUMENTS window, shaping);
    Tap horizontal[3];
    EACH(j, 3) horizontal[j] = tap_at(window.across, j - 1);
    real2 near_x = horizontal[0].narrow + horizontal[1].narrow + horizontal[2].narrow, near_y = BOTH(0.0f);
    real2 wide_errors[8], narrow_errors[8];
    EACH(k, 8) wide_errors[k] = narrow_errors[k] = BOTH(0.0f);
    EACH(i, 3) {
        Tap vertical = tap_at(window.down, i - 1);
        near_y += vertical.narrow;
        real4 errors[3];
        EACH(j, 3) errors[j] = SAMPLE_ERROR(window.rows[i + 1] + window.columns[j + 1]);
        EACH(c, 4) {
            real2 wide = BOTH(0.0f), narrow = wide;
            EACH(j, 3) {
                wide += horizontal[j].wide * LANE(errors[j], c);
                narrow += horizontal[j].narrow * LANE(errors[j], c);
            }
            EACH(level, 2) if (i < 2 + level) {
                wide_errors[4 * level + c] += OF_PAIR(vertical.wide, level) * wide;
                narrow_errors[4 * level + c] += OF_PAIR(vertical.narrow, level) * narrow;
            }
        }
    }
    EACH(p, 4) all.wide_error[p] = OF_PIXEL(wide_errors, p), all.narrow_error[p] = OF_PIXEL(narrow_errors, p);
    real2 upper = near_x * near_y.x, lower = near_x * near_y.y;
    all.coverage = FLOAT4(upper.x, upper.y, lower.x, lower.y);
    return all;
}

FUNCTION Gathered gather(PARAMETERS int x, int y, Shaping shaping) {
    float across = (TO_FLOAT(2 * x) + 0.5f) * STEP_X + frame.jitter_x;
    float down = (TO_FLOAT(2 * y) + 0.5f) * STEP_Y + frame.jitter_y;
#if SHRINKS
    Gathered all = gather_window(ARGUMENTS window_at(ARGUMENTS across, down, 0.0f, 0.0f), shaping);
    ROLLED for (int p = 1; p < 4; p++) {
        float own_x = across + TO_FLOAT(p % 2) * STEP_X, own_y = down + TO_FLOAT(p / 2) * STEP_Y;
        Gathered own = gather_window(ARGUMENTS window_at(ARGUMENTS own_x, own_y, 0.0f, 0.0f), shaping);
        all.sharp[p] = own.sharp[p], all.enlarged[p] = own.enlarged[p];
        all.wide_error[p] = own.wide_error[p], all.narrow_error[p] = own.narrow_error[p];
        all.low = LEAST4(all.low, own.low), all.high = MOST4(all.high, own.high);
        all.coverage = FLOAT4(all.coverage.x, p == 1 ? own.coverage.y : all.coverage.y,
                              p == 2 ? own.coverage.z : all.coverage.z, own.coverage.w);
    }
    return all;
#else
    return gather_window(ARGUMENTS window_at(ARGUMENTS across, down, STEP_X, STEP_Y), shaping);
#endif
}

FUNCTION float4 warped_pixel(PARAMETERS int x, int y, int p) {
    return LEVELS(warped[PIXEL_AT(2 * x, 2 * y + p / 2) + p % 2]) * (1.0f / WHITE);
}

// Where the history is not trusted, the new frame stands in for it.
#define TRUSTED(old, fresh, trust) ((fresh) + ((old) - (fresh)) * (trust))

#define EACH_PIXEL(measure, pixels) FLOAT4(measure(pixels[0]), measure(pixels[1]), measure(pixels[2]), measure(pixels[3]))

FUNCTION float mean(float4 values) { return (values.x + values.y + values.z + values.w) * 0.25f; }

FUNCTION float error_size(Gathered all, float trust) {
    float4 sum = fabs(all.wide_error[0]) + fabs(all.wide_error[1]) + fabs(all.wide_error[2]) + fabs(all.wide_error[3]);
    return (sum.x + sum.y + sum.z) * (ERROR_GAIN(trust) * (1.0f / 12.0f));
}

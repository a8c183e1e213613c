// Resamples the network's picture to an output that is no smaller than the input, sharpens it, and writes it.
//
// Work     Eight new rows are turned on their side, so that a vector is one column and resampling across needs no
//          permutes. Turned back, they join a ring of rows at the output's width. Each output row whose taps are all
//          there is mixed from those. A job owns the output pixels whose centres lie in it.
// Layout   staging  [8 rows][phase][LANES] of one channel, then [column][channel] vectors of 8 rows
//          canvas   for each worker: its next output row, then rows of one float for each of the job's output
//                   columns: each one's first tap, TAPS of weights, [TAPS + 8][channel], and [3][channel] to sharpen
// Defines  SHARPENS, TAPS (the most that the filter has), CANVAS_ROWS

STRUCT(Canvas, global int *next_row; global int *firsts; global float *shares; global float *ring;
       global float *finished; int left; int right; int top; int bottom; int start; int pitch; int taps;);

FUNCTION int count_taps(int from, int to) { return from <= to ? 4 : (4 * from + to - 1) / to; }

// Returns the first tap. Those outside the picture get no weight, and the rest are weighted up.
FUNCTION int weigh_taps(int place, int from, int to, int taps, float *shares) {
    Spot spot = find_spot(clamp(place, 0, to - 1), from, to);
    int first = (int)floor(spot.fraction - 2.0f / spot.narrowing) + 1;
    float total = 0.0f;
    for (int k = 0; k < taps; k++) {
        bool inside = (uint)(spot.whole + first + k) < (uint)from;
        total += shares[k] = inside ? catmull_rom((first + k - spot.fraction) * spot.narrowing) : 0.0f;
    }
    for (int k = 0; k < taps; k++) shares[k] /= total;
    return spot.whole + first;
}

// The first output pixel whose centre lies past `place` of the input.
FUNCTION int owned_from(int place, int size, int out_size) { return (2L * place * out_size + size - 1) / (2L * size); }

FUNCTION Canvas find_canvas(PARAMETERS int unused) {
    Canvas own;
    own.left = owned_from(strip.x + STRIP_HALO, frame.width, frame.out_width);
    own.right = owned_from(min(strip.x + STRIP_HALO + STRIP_STEP, frame.width), frame.width, frame.out_width);
    own.top = max(owned_from(strip.top, frame.height, frame.out_height), frame.out_top);
    own.bottom = min(owned_from(strip.bottom, frame.height, frame.out_height), frame.out_top + frame.out_rows);
    own.start = own.left - SHARPENS;
    own.pitch = (own.right - own.left + 2 * SHARPENS + 7) & ~7;
    own.taps = count_taps(IN_WIDTH, frame.out_width);
    own.next_row = (global int *)canvas + get_global_id(0) * CANVAS_ROWS * ((frame.out_width + 32) & ~7);
    own.firsts = own.next_row + 8;
    own.shares = (global float *)own.firsts + own.pitch;
    own.ring = own.shares + TAPS * own.pitch;
    own.finished = own.ring + (TAPS + 8) * 3 * own.pitch;
    return own;
}

FUNCTION global float *ring_row(Canvas own, int row) {
    return own.ring + (uint)(row + 64 * (TAPS + 8)) % (TAPS + 8) * 3 * own.pitch;
}

FUNCTION global float *finished_row(Canvas own, int row) { return own.finished + (uint)(row + 3) % 3 * 3 * own.pitch; }

FUNCTION void start_job(PARAMETERS Canvas own) {
    *own.next_row = own.top - SHARPENS;
    for (int j = 0; j < own.pitch; j++) {
        float shares[TAPS];
        int column = min(own.start + j, own.right - 1 + SHARPENS);
        own.firsts[j] = weigh_taps(column, IN_WIDTH, frame.out_width, own.taps, shares) - SCALED(strip.x);
        for (int k = 0; k < own.taps; k++) own.shares[j * TAPS + k] = shares[k];
    }
}

FUNCTION void turn_on_side(PARAMETERS int first_row, global float8 *columns) {
    ROLLED for (int c = 0; c < 3; c++) {
        for (int r = 0; r < 8; r++) for (int v = 0; v < strip.vectors; v++) EACH(x, PHASES) {
            vec value = IN0(ARGUMENTS c, v, x, first_row + r);
            ((global vec *)STAGING)[(r * PHASES + x) * VECTORS + v] = clamp(value, 0.0f, 1.0f);
        }
        for (int lane = 0; lane < WIDTH * strip.vectors; lane += 8) for (int x = 0; x < PHASES; x++) {
            float8 block[8];
            EACH(r, 8) block[r] = EIGHT_AT(STAGING + (r * PHASES + x) * LANES + lane);
            transpose(block);
            EACH(i, 8) EIGHT_AT(columns + ((lane + i) * PHASES + x) * 3 + c) = block[i];
        }
    }
}

FUNCTION void resample_across(Canvas own, int first_row, global const float8 *columns, int taps) {
    global float *rows[8];
    EACH(r, 8) rows[r] = ring_row(own, first_row + r);
    for (int j = 0; j < own.pitch; j += 8) {
        float8 blocks[3][8];
        EACH(i, 8) {
            global const float8 *window = columns + 3 * own.firsts[j + i];
            global const float *shares = own.shares + (j + i) * TAPS;
            EACH(c, 3) blocks[c][i] = shares[0] * EIGHT_AT(window + c);
            for (int k = 1; k < taps; k++) EACH(c, 3) blocks[c][i] += shares[k] * EIGHT_AT(window + 3 * k + c);
        }
        EACH(c, 3) {
            transpose(blocks[c]);
            EACH(r, 8) EIGHT_AT(rows[r] + c * own.pitch + j) = blocks[c][r];
        }
    }
}

FUNCTION void sharpen_row(PARAMETERS Canvas own, int y) {
    global const float *above = finished_row(own, y - 1) + 1, *row = finished_row(own, y) + 1;
    global const float *below = finished_row(own, y + 1) + 1;
    for (int j = 0; j < own.right - own.left; j += 8) {
        Channels pixels = {{0}};
        float8 weight;
        EACH(turn, 3) {
            int c = (turn + 1) % 3, at = c * own.pitch + j;  // green first, as it sets the weight
            float8 up = EIGHT_AT(above + at), down = EIGHT_AT(below + at), centre = EIGHT_AT(row + at);
            float8 left = EIGHT_AT(row + at - 1), right = EIGHT_AT(row + at + 1);
            if (c == 1) {
                float8 darkest = min(min(min(up, down), min(left, right)), centre);
                float8 brightest = max(max(max(up, down), max(left, right)), centre);
                float8 amount = CAS_AMOUNT(min(darkest, 1.0f - brightest), brightest);
                weight = CAS_WEIGHT(amount);
            }
            pixels.c[c] = centre + weight * ((up - centre) + (down - centre) + (left - centre) + (right - centre));
        }
        store_eight(ARGUMENTS own.left + j, y, own.right - own.left - j, pixels);
    }
}

FUNCTION void resample_down(PARAMETERS Canvas own, int y, int first, const float *shares, int taps) {
    global const float *rows[TAPS];
    for (int k = 0; k < taps; k++) rows[k] = ring_row(own, clamp(first + k, 0, IN_HEIGHT - 1));
    for (int j = 0; j < own.pitch; j += 8) {
        Channels pixels = {{0}};
        EACH(c, 3) pixels.c[c] = shares[0] * EIGHT_AT(rows[0] + c * own.pitch + j);
        for (int k = 1; k < taps; k++) EACH(c, 3) pixels.c[c] += shares[k] * EIGHT_AT(rows[k] + c * own.pitch + j);
        if (SHARPENS) EACH(c, 3)
            EIGHT_AT(finished_row(own, y) + c * own.pitch + j) = clamp(pixels.c[c], 0.0f, 1.0f);
        else store_eight(ARGUMENTS own.left + j, y, own.right - own.left - j, pixels);
    }
    if (SHARPENS && y > own.top) sharpen_row(ARGUMENTS own, y - 1);
}

APART void RUN(PARAMETERS int unused) {
    Canvas own = find_canvas(ARGUMENTS 0);
    if (IDLE || own.top >= own.bottom) return;
    if (FIRST_ROW <= SCALED(strip.top) - HALO) start_job(ARGUMENTS own);
    global float8 *columns = (global float8 *)(STAGING + 8 * PHASES * LANES + 8);
    const int taps = count_taps(IN_HEIGHT, frame.out_height);
    EACH_ROW(first_row, 8) {
        turn_on_side(ARGUMENTS first_row, columns);
        // The usual counts of taps each get an unrolled loop.
        if (own.taps == 4) resample_across(own, first_row, columns, 4);
        else if (own.taps == 6) resample_across(own, first_row, columns, 6);
        else resample_across(own, first_row, columns, own.taps);
        for (int y = *own.next_row; y < own.bottom + SHARPENS; *own.next_row = ++y) {
            float shares[TAPS];
            int first = weigh_taps(y, IN_HEIGHT, frame.out_height, taps, shares);
            if (min(first + taps, IN_HEIGHT) > first_row + 8) break;
            resample_down(ARGUMENTS own, y, first, shares, taps);
        }
    }
}

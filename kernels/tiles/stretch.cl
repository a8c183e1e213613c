// Brings the network's picture to any size that is no smaller than the frame. It gives what resample.cl gives, but
// filters each axis once.
//
// Layout   The input is in fixed point. After this stage's own map, shared memory holds [SOURCE_ROWS][COLUMNS]: the picture's
//          rows that the tile reads, filtered across
// Work     Across, a thread takes STRETCH_ROWS rows of a column. Down, it takes STRETCH_COLUMNS columns of a row. Either
//          way its pixels share their weights.
// Edges    Taps outside the picture are left out, and the rest are weighted up.
// Defines  SOURCE_ROWS (the most that a tile reads)

#define STRETCH_ROWS 8
#define STRETCH_COLUMNS 4
#define ACROSS_AT(row, column) (SHARED_AT + (ROWS + (row)) * COLUMNS + (column))

// The first and the last source pixel of an output pixel, and the filter between them.
STRUCT(Taps, int first; int last; float centre; float narrowing;);

FUNCTION Taps find_taps(int place, int from, int to) {
    Spot spot = find_spot(clamp(place, 0, to - 1), from, to);
    Taps taps;
    taps.first = max(spot.whole + 1 - spot.radius, 0);
    taps.last = min(spot.whole + spot.radius, from - 1);
    taps.centre = TO_FLOAT(spot.whole - taps.first) + spot.fraction;
    taps.narrowing = spot.narrowing;
    return taps;
}

FUNCTION void filter_across(PARAMETERS int thread, int top, int rows) {
    for (int index = thread; index < COLUMNS * QUOTIENT(rows + STRETCH_ROWS - 1, STRETCH_ROWS); index += GROUP_SIZE) {
        int column = REMAINDER(index, COLUMNS), row = QUOTIENT(index, COLUMNS) * STRETCH_ROWS, places[STRETCH_ROWS];
        Taps taps = find_taps(LEFT + column, IN_WIDTH, MAP_WIDTH);
        float4 sums[STRETCH_ROWS];
        EACH(r, STRETCH_ROWS) {
            places[r] = IN_PLACE(ARGUMENTS 0, taps.first, top + min(row + r, rows - 1));
            sums[r] = SPLAT(0.0f);
        }
        float total = 0.0f;
        ROLLED for (int tap = 0; tap <= taps.last - taps.first; tap++) {
            float share = catmull_rom((TO_FLOAT(tap) - taps.centre) * taps.narrowing);
            total += share;
            EACH(r, STRETCH_ROWS) sums[r] += share * IN_HELD(ARGUMENTS places[r] + tap);
        }
        float scale = 1.0f / (65535.0f * total);
        EACH(r, STRETCH_ROWS) if (row + r < rows) {
            float4 mixed = FLOAT4(sums[r].x, sums[r].y, sums[r].z, 0.0f) * scale;
            STORE_SHARED(ACROSS_AT(row, column) + r * COLUMNS, TO_REAL4(mixed));
        }
    }
}

FUNCTION void filter_down(PARAMETERS int thread, int top) {
    const int across = (COLUMNS + STRETCH_COLUMNS - 1) / STRETCH_COLUMNS;
    FOR_PIECES(index, across * ROWS) {
        int column = REMAINDER(index, across), y = TOP + QUOTIENT(index, across);
        if (y >= BOTTOM) continue;
        Taps taps = find_taps(y, IN_HEIGHT, MAP_HEIGHT);
        float4 sums[STRETCH_COLUMNS];
        EACH(k, STRETCH_COLUMNS) sums[k] = SPLAT(0.0f);
        float total = 0.0f;
        ROLLED for (int tap = 0; tap <= taps.last - taps.first; tap++) {
            float share = catmull_rom((TO_FLOAT(tap) - taps.centre) * taps.narrowing);
            int place = ACROSS_AT(min(taps.first - top + tap, SOURCE_ROWS - 1), column);
            total += share;
            EACH(k, STRETCH_COLUMNS) if (COLUMNS % STRETCH_COLUMNS == 0 || column + k * across < COLUMNS)
                sums[k] += share * TO_FLOAT4(LOAD_SHARED(place + k * across));
        }
        float scale = 1.0f / total;
        EACH(k, STRETCH_COLUMNS) if (LEFT + column + k * across < RIGHT)
            WRITE(ARGUMENTS 0, LEFT + column + k * across, y, FLOAT4(sums[k].x, sums[k].y, sums[k].z, 0.0f) * scale);
    }
}

FUNCTION void RUN(PARAMETERS int thread) {
    int top = find_taps(TOP, IN_HEIGHT, MAP_HEIGHT).first, last = find_taps(BOTTOM - 1, IN_HEIGHT, MAP_HEIGHT).last;
    filter_across(ARGUMENTS thread, top, min(last + 1 - top, SOURCE_ROWS));
    BARRIER;
    filter_down(ARGUMENTS thread, top);
}

// What a GPU reads for temporal/cell.cl: the caller's pictures texel by texel, and the state through its sampler.
//
// Layout   shared_maps  [row][WINDOW_PITCH] of the samples that the tile's cells read, on the step's scale
// Work     A thread is a cell. First the group converts each sample once, as some sixteen cells read it. Where the
//          output is smaller than the input, cells share few samples, and each reads its own.
// Defines  WINDOW_PITCH, WAITING_AT (for some networks)

// The state's images may be larger than the frame's, in a host that defines these.
#ifndef STATE_UV
#define STATE_CELLS(cells) (cells)
#define STATE_UV(uv, size) (uv)
#endif
#define TAP(image, u, v, size) TO_REAL4(SAMPLE_IMAGE(image, STATE_UV(FLOAT2(u, v), size)))

FUNCTION real4 load_sample(PARAMETERS int x, int y) {
    float4 pixel = covered_pixel(ARGUMENTS clamp(x, 0, frame.width - 1), clamp(y, 0, frame.height - 1));
#ifdef USES_GAINS
    float gain = gains[0].x;
    if (HDR == 1)
        pixel = FLOAT4(encoded_light(pixel.x, gain), encoded_light(pixel.y, gain), encoded_light(pixel.z, gain), pixel.w);
#endif
    if (ALPHA == NO_ALPHA) pixel.w = 0.0f;
    return TO_REAL4(pixel);
}

// shared memory's first sample. Here and at the tile's far end there is room for a cell's place to round the other way.
STRUCT(Corner, int x; int y;);
#define ROUNDING 0.01f

FUNCTION Corner share_samples(PARAMETERS int thread) {
    Place first = place_cell(frame, TO_FLOAT(tile.x) - ROUNDING, TO_FLOAT(tile.y) - ROUNDING);
    Corner corner;
    corner.x = TO_INT(first.left) - 1;
    corner.y = TO_INT(first.top) - 1;
#if !SHRINKS
    float width = first.across + (2.0f * (TO_FLOAT(TILE_WIDTH - 1) + 2.0f * ROUNDING)) * min(stride_x(frame), 1.0f);
    float height = first.down + (2.0f * (TO_FLOAT(TILE_HEIGHT - 1) + 2.0f * ROUNDING)) * min(stride_y(frame), 1.0f);
    int columns = TO_INT(width + (4.0f + TABLE_WINDOW_NUDGE));
    int count = columns * TO_INT(height + (4.0f + TABLE_WINDOW_NUDGE));
    float per_column = 1.0f / TO_FLOAT(columns);
    ROLLED for (int index = thread; index < count; index += GROUP_SIZE) {
        int row = TO_INT((TO_FLOAT(index) + 0.5f) * per_column), column = index - row * columns;
        STORE_SHARED(row * WINDOW_PITCH + column, load_sample(ARGUMENTS corner.x + column, corner.y + row));
    }
    BARRIER;
#endif
    return corner;
}

FUNCTION Window load_window(PARAMETERS Place place, Corner corner) {
    int left = TO_INT(place.left) - 1, top = TO_INT(place.top) - 1;
    int first = (top - corner.y) * WINDOW_PITCH + left - corner.x;
    Window window;
    EACH(j, 4) EACH(i, 4) {
#if SHRINKS
        real4 colour = load_sample(ARGUMENTS left + i, top + j);
#else
        real4 colour = LOAD_SHARED(first + j * WINDOW_PITCH + i);
#endif
        EACH(c, 4) window.of[16 * c + 4 * j + i] = part(colour, c);
    }
    return window;
}

FUNCTION Surfaces load_surfaces(PARAMETERS Place place) {
    int columns[2], rows[2], motion_columns[2], motion_rows[2], pitch = frame.source_pitch;
    EACH(k, 2) {
        columns[k] = clamp(TO_INT(place.left) + k, 0, frame.width - 1);
        rows[k] = clamp(TO_INT(place.top) + k, 0, frame.height - 1);
        motion_columns[k] = frame.source_x + columns[k];
        motion_rows[k] = frame.source_y + rows[k] * frame.row_step;
    }
    if (frame.display_motion == 1) {
        pitch = frame.out_width;
        EACH(k, 2) {
            int row = under_sample(rows[k], frame.jitter_y, ratio_y(frame), frame.out_height);
            motion_columns[k] = under_sample(columns[k], frame.jitter_x, ratio_x(frame), frame.out_width);
            motion_rows[k] = frame.row_step == 1 ? row : frame.out_height - 1 - row;
        }
    }
    Surfaces surfaces;
    EACH(k, 4) {
        int x = columns[k % 2], y = rows[k / 2];
        float raw = raw_nearness(ARGUMENTS x, y);
        Vector moved;
        moved.x = moved.y = surfaces.reactive[k] = 0.0f;
        if (HAS_MOTION == 0) moved = reprojected(frame, TO_FLOAT(x), TO_FLOAT(y), raw);
#ifdef USES_MOTION
        if (HAS_MOTION == 1) {
            float4 vector = texel_motion(ARGUMENTS motion_columns[k % 2], motion_rows[k / 2], pitch);
            moved.x = vector.x;
            moved.y = vector.y;
        }
#endif
#ifdef USES_REACTIVE
        if (HAS_REACTIVE == 1) {
            float mask = fetch_reactive(ARGUMENTS x, y).x;
            surfaces.reactive[k] = IS_NAN(mask) ? 1.0f : clamp(mask, 0.0f, 1.0f);
        }
#endif
        surfaces.nearness[k] = clamp(raw * frame.depth_gain + frame.depth_offset, 0.0f, 1.0f) + TABLE_MIN_NEARNESS;
        surfaces.motion_x[k] = moved.x;
        surfaces.motion_y[k] = moved.y;
    }
    return surfaces;
}

FUNCTION Past load_past(PARAMETERS Place place, Passage passage) {
    float2 cells = FLOAT2(TO_FLOAT(WIDTH_OF(CELLS)), TO_FLOAT(HEIGHT_OF(CELLS))), size = 2.0f * cells;
    float2 texel = 0.5f / STATE_CELLS(cells);
    float2 centre = FLOAT2(passage.x, passage.y) * texel;
    Past past;

    Cubic cubic = warp_taps(passage.fraction);
    float2 before = (floor(FLOAT2(passage.x, passage.y)) - 0.5f) * texel, inner[2], low[2], high[2];
    inner[0] = (FLOAT2(widen(cubic.nudge.x), widen(cubic.nudge.y)) * texel - 0.5f * texel) + centre;
    inner[1] = inner[0] + texel;
    low[0] = before - texel;
    low[1] = before;
    high[0] = before + 2.0f * texel;
    high[1] = high[0] + texel;
    real4 soft[4], arms[4];
    EACH(p, 4) {
        int i = p % 2, j = p / 2;
        soft[p] = TAP(history, inner[i].x, inner[j].y, size);
        arms[p] = cubic.before.x * (TAP(history, low[i].x, inner[j].y, size) - soft[p]);
        arms[p] += cubic.after.x * (TAP(history, high[i].x, inner[j].y, size) - soft[p]);
        arms[p] += cubic.before.y * (TAP(history, inner[i].x, low[j].y, size) - soft[p]);
        arms[p] += cubic.after.y * (TAP(history, inner[i].x, high[j].y, size) - soft[p]);
    }
    past.soft = by_channel(soft[0], soft[1], soft[2], soft[3]);
    past.sharpening = by_channel(arms[0], arms[1], arms[2], arms[3]);

    float2 apart = FLOAT2(ratio_x(frame), ratio_y(frame)) * texel;
    float2 first = centre - FLOAT2(place.across, place.down) * apart;
    real4 taps[16];
    EACH(i, 4) {
        real sums[4];
        EACH(j, 4) {
            real4 tap = all4(K(0.0f));
            if (FEATURE_SURROUND >= 0 || (i % 3 != 0 && j % 3 != 0))
                tap = TAP(history, first.x + TO_FLOAT(i - 1) * apart.x, first.y + TO_FLOAT(j - 1) * apart.y, size);
            taps[4 * j + i] = tap;
            sums[j] = tap.x + tap.y + tap.z;
        }
        real4 lumas = four(sums[0], sums[1], sums[2], sums[3]) * K(1.0f / 3.0f);  // packed as they will be read
        EACH(j, 4) past.luma[4 * j + i] = part(lumas, j);
    }
    past.at_samples = by_channel(taps[5], taps[6], taps[9], taps[10]);

    past.memory = TAP(memory, centre.x, centre.y, cells);
    past.hidden = past.hidden_around = all4(K(TABLE_HIDDEN_ZERO / 255.0f));
    return past;
}

// Apart from the rest, so that these taps need no registers while the history's are in flight.
FUNCTION Past with_hidden(PARAMETERS Past past, Passage passage) {
#if KEEPS_HIDDEN
    float2 cells = FLOAT2(TO_FLOAT(WIDTH_OF(CELLS)), TO_FLOAT(HEIGHT_OF(CELLS))), texel = 0.5f / STATE_CELLS(cells);
    float2 centre = FLOAT2(passage.x, passage.y) * texel;
    past.hidden = TAP(hidden, centre.x, centre.y, cells);
    if (FEATURE_HIDDEN_AROUND >= 0) {
        float2 early = centre - (2.0f * TABLE_HIDDEN_REACH) * texel;
        float2 late = centre + (2.0f * TABLE_HIDDEN_REACH) * texel;
        real4 above = TAP(hidden, early.x, early.y, cells) + TAP(hidden, late.x, early.y, cells);
        past.hidden_around = K(0.25f)
            * (above + TAP(hidden, early.x, late.y, cells) + TAP(hidden, late.x, late.y, cells));
    }
#endif
    return past;
}

// A wide network leaves too few registers for eight waves, so some of what only blending needs waits past the samples.
#ifdef WAITING_AT
#define WAITING(x, y, k) (WAITING_AT + (k) * GROUP_SIZE + ((y) - tile.y) * TILE_WIDTH + (x) - tile.x)

FUNCTION void put_aside(PARAMETERS int x, int y, Filtered near) {
    EACH_CHANNEL(c) {
        STORE_SHARED(WAITING(x, y, 2 * c), near.bend_x.of[c]);
        STORE_SHARED(WAITING(x, y, 2 * c + 1), near.bend_y.of[c]);
    }
    if (ALPHA == NO_ALPHA) return;
    STORE_SHARED(WAITING(x, y, 8), near.enlarged.of[3]);
    STORE_SHARED(WAITING(x, y, 9), near.twist);
}

FUNCTION Filtered taken_back(PARAMETERS int x, int y, Filtered near) {
    EACH_CHANNEL(c) {
        near.bend_x.of[c] = LOAD_SHARED(WAITING(x, y, 2 * c));
        near.bend_y.of[c] = LOAD_SHARED(WAITING(x, y, 2 * c + 1));
    }
    if (ALPHA == NO_ALPHA) return near;
    near.enlarged.of[3] = LOAD_SHARED(WAITING(x, y, 8));
    near.twist = LOAD_SHARED(WAITING(x, y, 9));
    return near;
}
#endif

STRUCT(Described, Filtered near; Past past; Cell cell; Inputs inputs;);

FUNCTION Described describe_cell(PARAMETERS int x, int y, Corner corner) {
    Place place = place_cell(frame, TO_FLOAT(x), TO_FLOAT(y));
    Passage passage = follow_motion(frame, place, load_surfaces(ARGUMENTS place));
    Described described;
    described.near = filter_frame(frame, place, load_window(ARGUMENTS place, corner));
#ifdef WAITING_AT
    put_aside(ARGUMENTS x, y, described.near);
#endif
    described.past = load_past(ARGUMENTS place, passage);
    described.cell = with_history(described.near, passage, described.past);
    described.past = with_hidden(ARGUMENTS described.past, passage);
    described.inputs = cell_features(INPUTS_ARGUMENTS described.near, described.cell, described.past);
    return described;
}

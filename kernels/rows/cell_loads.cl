// What a CPU reads for ../temporal/cell.cl.
//
// Work     A render row is converted once, and dealt out to the lanes of the threads across the strip. Some four rows
//          of cells then read it with plain loads.
// Layout   cache    four tags (a slot's row + 1, or 0 when a job starts), then [slot][thread] of Dealt
//          staging  past the patch, a line of LINE_PITCH floats for each plane
// Defines  LINE_PITCH

enum { NEARNESS_PLANE = 4, REACTIVE_PLANE, MOTION_X_PLANE, MOTION_Y_PLANE };  // the colour's four come first

// One render row for one thread: four samples of the colour, and the middle two of the other planes.
STRUCT(Dealt, vec colour[4][4]; vec surface[4][2]; vec across;);

// A row of cells from column `x`, `count` of them, with the four render rows that it reads.
STRUCT(CellRow, int x; int y; int count; float down; global const Dealt *samples[4];);

FUNCTION full thread_columns(int first) { return CONVERT(vec, first + lane_numbers()); }

FUNCTION void load_motion(PARAMETERS int x, int y, float8 *vectors) {
#ifdef USES_MOTION
    if (!frame.display_motion && inside_row(frame, x)) {
        float8 first = get_elements(motion, MOTION_ELEMENT, 2 * SOURCE_INDEX(x, y));
        float8 second = get_elements(motion, MOTION_ELEMENT, 2 * SOURCE_INDEX(x, y) + 8);
        vectors[0] = (float8)(first.even, second.even), vectors[1] = (float8)(first.odd, second.odd);
        return;
    }
    int8 columns = eight_columns(frame, x);
    long first = SOURCE_INDEX(0, y);
    if (frame.display_motion) {
        int row = under_sample(y, frame.jitter_y, ratio_y(frame), frame.out_height);
        first = (long)(frame.row_step == 1 ? row : frame.out_height - 1 - row) * frame.out_width;
        EACH(i, 8) columns[i] = under_sample(columns[i], frame.jitter_x, ratio_x(frame), frame.out_width);
    }
    EACH(axis, 2) vectors[axis] = gather_elements(motion, MOTION_ELEMENT, 2 * first + axis, 2 * columns);
#endif
}

// Eight samples, into the lines.
FUNCTION void convert_samples(PARAMETERS int x, int y, global float *lines) {
    Channels colour = covered_eight(ARGUMENTS x, y);
    EACH_CHANNEL(c) EIGHT_AT(lines + c * LINE_PITCH) = colour.c[c];
    EIGHT_AT(lines + NEARNESS_PLANE * LINE_PITCH) = raw_nearness8(ARGUMENTS x, y);
#ifdef USES_REACTIVE
    float8 mask = plane_eight(frame, reactive, REACTIVE_ELEMENT, x, y);
    EIGHT_AT(lines + REACTIVE_PLANE * LINE_PITCH) = max(min(mask, 1.0f), 0.0f);  // in this order, a NaN is 1
#endif
    float8 vectors[2];
    load_motion(ARGUMENTS x, y, vectors);
    if (HAS_MOTION) EACH(axis, 2) EIGHT_AT(lines + (MOTION_X_PLANE + axis) * LINE_PITCH) = vectors[axis];
}

FUNCTION void deal_samples(global const float *lines, ivec places, bool in_order, global Dealt *dealt) {
    EACH(plane, 8) EACH(i, 4) {
        const bool present = plane < 3 || plane == NEARNESS_PLANE
            || (plane == 3 ? ALPHA != NO_ALPHA : plane == REACTIVE_PLANE ? HAS_REACTIVE : HAS_MOTION);
        if (!present || (plane >= 4 && i % 3 == 0)) continue;
        global const float *line = lines + plane * LINE_PITCH + i;
        vec values = *(global const unaligned_vec *)(line + places.s0);
        if (!in_order) values = gather_lanes(line, places);
        if (plane < 4) dealt->colour[plane][i] = values;
        else dealt->surface[plane - 4][i - 1] = values;
    }
}

// Where the output is smaller than the input, cells share few samples, and each has its own four in the lines.
APART void deal_row(PARAMETERS int x, int count, int y, global Dealt *dealt) {
    global float *lines = STAGING + PATCH_FLOATS;
    const int threads = (count + WIDTH - 1) / WIDTH;
    int lefts[4 * LANES];
    for (int thread = 0; thread < threads; thread++) {
        Place place = place_cell(frame, thread_columns(x + thread * WIDTH), 0.0f);
        *(unaligned_uvec *)(lefts + thread * WIDTH) = AS(uvec, CONVERT(ivec, place.left) - 1);
        dealt[thread].across = place.across;
    }
    const int length = SHRINKS ? 4 * threads * WIDTH : lefts[threads * WIDTH - 1] + 4 - lefts[0];
    for (int i = 0; i < length; i += SHRINKS ? 4 : 8)
        convert_samples(ARGUMENTS SHRINKS ? lefts[i / 4] : lefts[0] + i, y, lines + i);
    if (HDR) for (int c = 0; c < 3; c++) for (int i = 0; i < length; i += WIDTH) {
        global unaligned_vec *light = (global unaligned_vec *)(lines + c * LINE_PITCH + i);
        *light = encoded_light(*light, frame_gains(ARGUMENTS 0).x);
    }
    for (int thread = 0; thread < threads; thread++) {
        const ivec own = AS(ivec, *(unaligned_uvec *)(lefts + thread * WIDTH));
        const ivec places = SHRINKS ? 4 * (thread * WIDTH + lane_numbers()) : own - lefts[0];
        if (any(places != places.s0 + lane_numbers())) deal_samples(lines, places, false, dealt + thread);
        else deal_samples(lines, places, true, dealt + thread);
        EACH(i, 2) {
            global vec *raw = &dealt[thread].surface[0][i];
            if (!HAS_MOTION) {
                Vector moved = reprojected(frame, CONVERT(vec, clamp(own + 1 + i, 0, frame.width - 1)), y, *raw);
                dealt[thread].surface[MOTION_X_PLANE - 4][i] = moved.x;
                dealt[thread].surface[MOTION_Y_PLANE - 4][i] = moved.y;
            }
            *raw = NEARNESS(*raw);
        }
    }
}

FUNCTION CellRow cell_row(PARAMETERS global float *cache, int x, int y, int count) {
    const Place place = place_cell(frame, 0.0f, y);
    CellRow row = {x, y, count, place.down.s0};
    global int *tags = (global int *)cache;
    for (int j = 0; j < 4; j++) {
        const int sample_row = clamp((int)place.top.s0 - 1 + j, 0, frame.height - 1), slot = sample_row % 4;
        global Dealt *dealt = (global Dealt *)(cache + WIDTH) + slot * 4 * VECTORS;
        if (tags[slot] != sample_row + 1) deal_row(ARGUMENTS x, count, sample_row, dealt);
        tags[slot] = sample_row + 1;
        row.samples[j] = dealt;
    }
    return row;
}

// The five taps of each pixel share one patch, and the pixels of a row go through it side by side.
APART void warp_history(Image image, global float *staging, full x, full y, const Cubic *cubic, Past *past) {
    ivec corners[2] = {CONVERT(ivec, floor(x)) - 2, CONVERT(ivec, floor(y)) - 2};
    const real2 inner_taps = pair(x - floor(x), y - floor(y)) + cubic->nudge;
    TexelPairs soft[2], sharpening[2];
    ROLLED for (int i = 0; i < WIDTH; i++) {
        const Patch patch = patch_at(image, image.width, ((int *)corners)[i], ((int *)corners)[WIDTH + i], staging);
        const float *inner = (const float *)&inner_taps + i;
        const float *before = (const float *)&cubic->before + i, *after = (const float *)&cubic->after + i;
        float8 middles[5], arms[5];
        EACH(j, 5) {
            middles[j] = patch_pair(patch, 1, j) + (patch_pair(patch, 2, j) - patch_pair(patch, 1, j)) * inner[0];
            if (j % 4) arms[j] = before[0] * patch_pair(patch, 0, j) + after[0] * patch_pair(patch, 3, j);
        }
        const float total = before[0] + after[0] + before[WIDTH] + after[WIDTH];
        EACH(level, 2) {
            float8 centre = middles[level + 1] + (middles[level + 2] - middles[level + 1]) * inner[WIDTH];
            float8 beside = arms[level + 1] + (arms[level + 2] - arms[level + 1]) * inner[WIDTH];
            soft[level].of[i] = centre;
            sharpening[level].of[i] =
                beside + before[WIDTH] * middles[level] + after[WIDTH] * middles[level + 3] - total * centre;
        }
    }
    past->soft = pixels_from(soft[0], soft[1]);
    past->sharpening = pixels_from(sharpening[0], sharpening[1]);
}

APART void read_at_samples(Image image, const Tap *taps, Past *past) {
    const int skipped = FEATURE_SURROUND >= 0 ? 0 : 1;
    ROLLED for (int j = skipped; j < 4 - skipped; j++) ROLLED for (int i = skipped; i < 4 - skipped; i++) {
        const real4 colour = read_tap(image, taps + 4 * j + i);
        if (FEATURE_SURROUND >= 0)
            past->luma[4 * j + i] = (part(colour, 0) + part(colour, 1) + part(colour, 2)) * (1.0f / 3.0f);
        if (i % 3 != 0 && j % 3 != 0)
            EACH_CHANNEL(c) ((vec *)&past->at_samples.of[c])[2 * j + i - 3] = part(colour, c);
    }
}

// All that a thread reads. follow_cells fills the first two.
STRUCT(Loaded, Place place; Passage passage; Past past;);

APART void load_past(PARAMETERS Loaded *loaded) {
    const Place place = loaded->place;
    const Passage passage = loaded->passage;
    Past *past = &loaded->past;
    const Image picture = image_of(frame, history, 2), remembered = image_of(frame, memory, 1);
    const full x = 0.5f * passage.x, y = 0.5f * passage.y;
    // Every tap is placed before any is read, so that none waits.
    Tap at_samples[16], at_cell = place_tap(remembered, x, y), around[4];
    EACH(j, 4) EACH(i, 4) if (FEATURE_SURROUND >= 0 || (i % 3 != 0 && j % 3 != 0)) {
        full across = passage.x + (i - 1.0f - place.across) * ratio_x(frame);
        at_samples[4 * j + i] = place_tap(picture, across, passage.y + (j - 1.0f - place.down) * ratio_y(frame));
    }
    if (FEATURE_HIDDEN_AROUND >= 0) EACH(k, 4) {
        const float reach = TABLE_HIDDEN_REACH;
        around[k] = place_tap(remembered, x + (k % 2 ? reach : -reach), y + (k / 2 ? reach : -reach));
    }
    const Cubic cubic = warp_taps(passage.fraction);
    warp_history(picture, STAGING, passage.x, passage.y, &cubic, past);

    read_at_samples(picture, at_samples, past);
    read_mean(remembered, &at_cell, 1, 1.0f, &past->memory);
#if KEEPS_HIDDEN
    const Image levels = image_of(frame, hidden, 1);
    read_mean(levels, &at_cell, 1, 1.0f / 255.0f, &past->hidden);
    if (FEATURE_HIDDEN_AROUND >= 0) read_mean(levels, around, 4, 1.0f / 255.0f, &past->hidden_around);
#endif
}

APART void follow_cells(PARAMETERS const CellRow *row, int thread, Loaded *loaded) {
    Place place = place_cell(frame, thread_columns(row->x + thread * WIDTH), row->y);
    place.across = row->samples[1][thread].across;  // as they were rounded when the samples were chosen
    place.down = row->down;
    Surfaces surfaces;
    EACH(k, 4) {
        global const Dealt *dealt = row->samples[1 + k / 2] + thread;
        surfaces.nearness[k] = dealt->surface[0][k % 2];
        surfaces.reactive[k] = HAS_REACTIVE ? dealt->surface[REACTIVE_PLANE - 4][k % 2] : 0.0f;
        surfaces.motion_x[k] = dealt->surface[MOTION_X_PLANE - 4][k % 2];
        surfaces.motion_y[k] = dealt->surface[MOTION_Y_PLANE - 4][k % 2];
    }
    loaded->place = place;
    loaded->passage = follow_motion(frame, place, surfaces);
}

FUNCTION Window window_of(const CellRow *row, int thread) {
    Window window;
    EACH_CHANNEL(c) EACH(j, 4) EACH(i, 4) window.of[16 * c + 4 * j + i] = row->samples[j][thread].colour[c][i];
    return window;
}

// A result that is returned, and that initialises its variable, is stored as it is made. Otherwise it is spilled first.
APART Filtered filter_cells(const Frame frame, const CellRow *row, int thread, const Loaded *restrict loaded) {
    return filter_frame(frame, loaded->place, window_of(row, thread));
}

APART Cell compare_cells(const Loaded *restrict loaded, const Filtered *restrict near) {
    return with_history(*near, loaded->passage, loaded->past);
}

APART Inputs describe_cells(const Frame frame, const Loaded *restrict loaded, const Filtered *restrict near,
                            const Cell *restrict cell) {
    return cell_features(frame, *near, *cell, loaded->past);
}

// Moves one cell's history to where its surface is now.
//
// Reads    depth, history, reactive if there is one, and motion, or else the frame's reprojection
// Writes   warped

#define MAX_MOTION_BITS 0x46800000u  // 16384 display pixels. Compared as bits, a NaN is larger still
#define FOREGROUND_WEIGHT 256.0f
#define RING_FLOOR 0.8f

// x and y: motion in display pixels. z: how reactive it is. w: nearness.
FUNCTION float4 surface_at(PARAMETERS int column, int row) {
    int x = clamp(column, 0, frame.width - 1), y = clamp(row, 0, frame.height - 1);
    float raw = raw_nearness(ARGUMENTS x, y), reactivity = 0.0f;
#ifdef USES_MOTION
    float4 vector = fetch_motion(ARGUMENTS x, y);
    float across = vector.x * (frame.motion_scale_x * RATIO_X), down = vector.y * (frame.motion_scale_y * RATIO_Y);
#else
    float4 clip = FLOAT4((TO_FLOAT(x) + 0.5f - frame.jitter_x) * (2.0f / TO_FLOAT(frame.width)) - 1.0f,
                         1.0f - (TO_FLOAT(y) + 0.5f - frame.jitter_y) * (2.0f / TO_FLOAT(frame.height)), raw, 1.0f);
    float last_x = dot(clip, FLOAT4(frame.last_x_by_x, frame.last_x_by_y, frame.last_x_by_depth, frame.last_x_by_one));
    float last_y = dot(clip, FLOAT4(frame.last_y_by_x, frame.last_y_by_y, frame.last_y_by_depth, frame.last_y_by_one));
    float last_w = dot(clip, FLOAT4(frame.last_w_by_x, frame.last_w_by_y, frame.last_w_by_depth, frame.last_w_by_one));
    float across = (last_x / last_w - clip.x) * (0.5f * TO_FLOAT(frame.out_width));
    float down = (clip.y - last_y / last_w) * (0.5f * TO_FLOAT(frame.out_height));
    if (last_w <= 0.0f) across = 1e9f;  // it was behind the camera
#endif
#ifdef USES_REACTIVE
    float mask = fetch_reactive(ARGUMENTS x, y).x;
    reactivity = IS_NAN(mask) ? 1.0f : bounded(mask, 1.0f);
#endif
    bool usable = max(BITS(across) & 0x7fffffffu, BITS(down) & 0x7fffffffu) <= MAX_MOTION_BITS;
    return FLOAT4(usable ? across : 0.0f, usable ? down : 0.0f, usable ? reactivity : 1.0f, NEARNESS(raw));
}

// Within a surface this interpolates. At an edge the nearer surface prevails, so that its outline moves with it.
FUNCTION float4 foreground_at(PARAMETERS int x, int y) {
    float across = TO_FLOAT(2 * x + 1) * STEP_X + frame.jitter_x, down = TO_FLOAT(2 * y + 1) * STEP_Y + frame.jitter_y;
    int left = TO_INT(floor(across)) - 1, top = TO_INT(floor(down)) - 1;
    float s = across - floor(across), t = down - floor(down), columns[3], rows[3], nearness = 0.0f, total = 0.0f;
    columns[0] = 0.5f * (1.0f - s) * (1.0f - s), columns[2] = 0.5f * s * s, columns[1] = 1.0f - columns[0] - columns[2];
    rows[0] = 0.5f * (1.0f - t) * (1.0f - t), rows[2] = 0.5f * t * t, rows[1] = 1.0f - rows[0] - rows[2];
    float4 surfaces[9], sum = SPLAT(0.0f);
    EACH(k, 9) {
        surfaces[k] = surface_at(ARGUMENTS left + k % 3, top + k / 3);
        nearness += rows[k / 3] * columns[k % 3] * surfaces[k].w;
    }
    float inverse = 4.0f / nearness;
    EACH(k, 9) {
        float lead = SATURATED(surfaces[k].w * inverse - 4.0f);
        float weight = rows[k / 3] * columns[k % 3] * (1.0f + FOREGROUND_WEIGHT * lead * lead);
        sum += weight * surfaces[k];
        total += weight;
    }
    return sum / total;
}

STRUCT(Lanczos, float weights[6];);

// Of three lobes. Every tap's sin(pi d) is the same but for its sign, and normalising cancels it. Every sin(pi d / 3) is
// one of two, or their sum. They come from a series, since a GPU's own sine is too coarse near zero.
FUNCTION Lanczos lanczos_weights(float fraction) {
    float t = clamp(fraction, 1e-6f, 1.0f - 1e-6f);
    float4 near = FLOAT4(t, 1.0f - t, 1.0f + t, 2.0f - t), far = FLOAT4(2.0f + t, 3.0f - t, 1.0f, 1.0f);
    float4 angle = near * 1.04719755f, square = angle * angle;
    float4 sine = angle * (1.0f + square * (-1.0f / 6.0f + square * (1.0f / 120.0f - square * (1.0f / 5040.0f))));
    float4 inner = FLOAT4(sine.x, sine.y, -sine.x - sine.y, -sine.x - sine.y) / (near * near);
    float4 outer = sine.yxyx / (far * far);
    float scale = 1.0f / (inner.x + inner.y + inner.z + inner.w + outer.x + outer.y);
    inner *= scale;
    outer *= scale;
    Lanczos filtered;
    filtered.weights[0] = outer.x, filtered.weights[1] = inner.z, filtered.weights[2] = inner.x;
    filtered.weights[3] = inner.y, filtered.weights[4] = inner.w, filtered.weights[5] = outer.y;
    return filtered;
}

// The cell's four pixels share their weights, and a window of 7x7.
FUNCTION void warp_pixels(PARAMETERS int x, int y, float across, float down) {
    Lanczos horizontal = lanczos_weights(across - floor(across)), vertical = lanczos_weights(down - floor(down));
    int left = 2 * x + TO_INT(floor(across)) - 2, top = 2 * y + TO_INT(floor(down)) - 2, columns[7];
    EACH(j, 7) columns[j] = clamp(left + j, 0, 2 * CELLS_ACROSS - 1);
    float4 sums[4], darkest[4];
    EACH(p, 4) sums[p] = SPLAT(0.0f), darkest[p] = SPLAT(WHITE);
    EACH(i, 7) {
        int row = PIXEL_AT(0, clamp(top + i, 0, 2 * CELLS_DOWN - 1));
        float4 line[7];
        EACH(j, 7) line[j] = LEVELS(history[row + columns[j]]);
        EACH(side, 2) {
            float4 sum = horizontal.weights[0] * line[side], lower = LEAST4(line[side + 2], line[side + 3]);
            EACH(j, 5) sum += horizontal.weights[j + 1] * line[side + j + 1];
            EACH(level, 2) {
                int tap = i - level, p = 2 * level + side;
                if (tap >= 0 && tap < 6) sums[p] += vertical.weights[clamp(tap, 0, 5)] * sum;
                if (tap == 2 || tap == 3) darkest[p] = LEAST4(darkest[p], lower);
            }
        }
    }
    // A sharp filter would draw dark rings around lights, so it may go only a little below the four nearest pixels.
    EACH(p, 4) {
        float4 levels = LEAST4(MOST4(sums[p], RING_FLOOR * darkest[p]), SPLAT(WHITE));
        if (ALPHA == NO_ALPHA) levels.w = WHITE;
        warped[PIXEL_AT(2 * x, 2 * y + p / 2) + p % 2] = TO_TEXEL(levels);
    }
}

FUNCTION Memory memory_between(PARAMETERS int x, int y, float across, float down) {
    int left = x + TO_INT(floor(across)), top = y + TO_INT(floor(down));
    float s = across - floor(across), t = down - floor(down);
    Memory mixed;
    EACH(c, 6) mixed.fields[c] = 0.0f;
    EACH(k, 4) {
        int column = clamp(left + k % 2, 0, CELLS_ACROSS - 1), row = clamp(top + k / 2, 0, CELLS_DOWN - 1);
        texel corner = history[MEMORY_AT(column, row)];
        float weight = (k % 2 == 1 ? s : 1.0f - s) * (k / 2 == 1 ? t : 1.0f - t);
        EACH(c, 6) mixed.fields[c] += weight * TO_FLOAT(FIELD_LEVELS(WORDS(corner).x, WORDS(corner).y, c));
    }
    EACH(c, 6) mixed.fields[c] = FIELD_VALUE(mixed.fields[c], c);
    return mixed;
}

FUNCTION void warp_cell(PARAMETERS int x, int y) {
    float4 surface = foreground_at(ARGUMENTS x, y);
    float across = surface.x, down = surface.y, from_x = TO_FLOAT(2 * x + 1) + across, from_y = TO_FLOAT(2 * y + 1) + down;
    float to_edge = min(min(from_x, TO_FLOAT(2 * CELLS_ACROSS) - from_x), min(from_y, TO_FLOAT(2 * CELLS_DOWN) - from_y));
    float trust = SATURATED(to_edge) * SATURATED(1.0f - surface.z) * (1.0f - frame.reset);
    warp_pixels(ARGUMENTS x, y, across, down);

    Memory memory = memory_between(ARGUMENTS x, y, 0.5f * across, 0.5f * down);
    float distance = SATURATED(log2(surface.w) * -0.0693147181f);  // -ln(nearness) / 10
    float receded = 40.0f * (distance - memory.fields[DISTANCE]);
    EACH(c, DISTANCE) memory.fields[c] *= trust;
    memory.fields[DISTANCE] = distance;
    warped[MEMORY_AT(x, y)] = packed_memory(memory);

    float s = across - floor(across), t = down - floor(down), speed = fabs(across) + fabs(down);
    float blur = 2.0f * (s * (1.0f - s) + t * (1.0f - t));
    warped[PASSAGE_AT(x, y)] = PACKED_PASSAGE(FLOAT4(1.0f, SOFTSIGN(receded), blur, speed / (speed + 4.0f)) * trust);
}

// One cell of 2x2 display pixels through one frame: the arithmetic of training/temporal/step.py, for every device.
//
// Work     Nothing here loads or stores. A device calls, in this order, place_cell, follow_motion, filter_frame,
//          with_history, cell_features, its network and blend_cell, and between them fills Surfaces, Window and Past.
// Types    Those of lanes.cl. Widths mix only through its functions, and no branch depends on a cell's values.
// Defines  From the table in model/temporal.py: TABLE_ constants; FEATURE_ of each name, its first channel or else -1;
//          CONTROL_ of each name, 1 or else 0; and the fields and order of Controls. What a model lacks compiles out.

STRUCT(Controls, CONTROL_FIELDS);
STRUCT(Outputs, real of[CONTROL_COUNT];);

// The network's inputs are a list, unless a device defines these to take each one straight into the first layer.
#ifndef PUT
STRUCT(Inputs, real of[FEATURE_COUNT];);
#define INPUTS_PARAMETERS Frame frame,
#define INPUTS_ARGUMENTS frame,
#define START_INPUTS
#define PUT(channel, value) inputs.of[channel] = value
#endif

// A feature's values, from its first channel on. GIVE_PART is for one of a feature whose width is not 1, 2 or 4.
#define GIVE_PART(at, index, value) if (at >= 0) { real given = value; PUT((at < 0 ? 0 : at) + (index), given); }
#define GIVE(at, value) GIVE_PART(at, 0, value)
#define GIVE2(at, values) { real2 all_two = values; GIVE_PART(at, 0, x_of(all_two)) GIVE_PART(at, 1, y_of(all_two)) }
#define GIVE4(at, values) { real4 all_four = values; EACH(k, 4) GIVE_PART(at, k, part(all_four, k)) }

#define EACH_CHANNEL(c) EACH(c, 4) if (c < 3 || ALPHA != NO_ALPHA)

FUNCTION real4 saturated(real4 values) { return clamp(values, K(0.0f), K(1.0f)); }
FUNCTION real4 towards(real4 from, real4 to, real4 share) { return from + (to - from) * share; }
FUNCTION real sum2(real2 values) { return x_of(values) + y_of(values); }
FUNCTION real sum4(real4 values) { return sum2(front(values) + back(values)); }
FUNCTION real mean(real4 values) { return K(0.25f) * sum4(values); }
FUNCTION real4 for_columns(real2 values) { return join(values, values); }
FUNCTION real4 for_rows(real2 values) { return join(both(x_of(values)), both(y_of(values))); }

FUNCTION real lowest_of(real4 values) {
    real2 lower = min(front(values), back(values));
    return min(x_of(lower), y_of(lower));
}

FUNCTION real highest_of(real4 values) {
    real2 higher = max(front(values), back(values));
    return max(x_of(higher), y_of(higher));
}

// ---- Where the cell lies, and where it was

// Display pixels for each render pixel.
FUNCTION float ratio_x(Frame frame) { return TO_FLOAT(frame.out_width) / TO_FLOAT(frame.width); }
FUNCTION float ratio_y(Frame frame) { return TO_FLOAT(frame.out_height) / TO_FLOAT(frame.height); }
FUNCTION float stride_x(Frame frame) { return TO_FLOAT(frame.width) / TO_FLOAT(frame.out_width); }
FUNCTION float stride_y(Frame frame) { return TO_FLOAT(frame.height) / TO_FLOAT(frame.out_height); }

// The centre, in display pixels. It lies between the samples (left, top) and the next, by `across` and `down`.
STRUCT(Place, full x; full y; full left; full top; full across; full down;);

FUNCTION Place place_cell(Frame frame, full column, full row) {
    Place place;
    place.x = 2.0f * column + 1.0f;
    place.y = 2.0f * row + 1.0f;
    full x = place.x * stride_x(frame) + (frame.jitter_x - 0.5f);
    full y = place.y * stride_y(frame) + (frame.jitter_y - 0.5f);
    place.left = floor(x + TABLE_WINDOW_NUDGE);
    place.top = floor(y + TABLE_WINDOW_NUDGE);
    place.across = x - place.left;
    place.down = y - place.top;
    return place;
}

// Of vectors at the display's size, each sample takes the one under it.
FUNCTION int under_sample(int place, float jitter, float ratio, int side) {
    return clamp(TO_INT((TO_FLOAT(place) + 0.5f - jitter) * ratio + TABLE_WINDOW_NUDGE), 0, side - 1);
}

// Those four samples: nearness as pixels/depth.cl gives it, the mask in 0..1, and vectors that are not yet scaled.
STRUCT(Surfaces, full nearness[4]; full reactive[4]; full motion_x[4]; full motion_y[4];);
STRUCT(Vector, full x; full y;);

// In display pixels, for a sample at (column, row) whose depth is `raw` as in pixels/depth.cl.
FUNCTION Vector reprojected(Frame frame, full column, full row, full raw) {
    full x = (column + (0.5f - frame.jitter_x)) * (2.0f / TO_FLOAT(frame.width)) - 1.0f;
    full y = 1.0f - (row + (0.5f - frame.jitter_y)) * (2.0f / TO_FLOAT(frame.height));
    full last_x = frame.last_x_by_one + frame.last_x_by_x * x + frame.last_x_by_y * y + frame.last_x_by_depth * raw;
    full last_y = frame.last_y_by_one + frame.last_y_by_x * x + frame.last_y_by_y * y + frame.last_y_by_depth * raw;
    full last_w = frame.last_w_by_one + frame.last_w_by_x * x + frame.last_w_by_y * y + frame.last_w_by_depth * raw;
    full inverse = 1.0f / max(last_w, 0.0f);  // what was behind the camera gets no usable vector
    Vector moved;
    moved.x = (last_x * inverse - x) * (0.5f * TO_FLOAT(frame.out_width));
    moved.y = (y - last_y * inverse) * (0.5f * TO_FLOAT(frame.out_height));
    return moved;
}

// (x, y) is where the centre was, and `trust` how far the history there may be used at all. `edges` are those of
// depth and of motion.
STRUCT(Passage, full x; full y; real2 fraction; real trust; real speed; real distance; real2 edges;);

// Within a surface this interpolates. At an edge the nearer surface prevails, so that its outline moves with it.
FUNCTION Passage follow_motion(Frame frame, Place place, Surfaces surfaces) {
    real4 nearness = four(narrow(surfaces.nearness[0]), narrow(surfaces.nearness[1]), narrow(surfaces.nearness[2]),
                          narrow(surfaces.nearness[3]));
    real4 lead = saturated(nearness * all4(K(16.0f) / sum4(nearness)) - K(4.0f));
    real2 next = pair(narrow(place.across), narrow(place.down)), first = K(1.0f) - next;
    real4 tent = for_columns(pair(x_of(first), x_of(next))) * for_rows(pair(y_of(first), y_of(next)));
    real4 shares = (tent + K(TABLE_LEAST_SHARE)) * (K(1.0f) + K(TABLE_FOREGROUND_WEIGHT) * lead * lead);
    full total = widen(part(shares, 0)), across = total * surfaces.motion_x[0], down = total * surfaces.motion_y[0];
    full reactive = total * surfaces.reactive[0];
    EACH(k, 3) {
        full share = widen(part(shares, k + 1));
        total += share;
        across += share * surfaces.motion_x[k + 1];
        down += share * surfaces.motion_y[k + 1];
        reactive += share * surfaces.reactive[k + 1];
    }
    full inverse = 1.0f / total;
    across *= inverse;
    down *= inverse;
    full parting_x = fabs(surfaces.motion_x[0] - surfaces.motion_x[3]) + fabs(surfaces.motion_x[1] - surfaces.motion_x[2]);
    full parting_y = fabs(surfaces.motion_y[0] - surfaces.motion_y[3]) + fabs(surfaces.motion_y[1] - surfaces.motion_y[2]);
    if (HAS_MOTION == 1) {
        float pixels_x = frame.display_motion == 1 ? 1.0f : ratio_x(frame);
        float pixels_y = frame.display_motion == 1 ? 1.0f : ratio_y(frame);
        across = (across * frame.motion_scale_x + frame.motion_offset_x) * pixels_x;
        down = (down * frame.motion_scale_y + frame.motion_offset_y) * pixels_y;
        parting_x *= fabs(frame.motion_scale_x) * pixels_x;
        parting_y *= fabs(frame.motion_scale_y) * pixels_y;
    }
    full travel = fabs(across) + fabs(down);

    Passage passage;
    passage.x = place.x + unless_over(travel, TABLE_MAX_MOTION, across);
    passage.y = place.y + unless_over(travel, TABLE_MAX_MOTION, down);
    passage.fraction = pair(narrow(passage.x - floor(passage.x)), narrow(passage.y - floor(passage.y)));
    full to_right = TO_FLOAT(2 * WIDTH_OF(CELLS)) - passage.x, to_bottom = TO_FLOAT(2 * HEIGHT_OF(CELLS)) - passage.y;
    full trust = clamp(min(min(min(passage.x, passage.y), to_right), to_bottom), 0.0f, 1.0f) * (1.0f - frame.reset);
    if (HAS_REACTIVE == 1) trust *= clamp(1.0f - reactive * inverse, 0.0f, 1.0f);
    passage.trust = narrow(unless_over(travel, TABLE_MAX_MOTION, trust));

    // The rest goes in pairs, which take one register each.
    full speed = unless_over(travel, TABLE_MAX_MOTION, travel / (travel + TABLE_HALF_SPEED) * trust);
    full nearest = widen(sum4(shares * nearness)) * inverse;
    full distance = unless_over(nearest, 2.0f, -TABLE_DISTANCE_PER_STOP * log2(nearest));
    real2 remembered = clamp(pair(narrow(speed), narrow(distance)), both(K(0.0f)), both(K(1.0f)));
    passage.speed = x_of(remembered);
    passage.distance = y_of(remembered);
    real2 edges = pair(narrow(unless_over(travel, TABLE_MAX_MOTION, widen(sum4(lead)))),
                       narrow(unless_over(travel, TABLE_MAX_MOTION, min(parting_x + parting_y, TABLE_MAX_MOTION))));
    passage.edges = edges / (edges + pair(K(TABLE_HALF_LEAD), K(TABLE_HALF_PARTING)));
    return passage;
}

// The history's filter: a cubic without its corners, as five bilinear taps for each pixel. The inner tap lies `nudge`
// from the pixel's place, which stays a float so that a slow pan does not drift. The arms lie on the texels before and
// after the two that it mixes. Each adds its weight of its difference from the inner tap, so flat colour stays exact in
// halves. Pairs are x, y.
STRUCT(Cubic, real2 nudge; real2 before; real2 after;);

FUNCTION Cubic warp_taps(real2 fraction) {
    real2 rest = K(1.0f) - fraction, outer = K(TABLE_WARP_SHARPNESS) * fraction * rest, middle = K(1.0f) - outer;
    real2 arm = outer * pair(y_of(middle), x_of(middle)) * both(K(1.0f) / (K(1.0f) - x_of(outer) * y_of(outer)));
    Cubic cubic;
    cubic.nudge = K(1.0f + 1.0f / TABLE_WARP_SHARPNESS) * (fraction - rest) * outer / middle;
    cubic.before = arm * rest;
    cubic.after = arm * fraction;
    return cubic;
}

// ---- The frame beside the history

// The 4x4 samples, row by row, for each channel.
STRUCT(Window, real of[64];);

// What the last frame left, read where the cell was.
STRUCT(Past,
    Pixels soft;          // the cubic's inner tap, which cannot ring
    Pixels sharpening;    // what its arms add to that
    Pixels at_samples;    // one tap where each of the middle four samples was
    real luma[16];        // the same at all samples, for FEATURE_SURROUND
    real4 memory;
    real4 hidden;         // as stored, in 0..1
    real4 hidden_around;  // the mean of four such taps, for FEATURE_HIDDEN_AROUND
);

// Weights of the first and the second of the middle samples, each at the two columns of pixels and then the two rows.
STRUCT(Spread, real4 first; real4 second;);

FUNCTION real4 spread(real4 samples, Spread weights) {
    real4 rows = for_rows(pair(part(samples, 0), part(samples, 2))) * for_columns(front(weights.first))
               + for_rows(pair(part(samples, 1), part(samples, 3))) * for_columns(front(weights.second));
    return for_columns(front(rows)) * for_rows(back(weights.first))
         + for_columns(back(rows)) * for_rows(back(weights.second));
}

FUNCTION real4 bump(real4 away) {
    real4 within = saturated(absolute(away));
    return K(1.0f) + within * within * (K(2.0f) * within - K(3.0f));
}

FUNCTION real4 luma(Pixels pixels) { return (pixels.of[0] + pixels.of[1] + pixels.of[2]) * K(1.0f / 3.0f); }

// A change of hue or of alpha counts as a change of light does. This is three times the step's size.
FUNCTION real4 total_size(Pixels differences) {
    real4 sum = absolute(differences.of[0]);
    EACH_CHANNEL(c) if (c > 0) sum += absolute(differences.of[c]);
    return sum;
}

FUNCTION real4 colour_at(Window window, int column, int row) {
    int at = 4 * row + column;
    return four(window.of[at], window.of[16 + at], window.of[32 + at], window.of[48 + at]);
}

FUNCTION real4 colour_of(Pixels pixels, int p) {
    return four(part(pixels.of[0], p), part(pixels.of[1], p), part(pixels.of[2], p), part(pixels.of[3], p));
}

// Four colours, or four columns of luma.
STRUCT(Colours, real4 of[4];);

FUNCTION real4 channel_of(Colours colours, int c) {
    return four(part(colours.of[0], c), part(colours.of[1], c), part(colours.of[2], c), part(colours.of[3], c));
}

FUNCTION real sum_of_channels(real4 colour) {
    return ALPHA == NO_ALPHA ? sum2(front(colour)) + part(colour, 2) : sum4(colour);
}

// A row of four samples at the two columns of pixels. The weights are pairs for the middle two, and for the outer two.
FUNCTION real2 weighed(real4 row, real4 inner, real4 outer) {
    return both(part(row, 1)) * front(inner) + both(part(row, 2)) * back(inner)
         + both(part(row, 0)) * front(outer) + both(part(row, 3)) * back(outer);
}

// Products of small differences are kept times the square of this, or halves would lose them.
#define LIFT 32.0f

// Sums over the nine squares of four samples, of their falling and rising diagonals' slopes. Those are the axes' slopes
// turned by 45 degrees.
STRUCT(Edge, real2 squares; real product;);

FUNCTION Edge find_edge(Colours lumas) {
    Edge edge;
    edge.squares = both(K(0.0f));
    edge.product = x_of(edge.squares);
    EACH(i, 3) EACH(j, 3) {
        real4 left = lumas.of[i] * K(LIFT), right = lumas.of[i + 1] * K(LIFT);
        real2 slopes = pair(part(right, j + 1), part(right, j)) - pair(part(left, j), part(left, j + 1));
        edge.squares += slopes * slopes;
        edge.product += x_of(slopes) * y_of(slopes);
    }
    return edge;
}

// The errors of luma at all 4x4 samples. Slip is how far they follow the slopes, as they do where something moves
// against its vectors.
STRUCT(Surround, real mean; real size; real old_range; real2 slip;);

FUNCTION Surround find_surround(Colours lumas, Past past) {
    real4 old[4], errors[4], sums[4], total = all4(K(0.0f)), sizes = total;
    real2 slip_y = front(total);
    EACH(i, 4) old[i] = four(past.luma[i], past.luma[4 + i], past.luma[8 + i], past.luma[12 + i]);
    Surround found;
    found.old_range = highest_of(max(max(old[0], old[1]), max(old[2], old[3])))
                    - lowest_of(min(min(old[0], old[1]), min(old[2], old[3])));
    EACH(i, 4) {
        real4 error = lumas.of[i] - old[i];
        total += error;
        sizes += absolute(error);
        errors[i] = error * K(LIFT * LIFT);
        sums[i] = lumas.of[i] + old[i];
        slip_y += pair(part(errors[i], 1), part(errors[i], 2)) * (back(sums[i]) - front(sums[i]));
    }
    found.slip = pair(sum4(errors[1] * (sums[2] - sums[0]) + errors[2] * (sums[3] - sums[1])), sum2(slip_y));
    found.mean = mean(total) * K(0.25f);
    found.size = mean(sizes) * K(0.25f);
    return found;
}

// What the frame alone says. `low`, `high` and `twist` are colours, and `lumas` columns of samples.
STRUCT(Filtered,
    real2 phase; Spread wide; Spread tight; real4 coverage; Colours middle; Colours lumas; Edge edge; real4 low; real4 high;
    Pixels enlarged; Pixels bend_x; Pixels bend_y; real4 twist;
);

// And what it says beside the history. On a CPU each struct lies in memory, so none holds a copy of another.
STRUCT(Cell,
    Passage passage; Surround surround; Pixels to_samples; Pixels wide_error; Pixels narrow_error;
    real4 outside; real4 new_luma; real4 old_luma; real sample_errors; real error_size; real root; real visible;
    real unrest; real age;
);

FUNCTION Filtered filter_frame(Frame frame, Place place, Window window) {
    Filtered near;
    if (FEATURE_EDGE >= 0 || FEATURE_SURROUND >= 0) EACH(i, 4) {
        Colours column;
        EACH(j, 4) column.of[j] = colour_at(window, i, j);
        near.lumas.of[i] = (channel_of(column, 0) + channel_of(column, 1) + channel_of(column, 2)) * K(1.0f / 3.0f);
    }
    if (FEATURE_EDGE >= 0) near.edge = find_edge(near.lumas);
    near.phase = pair(narrow(place.across), narrow(place.down));

    // Where the two columns of pixels lie past the first middle sample, and then the two rows.
    real2 ratio = pair(narrow(max(ratio_x(frame), 1.0f)), narrow(max(ratio_y(frame), 1.0f)));
    real4 t = for_rows(near.phase) + for_rows(K(1.0f) / ratio) * for_columns(pair(K(-0.5f), K(0.5f)));
    real4 inside = saturated(t), parabola = t * (K(0.5f) * t - K(0.5f));
    near.wide.first = K(1.0f) - inside;
    near.wide.second = inside;
    near.tight.first = bump(t * for_rows(ratio));
    near.tight.second = bump(t * for_rows(ratio) - for_rows(ratio));
    near.coverage = for_columns(front(near.tight.first + near.tight.second))
        * for_rows(back(near.tight.first + near.tight.second));

    // Catmull-Rom is a line between the middle samples, plus a parabola times their second differences.
    real4 line = join(K(1.0f) - front(t), front(t)), bend_outer = join(front(near.wide.first), front(inside));
    real4 bend_inner = K(1.0f) - K(3.0f) * bend_outer;
    real4 cubic_inner = line + for_columns(front(parabola)) * bend_inner;
    real4 cubic_outer = for_columns(front(parabola)) * bend_outer;
    // A B-spline's slope is the middle difference, less and plus these shares of the second differences.
    real2 rest = K(1.0f) - near.phase, early = K(0.5f) * rest * rest, late = K(0.5f) * near.phase * near.phase;
    real between = K(1.0f) - x_of(early) - x_of(late);
    real4 slope = four(-x_of(early), x_of(early) - between, between - x_of(late), x_of(late));

    // Down the columns first, a colour at a time. Across the rows a channel at a time, which needs no shuffle between.
    Colours rows[2], bent_rows[2];
    near.low = near.high = colour_at(window, 0, 0);
    near.twist = all4(K(0.0f));
    EACH(i, 4) {
        real4 column[4];
        EACH(j, 4) {
            column[j] = colour_at(window, i, j);
            near.low = min(near.low, column[j]);
            near.high = max(near.high, column[j]);
        }
        real4 rise = column[2] - column[1], upper = column[0] - column[1] + rise, lower = column[3] - column[2] - rise;
        EACH(j, 2) {
            bent_rows[j].of[i] = towards(upper, lower, all4(part(inside, 2 + j)));
            rows[j].of[i] = column[1] + rise * all4(part(t, 2 + j)) + bent_rows[j].of[i] * all4(part(parabola, 2 + j));
        }
        near.twist += (rise - upper * all4(y_of(early)) + lower * all4(y_of(late))) * all4(part(slope, i));
    }
    EACH_CHANNEL(c) {
        real2 value[2], bend_x[2], bend_y[2];
        EACH(j, 2) {
            real4 row = channel_of(rows[j], c);
            bend_x[j] = weighed(row, bend_inner, bend_outer);
            bend_y[j] = weighed(channel_of(bent_rows[j], c), cubic_inner, cubic_outer);
            value[j] = both(part(row, 1)) * front(line) + both(part(row, 2)) * back(line) + front(parabola) * bend_x[j];
        }
        near.enlarged.of[c] = join(value[0], value[1]);
        near.bend_x.of[c] = join(bend_x[0], bend_x[1]);
        near.bend_y.of[c] = join(bend_y[0], bend_y[1]);
    }
    EACH(p, 4) near.middle.of[p] = colour_at(window, 1 + p % 2, 1 + p / 2);
    return near;
}

FUNCTION Cell with_history(Filtered near, Passage passage, Past past) {
    Cell cell;
    real4 trust = all4(passage.trust);
    cell.passage = passage;

    // Comparing at the samples' own places tells real change from detail that lies between them.
    Colours errors;
    EACH(p, 4) errors.of[p] = (near.middle.of[p] - colour_of(past.at_samples, p)) * trust;
    real4 sizes = absolute(errors.of[0]) + absolute(errors.of[1]) + absolute(errors.of[2]) + absolute(errors.of[3]);
    cell.sample_errors = sum_of_channels(sizes);

    real4 history_sum = all4(K(0.0f));
    cell.outside = history_sum;
    EACH_CHANNEL(c) {
        real4 history = past.soft.of[c] + past.sharpening.of[c], low = all4(part(near.low, c));
        real4 high = all4(part(near.high, c));
        cell.outside += max(max(history - high, low - history), K(0.0f));
        if (c < 3) history_sum += history;
        cell.to_samples.of[c] = spread(channel_of(near.middle, c), near.tight) - near.coverage * history;
    }
    if (FEATURE_SURROUND >= 0) cell.surround = find_surround(near.lumas, past);
    EACH_CHANNEL(c) {
        cell.wide_error.of[c] = spread(channel_of(errors, c), near.wide);
        cell.narrow_error.of[c] = spread(channel_of(errors, c), near.tight);
    }

    // HDR is mixed nearly as light, so its differences are scaled to what the eye sees at this brightness.
    cell.new_luma = luma(near.enlarged);
    cell.old_luma = towards(cell.new_luma, history_sum * K(1.0f / 3.0f), trust);
    real squared = max(K(0.5f) * mean(cell.new_luma + cell.old_luma), K(0.0f)) + K(TABLE_TOE);
    cell.root = sqrt(squared);
    cell.visible = all_cells(K(1.0f));
    if (HDR == 1) cell.visible = K(0.5f) * rsqrt(squared);
    cell.error_size = sum4(total_size(cell.wide_error)) * (K(1.0f / 12.0f) * cell.visible);
    cell.unrest = part(past.memory, 0) * passage.trust;
    cell.age = part(past.memory, 1) * passage.trust;
    return cell;
}

// ---- Features

FUNCTION real magnitude(real size, real middle) { return size / (size + middle); }
FUNCTION real faintness(real size) { return size / (size + K(TABLE_FAINT)); }
FUNCTION real softsign(real value) { return value / (K(1.0f) + fabs(value)); }

FUNCTION real4 from_levels(real4 stored, real trust) {
    return stored * all4(K(255.0f / TABLE_HIDDEN_ZERO) * trust) - all4(trust);
}

// The cosine and sine of twice the angle of the cell's slope, fading to zero where it has none.
FUNCTION real2 orientation(Cell cell) {
    real2 old_rise = back(cell.old_luma) - front(cell.old_luma), old_sum = back(cell.old_luma) + front(cell.old_luma);
    real2 new_rise = back(cell.new_luma) - front(cell.new_luma), new_sum = back(cell.new_luma) + front(cell.new_luma);
    real2 across = pair(y_of(old_sum) - x_of(old_sum), y_of(new_sum) - x_of(new_sum)) * both(cell.visible);
    real2 down = pair(sum2(old_rise), sum2(new_rise)) * both(cell.visible);
    real xx = sum2(across * across), yy = sum2(down * down);
    return pair(xx - yy, K(2.0f) * sum2(across * down)) * both(K(1.0f) / (xx + yy + K(TABLE_FLAT_SLOPE)));
}

FUNCTION Inputs cell_features(INPUTS_PARAMETERS Filtered near, Cell cell, Past past) {
    real trust = cell.passage.trust, speed = cell.passage.speed, visible = cell.visible;
    real third = K(1.0f / 3.0f) * visible;
    real colour_range = sum_of_channels(near.high - near.low) * third;
    real level = mean(cell.new_luma), sample_error = K(0.25f) * cell.sample_errors * third;
    real relative = K(2.0f) / (colour_range + sample_error + K(TABLE_FLAT)), shape = relative * visible;

    Inputs inputs;
    START_INPUTS
    if (FEATURE_SURROUND >= 0) {
        Surround around = cell.surround;
        real scale = visible * trust, size = around.size * scale, old_range = around.old_range * scale;
        real per_range = K(1.0f) / (colour_range + old_range + size + K(TABLE_FLAT));
        real lowered = per_range * scale * K(1.0f / LIFT);
        GIVE_PART(FEATURE_SURROUND, 0, K(4.0f) * per_range * scale * around.mean)
        GIVE_PART(FEATURE_SURROUND, 1, faintness(size))
        GIVE_PART(FEATURE_SURROUND, 2, K(4.0f) * per_range * size)
        GIVE_PART(FEATURE_SURROUND, 3, per_range * old_range)
        GIVE_PART(FEATURE_SURROUND, 4, x_of(around.slip) * lowered * lowered)
        GIVE_PART(FEATURE_SURROUND, 5, y_of(around.slip) * lowered * lowered)
    }
    if (FEATURE_EDGE >= 0) {
        real2 squares = near.edge.squares * both(shape * K(1.0f / LIFT)) * both(shape * K(1.0f / LIFT));
        real per_strength = K(1.0f) / (sum2(squares) + K(2.0f));
        GIVE_PART(FEATURE_EDGE, 0, near.edge.product * (shape * K(1.0f / LIFT)) * (shape * K(2.0f / LIFT)) * per_strength)
        GIVE_PART(FEATURE_EDGE, 1, (x_of(squares) - y_of(squares)) * per_strength)
        GIVE_PART(FEATURE_EDGE, 2, sum2(squares) * per_strength)
    }

    real4 carried = from_levels(past.hidden, trust);
    GIVE2(FEATURE_HIDDEN, front(carried))
    GIVE2(FEATURE_MORE_HIDDEN, back(carried))
    GIVE4(FEATURE_HIDDEN_AROUND, from_levels(past.hidden_around, trust))
    GIVE(FEATURE_UNREST, K(TABLE_GAIN) * cell.unrest)
    GIVE(FEATURE_AGE, cell.age)

    real4 old = cell.old_luma - all4(level), fresh = cell.new_luma - all4(level), error = luma(cell.narrow_error);
    real4 gain = all4(K(TABLE_GAIN) * visible), outside = cell.outside * all4(trust * third);
    GIVE4(FEATURE_COVERAGE, near.coverage)
    GIVE4(FEATURE_OUTSIDE, outside / (outside + K(TABLE_FAINT)))
    GIVE4(FEATURE_HISTORY_LUMA, gain * old)
    GIVE4(FEATURE_FRAME_LUMA, gain * fresh)
    GIVE4(FEATURE_ERROR_LUMA, gain * error)
    GIVE4(FEATURE_HISTORY_SHAPE, clamp(all4(shape) * old, K(-4.0f), K(4.0f)))
    GIVE4(FEATURE_FRAME_SHAPE, all4(K(2.0f) * shape) * fresh)
    GIVE4(FEATURE_ERROR_SHAPE, all4(K(2.0f) * shape) * error)

    GIVE(FEATURE_LEVEL, HDR == 1 ? cell.root : level)
    GIVE(FEATURE_COLOUR_RANGE, colour_range / (colour_range + K(4.0f * TABLE_FAINT)))
    GIVE(FEATURE_FRAME_CONTRAST, faintness(mean(absolute(fresh)) * visible))
    GIVE(FEATURE_HISTORY_CONTRAST, faintness(mean(absolute(cell.old_luma - all4(mean(cell.old_luma)))) * visible))
    GIVE2(FEATURE_ORIENTATION, orientation(cell))
    GIVE2(FEATURE_PHASE, K(2.0f) * near.phase - K(1.0f))
    GIVE(FEATURE_DENSITY, all_cells(K(stride_x(frame) * stride_y(frame))))
    GIVE(FEATURE_HDR, all_cells(K(HDR)))

    real drift = all_cells(K(0.0f)), hue_drift = drift, mean_error = drift, sums[4];
    real usual = K(2.0f) * cell.unrest + K(TABLE_CALM);
    EACH_CHANNEL(c) {
        sums[c] = sum4(cell.wide_error.of[c]);
        drift += fabs(sums[c]);
        if (c < 3) mean_error += sums[c];
    }
    EACH(c, 3) hue_drift += fabs(sums[c] - K(1.0f / 3.0f) * mean_error);
    mean_error *= K(0.25f) * third;
    GIVE(FEATURE_MEAN_ERROR, K(TABLE_GAIN) * mean_error)
    GIVE(FEATURE_ERROR_SIZE, cell.error_size / (cell.error_size + K(2.0f * TABLE_FAINT)))
    GIVE(FEATURE_SAMPLE_ERROR, faintness(sample_error))
    GIVE(FEATURE_MISMATCH, relative * sample_error)
    GIVE(FEATURE_DRIFT, shape * K(1.0f / 12.0f) * drift)
    GIVE(FEATURE_HUE_DRIFT, shape * K(1.0f / 6.0f) * hue_drift)
    GIVE(FEATURE_SURPRISE, magnitude(cell.error_size, usual))
    GIVE(FEATURE_MEAN_SURPRISE, magnitude(fabs(mean_error), usual))

    GIVE(FEATURE_TRUST, trust)
    GIVE(FEATURE_SPEED, speed)
    GIVE(FEATURE_STILLNESS, trust * K(TABLE_CREEP) / (speed + K(TABLE_CREEP)))
    GIVE(FEATURE_SPEED_CHANGE, K(4.0f) * fabs(speed - part(past.memory, 2) * trust))
    GIVE(FEATURE_UNCOVERED, softsign(K(TABLE_UNCOVERING) * (cell.passage.distance - part(past.memory, 3))) * trust)
    GIVE(FEATURE_DEPTH_EDGE, x_of(cell.passage.edges))
    GIVE(FEATURE_MOTION_EDGE, y_of(cell.passage.edges))
    GIVE(FEATURE_WARP_BLUR, sum2(cell.passage.fraction * (K(1.0f) - cell.passage.fraction)) * (K(2.0f) * trust))
    return inputs;
}

// ---- Blending

// `picture` is also the next history, and `shown` is the same with HDR's highlights lifted. `hidden` is in 0..1.
STRUCT(Blended, Pixels picture; Pixels shown; real4 memory; real4 hidden; real kept;);

// An infinite power gives 0, as it should.
FUNCTION real4 sigmoid(real4 values) { return K(1.0f) / (K(1.0f) + exp2(K(-1.44269504f) * values)); }

FUNCTION Blended blend_cell(Filtered near, Cell cell, Past past, Outputs outputs) {
    Controls controls;
    NAME_CONTROLS
    real4 trust = all4(cell.passage.trust), let_go = sigmoid(controls.forget) * trust;
    real4 forget = K(1.0f) - trust + let_go, keep = K(1.0f) - forget;
    real4 correct = sigmoid(controls.correct);
    real4 gates = sigmoid(four(controls.follow, controls.gather, controls.clip, controls.clip));
    real4 resharpen = all4(softsign(controls.resharpen));
    real4 contrast = all4(K(TABLE_MOST_CONTRAST) * cell.passage.speed * softsign(controls.contrast));

    // A cubic B-spline is Catmull-Rom plus a sixth of its second derivative.
    real4 bend = all4(controls.bend);
    if (CONTROL_SHARPEN == 1) bend += K(1.0f) - K(2.0f) * sigmoid(controls.sharpen);
    real4 bend_x = (bend + controls.bend_x + all4(controls.stretch)) * K(1.0f / 6.0f);
    real4 bend_y = (bend + controls.bend_y - all4(controls.stretch)) * K(1.0f / 6.0f);
    real4 twist = (controls.twist + all4(controls.shear)) * K(0.5f);

    Blended blended;
    blended.picture.of[3] = blended.shown.of[3] = all4(K(1.0f));
    EACH_CHANNEL(c) {
        real4 fresh = near.enlarged.of[c] + bend_x * near.bend_x.of[c] + bend_y * near.bend_y.of[c];
        if (CONTROL_TWIST + CONTROL_SHEAR > 0) fresh += twist * all4(part(near.twist, c));

        // Summed apart and added once, since halves would round each small change to the history away.
        real4 change = past.sharpening.of[c], low = all4(part(near.low, c)), high = all4(part(near.high, c));
        if (CONTROL_RESHARPEN == 1) change += resharpen * past.sharpening.of[c];
        if (CONTROL_CONTRAST == 1) change += contrast * (past.soft.of[c] - all4(mean(past.soft.of[c])));
        if (CONTROL_FOLLOW == 1) change += all4(part(gates, 0)) * cell.wide_error.of[c];
        if (CONTROL_CORRECT == 1) change += correct * cell.narrow_error.of[c];
        if (CONTROL_GATHER == 1) change += all4(part(gates, 1)) * cell.to_samples.of[c];
        real4 old = past.soft.of[c] + change;
        if (CONTROL_CLIP == 1) change += all4(part(gates, 2)) * (min(max(old, low), high) - old);
        real4 trusted = past.soft.of[c] * trust;
        real4 mixed = trusted + (keep * change + (forget * fresh - let_go * past.soft.of[c]));

        // No pixel goes beyond both the samples and what it had. So there are no rings, and no fireflies in HDR.
        real4 had = trusted + low * (K(1.0f) - trust), lowest = min(low, had), highest = max(high, had);
        blended.picture.of[c] = blended.shown.of[c] = min(max(mixed, lowest), highest);
        if (HDR == 1 && c < 3) blended.shown.of[c] = lifted(blended.picture.of[c], lowest, highest);
    }

    real unrest = cell.unrest + K(TABLE_UNREST_RATE) * (min(cell.error_size, K(TABLE_MAX_UNREST)) - cell.unrest);
    blended.kept = mean(keep);
    real age = blended.kept * (K(TABLE_AGEING) + K(1.0f - TABLE_AGEING) * cell.age);
    blended.memory = four(unrest, age, cell.passage.speed, cell.passage.distance);
    real4 hidden = join(controls.hidden, controls.more_hidden);
    blended.hidden = (hidden / (K(1.0f) + absolute(hidden)) + K(1.0f)) * K(TABLE_HIDDEN_ZERO / 255.0f);
    return blended;
}

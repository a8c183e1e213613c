// Mixes one cell's history and the new frame as the network's controls say, and keeps the result as the next history.
// Alpha takes the same mix as colour.
//
// Reads    samples, warped
// Writes   history, if the cell is `owned`: a neighbour's margin computes it too, and only shows it

#define GREY_BIAS 1e-3f
#define MAX_DETAIL 0.125f
#define ENCODED_WHITE (6.02236781f / HDR_STOPS)

STRUCT(Controls, float4 blocks[6];);
STRUCT(Cell, float4 pixels[4];);

FUNCTION float4 sigmoid(float4 value) { return 1.0f / (1.0f + exp2(LEAST4(value * -1.44269504f, SPLAT(60.0f)))); }

// What one unit of detail adds to a cell: nothing on flat colour, and at an edge the colour that changes there.
FUNCTION float4 detail_colour(Gathered all, float4 old) {
    float4 fresh = EACH_PIXEL(LUMA, all.sharp), covariance = SPLAT(GREY_BIAS);
    float level = mean(fresh), contrast = mean(fabs(fresh - level) + fabs(old - level));
    EACH(p, 4) covariance += all.sharp[p] * (0.25f * (LANE(fresh, p) - level));
    covariance *= min(8.0f * contrast, MAX_DETAIL) / LUMA(covariance);
    covariance.w = 0.0f;
    return covariance;
}

FUNCTION Cell blend_cell(PARAMETERS int x, int y, Controls controls, bool owned) {
    float4 passage = UNPACKED_PASSAGE(warped[PASSAGE_AT(x, y)]);
    float trust = passage.x;
    float follow = sigmoid(controls.blocks[4]).x * ERROR_GAIN(trust);
    float4 keep = sigmoid(-controls.blocks[0]) * trust, correct = sigmoid(controls.blocks[1]) * ERROR_GAIN(trust), olds[4];
    Shaping shaping;
    shaping.sharpen = sigmoid(controls.blocks[2]);
    shaping.stretch = controls.blocks[4].y;
    shaping.shear = controls.blocks[4].z;
    Gathered all = gather(ARGUMENTS x, y, shaping);
    EACH(p, 4) olds[p] = TRUSTED(warped_pixel(ARGUMENTS x, y, p), all.sharp[p], trust);
    float4 detail = detail_colour(all, EACH_PIXEL(LUMA, olds));

    Cell cell;
    EACH(p, 4) {
        float4 corrected = olds[p] + follow * all.wide_error[p] + LANE(correct, p) * all.narrow_error[p];
        float4 mixed = all.enlarged[p] + (corrected - all.enlarged[p]) * LANE(keep, p);
        // The network does not see alpha change, so alpha stays within the range of the samples around.
        mixed.w = ALPHA == NO_ALPHA ? 1.0f : clamp(mixed.w, all.low.w, all.high.w);
        // A little ringing in HDR's logarithm would be a firefly.
        float4 ceiling = HDR == 1 ? MOST4(MOST4(all.high, olds[p]), SPLAT(ENCODED_WHITE)) : SPLAT(1.0f);
        // Detail is for display only: in the history, errors would feed on themselves.
        float4 shown = mixed + LANE(controls.blocks[3], p) * detail;
        cell.pixels[p] = LEAST4(MOST4(shown, SPLAT(0.0f)), ceiling);
        cell.pixels[p].w = mixed.w;
        float4 kept = LEAST4(MOST4(mixed, SPLAT(0.0f)), LEAST4(ceiling, SPLAT(1.0f)));
        kept.w = mixed.w;
        if (owned) history[PIXEL_AT(2 * x, 2 * y + p / 2) + p % 2] = TO_TEXEL(kept * WHITE);
    }
    if (owned) {
        Memory memory = unpacked_memory(warped[MEMORY_AT(x, y)]);
        float4 hidden = CLAMPED4(FLOAT4(controls.blocks[4].w, controls.blocks[5].x, 0.0f, 0.0f), -1e6f, 1e6f);
        EACH(k, UNREST) memory.fields[k] = SOFTSIGN(LANE(hidden, k));
        memory.fields[UNREST] += UNREST_RATE * (min(error_size(all, trust), MAX_UNREST) - memory.fields[UNREST]);
        memory.fields[AGE] = mean(keep) * (memory.fields[AGE] + AGEING * (1.0f - memory.fields[AGE]));
        memory.fields[SPEED] = passage.w;
        history[MEMORY_AT(x, y)] = packed_memory(memory);
    }
    return cell;
}

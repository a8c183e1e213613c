// The network's inputs for one cell, in the order that docs/model-file.md lists them.
//
// Reads    samples, warped

#define GAIN 8.0f
#define FAINT 0.03f
#define FLAT_SLOPE 2e-3f

STRUCT(Features, float4 blocks[9];);

FUNCTION float magnitude(float size) { return size / (size + FAINT); }

FUNCTION Features describe_cell(PARAMETERS int x, int y) {
    float4 passage = UNPACKED_PASSAGE(warped[PASSAGE_AT(x, y)]), olds[4];
    Shaping unused;
    unused.sharpen = SPLAT(0.0f);
    unused.stretch = unused.shear = 0.0f;
    Gathered all = gather(ARGUMENTS x, y, unused);
    EACH(p, 4) olds[p] = warped_pixel(ARGUMENTS x, y, p);
    float4 fresh = EACH_PIXEL(SAMPLE_LUMA, all.sharp), old = TRUSTED(EACH_PIXEL(LUMA, olds), fresh, passage.x);
    float error_gain = ERROR_GAIN(passage.x);
    float level = mean(fresh), mean_error = error_gain * mean(EACH_PIXEL(LUMA, all.wide_error));
    float size = error_size(all, passage.x);
    Memory memory = unpacked_memory(warped[MEMORY_AT(x, y)]);
    float unrest = memory.fields[UNREST];

    // The old and the new slope, across and down. Their products give twice the edge's angle.
    float4 slopes = FLOAT4(old.y + old.w - old.x - old.z, fresh.y + fresh.w - fresh.x - fresh.z,
                           old.z + old.w - old.x - old.y, fresh.z + fresh.w - fresh.x - fresh.y);
    float xx = dot(slopes.xy, slopes.xy), yy = dot(slopes.zw, slopes.zw), xy = dot(slopes.xy, slopes.zw);
    float fading = 1.0f / (xx + yy + FLAT_SLOPE);

    Features features;
    features.blocks[0] = GAIN * (old - level);
    features.blocks[1] = GAIN * (fresh - level);
    features.blocks[2] = GAIN * error_gain * EACH_PIXEL(SAMPLE_LUMA, all.narrow_error);
    features.blocks[3] = all.coverage;
    features.blocks[4] = FLOAT4(memory.fields[0], memory.fields[1], GAIN * unrest, memory.fields[AGE]);
    features.blocks[5] = FLOAT4(GAIN * mean_error, (xx - yy) * fading, 2.0f * xy * fading, magnitude(size));
    features.blocks[6] = passage;
    features.blocks[7] = FLOAT4(level, magnitude(mean(fabs(fresh - level))), magnitude(mean(fabs(old - mean(old)))),
                                STEP_X * STEP_Y);
    features.blocks[8] = FLOAT4(SURPRISE(size, unrest), SURPRISE(fabs(mean_error), unrest),
                                passage.x * CREEP / (passage.w + CREEP), 4.0f * fabs(passage.w - memory.fields[SPEED]));
    return features;
}

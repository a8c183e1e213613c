// From a depth buffer of any convention to what networks see.
//
// Edges    Loads take any coordinates and clamp them to the frame.
// Defines  DEPTH_KIND

// Linear in clip space's z, and larger for nearer surfaces. These two take a vector too.
#define RAW_NEARNESS(stored) \
    (DEPTH_KIND == STANDARD ? 1.0f - (stored) : DEPTH_KIND == REVERSED ? (stored) : 1.0f / (stored))
#define NEARNESS(raw) (bounded((raw) * frame.depth_gain + frame.depth_offset, 1.0f) + 1e-4f)

FUNCTION float raw_nearness(PARAMETERS int x, int y) {
    float stored = fetch_depth(ARGUMENTS clamp(x, 0, frame.width - 1), clamp(y, 0, frame.height - 1)).x;
    return RAW_NEARNESS(stored);
}

FUNCTION float nearness(PARAMETERS int x, int y) { return NEARNESS(raw_nearness(ARGUMENTS x, y)); }

// Networks see tanh(8 (L - the 3x3 mean of L)) with L = log(nearness). Written with the product of the neighbours'
// ratios to the centre, that takes one logarithm in place of nine.
#define ENCODE_DEPTH(ratio) (2.0f / (1.0f + exp2(clamp(log2(ratio) * (16.0f / 9.0f), -60.0f, 60.0f))) - 1.0f)

FUNCTION float depth_ratio(PARAMETERS int x, int y) {
    int column = clamp(x, 0, frame.width - 1), row = clamp(y, 0, frame.height - 1);
    float inverse = 1.0f / nearness(ARGUMENTS column, row), ratio = 1.0f;
    EACH(i, 3) EACH(j, 3) if (i != 1 || j != 1) ratio *= nearness(ARGUMENTS column + j - 1, row + i - 1) * inverse;
    return ratio;
}

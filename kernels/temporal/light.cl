// A cell's pixels, and HDR's way onto the step's curve and off it, as in training/temporal/light.py.

// Red, green, blue and alpha, each of the four pixels in reading order.
STRUCT(Pixels, real4 of[4];);

#define CURVE_TOP (1.0f - 1.0f / sqrt(1.0f + 2.0f * TABLE_BRIGHTEST))

FUNCTION full encoded_light(full light, float gain) {
    return min(1.0f - rsqrt(1.0f + (2.0f * gain) * light), CURVE_TOP);
}

// `scale` undoes the gain.
FUNCTION full decoded_light(full encoded, float scale) {
    full rest = 1.0f - encoded;
    return min((0.5f * scale) / (rest * rest + 1e-12f) - 0.5f * scale, min(TABLE_BRIGHTEST * scale, 65504.0f));
}

// The same light under a gain that is `change` times as high.
FUNCTION full regained(full encoded, float change) {
    full rest = 1.0f - encoded;
    return clamp(1.0f - rest * rsqrt(change + (1.0f - change) * (rest * rest)), 0.0f, 1.0f);
}

// A trace of the background costs a highlight most of its light, so pixels that it nearly fills are lifted to it.
FUNCTION real4 lifted(real4 picture, real4 lowest, real4 highest) {
    real4 bright = highest * K(1.0f / TABLE_HIGHLIGHT_SPAN) - K(TABLE_HIGHLIGHT_FROM / TABLE_HIGHLIGHT_SPAN);
    return min(picture + K(TABLE_HIGHLIGHT_LIFT) * clamp(bright, K(0.0f), K(1.0f)) * (picture - lowest), highest);
}

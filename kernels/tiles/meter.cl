// One group finds the gains that put an HDR frame on the step's curve, as training/temporal/light.py does. A frame is
// mixed with the gain that its history has, and stored with the next, so no change of exposure moves the picture.
//
// Layout   metering  x: this frame's gain; y: its inverse; z: the next gain over this one;
//                    w: the next gain, for light with no pre-exposure

#define METER_SIDE TO_INT(TABLE_METER_SIDE)
#define WIDEST_GAIN 1e18f

// The sums of the luma's eighth and fourth roots, and the highest luma.
FUNCTION float4 merged(float4 first, float4 second) {
    return FLOAT4(first.x + second.x, first.y + second.y, max(first.z, second.z), 0.0f);
}

// 0 for a black frame. The ratio of two power means is close to the geometric mean, but black does not drag it down.
FUNCTION float metered_gain(PARAMETERS int thread) {
    float4 seen = SPLAT(0.0f);
    for (int index = thread; index < METER_SIDE * METER_SIDE; index += GROUP_SIZE) {
        int x = QUOTIENT((2 * REMAINDER(index, METER_SIDE) + 1) * frame.width, 2 * METER_SIDE);
        int y = QUOTIENT((2 * QUOTIENT(index, METER_SIDE) + 1) * frame.height, 2 * METER_SIDE);
        float4 pixel = covered_pixel(ARGUMENTS x, y);
        float luma = (pixel.x + pixel.y + pixel.z) / 3.0f, root = sqrt(sqrt(luma));
        seen = merged(seen, FLOAT4(sqrt(root), root, luma, 0.0f));
    }
    staging[thread] = seen;
    BARRIER;
    for (int stride = GROUP_SIZE / 2; stride > 0; stride /= 2) {
        if (thread < stride) staging[thread] = merged(staging[thread], staging[thread + stride]);
        BARRIER;
    }
    seen = staging[0];
    if (seen.x <= 0.0f) return 0.0f;
    float typical = seen.y / seen.x;
    EACH(k, 3) typical *= typical;
    return 1.0f / max(max(TABLE_KNEE * typical, seen.z / TABLE_HEADROOM), 1.0f / WIDEST_GAIN);
}

FUNCTION void RUN(PARAMETERS int thread) {
    float wanted = metered_gain(ARGUMENTS thread), given = frame.exposure;
    if (thread != 0) return;
#ifdef USES_EXPOSURE
    if (HAS_EXPOSURE == 1 && given <= 0.0f) given = bounded(texel_exposure(ARGUMENTS 0, 0, 1).x, WIDEST_GAIN);
#endif
    if (given > 0.0f) wanted = given;
    float gain = bounded(metering[0].w, WIDEST_GAIN);
    bool afresh = frame.reset > 0.0f || gain <= 0.0f;
    float next = wanted > 0.0f ? wanted * frame.pre_exposure : afresh ? frame.pre_exposure : gain;
    next = clamp(next, 1.0f / WIDEST_GAIN, WIDEST_GAIN);
    if (afresh) gain = next;
    if (given <= 0.0f) next *= exp2(clamp((1.0f - TABLE_ADAPTATION) * log2(gain / next), -TABLE_MAX_LAG, TABLE_MAX_LAG));
    metering[0] = FLOAT4(gain / frame.pre_exposure, frame.pre_exposure / gain, next / gain, next);
}

// The resampling filter: Catmull-Rom, widened when it shrinks so that it does not alias.

FUNCTION float catmull_rom(float offset) {
    float t = min(fabs(offset), 2.0f);
    return t < 1.0f ? (1.5f * t - 2.5f) * t * t + 1.0f : ((2.5f - 0.5f * t) * t - 4.0f) * t + 2.0f;
}

// Where output pixel `place` falls: a whole source pixel and a fraction. In integers, as floats are too coarse at 8K.
STRUCT(Spot, int whole; float fraction; float narrowing; int radius;);

FUNCTION Spot find_spot(int place, int from, int to) {
    uint product = TO_UINT(place) * TO_UINT(from);
    float ratio = TO_FLOAT(from) / TO_FLOAT(to);
    float rest = TO_FLOAT(product % TO_UINT(to)) / TO_FLOAT(to) + 0.5f * ratio - 0.5f;
    Spot spot;
    spot.whole = TO_INT(product / TO_UINT(to)) + TO_INT(floor(rest));
    spot.fraction = rest - floor(rest);
    spot.narrowing = 1.0f / max(ratio, 1.0f);
    spot.radius = TO_INT(ceil(2.0f * max(ratio, 1.0f)));
    return spot;
}

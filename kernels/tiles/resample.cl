// Brings the network's picture to any size with Catmull-Rom, widened when it shrinks so that it does not alias.
//
// Edges    Taps outside the picture are left out, and the rest are weighted up.

FUNCTION float catmull_rom(float offset) {
    float t = min(fabs(offset), 2.0f);
    return t < 1.0f ? (1.5f * t - 2.5f) * t * t + 1.0f : ((2.5f - 0.5f * t) * t - 4.0f) * t + 2.0f;
}

// Where output pixel `place` falls: a whole source pixel and a fraction. In integers, as floats are too coarse at 8K.
STRUCT(Spot, int whole; float fraction; float narrowing; int reach; int stride;);

FUNCTION Spot find_spot(int place, int from, int to) {
    uint product = TO_UINT(place) * TO_UINT(from);
    float ratio = TO_FLOAT(from) / TO_FLOAT(to);
    float rest = TO_FLOAT(product % TO_UINT(to)) / TO_FLOAT(to) + 0.5f * ratio - 0.5f;
    Spot spot;
    spot.whole = TO_INT(product / TO_UINT(to)) + TO_INT(floor(rest));
    spot.fraction = rest - floor(rest);
    spot.narrowing = 1.0f / max(ratio, 1.0f);
    spot.reach = TO_INT(ceil(2.0f * max(ratio, 1.0f)));
    spot.stride = (spot.reach + 31) / 32;  // shrinking more than 16 times skips pixels, which bounds the loops
    return spot;
}

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    Spot across = find_spot(clamp(x, 0, MAP_WIDTH - 1), IN_WIDTH, MAP_WIDTH);
    Spot down = find_spot(clamp(y, 0, MAP_HEIGHT - 1), IN_HEIGHT, MAP_HEIGHT);
    int left = max(1 - across.reach, -across.whole), right = min(across.reach, IN_WIDTH - 1 - across.whole);
    int top = max(1 - down.reach, -down.whole), bottom = min(down.reach, IN_HEIGHT - 1 - down.whole);
    float4 sum = SPLAT(0.0f);
    // Six columns at a time, whose weights then serve every row. Up to a ratio of 1.5 that is all of them.
    for (int first = left; first <= right; first += 6 * across.stride) {
        float shares[6];
        int columns[6];
        EACH(k, 6) {
            int j = first + k * across.stride;
            shares[k] = j <= right ? catmull_rom((TO_FLOAT(j) - across.fraction) * across.narrowing) : 0.0f;
            columns[k] = across.whole + (j <= right ? j : right);
        }
        for (int i = top; i <= bottom; i += down.stride) {
            float4 row = SPLAT(0.0f);
            EACH(k, 6) row += shares[k] * clamp(IN0(ARGUMENTS 0, columns[k], down.whole + i), 0.0f, 1.0f);
            row.w = shares[0] + shares[1] + shares[2] + shares[3] + shares[4] + shares[5];
            sum += row * catmull_rom((TO_FLOAT(i) - down.fraction) * down.narrowing);
        }
    }
    return sum / sum.w;
}

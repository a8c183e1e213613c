// Brings the network's picture to any size down to a sixteenth, with the filter in filter.cl.
//
// Edges    Taps outside the picture are left out, and the rest are weighted up.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    Spot across = find_spot(clamp(x, 0, MAP_WIDTH - 1), IN_WIDTH, MAP_WIDTH);
    Spot down = find_spot(clamp(y, 0, MAP_HEIGHT - 1), IN_HEIGHT, MAP_HEIGHT);
    int left = max(1 - across.radius, -across.whole), right = min(across.radius, IN_WIDTH - 1 - across.whole);
    int top = max(1 - down.radius, -down.whole), bottom = min(down.radius, IN_HEIGHT - 1 - down.whole);
    float4 sum = SPLAT(0.0f);
    // Six columns at a time, whose weights then serve every row. Up to a ratio of 1.5 that is all of them.
    for (int first = left; first <= right; first += 6) {
        float shares[6];
        int columns[6];
        EACH(k, 6) {
            int j = first + k;
            shares[k] = j <= right ? catmull_rom((TO_FLOAT(j) - across.fraction) * across.narrowing) : 0.0f;
            columns[k] = across.whole + (j <= right ? j : right);
        }
        for (int i = top; i <= bottom; i++) {
            float4 row = SPLAT(0.0f);
            EACH(k, 6) row += shares[k] * clamp(IN0(ARGUMENTS 0, columns[k], down.whole + i), 0.0f, 1.0f);
            row.w = shares[0] + shares[1] + shares[2] + shares[3] + shares[4] + shares[5];
            sum += row * catmull_rom((TO_FLOAT(i) - down.fraction) * down.narrowing);
        }
    }
    return sum / sum.w;
}

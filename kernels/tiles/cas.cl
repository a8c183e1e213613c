// AMD's Contrast Adaptive Sharpening, with exact division and one weight, from green, for all channels.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    int column = min(x, frame.out_width - 1), row = min(y, frame.out_height - 1);
    float4 centre = clamp(IN0(ARGUMENTS 0, column, row), 0.0f, 1.0f), ring = SPLAT(0.0f);
    float darkest = centre.y, brightest = centre.y;
    EACH(side, 4) {
        int across = clamp(column + (side < 2 ? 2 * side - 1 : 0), 0, frame.out_width - 1);
        int down = clamp(row + (side < 2 ? 0 : 2 * side - 5), 0, frame.out_height - 1);
        float4 other = clamp(IN0(ARGUMENTS 0, across, down), 0.0f, 1.0f);
        ring += other - centre;
        darkest = min(darkest, other.y);
        brightest = max(brightest, other.y);
    }
    float amount = CAS_AMOUNT(min(darkest, 1.0f - brightest), brightest);
    ring.w = 0.0f;  // alpha is not sharpened
    return centre + CAS_WEIGHT(amount) * ring;
}

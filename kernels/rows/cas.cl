// AMD's Contrast Adaptive Sharpening, with exact division and one weight, from green, for all channels.
// It is always computed inside pack.cl, where the three channels share the work on green.

FUNCTION vec VALUE(PARAMETERS int c, int v, int x, int y) {
    int above = y > 0 ? y - 1 : y, below = y + 1 < frame.out_height ? y + 1 : y;
    ivec columns = lane_columns(strip, v, x, SCALE2);
    vec taps[2][5];  // of green, and of this channel
    EACH(i, 2) {
        int channel = i ? c : 1;
        taps[i][0] = IN0(ARGUMENTS channel, v, x, y);
        taps[i][1] = IN0(ARGUMENTS channel, v, x, above);
        taps[i][2] = IN0(ARGUMENTS channel, v, x, below);
        taps[i][3] = columns > 0 ? IN0(ARGUMENTS channel, v, x - 1, y) : taps[i][0];
        taps[i][4] = columns < frame.out_width - 1 ? IN0(ARGUMENTS channel, v, x + 1, y) : taps[i][0];
        EACH(j, 5) taps[i][j] = clamp(taps[i][j], 0.0f, 1.0f);
    }
    vec darkest = taps[0][0], brightest = taps[0][0], ring = 0.0f;
    EACH(j, 4) {
        darkest = min(darkest, taps[0][j + 1]);
        brightest = max(brightest, taps[0][j + 1]);
        ring += taps[1][j + 1] - taps[1][0];
    }
    vec amount = CAS_AMOUNT(min(darkest, 1.0f - brightest), brightest);
    return taps[1][0] + CAS_WEIGHT(amount) * ring;
}

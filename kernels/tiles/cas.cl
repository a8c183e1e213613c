// AMD's Contrast Adaptive Sharpening, with exact division and one weight, from green, for all channels.
//
// Defines  IN_FIXED_POINT

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    int column = min(x, frame.out_width - 1), row = min(y, frame.out_height - 1);
    int place = IN_PLACE(ARGUMENTS 0, column, row), pitch = IN_PLACE(ARGUMENTS 0, 0, 1) - IN_PLACE(ARGUMENTS 0, 0, 0);
    int steps[5];
    steps[0] = column > 0 ? -1 : 0;
    steps[1] = column < frame.out_width - 1 ? 1 : 0;
    steps[2] = row > 0 ? -pitch : 0;
    steps[3] = row < frame.out_height - 1 ? pitch : 0;
    steps[4] = 0;
    float4 pixels[5];
#if IN_FIXED_POINT
    EACH(k, 5) pixels[k] = IN_HELD(ARGUMENTS place + steps[k]) * (1.0f / 65535.0f);
#else
    EACH(k, 5) pixels[k] = clamp(TO_FLOAT4(IN_HELD(ARGUMENTS place + steps[k])), 0.0f, 1.0f);
#endif
    float4 centre = pixels[4], ring = (pixels[0] + pixels[1]) + (pixels[2] + pixels[3]) - 4.0f * centre;
    float darkest = centre.y, brightest = centre.y;
    EACH(k, 4) darkest = min(darkest, pixels[k].y), brightest = max(brightest, pixels[k].y);
    float amount = CAS_AMOUNT(min(darkest, 1.0f - brightest), brightest);
    ring.w = 0.0f;  // alpha is not sharpened
    return centre + CAS_WEIGHT(amount) * ring;
}

// From a single-frame network's picture back to light, with the help of the input pixels under each output pixel.

// In each channel. `covered` is the input's light by area, and the last three are encoded.
STRUCT(Footprint, floats covered; floats darkest; floats brightest; floats smoothed; floats low; floats high;);
STRUCT(Footprints, Footprint c[3]; floats alpha;);

FUNCTION floats decode_hdr(floats encoded) {
    floats root = 1.0f - encoded * (31.0f / 32.0f), square = root * root;
    return min((1.0f / (square * square) - 1.0f) / 16.0f, 65504.0f);
}

// Of four neighbours in reading order.
FUNCTION floats bilinear(floats corners[4], floats across, floats down) {
    floats upper = corners[0] + (corners[1] - corners[0]) * across;
    floats lower = corners[2] + (corners[3] - corners[2]) * across;
    return upper + (lower - upper) * down;
}

// For an output that is no smaller than the input.
FUNCTION Footprint footprint_between(Frame frame, floats light[4], floats encoded[4], floats across, floats down) {
    floats right = (across - 0.5f) * (TO_FLOAT(frame.out_width) / TO_FLOAT(frame.width)) + 0.5f;
    floats below = (down - 0.5f) * (TO_FLOAT(frame.out_height) / TO_FLOAT(frame.height)) + 0.5f;
    Footprint under;
    under.covered = bilinear(light, clamp(right, 0.0f, 1.0f), clamp(below, 0.0f, 1.0f));
    under.darkest = min(min(light[0], light[1]), min(light[2], light[3]));
    under.brightest = max(max(light[0], light[1]), max(light[2], light[3]));
    under.smoothed = bilinear(encoded, across, down);
    under.low = min(min(encoded[0], encoded[1]), min(encoded[2], encoded[3]));
    under.high = max(max(encoded[0], encoded[1]), max(encoded[2], encoded[3]));
    return under;
}

// `colour` is the network's, in 0..1.
FUNCTION Channels with_highlights(Frame frame, Channels colour, Footprints under) {
    floats spans[3], contrasts[3];
    EACH(c, 3) spans[c] = under.c[c].high - under.c[c].low;
    EACH(c, 3) contrasts[c] = under.c[c].brightest / max(under.c[c].darkest, 1.0f);
    // Light has seldom been anti-aliased, so the stronger an edge, the less of the network's sharpness it gets.
    floats edge = max(spans[0], max(spans[1], spans[2]));
    // A little blur on the curve loses most of a highlight's light. From 8 to 24 times white and its surroundings,
    // the pixels that it covers get that light back, and no others.
    floats highlight = clamp((max(contrasts[0], max(contrasts[1], contrasts[2])) - 8.0f) / 16.0f, 0.0f, 1.0f);
    EACH(c, 3) {
        Footprint own = under.c[c];
        // A little ringing on the curve is a firefly. Only sharpening leaves the input's range, and not above white.
        floats reach = min(frame.sharpness * spans[c], max(ENCODED_WHITE - own.high, 0.0f));
        floats ranged = clamp(colour.c[c], own.low - reach, own.high + reach);
        floats softened = ranged + (own.smoothed - ranged) * edge;
        floats light = decode_hdr(softened + (min(ranged, own.smoothed) - softened) * highlight);
        light += max(own.covered - light, 0.0f) * highlight;
        colour.c[c] = min(light, max(own.brightest, 1.0f));
    }
    return colour;
}

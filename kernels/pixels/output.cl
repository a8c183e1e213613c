// The way out: from the networks' RGB in 0..1 to the frame's own format.
//
// Defines  TARGET_CHANNELS, BGR, HDR, ALPHA, TARGET_GAIN (as SOURCE_GAIN in colour.cl)

FUNCTION float4 decoded(float4 colour) {
    float4 pixel = bounded4(colour, 1.0f);
    if (HDR == 1) pixel.xyz = min((exp2(pixel * HDR_STOPS) - 1.0f) / HDR_TOE, SPLAT(BRIGHTEST)).xyz;
    return pixel;
}

// `colour` is as the frame holds it, in RGBA order.
FUNCTION void write_as_frame(PARAMETERS int x, int y, float4 colour) {
    if (BGR == 1) colour = colour.zyxw;
    float grey = colour.y + (colour.x + colour.z - 2.0f * colour.y) / 3.0f;
    put(ARGUMENTS x, y, (TARGET_CHANNELS < 3 ? FLOAT4(grey, colour.w, 0.0f, 1.0f) : colour) * TARGET_GAIN);
}

// `pixel` has straight alpha, and holds light under HDR.
FUNCTION void write_pixel(PARAMETERS int x, int y, float4 pixel) {
    float alpha = ALPHA == NO_ALPHA ? 1.0f : bounded(pixel.w, 1.0f);
    float4 colour = ALPHA == PREMULTIPLIED ? pixel * alpha : pixel;
    colour.w = alpha;
    write_as_frame(ARGUMENTS x, y, colour);
}

// The way back from covered_pixel in colour.cl.
FUNCTION void write_covered(PARAMETERS int x, int y, float4 pixel) {
    if (ALPHA == STRAIGHT) pixel.xyz = min(pixel / max(pixel.w, 1e-4f), BRIGHTEST).xyz;
    write_as_frame(ARGUMENTS x, y, pixel);
}

// Networks mix logarithms. A little ringing there is a firefly, so highlights stay within their range. A little blur
// there loses most of a small highlight's light, so from a contrast of 4 to 16 the light itself is mixed instead.
#define HIGHLIGHT_FLOOR 0.25f  // so that nothing up to 1 counts as a highlight
#define HIGHLIGHT_SHARE(contrast) (((contrast) - 4.0f) / 12.0f)

FUNCTION float4 with_highlights(float4 light, Footprint around) {
    float4 low = around.low * step(SPLAT(1.0f), around.low);
    float4 ranged = clamp(light, low, max(around.high, SPLAT(1.0f)));
    float4 contrast = around.high / max(around.low, SPLAT(HIGHLIGHT_FLOOR));
    float share = clamp(HIGHLIGHT_SHARE(max(contrast.x, max(contrast.y, contrast.z))), 0.0f, 1.0f);
    return ranged + (around.mixed - ranged) * share;
}

// A single frame's alpha and highlights come from the frame itself. A temporal picture brings its own.
FUNCTION void store_pixel(PARAMETERS int x, int y, float4 colour) {
    float4 pixel = decoded(colour);
#ifdef USES_SOURCE
    if (HDR == 1 || ALPHA != NO_ALPHA) {
        Footprint around = footprint(ARGUMENTS x, y);
        if (HDR == 1) pixel = with_highlights(pixel, around);
        pixel.w = around.mixed.w;
    }
#endif
    write_pixel(ARGUMENTS x, y, pixel);
}

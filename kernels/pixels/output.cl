// The way out: from RGBA to the frame's own format.
//
// Defines  TARGET_CHANNELS, BGR, ALPHA, TARGET_GAIN (as SOURCE_GAIN in colour.cl)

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

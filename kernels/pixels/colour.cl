// The way in: from the frame's own format to the RGB in 0..1 that networks see.
//
// Edges    Loads take any coordinates and clamp them to the frame.
// Defines  SOURCE_CHANNELS, BGR, HDR, SRGB, ALPHA, SWIZZLED (where no sampler has applied the texture's swizzle),
//          SOURCE_GAIN (for samples that leave the top bits of their integers empty)

#define BLEED 3

// A sampler decodes an sRGB texture to linear light, but the networks know the stored levels.
FUNCTION float srgb_level(float light) {
    float encoded = light < 0.0031308f ? 12.92f * light : 1.055f * pow(light, 1.0f / 2.4f) - 0.055f;
    return floor(encoded * 255.0f + 0.5f) / 255.0f;
}

// As the frame holds it, in RGBA order. It must lie inside the frame.
FUNCTION float4 frame_pixel(PARAMETERS int x, int y) {
    float4 pixel = fetch_source(ARGUMENTS x, y);
#ifdef SWIZZLED
    pixel = SWIZZLED(pixel);
#endif
    if (SRGB == 1) pixel = FLOAT4(srgb_level(pixel.x), srgb_level(pixel.y), srgb_level(pixel.z), pixel.w);
    pixel *= SOURCE_GAIN;
    if (SOURCE_CHANNELS < 3) pixel = pixel.xxxy;
    return BGR == 1 ? pixel.zyxw : pixel;
}

// With premultiplied alpha, unless that is independent. A temporal model accumulates this.
FUNCTION float4 covered_pixel(PARAMETERS int x, int y) {
    float4 pixel = frame_pixel(ARGUMENTS x, y);
    if (SOURCE_IS_UNIT == 0) pixel = bounded4(pixel, BRIGHTEST);
    if (ALPHA == STRAIGHT) pixel.xyz *= pixel.w;
    return pixel;
}

FUNCTION float4 straight_pixel(PARAMETERS int x, int y) {
    float4 pixel = frame_pixel(ARGUMENTS clamp(x, 0, frame.width - 1), clamp(y, 0, frame.height - 1));
    if (ALPHA == PREMULTIPLIED && pixel.w > 0.0f) pixel.xyz /= min(pixel.w, 1.0f);
    return bounded4(pixel, BRIGHTEST);
}

// A transparent pixel takes its visible neighbours' colour, so that its own cannot seep out as a fringe.
FUNCTION float4 bled_pixel(PARAMETERS int x, int y) {
    float4 pixel = straight_pixel(ARGUMENTS x, y), sum = SPLAT(0.0f);
    if (ALPHA < STRAIGHT || pixel.w > 0.0f) return pixel;
    for (int i = -BLEED; i <= BLEED; i++)
        for (int j = -BLEED; j <= BLEED; j++) {
            float4 other = straight_pixel(ARGUMENTS x + j, y + i);
            float spread = TO_FLOAT(max(i * i + j * j, 1));
            sum += FLOAT4(other.x, other.y, other.z, 1.0f) * (other.w / (spread * spread));
        }
    if (sum.w > 1e-20f) pixel.xyz = sum.xyz / sum.w;
    return pixel;
}

FUNCTION float4 load_pixel(PARAMETERS int x, int y) {
    float4 pixel = bled_pixel(ARGUMENTS clamp(x, 0, frame.width - 1), clamp(y, 0, frame.height - 1));
    if (HDR == 1) pixel.xyz = ENCODE_HDR(pixel).xyz;
    return pixel;
}

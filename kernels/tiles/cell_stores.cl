// Keeps a blended cell for the next frame, and shows it unless sharpening follows.

// Some drivers cut a float to a half, and a history that is cut at every frame grows dark. No value here is negative.
FUNCTION float nearest_half(float value) { return FROM_BITS((BITS(value) + 0x1000u) & 0xffffe000u); }

FUNCTION float4 nearest_halves(float4 values) {
    return FLOAT4(nearest_half(values.x), nearest_half(values.y), nearest_half(values.z), nearest_half(values.w));
}

// One colour channel. `change` is that of HDR's gain.
FUNCTION float to_keep(float value, float change) {
    if (HDR == 1) return nearest_half(regained(value, change));
    return HALF_MATH == 0 ? nearest_half(value) : value;
}

FUNCTION void store_cell(PARAMETERS int x, int y, Blended blended) {
    float4 metered = SPLAT(1.0f);
#ifdef USES_GAINS
    metered = gains[0];
#endif
#ifdef USES_NEXT_HISTORY
    EACH(p, 4) {
        float4 pixel = pixel_of(blended.picture, p);
        if (HALF_MATH == 0) pixel.w = nearest_half(pixel.w);
        pixel = FLOAT4(to_keep(pixel.x, metered.z), to_keep(pixel.y, metered.z), to_keep(pixel.z, metered.z), pixel.w);
        STORE_IMAGE(next_history, 2 * x + p % 2, 2 * y + p / 2, pixel);
    }
    float4 remembered = TO_FLOAT4(blended.memory);
    STORE_IMAGE(next_memory, x, y, HALF_MATH == 0 ? nearest_halves(remembered) : remembered);
#endif
#ifdef USES_NEXT_HIDDEN
    STORE_IMAGE(next_hidden, x, y, TO_FLOAT4(blended.hidden));
#endif
#ifdef USES_KEPT
    STORE_IMAGE(kept, x, y, SPLAT(widen(blended.kept)));
#endif
#ifdef USES_TARGET
    if (SHARPENED == 0) show_cell(ARGUMENTS x, y, blended.shown, metered.y);
#endif
}

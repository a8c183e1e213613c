// Between a cell's channels and the pixels of images.

// From four pixels' colours to each channel's four pixels.
FUNCTION Pixels by_channel(real4 first, real4 second, real4 third, real4 fourth) {
    Pixels pixels;
    EACH(c, 4) pixels.of[c] = four(part(first, c), part(second, c), part(third, c), part(fourth, c));
    return pixels;
}

FUNCTION float4 pixel_of(Pixels pixels, int p) {
    return TO_FLOAT4(four(part(pixels.of[0], p), part(pixels.of[1], p), part(pixels.of[2], p), part(pixels.of[3], p)));
}

#ifdef USES_TARGET
// The output may end within the cell. `scale` undoes HDR's gain.
FUNCTION void show_cell(PARAMETERS int x, int y, Pixels pixels, float scale) {
    EACH(p, 4) {
        int column = 2 * x + p % 2, row = 2 * y + p / 2;
        float4 pixel = pixel_of(pixels, p);
        if (ALPHA == NO_ALPHA) pixel.w = 1.0f;
        if (HDR == 1)
            pixel = FLOAT4(decoded_light(pixel.x, scale), decoded_light(pixel.y, scale), decoded_light(pixel.z, scale), pixel.w);
        if ((p % 2 == 0 || column < frame.out_width) && (p / 2 == 0 || row < frame.out_height))
            write_covered(ARGUMENTS column, row, pixel);
    }
}
#endif

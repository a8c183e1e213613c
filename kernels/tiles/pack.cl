// Writes the picture in the frame's format. Neighbouring threads write neighbouring pixels.
//
// Inputs   IN1, for a thumbnail with alpha or HDR: the frame's own mean under each output pixel

FUNCTION void RUN(PARAMETERS int thread) {
    FOR_PIECES(index, COLUMNS * ROWS) {
        int x = LEFT + REMAINDER(index, COLUMNS), y = TOP + QUOTIENT(index, COLUMNS);
        if (x >= frame.out_width || y >= min(BOTTOM, frame.out_height)) continue;
#ifdef IN1
        float4 pixel = bounded4(IN0(ARGUMENTS 0, x, y), 1.0f), mean = IN1(ARGUMENTS 0, x, y);
        if (HDR == 1) pixel = mean;  // a mean on the curve has lost the highlights' light
        pixel.w = mean.w;
        write_pixel(ARGUMENTS x, y, pixel);
#else
        store_pixel(ARGUMENTS x, y, IN0(ARGUMENTS 0, x, y));
#endif
    }
}

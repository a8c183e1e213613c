// A shuffle, plus a bilinear enlargement by 2, plus a bias: the end of the tiers' networks. A thread makes the four
// pixels of a place, which then share their loads. shuffle.cl, resize.cl and add.cl give the same a pixel at a time.
//
// Inputs   IN0, what is shuffled; IN1, what is enlarged
// Defines  PACKS (it writes the output itself, in pack.cl's place)

FUNCTION void RUN(PARAMETERS int thread) {
    const int across = COLUMNS / 2 + HALO % 2, down = ROWS / 2 + HALO % 2;
    FOR_PIECES(index, across * down) {
        int x = (LEFT >> 1) + REMAINDER(index, across), y = (TOP >> 1) + QUOTIENT(index, across);
        if (2 * x >= RIGHT || 2 * y >= BOTTOM) continue;
        float4 rows[3][2];
        EACH(i, 3) {
            float4 middle = IN1(ARGUMENTS 0, x, y + i - 1);
            EACH(side, 2) rows[i][side] = middle + (IN1(ARGUMENTS 0, x + 2 * side - 1, y + i - 1) - middle) * 0.25f;
        }
        float4 red = IN0(ARGUMENTS 0, x, y), green = IN0(ARGUMENTS 1, x, y), blue = IN0(ARGUMENTS 2, x, y);
        EACH(p, 4) {
            int column = 2 * x + p % 2, row = 2 * y + p / 2;
            float4 near = rows[1][p % 2], pixel = near + (rows[p / 2 * 2][p % 2] - near) * 0.25f + WEIGHT(0);
            pixel = FLOAT4(pixel.x + lane(red, p), pixel.y + lane(green, p), pixel.z + lane(blue, p), 0.0f);
#if PACKS
            if (column < frame.out_width && row < frame.out_height) store_pixel(ARGUMENTS column, row, pixel);
#else
            if (HALO % 2 == 0 || (column >= LEFT && column < RIGHT && row >= TOP && row < BOTTOM))
                WRITE(ARGUMENTS 0, column, row, pixel);
#endif
        }
    }
}

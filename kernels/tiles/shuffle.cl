// Pixel shuffle by 2. The four lanes of input block c are the four sub-pixels of channel c.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    float values[4];
    EACH(c, 4) {
        values[c] = 0.0f;
        if (4 * block + c < CHANNELS)
            values[c] = lane(IN0(ARGUMENTS 4 * block + c, x >> 1, y >> 1), 2 * (y & 1) + (x & 1));
    }
    return FLOAT4(values[0], values[1], values[2], values[3]);
}

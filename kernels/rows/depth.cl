// The encoded depth buffer.

STAGE RUN(PARAMETERS int unused) {
    if (IDLE) return;
    EACH_ROW(y, 1) {
        for (int i = 0; i < 4 * WIDTH * strip.vectors; i++)
            *PLACE(ARGUMENTS 0, 0, i, y) = depth_ratio(ARGUMENTS strip.x + i, y);
        for (int v = 0; v < strip.vectors; v++) for (int x = 0; x < 4; x++)
            WRITE(ARGUMENTS 0, v, x, y, ENCODE_DEPTH(READ(ARGUMENTS 0, v, x, y)));
    }
}

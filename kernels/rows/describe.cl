// A temporal network's input, a cell at a time.

STAGE RUN(PARAMETERS int unused) {
    if (IDLE) return;
    EACH_ROW(y, 1) for (int i = 0; i < 4 * WIDTH * strip.vectors; i++) {
        Features features = {{0}};
        if ((uint)(strip.x + i) < (uint)MAP_WIDTH && (uint)y < (uint)MAP_HEIGHT)
            features = describe_cell(ARGUMENTS strip.x + i, y);
        global float *first = PLACE(ARGUMENTS 0, 0, i, y);
        EACH(c, CHANNELS) first[c * CHANNEL_PITCH] = features.blocks[c / 4][c % 4];
    }
}

// A temporal network's input, where the network has launches of its own. WRITE stores zeros outside the frame.

FUNCTION void RUN(PARAMETERS int thread) {
    Corner corner = share_samples(ARGUMENTS thread);
    int x = tile.x + REMAINDER(thread, TILE_WIDTH), y = tile.y + QUOTIENT(thread, TILE_WIDTH);
    if (x >= RIGHT || y >= BOTTOM) return;
    Inputs inputs = describe_cell(ARGUMENTS x, y, corner).inputs;
    EACH(block, BLOCKS) {
        real values[4];
        EACH(k, 4) values[k] = 4 * block + k < CHANNELS ? inputs.of[min(4 * block + k, CHANNELS - 1)] : K(0.0f);
        HOLD(ARGUMENTS block, x, y, 0, four(values[0], values[1], values[2], values[3]));
    }
}

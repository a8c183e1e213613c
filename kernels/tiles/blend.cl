// The end of a temporal frame whose network has launches of its own. Gathering again costs less than keeping a cell.

FUNCTION void RUN(PARAMETERS int thread) {
    Corner corner = share_samples(ARGUMENTS thread);
    int x = tile.x + REMAINDER(thread, TILE_WIDTH), y = tile.y + QUOTIENT(thread, TILE_WIDTH);
    if (x >= MAP_WIDTH || y >= min(BOTTOM, MAP_HEIGHT)) return;
    Outputs outputs;
    EACH(block, IN_BLOCKS) {
        real4 values = TO_REAL4(IN0(ARGUMENTS block, x, y));
        EACH(k, 4) if (4 * block + k < CONTROL_COUNT) outputs.of[4 * block + k] = part(values, k);
    }
    Described described = describe_cell(ARGUMENTS x, y, corner);
    store_cell(ARGUMENTS x, y, blend_cell(described.near, described.cell, described.past, outputs));
}

// A whole temporal frame, where the network is a chain of 1x1 layers: each thread runs it for its own cell.
//
// Defines  LAYERS (the calls of cell_layer.cl)

FUNCTION void RUN(PARAMETERS int thread) {
    Corner corner = share_samples(ARGUMENTS thread);
    int x = tile.x + REMAINDER(thread, TILE_WIDTH), y = tile.y + QUOTIENT(thread, TILE_WIDTH);
    if (x >= MAP_WIDTH || y >= MAP_HEIGHT) return;
    Described described = describe_cell(ARGUMENTS x, y, corner);
    Layer layer = described.inputs;
    LAYERS
    Outputs outputs;
    EACH(b, (CONTROL_COUNT + 3) / 4) EACH(k, 4)
        if (4 * b + k < CONTROL_COUNT) outputs.of[4 * b + k] = part(layer.blocks[b], k);
#ifdef WAITING_AT
    described.near = taken_back(ARGUMENTS x, y, described.near);
#endif
    store_cell(ARGUMENTS x, y, blend_cell(described.near, described.cell, described.past, outputs));
}

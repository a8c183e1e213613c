// A whole temporal frame, where the network is a chain of 1x1 layers: each thread runs it for its own cells.
//
// Work     Three threads, the BATCH, go through each part of the step in turn, and share each load of a weight.
// Layout   weights  for each layer and each block of its outputs: their biases, then their weights for each input
// Defines  LAYERS (the calls of run_layer), WIDEST (of any layer), LAST_MAP, CACHE_AT

STRUCT(Map, vec of[WIDEST][BATCH];);

// Registers hold the sums of `block` outputs, which is at most 8.
FUNCTION void run_layer(global const float *weight, const Map *from, int inputs, Map *to, int outputs, int block,
                        int activation) {
    ROLLED for (int first = 0; first < outputs; first += block) {
        vec sums[8][BATCH];
        EACH(o, 8) if (o < block) EACH(b, BATCH) sums[o][b] = weight[o];
        weight += block;
        _Pragma("unroll 4") for (int i = 0; i < inputs; i++, weight += block)
            EACH(o, 8) if (o < block) EACH(b, BATCH) sums[o][b] += from->of[i][b] * weight[o];
        EACH(o, 8) if (o < block) EACH(b, BATCH)
            to->of[first + o][b] = activation == RELU ? max(sums[o][b], 0.0f) : sums[o][b];
    }
}

// The layers take turns at the two maps. The features are in the first, and the controls end in LAST_MAP.
APART void run_network(global const float *weights, Map *maps) { LAYERS }

APART void RUN(PARAMETERS int unused) {
    Loaded loaded[BATCH];
    Map maps[2];
    const vec *controls = maps[LAST_MAP].of[0];
    EACH_ROW(y, 1) if (y < strip.bottom) {
        const CellRow row = cell_row(ARGUMENTS ring_memory + CACHE_AT, strip.x, y, own_columns(frame, strip));
        for (int first = 0; first * WIDTH < row.count; first += BATCH) {
            int threads[BATCH];  // at a row's end, the last one repeats
            EACH(b, BATCH) threads[b] = min(first + b, (row.count - 1) / WIDTH);
            EACH(b, BATCH) load_cells(ARGUMENTS &row, threads[b], loaded + b);
            const Filtered near[BATCH] = {filter_cells(frame, &row, threads[0], loaded),
                                          filter_cells(frame, &row, threads[1], loaded + 1),
                                          filter_cells(frame, &row, threads[2], loaded + 2)};
            const Cell cells[BATCH] = {compare_cells(loaded, near), compare_cells(loaded + 1, near + 1),
                                       compare_cells(loaded + 2, near + 2)};
            EACH(b, BATCH) describe_cells(frame, loaded + b, near + b, cells + b, maps[0].of[0] + b, BATCH);
            run_network(weights, maps);
            EACH(b, BATCH)
                blend_cells(ARGUMENTS &row, threads[b], loaded + b, near + b, cells + b, controls + b, BATCH);
        }
    }
}

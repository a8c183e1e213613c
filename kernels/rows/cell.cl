// A whole temporal frame, where the network is a chain of 1x1 layers: each thread runs it for its own cells.
//
// Layout   weights  for each layer and each block of its outputs: their biases, then their weights for each input
// Defines  LAYERS (the calls of run_layer), WIDEST (of any layer), CACHE_AT

// Registers hold the sums of `block` outputs.
FUNCTION void run_layer(global const float *weight, const vec *from, int inputs, vec *to, int outputs, int block,
                        int activation) {
    ROLLED for (int first = 0; first < outputs; first += block) {
        vec sums[24];
        EACH(o, 24) if (o < block) sums[o] = *weight++;
        _Pragma("unroll 4") for (int i = 0; i < inputs; i++) EACH(o, 24) if (o < block) sums[o] += from[i] * *weight++;
        EACH(o, 24) if (o < block) to[first + o] = activation == RELU ? max(sums[o], 0.0f) : sums[o];
    }
}

// The layers take turns at the two maps. The features are in the first, and the controls end in map LAST_MAP.
APART void run_network(global const float *weights, vec maps[2][WIDEST]) { LAYERS }

APART void RUN(PARAMETERS int unused) {
    EACH_ROW(y, 1) if (y < strip.bottom) {
        const CellRow row = cell_row(ARGUMENTS ring_memory + CACHE_AT, strip.x, y, own_columns(frame, strip));
        for (int thread = 0; thread * WIDTH < row.count; thread++) {
            const Described described = describe_cells(ARGUMENTS &row, thread);
            vec maps[2][WIDEST];
            EACH(k, FEATURE_COUNT) maps[0][k] = described.inputs.of[k];
            run_network(weights, maps);
            Outputs outputs;
            EACH(k, CONTROL_COUNT) outputs.of[k] = maps[LAST_MAP][k];
            store_cells(ARGUMENTS &row, thread, blend_cell(described.cell, outputs));
        }
    }
}

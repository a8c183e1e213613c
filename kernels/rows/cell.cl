// A whole temporal frame, where the network is a chain of 1x1 layers: each thread runs it for its own cells.
//
// Work     Three threads, the BATCH, go through each part of the step in turn, and share each load of a weight.
// Layout   weights  for each layer and each block of its outputs: their biases, then their weights for each input
// Defines  LAYERS (the calls of run_layer), WIDEST (of any layer), LAST_MAP, CACHE_AT

STRUCT(Map, vec of[BATCH][WIDEST];);

// Registers hold the sums of `block` outputs, which is at most 8. The threads' inputs lie `pitch` vectors apart.
FUNCTION void run_layer(global const float *weight, const vec *from, int pitch, int inputs, Map *to, int outputs,
                        int block, int activation) {
    ROLLED for (int first = 0; first < outputs; first += block) {
        vec sums[8][BATCH];
        EACH(o, 8) if (o < block) EACH(b, BATCH) sums[o][b] = weight[o];
        weight += block;
        _Pragma("unroll 4") for (int i = 0; i < inputs; i++, weight += block)
            EACH(o, 8) if (o < block) EACH(b, BATCH) sums[o][b] += from[b * pitch + i] * weight[o];
        EACH(o, 8) if (o < block) EACH(b, BATCH)
            to->of[b][first + o] = activation == RELU ? max(sums[o][b], 0.0f) : sums[o][b];
    }
}

// The layers take turns at the two maps. The controls end in LAST_MAP.
APART void run_network(global const float *weights, const Inputs *features, Map *maps) { LAYERS }

#define EACH_THREAD(call) {call(0), call(1), call(2)}  // as initialisers, since an assignment would copy
#define FILTER(b) filter_cells(frame, &row, threads[b], loaded + b)
#define COMPARE(b) compare_cells(loaded + b, near + b)
#define DESCRIBE(b) describe_cells(frame, loaded + b, near + b, cells + b)

APART void RUN(PARAMETERS int unused) {
    Loaded loaded[BATCH];
    Map maps[2];
    EACH_ROW(y, 1) if (y < strip.bottom) {
        const CellRow row = cell_row(ARGUMENTS ring_memory + CACHE_AT, strip.x, y, own_columns(frame, strip));
        for (int first = 0; first * WIDTH < row.count; first += BATCH) {
            int threads[BATCH];  // at a row's end, the last one repeats
            EACH(b, BATCH) threads[b] = min(first + b, (row.count - 1) / WIDTH);
            EACH(b, BATCH) follow_cells(ARGUMENTS &row, threads[b], loaded + b);
            EACH(b, BATCH) load_past(ARGUMENTS loaded + b);
            const Filtered near[BATCH] = EACH_THREAD(FILTER);
            const Cell cells[BATCH] = EACH_THREAD(COMPARE);
            const Inputs features[BATCH] = EACH_THREAD(DESCRIBE);
            run_network(weights, features, maps);
            EACH(b, BATCH)
                blend_cells(ARGUMENTS &row, threads[b], loaded + b, near + b, cells + b, maps[LAST_MAP].of[b]);
        }
    }
}

// A temporal network's input, where the network has stages of its own. Four threads make a vector of each phase.
//
// Defines  CACHE_AT

APART void RUN(PARAMETERS int unused) {
    EACH_ROW(y, 1) {
        if (y < strip.top - HALO || y >= strip.bottom + HALO) continue;
        if (y < 0 || y >= MAP_HEIGHT) {
            for (int c = 0; c < CHANNELS; c++) for (int v = 0; v < strip.vectors; v++) EACH(x, 4)
                WRITE(ARGUMENTS c, v, x, y, 0.0f);
            continue;
        }
        const CellRow row = cell_row(ARGUMENTS ring_memory + CACHE_AT, strip.x, y, 4 * WIDTH * strip.vectors);
        for (int v = 0; v < strip.vectors; v++) {
            vec features[CHANNELS][4];
            ROLLED for (int k = 0; k < 4; k++) {
                Loaded loaded;
                follow_cells(ARGUMENTS &row, 4 * v + k, &loaded);
                load_past(ARGUMENTS &loaded);
                const Filtered near = filter_cells(frame, &row, 4 * v + k, &loaded);
                const Cell cell = compare_cells(&loaded, &near);
                const Inputs inputs = describe_cells(frame, &loaded, &near, &cell);
                EACH(c, CHANNELS) features[c][k] = inputs.of[c];
            }
            ROLLED for (int c = 0; c < CHANNELS; c++) {
                uvec phases[4];
                EACH(k, 4) phases[k] = AS(uvec, features[c][k]);
                split_phases(phases, 4);
                EACH(x, 4) WRITE(ARGUMENTS c, v, x, y, AS(vec, phases[x]));
            }
        }
    }
}

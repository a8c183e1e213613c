// The end of a temporal frame whose network has stages of its own. Gathering again costs less than keeping a cell.
//
// Layout   staging  past the patch, a row of each control in the order of the cells
// Defines  CACHE_AT

APART void RUN(PARAMETERS int unused) {
    global float *controls = STAGING + PATCH_FLOATS;
    EACH_ROW(y, 1) {
        if (y < strip.top || y >= strip.bottom) continue;
        const int first = strip.x + STRIP_HALO;
        const CellRow row = cell_row(ARGUMENTS ring_memory + CACHE_AT, first, y, own_columns(frame, strip));
        ROLLED for (int c = 0; c < CONTROL_COUNT; c++) for (int v = 0; v < strip.vectors; v++) {
            uvec phases[4];
            EACH(x, 4) phases[x] = AS(uvec, IN0(ARGUMENTS c, v, x, y));
            store_phases(controls + 4 * (c * LANES + v * WIDTH), phases, 4);
        }
        for (int thread = 0; thread * WIDTH < row.count; thread++) {
            Loaded loaded;
            follow_cells(ARGUMENTS &row, thread, &loaded);
            load_past(ARGUMENTS &loaded);
            const Filtered near = filter_cells(frame, &row, thread, &loaded);
            const Cell cell = compare_cells(&loaded, &near);
            vec own[CONTROL_COUNT];
            EACH(c, CONTROL_COUNT)
                own[c] = *(global unaligned_vec *)(controls + 4 * c * LANES + STRIP_HALO + thread * WIDTH);
            blend_cells(ARGUMENTS &row, thread, &loaded, &near, &cell, own);
        }
    }
}

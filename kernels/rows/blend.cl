// A temporal model's picture, a cell at a time, so MARGIN is even.
//
// Layout   staging  [control][phase][LANES] of one row of cells

STAGE RUN(PARAMETERS int unused) {
    const int left = max(STRIP_MARGIN - MARGIN / 2, -strip.x);
    const int right = min(STRIP_MARGIN + STRIP_STEP + MARGIN / 2, CELLS_ACROSS - strip.x);
    EACH_ROW(y, 2) {
        if (y < max(2 * strip.top - MARGIN, 0) || y >= min(2 * strip.bottom + MARGIN, MAP_HEIGHT)) continue;
        for (int v = 0; v < strip.vectors; v++) EACH(c, IN_CHANNELS) EACH(x, 4)
            ((global vec *)STAGING)[(c * 4 + x) * VECTORS + v] = IN0(ARGUMENTS c, v, x, y >> 1);
        bool own_row = y >= 2 * strip.top && y < 2 * strip.bottom;
        for (int i = left; i < right; i++) {
            Controls controls = {{0}};
            global const float *first = STAGING + (uint)i % 4 * LANES + (uint)i / 4;
            EACH(c, IN_CHANNELS) controls.blocks[c / 4][c % 4] = first[c * 4 * LANES];
            bool owned = own_row && i >= STRIP_MARGIN && i < STRIP_MARGIN + STRIP_STEP;
            Cell cell = blend_cell(ARGUMENTS strip.x + i, y >> 1, controls, owned);
            EACH(p, 4) EACH(c, CHANNELS) *PLACE(ARGUMENTS c, 0, 2 * i + p % 2, y + p / 2) = cell.pixels[p][c];
        }
    }
}

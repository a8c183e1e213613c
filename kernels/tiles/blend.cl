// A temporal model's picture. An item makes the four pixels of a cell, so MARGIN is even.
//
// Defines  PACKS (no stage follows, so it writes the output itself), CONTROLS_AT_ONCE (IN0 is controls.cl)

FUNCTION void RUN(PARAMETERS int item) {
    FOR_PIECES(index, COLUMNS * ROWS / 4) {
        int x = LEFT + REMAINDER(index, COLUMNS / 2) * 2, y = TOP + QUOTIENT(index, COLUMNS / 2) * 2;
        if (x >= RIGHT || y >= BOTTOM || !INSIDE(x, y)) continue;
#if CONTROLS_AT_ONCE
        Controls controls = IN0(ARGUMENTS x >> 1, y >> 1);
#else
        Controls controls;
        EACH(block, IN_BLOCKS) controls.blocks[block] = IN0(ARGUMENTS block, x >> 1, y >> 1);
#endif
        bool owned = MARGIN == 0 || IN_TILE(x, y);
        Cell cell = blend_cell(ARGUMENTS x >> 1, y >> 1, controls, owned);
        EACH(p, 4) {
            int column = x + p % 2, row = y + p / 2;
#if PACKS
            float4 pixel = HDR == 1 ? decoded(cell.pixels[p]) : cell.pixels[p];
            if (column < frame.out_width && row < frame.out_height) write_pixel(ARGUMENTS column, row, pixel);
#else
            WRITE(ARGUMENTS 0, column, row, cell.pixels[p]);
#endif
        }
    }
}

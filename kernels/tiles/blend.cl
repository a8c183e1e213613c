// A temporal model's picture. An item makes the four pixels of a cell, so MARGIN is even.
//
// Defines  PACKS (no stage follows, so it writes the output itself)

FUNCTION void RUN(PARAMETERS int item) {
    for (int index = item; index < COLUMNS * ROWS / 4; index += GROUP_SIZE) {
        int x = LEFT + index % (COLUMNS / 2) * 2, y = TOP + index / (COLUMNS / 2) * 2;
        if (x >= RIGHT || y >= BOTTOM || !INSIDE(x, y)) continue;
        Controls controls;
        EACH(block, IN_BLOCKS) controls.blocks[block] = IN0(ARGUMENTS block, x >> 1, y >> 1);
        bool owned = x >= LEFT + MARGIN && x < RIGHT - MARGIN && y >= TOP + MARGIN && y < BOTTOM - MARGIN;
        Cell cell = blend_cell(ARGUMENTS x >> 1, y >> 1, controls, owned);
        EACH(p, 4) {
            int column = x + p % 2, row = y + p / 2;
#if PACKS
            if (column < frame.out_width && row < frame.out_height) store_pixel(ARGUMENTS column, row, cell.pixels[p]);
#else
            WRITE(ARGUMENTS 0, column, row, cell.pixels[p]);
#endif
        }
    }
}

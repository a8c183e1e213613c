// Moves the history, a cell for each item at a time. It runs once, before any band overwrites the history.

FUNCTION void RUN(PARAMETERS int item) {
    for (int index = item; index < COLUMNS * ROWS; index += GROUP_SIZE) {
        int x = LEFT + index % COLUMNS, y = TOP + index / COLUMNS;
        if (INSIDE(x, y)) warp_cell(ARGUMENTS x, y);
    }
}

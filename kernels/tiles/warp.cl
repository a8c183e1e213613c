// Moves the history, a cell for each item at a time. It runs once, before any band overwrites the history.

FUNCTION void RUN(PARAMETERS int item) {
    FOR_PIECES(index, COLUMNS * ROWS) {
        int x = LEFT + REMAINDER(index, COLUMNS), y = TOP + QUOTIENT(index, COLUMNS);
        if (index < COLUMNS * ROWS && INSIDE(x, y)) warp_cell(ARGUMENTS x, y);
    }
}

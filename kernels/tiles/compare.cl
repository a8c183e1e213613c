// Compares the frame with the history, for the render rows that the band's cells read. Tiles count from the first.

FUNCTION void RUN(PARAMETERS int item) {
    int top = FIRST_SAMPLE_ROW + TOP - frame.band_top, end = min(top + ROWS, END_SAMPLE_ROW);
    if (top >= end) return;  // there are tiles enough for a render as large as the display
    FOR_PIECES(index, COLUMNS * ROWS) {
        int x = LEFT + REMAINDER(index, COLUMNS), y = top + QUOTIENT(index, COLUMNS);
        if (x < frame.width && y < end) compare_sample(ARGUMENTS x, y);
    }
}

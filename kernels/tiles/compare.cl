// Compares the frame with the history, for the render rows that the band's cells read. Tiles count from the first.

FUNCTION void RUN(PARAMETERS int item) {
    int top = FIRST_SAMPLE_ROW + TOP - frame.band_top, end = END_SAMPLE_ROW;
    for (int index = item; index < COLUMNS * ROWS; index += GROUP_SIZE) {
        int x = LEFT + index % COLUMNS, y = top + index / COLUMNS;
        if (x < frame.width && y < end) compare_sample(ARGUMENTS x, y);
    }
}

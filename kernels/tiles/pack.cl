// Writes the picture in the frame's format. Neighbouring items write neighbouring pixels.

FUNCTION void RUN(PARAMETERS int item) {
    for (int index = item; index < COLUMNS * ROWS; index += GROUP_SIZE) {
        int x = LEFT + index % COLUMNS, y = TOP + index / COLUMNS;
        if (x < MAP_WIDTH && y < min(BOTTOM, MAP_HEIGHT)) store_pixel(ARGUMENTS x, y, IN0(ARGUMENTS 0, x, y));
    }
}

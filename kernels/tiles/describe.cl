// A temporal network's input. An item makes every block of a cell.

FUNCTION void RUN(PARAMETERS int item) {
    FOR_PIECES(index, COLUMNS * ROWS) {
        int x = LEFT + REMAINDER(index, COLUMNS), y = TOP + QUOTIENT(index, COLUMNS);
        if (x >= RIGHT || y >= BOTTOM) continue;
        // WRITE stores zeros outside the frame.
        Features features = describe_cell(ARGUMENTS clamp(x, 0, MAP_WIDTH - 1), clamp(y, 0, MAP_HEIGHT - 1));
        EACH(block, BLOCKS) WRITE(ARGUMENTS block, x, y, features.blocks[block]);
    }
}

// Stores an operation that is written as VALUE(block, x, y). One that is not stored is computed where it is read.

FUNCTION void RUN(PARAMETERS int thread) {
    FOR_PIECES(index, COLUMNS * ROWS) {
        int x = LEFT + REMAINDER(index, COLUMNS), y = TOP + QUOTIENT(index, COLUMNS);
        if (x < RIGHT && y < BOTTOM)
            for (int block = 0; block < BLOCKS; block++) {
                float4 value = SPLAT(0.0f);
                if (ZERO_BORDER == 0 || INSIDE(x, y)) value = VALUE(ARGUMENTS block, x, y);
                WRITE(ARGUMENTS block, x, y, value);
            }
    }
}

// Stores an operation that is written as VALUE(c, v, x, y). One that is not stored is computed where it is read.

APART void RUN(PARAMETERS int unused) {
    if (IDLE) return;
    EACH_ROW(y, 1) for (int c = 0; c < CHANNELS; c++) for (int v = 0; v < strip.vectors; v++) {
        vec values[PHASES];
        EACH(x, PHASES) values[x] = VALUE(ARGUMENTS c, v, x, y);
        EACH(x, PHASES) WRITE(ARGUMENTS c, v, x, y, values[x]);
    }
}

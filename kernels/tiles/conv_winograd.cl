// A 3x3 convolution in packed halves, by Winograd's F(2, 3) down the columns: two rows take four products, not six.
//
// Layout   kernel  as conv.cl's, with the four transformed taps in place of ky
// Work     A thread holds the four terms of two pixels, one above the other, for THREAD_BLOCKS output blocks.
// Edges    As in conv.cl
// Defines  THREAD_BLOCKS, PADDED, ACTIVATION and MOST_SLICES, as in conv.cl

FUNCTION void RUN(PARAMETERS int thread) {
    FOR_PIECES(index, COLUMNS * ((ROWS + 1) / 2)) {
        int x = LEFT + REMAINDER(index, COLUMNS), y = TOP + QUOTIENT(index, COLUMNS) * 2;
        if (x >= RIGHT || y >= BOTTOM) continue;
        int places[4];
        EACH(r, 4) places[r] = IN_PLACE(ARGUMENTS 0, x - 1, r < 3 ? y + r - 1 : min(y + 2, BOTTOM));
        int block_stride = IN_PLACE(ARGUMENTS 1, 0, 0) - IN_PLACE(ARGUMENTS 0, 0, 0);
        for (int turn = 0; turn < PADDED / THREAD_BLOCKS; turn++) {
            int first = PADDED == THREAD_BLOCKS ? 0 : turn * THREAD_BLOCKS;
            real4 terms[4 * THREAD_BLOCKS];
            // Both rows add the second term, so it carries the bias.
            EACH(t, 4) EACH(b, THREAD_BLOCKS)
                terms[t * THREAD_BLOCKS + b] = t == 1 ? weight_at(WEIGHTS_AT + first + b) : TO_REAL4(SPLAT(0.0f));
            ROLLED for (int start = 0; start < IN_BLOCKS * 3; start += SLICES_AT_ONCE) EACH(s, SLICES_AT_ONCE) {
                int slice = SLICES_AT_ONCE == IN_BLOCKS * 3 ? s : start + s;
                int along = QUOTIENT(slice, 3) * block_stride + REMAINDER(slice, 3);
                int slice_at = (first * IN_BLOCKS * 3 + slice * THREAD_BLOCKS) * 16;
                real4 column[4], mixed[4];
                EACH(r, 4) column[r] = IN_HELD(ARGUMENTS places[r] + along);
                mixed[0] = column[0] - column[2];
                mixed[1] = column[1] + column[2];
                mixed[2] = column[2] - column[1];
                mixed[3] = column[1] - column[3];
                EACH(t, 4) EACH(b, THREAD_BLOCKS)
                    MULTIPLY_ADD(terms[t * THREAD_BLOCKS + b], mixed[t], SLICE_WEIGHT, t * 4 * THREAD_BLOCKS + b, THREAD_BLOCKS)
            }
            EACH(r, 2) if (r == 0 || y + 1 < BOTTOM) EACH(b, THREAD_BLOCKS) {
                real4 second = terms[THREAD_BLOCKS + b], third = terms[2 * THREAD_BLOCKS + b];
                real4 sum = r == 0 ? terms[b] + second + third : second - third - terms[3 * THREAD_BLOCKS + b];
                if (PADDED == BLOCKS || first + b < BLOCKS) HOLD(ARGUMENTS first + b, x, y, r, ACTIVATE(sum, first + b));
            }
        }
    }
}

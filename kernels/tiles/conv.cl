// Convolution as an implicit GEMM, with bias and activation.
//
// Layout   kernel  [PADDED / THREAD_BLOCKS][input block][kx][ky][input lane][THREAD_BLOCKS]
// Work     A thread holds THREAD_ROWS pixels of one column by THREAD_BLOCKS output blocks in registers. Neighbouring threads
//          take neighbouring columns, and all read the same weight at the same time.
// Edges    The input has a halo of SIZE / 2, so no load checks an edge. Rows past BOTTOM repeat one, and are not stored.
// Defines  SIZE (1, 3 or 5), THREAD_ROWS, THREAD_BLOCKS, PADDED (BLOCKS, rounded up to THREAD_BLOCKS), ACTIVATION,
//          MOST_SLICES (for one turn of the loop; memory.cl makes SLICES_AT_ONCE of it)
// Uses     the names that every stage gets (../README.md); from geometry.cl, SLICE_WEIGHT, MULTIPLY_ADD and
//          ACTIVATE; from memory.cl, real4 (float4 or half4) and weight_at

FUNCTION void RUN(PARAMETERS int thread) {
    FOR_PIECES(index, COLUMNS * ((ROWS + THREAD_ROWS - 1) / THREAD_ROWS)) {
        int x = LEFT + REMAINDER(index, COLUMNS), y = TOP + QUOTIENT(index, COLUMNS) * THREAD_ROWS;
        if (x >= RIGHT || y >= BOTTOM) continue;
        // Not every driver moves address arithmetic out of a loop by itself.
        int places[THREAD_ROWS + SIZE - 1];
        EACH(r, THREAD_ROWS + SIZE - 1)
            places[r] = IN_PLACE(ARGUMENTS 0, x - SIZE / 2, min(y + r, BOTTOM + SIZE - 2) - SIZE / 2);
        int block_stride = IN_PLACE(ARGUMENTS 1, 0, 0) - IN_PLACE(ARGUMENTS 0, 0, 0);
        for (int turn = 0; turn < PADDED / THREAD_BLOCKS; turn++) {
            int first = PADDED == THREAD_BLOCKS ? 0 : turn * THREAD_BLOCKS;
            real4 sums[THREAD_ROWS * THREAD_BLOCKS];
            EACH(r, THREAD_ROWS) EACH(b, THREAD_BLOCKS) sums[r * THREAD_BLOCKS + b] = weight_at(WEIGHTS_AT + first + b);
            // A slice is one column of the kernel for one input block.
            ROLLED for (int start = 0; start < IN_BLOCKS * SIZE; start += SLICES_AT_ONCE) EACH(s, SLICES_AT_ONCE) {
                int slice = SLICES_AT_ONCE == IN_BLOCKS * SIZE ? s : start + s;
                int along = QUOTIENT(slice, SIZE) * block_stride + REMAINDER(slice, SIZE);
                int slice_at = (first * IN_BLOCKS * SIZE + slice * THREAD_BLOCKS) * SIZE * 4;
                real4 column[THREAD_ROWS + SIZE - 1];
                EACH(r, THREAD_ROWS + SIZE - 1) column[r] = IN_HELD(ARGUMENTS places[r] + along);
                EACH(ky, SIZE) EACH(b, THREAD_BLOCKS) EACH(r, THREAD_ROWS) MULTIPLY_ADD(
                    sums[r * THREAD_BLOCKS + b], column[r + ky], SLICE_WEIGHT, ky * 4 * THREAD_BLOCKS + b, THREAD_BLOCKS)
            }
            EACH(r, THREAD_ROWS) if (y + r < BOTTOM) EACH(b, THREAD_BLOCKS) {
                real4 sum = sums[r * THREAD_BLOCKS + b];
                if (PADDED == BLOCKS || first + b < BLOCKS) HOLD(ARGUMENTS first + b, x, y, r, ACTIVATE(sum, first + b));
            }
        }
    }
}

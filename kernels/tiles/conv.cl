// Convolution as an implicit GEMM, with bias and activation.
//
// Layout   kernel  [PADDED / ITEM_BLOCKS][input block][kx][ky][input lane][ITEM_BLOCKS]
// Work     An item holds ITEM_ROWS pixels of one column by ITEM_BLOCKS output blocks in registers. Neighbouring items
//          take neighbouring columns, and all read the same weight at the same time.
// Edges    The input has a margin of SIZE / 2, so no load checks an edge. Rows past BOTTOM repeat one, and are not stored.
// Defines  SIZE (1, 3 or 5), ITEM_ROWS, ITEM_BLOCKS, PADDED (BLOCKS, rounded up to ITEM_BLOCKS), ACTIVATION,
//          MOST_SLICES (for one turn of the loop; memory.cl makes SLICES_AT_ONCE of it)
// Uses     the names that every stage gets (../README.md); from geometry.cl, SLICE_WEIGHT, MULTIPLY_ADD and
//          ACTIVATE; from memory.cl, real4 (float4 or half4) and weight_at

FUNCTION void RUN(PARAMETERS int item) {
    FOR_PIECES(index, COLUMNS * ((ROWS + ITEM_ROWS - 1) / ITEM_ROWS)) {
        int x = LEFT + REMAINDER(index, COLUMNS), y = TOP + QUOTIENT(index, COLUMNS) * ITEM_ROWS;
        if (x >= RIGHT || y >= BOTTOM) continue;
        // Not every driver moves address arithmetic out of a loop by itself.
        int places[ITEM_ROWS + SIZE - 1];
        EACH(r, ITEM_ROWS + SIZE - 1)
            places[r] = IN_PLACE(ARGUMENTS 0, x - SIZE / 2, min(y + r, BOTTOM + SIZE - 2) - SIZE / 2);
        int block_stride = IN_PLACE(ARGUMENTS 1, 0, 0) - IN_PLACE(ARGUMENTS 0, 0, 0);
        for (int turn = 0; turn < PADDED / ITEM_BLOCKS; turn++) {
            int first = PADDED == ITEM_BLOCKS ? 0 : turn * ITEM_BLOCKS;
            real4 sums[ITEM_ROWS * ITEM_BLOCKS];
            EACH(r, ITEM_ROWS) EACH(b, ITEM_BLOCKS) sums[r * ITEM_BLOCKS + b] = weight_at(WEIGHTS_AT + first + b);
            // A slice is one column of the kernel for one input block.
            ROLLED for (int start = 0; start < IN_BLOCKS * SIZE; start += SLICES_AT_ONCE) EACH(s, SLICES_AT_ONCE) {
                int slice = SLICES_AT_ONCE == IN_BLOCKS * SIZE ? s : start + s;
                int along = QUOTIENT(slice, SIZE) * block_stride + REMAINDER(slice, SIZE);
                int slice_at = (first * IN_BLOCKS * SIZE + slice * ITEM_BLOCKS) * SIZE * 4;
                real4 column[ITEM_ROWS + SIZE - 1];
                EACH(r, ITEM_ROWS + SIZE - 1) column[r] = IN_HELD(ARGUMENTS places[r] + along);
                EACH(ky, SIZE) EACH(b, ITEM_BLOCKS) EACH(r, ITEM_ROWS) MULTIPLY_ADD(
                    sums[r * ITEM_BLOCKS + b], column[r + ky], SLICE_WEIGHT, ky * 4 * ITEM_BLOCKS + b, ITEM_BLOCKS)
            }
            EACH(r, ITEM_ROWS) if (y + r < BOTTOM) EACH(b, ITEM_BLOCKS) {
                real4 sum = sums[r * ITEM_BLOCKS + b];
                if (PADDED == BLOCKS || first + b < BLOCKS) HOLD(ARGUMENTS first + b, x, y, r, ACTIVATE(sum, first + b));
            }
        }
    }
}

// Convolution as an implicit GEMM, with bias and activation.
//
// Layout   kernel  [input block][kx][ky][input lane][PADDED]
// Work     An item holds ITEM_ROWS pixels of one column by ITEM_BLOCKS output blocks in registers. Neighbouring items
//          take neighbouring columns, and all read the same weight at the same time.
// Edges    The input has a margin of SIZE / 2, so no load checks an edge. Rows past BOTTOM repeat one, and are not stored.
// Defines  SIZE (1, 3 or 5), ITEM_ROWS, ITEM_BLOCKS, PADDED (BLOCKS, rounded up to ITEM_BLOCKS), ACTIVATION
// Uses     the names that every stage gets (../README.md); from geometry.cl, KERNEL_AT (past the bias and slopes),
//          MULTIPLY_ADD and ACTIVATE; from memory.cl, real4 (float4 or half4), TO_REAL4, TO_FLOAT4 and weight_at

FUNCTION void RUN(PARAMETERS int item) {
    for (int index = item; index < COLUMNS * ((ROWS + ITEM_ROWS - 1) / ITEM_ROWS); index += GROUP_SIZE) {
        int x = LEFT + index % COLUMNS, y = TOP + index / COLUMNS * ITEM_ROWS;
        if (x >= RIGHT || y >= BOTTOM) continue;
        for (int first = 0; first < BLOCKS; first += ITEM_BLOCKS) {
            real4 sums[ITEM_ROWS * ITEM_BLOCKS];
            EACH(r, ITEM_ROWS) EACH(b, ITEM_BLOCKS) sums[r * ITEM_BLOCKS + b] = weight_at(WEIGHTS_AT + first + b);
            // A slice is one column of the kernel for one input block.
            ROLLED for (int slice = 0; slice < IN_BLOCKS * SIZE; slice++) {
                real4 column[ITEM_ROWS + SIZE - 1];
                EACH(r, ITEM_ROWS + SIZE - 1) {
                    int row = min(y + r, BOTTOM + SIZE - 2) - SIZE / 2;
                    column[r] = TO_REAL4(IN0(ARGUMENTS slice / SIZE, x + slice % SIZE - SIZE / 2, row));
                }
                EACH(ky, SIZE) EACH(b, ITEM_BLOCKS) {
                    int at = KERNEL_AT + (slice * SIZE + ky) * 4 * PADDED + first + b;
                    EACH(r, ITEM_ROWS) MULTIPLY_ADD(sums[r * ITEM_BLOCKS + b], column[r + ky], weight_at, at, PADDED)
                }
            }
            EACH(r, ITEM_ROWS) EACH(b, ITEM_BLOCKS) {
                float4 sum = TO_FLOAT4(sums[r * ITEM_BLOCKS + b]);
                if (y + r < BOTTOM && first + b < BLOCKS)
                    WRITE(ARGUMENTS first + b, x, y + r, ACTIVATE(sum, first + b));
            }
        }
    }
}

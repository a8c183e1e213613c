// Convolution on tensor cores, as an implicit GEMM of pixels by (input block, kx, ky) by output channels.
//
// Layout   kernel  [step][PADDED / 4][lane] of 8 halves: the lane's column for each of two instructions. Columns are
//                  so ordered that lane t ends up with the whole output block t.
// Work     A warp takes 32 pixels by THREAD_BLOCKS output blocks, a multiple of 4. In each step lane t brings GEMM row
//          4 step + t. All lanes run every instruction; those past the edge repeat a pixel and store nothing.

FUNCTION void RUN(PARAMETERS int thread) {
    const int rows = IN_BLOCKS * SIZE * SIZE, t = thread % 4, g = thread % 32 / 4;
    for (int start = 0; start < COLUMNS * ROWS; start += GROUP_SIZE) {
        int x[4], y[4];
        EACH(p, 4) {
            int pixel = start + thread / 32 * 32 + 8 * p + g;
            x[p] = LEFT + pixel % COLUMNS;
            y[p] = TOP + pixel / COLUMNS;
        }
        for (int first = 0; first < PADDED / 4; first += THREAD_BLOCKS / 4) {
            float4 sums[THREAD_BLOCKS / 4][2][2] = {{{0}}};
            ROLLED for (int step = 0; step < (rows + 3) / 4; step++) {
                int k = min(4 * step + t, rows - 1), kx = k / SIZE % SIZE - SIZE / 2, ky = k % SIZE - SIZE / 2;
                uint2 pixels[4];
                EACH(p, 4) {
                    int column = min(x[p], RIGHT - 1) + kx, row = min(y[p], BOTTOM - 1) + ky;
                    vstorea_half4(IN0(ARGUMENTS k / (SIZE * SIZE), column, row), 0, (private half *)&pixels[p]);
                }
                EACH(n, THREAD_BLOCKS / 4) {
                    uint4 columns = as_uint4(weights[KERNEL_AT + (step * PADDED / 4 + first + n) * 32 + thread % 32]);
                    EACH(m, 2) {
                        sums[n][m][0] = mma(ARGUMENTS sums[n][m][0], pixels[2 * m], pixels[2 * m + 1], columns.lo);
                        sums[n][m][1] = mma(ARGUMENTS sums[n][m][1], pixels[2 * m], pixels[2 * m + 1], columns.hi);
                    }
                }
            }
            EACH(n, THREAD_BLOCKS / 4) EACH(p, 4) {
                int block = 4 * (first + n) + t;
                float4 low = sums[n][p / 2][0], high = sums[n][p / 2][1];
                float4 sum = (p % 2 ? (float4)(low.hi, high.hi) : (float4)(low.lo, high.lo)) + WEIGHT(block);
                if (x[p] < RIGHT && y[p] < BOTTOM && block < BLOCKS)
                    WRITE(ARGUMENTS block, x[p], y[p], ACTIVATE(sum, block));
            }
        }
    }
}

// Transposed 3x3 convolution at stride 2, aligned as PyTorch's padding=1, output_padding=1.
//
// Layout   kernel  as conv.cl's, with THREAD_BLOCKS 1
// Work     A thread makes the 2x2 outputs of one input pixel. Tap 1 of an axis feeds the even output from this pixel;
//          taps 2 and 0 feed the odd one from this pixel and the next. HALO is even.

FUNCTION void RUN(PARAMETERS int thread) {
    FOR_PIECES(index, COLUMNS * ROWS / 4) {
        int x = LEFT + REMAINDER(index, COLUMNS / 2) * 2, y = TOP + QUOTIENT(index, COLUMNS / 2) * 2;
        if (x >= RIGHT || y >= BOTTOM) continue;
        for (int block = 0; block < BLOCKS; block++) {
            real4 sums[4], around[4];
            EACH(p, 4) sums[p] = weight_at(WEIGHTS_AT + block);
            ROLLED for (int from = 0; from < IN_BLOCKS; from++) {
                EACH(p, 4) around[p] = IN_HELD(ARGUMENTS IN_PLACE(ARGUMENTS from, x >> 1, (y >> 1) + p / 2) + p % 2);
                int slice_at = (block * IN_BLOCKS + from) * 9 * 4;
                EACH(kx, 3) EACH(ky, 3) {
                    int to = (ky == 1 ? 0 : 2) + (kx == 1 ? 0 : 1), neighbour = (ky == 0 ? 2 : 0) + (kx == 0 ? 1 : 0);
                    MULTIPLY_ADD(sums[to], around[neighbour], SLICE_WEIGHT, (kx * 3 + ky) * 4, 1)
                }
            }
            EACH(p, 4) HOLD(ARGUMENTS block, x + p % 2, y, p / 2, sums[p]);
        }
    }
}

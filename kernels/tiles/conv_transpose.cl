// Transposed 3x3 convolution at stride 2, aligned as PyTorch's padding=1, output_padding=1.
//
// Layout   kernel  as conv.cl's
// Work     An item makes the 2x2 outputs of one input pixel. Tap 1 of an axis feeds the even output from this pixel;
//          taps 2 and 0 feed the odd one from this pixel and the next. MARGIN is even.

FUNCTION void RUN(PARAMETERS int item) {
    for (int index = item; index < COLUMNS * ROWS / 4; index += GROUP_SIZE) {
        int x = LEFT + index % (COLUMNS / 2) * 2, y = TOP + index / (COLUMNS / 2) * 2;
        if (x >= RIGHT || y >= BOTTOM) continue;
        for (int block = 0; block < BLOCKS; block++) {
            real4 sums[4], around[4];
            EACH(p, 4) sums[p] = weight_at(WEIGHTS_AT + block);
            ROLLED for (int from = 0; from < IN_BLOCKS; from++) {
                EACH(p, 4) around[p] = TO_REAL4(IN0(ARGUMENTS from, (x >> 1) + p % 2, (y >> 1) + p / 2));
                EACH(kx, 3) EACH(ky, 3) {
                    int at = KERNEL_AT + ((from * 3 + kx) * 3 + ky) * 4 * PADDED + block;
                    int to = (ky == 1 ? 0 : 2) + (kx == 1 ? 0 : 1), neighbour = (ky == 0 ? 2 : 0) + (kx == 0 ? 1 : 0);
                    MULTIPLY_ADD(sums[to], around[neighbour], weight_at, at, PADDED)
                }
            }
            EACH(p, 4) WRITE(ARGUMENTS block, x + p % 2, y + p / 2, TO_FLOAT4(sums[p]));
        }
    }
}

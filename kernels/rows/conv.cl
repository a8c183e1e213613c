// Direct convolution, with bias and activation.
//
// Layout   kernel  [output group][ky][input channel][kx][BLOCK]
// Work     Registers hold SPAN neighbouring phases by BLOCK output channels.
// Defines  SIZE (1, 3 or 5), SPAN, BLOCK, PADDED (CHANNELS, rounded up to BLOCK), ACTIVATION

APART void RUN(PARAMETERS int unused) {
    if (IDLE) return;
    EACH_ROW(y, 1) for (int v = 0; v < strip.vectors; v++) EACH(part, PHASES / SPAN) {
        global const float *weight = KERNEL;
        ROLLED for (int first = 0; first < CHANNELS; first += BLOCK) {
            vec sums[BLOCK][SPAN];
            EACH(o, BLOCK) EACH(x, SPAN) sums[o][x] = WEIGHT(first + o);
            ROLLED for (int ky = 0; ky < SIZE; ky++) ROLLED for (int c = 0; c < IN_CHANNELS; c++) {
                vec row[SPAN + SIZE - 1];
                EACH(x, SPAN + SIZE - 1) row[x] = IN0(ARGUMENTS c, v, part * SPAN + x - SIZE / 2, y + ky - SIZE / 2);
                EACH(kx, SIZE) EACH(o, BLOCK) EACH(x, SPAN) sums[o][x] += row[x + kx] * weight[kx * BLOCK + o];
                weight += SIZE * BLOCK;
            }
            EACH(o, BLOCK) EACH(x, SPAN) sums[o][x] = ACTIVATE(sums[o][x], first + o);
            EACH(o, BLOCK) if (PADDED == CHANNELS || first + o < CHANNELS) EACH(x, SPAN)
                WRITE(ARGUMENTS first + o, v, part * SPAN + x, y, sums[o][x]);
        }
    }
}

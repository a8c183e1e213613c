// Transposed 3x3 convolution at stride 2, aligned as PyTorch's padding=1, output_padding=1, with no wasted lane.
//
// Layout   kernel  [output group][input channel][ky][kx][BLOCK]
// Work     Registers hold one row's outputs of SPAN input phases by BLOCK channels. Tap 1 of an axis feeds the even
//          output from this pixel; taps 2 and 0 feed the odd one from this pixel and the next. HALO is even.

APART void RUN(PARAMETERS int unused) {
    if (IDLE) return;
    EACH_ROW(y, 2) for (int v = 0; v < strip.vectors; v++) EACH(odd, 2) EACH(part, PHASES / 2 / SPAN) {
        global const float *weight = KERNEL;
        ROLLED for (int first = 0; first < CHANNELS; first += BLOCK) {
            vec sums[BLOCK][2 * SPAN];
            EACH(o, BLOCK) EACH(x, 2 * SPAN) sums[o][x] = WEIGHT(first + o);
            ROLLED for (int c = 0; c < IN_CHANNELS; c++, weight += 9 * BLOCK)
                EACH(ky, 3) if ((ky != 1) == odd) EACH(kx, 3) EACH(o, BLOCK) EACH(x, SPAN) {
                    vec value = IN0(ARGUMENTS c, v, part * SPAN + x + (kx == 0), (y >> 1) + (ky == 0));
                    sums[o][2 * x + (kx != 1)] += value * weight[(ky * 3 + kx) * BLOCK + o];
                }
            EACH(o, BLOCK) if (first + o < CHANNELS) EACH(x, 2 * SPAN)
                WRITE(ARGUMENTS first + o, v, 2 * part * SPAN + x, y + odd, sums[o][x]);
        }
    }
}

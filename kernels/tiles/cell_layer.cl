// One 1x1 layer of a cell's own network, in registers.
//
// Layout   weights  the bias, then each input's column, in blocks of four outputs
// Defines  LAYER (its name), CHANNELS, ACTIVATION, WEIGHTS_AT, WIDEST (of any layer), and EVERY_INPUT, which spells out
//          a TAKE for each, since drivers leave so long a loop rolled

#ifndef TAKE
STRUCT(Layer, real of[WIDEST];);
#define TAKE(i) EACH(b, BLOCKS) sums[b] += from.of[i] * weight_at(WEIGHTS_AT + ((i) + 1) * BLOCKS + b);
#endif

FUNCTION Layer LAYER(PARAMETERS Layer from) {
    real4 sums[BLOCKS];
    EACH(b, BLOCKS) sums[b] = weight_at(WEIGHTS_AT + b);
    EVERY_INPUT
    Layer to;
    EACH(b, BLOCKS) {
        if (ACTIVATION == RELU) sums[b] = max(sums[b], K(0.0f));
        EACH(k, 4) to.of[4 * b + k] = part(sums[b], k);
    }
    return to;
}

// One 1x1 layer of cell_network.cl. The first comes with its sums made.
//
// Defines  LAYER (its name), CHANNELS, ACTIVATION, WEIGHTS_AT; and after the first layer EVERY_INPUT, which spells out
//          a TAKE for each input, since drivers leave so long a loop rolled

FUNCTION Layer LAYER(PARAMETERS Layer from) {
    Layer to = from;
#ifdef EVERY_INPUT
    EACH(b, BLOCKS) to.blocks[b] = weight_at(WEIGHTS_AT + b);
    EVERY_INPUT
#endif
    if (ACTIVATION == RELU) EACH(b, BLOCKS) to.blocks[b] = max(to.blocks[b], K(0.0f));
    return to;
}

// A temporal network's last layer, where that is a 1x1 convolution: the item that blends a cell computes all its blocks,
// and they need no place in the pool.
//
// Layout   kernel  as conv.cl's, with ITEM_BLOCKS = BLOCKS
// Defines  PADDED, ACTIVATION, MOST_SLICES

FUNCTION Controls VALUE(PARAMETERS int x, int y) {
    real4 sums[BLOCKS];
    EACH(b, BLOCKS) sums[b] = weight_at(WEIGHTS_AT + b);
    ROLLED for (int start = 0; start < IN_BLOCKS; start += SLICES_AT_ONCE) EACH(s, SLICES_AT_ONCE) {
        int slice = SLICES_AT_ONCE == IN_BLOCKS ? s : start + s;
        int slice_at = slice * 4 * BLOCKS;
        real4 value = TO_REAL4(IN0(ARGUMENTS slice, x, y));
        EACH(b, BLOCKS) MULTIPLY_ADD(sums[b], value, SLICE_WEIGHT, b, BLOCKS)
    }
    Controls controls;
    EACH(b, BLOCKS) controls.blocks[b] = TO_FLOAT4(ACTIVATE(sums[b], b));
    return controls;
}

// The first half of the gate's mean: a group sums one row of the map, as a tree, which keeps rounding small at 4K.
//
// Layout   gate  [GATE_BLOCKS + row * BLOCKS + block]

FUNCTION void RUN(PARAMETERS int thread) {
    for (int block = 0; block < BLOCKS; block++) {
        float4 sum = SPLAT(0.0f);
        for (int x = thread; x < frame.width; x += GROUP_SIZE) sum += IN0(ARGUMENTS block, x, tile.y);
        sum = group_sum(ARGUMENTS thread, sum);
        if (thread == 0) gate[GATE_BLOCKS + tile.y * BLOCKS + block] = sum;
    }
}

// One group finishes the mean of the whole frame and takes it through the gate's two small layers.
//
// Layout   weights  squeeze: bias, slopes, [input channel][HIDDEN_BLOCKS]; then excite: bias, [hidden channel][BLOCKS]
//          staging  the sum's tree, then the means, then the hidden layer
// Defines  HIDDEN_BLOCKS, STRIP_STEP (the columns that each partial sum covers)

FUNCTION void RUN(PARAMETERS int thread) {
    const int means = GROUP_SIZE, hidden = GROUP_SIZE + BLOCKS, excite = (2 + 4 * BLOCKS) * HIDDEN_BLOCKS;
    int parts = frame.height * ((frame.width + STRIP_STEP - 1) / STRIP_STEP);
    for (int block = 0; block < BLOCKS; block++) {
        float4 sum = SPLAT(0.0f);
        for (int part = thread; part < parts; part += GROUP_SIZE)
            sum += gate[GATE_BLOCKS + part * BLOCKS + block];
        sum = group_sum(ARGUMENTS thread, sum);
        if (thread == 0) staging[means + block] = sum / (TO_FLOAT(frame.width) * TO_FLOAT(frame.height));
    }
    BARRIER;
    for (int block = thread; block < HIDDEN_BLOCKS; block += GROUP_SIZE) {
        float4 sum = WEIGHT(block);
        for (int c = 0; c < CHANNELS; c++)
            sum += lane(staging[means + c / 4], c % 4) * WEIGHT((2 + c) * HIDDEN_BLOCKS + block);
        staging[hidden + block] = max(sum, SPLAT(0.0f)) + WEIGHT(HIDDEN_BLOCKS + block) * min(sum, SPLAT(0.0f));
    }
    BARRIER;
    for (int block = thread; block < BLOCKS; block += GROUP_SIZE) {
        float4 sum = WEIGHT(excite + block);
        for (int c = 0; c < 4 * HIDDEN_BLOCKS; c++)
            sum += lane(staging[hidden + c / 4], c % 4) * WEIGHT(excite + (1 + c) * BLOCKS + block);
        gate[block] = 1.0f / (1.0f + exp(min(-sum, SPLAT(80.0f))));
    }
}

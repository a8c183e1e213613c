// A stage's own map. `x` may lie outside 0..PHASES - 1, which shifts the vector by whole lanes.
//
// Defines  RING_AT, RING_ROWS, PHASE_PITCH, CHANNEL_PITCH (padded, so that channels do not fight over cache sets)

FUNCTION global float *PLACE(PARAMETERS int c, int v, int x, int y) {
    global float *row = ring_memory + RING_AT + (uint)(y + 4096 * RING_ROWS) % RING_ROWS * (CHANNELS * CHANNEL_PITCH);
    return row + (long)c * CHANNEL_PITCH + (long)v * WIDTH + (x & (PHASES - 1)) * PHASE_PITCH + (x & -PHASES) / PHASES;
}

FUNCTION vec READ(PARAMETERS int c, int v, int x, int y) {
    return *(global unaligned_vec *)PLACE(ARGUMENTS c, v, x, y);
}

FUNCTION void WRITE(PARAMETERS int c, int v, int x, int y, vec value) {
    const int width = y >= 0 && y < MAP_HEIGHT ? MAP_WIDTH : 0;
    if (ZERO_BORDER) value = within(lane_columns(strip, v, x, SCALE2), width) ? value : 0.0f;
    *(global vec *)PLACE(ARGUMENTS c, v, x, y) = value;
}

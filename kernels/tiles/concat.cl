// The channels of one map, then those of another.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    const int spare = 4 * IN_BLOCKS - IN_CHANNELS, second_blocks = (CHANNELS - IN_CHANNELS + 3) / 4;
    if (4 * block + 4 <= IN_CHANNELS) return IN0(ARGUMENTS block, x, y);
    if (spare == 0) return IN1(ARGUMENTS block - IN_BLOCKS, x, y);
    // The second map starts in the first one's spare lanes, so each block straddles two.
    float4 low, high = IN1(ARGUMENTS min(block - IN_BLOCKS + 1, second_blocks - 1), x, y);
    if (block < IN_BLOCKS) low = IN0(ARGUMENTS block, x, y);
    else {
        low = IN1(ARGUMENTS block - IN_BLOCKS, x, y);
        low = spare == 1 ? low.yzww : spare == 2 ? low.zwww : low.wwww;
    }
    return FLOAT4(low.x, spare < 3 ? low.y : high.x, spare < 2 ? low.z : lane(high, spare - 2), lane(high, spare - 1));
}

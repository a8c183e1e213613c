// The encoded depth buffer.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) {
    return FLOAT4(ENCODE_DEPTH(depth_ratio(ARGUMENTS x, y)), 0.0f, 0.0f, 0.0f);
}

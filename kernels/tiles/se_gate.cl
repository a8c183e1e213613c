// Weighs each channel by the gate that excite.cl computed.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) { return IN0(ARGUMENTS block, x, y) * gate[block]; }

// The frame's colour, or its four RAW planes.

FUNCTION float4 VALUE(PARAMETERS int block, int x, int y) { return load_pixel(ARGUMENTS x, y); }

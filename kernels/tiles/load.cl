// A map that an earlier launch wrote.

FUNCTION float4 READ(PARAMETERS int block, int x, int y) { return LOAD_MAP(MAP_INDEX(block, x, y)); }

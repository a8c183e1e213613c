// A map that an earlier launch wrote.

FUNCTION int PLACE(PARAMETERS int block, int x, int y) { return MAP_INDEX(block, x, y); }
FUNCTION real4 HELD(PARAMETERS int place) { return LOAD_MAP(place); }
FUNCTION float4 READ(PARAMETERS int block, int x, int y) { return TO_FLOAT4(LOAD_MAP(MAP_INDEX(block, x, y))); }

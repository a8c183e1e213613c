// A map that an earlier launch wrote. One in FIXED_POINT is held as levels of 0..65535.

FUNCTION int PLACE(PARAMETERS int block, int x, int y) { return MAP_INDEX(block, x, y); }
#if FIXED_POINT
FUNCTION float4 HELD(PARAMETERS int place) { return LOAD_LEVELS(place); }
#else
FUNCTION real4 HELD(PARAMETERS int place) { return LOAD_MAP(place); }
FUNCTION float4 READ(PARAMETERS int block, int x, int y) { return TO_FLOAT4(LOAD_MAP(MAP_INDEX(block, x, y))); }
#endif

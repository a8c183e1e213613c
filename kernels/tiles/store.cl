// A stage's own map: in the pool for this launch (POOL_AT >= 0), in the buffer MAPS for later ones, or both.

#if POOL_AT >= 0
FUNCTION float4 READ(PARAMETERS int block, int x, int y) { return LOAD_POOL(POOL_INDEX(block, x, y)); }
#endif

FUNCTION void WRITE(PARAMETERS int block, int x, int y, float4 value) {
    float4 kept = ZERO_BORDER == 0 || INSIDE(x, y) ? value : SPLAT(0.0f);
#if POOL_AT >= 0
    STORE_POOL(POOL_INDEX(block, x, y), kept);
#endif
#ifdef MAPS
    if (MARGIN == 0 || (x >= LEFT + MARGIN && x < RIGHT - MARGIN && y >= TOP + MARGIN && y < BOTTOM - MARGIN))
        STORE_MAP(MAP_INDEX(block, x, y), kept);
#endif
}

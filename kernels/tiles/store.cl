// A stage's own map: in shared memory for this launch (SHARED_AT >= 0), in the buffer MAPS for later ones, or both.
//
// Defines  READ_OUTSIDE (a convolution may read it outside the frame), FIXED_POINT (MAPS holds 0..1 in 16 bits)

#if SHARED_AT >= 0
FUNCTION int PLACE(PARAMETERS int block, int x, int y) { return SHARED_INDEX(block, x, y); }
FUNCTION real4 HELD(PARAMETERS int place) { return LOAD_SHARED(place); }
FUNCTION float4 READ(PARAMETERS int block, int x, int y) { return TO_FLOAT4(LOAD_SHARED(SHARED_INDEX(block, x, y))); }
#endif

// `down` rows below (x, y). Given apart, it lets a column's stores share their address arithmetic.
FUNCTION void HOLD(PARAMETERS int block, int x, int y, int down, real4 value) {
    real4 kept = ZERO_BORDER == 0 || READ_OUTSIDE == 0 || INSIDE(x, y + down) ? value : TO_REAL4(SPLAT(0.0f));
#if SHARED_AT >= 0
    STORE_SHARED(SHARED_INDEX(0, x, y) + (block * ROWS + down) * COLUMNS, kept);
#endif
#ifdef MAPS
    if (HALO != 0 && !IN_TILE(x, y + down)) return;
    int place = MAP_INDEX(0, x, y) + (block * SCALED(BAND_HEIGHT) + down) * SCALED(BAND_WIDTH);
#if FIXED_POINT
    STORE_LEVELS(place, TO_FLOAT4(kept));
#else
    STORE_MAP(place, kept);
#endif
#endif
}

FUNCTION void WRITE(PARAMETERS int block, int x, int y, float4 value) { HOLD(ARGUMENTS block, x, y, 0, TO_REAL4(value)); }

// Where a map that outlives its launch lies in `maps`. MAP_AT counts cells: one element for each 2x2 input pixels.

#define BAND_WIDTH (EVEN(frame.width) + 2 * MAP_APRON)
#define BAND_HEIGHT (EVEN(frame.band_rows) + 2 * MAP_APRON)
#define MAP_INDEX(block, column, row) (MAP_AT * (BAND_WIDTH * BAND_HEIGHT / 4) + SCALED(MAP_APRON) + (column) \
    + ((block) * SCALED(BAND_HEIGHT) + (row) - SCALED(frame.band_top - MAP_APRON)) * SCALED(BAND_WIDTH))

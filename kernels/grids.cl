// The grids that maps and launches are laid out on, and where a map that outlives its launch lies in its buffer.
//
// Defines  GRID, SCALE2 (of the map at hand), IN_GRID, IN_SCALE2 (of the stage's first input);
//          MAPS (the buffer), MAP_AT (the map's start, in elements for each 2x2 places), BAND_HALO

#define RENDER 0
#define DISPLAY 1
#define CELLS 2  // of 2x2 display pixels

#define HALVED(side) (((side) + 1) >> 1)
#define WIDTH_OF(grid) \
    ((grid) == RENDER ? frame.width : (grid) == DISPLAY ? frame.out_width : HALVED(frame.out_width))
#define HEIGHT_OF(grid) \
    ((grid) == RENDER ? frame.height : (grid) == DISPLAY ? frame.out_height : HALVED(frame.out_height))
#define BAND_TOP_OF(grid) ((grid) == DISPLAY ? frame.out_top : frame.band_top)
#define BAND_ROWS_OF(grid) ((grid) == DISPLAY ? frame.out_rows : frame.band_rows)

// A map has SCALE2 / 2 pixels to each place of its grid.
#define SCALED(even) ((even) * SCALE2 >> 1)
#define SCALED_SIDE(side, scale2) (((side) * (scale2) + 1) >> 1)
#define EVEN(count) (((count) + 1) & ~1)
#define MAP_WIDTH SCALED_SIDE(WIDTH_OF(GRID), SCALE2)
#define MAP_HEIGHT SCALED_SIDE(HEIGHT_OF(GRID), SCALE2)
#define IN_WIDTH SCALED_SIDE(WIDTH_OF(IN_GRID), IN_SCALE2)
#define IN_HEIGHT SCALED_SIDE(HEIGHT_OF(IN_GRID), IN_SCALE2)

#define BAND_WIDTH (EVEN(WIDTH_OF(GRID)) + 2 * BAND_HALO)
#define BAND_HEIGHT (EVEN(BAND_ROWS_OF(GRID)) + 2 * BAND_HALO)
#define MAP_INDEX(block, column, row) (MAP_AT * (BAND_WIDTH * BAND_HEIGHT / 4) + SCALED(BAND_HALO) + (column) \
    + ((block) * SCALED(BAND_HEIGHT) + (row) - SCALED(BAND_TOP_OF(GRID) - BAND_HALO)) * SCALED(BAND_WIDTH))

// Where tiles and maps lie. Coordinates count from the frame's top left corner, in the pixels of the map at hand.
//
// Layout   A map is [block][row][column] of four channels. It reaches past the tile by HALO pixels in shared memory,
//          and past the band by BAND_HALO places in its buffer, so no reader checks an edge.
//          Under ZERO_BORDER the writer stores zeros outside the frame.
// Defines  TILE_GRID, TILE_WIDTH, TILE_HEIGHT, LAUNCH_HALO (how far past the band this launch works)

#define BLOCKS ((CHANNELS + 3) / 4)
#define IN_BLOCKS ((IN_CHANNELS + 3) / 4)
#define INSIDE(x, y) ((x) >= 0 && (y) >= 0 && (x) < MAP_WIDTH && (y) < MAP_HEIGHT)
#define WEIGHT(index) TO_FLOAT4(weight_at(WEIGHTS_AT + (index)))

// The part of its map that a stage computes, and its size in a whole tile.
#define LEFT (SCALED(tile.x) - HALO)
#define TOP (SCALED(tile.y) - HALO)
#define RIGHT (SCALED(tile.x + tile.width) + HALO)
#define BOTTOM (SCALED(tile.y + tile.height) + HALO)
#define COLUMNS (SCALED(TILE_WIDTH) + 2 * HALO)
#define ROWS (SCALED(TILE_HEIGHT) + 2 * HALO)
#define IN_TILE(column, row) \
    ((column) >= LEFT + HALO && (column) < RIGHT - HALO && (row) >= TOP + HALO && (row) < BOTTOM - HALO)
#define SHARED_INDEX(block, column, row) (SHARED_AT + ((block) * ROWS + (row) - TOP) * COLUMNS + (column) - LEFT)

// Threads take a region's pieces in turn. All go round equally often, so a single round is no loop; a piece past the
// last lies below BOTTOM. Their numbers are never negative, and unsigned division is much shorter.
#define FOR_PIECES(index, count) \
    ROLLED for (int done = 0, index = thread; done < (count); done += GROUP_SIZE, index += GROUP_SIZE)
#define QUOTIENT(count, unit) TO_INT(TO_UINT(count) / TO_UINT(unit))
#define REMAINDER(count, unit) ((count) - QUOTIENT(count, unit) * (unit))

FUNCTION Tile find_tile(Frame frame, int across, int down) {
    int top = BAND_TOP_OF(TILE_GRID), width = WIDTH_OF(TILE_GRID), height = BAND_ROWS_OF(TILE_GRID);
    if (TILE_GRID != DISPLAY) {  // a network may have maps of half the size
        width = EVEN(width);
        height = EVEN(height);
    }
    Tile found;
    found.x = across * TILE_WIDTH - LAUNCH_HALO;
    found.y = top + down * TILE_HEIGHT - LAUNCH_HALO;
    found.width = min(TILE_WIDTH, width + LAUNCH_HALO - found.x);
    found.height = min(TILE_HEIGHT, top + height + LAUNCH_HALO - found.y);
    return found;
}

// By halves: picking one of four directly is compiled to an array in slow memory.
FUNCTION float lane(float4 value, int index) {
    float4 pair = index < 2 ? value : value.zwxy;
    return ((index & 1) == 0 ? pair : pair.yxwz).x;
}

// Convolutions keep their bias, then their slopes, ahead of the kernel, each padded to PADDED blocks.
#define ABOVE_ZERO(value) TO_REAL4(max(value, TO_REAL4(SPLAT(0.0f))))
#define BELOW_ZERO(value) TO_REAL4(min(value, TO_REAL4(SPLAT(0.0f))))
#define ACTIVATE(value, block) (ACTIVATION == NONE ? (value) : ACTIVATION == RELU ? ABOVE_ZERO(value) \
    : ABOVE_ZERO(value) + weight_at(WEIGHTS_AT + PADDED + (block)) * BELOW_ZERO(value))
#define KERNEL_AT (WEIGHTS_AT + 2 * PADDED)
#define SLICE_WEIGHT(offset) weight_past(slice_at, KERNEL_AT + (offset))

// Adds a block of inputs times a 4x4 matrix, whose rows lie `stride` apart. Lanes that no channel fills are skipped.
#define MULTIPLY_ADD(sum, value, matrix, at, stride) { \
    sum += (value).x * matrix(at); \
    if (IN_CHANNELS > 1) sum += (value).y * matrix((at) + (stride)); \
    if (IN_CHANNELS > 2) sum += (value).z * matrix((at) + 2 * (stride)); \
    if (IN_CHANNELS > 3) sum += (value).w * matrix((at) + 3 * (stride)); }

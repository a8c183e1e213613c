// What every row stage is handed. A CPU core walks down a strip of the frame, a few rows at a step, and each map
// is a short ring of rows that stays in its cache.
//
// Layout   A vector lane stands for four input pixels in a row, so a map has PHASES pixels in each lane:
//          column = PHASES * lane + x. A row is [channel][phase][LANES]. Neighbours, shuffles and Winograd tiles are
//          then plain loads, with no permutes between unpacking and packing.
// Edges    Every stage computes the strip's whole width. Wrong values creep in from its sides, within its halos.
// Defines  VECTORS (across a strip), STRIP_HALO (input pixels on each side),
//          STEP_ROWS (input rows at a step: 4 or 6)

// x and y: the strip's first column, and the step's first row, in input pixels. The job is rows top to bottom.
STRUCT(Strip, int number; int x; int vectors; int y; int top; int bottom;);

#define PARAMETERS RESOURCE_PARAMETERS, global float *ring_memory, const Strip strip,
#define ARGUMENTS RESOURCE_ARGUMENTS, ring_memory, strip,

#define LANES (WIDTH * VECTORS)
#define STRIP_STEP (4 * LANES - 2 * STRIP_HALO)
#define STRIPS ((WIDTH_OF(STRIP_GRID) + STRIP_STEP - 1) / STRIP_STEP)
#define PHASES (2 * SCALE2)
#define WEIGHT(index) weights[WEIGHTS_AT + (index)]
#define STAGING (ring_memory + STAGING_AT)

// A stage runs HALO rows ahead of the step, so that its readers find their lower neighbours ready.
#define FIRST_ROW (SCALED(strip.y) + HALO)
#define EACH_ROW(row, stride) for (int row = FIRST_ROW; row < FIRST_ROW + SCALED(STEP_ROWS); row += stride)
#define IDLE (FIRST_ROW + SCALED(STEP_ROWS) <= SCALED(strip.top) - HALO)

// The column of the map that each lane of a vector stands for.
FUNCTION ivec lane_columns(Strip strip, int v, int phase, int scale2) {
    return (strip.x * scale2 >> 1) + 2 * scale2 * (lane_numbers() + v * WIDTH) + phase;
}

// How many of the grid's columns a strip yields.
FUNCTION int own_columns(Frame frame, Strip strip) {
    return min(STRIP_STEP, WIDTH_OF(STRIP_GRID) - strip.x - STRIP_HALO);
}

FUNCTION ivec within(ivec columns, int width) { return AS(uvec, columns) < (uint)width; }

// Convolutions keep their bias, then their slopes, ahead of the kernel, each padded to PADDED channels.
#define ACTIVATE(value, c) (ACTIVATION == NONE ? (value) : ACTIVATION == RELU ? max(value, 0.0f) \
    : (value) < 0.0f ? (value) * WEIGHT(PADDED + (c)) : (value))
#define KERNEL (weights + WEIGHTS_AT + 2 * PADDED)

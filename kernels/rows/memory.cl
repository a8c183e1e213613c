// What every row stage is handed. A CPU core walks down a strip of the frame, a few rows at a step, and each map
// is a short ring of rows that stays in its cache.
//
// Layout   A vector lane stands for four input pixels in a row, so a map has PHASES pixels in each lane:
//          column = PHASES * lane + x. A row is [channel][phase][LANES]. Neighbours, shuffles and Winograd tiles are
//          then plain loads, with no permutes between unpacking and packing.
// Edges    Every stage computes the strip's whole width. Wrong values creep in from its sides, within its margins.
// Defines  WIDTH (floats in a vector), VECTORS (across a strip), STRIP_MARGIN (input pixels on each side),
//          STEP_ROWS (input rows at a step: 4 or 6)

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
typedef JOIN(float, WIDTH) vec;
typedef JOIN(int, WIDTH) ivec;
typedef JOIN(uint, WIDTH) uvec;
typedef vec __attribute__((aligned(4))) unaligned_vec;
#ifdef SWIZZLED
#define PLAIN_BYTES 0
#else
#define PLAIN_BYTES (ELEMENT == UINT8 && SOURCE_CHANNELS >= 3 && !HDR && ALPHA != PREMULTIPLIED && CHANNELS == 3)
#endif
#define TO_VEC JOIN(convert_float, WIDTH)
#define TO_IVEC JOIN(convert_int, WIDTH)
#define LANE_NUMBERS (*(constant ivec *)&lane_numbers)
constant int16 lane_numbers = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);

// x and y: the strip's first column, and the step's first row, in input pixels. The job is rows top to bottom.
STRUCT(Strip, int number; int x; int vectors; int y; int top; int bottom;);

#define PARAMETERS RESOURCE_PARAMETERS, global float *ring_memory, const Strip strip,
#define ARGUMENTS RESOURCE_ARGUMENTS, ring_memory, strip,

#define LANES (WIDTH * VECTORS)
#define STRIP_STEP (4 * LANES - 2 * STRIP_MARGIN)
#define STRIPS ((WIDTH_OF(STRIP_GRID) + STRIP_STEP - 1) / STRIP_STEP)
#define PHASES (2 * SCALE2)
#define WEIGHT(index) weights[WEIGHTS_AT + (index)]
#define STAGING (ring_memory + STAGING_AT)

// A stage runs MARGIN rows ahead of the step, so that its readers find their lower neighbours ready.
#define FIRST_ROW (SCALED(strip.y) + MARGIN)
#define EACH_ROW(row, stride) for (int row = FIRST_ROW; row < FIRST_ROW + SCALED(STEP_ROWS); row += stride)
#define IDLE (FIRST_ROW + SCALED(STEP_ROWS) <= SCALED(strip.top) - MARGIN)
#define COLUMNS(v, phase, scale2) ((strip.x * (scale2) >> 1) + 2 * (scale2) * (LANE_NUMBERS + (v) * WIDTH) + (phase))
#define WITHIN(columns, width) (JOIN(as_uint, WIDTH)(columns) < (uint)(width))

// The built-in min and max spend instructions on NaNs. With these, a NaN in `a` gives `b`.
FUNCTION vec most(vec a, vec b) { return a > b ? a : b; }
FUNCTION vec least(vec a, vec b) { return a < b ? a : b; }
FUNCTION vec saturated(vec a) { return least(most(a, 0.0f), 1.0f); }

// Convolutions keep their bias, then their slopes, ahead of the kernel, each padded to PADDED channels.
#define ACTIVATE(value, c) (ACTIVATION == NONE ? (value) : ACTIVATION == RELU ? most(value, 0.0f) \
    : (value) < 0.0f ? (value) * WEIGHT(PADDED + (c)) : (value))
#define KERNEL (weights + WEIGHTS_AT + 2 * PADDED)

// Compiled apart, so that each stage has all the registers to itself.
#define STAGE __attribute__((noinline)) static void

// Arithmetic that the tile kernels and the row kernels share. Each formula takes scalars or vectors.

#define NONE 0
#define RELU 1
#define PRELU 2

// How far a pixel of an enlarged map lies from the centre of source pixel (place >> FACTOR_BITS), in source pixels.
// `drift` is zero unless an odd side was halved, which makes the true ratio a little less than the factor.
#define FACTOR (1 << FACTOR_BITS)
#define RESIZE_OFFSET(place) ((TO_FLOAT((place) & (FACTOR - 1)) + 0.5f) / TO_FLOAT(FACTOR) - 0.5f)
#define RESIZE_DRIFT(from, to) (IN_SCALE2 == 1 ? TO_FLOAT((from) * FACTOR - (to)) / TO_FLOAT((to) * FACTOR) : 0.0f)

// CAS adds this much of (the four neighbours' sum - 4 centre). `room` is min(darkest, 1 - brightest) in green.
#define CAS_AMOUNT(room, brightest) sqrt((room) / ((brightest) + 1e-30f))
// AMD's weakest setting is already strong, so below 0.1 it fades out.
#define CAS_FADE min(100.0f * frame.sharpness * frame.sharpness, 1.0f)
#define CAS_WEIGHT(amount) (CAS_FADE * (amount) / (4.0f * (amount) + 3.0f * frame.sharpness - 8.0f))

// The gate buffer holds the gate's own values, then partial sums of the map that it weighs.
#define GATE_BLOCKS 64

// Where maps wait in `maps` while the gate is computed. Strips keep their layout, halo included.
//
// Layout   [strip][pair of input rows][SPILL_PITCH] vectors, from cell SPILL_START of the band. A map's
//          [row][channel][vector][phase] starts at SPILL_AT in each pair.

#define SPILL_TOP max(frame.band_top - SPILL_APRON, 0)
#define SPILL_BOTTOM min(frame.band_top + frame.band_rows + SPILL_APRON, frame.height)
#define SPILL_PAIR(row) \
    ((long)strip.number * (EVEN(frame.band_rows) / 2 + SPILL_APRON) + (row) / SCALE2 - SPILL_TOP / 2)
#define SPILL(c, v, x, row) ((global vec *)maps + (long)SPILL_START * BAND_WIDTH * BAND_HEIGHT / WIDTH \
    + SPILL_PAIR(row) * SPILL_PITCH + SPILL_AT)[(((row) % SCALE2 * CHANNELS + (c)) * VECTORS + (v)) * PHASES + (x)]

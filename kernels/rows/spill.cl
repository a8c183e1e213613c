// Where maps wait while the gate is computed. Strips keep their layout, halos included.
//
// Layout   spills  [strip][pair of input rows][SPILL_PITCH] vectors. A map's [row][channel][vector][phase] starts at
//                  SPILL_AT in each pair.

#ifndef SPILL
#define SPILL_TOP max(frame.band_top - SPILL_HALO, 0)
#define SPILL_BOTTOM min(frame.band_top + frame.band_rows + SPILL_HALO, frame.height)
#define SPILL_PAIR(row) \
    ((long)strip.number * (EVEN(frame.band_rows) / 2 + SPILL_HALO) + (row) / SCALE2 - SPILL_TOP / 2)
#define SPILL(c, v, x, row) ((global vec *)spills + SPILL_PAIR(row) * SPILL_PITCH + SPILL_AT) \
    [(((row) % SCALE2 * CHANNELS + (c)) * VECTORS + (v)) * PHASES + (x)]
#endif
